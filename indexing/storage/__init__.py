"""SQLite, which is the truth, and all SQL."""
