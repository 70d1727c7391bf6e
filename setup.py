"""The package is described in pyproject.toml. This only keeps files of an earlier build out of it."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build import build


class CleanBuild(build):
    def run(self) -> None:
        # pip builds in the clone, and setuptools would pack the modules that have been removed since the last install.
        shutil.rmtree(Path(self.build_lib, "harkback"), ignore_errors=True)
        super().run()


setup(cmdclass={"build": CleanBuild})
