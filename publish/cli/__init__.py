"""The command line: parse, call, print. Only click is imported until a command runs."""

import atexit
import gc
import os
import signal
import sys
from contextlib import ExitStack

from publish.cli.exit_codes import INTERRUPTED


def main() -> None:
    """Run `publish-wheels` with the arguments of this process, and exit."""
    # CI systems cancel a job with SIGTERM, and temporary files must go then too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Python gives None for a stream that was closed before it started.
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: PTH123, SIM115
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: PTH123, SIM115
    # Most objects of a run live to its end. Collecting them would use up the margin of the
    # scipy target in benchmarks/inspection.py.
    gc.set_threshold(100_000)
    # A thread that inflates needs the GIL every millisecond. By default it would wait five for
    # one that searches or imports.
    sys.setswitchinterval(0.0005)
    code: int | None = None
    # The first to be registered runs last, when threads have ended and files are removed.
    atexit.register(lambda: _end_now(code))
    try:
        code = _run(sys.argv[1:])
    except KeyboardInterrupt:
        code = INTERRUPTED
    sys.exit(code)


def _run(arguments: list[str]) -> int:
    """Another core begins on the wheel of `inspect` even before click is loaded to parse them."""
    with ExitStack() as stack:
        begun = None
        if "inspect" in arguments and "--help" not in arguments:
            from publish.jobs.inspect import begin

            begun = stack.enter_context(begin(arguments[arguments.index("inspect") + 1 :]))
        from publish.cli.entry import run

        return run(arguments, begun)


def _end_now(code: int | None) -> None:
    """End the process without freeing its modules and objects one by one."""
    if code is not None:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)
