"""How often the content check accepts the right source, another version and another library.

    python -m benchmarks.correspondence_data FOLDER
    python -m benchmarks.correspondence FOLDER [--details]

Every binary is held against every source. The catalogue is not used, so the check has only a
library's names and its own bytes. Static cases are linked here, which needs gcc.
"""

import re
import subprocess
import sys
import time
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.correspondence_data import DEBIAN, PLATFORMS, SUITE, WHEELS
from compliance.base.limits import Limits
from compliance.base.values import replace
from compliance.correspondence import Found, Scope, Search, Sought, Verdict, features_of, judge
from compliance.correspondence.versions import agree

# The other code in a static case: the first two of these that are not the library itself.
HOSTS = ("libxml2", "readline", "expat")
RIGHT, OTHER_LIBRARY = "right source", "another library"
OTHER_VERSION, DECLARED_VERSION = "another version", "another version, `version` given"


@dataclass(frozen=True)
class Case:
    """One binary, and where its source is."""

    kind: str
    source: str
    """`SUITE/NAME`."""
    sought: Sought


def cases(folder: Path) -> Iterator[Case]:
    """Yield Debian's shared libraries, programs with each linked in, and the wheels' libraries."""
    for name, (_, _, stem) in DEBIAN.items():
        source, home = f"{SUITE}/{name}", folder / "binaries" / name
        shared = (path for path in home.rglob(f"{stem}[.-]*") if ".so." in path.name)
        shared = (path for path in shared if not path.is_symlink())
        if library := next(shared, None):
            yield _case("ELF, shared, stripped", source, library.read_bytes(), Scope.WHOLE)
        for kind, flags in (("ELF, static", []), ("ELF, static, stripped", ["-s"])):
            if program := _linked(folder, name, flags):
                yield _case(kind, source, program, Scope.PART)
    for release, source, pattern in WHEELS:
        for platform, kind in zip(PLATFORMS, ("PE, shared", "Mach-O, shared"), strict=True):
            for path in (folder / "wheels" / release / platform).glob("*.whl"):
                with zipfile.ZipFile(path) as wheel:
                    wanted = re.compile(rf"{pattern}[^/]*(dll|dylib)$")
                    for member in filter(wanted.search, wheel.namelist()):
                        yield _case(kind, source, wheel.read(member), Scope.WHOLE)


def read_sources(folder: Path, search: Search) -> dict[str, tuple[str, Found]]:
    """Return the upstream version of each source that was fetched whole, and what it holds."""
    sources = {}
    for dsc in sorted(folder.glob("sources/*/*/*.dsc")):
        if all(dsc.with_name(name).exists() for name in _listed(dsc)):
            version = dsc.stem.partition("_")[2].rpartition("-")[0].rpartition("really")[2]
            found = search.read((path.name, path) for path in sorted(dsc.parent.iterdir()))
            sources["/".join(dsc.parts[-3:-1])] = (version, found)
    return sources


def trials(case: Case, sources: dict[str, tuple[str, Found]]) -> Iterator[tuple[str, str, Verdict]]:
    """Yield the kind of each trial of one binary, the source, and the verdict."""
    version, right = sources[case.source]
    declared = replace(case.sought, version=version)
    plain = judge(case.sought, right)
    yield RIGHT, case.source, plain if plain.fault else judge(declared, right)
    for source, (other, found) in sources.items():
        if source.partition("/")[2] != case.source.partition("/")[2]:
            if source.startswith(SUITE):
                yield OTHER_LIBRARY, source, judge(case.sought, found)
        elif not agree(version, other):
            yield OTHER_VERSION, source, judge(case.sought, found)
            yield DECLARED_VERSION, source, judge(declared, found)


def report(all_cases: list[Case], sources: dict[str, tuple[str, Found]], details: bool) -> None:
    """Print a Markdown table, and with `details` the right pairs and the wrong ones that pass."""
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for case in (each for each in all_cases if each.source in sources):
        for trial, source, verdict in trials(case, sources):
            outcome = "refused" if verdict.fault else "matched" if verdict.matches else "unchecked"
            counts[case.kind, trial][outcome] += 1
            if details and (trial == RIGHT or verdict.matches):
                said = verdict.fault or verdict.correspondence.wording
                print(f"{case.kind}: {case.source} against {source} ({trial}): {said}")
    print("| Binary | Source | Matched | Not checked | Refused |\n|---|---|--:|--:|--:|")
    for (kind, trial), n in sorted(counts.items(), key=lambda row: row[0][0]):
        print(f"| {kind} | {trial} | {n['matched']} | {n['unchecked']} | {n['refused']} |")


def _case(kind: str, source: str, binary: bytes, scope: Scope) -> Case:
    name = source.partition("/")[2]
    names = (re.sub(r"[\d.]+$|-utils", "", name) if name != "x264" else name, name, DEBIAN[name][2])
    return Case(kind, source, Sought(features_of(binary), scope, names))


def _linked(folder: Path, name: str, flags: list[str]) -> bytes | None:
    def archive(each: str) -> Path | None:
        return next((folder / "binaries" / each).rglob(f"{DEBIAN[each][2]}.a"), None)

    first, second = [each for each in HOSTS if each != name][:2]
    archives = [archive(each) for each in (first, name, second)]
    if None in archives:
        return None
    program = folder / "binaries" / name / f"program{''.join(flags)}"
    if not program.exists():
        options = "--unresolved-symbols=ignore-all,--allow-multiple-definition,--whole-archive"
        command = ["gcc", "-no-pie", *flags, "-o", str(program), f"-Wl,{options}"]
        command += [*map(str, archives), "-Wl,--no-whole-archive", "-xc", "-"]
        subprocess.run(command, input=b"int main(void) { return 0; }", check=True)
    return program.read_bytes()


def _listed(dsc: Path) -> list[str]:
    return re.findall(r"(?m)^ [0-9a-f]{64} \d+ (\S+)$", dsc.read_text())


def main(folder: Path, details: bool) -> None:
    """Measure, and print the table."""
    all_cases = list(cases(folder))
    start = time.process_time()
    sources = read_sources(folder, Search((case.sought for case in all_cases), Limits()))
    seconds = time.process_time() - start
    report(all_cases, sources, details)
    print(
        f"\n{len(sources)} sources read once for {len(all_cases)} binaries: {seconds:.0f} s of CPU"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), "--details" in sys.argv)
