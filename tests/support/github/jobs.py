"""Publishing to the stand-in as the pipeline does, and the promises to hold it to."""

import json
import os
import tarfile
from dataclasses import dataclass
from urllib.parse import unquote

import pytest

from compliance.base.clock import Clock
from compliance.base.errors import InputError
from compliance.base.files import sha256_of, write_file
from compliance.base.values import replace
from compliance.model.assessment import Assessment, Checked
from compliance.model.facts import Artifact, ArtifactKind
from compliance.model.record import last_amendments, record_name
from publish.destinations.github_pull_request import GitHubPullRequest
from publish.destinations.github_release import GitHubRelease
from publish.github.environment import GitHubEnvironment, WorkflowRun
from publish.github.login import Login
from publish.index.documents import Documenter
from publish.index.release import group_releases
from publish.jobs.wiring import Services
from publish.layouts.choice import choose_layout
from publish.settings import Commit, GitHubSettings
from tests.support.assessments import bundled, gcc_library, make_checked, source_file
from tests.support.github import Reply, stand_in
from tests.support.github.hub import Asset, Hub, Release

ARM = "py3-none-manylinux_2_28_aarch64"
UPLOADS = r"^POST /api/uploads/"
WRITES = r"^(POST|PATCH|DELETE) (?!.*/(access_tokens|generate-notes)$)"


@dataclass
class Job:
    hub: Hub
    services: Services

    def wheel(self, name="demo", version="1.0", **more):
        folder = self.hub.folder.parent / f"dist-{next(self.hub.ids)}"
        return make_checked(folder, self.services, name, version, **more)

    def wheel_with_source(self, filename, content=None, **more):
        """One library, whose source has this name."""
        library = gcc_library(self.services)
        sources = (source_file(self.services, filename, content),)
        library = replace(library, origin=replace(library.origin, source_files=sources))
        return self.wheel(libraries=[bundled(library)], **more)

    def archive(self, filename, content, name="demo", version="1.0"):
        """An attached build product."""
        path = self.hub.folder.parent / f"dist-{next(self.hub.ids)}" / filename
        write_file(path, content)
        sha256, size, kind = sha256_of(content), len(content), ArtifactKind.ARCHIVE
        assessment = Assessment(filename, sha256, name, version, kind=kind, size=size)
        return Checked(path, Artifact(filename, sha256, size, kind), assessment)

    def parts(self, **options):
        """The settings, the login and the layout, from the environment as it is now."""
        given = {"github_repo": self.hub.full_name, "app_client_id": self.hub.client_id, **options}
        settings = GitHubSettings(**given)
        login = Login(settings, GitHubEnvironment.from_environ(os.environ), self.services.http)
        return settings, login, choose_layout(settings, None)

    def run(self, *files, dry_run=False, plan_only=False, amend=None, **options):
        """The outcomes of the release and, unless `commit` is none, of the pull request."""
        services, privacy = self.services, self.services.privacy
        parts, releases, cache = self.parts(**options), group_releases(files), services.cache
        clock, run = Clock.from_environ(os.environ), WorkflowRun.from_environ(os.environ)
        documenter = Documenter(services.notices, services.settings.publisher, clock, privacy)
        others = documenter, cache, clock, run
        destinations = [GitHubRelease(*parts, *others, dry_run=dry_run, reason_to_amend=amend)]
        if options.get("commit") is not Commit.NONE:
            destinations.append(GitHubPullRequest(*parts, cache, privacy, dry_run=dry_run))
        for step in ["plan"] if dry_run or plan_only else ["plan", "publish"]:
            outcomes = []
            for destination in destinations:
                outcomes.append(getattr(destination, step)(releases, tuple(outcomes)))
        return outcomes

    def release(self, *files, **options):
        return self.run(*files, commit=Commit.NONE, **options)[0]

    def meanwhile(self, pattern, step):
        """Run `step`, as a rival job would, just before the next request that matches."""

        def interfere(_):
            step()

        self.hub.on(pattern, interfere)

    def fail_at(self, pattern, *files, **options):
        """A run that dies at the first request that matches."""
        self.hub.on(pattern, Reply(400, {"message": "The run ends here"}))
        with pytest.raises(InputError, match="The run ends here"):
            self.run(*files, **options)

    def index(self, dry_run=False, **options):
        cache, privacy = self.services.cache, self.services.privacy
        return GitHubPullRequest(*self.parts(**options), cache, privacy, dry_run=dry_run)

    def assets(self, **options):
        """The release destination of a dry run, to ask what is public."""
        services, run = self.services, WorkflowRun()
        others = (services.documenter, services.cache, services.clock, run)
        return GitHubRelease(*self.parts(**options), *others, dry_run=True)


def watch_sources(hub):
    """From the request that makes it public, a wheel has its record and all that this names."""
    seen = set()

    def watch():
        for release in hub.published():
            if release.id < 0 or (release.id, *release.assets) in seen:
                continue
            seen.add((release.id, *release.assets))
            assets = {name: a for name, a in release.assets.items() if a.state == "uploaded"}
            assert assets.keys() == release.assets.keys()
            for name in (name for name in assets if name.endswith(".whl")):
                current = record_name(name, last_amendments(assets).get(name, 0))
                record = json.loads(assets[current].file.read_bytes())
                assert unquote(record["base_url"]).endswith(f"/download/{release.tag_name}/")
                for named in (record[key] for key in ("artifact", "sbom", "notices", "metadata")):
                    assert assets[named["filename"]].sha256 == named["sha256"]
                for source in record["sources"]:
                    asset = assets[unquote(source["url"].removeprefix(record["base_url"]))]
                    assert _sha256(asset, source["member"]) == source["sha256"]

    hub.watchers.append(watch)


def put_release(hub, tag, files=(), **fields):
    """A release that something else made. Its id is negative, and so older than any other."""
    release = Release(-next(hub.ids), tag, **fields)
    for path in files:
        stored = hub.folder / "assets" / f"{release.id}-{path.name}"
        write_file(stored, path)
        release.assets[path.name] = Asset(next(hub.ids), path.name, None, stored, sha256_of(path))
    hub.releases.append(release)
    return release


def _sha256(asset, member):
    if member is None:
        return asset.sha256
    with tarfile.open(asset.file) as tar:
        return sha256_of(tar.extractfile(f"./{member}").read())


def sign_in(hub, monkeypatch):
    for name, value in hub.environment().items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def pauses(monkeypatch):
    """The seconds of each wait, none of which is really waited."""
    asked = []
    monkeypatch.setattr("compliance.net.retry.sleep", asked.append)
    return asked


@pytest.fixture
def hub(tmp_path, monkeypatch, pauses):
    with stand_in(tmp_path / "github") as running:
        sign_in(running, monkeypatch)
        watch_sources(running)
        yield running


@pytest.fixture
def job(hub, wire):
    return Job(hub, wire())
