"""What `inspect` costs, beside the floor, unzip with syft, and `auditwheel show`.

python -m benchmarks.inspection [--runs N] [--floor SCRIPT] [WHEEL ...]
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import MB, OURS, Bench, Goal, memory_goal, report, time_goal
from tests.support.environment import pinned_wheel
from tests.support.wheels import make_library, make_wheel

PINNED = ("scipy-1.18.1-*.whl", "paddlepaddle-3.3.1-*.whl", "torch-2.0.1-*x86_64.whl")
SYFT = 'unzip -q "$0" -d "$1" && syft scan -q "dir:$1" -o cyclonedx-json'


def wheel_goals(bench: Bench, wheel: Path, floor_script: Path) -> Iterator[Goal]:
    """Prints the wheel's row of the first table."""
    floor, ours, syft = bench.compare(
        (sys.executable, floor_script, wheel),
        bench.cold("inspect", "--json", wheel),
        ("sh", "-c", SYFT, wheel, bench.scratch),
    )
    # It takes up to a minute, and no target depends on it.
    auditwheel = bench.once((sys.executable, "-m", "auditwheel", "show", wheel))
    name, version = wheel.name.split("-")[:2]
    cells = (f"{c.seconds:.2f} s, {c.megabytes:.0f} MB" for c in (floor, ours, syft, auditwheel))
    print(f"| {name} {version} | {' | '.join(cells)} |", flush=True)
    if name == "scipy":
        speed = syft.seconds / ours.seconds
        yield Goal(f"{name}: speed against unzip and syft", speed, 4, at_least=True)
    else:
        yield Goal(f"{name}: time against the floor", ours.seconds / floor.seconds, 1.75)
    yield Goal(f"{name}: memory", ours.megabytes, 100, "MB")


def start_goal(bench: Bench) -> Goal:
    ours, click = bench.compare((*OURS, "--help"), (sys.executable, "-c", "import click"), runs=25)
    return time_goal("`--help` against `import click`", ours, click, 2)


def scaling_goals(bench: Bench) -> Iterator[Goal]:
    library = make_library(bench.work, "libdemo.so.1").read_bytes()

    def members(count: int) -> Path:
        """One member in twenty is a library."""
        files = {f"demo/{n}": (b"" if n % 20 else library) + b"%d" % n for n in range(count)}
        return make_wheel(bench.work / f"members-{count}", files=files)

    def wheels(count: int) -> Path:
        for number in range(count):
            make_wheel(bench.work / f"wheels-{count}", f"demo{number}", files={"a.so": library})
        return bench.work / f"wheels-{count}"

    def grafted(count: int) -> Path:
        """Copyleft and unknown libraries as auditwheel leaves them. Each loads the next."""
        stems = (b"libgmp", b"libgsl", b"libown")
        names = [b"%b-%08x.so.10" % (stems[n % 3], n) for n in range(count + 2)]
        *names, own, next_one = names
        loaded = make_library(bench.work, next_one.decode())
        flags = ("-Wl,--no-as-needed,-rpath,$ORIGIN", loaded)
        template = make_library(bench.work, own.decode(), flags=flags).read_bytes()
        files = {
            f"demo.libs/{name.decode()}": template.replace(own, name).replace(next_one, needed)
            for name, needed in zip(names, [*names[1:], names[0]], strict=True)
        }
        tag = "py3-none-manylinux_2_28_x86_64"
        return make_wheel(bench.work / f"grafted-{count}", tag=tag, files=files)

    costs = bench.compare(*(bench.cold("inspect", grafted(n)) for n in (1000, 100)))
    yield time_goal("1,000 grafted libraries against 100", *costs, 11)
    for make, count in ((members, 10_000), (wheels, 100)):
        costs = bench.compare(*(bench.cold("inspect", make(n)) for n in (10 * count, count)))
        yield time_goal(f"{10 * count:,} {make.__name__} against {count:,}", *costs, 11)


def seven_zip_goal(bench: Bench) -> Goal:
    """Left alone, py7zr would take memory in proportion to the member."""
    library = make_library(bench.work, "liblarge.so")
    os.truncate(library, 300 * MB)
    bench.once(("7z", "a", "-mx1", "large.7z", library))
    return memory_goal(
        "A 7z with a library of 300 MB", bench.once(bench.cold("inspect", "large.7z"))
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("wheels", nargs="*", type=Path, help="default: three of tests/wheels.toml")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--floor", type=Path, default=Path(__file__).with_name("floor.py"))
    options = parser.parse_args()
    wheels = [wheel.resolve() for wheel in options.wheels] or map(pinned_wheel, PINNED)
    print("| Wheel | Floor | `inspect` | unzip, syft | `auditwheel show` |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as work:
        bench, floor = Bench(Path(work), options.runs), options.floor.resolve()
        goals = [g for each in wheels for g in wheel_goals(bench, each, floor)]
        print()
        return report([*goals, start_goal(bench), *scaling_goals(bench), seven_zip_goal(bench)])


if __name__ == "__main__":
    sys.exit(main())
