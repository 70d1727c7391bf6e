"""The `harkback` command."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    home = None
    if arguments[:1] == ["--home"] and len(arguments) > 2:
        home, arguments = arguments[1], arguments[2:]
    # A hook runs before every prompt and must never fail, so it does not go through click.
    if arguments[:1] == ["hook"] and "--help" not in arguments:
        from harkback.service.hook import run_hook

        host, event, *_ = *arguments[1:], "", ""
        run_hook(home, host, event=event, plugin="--plugin" in arguments)
    else:
        from harkback.service.cli.app import run

        run()
