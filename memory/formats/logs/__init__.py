"""Readers of the hosts' session logs."""
