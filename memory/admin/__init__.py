"""The store as a whole: settings, backup, import, export and purge."""
