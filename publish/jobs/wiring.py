"""The one place where services and destinations are built, and given their environment.

Each is imported when it is first asked for, so that a command loads only what it uses.
"""

from __future__ import annotations

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from compliance.base.clock import Clock
from compliance.base.errors import InputError
from compliance.base.values import replace
from compliance.model.settings import Declarations
from publish.settings import SIGNING_KEY_VARIABLE, Commit, Settings

if TYPE_CHECKING:
    from compliance.assess import Assessor
    from compliance.audit import Auditor
    from compliance.catalog import Catalog
    from compliance.documents.embed import Embedder
    from compliance.documents.privacy import Privacy
    from compliance.ecosystems.declared import SourcePacker
    from compliance.ecosystems.registry import Ecosystems
    from compliance.images.store import ImageStore
    from compliance.net.cache import Cache
    from compliance.net.download import Downloader
    from compliance.net.http import Http
    from compliance.notices.finder import NoticeFinder
    from compliance.origins.collect import Collector
    from compliance.origins.embedded_releases import Releases
    from compliance.policy.weighing import Policy
    from publish.destinations.github_pull_request import GitHubPullRequest
    from publish.destinations.github_release import GitHubRelease
    from publish.destinations.interface import Destination, Yankable
    from publish.destinations.static_index import StaticIndex
    from publish.destinations.upload.destination import Upload
    from publish.github.login import Login
    from publish.index.documents import Documenter
    from publish.jobs.rise import RiseFinder
    from publish.layouts.interface import Layout
    from publish.signing.statement import Signer
    from publish.verify import RecordChecker, Verifier

DEFAULT_INDEX = Path("wheel-index")


class Services:
    """The services of one run, each built when it is first asked for.

    Only jobs hold this. They hand each object the few parts that it uses.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.limits = settings.limits
        self.clock = Clock.from_environ(os.environ)

    @cached_property
    def cache(self) -> Cache:
        """The folder that keeps images and sources between runs."""
        from compliance.net.cache import Cache

        return Cache(self.settings.network.cache_dir)

    @cached_property
    def http(self) -> Http:
        """The HTTP client."""
        from compliance.net.http import CaBundle, Http

        return Http(self.settings.network, self.limits, CaBundle.from_environ(os.environ))

    @cached_property
    def downloader(self) -> Downloader:
        """What gets one file from folders, the cache or mirrors."""
        from compliance.net.download import Downloader

        return Downloader(self.http, self.cache, self.settings.sources.source_repos)

    @cached_property
    def catalog(self) -> Catalog:
        """The known libraries."""
        from compliance.catalog import load_catalog

        return load_catalog(self.settings.catalogs)

    @cached_property
    def images(self) -> ImageStore:
        """The build images."""
        from compliance.images.store import ImageEnvironment, ImageStore

        surroundings = ImageEnvironment.from_environ(os.environ)
        return ImageStore(self.settings.images, self.http, self.cache, self.limits, surroundings)

    @cached_property
    def ecosystems(self) -> Ecosystems:
        """Every kind of package."""
        from compliance.ecosystems.registry import Ecosystems

        sources = self.settings.sources
        return Ecosystems(sources, self.downloader, self.http, self.cache, self.limits)

    @cached_property
    def privacy(self) -> Privacy:
        """What this run must not publish."""
        from publish.jobs.private import privacy_of

        return privacy_of(self.settings, os.environ)

    @cached_property
    def packer(self) -> SourcePacker:
        """What makes local files and folders into sources, and refuses private ones."""
        from compliance.ecosystems.declared import SourceGuard, SourcePacker
        from publish.jobs.private import own_places

        guard = SourceGuard(self.privacy.secrets, self.limits)
        return SourcePacker(
            guard, self.cache, self.limits, own_places(self.settings, DEFAULT_INDEX)
        )

    @cached_property
    def collector(self) -> Collector:
        """What fetches the sources of components."""
        from compliance.ecosystems.declared import DeclaredSources
        from compliance.origins.collect import Collector
        from compliance.origins.source_check import SourceChecker

        declared = DeclaredSources(self.downloader, self.cache, self.packer)
        checker = SourceChecker(self.catalog, self.cache, self.limits)
        return Collector(self.ecosystems, declared, checker)

    @cached_property
    def releases(self) -> Releases:
        """What asks the registries of crates, Go modules, jars and Python projects."""
        from compliance.ecosystems.golang.environment import GoEnvironment
        from compliance.ecosystems.languages import Registries
        from compliance.origins.embedded_releases import Releases

        go = GoEnvironment.from_environ(os.environ)
        registries = Registries(self.downloader, self.http, self.cache, self.limits, go)
        return Releases(registries, self.cache)

    @cached_property
    def notices(self) -> NoticeFinder:
        """What finds licence texts."""
        from compliance.notices.finder import NoticeFinder

        return NoticeFinder(self.catalog, self.cache, self.images, self.collector, self.limits)

    @cached_property
    def policy(self) -> Policy:
        """What turns observations into findings."""
        from compliance.policy.weighing import Policy

        return Policy(self.settings.gate, self.catalog, self.clock)

    @cached_property
    def assessor(self) -> Assessor:
        """The checks."""
        from compliance.assess import Assessor
        from compliance.ecosystems.build_sources.sources import BuildSources
        from compliance.origins.built import BuiltHere
        from compliance.origins.tracing import Tracer

        declarations = self.settings.declarations
        tracer = Tracer(
            self.catalog,
            self.images,
            self.ecosystems,
            self.cache,
            declarations.components,
            bool(self.settings.sources.source_repos),
        )
        downloads = BuildSources(self.settings.sources.build_sources, self.packer, self.limits)
        return Assessor(
            self.catalog,
            self.limits,
            tracer,
            BuiltHere(downloads, self.catalog, self.limits),
            self.releases,
            self.collector,
            self.notices,
            self.policy,
            declarations,
        )

    @cached_property
    def catalog_assessor(self) -> Assessor:
        """The checks by the catalogue alone: with no image, declared component or network."""
        settings = self.settings
        bare = replace(
            settings,
            images=(),
            sources=replace(settings.sources, build_sources=()),
            declarations=Declarations(projects=settings.declarations.projects),
            network=replace(settings.network, offline=True),
        )
        services = Services(bare)
        services.catalog = self.catalog
        return services.assessor

    @cached_property
    def documenter(self) -> Documenter:
        """What makes the documents and the record of a published file."""
        from publish.index.documents import Documenter
        from publish.signing.provenance import Provenances

        settings = self.settings
        return Documenter(
            self.notices,
            settings.publisher,
            self.clock,
            self.privacy,
            catalog=self.catalog,
            spdx=settings.spdx,
            signer=self.signer,
            provenance_of=Provenances().of,
        )

    @cached_property
    def signer(self) -> Signer | None:
        """What signs records, if the run is to sign them."""
        from publish.signing.choice import choose_signer

        settings, key = self.settings, os.environ.get(SIGNING_KEY_VARIABLE, "")
        return choose_signer(
            settings.signing, key, offline=settings.network.offline, dry_run=settings.dry_run
        )

    @cached_property
    def embedder(self) -> Embedder:
        """What writes wheels with their documents inside."""
        from compliance.documents.embed import Embedder

        return Embedder(
            self.notices, self.settings.publisher, self.clock, self.privacy, self.catalog
        )

    @cached_property
    def auditor(self) -> Auditor:
        """What reports on wheels that are already published."""
        from compliance.audit import Auditor

        return Auditor(
            self.assessor,
            self.catalog,
            self.ecosystems,
            self.images,
            self.http,
            self.cache,
            self.limits,
            self.clock,
        )

    @cached_property
    def verifier(self) -> Verifier:
        """What checks an index against its records."""
        from publish.verify import Verifier

        return Verifier(self.http, self.cache, self.limits, self.record_checker)

    @cached_property
    def record_checker(self) -> RecordChecker:
        """What checks one record against its files, whatever images this run is given."""
        from publish.signing.trust import Trust
        from publish.verify import RecordChecker

        trust = Trust.of(self.settings.trust)
        return RecordChecker(
            self.catalog_assessor, self.catalog, self.ecosystems, self.limits, trust
        )

    @cached_property
    def rise_finder(self) -> RiseFinder:
        """What opens a clone or a repository that has RISE's layout."""
        from publish.github.environment import GitHubEnvironment
        from publish.jobs.rise import RiseFinder

        environment = GitHubEnvironment.from_environ(os.environ)
        return RiseFinder(self.settings.github, environment, self.http)


class Destinations:
    """The destinations that the settings choose. One that they do not choose is None."""

    def __init__(self, services: Services) -> None:
        self._services, self._settings = services, services.settings

    def for_publishing(self) -> list[Destination]:
        """Return them in the order that keeps sources ahead of wheels."""
        if self._settings.attach and not (self.index or self.release):
            raise InputError(
                "A package index takes no --attach files. Add --github-repo or --index."
            )
        if self._services.signer and not (self.index or self.release):
            raise InputError(
                "A package index holds no records, so nothing would be signed. Add --github-repo "
                "or --index, or leave out signing."
            )
        if self._settings.amend != bool((self._settings.reason or "").strip()):
            raise InputError("--amend and --reason TEXT go together. The reason is published.")
        if self._settings.amend and not (self.index or self.release):
            raise InputError(
                "A package index holds no record to amend. Add --github-repo or --index."
            )
        commits = self._settings.github.commit is not Commit.NONE
        chosen = (self.index, self.release, self.upload, self.pull_request if commits else None)
        return [each for each in chosen if each]

    def for_yanking(self) -> list[Yankable]:
        """Return those in which a release can be yanked."""
        return [each for each in (self.index, self.pull_request) if each]

    @cached_property
    def index_folder(self) -> Path | None:
        """The folder of the static index, unless there is none or it is in a bucket."""
        return self._index_location if isinstance(self._index_location, Path) else None

    @cached_property
    def _index_location(self) -> Path | str | None:
        """Where the static index is. It is the destination when no other is named."""
        settings = self._settings
        if settings.index or settings.github.github_repo or self.upload:
            return settings.index
        return DEFAULT_INDEX

    @cached_property
    def index(self) -> StaticIndex | None:
        """The static index."""
        if not self._index_location:
            return None
        from compliance.net.stores import open_store
        from publish.destinations.static_index import StaticIndex

        services, settings = self._services, self._settings
        return StaticIndex(
            open_store(self._index_location, services.http),
            settings.public_url,
            services.documenter,
            services.cache,
            services.http,
            dry_run=settings.dry_run,
            also_hosted=self.upload is not None,
            reason_to_amend=self._reason_to_amend,
        )

    @cached_property
    def release(self) -> GitHubRelease | None:
        """The GitHub release."""
        services, settings = self._services, self._settings
        if not settings.github.github_repo:
            return None
        from publish.destinations.github_release import GitHubRelease
        from publish.github.environment import WorkflowRun

        return GitHubRelease(
            settings.github,
            self._login,
            self._layout,
            services.documenter,
            services.cache,
            services.clock,
            WorkflowRun.from_environ(os.environ),
            dry_run=settings.dry_run,
            reason_to_amend=self._reason_to_amend,
        )

    @cached_property
    def upload(self) -> Upload | None:
        """The upload through twine."""
        from publish.destinations.upload.endpoint import TwineEnvironment, is_requested

        services, settings = self._services, self._settings
        twine = TwineEnvironment.from_environ(os.environ)
        if not is_requested(settings.upload, twine):
            return None
        from publish.destinations.upload.destination import Upload

        return Upload(
            settings.upload, twine, services.http, services.cache, dry_run=settings.dry_run
        )

    @cached_property
    def pull_request(self) -> GitHubPullRequest | None:
        """The pull request, or direct commit, to the GitHub repository."""
        services, settings = self._services, self._settings
        if not settings.github.github_repo:
            return None
        from publish.destinations.github_pull_request import GitHubPullRequest

        return GitHubPullRequest(
            settings.github,
            self._login,
            self._layout,
            services.cache,
            services.privacy,
            dry_run=settings.dry_run,
        )

    @property
    def _reason_to_amend(self) -> str | None:
        return " ".join((self._settings.reason or "").split()) if self._settings.amend else None

    @cached_property
    def _login(self) -> Login:
        from publish.github.environment import GitHubEnvironment
        from publish.github.login import Login

        environment = GitHubEnvironment.from_environ(os.environ)
        return Login(self._settings.github, environment, self._services.http)

    @cached_property
    def _layout(self) -> Layout:
        from publish.layouts.choice import choose_layout

        settings = self._settings
        # Beside --index, --public-url says where that folder is served, and not the repository.
        return choose_layout(settings.github, None if settings.index else settings.public_url)
