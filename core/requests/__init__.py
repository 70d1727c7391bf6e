"""Every request model: what a caller may ask, checked at the edge."""
