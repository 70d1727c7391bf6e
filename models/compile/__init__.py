"""Builds a model for a runtime, once on each machine."""
