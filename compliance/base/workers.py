"""Sharing jobs among the cores, with threads or with forked copies of this process.

Threads share one interpreter, so only processes speed up Python code. A pool of
`concurrent.futures` would leave the caller idle, and needs semaphores that some containers lack.
"""

import gc
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Generic, NamedTuple, NoReturn, TypeVar

from compliance.base.errors import PublishWheelsError, TransientError

J = TypeVar("J")
R = TypeVar("R")

# Each may hold about 20 MB, and the largest job soon sets the pace anyway.
_MOST_WORKERS = 4
_TICKETS = 256


class WorkerError(Exception):
    """The traceback of an error in another process."""


class _Failure(NamedTuple):
    ticket: int
    error: BaseException
    trace: str | None = None


def can_fork() -> bool:
    """Tell whether this process can be forked safely: on Linux, while it has a single thread."""
    try:
        return len(list(Path("/proc/self/task").iterdir())) == 1
    except OSError:
        return False


@contextmanager
def shared(
    jobs: Sequence[J], work: Callable[[Iterator[J], threading.Event], R], *, fork: bool
) -> Iterator[Callable[[], list[R]]]:
    """Call `work` once on each core, with the jobs that it gets to first.

    The other cores begin at once. The function that is yielded makes the caller a worker too, and
    returns the result of each. If several jobs fail, it raises the error of the first.

    `work` should give up when its event is set. With `fork` its result must be picklable, and
    whatever else it changes is lost.
    """
    with ExitStack() as stack:
        queue = _Queue(jobs, work, stack)
        start = _start_process if fork else _start_thread
        workers: list[Callable[[], R | _Failure]] = [queue.run]
        # Where the system allows no more processes or threads, the others do their part.
        with suppress(OSError, RuntimeError):
            while len(workers) < min(_cores(), _MOST_WORKERS, len(jobs)):
                workers.append(start(queue, stack))
        yield lambda: _results([outcome() for outcome in workers])


def _results(outcomes: Sequence[R | _Failure]) -> list[R]:
    if failures := [each for each in outcomes if isinstance(each, _Failure)]:
        _, error, trace = min(failures, key=lambda each: each.ticket)
        raise error from WorkerError(trace) if trace else error.__cause__
    return [each for each in outcomes if not isinstance(each, _Failure)]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Queue(Generic[J, R]):
    """Jobs that are claimed in order, each lot by reading its one-byte ticket from a pipe."""

    def __init__(
        self,
        jobs: Sequence[J],
        work: Callable[[Iterator[J], threading.Event], R],
        stack: ExitStack,
    ) -> None:
        self._jobs, self._work = jobs, work
        self._owner = os.getpid()
        self.stopped = threading.Event()
        self._tickets, filling = os.pipe()
        stack.callback(os.close, self._tickets)
        os.write(filling, bytes(range(min(len(jobs), _TICKETS))))
        os.close(filling)

    def run(self) -> R | _Failure:
        claimed = [-1]
        try:
            return self._work(self._claim(claimed), self.stopped)
        except Exception as error:
            # No later job begins. An earlier one still ends, since its error would come first.
            os.read(self._tickets, _TICKETS)
            return _Failure(claimed[-1], error)

    def _claim(self, claimed: list[int]) -> Iterator[J]:
        while self._wanted() and (ticket := os.read(self._tickets, 1)):
            claimed += ticket
            yield from self._jobs[ticket[0] :: _TICKETS]

    def _wanted(self) -> bool:
        """An owner that was killed has stopped nothing."""
        return not self.stopped.is_set() and self._owner in (os.getpid(), os.getppid())


def _start_thread(queue: _Queue[J, R], stack: ExitStack) -> Callable[[], R | _Failure]:
    from concurrent.futures import ThreadPoolExecutor

    pool = stack.enter_context(ThreadPoolExecutor(1))
    stack.callback(queue.stopped.set)
    return pool.submit(queue.run).result


def _start_process(queue: _Queue[J, R], stack: ExitStack) -> Callable[[], R | _Failure]:
    reading, writing = os.pipe()
    answer = stack.enter_context(os.fdopen(reading, "rb"))
    # The copy never unblocks them, so it runs none of this process's signal handlers.
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    try:
        if not (pid := os.fork()):
            _serve(queue, reading, writing)
        stack.callback(_end, pid)
    finally:
        os.close(writing)
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
    return partial(_received, answer.read)


def _serve(queue: _Queue[J, R], reading: int, writing: int) -> NoReturn:
    """Be a forked worker. It never returns to the caller's code, and flushes none of its files."""
    try:
        os.close(reading)
        # Collecting what was inherited would copy its pages, and run its finalisers twice.
        gc.freeze()
        outcome = queue.run()
        with os.fdopen(writing, "wb") as answer:
            pickle.dump(_portable(outcome) if isinstance(outcome, _Failure) else outcome, answer)
    finally:
        os._exit(0)


def _portable(failure: _Failure) -> _Failure:
    """Pickling drops an error's traceback and cause, and a library's error may not survive it."""
    import traceback

    ticket, error, _ = failure
    known = isinstance(error, PublishWheelsError | OSError | MemoryError)
    trace = "".join(traceback.format_exception(error))
    return _Failure(ticket, error if known else RuntimeError(repr(error)), trace)


def _received(read: Callable[[], bytes]) -> R | _Failure:
    try:
        outcome: R | _Failure = pickle.loads(read())
    except (EOFError, pickle.UnpicklingError) as error:
        raise TransientError(
            "A worker process ended before its work was done. The machine may have run out of "
            "memory. Run it again."
        ) from error
    return outcome


def _end(pid: int) -> None:
    # A program that ignores SIGCHLD has no child left to wait for.
    with suppress(ProcessLookupError, ChildProcessError):
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
