from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest

from compliance.base.errors import ConflictError, InputError, TransientError
from compliance.base.values import replace
from compliance.model.facts import ArtifactKind
from publish.destinations.interface import Outcome
from tests.support.assessments import make_checked, published_sources, tarball
from tests.support.upload_endpoint import plain_wheels, plan, upload, upload_endpoint
from tests.support.web import serve

pytestmark = pytest.mark.usefixtures("pauses")


class _Host(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.headers.get("Authorization"))
        if "private" in self.path:
            self.send_error(401)
        else:
            super().do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def index():
    with upload_endpoint() as server:
        yield server


@pytest.fixture
def host(tmp_path):
    with serve(partial(_Host, directory=tmp_path)) as server:
        yield server


@pytest.fixture
def wheel(tmp_path, services):
    return make_checked(tmp_path / "dist", services)


@pytest.fixture
def content(wheel, services):
    return services.cache.require(wheel.assessment.source_files()[0].sha256).read_bytes()


def offer(wheel, url, member=None):
    [source] = published_sources(wheel)
    return [Outcome("index", "", public_sources=(replace(source, url=url, member=member),))]


@pytest.mark.parametrize("dry_run", [True, False])
def test_owed_source_without_a_public_home_is_refused(dry_run, wheel, services, index):
    message = r"(?s)needs gcc-8.5.0.*--index DIR --public-url URL.*--github-repo"
    for earlier in ([], offer(wheel, "../../sources/gcc.src.rpm")):
        with pytest.raises(InputError, match=message):
            plan([wheel], services, index.url, earlier=earlier, dry_run=dry_run)
    assert index.requests == []


def test_upload_waits_for_the_source_to_be_deployed(
    wheel, content, services, index, host, tmp_path
):
    (tmp_path / ".netrc").write_text("machine 127.0.0.1 login me password mine\n")
    earlier = offer(wheel, f"{host.url}/gcc")
    with pytest.raises(TransientError, match="not public yet"):
        upload([wheel], services, index.url, earlier=earlier)
    (tmp_path / "gcc").write_text("<!DOCTYPE html><html>Coming soon")
    with pytest.raises(TransientError, match="not public yet"):
        upload([wheel], services, index.url, earlier=earlier)
    assert not index.forms
    (tmp_path / "gcc").write_bytes(content)
    assert upload([wheel], services, index.url, earlier=earlier) == ["add"]
    assert set(host.requests) == {None}
    host.requests.clear()
    assert upload([wheel], services, index.url, earlier=earlier) == ["skip"]
    assert host.requests == []


def test_changed_or_private_source_stops_the_upload(
    wheel, content, services, index, host, tmp_path
):
    (tmp_path / "gcc").write_bytes(content + b"!")
    with pytest.raises(ConflictError, match="does not hold gcc-8"):
        upload([wheel], services, index.url, earlier=offer(wheel, f"{host.url}/gcc"))
    with pytest.raises(InputError, match="without credentials"):
        upload([wheel], services, index.url, earlier=offer(wheel, f"{host.url}/private"))
    assert not index.forms


def test_source_is_found_inside_a_tar_at_any_home(wheel, content, services, index, host, tmp_path):
    (tmp_path / "s.tar").write_bytes(tarball({"./a": b"x", "./gcc": content}, ""))
    wrong, right = (offer(wheel, f"{host.url}/s.tar", member) for member in ("a", "./gcc"))
    with pytest.raises(ConflictError):
        upload([wheel], services, index.url, earlier=wrong)
    assert upload([wheel], services, index.url, earlier=wrong + right) == ["add"]


def test_attached_archive_is_not_uploaded(wheel, services, index, tmp_path):
    archive = replace(wheel, artifact=replace(wheel.artifact, kind=ArtifactKind.ARCHIVE))
    files = [archive, *plain_wheels(tmp_path, services)]
    assert "is not uploaded" in plan(files, services, index.url).notes[0]
    assert upload(files, services, index.url) == ["add"]
    assert list(index.files) == ["demo-1.0-py3-none-any.whl"]
