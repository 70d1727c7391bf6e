"""The queries that serve one feature each."""
