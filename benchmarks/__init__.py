"""How good and how fast Harkback is."""
