"""Scheduled tidying."""
