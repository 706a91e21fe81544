"""Walking an index: finding its projects, releases, records and pages, and judging none of them.

Pages and folders both tell what there should be, so neither can hide a file. What cannot be read
goes into the site's report, so a walk is complete only if that report is empty.
"""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from html.parser import HTMLParser
from urllib.parse import quote, unquote

from compliance.base.urls import is_web_page
from compliance.base.values import replace
from compliance.model.current_record import current_record
from compliance.model.facts import ArtifactKind
from compliance.model.record import RECORD_SUFFIX, Record, last_amendments, record_name
from compliance.net.simple_api import IndexFile, parse_files, parse_projects
from publish.index.markers import HOSTED_SUFFIX, PRUNED_SUFFIX, Pruned, parse_pruned
from publish.index.pages import ReleaseManifest, layout, make_manifest, parse_manifest
from publish.index.pages.recognition import is_ours, projects_on
from publish.index.sdists import needs_sdist
from publish.index.yanks import YANK_FILE, YANK_SUFFIX, parse_yank
from publish.verify.site import MISSING, Site, resolve

_PACKAGE = re.compile(r"(?i)\.(whl|zip|7z|tgz|tar(\.(gz|bz2|xz|zst))?)$")


@dataclass(frozen=True)
class Page:
    """An HTML page of the index, or the place where one should be."""

    path: str
    url: str
    exists: bool
    text: str = ""
    links: tuple[IndexFile, ...] = ()

    @property
    def urls(self) -> list[str]:
        """Where its links lead."""
        return [link.url for link in self.links]


@dataclass(frozen=True)
class FoundIndex:
    """The top of an index."""

    projects: tuple[str, ...]
    """Every project that a root page or a folder names."""
    on_root_page: frozenset[str]
    on_front_page: frozenset[str]
    has_root_page: bool
    has_our_pages: bool
    """Whether the root page or the front page says that this tool wrote it."""


@dataclass(frozen=True)
class FoundRelease:
    """What the folder of one release holds."""

    version: str
    """The name of its folder."""
    folder: str
    """Its URL, which ends in `/`."""
    page: Page
    is_linked: bool
    """Whether a page of the project links to its page."""
    filenames: frozenset[str]
    """Every file that it should have, also those whose record is missing or damaged."""
    records: tuple[Record, ...]
    has_manifest: bool
    stored_manifest: ReleaseManifest | None
    """None if it is missing or damaged."""
    manifest: ReleaseManifest
    """As it follows from the records and the yanks."""
    pruned: tuple[tuple[Record, Pruned], ...] = ()
    """The files that were removed on purpose. They are not among `filenames`."""

    @property
    def has_every_record(self) -> bool:
        """Whether the record of each file could be read."""
        return len(self.records) == len(self.filenames)


@dataclass(frozen=True)
class FoundProject:
    """The pages of one project, and each release that a page or a folder names."""

    name: str
    simple_page: Page
    overview: Page
    releases: tuple[FoundRelease, ...]


def read_index(site: Site) -> FoundIndex:
    """Return the names of the projects. Read each with `read_project`, so that memory stays low."""
    root_url = _page_url(site, layout.SIMPLE_ROOT)
    root_page = site.read(root_url, optional=True)
    listed: frozenset[str] = frozenset()
    with site.reporting(root_url):
        listed = frozenset(parse_projects(root_page or b"", root_url))
    front = site.read(site.url(layout.PAGE), optional=True) or b""
    shown = frozenset(projects_on(front))
    names = {
        *listed,
        *site.names(layout.SIMPLE, folders=True),
        *site.names(layout.RELEASES, folders=True),
    }
    if is_ours(front):
        names |= _segments(shown)
    return FoundIndex(
        projects=tuple(sorted(names)),
        on_root_page=listed,
        on_front_page=shown,
        has_root_page=root_page is not None,
        has_our_pages=is_ours(root_page or b"") or is_ours(front),
    )


def read_project(site: Site, name: str, only: str | None = None) -> FoundProject:
    """Return a project with all its releases, or `only` the one whose folder has that name."""
    place = layout.project_folder(name)
    simple = _read_page(site, layout.simple_page(name))
    overview = _read_page(site, f"{place}/{layout.PAGE}")
    linked = (*simple.urls, *overview.urls)
    inside = _paths_below(site, place, (*linked, *_form_targets(site, simple)))
    versions = {
        *site.names(place, folders=True),
        *_segments(p.split("/")[0] for p in inside if "/" in p),
    }
    wanted = [only] if only else sorted(versions)
    releases = tuple(_read_release(site, name, version, linked) for version in wanted)
    return FoundProject(name, simple, overview, releases)


def load_record(site: Site, folder: str, filename: str) -> Record | None:
    """Return a record, or None after reporting why not. `folder` is a URL that ends in `/`."""
    url = folder + quote(filename, errors="surrogateescape")

    def read(name: str) -> bytes | None:
        return site.read(folder + quote(name, errors="surrogateescape"), optional=name != filename)

    with site.reporting(url):
        return current_record(filename.removesuffix(RECORD_SUFFIX), read)
    return None


def _read_release(site: Site, name: str, version: str, linked: tuple[str, ...]) -> FoundRelease:
    place = layout.release_folder(name, version)
    folder = site.url(f"{place}/")
    page = _read_page(site, f"{place}/{layout.PAGE}")
    content = site.read(folder + layout.MANIFEST, optional=True)
    stored = None
    if content is not None:
        with site.reporting(folder + layout.MANIFEST):
            stored = parse_manifest(content, layout.MANIFEST)
    held = set(site.names(place))
    seen = {*held, *_segments(_paths_below(site, place, (*linked, *page.urls)))}
    filenames = _packages_among(seen)
    if stored:
        filenames |= _segments(file.filename for file in stored.files)
    gone = {each for each in filenames if each + PRUNED_SUFFIX in held}
    pruned = tuple(filter(None, (_read_pruned(site, folder, each) for each in sorted(gone))))
    filenames -= gone
    may_be_yanked = (n for n in sorted(filenames) if not site.store or n + YANK_SUFFIX in held)
    reasons = {
        n: _read_yank(site, folder + quote(n + YANK_SUFFIX, errors="surrogateescape"))
        for n in may_be_yanked
    }
    yanked_files = {filename: why for filename, why in reasons.items() if why is not None}
    loaded = (load_record(site, folder, each + RECORD_SUFFIX) for each in sorted(filenames))
    records = tuple(record for record in loaded if record)
    _report_lost_amendments(site, folder, records, seen)
    owed = _owed_sdists(records, pruned)
    for each in sorted(owed - held):
        site.fault(folder + quote(each), "It is missing, and is still owed as a wheel's source.")
    for each in sorted((gone & held) - owed):
        site.advise(folder + quote(each), "It is pruned, and still here. Run `prune` again.")
    return FoundRelease(
        version=version,
        folder=folder,
        page=page,
        is_linked=folder + layout.PAGE in linked,
        filenames=frozenset(filenames),
        records=records,
        has_manifest=content is not None,
        stored_manifest=stored,
        manifest=make_manifest(
            name, version, records, _read_yank(site, folder + YANK_FILE), yanked_files
        ),
        pruned=pruned,
    )


def _owed_sdists(records: Iterable[Record], pruned: Sequence[tuple[Record, Pruned]]) -> set[str]:
    today = datetime.now(UTC).date()
    owing = (*records, *(record for record, marker in pruned if today < marker.sources_until))
    if not any(map(needs_sdist, owing)):
        return set()
    return {r.artifact.filename for r, _ in pruned if r.artifact.kind is ArtifactKind.SDIST}


def _report_lost_amendments(
    site: Site, folder: str, records: Iterable[Record], names: Iterable[str]
) -> None:
    last = last_amendments(names)
    for record in records:
        if record.number < last.get(record.artifact.filename, 0):
            lost = record_name(record.artifact.filename, record.number + 1)
            site.fault(folder + quote(lost), MISSING)


def _read_pruned(site: Site, folder: str, filename: str) -> tuple[Record, Pruned] | None:
    url = folder + quote(filename + PRUNED_SUFFIX)
    record, content = load_record(site, folder, filename + RECORD_SUFFIX), site.read(url)
    if record and content is not None:
        with site.reporting(url):
            marker = parse_pruned(content, filename + PRUNED_SUFFIX)
            hosted = site.read(folder + quote(filename + HOSTED_SUFFIX), optional=True)
            # While another index serves the file, its sources are owed without an end.
            is_owed = marker.maybe_hosted or hosted is not None
            return record, replace(marker, sources_until=date.max) if is_owed else marker
    return None


def _packages_among(names: set[str]) -> set[str]:
    """Return the wheels, sdists and archives among `names`, and those whose records are."""
    recorded = {each.removesuffix(RECORD_SUFFIX) for each in names if each.endswith(RECORD_SUFFIX)}
    return recorded | set(filter(_PACKAGE.search, names))


def _read_yank(site: Site, url: str) -> str | None:
    content = site.read(url, optional=True)
    # Some hosts answer with their front page for any file that they lack.
    if content is not None and not is_web_page(content):
        with site.reporting(url):
            return parse_yank(content, YANK_FILE)
    return None


def _page_url(site: Site, path: str) -> str:
    """Over HTTP, what counts is what an installer gets, and it asks for a simple page's folder."""
    if site.store is None and path.startswith(f"{layout.SIMPLE}/"):
        path = path.removesuffix(layout.PAGE)
    return site.url(path)


def _read_page(site: Site, path: str) -> Page:
    url = _page_url(site, path)
    content = site.read(url, optional=True)
    if content is None:
        return Page(path, url, exists=False)
    links: list[IndexFile] = []
    with site.reporting(url):
        links = parse_files(content, url)
    return Page(path, url, True, content.decode(errors="replace"), tuple(links))


class _Forms(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.actions: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "form" and (action := dict(attrs).get("action")):
            self.actions.append(action)


def _form_targets(site: Site, page: Page) -> list[str]:
    """Return where a page's forms lead. A simple page leads to each release with one."""
    forms, targets = _Forms(), []
    # That is how html.parser refuses a page, which reading its links has already reported.
    with suppress(AssertionError, ValueError):
        forms.feed(page.text)
    for action in forms.actions:
        with site.reporting(page.url):
            targets.append(resolve(page.url, action))
    return targets


def _paths_below(site: Site, place: str, urls: Iterable[str]) -> list[str]:
    """Return the path from the folder `place` to each of `urls` that lies below it."""
    prefix = site.url(f"{place}/")
    return [unquote(url.removeprefix(prefix)) for url in urls if url.startswith(prefix)]


def _segments(names: Iterable[str]) -> set[str]:
    """Return those of `names` that cannot lead out of a folder."""
    return {name for name in names if re.fullmatch(r"[^./\\][^/\\]*", name) and name.isprintable()}
