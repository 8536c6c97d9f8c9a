"""Where the shipped catalogs and scenarios are."""

from pathlib import Path


def data_folder(name: str) -> Path:
    """The folder inside an installed wheel, or else the one beside the package in a checkout."""
    package = Path(__file__).parent
    packaged = package / "_data" / name
    return packaged if packaged.is_dir() else package.parent / name
