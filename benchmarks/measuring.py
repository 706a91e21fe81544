"""Measuring whole processes, and holding the figures against their targets."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from tests.support.environment import TOOL_PATH

MB = 1_000_000
OURS = (sys.executable, "-m", "publish")
_LAUNCHER = Path(__file__).resolve().with_name("launcher.py")

Command = tuple[object, ...]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Goal:
    work: str
    measured: float
    bound: float
    unit: str = "times"
    at_least: bool = False

    @property
    def met(self) -> bool:
        return self.measured >= self.bound if self.at_least else self.measured <= self.bound


class Bench:
    """Commands run in `work`. Its folder `scratch` is emptied before each."""

    def __init__(self, work: Path, runs: int = 1) -> None:
        self.work, self.runs = work, runs
        self.scratch = work / "scratch"
        # An installed package has its bytecode, so a checkout must be allowed to write it.
        self._environment = {
            **{name: v for name, v in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"},
            "PYTHONPYCACHEPREFIX": str(work / "bytecode"),
            "PATH": TOOL_PATH,
            "SYFT_CHECK_FOR_APP_UPDATE": "false",
        }
        self.once((sys.executable, "-c", "import publish.api"))

    def cold(self, *arguments: object) -> Command:
        """Our command, with an empty cache and no network."""
        return (*OURS, *arguments, "--offline", "--cache-dir", self.scratch / "cache")

    def once(self, command: Command, expect: int = 0, *, watch: bool = True) -> Cost:
        """With `watch` the memory includes that of worker processes, at some cost in time."""
        shutil.rmtree(self.scratch, ignore_errors=True)
        words = [
            sys.executable,
            "-S",
            str(_LAUNCHER),
            "watch" if watch else "time",
            *map(str, command),
        ]
        result = subprocess.run(
            words, cwd=self.work, env=self._environment, capture_output=True, text=True, check=False
        )
        if not result.stdout.startswith(f"{expect} "):
            sys.exit(f"{' '.join(words[4:])} failed: {result.stderr[-2000:]}")
        _, seconds, peak = map(float, result.stdout.split())
        return Cost(seconds, peak / MB)

    def compare(self, *commands: Command, runs: int | None = None) -> list[Cost]:
        """Median times of runs taken in turn. One before them fills the page cache."""
        watched = [self.once(command) for command in commands]
        rounds = [[self.once(c, watch=False) for c in commands] for _ in range(runs or self.runs)]
        return [
            Cost(median(cost.seconds for cost in timed), first.megabytes)
            for first, *timed in zip(watched, *rounds, strict=True)
        ]


def typical(costs: Iterable[Cost]) -> Cost:
    seconds, megabytes = zip(*((cost.seconds, cost.megabytes) for cost in costs), strict=True)
    return Cost(median(seconds), median(megabytes))


def time_goal(work: str, cost: Cost, baseline: Cost, bound: float) -> Goal:
    times = f"({cost.seconds:.3g} s, {baseline.seconds:.3g} s)"
    return Goal(f"{work} {times}", cost.seconds / baseline.seconds, bound)


def memory_goal(work: str, cost: Cost) -> Goal:
    return Goal(f"{work} ({cost.seconds:.1f} s)", cost.megabytes, 200, "MB")


def report(goals: Iterable[Goal]) -> int:
    """Print a Markdown table, and return 1 if a target is missed."""
    print("| Work | Measured | Target | Met |\n|---|--:|---|---|")
    missed = False
    for goal in goals:
        target = f"at {'least' if goal.at_least else 'most'} {goal.bound:g}"
        met = "yes" if goal.met else "NO"
        print(f"| {goal.work} | {goal.measured:.3g} {goal.unit} | {target} | {met} |", flush=True)
        missed |= not goal.met
    return int(missed)
