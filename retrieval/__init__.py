"""Which records answer a query, and how surely."""
