"""Where the shipped catalogs and scenarios are."""

from importlib.util import find_spec
from pathlib import Path

from planner.errors import InputError


def data_folder(name: str) -> Path:
    """The folder inside an installed wheel, or else the one beside the package in a checkout."""
    package = Path(__file__).parent
    packaged = package / "_data" / name
    return packaged if packaged.is_dir() else package.parent / name


def require_extra(extra: str, package: str, user: str) -> None:
    """The advice installs from a clone: under this project's name, a public index may hold anything."""
    if find_spec(package) is None:
        raise InputError(f"{user} needs the '{extra}' extra; in a clone, install it with: pip install \".[{extra}]\"")
