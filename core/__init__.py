"""The words that every other part uses: records, requests, settings and errors."""

__version__ = "0.3.0"
