"""Where records are kept: SQLite, and the indexes that follow its change log."""
