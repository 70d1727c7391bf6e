"""How text becomes a vector or a score."""

import os

# onnxruntime starts its telemetry when it is imported, with a device id and an event log in the user's home.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
