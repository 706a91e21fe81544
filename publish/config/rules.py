"""What the tables of the configuration must satisfy, beyond their types."""

import re
from collections.abc import Mapping
from functools import singledispatch

from compliance import licenses
from compliance.base.errors import InputError
from compliance.base.values import replace
from compliance.model.kinds import Code, Severity
from compliance.model.settings import Declaration, DeclaredSource, ProjectSettings, Waiver
from publish.config.document import Keys
from publish.config.values import BadValueError, choice

_SYSTEMS = {"linux": "*linux*", "macos": "macosx_*", "windows": "win*"}


@singledispatch
def check_table(table: object, keys: Keys) -> object:
    """Refuse a table that breaks a rule, or return it with its values in their one spelling."""
    return table


@check_table.register
def _source(source: DeclaredSource, keys: Keys) -> object:
    if (source.url is None) == (source.path is None):
        raise BadValueError(keys, "a source has either `url` with `sha256`, or `path`.")
    if source.url and not source.sha256:
        raise BadValueError(keys, f"{source.url} needs the `sha256` of the file.")
    if source.url:
        _check_url(source.url, (*keys, "url"))
    return replace(source, sha256=source.sha256 and _hash(source.sha256, keys))


@check_table.register
def _component(component: Declaration, keys: Keys) -> object:
    if not component.files and not component.sha256:
        raise BadValueError(keys, "a [[component]] needs `files` or `sha256` to say what it is of.")
    if component.static and not component.name:
        raise BadValueError(keys, "a static [[component]] needs the `name` of the library.")
    if component.purl and not re.fullmatch(r"pkg:[\w.+-]+/\S+", component.purl):
        raise BadValueError((*keys, "purl"), f"{component.purl} is not a package URL.")
    for path in component.license_files:
        if not path.is_file():
            raise BadValueError((*keys, "license-files"), f"{path} does not exist.")
    return replace(
        component,
        versions=_versions(component.versions, keys),
        platforms=tuple(_platform(each, keys) for each in component.platforms),
        sha256=tuple(_hash(each, keys) for each in component.sha256),
        license=_license(component.license, keys),
    )


@check_table.register
def _project(project: ProjectSettings, keys: Keys) -> object:
    versions = _versions(project.versions, keys)
    return replace(project, versions=versions, license=_license(project.license, keys))


@check_table.register
def _waiver(waiver: Waiver, keys: Keys) -> object:
    code = choice(waiver.finding, Code, (*keys, "finding"))
    if code is Code.SOURCE_INVALID:
        raise BadValueError((*keys, "finding"), f"{code} cannot be waived: get the right source.")
    return replace(
        waiver,
        finding=code.value,
        versions=_versions(waiver.versions, keys),
        platforms=tuple(_platform(each, keys) for each in waiver.platforms),
        sha256=tuple(_hash(each, keys) for each in waiver.sha256),
    )


def check_policy(policy: Mapping[Code, Severity]) -> None:
    """Refuse a policy that would let a wheel be published without its source.

    A waiver is the only way to do that, as it leaves a record.
    """
    advice = {
        Code.SOURCE_MISSING: "Record a [[waiver]] for the project instead.",
        Code.SOURCE_INVALID: "Get the right source instead.",
    }
    for code, instead in advice.items():
        if policy.get(code) is Severity.WARN:
            raise BadValueError(("policy", code), f"{code} always blocks. {instead}")


def check_mirrors(mirrors: Mapping[str, str]) -> None:
    """Refuse a mirror that is not an http or https URL."""
    for prefix, replacement in mirrors.items():
        for url in (prefix, replacement):
            _check_url(url, ("mirrors", prefix))


def _check_url(url: str, keys: Keys) -> None:
    if not re.match(r"(?i)https?://[^/]", url):
        raise BadValueError(keys, f"{url} must begin with https:// or http://.")


def _hash(text: str, keys: Keys) -> str:
    digest = text.lower().removeprefix("sha256:")
    if not re.fullmatch(r"[0-9a-f]{64}", digest):
        raise BadValueError((*keys, "sha256"), f"{text} is not a SHA-256 of 64 hex digits.")
    return digest


def _platform(text: str, keys: Keys) -> str:
    pattern = text.lower().replace("-", "_")
    if pattern in _SYSTEMS:
        return _SYSTEMS[pattern]
    if not re.fullmatch(r"any|win32|[a-z0-9]+_\w+|[\w*?]*[*?][\w*?]*", pattern):
        message = f'{text} is not a platform tag such as "win_amd64", or a pattern: "macosx_*".'
        raise BadValueError((*keys, "platforms"), message)
    return pattern


def _versions(text: str | None, keys: Keys) -> str | None:
    if text is None:
        return None
    # Imported late: it is slow to load.
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    specifier = f"=={text}" if text[0].isdigit() else text
    try:
        SpecifierSet(specifier)
    except InvalidSpecifier as error:
        message = f'{text} is not a version range such as "==1.2.*" or ">=1,<2".'
        raise BadValueError((*keys, "versions"), message) from error
    return specifier


def _license(text: str | None, keys: Keys) -> str | None:
    try:
        return text and licenses.normalize(text)
    except InputError as error:
        raise BadValueError((*keys, "license"), str(error)) from error
