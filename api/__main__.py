"""`python -m harkback`."""

from harkback.service.main import main

main()
