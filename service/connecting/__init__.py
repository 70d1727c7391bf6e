"""Sets a host up to use Harkback, checks that it works, and undoes it."""
