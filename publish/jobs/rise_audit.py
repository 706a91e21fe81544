"""Auditing indexes with RISE's layout, through simple pages made from their package files."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from compliance.audit import Audit
from compliance.audit.project_filter import ProjectFilter
from compliance.audit.result import UnreadItem
from compliance.audit.targets import shown_target
from compliance.base.errors import InputError, TransientError
from compliance.base.files import write_file
from compliance.base.redaction import redact
from compliance.base.values import replace
from publish.layouts.rise.reader import RiseIndex


def audit_with_pages(
    audit: Callable[[Sequence[str]], Audit],
    targets: Mapping[str, RiseIndex | None],
    projects: Sequence[str],
    scratch: Path,
) -> Audit:
    """Run `audit` on the targets, with a folder of pages in place of each that has an index."""
    folders: dict[str, str] = {}
    unread: list[UnreadItem] = []
    for number, (target, index) in enumerate(targets.items()):
        if index:
            folders[target] = str(folder := scratch / f"{number}-pages")
            unread += _write_pages(index, ProjectFilter(projects), folder / "simple")
    try:
        result = audit([folders.get(target, target) for target in targets])
    except InputError as error:
        if str(scratch) not in str(error):
            raise
        message = str(error)
        for target, pages in folders.items():
            message = message.replace(pages, redact(target))
        kind = TransientError if any(each.transient for each in unread) else InputError
        raise kind("\n".join([*(each.message for each in unread), message])) from error
    return replace(
        result,
        targets=tuple(dict.fromkeys(map(shown_target, targets))),
        unread=(*unread, *result.unread),
        blocked=result.blocked or bool(unread),
    )


def _write_pages(index: RiseIndex, selection: ProjectFilter, simple: Path) -> Iterator[UnreadItem]:
    """Yield the projects whose files cannot be read."""
    simple.mkdir(parents=True)
    for name, path in index.projects().items():
        if selection.has_project(name):
            try:
                page = index.simple_page(path)
            except (InputError, TransientError) as error:
                yield UnreadItem(name, redact(str(error)), isinstance(error, TransientError))
            else:
                write_file(simple / name / "index.html", page)
