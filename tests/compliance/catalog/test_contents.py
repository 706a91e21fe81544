"""What a file says beyond a plain signature: build options, C++ names, versions, fingerprints."""

import subprocess
from pathlib import Path

import pytest

from compliance.base.values import replace
from compliance.catalog import load_catalog
from compliance.formats.binaries import read_binary
from compliance.model.facts import BinaryFacts, Fingerprint, FingerprintHit, Format, NativeFile
from tests.compliance.catalog.test_signatures import MINGW, member
from tests.support.environment import tool

CATALOG = load_catalog()
AVCODEC = "libavcodec license: LGPL version 2.1 or later"


def build(code, *flags, language="c", compiler="gcc", name="built"):
    command = [tool(compiler), "-O2", "-shared", "-fPIC", f"-x{language}", "-", "-xnone"]
    subprocess.run([*command, "-o", f"{name}.so", *flags], input=code.encode(), check=True)
    return Path(f"{name}.so").read_bytes()


def holding(*strings, flags=()):
    return build("".join(f'char s{n}[] = "{each}";' for n, each in enumerate(strings)), *flags)


def native(data, path="demo/libdemo.so"):
    return NativeFile(path, "", len(data), read_binary(data, CATALOG.markers))


def inside(file):
    return {match.library.name: match.version for match in CATALOG.static(file)}


def linked_to(soname):
    build("int nothing;", f"-Wl,-soname,{soname}", name="other")
    return ("-Wl,--no-as-needed", "other.so")


def test_ffmpegs_configure_line_names_what_is_linked_into_each_of_its_libraries():
    data = holding(AVCODEC, "--prefix=/opt --enable-libopus --enable-gnutls --enable-libvpx")
    assert inside(native(data, "libavcodec.so.61")).keys() == {"libopus", "libvpx"}


def test_a_library_that_ffmpeg_loads_or_that_is_disabled_again_is_not_inside():
    line = "--enable-libopus --enable-libvpx --disable-libvpx"
    data = holding(AVCODEC, line, flags=linked_to("libopus-0a1b2c3d.so.0"))
    assert inside(native(data, "libavcodec.so.61")) == {}


def test_a_configure_line_without_ffmpeg_names_nothing():
    assert inside(native(holding("--enable-libx264 --enable-zlib"))) == {}


def test_ffmpeg_built_with_x264_is_gpl_whatever_it_states():
    codec = CATALOG.identify(native(member("av-*", "libavcodec-*"), "av.libs/libavcodec.so.63"))
    assert codec.license == "GPL-3.0-or-later AND LGPL-3.0-or-later"
    assert "--enable-libx264" in [each.value for each in codec.evidence]
    plain = CATALOG.identify(native(holding(AVCODEC, "--enable-libvpx"), "libavcodec.so.61"))
    assert plain.license == "LGPL-2.1-or-later"


def test_opencvs_build_information_lists_its_third_parties_and_their_versions():
    report = (
        r"\nGeneral configuration for OpenCV 4.10.0 ====\n"
        r"    3rdparty dependencies:       libpng ippiw ippicv\n"
        r"    PNG:      build (ver 1.6.43)\n    TIFF:     /usr/lib/libtiff.so (ver 42 / 4.0.3)\n"
        r"    Intel IPP:     2021.11.0 [2021.11.0]\n"
    )
    expected = {"opencv": "4.10.0", "libpng": "1.6.43", "intel-ipp": "2021.11.0"}
    assert inside(native(holding(report))) == expected


TEMPLATE = """namespace %s { template <class T> struct Matrix { virtual T sum() { return 1; } }; }
void *make() { return new %s::Matrix<int>; }"""


@pytest.mark.parametrize("flags", [("-s", "-fvisibility=hidden"), ("-fno-rtti",)])
def test_header_only_code_is_known_by_its_types_or_its_symbols(flags):
    data = build(TEMPLATE % ("Eigen", "Eigen"), *flags, language="c++")
    assert inside(native(data)) == {"eigen": None}


def test_other_text_that_spells_a_namespace_is_not_the_library():
    assert inside(native(holding("QUJDN3aggREVGSElKS0xN", "N5Eigen values"))) == {}


def test_a_caller_of_a_cxx_library_does_not_hold_it():
    code = TEMPLATE % ("Exiv2", "Exiv2")
    assert inside(native(build(code, *linked_to("libexiv2.so.27"), language="c++"))) == {}


@pytest.mark.parametrize("compiler", ["gcc", MINGW])
def test_a_version_is_read_from_the_function_or_variable_that_gives_it(compiler):
    code = """const char *sodium_version_string(void) { return "1.0.18"; }
    unsigned ZSTD_versionNumber(void) { return 10507; }
    const char *const rl_library_version = "8.2";"""
    expected = {"libsodium": "1.0.18", "zstd": "1.5.7", "readline": "8.2"}
    assert inside(native(build(code, compiler=compiler))) == expected


def test_a_shim_that_forwards_the_version_function_is_not_the_library():
    code = """const char *(*real)(void);
    const char *sodium_version_string(void) { return real(); }"""
    assert inside(native(build(code))) == {}


@pytest.mark.parametrize(
    ("wheel", "pattern", "version"),
    [
        ("gmpy2-*", "libgmp-*", "6.3.0"),
        ("psycopg2_binary-*x86_64*", "libcrypto-*", "3.5.8"),
        ("pyzmq-*aarch64*", "libsodium-*", "1.0.22"),
        ("opencv_python_headless-*", "libharfbuzz.*", "11.2.1"),
    ],
)
def test_a_real_library_states_its_version(wheel, pattern, version):
    name = f"demo.libs/{pattern[:-2]}.so.1"
    assert CATALOG.identify(native(member(wheel, pattern), name)).version == version


@pytest.mark.parametrize(
    ("strings", "version"),
    [
        (["libyaml 0.2.5"], "0.2.5"),
        (["/build/libyaml-0.2.5/src/api.c"], "0.2.5"),
        (["libyaml 0.2.5", "libyaml 0.1.7"], None),
        (["needs libyaml 0.2.5", "libyaml 0.2.5 or later", "libyaml 1.1", "0.2.5"], None),
    ],
)
def test_a_banner_gives_a_version_only_where_it_is_plain(strings, version):
    data = holding("found character that cannot start any token", *strings)
    assert inside(native(data)) == {"libyaml": version}


def test_a_bindings_own_build_folder_is_not_the_librarys_version():
    data = holding("Please send bugs/comments to Hang Si", "/tmp/tetgen-0.8.4/src/tetgen.cxx")
    assert inside(native(data, "tetgen/_tetgen.so")) == {"tetgen": None}


def test_an_old_cbc_program_is_under_the_first_epl():
    data = build('char s[] = "Welcome to the CBC MILP Solver\\0" "2.10.3";')
    match = CATALOG.identify(native(data, "pulp/solverdir/cbc"))
    assert (match.version, match.license) == ("2.10.3", "EPL-1.0")


def test_a_fork_is_named_in_place_of_the_original():
    data = holding("invalid distance too far back", "1.3.1.zlib-ng")
    assert inside(native(data)) == {"zlib-ng": None}
    assert CATALOG.identify(native(data, "libz.so.1.3.1")).library.name == "zlib-ng"


def fingerprinted(path, file, whole=False, **known):
    source = known.pop("source", "acme")
    fingerprint = Fingerprint(file, "libacme1", source, "debian", **known)
    hit = FingerprintHit(fingerprint, 40, 50, ("a quoted message",), whole)
    return NativeFile(path, "", 0, BinaryFacts(Format.ELF, fingerprints=(hit,)))


def test_a_fingerprint_names_a_renamed_library_and_the_catalogue_gives_its_licence():
    file = fingerprinted("demo/libfast.so", "libglpk.so.40", whole=True, license="MIT")
    match = CATALOG.identify(file)
    assert (match.library.name, match.license) == ("glpk", "GPL-3.0-or-later")
    assert "a quoted message" in [each.value for each in match.evidence]
    assert CATALOG.static(file) == []


def test_an_extension_module_holds_a_library_even_where_it_is_little_else():
    file = fingerprinted("demo/_glpk.abi3.so", "libglpk.so.40", whole=True)
    file = replace(file, facts=replace(file.facts, python_module=True))
    assert CATALOG.identify(file) is None
    assert inside(file) == {"glpk": None}


def test_a_library_that_only_a_fingerprint_knows_has_a_licence_only_if_it_is_permissive():
    (free,) = CATALOG.static(fingerprinted("a.so", "libacme.so.1", license="MIT", stated="Expat"))
    assert (free.library.name, free.license) == ("acme", "MIT")
    (other,) = CATALOG.static(fingerprinted("a.so", "libacme.so.1", stated="GPL-2+"))
    assert other.license is None
    assert "GPL-2+" in [each.value for each in other.evidence]


def test_a_program_does_not_take_the_licence_of_its_packages_library():
    file = fingerprinted("bin/tool", "metaflac", whole=True, source="flac", stated="GPL-2+")
    assert CATALOG.identify(file).license is None


def test_code_that_a_packages_programs_share_is_one_library():
    files = [fingerprinted("a.so", name) for name in ("acme-align", "acme-build")]
    hits = tuple(hit for file in files for hit in file.facts.fingerprints)
    assert inside(replace(files[0], facts=BinaryFacts(Format.ELF, fingerprints=hits))) == {
        "acme": None
    }


def test_a_library_is_not_taken_for_one_that_holds_a_copy_of_it():
    file = fingerprinted("demo/libscintilla.so", "libwx_gtk3u_stc-3.2.so.0")
    assert CATALOG.identify(file).library.name == "scintilla"
    assert inside(file) == {}


def test_a_toolkits_renamed_copy_stands_for_the_original():
    assert inside(fingerprinted("a.so", "libitktiff-5.2.so.1")) == {"libtiff": None}


def test_a_file_with_the_name_and_the_strings_of_a_library_is_that_library():
    file = fingerprinted("demo/libacme.so.2", "libacme.so.1", license="MIT")
    assert (CATALOG.identify(file).library.name, inside(file)) == ("acme", {})


def quoted(text):
    return text.replace('"', r"\"")


@pytest.mark.parametrize(
    ("text", "eigen"),
    [
        ("({numpy.ndarray[numpy.float64[m, 1]]}) -> None", True),
        ("({%}) -> numpy.ndarray[float32[3, 3]]", True),
        ('({typing.Annotated[numpy.typing.NDArray[numpy.int32], "[m, n]"]}) -> None', True),
        ('({@$typing.Annotated[@ArrayLike, NDArray[@numpy.float64@@]@, "[m, 1]"]@!}) -> %', True),
        ("({%}, {scipy.sparse.csc_matrix[numpy.float64]}) -> None", True),
        ("({numpy.ndarray[numpy.float64]}) -> None", False),
        ('({typing.Annotated[list[float], "FixedSize(3)"]}) -> None', False),
        ("x : numpy.ndarray[numpy.float64[m, 1]]", False),
        ("void(float64[:, :], float32[3, 3])", False),
        ("({%}) -> scipy.sparse.csr_matrix[numpy.float64]", True),
        ("A : {scipy.sparse.csr_matrix[float], None}", False),
    ],
)
def test_inlined_eigen_shows_in_the_signatures_of_bound_functions(text, eigen):
    assert inside(native(holding(quoted(text)))) == ({"eigen": None} if eigen else {})


@pytest.mark.parametrize(
    ("option", "license"),
    [
        ("random decision interval", "LicenseRef-Lingeling-Noncommercial"),
        ("find and treat pure literals explicitly", "MIT"),
    ],
)
def test_lingeling_is_free_only_in_its_later_releases(option, license):
    (match,) = CATALOG.static(native(holding("c (LGL HAS NO PREFIX YET) ", option)))
    assert (match.library.name, match.license) == ("lingeling", license)


def test_metis_5_holds_glibcs_sort_and_metis_4_is_not_metis_5():
    message = "***Memory allocation failed for %%s. Requested size: %s bytes"
    (five,) = CATALOG.static(native(holding(message % "%zu")))
    assert (five.library.name, five.license) == ("metis", "Apache-2.0 AND LGPL-2.1-or-later")
    (old,) = CATALOG.static(native(holding(message % "%zu", "/src/metis-5.0.2/libmetis/sfm.c")))
    assert (old.version, old.license) == ("5.0.2", "LicenseRef-METIS-4")
    four = build(f'char s[] = "{message % "%d"}"; void METIS_EstimateMemory(void) {{}}')
    assert inside(native(four)) == {"metis4": None}


def test_server_version_in_mariadbs_connector_is_not_its_own():
    data = holding("MariaDB virtual IO plugin for socket", r"MARIADB_UNIX_PORT\00010.8.8")
    assert inside(native(data)) == {"libmariadb": None}


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("ldl_symbolic", "ldl"),
        ("klu_analyze_given", "klu"),
        ("_el_check_root_identity", "wineditline"),
    ],
)
def test_library_is_not_taken_for_its_relative(symbol, name):
    assert inside(native(build(f"void {symbol}(void) {{}}"))) == {name: None}
