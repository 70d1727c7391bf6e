"""What may be written, and what becomes of it."""
