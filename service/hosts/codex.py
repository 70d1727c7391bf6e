"""The hook events of Codex."""

from harkback.service.hosts.hooks import Hooks


class Adapter(Hooks):
    """Its events need no translation."""
