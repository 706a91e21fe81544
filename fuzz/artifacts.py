"""Native files, archives and the documents of a wheel."""

import zipfile
from pathlib import Path

from compliance.artifacts import read_artifact
from compliance.artifacts.embedded_sboms import read_statements
from compliance.artifacts.metadata import parse_metadata
from compliance.artifacts.wheel_record import WheelRecord
from compliance.formats.binaries import HEAD_SIZE, read_binary
from compliance.formats.binaries.bulk import Code, loaded_size
from compliance.formats.binaries.kernels import kernel_ranges
from compliance.model.facts import Marker
from fuzz.target import LIMITS, Target, texts
from tests.support.archives import saved, tarred, zipped
from tests.support.binaries import assemble, fat, make_dylib, run, without_sections
from tests.support.wheels import make_wheel

MARKERS = (Marker("symbol", b"library_function", symbol=True), Marker("text", b"Demo library"))
SOURCE = """
.globl {0}library_function, {0}PyInit_demo
{0}library_function: {0}PyInit_demo: nop
.data
.asciz "Demo library 1.2", "GCC: (GNU) 14.2.1"
"""
VERSION = '1 VERSIONINFO { BLOCK "StringFileInfo" { BLOCK "0" { VALUE "ProductName", "Demo" } } }'
MEMBERS = {"a.so": b"\x7fELF", "LICENSE": b"Terms", "é" * 60: zipped({"b": b"MZ"})}


def binary(data: bytes, _: Path) -> object:
    code = Code(data[:HEAD_SIZE]).known_after(data, 0)
    return read_binary(data, MARKERS), code, list(kernel_ranges(data, 0, loaded_size(data)))


def artifact(name: str):
    return lambda data, folder: read_artifact(saved(folder / name, data), MARKERS, LIMITS)


def elf_seeds(folder: Path) -> list[bytes]:
    seeds = []
    for triple in ("powerpc", "x86_64"):
        code = assemble(
            folder / "a.o", f"{triple}-linux", SOURCE.format("") + '.ident "GCC: (A) 1"'
        )
        run("ld.lld", "-shared", "--build-id", "-soname=a", "-rpath=b", code, "-o", folder / "a")
        seeds += [code.read_bytes(), (folder / "a").read_bytes()]
    return [*seeds, without_sections(seeds[-1])]


def pe_seeds(folder: Path) -> list[bytes]:
    code = assemble(folder / "a.obj", "x86_64-windows-msvc", SOURCE.format(""))
    saved(folder / "a.def", b"LIBRARY b.dll\nEXPORTS\nimported\n")
    run("llvm-dlltool", "-m", "i386:x86-64", "-d", "a.def", "-l", "b.lib", cwd=folder)
    run("x86_64-w64-mingw32-windres", "-o", folder / "version.o", stdin=VERSION)
    options = ["/dll", "/noentry", "/debug:dwarf", "/export:PyInit_demo", "/include:imported"]
    run("lld-link", *options, code, "version.o", "b.lib", cwd=folder)
    return [code.read_bytes(), (folder / "a.dll").read_bytes()]


def macho_seeds(folder: Path) -> list[bytes]:
    library = make_dylib(folder, "a", "x86_64", SOURCE.format("_"), "-rpath", "b").read_bytes()
    code = assemble(folder / "b.o", "i386-apple-macos10.6", SOURCE.format("_")).read_bytes()
    return [library, code, fat(code)]


def ar_seeds(folder: Path) -> list[bytes]:
    pe_seeds(folder)
    run("llvm-ar", "--format=bsd", "rc", "a.a", "a.obj", cwd=folder)
    return [(folder / name).read_bytes() for name in ("a.a", "b.lib")]


def zip_seeds(_: Path) -> list[bytes]:
    methods = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
    return [zipped(MEMBERS, method) for method in methods]


def seven_zip_seeds(folder: Path) -> list[bytes]:
    run("7z", "a", "-mhc=off", folder / "a.7z", saved(folder / "a.so", b"\x7fELF"))
    return [(folder / "a.7z").read_bytes()]


TARGETS = {
    "elf": Target(binary, elf_seeds),
    "pe": Target(binary, pe_seeds),
    "macho": Target(binary, macho_seeds),
    "ar": Target(binary, ar_seeds),
    "zip": Target(artifact("a.zip"), zip_seeds),
    "tar": Target(artifact("a.tar"), lambda _: [tarred(MEMBERS, c) for c in ("", "gz", "xz")]),
    "7z": Target(artifact("a.7z"), seven_zip_seeds),
    "wheel": Target(
        artifact("demo-1.0-py3-none-any.whl"),
        lambda folder: [make_wheel(folder, files=MEMBERS).read_bytes()],
    ),
    "record": Target(
        lambda data, _: WheelRecord(data, "RECORD", "wheel").require_listed([]),
        texts('"a,b",,1\r\nRECORD,sha256=x,\n'),
    ),
    "metadata": Target(
        lambda data, _: parse_metadata(data.decode(errors="replace"), "METADATA"),
        texts("Metadata-Version: 2.4\nName: a\nVersion: 1\nProject-URL: Home, b\nLicense: c\n d\n"),
    ),
    "sbom": Target(
        lambda data, _: read_statements("sbom", data, "wheel", LIMITS),
        texts(
            '{"components": [{"name": "a", "purl": "b", "licenses": [{"license": {"id": "c"}}]}]}',
            '{"spdxVersion": "2", "packages": [{"name": "a", "externalRefs": [{}]}]}',
            '<?xml version="1.0"?><b>'
            "<components><component><name>a</name></component></components></b>",
            "SPDXVersion: 2\nPackageName: a\nExternalRef: B purl c\n",
        ),
    ),
}
