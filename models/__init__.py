"""How text becomes a vector or a score."""
