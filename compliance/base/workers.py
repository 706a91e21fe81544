"""Sharing jobs among the cores, with threads or with forked copies of this process.

Threads share one interpreter, so only processes speed up Python code. A pool of
`concurrent.futures` would leave the caller idle, and needs semaphores that some containers lack.
"""

import gc
import os
import pickle
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Generic, NamedTuple, NoReturn, TypeVar

from compliance.base.errors import PublishWheelsError, TransientError

J = TypeVar("J")
R = TypeVar("R")
Cancelled = Callable[[], bool]
"""Tells a worker whether nobody waits for its result any more."""

# Each may hold about 30 MB, and the largest job soon sets the pace anyway.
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


def has_spare_core() -> bool:
    """Tell whether a forked process could work beside this one."""
    return _cores() > 1 and can_fork()


@contextmanager
def shared(
    jobs: Sequence[J], work: Callable[[Iterator[J], Cancelled], R], *, fork: bool
) -> Iterator[Callable[[], list[R]]]:
    """Call `work` once on each core, with the jobs that it gets to first.

    The other cores begin at once. The function that is yielded makes the caller a worker too, and
    returns the result of each. If several jobs fail, it raises the same one's error in every run.

    With `fork` the result of `work` must be picklable, and whatever else it changes is lost.
    """
    with ExitStack() as stack:
        queue = _Queue(jobs, work, stack)
        workers: list[Callable[[], R | _Failure]] = [queue.run]
        if fork and not gc.get_freeze_count():
            # A collection here would write to every page that the workers share with us.
            gc.freeze()
            stack.callback(gc.unfreeze)
        # Where the system allows no more processes or threads, the others do their part.
        with suppress(OSError, RuntimeError):
            while len(workers) < min(_cores(), _MOST_WORKERS, len(jobs)):
                workers.append(_Process(queue, stack).outcome if fork else _thread(queue, stack))
        yield lambda: _results([outcome() for outcome in workers])


@contextmanager
def aside(work: Callable[[], R]) -> Iterator[Callable[[], R]]:
    """Call `work` in a forked process, and yield a function that waits for its result.

    Ask `has_spare_core` first. Raises `OSError` if the system allows no more processes.
    """
    with ExitStack() as stack:
        process = _Process(_Queue[None, R]((), lambda *_: work(), stack), stack)
        yield lambda: _results([process.outcome()])[0]


def _results(outcomes: Sequence[R | _Failure]) -> list[R]:
    if failures := [each for each in outcomes if isinstance(each, _Failure)]:
        first = min(failures, key=lambda each: each.ticket)
        if first.trace:
            raise first.error from WorkerError(first.trace)
        raise first.error
    return [each for each in outcomes if not isinstance(each, _Failure)]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Queue(Generic[J, R]):
    """Jobs that workers claim by reading one-byte tickets from a pipe.

    Ticket n stands for the jobs n, n + 256, n + 512 and so on.
    """

    def __init__(
        self, jobs: Sequence[J], work: Callable[[Iterator[J], Cancelled], R], stack: ExitStack
    ) -> None:
        self._jobs, self._work = jobs, work
        self._owner: int | None = os.getpid()
        self._tickets, filling = os.pipe()
        stack.callback(os.close, self._tickets)
        os.write(filling, bytes(range(min(len(jobs), _TICKETS))))
        os.close(filling)

    def run(self) -> R | _Failure:
        """Be one worker, until no ticket is left."""
        ticket = -1

        def claimed() -> Iterator[J]:
            nonlocal ticket
            while not self._cancelled() and (byte := os.read(self._tickets, 1)):
                ticket = byte[0]
                yield from self._jobs[ticket::_TICKETS]

        try:
            return self._work(claimed(), self._cancelled)
        except Exception as error:
            # No later job begins. An earlier one still ends, since its error would come first.
            os.read(self._tickets, _TICKETS)
            return _Failure(ticket, error)

    def cancel(self) -> None:
        """Ask the threads of this process to give up."""
        self._owner = None

    def _cancelled(self) -> bool:
        """A forked worker also gives up when its parent is gone."""
        return self._owner != os.getpid() and self._owner != os.getppid()


def _thread(queue: _Queue[J, R], stack: ExitStack) -> Callable[[], R | _Failure]:
    from concurrent.futures import ThreadPoolExecutor

    pool = stack.enter_context(ThreadPoolExecutor(1))
    stack.callback(queue.cancel)
    return pool.submit(queue.run).result


class _Process(Generic[J, R]):
    """A forked worker, which is killed at the latest when `stack` is closed."""

    def __init__(self, queue: _Queue[J, R], stack: ExitStack) -> None:
        reading, writing = os.pipe()
        self._answer = stack.enter_context(os.fdopen(reading, "rb"))
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, ())
        try:
            # An interrupt here would leave a worker unknown, or let it into the caller's code.
            signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
            self._pid: int | None = os.fork()
            if not self._pid:
                self._serve(queue, writing, mask)
            stack.callback(self._end)
        finally:
            os.close(writing)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def outcome(self) -> R | _Failure:
        """Wait for the worker's answer."""
        try:
            outcome: R | _Failure = pickle.loads(self._answer.read())
        except (EOFError, pickle.UnpicklingError) as error:
            raise TransientError(
                f"A worker process ended before its work was done ({self._end()}). "
                "Check that the machine has enough memory, and run it again."
            ) from error
        return outcome

    def _serve(self, queue: _Queue[J, R], writing: int, mask: set[int]) -> NoReturn:
        """Be the worker. It never returns to the caller's code, and flushes none of its files."""
        try:
            self._answer.close()
            # Collecting what was inherited would copy its pages, and run its finalisers twice.
            gc.freeze()
            # What the parent handles is the parent's to act on.
            handled = {each for each in signal.valid_signals() if callable(signal.getsignal(each))}
            signal.pthread_sigmask(signal.SIG_SETMASK, mask | handled)
            with os.fdopen(writing, "wb") as answer:
                answer.write(_pickled_outcome(queue))
        finally:
            os._exit(0)

    def _end(self) -> str:
        """Kill the worker unless it has ended, and tell how it ended."""
        pid, self._pid = self._pid, None
        # A program that ignores SIGCHLD has no child left to wait for.
        with suppress(ProcessLookupError, ChildProcessError):
            if pid:
                os.kill(pid, signal.SIGKILL)
                if os.WIFSIGNALED(status := os.waitpid(pid, 0)[1]):
                    return f"signal {os.WTERMSIG(status)}"
        return "cause unknown"


def _pickled_outcome(queue: _Queue[J, R]) -> bytes:
    try:
        outcome = queue.run()
        if not isinstance(outcome, _Failure):
            return pickle.dumps(outcome)
        ticket, error, _ = outcome
    except BaseException as bug:  # A panic in a library that is written in Rust is no Exception.
        ticket, error = -1, bug
    # Pickling drops an error's traceback and cause, and a library's error may not survive it.
    import traceback

    trace = "".join(traceback.format_exception(error))
    known = isinstance(error, PublishWheelsError | OSError | MemoryError)
    return pickle.dumps(_Failure(ticket, error if known else RuntimeError(repr(error)), trace))
