"""Long-term memory for coding agents. Start with `harkback.open`.

Names load on first use, so that a hook does not pay for numpy.
"""

from harkback.core import __version__ as __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harkback.admin import restore
    from harkback.core.errors import (
        HarkbackError,
        InputError,
        ModelError,
        NotFoundError,
        RefusedError,
        SettingsError,
        StoreDamagedError,
        StoreError,
        StoreTooNewError,
        SyncError,
    )
    from harkback.core.records import Block, Hit, Record
    from harkback.models.encoder import Encoder
    from harkback.store import Store, load_encoder, open

__all__ = [
    "Block",
    "Encoder",
    "HarkbackError",
    "Hit",
    "InputError",
    "ModelError",
    "NotFoundError",
    "Record",
    "RefusedError",
    "SettingsError",
    "Store",
    "StoreDamagedError",
    "StoreError",
    "StoreTooNewError",
    "SyncError",
    "load_encoder",
    "open",
    "restore",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for module in ("core.errors", "core.records", "store", "admin", "models.encoder") if name in __all__ else ():
            found = getattr(import_module(f"harkback.{module}"), name, None)
            if getattr(found, "__module__", None) == f"harkback.{module}":
                return found
        raise AttributeError(f"module 'harkback' has no attribute {name!r}")
