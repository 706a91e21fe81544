"""Trying again: how long to wait, when to give up on a host, and what to report."""

import logging
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from email.utils import mktime_tz, parsedate_tz
from time import sleep
from typing import TypeVar

import msgspec

from compliance.base.errors import TransientError
from compliance.base.redaction import redact

log = logging.getLogger(__name__)
T = TypeVar("T")


class TryAgainError(Exception):
    """One attempt has failed. The next is to wait for at least `pause` seconds."""

    def __init__(self, reason: str, pause: float = 0.0) -> None:
        super().__init__(reason)
        self.pause = pause


class UnreachableError(TransientError):
    """No connection could be made, or it stays silent, so other URLs of the host would fail too."""


class Backoff(msgspec.Struct, frozen=True):
    """A number of attempts, with pauses between them that double up to `longest_pause`."""

    attempts: int
    first_pause: float
    longest_pause: float
    jitter: bool = False
    """Shorten each pause at random, so that jobs which collided do not collide again."""

    def run(
        self,
        step: Callable[[], T],
        on: type[Exception] | tuple[type[Exception], ...],
        subject: str = "",
    ) -> T:
        """Call `step` until it raises none of `on`. The last attempt's error is passed on."""
        # Imported here because it takes 40 ms, and a run from the cache makes no request.
        import tenacity

        def wait(state: tenacity.RetryCallState) -> float:
            error = state.outcome.exception() if state.outcome else None
            asked = error.pause if isinstance(error, TryAgainError) else 0.0
            return min(max(asked, self._pause_after(state.attempt_number)), self.longest_pause)

        def report(state: tenacity.RetryCallState) -> None:
            if state.outcome and (error := state.outcome.exception()):
                problem = f"{subject}: {root_cause(error)}" if subject else str(error)
                log.info("Trying again: %s", redact(problem))

        return tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(on),
            stop=tenacity.stop_after_attempt(self.attempts),
            wait=wait,
            before_sleep=report,
            sleep=pause,
            reraise=True,
        )(step)

    def __iter__(self) -> Iterator[int]:
        """Count the attempts from 0 and pause between them, for a loop that judges each itself."""
        for attempt in range(self.attempts):
            if attempt:
                pause(self._pause_after(attempt))
            yield attempt

    def _pause_after(self, failures: int) -> float:
        seconds = min(self.first_pause * 2.0 ** (failures - 1), self.longest_pause)
        return seconds * random.uniform(0.5, 1) if self.jitter else seconds


class HostBreaker:
    """Stops requests to a host that is down, so that it costs its retries only once in a run.

    A host is given up when it is unreachable, or after `most_failures` other temporary failures.
    """

    def __init__(self, most_failures: int | None = None) -> None:
        self._most_failures = most_failures
        self._failures: Counter[str] = Counter()
        self._unreachable: dict[str, UnreachableError] = {}

    @contextmanager
    def guard(self, host: str) -> Iterator[None]:
        """Count a failure of the block against `host`, or fail at once if that is given up."""
        if host in self._unreachable:
            raise self._unreachable[host].with_traceback(None)
        if self._most_failures and self._failures[host] >= self._most_failures:
            raise TransientError(f"{host} keeps failing, and was not asked again.")
        try:
            yield
        except UnreachableError as error:
            self._unreachable[host] = error
            raise
        except TransientError:
            self._failures[host] += 1
            raise


def pause(seconds: float) -> None:
    """Wait. Every wait for a server goes through here."""
    sleep(seconds)


def eventually(condition: Callable[[], bool], patience: float) -> bool:
    """Ask at growing intervals until `condition` holds, or `patience` seconds were spent paused."""
    waited = 0.0
    while not condition():
        if waited >= patience:
            return False
        seconds = min(max(waited, 0.25), 10.0, patience - waited)
        pause(seconds)
        waited += seconds
    return True


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the seconds that `Retry-After` asks for, by a number or a date, or else None."""
    value = _header(headers, "retry-after")
    if value.isdecimal():
        return float(value)
    date = _timestamp(value)
    return None if date is None else max(date - server_time(headers), 0.0)


def server_time(headers: Mapping[str, str]) -> float:
    """Return the time by the server's clock, which may differ from ours, or else by ours."""
    return _timestamp(_header(headers, "date")) or time.time()


def root_cause(error: BaseException) -> BaseException:
    """Return the first error of a chain: requests wraps a socket's error three times."""
    while deeper := error.__cause__ or error.__context__:
        error = deeper
    return error


def connection_problem(error: BaseException) -> str:
    """Say why a request failed, without secrets, and what to do if the cause is a certificate."""
    from requests.exceptions import SSLError  # Loaded already by whoever made the request.

    advice = ". If the host has a private CA, set REQUESTS_CA_BUNDLE"
    return redact(str(root_cause(error))) + (advice if isinstance(error, SSLError) else "")


def _header(headers: Mapping[str, str], name: str) -> str:
    return next((value.strip() for key, value in headers.items() if key.lower() == name), "")


def _timestamp(date: str) -> float | None:
    try:
        parts = parsedate_tz(date)
        return mktime_tz(parts) if parts else None
    except (ValueError, OverflowError):
        return None
