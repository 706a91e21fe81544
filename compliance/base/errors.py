"""The one exception family. A message says what happened and what to do next."""


class PublishWheelsError(Exception):
    """A failure that is reported without a traceback."""

    exit_code = 4

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle the finished message, since a subclass may build it from other arguments."""
        return type(self).__new__, (type(self), *self.args), vars(self)


class ConflictError(PublishWheelsError):
    """The destination already holds other bytes under the same name."""

    exit_code = 1


class InputError(PublishWheelsError):
    """Bad usage, configuration, input, credentials or permissions."""

    exit_code = 2


class LimitError(InputError):
    """Input that is larger than one of the `[limits]`."""


class OfflineError(InputError):
    """The network is needed, and `--offline` forbids it."""


class TransientError(PublishWheelsError):
    """A temporary failure of a service or of the disk. Running again may succeed."""

    exit_code = 3


class FormatError(InputError):
    """Bytes that are damaged, or not in the format that they claim."""


class CutShortError(FormatError):
    """A file that ends early, as a download does when its connection breaks."""


class SourceMissingError(PublishWheelsError):
    """Every location answered, and none has the exact source. Becomes `source-missing`."""

    exit_code = 1


class SourceInvalidError(PublishWheelsError):
    """A source has the wrong identity, digest or signature. Becomes `source-invalid`."""

    exit_code = 1


class NoSuchPlatformError(InputError):
    """A multi-platform image has no entry for the architecture."""
