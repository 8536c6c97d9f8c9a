"""The order in which people count names: leaf2 before leaf10."""

import re
from functools import lru_cache

_NUMBER = re.compile(r"\d+")


@lru_cache(maxsize=4096)
def natural(name: str) -> str:
    return _NUMBER.sub(lambda digits: digits[0].zfill(20), name.casefold())
