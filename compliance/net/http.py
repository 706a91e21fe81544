"""The one HTTP client: timeouts, retries, mirrors, `--offline` and redaction."""

from __future__ import annotations

import logging
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import urlsplit

import msgspec

from compliance import TOOL_NAME, __version__
from compliance.base.errors import InputError, OfflineError, TransientError
from compliance.base.files import CHUNK
from compliance.base.limits import Limits
from compliance.base.progress import progress
from compliance.base.redaction import redact
from compliance.base.urls import is_web_url
from compliance.model.settings import NetworkSettings
from compliance.net.retry import (
    Backoff,
    HostBreaker,
    TryAgainError,
    UnreachableError,
    connection_problem,
    retry_after,
    root_cause,
)

# requests takes 100 ms to load, so the methods that send a request import it.
if TYPE_CHECKING:
    import requests

log = logging.getLogger(__name__)
T = TypeVar("T")

ATTEMPTS = 4
RESUMPTIONS = 20
"""Further attempts, for a download that gets further each time."""
HOST_FAILURES = 3
FIRST_PAUSE = 0.25
LONGEST_PAUSE = 60.0
SLOWEST = 1024
"""A body that brings fewer bytes than this in one timeout has stalled."""
_ABSENT = (404, 410)
_BUSY = (408, 429)
_CA_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE")


class StatusError(InputError):
    """The server refused a request, and would do so again."""

    def __init__(self, url: str, status: int, headers: Mapping[str, str]) -> None:
        self.url = url
        """Of the server that answered, after redirects."""
        self.shown_url = redact(url)
        self.status = status
        self.headers = headers
        super().__init__(f"{self.shown_url} answered HTTP {status}.")

    @property
    def means_absent(self) -> bool:
        """Whether this is the 403 that object stores give for a file that they do not have.

        If the URL holds a password, it is more likely that the password was refused.
        """
        return self.status == 403 and "@" not in urlsplit(self.url).netloc


class CaBundle(msgspec.Struct, frozen=True):
    """The CA bundles that variables name. requests alone would miss `SSL_CERT_FILE`."""

    paths: tuple[tuple[str, str], ...] = ()
    """Variables with their values, in order of precedence."""

    @classmethod
    def from_environ(cls, environ: Mapping[str, str]) -> CaBundle:
        """Read the variables."""
        return cls(tuple((name, environ[name]) for name in _CA_VARIABLES if environ.get(name)))

    def for_url(self, url: str) -> str | None:
        """Return the bundle to verify with. It matters for plain HTTP too, which may redirect."""
        for name, path in self.paths:
            if Path(path).exists():
                return path
            if url.lower().startswith("https:"):
                raise InputError(f"{name} names {path}, which does not exist.")
        return None


class Reply(msgspec.Struct, frozen=True):
    """A small document as a server sent it."""

    url: str
    """After redirects."""
    headers: Mapping[str, str]
    body: bytes


class Http:
    """The HTTP client, which retries, applies `[mirrors]` and obeys `--offline`.

    `get` and `download` raise `OfflineError`, `StatusError` or `TransientError`. Proxy and CA
    bundle variables are honoured, and credentials do not follow a redirect to another host.
    """

    def __init__(self, network: NetworkSettings, limits: Limits, ca_bundle: CaBundle) -> None:
        self._network = network
        self._breaker = HostBreaker(HOST_FAILURES)
        self.limits, self.ca_bundle = limits, ca_bundle
        self.offline, self.timeout = network.offline, network.timeout
        self.mirrors = network.mirrors

    @cached_property
    def session(self) -> requests.Session:
        """The connections, with whatever credentials and hooks were put on them."""
        import requests

        session = requests.Session()
        session.headers["User-Agent"] = f"{TOOL_NAME}/{__version__}"
        return session

    def separate(self) -> Http:
        """Return a client with these settings and its own session, to put credentials on."""
        return Http(self._network, self.limits, self.ca_bundle)

    def mirrored(self, url: str) -> str:
        """Return `url` with the longest matching entry of `[mirrors]` applied."""
        for prefix in sorted(self.mirrors, key=len, reverse=True):
            stem = prefix.rstrip("/")
            if url == stem or url.startswith(f"{stem}/"):
                return self.mirrors[prefix].rstrip("/") + url[len(stem) :]
        return url

    def require_online(self, url: str) -> None:
        """Raise `OfflineError` for `url` if `--offline` is set."""
        if self.offline:
            raise OfflineError(f"{redact(url)} is needed, and --offline forbids the network.")

    def giving_up(self, url: str) -> AbstractContextManager[None]:
        """Guard one of many tries at a host: once it keeps failing, fail at once for this run."""
        host, mirror = _host(url), _host(self.mirrored(url))
        # One mirror may stand for several hosts, of which only some are down.
        return self._breaker.guard(host if host == mirror else f"{mirror} (for {host})")

    def head(self, url: str) -> Mapping[str, str] | None:
        """Return the headers of a file, or None if a single try does not get them."""
        import requests

        self.require_online(url)
        url = self.mirrored(url)
        try:
            response = self.session.head(
                url, timeout=self.timeout, allow_redirects=True, verify=self.ca_bundle.for_url(url)
            )
        except (requests.RequestException, ValueError) as error:
            log.debug("HEAD %s: %s", redact(url), redact(str(error)))
            return None
        return response.headers if response.ok else None

    def get(self, url: str, headers: Mapping[str, str] | None = None) -> Reply | None:
        """Return a small document, or None if the server says that it does not exist."""

        def attempt() -> Reply | None:
            with self._open(url, headers or {}) as response:
                if response.status_code in _ABSENT:
                    return None
                body = bytearray()
                for chunk in self._chunks(response, decode=True):
                    body += chunk
                    self.limits.check("header_size", len(body), redact(url))
                return Reply(response.url, response.headers, bytes(body))

        return self._retry(url, attempt)

    def download(self, url: str, target: Path, headers: Mapping[str, str] | None = None) -> bool:
        """Stream `url` to `target`, going on from what it holds. False if it does not exist.

        The caller checks the bytes.
        """

        def held() -> int:
            return target.stat().st_size if target.exists() else 0

        def attempt() -> bool:
            ask = {**(headers or {}), "Accept-Encoding": "identity"}
            if start := held():
                ask["Range"] = f"bytes={start}-"
            with self._open(url, ask) as response:
                if response.status_code in _ABSENT:
                    return False
                resumed = response.headers.get("Content-Range", "").startswith(f"bytes {start}-")
                if response.status_code == 416 or (response.status_code == 206 and not resumed):
                    target.unlink(missing_ok=True)
                    raise TryAgainError("the server cannot go on from where the download stopped")
                self._save(url, response, target, start if response.status_code == 206 else 0)
            return True

        return self._retry(url, attempt, held)

    def _save(self, url: str, response: requests.Response, target: Path, start: int) -> None:
        total = start + (response.raw.length_remaining or 0)
        self.limits.check("download_size", total, redact(url))
        name = redact(url).partition("?")[0].rpartition("/")[2]
        with target.open("ab" if start else "wb") as stream, progress(name, total or None) as show:
            # Some servers label a .tar.gz as gzip-encoded: the file is the bytes as they come.
            for chunk in self._chunks(response, decode=False):
                stream.write(chunk)
                self.limits.check("download_size", stream.tell(), name)
                show(stream.tell())

    def _chunks(self, response: requests.Response, *, decode: bool) -> Iterator[bytes]:
        """The body as it arrives, so that nothing received is lost when the connection breaks."""
        since, received = time.monotonic(), 0
        while chunk := response.raw.read1(CHUNK, decode_content=decode):
            yield chunk
            received += len(chunk)
            if received >= SLOWEST:
                since, received = time.monotonic(), 0
            elif time.monotonic() - since > self.timeout:
                raise TryAgainError("the body has stalled")

    def _open(self, url: str, headers: Mapping[str, str]) -> requests.Response:
        self.require_online(url)
        url = self.mirrored(url)
        if not is_web_url(url):
            raise InputError(f"{redact(url)} is not an http or https URL.")
        log.debug("GET %s", redact(url))
        try:
            response = self.session.get(
                url,
                headers=headers,
                # Without this, an entry of ~/.netrc would replace the caller's header.
                auth=(lambda request: request) if "Authorization" in headers else None,
                timeout=self.timeout,
                stream=True,
                verify=self.ca_bundle.for_url(url),
            )
        except ValueError as error:
            # Not chained: the cause quotes the URL with its password.
            raise InputError(redact(f"{url} cannot be requested: {error}")) from None
        status = response.status_code
        if response.ok or status in _ABSENT or (status == 416 and "Range" in headers):
            return response
        response.close()
        if status in _BUSY or status >= 500:
            raise TryAgainError(f"HTTP {status}", retry_after(response.headers) or 0.0)
        raise StatusError(response.url, status, response.headers)

    def _retry(self, url: str, attempt: Callable[[], T], held: Callable[[], int] = int) -> T:
        """Run `attempt` with pauses. One that adds to the bytes `held` is resumed at once."""
        import requests
        import urllib3

        failures = (requests.RequestException, urllib3.exceptions.HTTPError, TryAgainError)
        resumptions, most = 0, held()

        def resuming() -> T:
            nonlocal resumptions, most
            while True:
                try:
                    return attempt()
                except failures:
                    if held() <= most or resumptions == RESUMPTIONS:
                        raise
                    resumptions, most = resumptions + 1, held()

        backoff = Backoff(ATTEMPTS, FIRST_PAUSE, LONGEST_PAUSE)
        try:
            return backoff.run(resuming, on=failures, subject=url)
        except failures as error:
            message = f"{self.mirrored(url)} failed {ATTEMPTS} times: {connection_problem(error)}"
            # requests wraps a failure to connect, and nothing else, in urllib3's MaxRetryError.
            refused = error.args and isinstance(error.args[0], urllib3.exceptions.MaxRetryError)
            down = refused or isinstance(error, requests.Timeout)
            kind = UnreachableError if down else TransientError
            # Only the root is chained: the errors around it quote the URL, with any token in it.
            raise kind(redact(message)) from root_cause(error)


def _host(url: str) -> str:
    return re.split(r"[/?#]", url.partition("://")[2])[0].rpartition("@")[2]
