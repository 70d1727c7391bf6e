"""The words that every other part uses: records, requests, settings and errors."""
