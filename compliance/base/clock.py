"""The time that is written into documents."""

from collections.abc import Mapping
from datetime import UTC, datetime

import msgspec

from compliance.base.errors import InputError


class Clock(msgspec.Struct, frozen=True):
    """Dates documents: with the present, or with `SOURCE_DATE_EPOCH` for a reproducible run."""

    epoch: str = ""

    @classmethod
    def from_environ(cls, environ: Mapping[str, str]) -> "Clock":
        """Return the clock that these variables ask for."""
        return cls(environ.get("SOURCE_DATE_EPOCH", "").strip())

    def now(self) -> datetime:
        """Return the time for a document, in whole seconds, UTC."""
        if not self.epoch:
            return datetime.now(UTC).replace(microsecond=0)
        try:
            return datetime.fromtimestamp(int(self.epoch), UTC)
        except (ValueError, OverflowError, OSError) as error:
            message = f"SOURCE_DATE_EPOCH must be seconds since 1970, not {self.epoch!r}."
            raise InputError(message) from error
