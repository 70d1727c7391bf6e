"""Measures whether an agent is given what applies, by replaying made-up projects through a host's hooks."""
