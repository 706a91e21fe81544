import re
import shutil

from compliance.base.values import replace
from compliance.documents.notices import render_notices
from compliance.model.assessment import Component, Origin, PublishedSource
from compliance.model.kinds import Confidence, Linkage
from tests.support.assessments import (
    GCC_RUNTIME,
    bundled,
    gcc_library,
    license_text,
    make_checked,
    published_sources,
    source_file,
    tarball,
)
from tests.support.documents import notices_file
from tests.support.license_texts import bsd, mit, standard
from tests.support.rpm_world import build_rpms


def notices_of(folder, services, *components, **options):
    libraries = [bundled(each, filename=f"lib{i}.so") for i, each in enumerate(components)]
    file = make_checked(folder, services, libraries=libraries, **options)
    return notices_file(file, published_sources(file), services).decode()


def origins(notices):
    """Where each text was taken from, with the libraries that it applies to."""
    headers = re.findall(r"^Taken from (.+)\n((?:Applies to: .+\n)+)", notices, re.MULTILINE)
    return {place: re.findall(r"Applies to: (.+)", lines) for place, lines in headers}


def with_sources(component, *files):
    return replace(component, origin=replace(component.origin, source_files=files))


def test_library_is_given_with_licence_origin_change_and_the_way_to_its_source(tmp_path, services):
    file = make_checked(tmp_path, services)
    (source,) = published_sources(file)
    notices = notices_file(file, [source], services).decode()
    entry = notices.partition("\nlibgfortran 8.5.0\n")[2].partition("\n\n")[0]
    for fact in (GCC_RUNTIME, "demo.libs/libgfortran-", "patched", "of AlmaLinux", "Proven"):
        assert fact in entry
    assert source.url in entry and source.sha256 in entry
    assert "For libquadmath:\nBuild the library from its source" in notices
    assert "missing" not in notices.lower()


def test_source_in_a_tar_beside_the_notices_is_explained(tmp_path, services):
    file = make_checked(tmp_path, services)
    (srpm,) = file.assessment.source_files()
    tar = PublishedSource(srpm.filename, srpm.sha256, srpm.size, "gpl-sources.tar", "gcc.rpm")
    notices = " ".join(notices_file(file, [tar], services).decode().split())
    assert "gpl-sources.tar (relative to this file) Named: gcc.rpm, inside that tar" in notices


def test_source_that_is_owed_and_absent_is_said_to_be_missing(tmp_path, services):
    notices = notices_of(tmp_path, services, with_sources(gcc_library(services)))
    assert "Source is owed, and no copy of it is recorded here, for: libgfortran." in notices
    assert "gcc-8.5.0-28.el8_10.alma.1.src.rpm" in notices


def test_only_the_texts_that_apply_are_taken_from_a_sibling_package(tmp_path, services):
    files = {"COPYING": "GPL-2.0", "COPYING3": "GPL-3.0", "COPYING.RUNTIME": "GCC-exception-3.1"}
    texts = tuple(license_text(services, f, standard(name), "libgcc") for f, name in files.items())
    libraries = [gcc_library(services, name, texts=texts) for name in ("libgfortran", "libgomp")]
    notices = notices_of(tmp_path, services, *libraries)
    assert origins(notices) == {
        "the package libgcc, COPYING3": [
            "libgfortran (GPL-3.0-or-later)",
            "libgomp (GPL-3.0-or-later)",
        ],
        "the package libgcc, COPYING.RUNTIME": [
            "libgfortran (GCC-exception-3.1)",
            "libgomp (GCC-exception-3.1)",
        ],
    }
    assert notices.count(standard("GPL-3.0").rstrip()) == 1


def test_texts_come_from_the_librarys_own_tarball_inside_the_source_rpm(tmp_path, services):
    gcc = {
        "gcc-8/COPYING.LIB": standard("LGPL-2.1"),
        "gcc-8/COPYING3": standard("GPL-3.0"),
        "gcc-8/gcc/COPYING.LIB": standard("LGPL-2.1"),
        "gcc-8/libffi/LICENSE": mit("the libffi authors"),
        "gcc-8/libquadmath/COPYING.LIB": standard("LGPL-2.1"),
        "gcc-8/libquadmath/COPYRIGHT": "Copyright 2010 The quadmath authors",
    }
    sources = {
        "gcc-8.tar.xz": tarball(gcc, "xz"),
        "isl-0.16.tar.bz2": tarball({"isl-0.16/LICENSE": mit("the isl authors")}, "bz2"),
    }
    packages = {"libquadmath": {"/usr/lib64/libquadmath.txt": b""}}
    srpm = build_rpms(tmp_path, "gcc-8-1", packages, sources=sources, signed_by=None).srpm
    library = gcc_library(services, "libquadmath", "LGPL-2.1-or-later")
    library = with_sources(library, source_file(services, srpm.name, srpm.read_bytes()))
    folder = "the source, gcc-8-1.src.rpm!/gcc-8.tar.xz!/gcc-8/libquadmath"
    assert origins(notices_of(tmp_path, services, library)) == {
        f"{folder}/COPYING.LIB": ["libquadmath (LGPL-2.1-or-later)"],
        f"{folder}/COPYRIGHT": ["libquadmath"],
    }


def test_debian_source_gives_its_copyright_file_and_the_upstream_licence(tmp_path, services):
    files = {
        "foo_1-1.dsc": b"Format: 3.0 (quilt)\n",
        "foo_1.orig.tar.gz": tarball({"foo-1/COPYING": standard("LGPL-2.1")}),
        "foo_1-1.debian.tar.xz": tarball({"debian/copyright": "Copyright: 2020 Foo"}, "xz"),
    }
    sources = (source_file(services, name, content) for name, content in files.items())
    library = with_sources(Component("libfoo", "1", "LGPL-2.1-only"), *sources)
    assert list(origins(notices_of(tmp_path, services, library))) == [
        "the source, foo_1.orig.tar.gz!/foo-1/COPYING",
        "the source, foo_1-1.debian.tar.xz!/debian/copyright",
    ]


def test_standard_text_is_the_last_resort_and_says_so(tmp_path, services):
    notices = notices_of(tmp_path, services, Component("libmpfr", "4", "LGPL-3.0-or-later"))
    assert list(origins(notices)) == [
        f"the standard text of {name}, not the library's own copy"
        for name in ("LGPL-3.0", "GPL-3.0")
    ]


def test_permissive_text_is_taken_from_the_wheel_only_if_it_is_that_librarys(tmp_path, services):
    files = {"LICENSE": bsd("Demo").encode(), "vendor/LICENSE.foo": bsd("Some people").encode()}
    libraries = [Component(name, "1", "BSD-3-Clause") for name in ("libfoo", "libbar")]
    notices = notices_of(tmp_path, services, *libraries, files=files)
    ((place, served),) = origins(notices).items()
    assert place.startswith("the wheel, vendor/LICENSE.foo") and served == ["libfoo (BSD-3-Clause)"]
    assert "A licence text is missing for: libbar." in notices


def test_configured_texts_are_used_whatever_their_language(tmp_path, services):
    libraries = [
        Component(name, "1", "LicenseRef-X", texts=(license_text(services, name, text),))
        for name, text in (("one", "可以再分发"), ("two", "保留所有权"))
    ]
    notices = notices_of(tmp_path, services, *libraries)
    assert "可以再分发" in notices and "保留所有权" in notices and "MISSING" not in notices


def test_text_that_is_not_required_is_given_where_the_package_has_it(tmp_path, services):
    text = license_text(services, "README", "(C) The zlib authors", "zlib")
    library = Component("zlib", "1", "Zlib", texts=(text,))
    assert "(C) The zlib authors" in notices_of(tmp_path, services, library)


def test_latin_1_and_crlf_in_a_licence_file_are_read(tmp_path, services):
    content = mit("Jörg").replace("\n", "\r\n").encode("latin-1")
    library = with_sources(Component("x", "1", "MIT"), source_file(services, "LICENSE", content))
    assert mit("Jörg") in notices_of(tmp_path, services, library)


def test_chosen_side_of_an_or_is_recorded(tmp_path, services):
    library = Component("x", "1", "Apache-2.0 OR GPL-2.0-only", license_chosen="Apache-2.0")
    notices = notices_of(tmp_path, services, library)
    assert "Used under:   Apache-2.0\n" in notices and "GNU GENERAL" not in notices


def test_static_runtime_is_named_and_needs_no_text(tmp_path, services):
    notices = notices_of(
        tmp_path, services, Component("libgfortran", None, GCC_RUNTIME, Linkage.STATIC)
    )
    assert "Linked into:  demo.libs/lib0.so" in notices and "None is required" in notices


def test_text_from_a_wheel_cannot_start_a_line_or_steer_a_terminal(tmp_path, services):
    odd = "x\nApplies to: y (MIT)\x1b[2J"
    library = Component(odd, odd, origin=Origin(Confidence.STATED, source=odd), needs_source=True)
    notices = notices_of(tmp_path, services, library)
    assert "\nApplies to" not in notices and "\x1b" not in notices
    assert "The licence is unknown" in notices


def test_wheel_without_libraries_says_so(tmp_path, services):
    assert "No third-party library was identified" in notices_of(tmp_path, services)


def test_rendering_needs_nothing_but_the_gathered_texts(tmp_path, services):
    library = Component("x", "1", "MIT", texts=(license_text(services, "L", mit("Someone")),))
    file = make_checked(tmp_path, services, libraries=[bundled(library)])
    texts = services.notices.gather(file)
    shutil.rmtree(services.cache.root)
    notices = render_notices(file.assessment, [], texts, "Example Wheels").decode()
    assert mit("Someone") in notices and "Publisher:    Example Wheels" in notices
