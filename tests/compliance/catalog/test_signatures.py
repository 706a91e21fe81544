"""Static code, in programs that are linked here and in the libraries of real wheels."""

import subprocess
import zipfile
from fnmatch import fnmatch
from pathlib import Path

import pytest

from compliance.base.values import replace
from compliance.catalog import load_catalog
from compliance.formats.binaries import read_binary
from compliance.model.facts import NativeFile
from tests.support.environment import missing, pinned_wheel, tool
from tests.support.wheels import make_library

CATALOG = load_catalog()
MINGW = "x86_64-w64-mingw32-gcc"
QUADMATH = """#include <quadmath.h>
int main(int n, char **text) { return quadmath_snprintf(*text, 9, "%Qg", sinq(n)); }"""
PROGRAMS = {
    "libgfortran": ("gfortran", "f95", "print *, 1\nend\n", "gfortran"),
    "libquadmath": ("gcc", "c", QUADMATH, "quadmath"),
    "libgomp": ("gcc", "c", "int omp_get_num_procs(); int main() { omp_get_num_procs(); }", "gomp"),
    "libstdc++": ("gcc", "c++", "int main() { throw 1; }", "stdc++"),
    "libgmp": ("gcc", "c", "#include <gmp.h>\nint main() { mpz_t n; mpz_init2(n, 9); }", "gmp"),
    "readline": ("gcc", "c", "char *readline(); int main() { readline(0); }", "readline"),
}


def native(data, path="program"):
    return NativeFile(path, "", len(data), read_binary(data, CATALOG.markers))


def linked_into(data, path="program"):
    return {match.library.name: match for match in CATALOG.static(native(data, path))}


def link(compiler, language, code, *flags):
    command = [tool(compiler), f"-x{language}", "-", "-xnone", "-o", "program.exe", *flags]
    free_form = ["-ffree-form"] if language == "f95" else []
    subprocess.run([*command, *free_form], input=code.encode(), check=True)
    return Path("program.exe").read_bytes()


def static_library(name):
    asked = subprocess.check_output([tool("gcc"), f"-print-file-name=lib{name}.a"], text=True)
    return asked.strip() if "/" in asked else missing(f"lib{name}.a")


def member(wheel, pattern):
    with zipfile.ZipFile(pinned_wheel(wheel)) as archive:
        (name,) = (each for each in archive.namelist() if fnmatch(each, f"*/{pattern}"))
        return archive.read(name)


@pytest.mark.parametrize("name", PROGRAMS)
def test_linking_a_library_in_is_seen_and_referring_to_it_is_not(name):
    compiler, language, code, library = PROGRAMS[name]
    archive = static_library(library)
    others = ["-lm", "-ltinfo"] if name == "readline" else ["-lm"]
    assert name in linked_into(link(compiler, language, code, archive, *others))
    assert linked_into(link(compiler, language, code, f"-l{library}", *others)) == {}


@pytest.mark.parametrize("name", sorted(PROGRAMS.keys() - {"libquadmath"}))
def test_stripping_does_not_hide_a_library(name):
    compiler, language, code, library = PROGRAMS[name]
    others = ["-lm", "-ltinfo"] if name == "readline" else ["-lm"]
    assert name in linked_into(
        link(compiler, language, code, static_library(library), *others, "-s")
    )


def test_an_import_stub_on_windows_is_not_the_library():
    assert "libquadmath" in linked_into(link(MINGW, "c", QUADMATH, "-static", "-lquadmath"))
    assert linked_into(link(MINGW, "c", QUADMATH, "-lquadmath")) == {}


def test_a_static_program_holds_glibc():
    assert "glibc" in linked_into(link("gcc", "c", "int main() {}", "-static", "-s"))


def test_a_shim_with_the_librarys_function_names_is_not_the_library(tmp_path):
    functions = ("_gfortran_concat_string", "_gfortran_stop_string", "GOMP_parallel", "readline")
    code = "".join(f"void {name}(void) {{}}" for name in (*functions, "libiconv_open"))
    assert linked_into(make_library(tmp_path, "libshim.so", code).read_bytes()) == {}


def test_a_version_string_from_a_header_is_not_the_library(tmp_path):
    code = 'const char *a = "FFmpeg version 7.1", *b = " libpng version 1.6.43";'
    assert linked_into(make_library(tmp_path, "libwrapper.so", code).read_bytes()) == {}


@pytest.mark.parametrize(
    ("wheel", "pattern", "name"),
    [
        ("av-*", "libx264-*", "x264"),
        ("av-*", "libx265-*", "x265"),
        ("av-*", "libavformat-*", "libavformat"),
        ("av-*", "libgnutls-*", "libgnutls"),
        ("av-*", "libnettle-*", "libnettle"),
        ("av-*", "libasound-*", "libasound"),
        ("gmpy2-*", "libmpfr-*", "libmpfr"),
        ("gmpy2-*", "libmpc-*", "libmpc"),
        ("cvxopt-*", "libfftw3-*", "fftw"),
        ("cvxopt-*", "libgsl-*", "gsl"),
        ("cvxopt-*", "libglpk-*", "glpk"),
        ("cvxopt-*", "libumfpack-*", "umfpack"),
        ("cvxopt-*", "libcholmod-*", "cholmod"),
        ("opencv_python_headless-*", "libpostproc.*", "libpostproc"),
        ("opencv_python_headless-*", "librubberband.*", "rubberband"),
        ("opencv_python_headless-*", "libvidstab.*", "vid.stab"),
        ("opencv_python_headless-*", "libsoxr.*", "soxr"),
        ("opencv_python_headless-*", "libglib-*", "glib"),
        ("opencv_python_headless-*", "libzmq.*", "libzmq"),
        ("paddlepaddle-*", "libgfortran.so.3", "libgfortran"),
        ("soundfile-*", "libsndfile_x64.dll", "libsndfile"),
    ],
)
def test_a_library_is_found_inside_a_file_of_another_name(wheel, pattern, name):
    file = native(member(wheel, pattern))
    anonymous = NativeFile("program", "", 0, replace(file.facts, soname=None, debuglink=None))
    assert name in [match.library.name for match in CATALOG.static(anonymous)]


def test_ffmpegs_decoder_of_x264s_banner_is_not_x264():
    found = linked_into(member("av-*", "libavcodec-*"), "av.libs/libavcodec.so.63")
    assert not {"x264", "x265", "libavcodec"} & found.keys()


@pytest.mark.parametrize(
    ("stated", "license"),
    [
        ("LGPL version 2.1 or later", "LGPL-2.1-or-later"),
        ("LGPL version 3 or later", "LGPL-3.0-or-later"),
        ("GPL version 2 or later", "GPL-2.0-or-later"),
        ("GPL version 3 or later", "GPL-3.0-or-later"),
        ("nonfree and unredistributable", "GPL-2.0-or-later AND LicenseRef-FFmpeg-Nonfree"),
    ],
)
def test_ffmpegs_licence_is_the_one_that_the_binary_states(tmp_path, stated, license):
    code = f'const char *a = "libavutil license: {stated}", *b = "FFmpeg version n7.1.1-3-g0a1";'
    data = make_library(tmp_path, "libplayer.so", code).read_bytes()
    for match in (linked_into(data)["libavutil"], CATALOG.identify(native(data, "bin/ffmpeg"))):
        assert (match.license, match.version) == (license, "7.1.1")
    assert linked_into(data, "bin/ffmpeg") == {}


def test_libquadmath_is_seen_in_a_stripped_fortran_program():
    compiler, language, code, _ = PROGRAMS["libgfortran"]
    flags = (static_library("gfortran"), static_library("quadmath"), "-s")
    assert "libquadmath" in linked_into(link(compiler, language, code, *flags))
    assert "libquadmath" not in linked_into(link(compiler, language, code, flags[0], "-s"))


def test_numpys_own_powers_of_ten_are_not_libquadmath():
    assert linked_into(member("numpy-2*win_amd64*", "_multiarray_umath*.pyd")) == {}
