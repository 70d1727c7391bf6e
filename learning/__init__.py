"""What can be learned from what was captured."""
