"""The events that the extension for pi sends."""

from harkback.service.hosts.hooks import Hooks


class Adapter(Hooks):
    """Its events need no translation."""
