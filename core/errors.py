"""Every error that Harkback raises.

HarkbackError
├── InputError            the caller can mend the input and try again
│   ├── NotFoundError
│   ├── RefusedError      well-formed, but a rule forbids it
│   └── SettingsError
├── StoreError            the store's files cannot be used
│   ├── StoreDamagedError
│   └── StoreTooNewError
├── SyncError             the server is down, slow or refusing; nothing is lost
└── ModelError            an encoder or reranker cannot be had
"""


class HarkbackError(Exception):
    """The base of the tree. The message says what happened and what to do."""


class InputError(HarkbackError, ValueError):
    """An argument or an input file is not usable."""


class NotFoundError(InputError):
    """Nothing has the given id."""


class RefusedError(InputError):
    """A rule forbids the request."""


class SettingsError(InputError):
    """The settings file or a HARKBACK_* variable is not usable."""


class StoreError(HarkbackError):
    """The store cannot be read or written."""


class StoreDamagedError(StoreError):
    """The database is corrupt, or is not a Harkback store."""


class StoreTooNewError(StoreError):
    """A later version of Harkback wrote the store."""


class SyncError(HarkbackError):
    """An exchange with the server failed. What was not sent stays queued."""


class ModelError(HarkbackError):
    """A model cannot be downloaded, compiled or loaded."""
