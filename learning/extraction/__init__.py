"""Turns what was said into memories."""
