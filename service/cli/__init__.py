"""The command line. Commands parse, call the store and render; heavy imports wait until one runs."""
