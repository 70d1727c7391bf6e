"""The `harkback` command."""


def main() -> None:
    from harkback.service.cli.app import run

    run()
