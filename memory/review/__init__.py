"""The owner's decisions."""
