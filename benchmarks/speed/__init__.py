"""How fast Harkback is."""
