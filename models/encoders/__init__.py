"""The encoders that Harkback knows."""
