"""The data of the encoder's adapter, and how it is fitted."""
