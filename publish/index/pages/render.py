"""Rendering the pages. Each function returns path -> bytes, in the order to write them.

`public_url` is shown in install commands, and starts links to provenance.
Without it, the browser fills in where it is.
"""

import re
import shlex
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache, partial
from urllib.parse import quote

import msgspec

from compliance.base.codec import to_json
from compliance.base.wording import count
from compliance.documents.plain.changes import change_detail, change_title
from compliance.documents.plain.finding_names import finding_title, plainly
from compliance.documents.plain.languages import counted
from compliance.documents.plain.license_names import license_name
from compliance.documents.plain.proof import Proof
from compliance.documents.templating import render
from compliance.model.record import Record, record_name
from compliance.policy.waivers import passed, waiver_warnings
from publish.index.pages import layout, overview
from publish.index.pages.history import Since
from publish.index.pages.library_table import library_table
from publish.index.pages.manifest import ReleaseManifest, newest_first
from publish.index.pages.standing import Standing
from publish.signing.statement import bundle_name

_WEB = re.compile(r"https?://", re.IGNORECASE)
_RELATIVE = re.compile(r"[\w.%~+-][\w.%~+/-]*", re.ASCII)


def release_pages(
    manifest: ReleaseManifest,
    records: Iterable[Record],
    public_url: str | None = None,
    since: Since | None = None,
    beside: Collection[str] = (),
) -> dict[str, bytes]:
    """Render `release.json` and the page of one release. `beside` names the files in its folder."""
    ordered = sorted(records, key=lambda record: record.filename)
    assessments = [record.artifact for record in ordered]
    folder = layout.release_folder(manifest.name, manifest.version)
    shown, folded = library_table(ordered)
    page = _page(
        "release",
        layout.RELEASE_TO_ROOT,
        public_url,
        release=manifest,
        records=ordered,
        libraries=shown,
        folded=folded,
        since=since,
        bundles={r.filename: name for r in ordered if (name := bundle_name(r)) in beside},
        record_name=record_name,
        proofs=list(Proof),
        counted=counted,
        change_title=change_title,
        change_detail=change_detail,
        finding_title=finding_title,
        plainly=plainly,
        findings=overview.findings(ordered),
        passed=passed(assessments),
        waiver_warnings=waiver_warnings(assessments, None),
    )
    return {f"{folder}/{layout.MANIFEST}": to_json(manifest), f"{folder}/{layout.PAGE}": page}


def project_pages(
    name: str,
    manifests: Iterable[ReleaseManifest],
    public_url: str | None = None,
    standing: Standing | None = None,
) -> dict[str, bytes]:
    """Render a project's page for people, and its simple page."""
    releases = newest_first(manifest for manifest in manifests if manifest.files)
    places = {
        "project": f"{layout.project_folder(name)}/{layout.PAGE}",
        "simple_project": layout.simple_page(name),
    }
    return {
        path: _page(template, "../../", public_url, name=name, releases=releases, standing=standing)
        for template, path in places.items()
    }


def root_pages(
    projects: Iterable[str],
    public_url: str | None = None,
    standings: Mapping[str, Standing] | None = None,
) -> dict[str, bytes]:
    """Render the root simple page, and the front page for people."""
    known = frozenset((standings or {}).items())
    return dict(_root_pages(frozenset(projects), public_url, known))


# A run plans its steps three times, and in a large index these pages are most of the work.
@lru_cache(maxsize=1)
def _root_pages(
    projects: frozenset[str], public_url: str | None, standings: frozenset[tuple[str, Standing]]
) -> dict[str, bytes]:
    names, known = sorted(projects), dict(standings)
    stored = {each: msgspec.to_builtins(each) for each in set(known.values())}
    return {
        layout.SIMPLE_ROOT: _page("simple_root", "../", public_url, projects=names),
        layout.PAGE: _page(
            "front", "./", public_url, projects=names, standings=known, stored=stored
        ),
    }


def _page(template: str, root: str, public_url: str | None, **values: object) -> bytes:
    text = render(
        f"pages/{template}.html",
        root=root,
        simple_url=f"{public_url.rstrip('/')}/{layout.SIMPLE}/" if public_url else None,
        is_web=_WEB.match,
        href=_href,
        quote=quote,
        count=count,
        license_name=license_name,
        shell=shlex.quote,
        provenance_link=partial(_provenance_link, public_url),
        file_url=layout.file_url,
        **values,
    )
    return text.encode(errors="backslashreplace")


def _provenance_link(public_url: str | None, url: str | None, folder: str) -> str | None:
    """PEP 740 allows only a full HTTPS URL. `folder` is the release's path in the index."""
    if url and public_url:
        url = _href(url, f"{public_url.rstrip('/')}/{folder}")
    return url if url and url.lower().startswith("https://") else None


def _href(url: str, folder: str = "") -> str:
    """A link target that runs no script. `folder` goes before a relative one."""
    if _WEB.match(url):
        return url
    return folder + (url if _RELATIVE.fullmatch(url) else quote(url, safe=""))
