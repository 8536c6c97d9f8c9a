"""A key for caches of what follows from large objects that never change."""

from typing import Generic, TypeVar

T = TypeVar("T")


class ByIdentity(Generic[T]):
    """Carries a ``value``. Two keys are equal if their ``parts`` are the very same objects, which is quick to tell."""

    def __init__(self, value: T, *parts: object) -> None:
        self.value = value
        # While the parts are kept, no other object can get their ids.
        self._parts = parts
        self._ids = tuple(map(id, parts))

    def __hash__(self) -> int:
        return hash(self._ids)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ByIdentity) and self._ids == other._ids
