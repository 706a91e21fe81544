import json

import pytest

from compliance.documents.diff import compare
from compliance.documents.notices import render_notices
from compliance.model.kinds import Role
from tests.support import languages
from tests.support.archives import members_in, saved, tarred, zipped
from tests.support.binaries import run
from tests.support.documents import cyclonedx_file, spdx_file
from tests.support.languages import checksum, cyclonedx, entry, maven_files
from tests.support.wheels import make_library, make_wheel

PKG_INFO = b"Metadata-Version: 2.4\nName: demo\nVersion: 1.0\nLicense-Expression: MIT\n"
ROOT = entry("demo", "MIT", "pkg:cargo/demo@1.2.3?download_url=file://.")
MANIFEST = {"META-INF/MANIFEST.MF": b"Manifest-Version: 1.0\r\n"}


@pytest.fixture(scope="module")
def rust(tmp_path_factory):
    return languages.cargo_project(tmp_path_factory.mktemp("rust"))


@pytest.fixture(scope="module")
def go(tmp_path_factory):
    return languages.go_program(tmp_path_factory.mktemp("go"))


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("java")
    return languages.java_classes(folder, "org.example.tokens", "org.gradled", "net.shaded")


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    code = "void *PyInit_m(void) { return 0; }"
    return make_library(tmp_path_factory.mktemp("module"), "m.so", code).read_bytes()


@pytest.fixture
def services(wire):
    return wire(offline=True)


@pytest.fixture
def check(tmp_path, services):
    def run(files, sdist=None, **options):
        paths = [make_wheel(tmp_path, files=files, **options)]
        if sdist:
            members = {f"demo-1.0/{k}": v for k, v in {"PKG-INFO": PKG_INFO, **sdist}.items()}
            paths.append(saved(tmp_path / "demo-1.0.tar.gz", tarred(members, "gz")))
        return services.assessor.check_paths(paths, fetch=False)[0]

    return run


def components(checked):
    """Without the crates of Rust's standard library, which vary with the compiler."""
    standard = {"addr2line", "gimli", "hashbrown", "miniz_oxide", "object", "rustc-demangle"}
    found = (c for _, c in checked.assessment.components())
    return {c.name: c for c in found if c.name not in standard}


def owed(checked):
    return {name for name, component in components(checked).items() if component.needs_source}


def blocking(checked):
    findings = checked.assessment.findings
    return [(f.code, f.component) for f in findings if f.blocks and f.code != "notice-missing"]


def only(classes, *packages):
    return {name: data for name, data in classes.items() if name.startswith(packages)}


def test_crate_seen_only_in_a_path_has_no_licence_and_blocks(check, rust):
    checked = check({"demo/bin/demo": rust[0]})
    codec = components(checked)["codec"]
    assert (codec.version, codec.license) == ("1.2.3", None)
    assert codec.origin.purl == "pkg:cargo/codec@1.2.3"
    assert [code for code, _ in blocking(checked)].count("license-unknown") == 1


def test_sbom_gives_licences_and_leaves_out_what_is_not_linked(check, rust):
    sbom = cyclonedx(
        entry("codec", "MPL-2.0", hashes=[{"alg": "SHA-256", "content": checksum("codec")}]),
        entry("quiet", "Apache-2.0/MIT"),
        entry("builder", "GPL-3.0-only", scope="excluded"),
        entry("extra", "GPL-3.0-only", scope="optional"),
        entry("demo-core", "MIT", "pkg:cargo/demo-core@1.2.3?download_url=file://../core"),
        root=ROOT,
    )
    checked = check({"demo/bin/demo": rust[0], **sbom})
    found = components(checked)
    assert {name: c.license for name, c in found.items()} == {
        "codec": "MPL-2.0",
        "quiet": "Apache-2.0 OR MIT",
    }
    assert found["codec"].origin.package.checksum == checksum("codec")
    assert {each.kind for each in found["codec"].evidence} == {"crate-path", "sbom"}
    assert [file.role for file in checked.assessment.files] == [Role.OWN]
    assert owed(checked) == {"codec"}


def test_path_in_the_binary_outweighs_an_sbom_that_excludes_the_crate(check, rust):
    sbom = cyclonedx(entry("codec", "MPL-2.0", scope="excluded"), root=ROOT)
    assert owed(check({"demo/bin/demo": rust[0], **sbom})) == {"codec"}


def test_copyleft_crate_in_a_local_folder_is_not_taken_for_the_projects_own(check, rust):
    copied = entry("copied", "GPL-3.0-only", "pkg:cargo/copied@1.2.3?download_url=file://private")
    checked = check({"demo/bin/demo": rust[0], **cyclonedx(copied, root=ROOT)})
    assert ("source-missing", "copied") in blocking(checked)
    assert "private" not in repr(checked.assessment)


def test_auditable_list_is_complete_for_its_file(check, rust, tmp_path):
    listed = [
        {"name": "demo", "version": "1.0.0", "source": "local", "root": True},
        {"name": "codec", "version": "1.2.3", "source": "crates.io"},
        {"name": "quiet", "version": "1.2.3", "source": "crates.io"},
        {"name": "builder", "version": "1.2.3", "source": "crates.io", "kind": "build"},
    ]
    sbom = cyclonedx(entry("codec", "MIT"), entry("quiet", "MIT"), entry("other", "GPL-3.0-only"))
    checked = check({"demo/bin/tool": languages.audited(tmp_path, rust[0], listed), **sbom})
    assert set(components(checked)) == {"codec", "quiet"}
    assert not blocking(checked)


def test_lock_of_the_sdist_gives_the_linked_crates_with_checksums(check, rust):
    decoy = b'[[package]]\nname = "wrong"\nversion = "1.0.0"\n'
    sdist = {"Cargo.lock": decoy} | {f"rust/{name}": data for name, data in rust[1].items()}
    found = components(check({"demo/bin/demo": rust[0]}, sdist))
    assert {name: (c.license, c.origin.package.checksum) for name, c in found.items()} == {
        "codec": ("MPL-2.0", checksum("codec")),
        "quiet": ("MIT", checksum("quiet")),
    }


def test_go_modules_are_those_that_go_itself_reports(check, go):
    checked = check({"demo/bin/tool": go.read_bytes()})
    packages = {name: c.origin.package for name, c in components(checked).items()}
    assert set(packages) == {
        "example.org/plain",
        "example.org/Fork",
        "example.org/copied",
        "stdlib",
    }
    report = run("go", "version", "-m", go).decode()
    for name in ("example.org/plain", "example.org/Fork"):
        assert f"\t{name}\t{packages[name].version}\t{packages[name].checksum}\n" in report
    assert f"go{packages['stdlib'].version}" in report
    assert "private-folder" not in repr(checked.assessment)
    assert [file.role for file in checked.assessment.files] == [Role.OWN]
    assert blocking(checked) == [("license-unknown", None)]


def test_go_program_of_another_project_is_bundled(check, go):
    (file,) = check({"bin/tool": go.read_bytes()}, name="wrapper").assessment.files
    assert (file.role, file.components[0].name) == (Role.BUNDLED, "github.com/acme/demo")


@pytest.mark.parametrize(
    ("pom", "header", "expected"),
    [
        ("<name>GNU General Public License, version 3</name>", "", "GPL-3.0-only"),
        ("<name>Ours</name><url>https://www.eclipse.org/legal/epl-2.0/</url>", "", "EPL-2.0"),
        ("<name>MIT</name></license><license><name>MPL 2.0</name>", "", "MIT OR MPL-2.0"),
        ("<name>MIT</name></license><license><name>House terms</name>", "", None),
        ("", "https://www.apache.org/licenses/LICE\r\n NSE-2.0.txt", "Apache-2.0"),
        ("", "Apache License, Version 2.0", "Apache-2.0"),
    ],
)
def test_licence_of_a_jar(check, classes, pom, header, expected):
    pom = pom and f"<licenses><license>{pom}</license></licenses>"
    jar = only(classes, "org/example") | maven_files("org.example", "tokens", "3.4", pom)
    jar["META-INF/MANIFEST.MF"] = f"Bundle-License: {header}\r\n".encode()
    (tokens,) = components(check({"demo/lib.jar": zipped(jar)})).values()
    assert (tokens.origin.purl, tokens.license) == ("pkg:maven/org.example/tokens@3.4", expected)


def test_each_shaded_artifact_is_named_even_without_a_pom(check, classes):
    parent = "<parent><groupId>org.apache.commons</groupId></parent>"
    jar = MANIFEST | classes | maven_files("net.shaded", "util", "2.0", parent)
    found = components(check({"demo/tokens-3.4-all.jar": zipped(jar)}))
    assert {name: (c.version, c.license, c.linkage) for name, c in found.items()} == {
        "tokens": ("3.4", None, "shared"),
        "util": ("2.0", "Apache-2.0", "static"),
        "org.gradled": (None, None, "static"),
    }


@pytest.mark.parametrize(
    ("name", "terms", "role"),
    [
        ("demo-1.0.jar", "", Role.OWN),
        ("demo1.0.jar", "", Role.OWN),
        ("org.demo.jar", "", Role.OWN),
        ("demo-7.2.jar", "", Role.BUNDLED),
        ("demo.jar", "GPL-3.0-only", Role.BUNDLED),
    ],
)
def test_jar_is_the_projects_own_by_name_version_and_licence(check, classes, name, terms, role):
    manifest = {"META-INF/MANIFEST.MF": f"Bundle-License: {terms}\n".encode()}
    checked = check({name: zipped(manifest | only(classes, "org/example"))})
    assert [file.role for file in checked.assessment.files] == [role]


@pytest.mark.parametrize("packed", [True, False])
def test_vendored_project_owns_its_extension_module(check, tmp_path, module, packed):
    other = make_wheel(
        tmp_path / "other", "other", files={"other/m.so": module}, metadata="License: LGPLv3\n"
    )
    members = {other.name: other.read_bytes()} if packed else members_in(other)
    checked = check({f"demo/_vendor/{name}": data for name, data in members.items()})
    assert [file.role for file in checked.assessment.files] == [Role.BUNDLED] * 2
    package = components(checked)["other"].origin.package
    assert (package.kind, package.version, bool(package.checksum)) == ("pypi", "1.0", packed)
    assert owed(checked) == {"other"}


def test_own_egg_info_and_empty_test_projects_are_no_third_parties(check):
    fixture = b"Metadata-Version: 2.1\nName: fake\nVersion: 1\n"
    files = {"demo.egg-info/PKG-INFO": PKG_INFO, "demo/tests/fake-1.dist-info/METADATA": fixture}
    checked = check(files)
    assert not components(checked)
    assert not blocking(checked)


def test_sbom_entry_without_a_file_counts_unless_refuted(check):
    sbom = cyclonedx(
        entry("editor", "MPL-2.0", "pkg:npm/editor@1.2.3?repository_url=https://u:pw@intranet"),
        entry("numpy", "GPL-3.0-only", "pkg:pypi/numpy@1.2.3"),
        entry("typing-extensions", None, "pkg:pypi/typing-extensions"),
        entry("debian", None, "", type="operating-system"),
        entry("maybe", "GPL-3.0-only", "", scope="optional"),
    )
    required = "Requires-Dist: NumPy>=1\nRequires-Dist: typing_extensions\n"
    checked = check(sbom, metadata=f"License: MIT\n{required}")
    assert [file.format for file in checked.assessment.files] == ["sbom"]
    assert blocking(checked) == [("source-missing", "editor")]
    assert components(checked)["editor"].origin.purl == "pkg:npm/editor@1.2.3"


@pytest.mark.parametrize("required", ['chardet; extra == "test"', "chardet>=6", "chardet-ng"])
def test_sbom_entry_that_pip_would_not_install_is_a_vendored_copy(check, required):
    sbom = cyclonedx(entry("chardet", "LGPL-2.1-or-later", "pkg:pypi/chardet@1.2.3"))
    checked = check(sbom, metadata=f"License: MIT\nRequires-Dist: {required}\n")
    assert "chardet" in components(checked)


def test_sbom_entry_of_a_bundled_library_is_not_counted_again(check, tmp_path):
    library = make_library(tmp_path, "libz.so.1").read_bytes()
    checked = check({"demo.libs/libz.so.1": library, **cyclonedx(entry("ZLib", "Zlib", ""))})
    assert [file.format for file in checked.assessment.files] == ["elf"]


def test_sdist_answers_only_for_recognised_copyleft_binaries(tmp_path, services):
    members = {"demo-1.0/PKG-INFO": PKG_INFO, "demo-1.0/tests/cut.so": b"\x7fELF"}
    for name in ("libgeos.so.3", "libz.so.1", "libunknown.so"):
        members[f"demo-1.0/tests/{name}"] = make_library(tmp_path, name).read_bytes()
    sdist = saved(tmp_path / "demo-1.0.tar.gz", tarred(members, "gz"))
    (checked,) = services.assessor.check_paths([sdist], fetch=False)
    found = [(each.code, each.path) for each in checked.assessment.findings]
    assert found == [("source-missing", "demo-1.0/tests/libgeos.so.3")]


def test_crates_are_in_each_document_once_and_in_diff(check, module, services):
    entries = [entry("zstd", "MIT"), entry("extra", "GPL-3.0-only", scope="optional")]
    old = check({"demo/m.so": module, **cyclonedx(*entries, root=ROOT)})
    for render in (cyclonedx_file, spdx_file):
        text = render(old, (), services).decode()
        document = json.loads(text)
        names = [each["name"] for each in document.get("components") or document["packages"]]
        assert (names.count("zstd"), "extra" in names, "file:/" in text) == (1, False, False)
    notices = render_notices(old.assessment, (), services.assessor.notices.gather(old), None)
    assert b"cargo package zstd 1.2.3" in notices
    newer = entry("zstd", "MIT", "pkg:cargo/zstd@2.0.0", version="2.0.0")
    new = check({"demo/m.so": module, **cyclonedx(newer)})
    changes = compare([old.assessment], [new.assessment])
    assert [(c.kind, c.subject, c.old, c.new) for c in changes] == [
        ("version", "zstd (crate)", "1.2.3", "2.0.0")
    ]
