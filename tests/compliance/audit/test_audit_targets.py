"""What an audit takes, what it downloads, and what it survives."""

import json
from datetime import date

import pytest

from compliance.audit import summary, wheel_reader
from compliance.base.errors import InputError
from compliance.base.files import sha256_of
from compliance.base.values import replace
from compliance.model.kinds import Code, Severity
from compliance.model.settings import Declaration, Waiver
from tests.support.audits import bundling_wheel, codes, package_note, wheel_with_texts
from tests.support.index_servers import PASSWORD, USER, pypiserver
from tests.support.web import serve_folder
from tests.support.wheels import make_wheel


def names(result):
    return [f"{wheel.name} {wheel.version}" for wheel in result.artifacts]


def write_page(root, project, links):
    (root / "simple" / project).mkdir(parents=True, exist_ok=True)
    anchors = "".join(f'<a href="{link}">x</a>' for link in links)
    (root / "simple" / project / "index.html").write_text(anchors)


@pytest.fixture
def site(tmp_path):
    """A static index of another tool's making."""
    root = tmp_path / "site"
    for name, versions in {"alpha": ("1.9", "1.10"), "alpha_two": ("2",), "beta": ("3",)}.items():
        wheels = [bundling_wheel(root / "files", name, each) for each in versions]
        links = [f"../../files/{each.name}#sha256={sha256_of(each)}" for each in wheels]
        write_page(root, name.replace("_", "-"), links)
    return root


@pytest.fixture
def reads(monkeypatch):
    """The wheels that were opened."""
    opened, real = [], wheel_reader.read_artifact

    def read(path, *given, **options):
        opened.append(path.name)
        return real(path, *given, **options)

    monkeypatch.setattr(wheel_reader, "read_artifact", read)
    return opened


def downloads(server):
    return [path for path in server.requests if path.endswith(".whl")]


def test_every_way_to_name_the_wheels_gives_the_same_audit(site, services):
    expected = ["alpha 1.9", "alpha 1.10", "alpha-two 2", "beta 3"]
    with serve_folder(site) as host:
        urls = [host.url, f"{host.url}/simple", f"{host.url}/files/"]
        for target in [site, site / "simple", site / "files", site.as_uri(), *urls]:
            result = services.auditor.audit([str(target)])
            assert (names(result), result.unread) == (expected, ()), target
        assert names(services.auditor.audit([f"{host.url}/simple/beta/"])) == ["beta 3"]
        [wheel] = site.glob("files/beta*")
        twice = [str(wheel), f"{host.url}/files/{wheel.name}"]
        assert names(services.auditor.audit(twice)) == ["beta 3"]


def test_json_index_with_a_yanked_wheel(site, services):
    [wheel] = site.glob("files/beta*")
    file = {"filename": wheel.name, "url": f"../../files/{wheel.name}", "yanked": "broken"}
    (site / "simple/index.html").write_text(json.dumps({"projects": [{"name": "Beta"}]}))
    (site / "simple/beta/index.html").write_text(json.dumps({"files": [file]}))
    with serve_folder(site) as host:
        [audited] = services.auditor.audit([f"{host.url}/simple/"]).artifacts
    assert (audited.yanked, codes(audited)) == ("broken", ["notice-missing", "source-missing"])


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        (["Alpha.Two"], ["alpha-two 2"]),
        (["alpha*"], ["alpha 1.9", "alpha 1.10", "alpha-two 2"]),
        (["alpha >= 1.10", "beta"], ["alpha 1.10", "beta 3"]),
    ],
)
def test_filter_limits_what_is_downloaded(filters, expected, site, services):
    with serve_folder(site) as host:
        assert names(services.auditor.audit([host.url], projects=filters)) == expected
        assert len(downloads(host)) == len(expected)
    assert names(services.auditor.audit([str(site / "files")], projects=filters)) == expected


def test_nothing_to_audit_is_an_error_and_never_a_pass(site, tmp_path, services):
    (tmp_path / "empty").mkdir()
    (tmp_path / "s.tar").touch()
    for target, projects, message in [
        (tmp_path / "empty", [], "holds no wheels"),
        (tmp_path / "absent", [], "does not exist"),
        (tmp_path / "s.tar", [], "goes in --sources"),
        (site, ["gamma"], "no wheel for --project gamma"),
        (site, ["beta=3"], "is not like"),
    ]:
        with pytest.raises(InputError, match=message):
            services.auditor.audit([str(target)], projects=projects)
    with serve_folder(tmp_path / "empty") as host, pytest.raises(InputError, match="--project"):
        services.auditor.audit([f"{host.url}/simple/"])


def test_second_audit_downloads_and_reads_only_what_is_new(site, wire, reads):
    with serve_folder(site) as host:
        first = wire().auditor.audit([host.url])
        assert len(reads) == len(downloads(host)) == 4
        new = bundling_wheel(site / "files", "gamma")
        write_page(site, "gamma", [f"../../files/{new.name}#sha256={sha256_of(new)}"])
        second = wire().auditor.audit([host.url])
        assert len(reads) == len(downloads(host)) == 5
    assert second.artifacts[:4] == first.artifacts
    wire().auditor.audit([str(site / "files")])
    assert len(reads) == 5
    kept = [path for path in wire().cache.root.rglob("*") if path.is_file()]
    assert kept and not any(path.read_bytes().startswith(b"PK") for path in kept)


def test_wheel_without_a_hash_on_its_page_is_read_again_once_it_changes(site, services, reads):
    with serve_folder(site) as host:
        for _ in range(2):
            services.auditor.audit([f"{host.url}/files/"], projects=["beta"])
        assert len(reads) == 1
        bundling_wheel(site / "files", "beta", "3", stem="libx264", files={"beta/more.py": b"1"})
        [wheel] = services.auditor.audit([f"{host.url}/files/"], projects=["beta"]).artifacts
    assert "copyleft-conflict" in codes(wheel)


def test_changed_configuration_counts_for_a_cached_wheel(tmp_path, wire, reads):
    wheel = str(wheel_with_texts(tmp_path, stem="libmystery"))
    assert codes(wire().auditor.audit([wheel]).artifacts[0]) == ["license-unknown"]
    declared = (Declaration("demo", ("libmystery*",), license="MIT"),)
    assert not wire(components=declared).auditor.audit([wheel]).blocked
    assert not wire(policy={Code.LICENSE_UNKNOWN: Severity.WARN}).auditor.audit([wheel]).blocked
    assert len(reads) == 1
    catalog = tmp_path / "catalog.toml"
    catalog.write_text(
        '[[library]]\nname = "mystery"\nlicense = "LGPL-2.1-only"\nfiles = ["libmystery"]\n'
        'signatures = [{ text = "a string that only it has" }]\n'
    )
    assert codes(wire(catalogs=(catalog,)).auditor.audit([wheel]).artifacts[0]) == [
        "source-missing"
    ]
    assert len(reads) == 2


def test_bad_wheels_and_pages_do_not_stop_the_audit(site, services):
    cut = site / "files/cut-1-py3-none-any.whl"
    cut.write_bytes(next(site.glob("files/beta*")).read_bytes()[:300])
    swapped = make_wheel(site / "files", "swapped")
    links = [
        f"../../files/{cut.name}#sha256={sha256_of(cut)}",
        f"../../files/{swapped.name}#sha256={'0' * 64}",
        "../../files/gone-1-py3-none-any.whl",
        "file:///etc/local-1-py3-none-any.whl",
        "../../files/a%2F..%2F..%2Fescape-1-py3-none-any.whl",
    ]
    write_page(site, "bad", links)
    write_page(site, "garbled", [])
    (site / "simple/garbled/index.html").write_text('{"files": 3}')
    with serve_folder(site) as host:
        for _ in range(2):
            result = services.auditor.audit([host.url])
        assert downloads(host).count(f"/files/{cut.name}") == 1
    assert len(result.artifacts) == 4 and result.blocked and not result.interrupted
    reasons = {each.subject.partition("-")[0]: each.message for each in result.unread}
    assert cut.name in reasons["cut"] and str(services.cache.root) not in reasons["cut"]
    assert "its page says 0000" in reasons["swapped"]
    assert "does not exist" in reasons["gone"]
    assert "leads out of the index" in reasons["local"]
    assert "not a plain file name" in reasons["a/../../escape"]
    assert "garbled" in reasons
    assert "6 items could not be read" in summary(result)


def test_file_host_that_is_down_is_tried_for_one_wheel_only(site, services, monkeypatch):
    pauses = []
    monkeypatch.setattr("compliance.net.retry.sleep", pauses.append)
    with serve_folder(site) as closed:
        pass
    links = [f"{closed.url}/far-{n}-py3-none-any.whl#sha256={'1' * 64}" for n in range(5)]
    write_page(site, "far", links)
    result = services.auditor.audit([str(site)])
    assert (len(result.artifacts), len(result.unread), len(pauses)) == (4, 5, 3)
    assert result.interrupted


def test_private_index_needs_credentials_and_shows_none(tmp_path, services):
    bundling_wheel(tmp_path / "served")
    with pypiserver(tmp_path / "served", protect="update,list,download") as index:
        with pytest.raises(InputError, match="netrc"):
            services.auditor.audit([index.simple_url])
        result = services.auditor.audit([index.simple_url.replace("//", f"//{USER}:{PASSWORD}@")])
    assert names(result) == ["demo 1.0"]
    assert PASSWORD not in repr(result)


def test_source_that_is_named_but_not_offered_is_missing(tmp_path, services):
    path = wheel_with_texts(tmp_path, note=package_note())
    [wheel] = services.auditor.audit([str(path)]).artifacts
    [finding] = [each for each in wheel.findings if each.blocks]
    assert finding.code == "source-missing"
    assert "gcc-8.5.0-28.el8_10.alma.1.src.rpm" in finding.message


def test_source_notices_and_compatibility_are_judged_apart(tmp_path, services):
    make_wheel(tmp_path, "pure")
    for stem in ("libgomp", "libx264", "libzstd", "libmystery"):
        bundling_wheel(tmp_path, stem, stem=stem)
    verdicts = {
        w.name: tuple(vars(w.verdicts).values())
        for w in services.auditor.audit([str(tmp_path)]).artifacts
    }
    assert verdicts["pure"] == ("not-owed", "not-owed", "passed")
    assert verdicts["libgomp"] == ("failed", "failed", "passed")
    assert verdicts["libx264"] == ("failed", "failed", "failed")
    assert verdicts["libzstd"] == ("not-owed", "warning", "passed")
    assert verdicts["libmystery"][::2] == ("unknown", "failed")


def test_pure_python_wheel_is_its_own_source(tmp_path, services):
    wheel = make_wheel(tmp_path, metadata="License-Expression: GPL-3.0-only\n")
    assert services.auditor.audit([str(wheel)]).artifacts[0].findings == ()


def test_waiver_covers_until_it_expires(tmp_path, wire):
    wheel = str(wheel_with_texts(tmp_path))
    waiver = Waiver("demo", "source-missing", "Offered elsewhere", "legal", date(2999, 1, 1))
    result = wire(waivers=(waiver, replace(waiver, project="other"))).auditor.audit([wheel])
    assert not result.blocked and result.artifacts[0].verdicts.source == "waived"
    assert [(use.expired, use.findings) for use in result.waivers] == [(False, 1)]
    result = wire(waivers=(replace(waiver, expires=date(2020, 1, 1)),)).auditor.audit([wheel])
    assert result.blocked and [(use.expired, use.findings) for use in result.waivers] == [(True, 0)]
    assert result.artifacts[0].findings[0].message.count("expired on 2020-01-01") == 1
