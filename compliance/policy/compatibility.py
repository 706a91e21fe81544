"""What follows from linking: conflicts, the side of each `OR`, and whose source is owed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date

from compliance.base.values import replace
from compliance.catalog.scope import Project
from compliance.licenses import terms
from compliance.licenses.combination import UNKNOWN, Clash, Part, Verdict, judge, wants_source
from compliance.licenses.expression import Expression, License, combine, licenses_in, parse
from compliance.model.assessment import Component
from compliance.model.facts import BinaryKind, Format
from compliance.model.kinds import Code, Linkage, Role
from compliance.origins.subject import TracedFile
from compliance.policy import fixes
from compliance.policy.findings import Observation
from compliance.policy.programs import Program, programs_of

# Whatever is in these can be replaced as they are.
_COLLECTIONS = (Format.AR, Format.JAR, Format.PYTHON)
_NAMED = 3
"""How many other libraries or files a message names."""


def settle(traced: Sequence[TracedFile], own_license: str | None) -> list[TracedFile]:
    """Choose the side of each library's `OR` that fits, and owe what follows from it."""
    sides: dict[tuple[str, Part], list[Expression]] = defaultdict(list)
    bound = set()
    for program, verdict in _judged(traced, own_license):
        for file, part in _parts(program):
            sides[_path(file), part].append(parse(verdict.chosen[part]))
        if program.main and any(map(_reaches_program, verdict.chosen.values())):
            bound.add(_path(program.main))

    def chosen(file: TracedFile, component: Component) -> Component:
        if component.license is None or " OR " not in component.license or component.build_only:
            return component
        # Two programs may need different sides, and then the terms of both apply.
        side = str(combine("AND", sides[_path(file), _part(component, component.license)]))
        owed = component.needs_source or terms(side).owes_source(component.linkage)
        owed = owed and component.can_owe_source
        return replace(
            component, license_chosen=side, needs_source=owed and component.can_owe_source
        )

    settled = []
    for file in traced:
        traces = tuple(
            replace(each, component=chosen(file, each.component)) for each in file.traces
        )
        settled.append(_with_host_owed(replace(file, traces=traces), _path(file) in bound))
    return settled


def observe_conflicts(
    traced: Sequence[TracedFile], project: Project, own_license: str | None, today: date
) -> Iterator[Observation]:
    """Yield one observation for each library that does not fit into a program it is linked into."""
    seen = set()
    for program, verdict in _judged(traced, own_license):
        places: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        for file, part in _parts(program):
            places[part.name, part.license][_path(file)] = None
        for clash in verdict.clashes:
            name = clash.part.name
            path, *more = places[name, clash.part.license]
            if (path, name) in seen:
                continue
            seen.add((path, name))
            message = _message(clash, program, project, own_license)
            if more:
                message += f" {name} is also in {_some(more)}."
            waiver = fixes.waive(project, Code.COPYLEFT_CONFLICT, path, name, today)
            fix = f"{_advice(clash)}\n{waiver}"
            yield Observation(Code.COPYLEFT_CONFLICT, path, name, message, fix)


def own_source_reason(traced: Sequence[TracedFile], own_license: str | None) -> str | None:
    """Return a sentence that says why the project's own source is owed, or None if it is not."""
    if own_license and _is_copyleft_itself(own_license, traced):
        return f"The project is itself under {own_license}."
    for program, verdict in _judged(traced, own_license):
        if verdict.own and terms(verdict.own).strong:
            return f"Of the project's licences, what it links to leaves only {verdict.own}."
        clashing = {clash.part for clash in verdict.clashes}
        for file, part in _parts(program) if program.own else ():
            side = verdict.chosen[part]
            if wants_source(side) and part not in clashing:
                return f"{part.name} ({side}) asks for the source of the program that uses it."
            if file.role is Role.OWN and part.static and _needs_relinking(file, side):
                return (
                    f"{part.name} ({side}) is linked statically into {_path(file)}, so users "
                    "need the source or the object files of that file to link it again."
                )
    return None


def covering_license(traced: Sequence[TracedFile], own_license: str | None) -> str | None:
    """Return the `License-Expression` for the project and all that it bundles.

    None if a file's licence is not known, or if no licence allows what is linked together.
    """
    if own_license is None or any(map(_is_unknown, traced)):
        return None
    verdicts = [verdict for _, verdict in _judged(traced, own_license)]
    if any(c.others or not c.undeclared for verdict in verdicts for c in verdict.clashes):
        return None
    narrowed = (
        each.own
        for each in verdicts
        if each.own and any(terms(side).strong for side in each.chosen.values())
    )
    own = parse(next(narrowed, own_license) if " OR " in own_license else own_license)
    offered = licenses_in(own)
    sides = sorted({side for verdict in verdicts for side in verdict.chosen.values()})
    bundled = sorted({each for side in sides for each in licenses_in(parse(side))}, key=str)
    if " OR " not in str(own):
        bundled = [each for each in bundled if each not in offered]
    return str(combine("AND", [own, *bundled]))


def _judged(
    traced: Sequence[TracedFile], own_license: str | None
) -> Iterator[tuple[Program, Verdict]]:
    everywhere = _licenses_of(traced)
    for program in programs_of(traced):
        own = None
        if program.own:
            own = _without(own_license or UNKNOWN, everywhere - _licenses_of(program.files))
        yield program, judge((part for _, part in _parts(program)), own)


def _without(own_license: str, bundled: set[License]) -> str:
    """Leave out of a wheel's `A AND B` what stands there for the sake of other files."""
    tree = parse(own_license)
    if isinstance(tree, License) or tree.operator == "OR":
        return own_license
    # The first is the project's own, by custom and in `covering_license`.
    first, *rest = tree.parts
    return str(combine("AND", [first, *(part for part in rest if part not in bundled)]))


def _is_unknown(file: TracedFile) -> bool:
    facts = file.subject.file.facts
    nobodys = file.role is Role.UNATTRIBUTED and facts.kind is not BinaryKind.DATA
    return nobodys or bool(facts.error) or any(t.component.license is None for t in file.traces)


def _is_copyleft_itself(own_license: str, traced: Sequence[TracedFile]) -> bool:
    runtimes = {each for each in _licenses_of(traced) if terms(str(each)).runtime_exception}
    return terms(_without(own_license, runtimes)).copyleft


def _licenses_of(files: Sequence[TracedFile]) -> set[License]:
    expressions = {trace.component.license for file in files for trace in file.traces}
    return {each for text in expressions if text for each in licenses_in(parse(text))}


def _parts(program: Program) -> Iterator[tuple[TracedFile, Part]]:
    for file in program.files:
        for component in (trace.component for trace in file.traces):
            if component.license and not component.build_only:
                yield file, _part(component, component.license)


def _part(component: Component, license: str) -> Part:
    return Part(component.name, license, component.linkage is Linkage.STATIC)


def _path(file: TracedFile) -> str:
    return file.subject.file.path


def _reaches_program(side: str) -> bool:
    return terms(side).strong or wants_source(side)


def _needs_relinking(file: TracedFile, side: str) -> bool:
    facts = file.subject.file.facts
    linked = facts.format not in _COLLECTIONS and facts.kind is not BinaryKind.OBJECT
    return linked and terms(side).relinking


def _with_host_owed(file: TracedFile, bound: bool) -> TracedFile:
    """Owe the source of a third party's file, where code that is linked into it asks for that."""
    note = "It is linked with code whose licence asks for the source of the whole program."
    for guest in (each.component for each in file.traces):
        side = guest.license_chosen or guest.license
        if side and guest.linkage is Linkage.STATIC and not guest.build_only:
            if _needs_relinking(file, side):
                bound = True
                note = (
                    f"{guest.name} ({side}) is linked statically into it, so users need its "
                    "source or its object files to link it again."
                )
            bound = bound or _reaches_program(side)
    traces = tuple(
        replace(t, component=replace(t.component, needs_source=True), notes=(*t.notes, note))
        if bound and t.component.linkage is not Linkage.STATIC and not t.component.needs_source
        else t
        for t in file.traces
    )
    return replace(file, traces=traces)


def _message(clash: Clash, program: Program, project: Project, own_license: str | None) -> str:
    library = f"{clash.part.name} is under {clash.part.license}"
    others = list(dict.fromkeys(f"{each.name} ({each.license})" for each in clash.others))
    where = f"the program {_path(program.main)}" if program.main else "one program"
    rules = clash.rules
    if clash.undeclared or (clash.with_project and own_license is None):
        message = (
            f"{library}, which reaches the work that it is combined with, and the licence of "
            f"{project.label} is {own_license or 'not known'}."
        )
        if not others:
            return message
        message += f" Nor does any licence allow it in {where} with {_some(others)}."
    elif clash.with_project or others:
        own = [f"{project.label} ({own_license})"] if clash.with_project else []
        message = f"{library}, and no licence allows it in {where} with {_some([*own, *others])}."
    else:
        message = f"{library}, and no licence allows all of these terms in {where}."
    return " ".join([message, *(f"{rule.reason} ({rule.source})" for rule in rules[:_NAMED])])


def _advice(clash: Clash) -> str:
    if clash.undeclared and not clash.others:
        return (
            "Build without it, or add its licence to the wheel's `License-Expression`. "
            "If you hold another licence for it, record that:"
        )
    return (
        "Build without one of them, or with a version under another licence. Where the metadata "
        "is not exact, give the project's licence with `license` in a [[project]]. "
        "If you hold another licence or an exception, record that:"
    )


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more
