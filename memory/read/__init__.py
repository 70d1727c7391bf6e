"""Search, recall, the profile, and who may see what."""
