"""Readers of other memory plugins' stores."""
