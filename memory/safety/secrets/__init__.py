"""Finds and redacts secrets."""
