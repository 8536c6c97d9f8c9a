"""Shares independent searches out over the cores, in forked processes that start with all that is already searched."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

T = TypeVar("T")
# Each process builds trees of its own, so more of them would cost memory and gain little.
_MOST_CORES = 4
# The name for a thread that never holds a lock.
LOCK_FREE_THREAD = "lock-free"


def usable_cores() -> int:
    """The number of processes to solve in.

    Forking is safe only on Linux, and only while no other thread may hold a lock.
    """
    if sys.platform != "linux" or sum(thread.name != LOCK_FREE_THREAD for thread in threading.enumerate()) > 1:
        return 1
    return min(len(os.sched_getaffinity(0)), _MOST_CORES)


class SharedSearches(Generic[T]):
    """Searches that several processes share.

    Other processes start on the searches at once, and this one joins in when it asks for the ``answers``.
    """

    def __init__(self, searches: Sequence[Callable[[], T]], cores: int) -> None:
        self._cleanup = ExitStack()
        self._receivers: list[Connection] = []
        # Whoever is free reads the number of the next search from this pipe.
        self._waiting, writer = os.pipe()
        self._cleanup.callback(os.close, self._waiting)
        os.write(writer, bytes(range(len(searches))))
        os.close(writer)
        for _ in range(min(cores, len(searches)) - 1 if _can_fork(cores) else 0):
            self._receivers.append(self._cleanup.enter_context(_forked(partial(self._take_turns, searches))))

    def _take_turns(self, searches: Sequence[Callable[[], T]]) -> dict[int, T]:
        answers = {}
        while number := os.read(self._waiting, 1):
            answers[number[0]] = searches[number[0]]()
        return answers

    def answers(self, searches: Sequence[Callable[[], T]], meanwhile: Callable[[], object] = lambda: None) -> list[T]:
        """Gives the answers in order. The ``searches`` are the same ones, perhaps with more time."""
        with closing(self):
            if self._receivers:
                meanwhile()
            answers = self._take_turns(searches)
            for receiver in self._receivers:
                with suppress(EOFError):
                    answers |= receiver.recv()
        return [answers[number] if number in answers else search() for number, search in enumerate(searches)]

    def close(self) -> None:
        self._cleanup.close()


def side_by_side(
    searches: Sequence[Callable[[], T]], cores: int, meanwhile: Callable[[], object] = lambda: None
) -> list[T]:
    """Gives the answers in order. This process joins in once it has done what is to do ``meanwhile``."""
    return SharedSearches(searches, cores).answers(searches, meanwhile)


def _can_fork(cores: int) -> bool:
    if cores == 1:
        return False
    import multiprocessing

    return not multiprocessing.current_process().daemon


@contextmanager
def _forked(work: Callable[[], object]) -> Iterator["Connection"]:
    """Does the work in another process, and gives the pipe on which its answer arrives."""
    import multiprocessing

    forking = multiprocessing.get_context("fork")
    receiver, sender = forking.Pipe(duplex=False)

    def help_out() -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        try:
            sender.send(work())
        finally:
            # Without a word: an error comes up again when the first process repeats the work.
            os._exit(0)

    helper = forking.Process(target=help_out, daemon=True)
    helper.start()
    sender.close()
    try:
        with receiver:
            yield receiver
    finally:
        helper.kill()
        helper.join()
