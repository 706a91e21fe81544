"""Run a command, and print its exit code, its seconds and its peak memory in bytes.

python -S benchmarks/launcher.py watch|time COMMAND ...

A process inherits its parent's peak memory, so this one imports next to nothing.
"""

# ruff: noqa: PTH123

import os
import select
import sys
import time

INTERVAL = 0.01


def kilobytes(pid: str, *fields: str) -> int:
    try:
        with open(f"/proc/{pid}/smaps_rollup") as lines:
            return sum(int(line.split()[1]) for line in lines if line.startswith(fields))
    except (FileNotFoundError, ProcessLookupError):  # It has ended, and the others may not have.
        return 0


def with_workers(pid: int) -> int:
    """The resident size of a process, and what its children do not share with it."""
    with open(f"/proc/{pid}/task/{pid}/children") as file:
        children = file.read().split()
    private = sum(kilobytes(child, "Private_Clean", "Private_Dirty") for child in children)
    return private and private + kilobytes(str(pid), "Rss:")


def main(mode: str, *command: str) -> None:
    start, peak = time.perf_counter(), 0
    silent = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    pid = os.posix_spawnp(command[0], command, os.environ, file_actions=silent)
    ended = [os.pidfd_open(pid)]
    while mode == "watch" and not select.select(ended, [], [], INTERVAL)[0]:
        peak = max(peak, with_workers(pid))
    _, status, usage = os.wait4(pid, 0)
    seconds = time.perf_counter() - start
    print(os.waitstatus_to_exitcode(status), seconds, max(peak, usage.ru_maxrss) * 1024)


if __name__ == "__main__":
    main(*sys.argv[1:])
