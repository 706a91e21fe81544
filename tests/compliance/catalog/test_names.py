"""Recognising a file by its name, whatever repaired it."""

from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compliance.catalog import load_catalog
from compliance.catalog.names import parse_name
from compliance.formats.binaries import read_binary
from compliance.model.facts import BinaryFacts, BinaryKind, Format, NativeFile

CATALOG = load_catalog()
DELVEWHEEL = "4e39871015dc1470c682dc512497ee22"


def identify(path, **facts):
    formats = {"dll": Format.PE, "exe": Format.PE, "dylib": Format.MACHO, "a": Format.AR}
    format_ = formats.get(path.rpartition(".")[2].lower(), Format.ELF)
    return CATALOG.identify(NativeFile(path, "", 0, BinaryFacts(format_, **facts)))


def name_of(path, **facts):
    match = identify(path, **facts)
    return match.library.name if match else None


@pytest.mark.parametrize(
    ("path", "original", "hashes", "abi"),
    [
        ("a.libs/libgomp-e985bcbb.so.1.0.0", "libgomp.so.1.0.0", 1, "1.0.0"),
        ("libgfortran-040039e1-0352e75f.so.5.0.0", "libgfortran.so.5.0.0", 2, "5.0.0"),
        ("libopenblasp-r0-0cf96a72.3.23.dev.so", "libopenblasp-r0.3.23.dev.so", 1, None),
        ("libSDL2-2-1667c208.0.so.0.2800.4", "libSDL2-2.0.so.0.2800.4", 1, "0.2800.4"),
        (f"avcodec-61-{DELVEWHEEL}.dll", "avcodec-61.dll", 1, "61"),
        ("torch/lib/libcudart.782fcab0.so.11.0", "libcudart.so.11.0", 1, "11.0"),
        ("a/.dylibs/libgmp.10.dylib", "libgmp.10.dylib", 0, "10"),
        ("inner.zip!/libz.so.1", "libz.so.1", 0, "1"),
    ],
)
def test_repair_is_undone(path, original, hashes, abi):
    name = parse_name(path)
    assert (name.original, len(name.hashes), name.abi_version) == (original, hashes, abi)


@pytest.mark.parametrize(
    ("path", "library"),
    [
        ("libopenblas64_p-r0-0cf96a72.3.23.dev.so", "openblas"),
        (f"libscipy_openblas64_-{DELVEWHEEL}.dll", "openblas"),
        ("fiona.libs/libgeos_c-fiona-3b303efa.so.1.17.2", "geos"),
        ("other.libs/libgeos_c-fiona-3b303efa.so.1.17.2", None),
        ("libcasadi-tp-openblas.dll", "openblas"),
        ("libglib-2-0a1b2c3d.0.so.0.5600.4", "glib"),
        ("libpcre2-8-185aa213.so.0.13.0", "libpcre2"),
        ("libpulsecommon-10-0a1b2c3d.0.so", "pulseaudio"),
        ("libpython3.11.so.1.0", "libpython"),
        ("libz.so.1.3.1.zlib-ng", "zlib"),
        ("libz.1.3.1.zlib-ng.dylib", "zlib"),
        ("libzlibstatic.a", "zlib"),
        ("libcudart_static.a", "libcudart"),
        (f"libcrypto-3-x64-{DELVEWHEEL}.dll", "libcrypto"),
        ("MSVCP140.DLL", "msvc-runtime"),
        ("vcruntime140_1d.dll", "msvc-debug-runtime"),
        ("libgcc_s_seh-1.dll", "libgcc_s"),
        ("iconv-2.dll", "libiconv"),
        ("libsndfile_64bit.dll", "libsndfile"),
        ("cudart64_12.dll", "libcudart"),
        ("nvinfer_plugin_10.dll", "tensorrt"),
        ("bin/trtexec.exe", "tensorrt"),
        ("binaries/ffmpeg-linux-x86_64-v7.0.2", "ffmpeg"),
        ("Qt6/lib/QtCore.framework/Versions/A/QtCore", "qtbase"),
        ("Qt6/lib/QtSvg.framework/Versions/A/QtSvg", "qt"),
        ("Qt6/bin/Qt6Charts.dll", "qt-gpl-modules"),
        ("cv2/qt/plugins/platforms/libqxcb.so", "qt"),
    ],
)
def test_library_is_known_on_every_platform(path, library):
    assert name_of(path) == library


@pytest.mark.parametrize(
    "neighbours",
    [
        {"libcrypt.so.1": "libcrypt", "libcrypto.so.3": "libcrypto", "libcryptopp.so.8": None},
        {"libgcrypt.so.20": "libgcrypt", "libcryptsetup.so.12": None},
        {"libgomp.so.1": "libgomp", "libomp.so": "libomp", "libiomp5.so": "intel-openmp"},
        {"libssl.so.3": "libssl", "libssl3.so": "nss"},
        {"libssh.so.4": "libssh", "libssh2.so.1": "libssh2"},
        {"libidn.so.11": "libidn", "libidn2.so.0": "libidn2"},
        {"libmpc.so.3": "libmpc", "libmpcdec.so.6": None, "libmpfr.so.6": "libmpfr"},
        {"libmpi.so.40": "openmpi", "libmpi.so.12": "mpich"},
        {"libnsl.so.2.0.0": "libnsl", "libnsl.so.1": "glibc", "libnsl-2.28.so": "glibc"},
        {"libunwind.so.8": "libunwind", "libunwind.1.dylib": "libc++"},
        {"libutil.so.1": "glibc", "libutil.so": None, "libdb.so": None},
        {"libxcb-shm.so.0": "libxcb", "libxcb-image.so.0": "xcb-util"},
        {"libcuda.so.1": "nvidia-driver", "libc10_cuda.so": None},
        {"libqpdf.so.29": "qpdf", "PySide6/Qt/plugins/imageformats/libqpdf.so": "qt"},
    ],
    ids=lambda neighbours: next(iter(neighbours)),
)
def test_neighbours_are_told_apart(neighbours):
    assert {path: name_of(path) for path in neighbours} == neighbours


@pytest.mark.parametrize(
    ("path", "license"),
    [
        ("libssl-8bd944e8.so.3", "Apache-2.0"),
        ("libssl-8bd944e8.so.1.0.2k", "OpenSSL"),
        ("libcrypto-1_1-x64.dll", "OpenSSL"),
        ("libreadline.so.5.2", "GPL-2.0-or-later"),
        ("libreadline.so.8", "GPL-3.0-or-later"),
        ("libzmq.so.5.2.4", "LGPL-3.0-or-later WITH LGPL-3.0-linking-exception"),
        ("libzmq.so.5.2.5", "MPL-2.0"),
    ],
)
def test_abi_number_selects_an_earlier_licence(path, license):
    match = identify(path)
    assert (match.license, match.version) == (license, None)


@pytest.mark.parametrize(
    ("path", "version"),
    [
        ("libx264-d6533a8d.so.165", "0.165"),
        ("libx264.164.dylib", "0.164"),
        ("libz-0a1b2c3d.so.1.2.11", "1.2.11"),
        ("libpng16-0a1b2c3d.so.16.43.0", "1.6.43"),
        ("libzstd.1.5.7.dylib", "1.5.7"),
        ("libopenblas64_p-r0-0cf96a72.3.23.dev.so", "0.3.23"),
        ("libgdal-253d08a6.so.38.3.12.4", "3.12.4"),
        ("libgeos.so.3.14.1", "3.14.1"),
        ("libgeos_c.so.1.20.5", None),
        ("libz.so.1", None),
        ("libz.so.1.3.1.zlib-ng", None),
        ("libxml2.so.16.0.5", None),
        ("libgfortran.so.5.0.0", None),
    ],
)
def test_a_name_gives_a_version_only_where_the_library_spells_it(path, version):
    assert identify(path).version == version


def test_a_stated_version_outranks_the_abi_number():
    assert identify("libeay32.dll", product_version="1, 0, 2, 20").license == "OpenSSL"
    assert CATALOG.license_at(CATALOG.get("libssl"), "1:3.0.7", "1.1") == "Apache-2.0"


def test_build_number_in_a_version_resource_is_left_out():
    assert identify("libmmd.dll", product_version="2024.1 - 000").version == "2024.1"


def test_a_renamed_file_is_known_by_what_it_says_of_itself():
    assert name_of("libz.so.1", soname="libreadline.so.8") == "readline"
    assert name_of("plugin.dll", product="NVIDIA TensorRT") == "tensorrt"


def test_the_windows_launchers_that_installers_vendor_are_named():
    launcher = files("pip") / "_vendor" / "distlib" / "t64.exe"
    file = NativeFile("demo/run.exe", "", 0, read_binary(launcher.read_bytes()))
    match = CATALOG.identify(file)
    assert (match.library.name, match.license) == ("simple_launcher", "BSD-2-Clause")


def test_an_extension_module_is_not_the_library_that_it_wraps():
    assert name_of("a/libxml2.so", python_module=True) is None
    assert name_of("a/zlib.cp312-win_amd64.pyd") is None
    assert name_of("a.libs/libpython3-0a1b2c3d.11.so.1.0", python_module=True) == "libpython"


def test_an_import_library_holds_none_of_the_library():
    assert name_of("libgmp.dll.a", kind=BinaryKind.DATA) is None


@given(st.lists(st.sampled_from([*"-._/1aé\n", "lib", ".so", ".dll", "-0a1b2c3d"])).map("".join))
def test_any_name_can_be_looked_up(path):
    assert len(parse_name(path).original) <= len(path)
    assert name_of(path) is None


def test_a_library_cannot_hide_under_another_name():
    assert name_of("a/_gmp.abi3.so", soname="libgmp.so.10") == "libgmp"
    link = "libgomp.so.1.0.0-8.5.0-28.el8_10.x86_64.debug"
    assert name_of("a/libthreads.so", soname="libthreads.so", debuglink=link) == "libgomp"
