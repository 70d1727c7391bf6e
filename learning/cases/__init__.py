"""Frozen questions, which learning must not make worse."""
