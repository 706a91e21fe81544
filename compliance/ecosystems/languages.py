"""The registry of each language, loaded when a run first needs it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from compliance.model.kinds import PackageKind

if TYPE_CHECKING:
    from compliance.base.limits import Limits
    from compliance.ecosystems.golang.environment import GoEnvironment
    from compliance.ecosystems.releases import Registry
    from compliance.net.cache import Cache
    from compliance.net.download import Downloader
    from compliance.net.http import Http


class Registries:
    """Gives the `Registry` of each of `LANGUAGE_KINDS`."""

    def __init__(
        self, downloader: Downloader, http: Http, cache: Cache, limits: Limits, go: GoEnvironment
    ) -> None:
        self._downloader, self._http, self._cache = downloader, http, cache
        self._limits, self._go = limits, go
        self._loaded: dict[PackageKind, Registry] = {}

    def __getitem__(self, kind: PackageKind) -> Registry:
        if kind not in self._loaded:
            self._loaded[kind] = self._load(kind)
        return self._loaded[kind]

    def _load(self, kind: PackageKind) -> Registry:
        from compliance.ecosystems.releases import RegistryClient

        client = RegistryClient(self._downloader, self._http, self._cache)
        if kind is PackageKind.CARGO:
            from compliance.ecosystems.cargo.registry import Crates

            return Crates(client, self._cache, self._limits)
        if kind is PackageKind.GOLANG:
            from compliance.ecosystems.golang.registry import Modules

            return Modules(client, self._cache, self._limits, self._go)
        if kind is PackageKind.MAVEN:
            from compliance.ecosystems.maven.registry import Artifacts

            return Artifacts(client, self._cache, self._limits)
        from compliance.ecosystems.pypi.registry import Projects

        return Projects(client, self._http, self._cache, self._limits)
