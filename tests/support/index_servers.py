"""Real pypiserver and devpi on loopback. Neither falls back to PyPI or mirrors it."""

import base64
import hashlib
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import requests

from tests.support.environment import tool
from tests.support.ports import reserved_port

USER, PASSWORD = "releaser", "upload-password"


@dataclass(frozen=True)
class Index:
    url: str
    simple_url: str
    log: Path

    def requests_for(self, text):
        """The lines of the server's log that hold `text`."""
        return [line for line in self.log.read_text().splitlines() if text in line]


@dataclass(frozen=True)
class Devpi:
    url: str
    log: Path

    def create_index(self, name, *, volatile):
        """A volatile index, which is devpi's default, lets an upload replace a file."""
        url = f"{self.url}{USER}/{name}/"
        settings = {"bases": [], "volatile": volatile}
        requests.put(url.rstrip("/"), json=settings, auth=(USER, PASSWORD)).raise_for_status()
        return Index(url, f"{url}+simple/", self.log)


@contextmanager
def pypiserver(folder, *options, protect=None):
    """Serve the files of `folder`. `protect` names the actions that need USER and PASSWORD."""
    folder.mkdir(parents=True, exist_ok=True)
    access = ["-a", ".", "-P", "."]
    if protect:
        digest = base64.b64encode(hashlib.sha1(PASSWORD.encode()).digest()).decode()
        passwords = folder.with_suffix(".htpasswd")
        passwords.write_text(f"{USER}:{{SHA}}{digest}\n")
        access = ["-a", protect, "-P", passwords]
    command = [tool("pypi-server"), "run", "-v", "-i", "127.0.0.1", "--disable-fallback"]
    log = folder.with_suffix(".log")
    with _running([*command, *access, *options, folder], "-p", log, "health") as url:
        yield Index(url, f"{url}simple/", log)


@contextmanager
def devpi(folder):
    data = ["--serverdir", folder / "data"]
    setup = [tool("devpi-init"), *data, "--no-root-pypi", "--root-passwd", PASSWORD]
    subprocess.run(setup, check=True, capture_output=True)
    command = [tool("devpi-server"), *data, "--offline-mode", "--host", "127.0.0.1"]
    with _running(command, "--port", folder / "devpi.log", "+api") as url:
        user = {"password": PASSWORD}
        requests.put(f"{url}{USER}", json=user, auth=("root", PASSWORD)).raise_for_status()
        yield Devpi(url, folder / "devpi.log")


@contextmanager
def _running(command, port_option, log, health):
    port = reserved_port()
    url = f"http://127.0.0.1:{port}/"
    with log.open("wb") as output:
        process = subprocess.Popen([*command, port_option, str(port)], stdout=output, stderr=output)
    try:
        while not _answers(url + health):
            assert process.poll() is None, log.read_text()
            time.sleep(0.1)
        yield url
    finally:
        process.kill()
        process.wait()


def _answers(url):
    try:
        return requests.get(url, timeout=60).ok
    except requests.ConnectionError:
        return False
