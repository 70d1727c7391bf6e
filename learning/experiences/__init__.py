"""Learns from tool calls: fixes, procedures, failures and project facts, and when an agent is stuck."""
