"""How a store is reached from outside Python."""
