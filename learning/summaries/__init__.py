"""Scenes and personas."""
