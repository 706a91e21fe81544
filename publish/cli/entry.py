"""The one place where exceptions become messages and exit codes."""

import errno
import os
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from compliance import TOOL_NAME
from compliance.base.errors import InputError, PublishWheelsError, TransientError
from publish.cli import terminal
from publish.cli.commands import (
    audit,
    diff,
    export,
    find,
    inspect,
    prune,
    publish,
    reindex,
    verify,
    yank,
)
from publish.cli.exit_codes import INTERRUPTED
from publish.cli.invocation import Invocation

if TYPE_CHECKING:
    from compliance.formats.archives.head_start import HeadStart

_BAD_PATH = (errno.ENOENT, errno.EISDIR, errno.ELOOP, errno.ENAMETOOLONG)

cli = publish.main_job
# In the order of `--help`.
for command in (
    inspect.inspect,
    diff.diff,
    audit.audit,
    verify.verify,
    find.find,
    export.sbom,
    export.sources,
    export.embed,
    yank.yank,
    reindex.reindex,
    prune.prune,
):
    cli.add_command(command)


def run(arguments: list[str], begun: "HeadStart | None" = None) -> int:
    """Run the command line, print any failure, and return the exit code."""
    invocation = Invocation(json="--json" in arguments, begun=begun)
    try:
        return cli.main(arguments, TOOL_NAME, standalone_mode=False, obj=invocation) or 0
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else TOOL_NAME
        failure: PublishWheelsError = InputError(f"{error.format_message()}\nSee `{path} --help`.")
    except (click.Abort, KeyboardInterrupt):
        terminal.say("Interrupted. Run it again to finish the job.")
        return INTERRUPTED
    except PublishWheelsError as error:
        failure = error
    except OSError as error:
        failure = _of_the_system(error)
    except MemoryError:
        failure = TransientError("The machine ran out of memory.")
    except Exception:
        failure = _bug()
    _report(failure, invocation)
    return failure.exit_code


def _of_the_system(error: OSError) -> PublishWheelsError:
    from compliance.base.files import NO_ROOM, NOT_ALLOWED

    path = error.filename2 or error.filename
    message = f"{os.fsdecode(path)}: " if isinstance(path, str | bytes | os.PathLike) else ""
    message += (
        "It is not a folder." if error.errno == errno.EEXIST else f"{error.strerror or error}."
    )
    if error.errno in (*NOT_ALLOWED, *_BAD_PATH):
        return InputError(f"{message} Check the path and its permissions.")
    advice = "Free some space" if error.errno in NO_ROOM else "Check the disk"
    return TransientError(f"{message} {advice}, and run it again to finish the job.")


def _bug() -> PublishWheelsError:
    import traceback

    terminal.say(traceback.format_exc())
    return PublishWheelsError(
        f"This is a bug in {TOOL_NAME}. Please report it with the text above."
    )


def _report(failure: PublishWheelsError, invocation: Invocation) -> None:
    from compliance.base.redaction import redact
    from publish.cli.output import actions

    terminal.say(f"error: {failure}")
    actions.annotate("error", TOOL_NAME, str(failure))
    if invocation.json:
        error = {"message": redact(str(failure)), "exit_code": failure.exit_code}
        with suppress(TransientError):
            terminal.show_json(error=error)
