"""Finds text that tries to steer an agent."""
