"""The reader's data, and how it is fitted."""
