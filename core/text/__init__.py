"""Pure functions on text: terms, passages, sentences and dates."""
