"""The console: the pages that `harkback ui` opens, and how a browser signs in to them."""
