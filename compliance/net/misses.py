"""Why a place did not give a file, and which error a search ends with when none did."""

import logging
from collections.abc import Sequence
from enum import Enum, auto

import msgspec

from compliance.base.errors import (
    FormatError,
    InputError,
    OfflineError,
    PublishWheelsError,
    SourceInvalidError,
    SourceMissingError,
    TransientError,
)
from compliance.net.http import StatusError

log = logging.getLogger(__name__)

PLACE_ERRORS = (SourceInvalidError, SourceMissingError, InputError, TransientError)
"""The errors that rule out one place, after which the search goes on."""
_PLACES_SHOWN = 4


class Reason(Enum):
    """What a miss says about the file. The first of these that occurred decides the exit code."""

    BAD_COPY = auto()
    """The place has other bytes under that name: exit 1."""
    REFUSED = auto()
    """The user must change something, such as a password or a limit: exit 2."""
    OUTAGE = auto()
    """The place may have the file, and is down: exit 3."""
    ABSENT = auto()
    """The place says that it lacks the file: exit 1."""
    UNRELATED = auto()
    """The place turned out to say nothing about the file."""


class Miss(msgspec.Struct, frozen=True):
    """The outcome at one place that did not give the file."""

    reason: Reason
    place: str
    error: PublishWheelsError | None = None


def miss_at(place: str, error: PublishWheelsError, *, bucket: bool = False) -> Miss:
    """Classify the error that getting or checking the copy at `place` raised.

    A place that may be the user's `bucket` says with a 403 that it lacks the file.
    """
    log.debug("%s", error)
    match error:
        case SourceInvalidError() | FormatError():
            return Miss(Reason.BAD_COPY, place, error)
        case StatusError(means_absent=True) if bucket:
            return Miss(Reason.ABSENT, f"{place} (HTTP {error.status})", error)
        case StatusError(means_absent=True):
            # Content delivery networks also answer 403, now and then, for files that they have.
            return Miss(Reason.OUTAGE, place, error)
        case SourceMissingError() | OfflineError():
            return Miss(Reason.UNRELATED, place, error)
        case InputError():
            return Miss(Reason.REFUSED, place, error)
    return Miss(Reason.OUTAGE, place, error)


def miss_in_lookup(error: PublishWheelsError) -> Miss:
    """Classify the error that asking a repository for URLs raised."""
    miss = miss_at(error.shown_url if isinstance(error, StatusError) else "a repository", error)
    # A damaged listing is the repository's fault, and says nothing against the file.
    return Miss(Reason.OUTAGE, miss.place, error) if miss.reason is Reason.BAD_COPY else miss


def answers(misses: Sequence[Miss]) -> list[Miss]:
    """Keep the misses that say something about the file, and not only about a server."""
    return [miss for miss in misses if miss.reason in (Reason.BAD_COPY, Reason.ABSENT)]


def failure(filename: str, misses: Sequence[Miss], *, offline: bool) -> PublishWheelsError:
    """Return the error for a search that has found no good copy."""
    first = {miss.reason: miss for miss in reversed(misses)}
    error: PublishWheelsError
    if miss := first.get(Reason.BAD_COPY):
        error = SourceInvalidError(f"{miss.error} (Found at {miss.place}.)")
    elif (miss := first.get(Reason.REFUSED)) and miss.error:
        return miss.error
    elif miss := first.get(Reason.OUTAGE):
        error = TransientError(
            f"{filename} could not be fetched: {miss.error}\n"
            "Run again, or name another location with --source-repo or [mirrors]."
        )
    else:
        places = [miss.place for miss in misses if miss.reason is Reason.ABSENT]
        return SourceMissingError(_not_found(filename, places, offline=offline))
    error.__cause__ = miss.error
    return error


def _not_found(filename: str, places: Sequence[str], *, offline: bool) -> str:
    if offline:
        return f"{filename} is not in {' or '.join(['the cache', *places])}, and --offline is set."
    if not places:
        return f"No location is known for {filename}."
    more = len(places) - _PLACES_SHOWN
    others = f" or {more} other places" if more > 0 else ""
    return f"{filename} is not at {', '.join(places[:_PLACES_SHOWN])}{others}."
