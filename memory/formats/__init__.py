"""Readers that turn files and host events into drafts. They never write, and never touch a store."""
