import json
import re
import shutil
from base64 import b64encode
from functools import partial
from http.server import SimpleHTTPRequestHandler
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compliance.base.errors import InputError
from compliance.base.values import replace
from publish.api import verify
from publish.jobs.yank import yank
from tests.support.command import publish_wheels
from tests.support.indexes import snapshot
from tests.support.web import serve, serve_folder

RELEASE = "releases/demo/1.0+cpu"
WHEEL = f"{RELEASE}/demo-1.0+cpu-py3-none-any.whl"
RECORD = f"{WHEEL}.record.json"
SOURCE = "sources/*/gcc.tar.gz"
SIMPLE = "simple/demo/index.html"


def append(path):
    path.write_bytes(path.read_bytes() + b" ")


def remove(path):
    path.unlink()


def cut(path):
    path.write_bytes(path.read_bytes()[:40])


def swap(pattern, new):
    def change(path):
        text, count = re.subn(pattern, new, path.read_text())
        assert count
        path.write_text(text)

    return change


def edit(change):
    def apply(path):
        record = json.loads(path.read_text())
        change(record)
        path.write_text(json.dumps(record))

    return apply


def quadmath(record):
    return record["artifact"]["files"][0]


DAMAGE = {
    "changed wheel": (WHEEL, append, "has changed"),
    "missing wheel": (WHEEL, remove, "missing"),
    "changed source": (SOURCE, append, "has changed"),
    "missing source": (SOURCE, remove, "missing"),
    "changed SBOM": (f"{WHEEL}.cdx.json", append, "has changed"),
    "missing notices": (f"{WHEEL}.notices.txt", remove, "missing"),
    "changed metadata": (f"{WHEEL}.metadata", append, "has changed"),
    "missing record": (RECORD, remove, "missing"),
    "truncated record": (RECORD, cut, "cannot be read"),
    "library file taken out": (
        RECORD,
        edit(lambda record: record["artifact"]["files"].pop(0)),
        "leaves out the native file demo.libs/libquadmath",
    ),
    "unattributed file taken out": (
        RECORD,
        edit(lambda record: record["artifact"]["files"].pop(1)),
        "leaves out the native file demo/libdemo_helper.so",
    ),
    "library taken out": (
        RECORD,
        edit(lambda record: quadmath(record).update(components=[], role="own")),
        "leaves out libquadmath",
    ),
    "licence changed": (
        RECORD,
        edit(lambda record: quadmath(record)["components"][0].update(license="MIT")),
        "differs from its SBOM",
    ),
    "origin improved": (
        RECORD,
        edit(lambda r: quadmath(r)["components"][0]["origin"].update(confidence="proven")),
        "libquadmath-96973f99.so.0: confidence",
    ),
    "version changed": (
        RECORD,
        edit(lambda record: quadmath(record)["components"][0].update(version="9")),
        ": version",
    ),
    "own licence changed": (
        RECORD,
        edit(lambda record: record["artifact"].update(license="GPL-3.0-only")),
        "own licence",
    ),
    "role changed": (
        RECORD,
        edit(lambda record: record["artifact"]["files"][1].update(role="unattributed")),
        "its SBOM calls it own",
    ),
    "wrong licence on the release page": (
        f"{RELEASE}/index.html",
        swap("LGPL-2.1-or-later", "MIT"),
        "the licence of libquadmath",
    ),
    "wheel added to the release page": (
        f"{RELEASE}/index.html",
        swap("</main>", '<a href="https://example.org/demo-1.0-py3-none-any.whl">'),
        "has no record",
    ),
    "SBOM disowned": (RECORD, edit(lambda record: record.update(sbom=None)), "names no SBOM"),
    "wrong hash on the simple page": (
        SIMPLE,
        swap(r"(cpu-py3-none-any\.whl#sha256=)\w{8}", r"\g<1>00000000"),
        "wrong SHA-256 for demo-1.0+cpu",
    ),
    "wrong metadata hash": (SIMPLE, swap(r'metadata="sha256=', r"\g<0>0"), "wrong metadata hash"),
    "wrong Python": (SIMPLE, swap("3.9", "3.8"), "wrong"),
    "yank without a file": (SIMPLE, swap("<a ", '<a data-yanked="" '), "wrong yank"),
    "link taken out": (SIMPLE, swap(r"<a [^>]*cpu[^>]*>", ""), "does not link to demo-1.0+cpu"),
    "link led elsewhere": (SIMPLE, swap(r'href="\.\./\.\.', 'href="/evil'), "wrong location"),
    "link added": (SIMPLE, swap("</body>", '<a href="/demo-3-py3-none-any.whl">'), "has no record"),
    "missing simple page": (SIMPLE, remove, ""),
    "wrong hash on the release page": (
        f"{RELEASE}/index.html",
        swap('class="hash">', r"\g<0>0"),
        "right SHA-256",
    ),
    "source link taken out": (
        f"{RELEASE}/index.html",
        swap(r'href="[^"]*/sources/[^"]*"', ""),
        "does not link to gcc.tar.gz",
    ),
    "missing release page": (f"{RELEASE}/index.html", remove, "missing"),
    "missing project page": ("releases/demo/index.html", remove, "missing"),
    "wrong listing": (f"{RELEASE}/release.json", swap('"size": ', r"\g<0>1"), "differs"),
    "missing listing": (f"{RELEASE}/release.json", remove, "missing"),
    "project taken off the root": ("simple/index.html", swap('<a href="demo/">', ""), "not list"),
}


@pytest.fixture(params=["folder", "url"])
def location(request, root):
    if request.param == "folder":
        yield str(root)
    else:
        with serve_folder(root.parent) as server:
            yield f"{server.url}/{quote(root.name)}"


def test_a_fresh_index_passes_and_every_file_is_read(root, location, services):
    before = snapshot(root)
    result = verify(location, settings=services.settings)
    assert (result.faults, result.advisories) == ((), ())
    assert result.checked == len(before)
    assert snapshot(root) == before


@pytest.mark.parametrize("damage", DAMAGE)
def test_the_damaged_file_is_named_and_no_other(root, location, services, damage):
    pattern, change, words = DAMAGE[damage]
    (path,) = root.glob(pattern)
    change(path)
    faults = verify(location, settings=services.settings).faults
    assert {fault.path for fault in faults} == {path.relative_to(root).as_posix()}
    assert any(words in fault.message for fault in faults), faults


def test_the_command_lists_every_fault_and_exits_1(root):
    publish_wheels("verify", root, "--offline")
    damaged = [
        root / WHEEL,
        root / f"{WHEEL}.cdx.json",
        *root.glob(SOURCE),
        *root.glob("*/pure/*/*.whl"),
    ]
    for path in damaged:
        append(path)
    output = json.loads(publish_wheels("verify", root, "--offline", "--json", expect=1).stdout)
    assert sorted(root / fault["path"] for fault in output["faults"]) == sorted(damaged)


def test_a_release_that_is_gone_is_missed(root, location, services):
    shutil.rmtree(root / RELEASE)
    assert RECORD in {fault.path for fault in verify(location, settings=services.settings).faults}


def test_a_project_that_is_gone_is_missed(root, location, services):
    shutil.rmtree(root / "releases/pure")
    shutil.rmtree(root / "simple/pure")
    assert "simple/pure/index.html" in {
        fault.path for fault in verify(location, settings=services.settings).faults
    }


def test_a_wheel_that_was_slipped_in_lacks_its_record(root, services):
    shutil.copy(root / WHEEL, root / RELEASE / "demo-1.0+cpu-1-py3-none-any.whl")
    (fault,) = verify(str(root), settings=services.settings).faults
    assert fault.path.endswith("cpu-1-py3-none-any.whl.record.json")


@pytest.mark.parametrize("place", ["x.whl", "simple/demo/x.whl", "releases/demo/x.WHL"])
def test_a_wheel_outside_every_release_is_a_fault(root, services, place):
    shutil.copy(root / WHEEL, root / place)
    assert [fault.path for fault in verify(str(root), settings=services.settings).faults] == [place]


def test_a_source_without_a_record_is_an_advisory(root, services):
    (root / "sources/old.tar.gz").touch()
    result = verify(str(root), settings=services.settings)
    assert not result.faults
    assert [each.path for each in result.advisories] == ["sources/old.tar.gz"]


def test_a_yank_passes_until_the_page_loses_it(root, location, services):
    page = (root / SIMPLE).read_bytes()
    yank("demo", "2.0", "<broken>", replace(services.settings, index=root))
    assert not verify(location, settings=services.settings).faults
    (root / SIMPLE).write_bytes(page)
    assert [fault.path for fault in verify(location, settings=services.settings).faults] == [SIMPLE]


@pytest.mark.parametrize(
    "below",
    ["/", "/simple", "/simple/", "/index.html", f"/{RELEASE}/", "/simple/demo/", "/releases/demo"],
)
def test_the_simple_root_one_project_or_one_release_may_be_named(root, location, services, below):
    append(root / WHEEL)
    assert [
        fault.path for fault in verify(location + below, settings=services.settings).faults
    ] == [WHEEL]


def test_one_release_is_verified_without_the_others(root, location, services):
    append(root / WHEEL)
    assert not verify(f"{location}/releases/demo/2.0", settings=services.settings).faults


def test_what_only_a_newer_catalogue_finds_is_an_advisory(root, wire, tmp_path):
    catalog = tmp_path / "newer.toml"
    catalog.write_text(
        '[[library]]\nname = "libdemo_helper"\nfiles = ["libdemo_helper"]\n'
        'license = "GPL-2.0-only"\nupstream = "https://example.org/helper"\n'
    )
    result = verify(str(root), settings=wire(catalogs=(catalog,), offline=True).settings)
    assert not result.faults
    assert result.advisories[0].path == RECORD
    assert "libdemo_helper (GPL-2.0-only) in demo/libdemo_helper.so" in result.advisories[0].message


def test_an_expired_waiver_is_an_advisory(root, services):
    waiver = {
        "project": "demo",
        "finding": "x",
        "reason": "",
        "approver": "",
        "expires": "2020-01-31",
    }
    finding = {"code": "x", "severity": "warn", "path": None, "component": None, "waiver": waiver}
    finding |= {"message": "", "fix": ""}
    edit(lambda record: record["artifact"]["findings"].append(finding))(root / RECORD)
    edit(lambda record: record.update(waivers=[waiver]))(root / RECORD)
    result = verify(str(root), settings=services.settings)
    assert not result.faults
    assert "expired on 2020-01-31" in result.advisories[0].message


@pytest.mark.parametrize(
    "url", ["../../../../outside", "file://{outside}", "http://[", "long" * 99]
)
def test_a_record_cannot_lead_out_of_the_index(root, location, services, url):
    outside = shutil.copy(next(root.glob(SOURCE)), root.parent / "secret")
    edit(lambda r: r["sources"][0].update(url=url.format(outside=outside)))(root / RECORD)
    faults = verify(location, settings=services.settings).faults
    assert any(re.search("cannot be read|missing", fault.message) for fault in faults)


@given(data=st.data())
def test_damage_anywhere_is_reported_and_never_raised(root, services, data):
    files = snapshot(root)
    path = data.draw(st.sampled_from([name for name in files if name.endswith(("json", "html"))]))
    start = data.draw(st.integers(0, len(files[path]) - 1))
    junk = data.draw(st.sampled_from([b"\0", b"\xff", b'"', b"../", b"%", b"<!["]))
    (root / path).write_bytes(files[path][:start] + junk + files[path][start + 1 :])
    try:
        faults = verify(str(root), settings=services.settings).faults
    finally:
        (root / path).write_bytes(files[path])
    assert not path.endswith(".cdx.json") or faults or files[path][start : start + 1] == junk


@pytest.mark.parametrize("below", ["/sources", "/nowhere", "/releases/demo/7"])
def test_a_place_with_nothing_to_verify_is_bad_input(location, services, below):
    with pytest.raises(InputError, match=r"nothing to verify|neither a folder"):
        verify(location + below, settings=services.settings)


def test_another_tools_index_is_sent_to_the_audit(root, location, services):
    shutil.rmtree(root / "releases")
    assert verify(location, settings=services.settings).faults
    (root / "index.html").unlink()
    shutil.rmtree(root / "simple/pure")
    (root / "simple/index.html").write_text('<a href="demo/">demo</a>')
    (root / SIMPLE).write_text('<a href="demo-1-py3-none-any.whl">')
    with pytest.raises(InputError, match="publish-wheels audit"):
        verify(location, settings=services.settings)


def test_the_folder_above_an_index_is_not_taken_for_assets(root, services):
    with pytest.raises(InputError, match=f"Verify {re.escape(str(root))}"):
        verify(str(root.parent), settings=services.settings)


def test_a_private_index_is_read_with_the_password_in_its_url(root, services):
    class Private(SimpleHTTPRequestHandler):
        def send_head(self):
            if self.headers["Authorization"] == f"Basic {b64encode(b'me:hunter2').decode()}":
                return super().send_head()
            return self.send_error(401)

    append(root / WHEEL)
    with serve(partial(Private, directory=root)) as server:
        result = verify(server.url.replace("://", "://me:hunter2@"), settings=services.settings)
        with pytest.raises(InputError, match="401"):
            verify(server.url, settings=services.settings)
    assert [fault.path for fault in result.faults] == [WHEEL]
