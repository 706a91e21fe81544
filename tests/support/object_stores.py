"""Real MinIO and Garage servers on loopback, and a way to stop a job at any of its requests."""

import itertools
import os
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from compliance.net.stores.bucket import BucketStore
from compliance.net.stores.folder import FolderStore
from compliance.net.stores.s3 import S3
from tests.support.environment import tool
from tests.support.ports import reserved_port

BUCKET = "wheels"
KEY_ID, SECRET = "GK" + "0123456789ab" * 2, "5ec7e7" * 10 + "abcd"


class Server:
    """A running server with one bucket. `variables` lead boto3 to it, and nowhere else."""

    def __init__(self, port):
        import boto3
        from botocore.config import Config

        self.url = f"http://127.0.0.1:{port}"
        self.variables = {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": KEY_ID,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }
        config = Config(max_pool_connections=32, request_checksum_calculation="when_required")
        session = boto3.session.Session(KEY_ID, SECRET, region_name="us-east-1")
        self.client = session.client("s3", endpoint_url=self.url, config=config)
        self._numbers = itertools.count()

    def new_prefix(self):
        return f"the indéx/{next(self._numbers)}"

    def store(self, prefix, before=None, **more):
        """A store that calls `before(operation)` ahead of each request."""
        return BucketStore(_WatchedS3(self.client, before), prefix, **more)

    def keys(self, prefix):
        pages = self.client.get_paginator("list_objects_v2").paginate(
            Bucket=BUCKET, Prefix=f"{prefix}/"
        )
        return [e["Key"][len(prefix) + 1 :] for page in pages for e in page.get("Contents", ())]

    def read(self, prefix, path):
        return self.client.get_object(Bucket=BUCKET, Key=f"{prefix}/{path}")["Body"].read()

    def write(self, prefix, path, content):
        """As a tool that copies a folder does: with no hash, and no key for a folder."""
        self.client.put_object(Bucket=BUCKET, Key=f"{prefix}/{path}", Body=content)

    def remove(self, prefix, path):
        self.client.delete_object(Bucket=BUCKET, Key=f"{prefix}/{path}")


class _WatchedS3(S3):
    def __init__(self, client, before):
        super().__init__(client, BUCKET)
        self._before = before or (lambda _: None)

    def call(self, operation, **arguments):
        self._before(operation)
        return super().call(operation, **arguments)


class WatchedFolder(FolderStore):
    """A folder that calls `before(operation)` ahead of each read and each change."""

    def __init__(self, root, before):
        super().__init__(root)
        self._before = before

    def get(self, path):
        self._before("get_object")
        return super().get(path)

    def swap(self, path, content, tag):
        self._before("put_object")
        return super().swap(path, content, tag)

    def delete(self, path):
        self._before("delete_object")
        super().delete(path)


class Killed(BaseException):
    """Stands for SIGKILL: from then on, no request of the job is sent, not even to clean up."""


class Fuse:
    """Lets requests through until it has seen `changes` that change something."""

    def __init__(self, changes):
        self._left, self._lock = changes, threading.Lock()

    def __call__(self, operation):
        with self._lock:
            if self._left == 0:
                raise Killed
            self._left -= not operation.startswith(("get", "head", "list"))


@contextmanager
def minio(folder: Path):
    """Yield a MinIO whose bucket anyone may read, as that of a public index."""
    port = reserved_port()
    variables = {
        "MINIO_ROOT_USER": KEY_ID,
        "MINIO_ROOT_PASSWORD": SECRET,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
        "MINIO_DRIVE_SYNC": "off",
        "HOME": str(folder),
    }
    command = [
        tool("minio"),
        "server",
        "--quiet",
        "--address",
        f"127.0.0.1:{port}",
        folder / "data",
    ]
    with _running(command, folder, variables, port):
        server = Server(port)
        _until(lambda: server.client.create_bucket(Bucket=BUCKET))
        policy = (
            '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": "*", '
            f'"Action": "s3:GetObject", "Resource": "arn:aws:s3:::{BUCKET}/*"}}]}}'
        )
        server.client.put_bucket_policy(Bucket=BUCKET, Policy=policy)
        yield server


@contextmanager
def garage(folder: Path):
    """Yield a Garage of one node."""
    port, config = reserved_port(), folder / "garage.toml"
    rpc = f"127.0.0.1:{reserved_port()}"
    config.write_text(
        f'metadata_dir = "{folder}/meta"\ndata_dir = "{folder}/data"\ndb_engine = "sqlite"\n'
        f'replication_factor = 1\nrpc_bind_addr = "{rpc}"\nrpc_public_addr = "{rpc}"\n'
        f'rpc_secret = "{"ab" * 32}"\n'
        f'[s3_api]\ns3_region = "us-east-1"\napi_bind_addr = "127.0.0.1:{port}"\n'
    )
    command = [tool("garage"), "-c", config]

    def run(*words):
        return subprocess.run([*command, *words], capture_output=True, text=True, check=True).stdout

    with _running([*command, "server"], folder, {}, port):
        node = run("node", "id", "-q").partition("@")[0]
        run("layout", "assign", "-z", "here", "-c", "1G", node)
        run("layout", "apply", "--version", "1")
        _until(lambda: run("bucket", "create", BUCKET))
        run("key", "import", "--yes", KEY_ID, SECRET)
        run("bucket", "allow", "--read", "--write", BUCKET, "--key", KEY_ID)
        yield Server(port)


@contextmanager
def _running(command, folder, variables, port):
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(command, env=variables, stdout=log, stderr=log)
        try:
            _until(lambda: socket.create_connection(("127.0.0.1", port)).close())
            yield
        finally:
            process.kill()
            process.wait()


def _until(action):
    for _ in range(600):
        with suppress(Exception):
            return action()
        time.sleep(0.1)
    return action()
