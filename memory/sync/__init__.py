"""Shares memories with other stores, through a PostgreSQL server."""
