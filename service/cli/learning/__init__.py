"""Commands for what is learned."""
