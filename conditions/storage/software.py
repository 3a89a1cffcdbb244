"""The software versions that are stored with every session and report."""

import platform
from functools import cache
from importlib.metadata import version


@cache
def get_software_versions() -> dict[str, str]:
    packages = ("dbayes", "psychopy-lib", "numpy", "scipy", "pandas", "matplotlib")
    system = {"python": platform.python_version(), "system": f"{platform.system()} {platform.release()}"}
    return {name: version(name) for name in packages} | system
