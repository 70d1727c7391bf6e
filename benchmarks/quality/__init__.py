"""How well search ranks, and when recall stays silent."""
