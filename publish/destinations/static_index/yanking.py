"""Planning the yank of a release or of single files, or its undoing."""

from collections.abc import Sequence

from compliance.base.errors import InputError
from compliance.base.values import replace
from publish.destinations.interface import Verb
from publish.destinations.static_index.files import Files, Step
from publish.destinations.static_index.losses import named
from publish.destinations.static_index.stored_project import StoredProject
from publish.destinations.static_index.stored_release import StoredRelease
from publish.destinations.static_index.writer import Plan
from publish.index.pages import layout
from publish.index.yanks import YANK_FILE, YANK_SUFFIX, parse_yank, render_yank, yank_filenames


def plan_yank(
    files: Files, project: StoredProject, version: str, reason: str | None, chosen: Sequence[str]
) -> tuple[StoredRelease, Plan]:
    """Return the release as it will be, and the plan for its yank files."""
    stored = project.release(layout.folder_version(version, project.filenames))
    release = f"{project.name} {version}"
    if not stored.published:
        others = ", ".join(v for v in sorted(project.manifests) if v != stored.version)
        hint = f"It has {others}." if others else "Check the name, and --index."
        raise InputError(f"{files.store.location} has no release {release}. {hint}")
    content = None if reason is None else render_yank(reason)
    reasons: dict[str, str | None] = {YANK_FILE: stored.yanked}
    reasons |= {name + YANK_SUFFIX: why for name, why in stored.yanked_files.items()}
    steps = []
    for name in yank_filenames(chosen, (r.artifact.filename for r in stored.published), release):
        if content is None:
            verb = Verb.UPDATE if name in stored.filenames else Verb.SKIP
            steps.append(Step(verb, "yank", stored.path(name)))
        else:
            steps.append(files.put("yank", stored.path(name), content))
        reasons[name] = parse_yank(content, name)
    whole = reasons.pop(YANK_FILE)
    single = {n.removesuffix(YANK_SUFFIX): why for n, why in reasons.items() if why is not None}
    notes = []
    if reason is None and whole is not None:
        notes.append(f"{release} is still yanked as a whole. Undo that without --file.")
    elif reason is None and single and not chosen:
        notes.append(f"Still yanked on its own: {named(single)}. Undo that with --file.")
    return replace(stored, yanked=whole, yanked_files=single), Plan(files=steps, notes=notes)
