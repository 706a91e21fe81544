"""Taking a clone, or a repository on GitHub, for an index with RISE's layout.

The layout and GitHub's client are imported only for a target that looks like one of these.
"""

from __future__ import annotations

import re
import subprocess
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from compliance.base.errors import InputError
from compliance.base.redaction import public_url
from compliance.base.urls import as_path, is_web_url
from compliance.base.values import replace
from publish.github.address import Address, find_address
from publish.github.environment import GitHubEnvironment
from publish.github.files import LocalFiles
from publish.settings import GitHubSettings

if TYPE_CHECKING:
    from compliance.net.http import Http
    from publish.layouts.rise.reader import RiseIndex

_PACKAGES = ("docs", "packages")
_FULL_NAME = r"([A-Za-z0-9][\w-]*/[\w.-]+?)(?:\.git)?/?"


class RiseFinder:
    """Tells whether a target has RISE's layout, and opens it."""

    def __init__(
        self, settings: GitHubSettings, environment: GitHubEnvironment, http: Http
    ) -> None:
        self._settings, self._environment, self._http = settings, environment, http

    def find(self, target: str) -> RiseIndex | None:
        """Open a clone, one package file in it, or a repository's URL. None for anything else."""
        if is_web_url(target):
            return self._on_github(public_url(target))
        if "://" in target and not target.startswith("file:"):
            return None
        path = as_path(target)
        if path.suffix == ".yaml" and path.parts[-3:-1] == _PACKAGES and path.is_file():
            return self._in_clone(path.parents[2], path.name)
        return self._in_clone(path, None) if _has_the_layout(path) else None

    def _in_clone(self, root: Path, only: str | None) -> RiseIndex:
        from publish.layouts.rise.reader import RiseIndex

        return RiseIndex(LocalFiles(root), self._address_of(root), only)

    def _address_of(self, root: Path) -> Address:
        api_url = self._environment.api_url
        if self._settings.github_repo:
            return find_address(self._settings.github_repo, api_url)
        remote = _origin(root)
        if is_web_url(remote):
            web_url = public_url(remote)
            if found := re.fullmatch(rf"(https?://[^/]+)/{_FULL_NAME}", web_url):
                return replace(find_address(found[2], api_url), web_url=f"{found[1]}/{found[2]}")
        elif found := re.fullmatch(rf"(?:ssh://[^/]+/|[^/:]+:){_FULL_NAME}", remote):
            return find_address(found[1], api_url)
        raise InputError(
            f"{root} has RISE's layout, and no `origin` on GitHub to say whose releases hold its "
            "wheels. Give --github-repo OWNER/NAME."
        )

    def _on_github(self, url: str) -> RiseIndex | None:
        found = re.fullmatch(f"/{_FULL_NAME}", urlsplit(url).path, re.ASCII)
        if found is None or found[1].endswith("."):
            return None
        address = find_address(found[1], self._environment.api_url)
        if urlsplit(url).netloc.lower() != urlsplit(address.web_url).netloc.lower():
            return None
        from publish.github.git import Git
        from publish.github.login import Login
        from publish.layouts.rise.reader import RiseIndex

        settings = replace(self._settings, github_repo=address.full_name)
        repository = Login(settings, self._environment, self._http).open_to_read()
        files = Git(repository).tip(settings.base or repository.default_branch)
        index = RiseIndex(files, repository.address)
        if not index.projects():
            raise InputError(
                f"{address.full_name} has no docs/packages/*.yaml, so it does not have RISE's "
                "layout. For another index, give the URL that its pages are served at."
            )
        return index


def _has_the_layout(folder: Path) -> bool:
    """An index, or a project with wheels, may have other YAML files in that place."""
    files = (each for each in folder.joinpath(*_PACKAGES).glob("*.yaml") if each.is_file())
    has_packages = any(b"versions:" in each.read_bytes().lower() for each in files)
    return has_packages and not (folder / "simple").is_dir()


def _origin(root: Path) -> str:
    """Empty unless `root` itself is a clone: a folder inside another one is not."""
    command = ["git", f"--git-dir={root / '.git'}", "config", "--get", "remote.origin.url"]
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    except FileNotFoundError:
        return ""
    return done.stdout.strip()
