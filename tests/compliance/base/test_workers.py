"""Sharing jobs among threads and among forked processes."""

import gc
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from compliance.base.errors import TransientError
from compliance.base.workers import can_fork, shared
from compliance.formats.archives.streams import ArchiveError

both_ways = pytest.mark.parametrize("fork", [False, True], ids=["threads", "processes"])
ORPHANED = """
import os, time
from compliance.base.workers import can_fork, shared
os.sched_getaffinity = lambda _: {0, 1}
def work(jobs, cancelled):
    print(can_fork(), flush=True)
    while not cancelled():
        time.sleep(0.01)
    print("cancelled", flush=True)
with shared([0, 1], work, fork=True):
    time.sleep(600)
"""


@pytest.fixture(autouse=True)
def three_cores(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1, 2})


def collect(jobs, _cancelled):
    return list(jobs)


def wait_for(path):
    while not path.exists():
        time.sleep(0.01)


def done_elsewhere(action, marker, fork):
    """Have another worker than the caller take a job, and call `action` in it."""

    def work(jobs, _cancelled):
        for job in jobs:
            if job == 0:
                marker.touch()
                action()

    with shared([0, 1], work, fork=fork) as finish:
        wait_for(marker)
        return finish()


@both_ways
@pytest.mark.parametrize("count", [0, 1, 2, 256, 1000])
def test_each_job_is_done_exactly_once(fork, count):
    with shared(range(count), collect, fork=fork) as finish:
        parts = finish()
    assert sorted(job for part in parts for job in part) == list(range(count))
    assert len(parts) == max(1, min(count, 3))


@both_ways
def test_error_of_the_first_job_is_raised_though_a_later_one_fails_sooner(fork, tmp_path):
    def work(jobs, _cancelled):
        for job in jobs:
            if job == 0:
                wait_for(tmp_path / "1")
            (tmp_path / str(job)).touch()
            raise ArchiveError("a.whl", f"job {job}")

    with pytest.raises(ArchiveError) as caught, shared(range(50), work, fork=fork) as finish:
        finish()
    assert str(caught.value) == "a.whl: job 0. Download or build the file again."
    assert caught.value.cause == "job 0"
    assert len(list(tmp_path.iterdir())) <= 3


@pytest.mark.parametrize("kind", [Exception, BaseException])
def test_bug_in_another_process_is_reported_with_its_traceback(kind, tmp_path):
    class LocalError(kind):
        """It cannot be pickled."""

    def faulty():
        raise LocalError("odd")

    with pytest.raises(RuntimeError, match="LocalError") as caught:
        done_elsewhere(faulty, tmp_path / "taken", fork=True)
    assert "in faulty" in str(caught.value.__cause__)


def test_killed_worker_is_a_temporary_failure_and_no_partial_result(tmp_path):
    with pytest.raises(TransientError, match=r"worker process ended.*signal 9"):
        done_elsewhere(lambda: os.kill(os.getpid(), signal.SIGKILL), tmp_path / "taken", fork=True)


@both_ways
def test_interrupt_ends_every_worker(fork, tmp_path):
    def work(_jobs, cancelled):
        (tmp_path / "next").write_text(str(threading.get_native_id()))
        (tmp_path / "next").rename(tmp_path / "worker")
        while not cancelled():
            time.sleep(0.01)

    descriptors = set(Path("/proc/self/fd").iterdir())
    with pytest.raises(KeyboardInterrupt), shared([0, 1], work, fork=fork):
        wait_for(tmp_path / "worker")
        raise KeyboardInterrupt
    worker = int((tmp_path / "worker").read_text())
    assert worker not in [thread.native_id for thread in threading.enumerate()]
    assert not (fork and Path(f"/proc/{worker}").exists())
    assert set(Path("/proc/self/fd").iterdir()) <= descriptors


def test_worker_ends_by_itself_when_its_parent_is_killed():
    parent = subprocess.Popen([sys.executable, "-c", ORPHANED], stdout=subprocess.PIPE, text=True)
    assert parent.stdout.readline() == "True\n"
    parent.kill()
    # The pipe closes only when the worker has gone too.
    assert parent.communicate()[0] == "cancelled\n"


def test_interrupt_at_the_fork_leaves_no_signal_blocked(monkeypatch):
    set_mask = signal.pthread_sigmask

    def interrupted(how, signals):
        before = set_mask(how, signals)
        if how == signal.SIG_BLOCK and signals:
            raise KeyboardInterrupt
        return before

    monkeypatch.setattr(signal, "pthread_sigmask", interrupted)
    with pytest.raises(KeyboardInterrupt), shared([0, 1], collect, fork=True):
        pass
    assert signal.SIGINT not in set_mask(signal.SIG_BLOCK, [])


def test_caller_does_all_where_no_process_may_be_started(monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    with shared(range(5), collect, fork=True) as finish:
        assert finish() == [[0, 1, 2, 3, 4]]
    assert signal.SIGINT not in signal.pthread_sigmask(signal.SIG_BLOCK, [])


def test_process_with_another_thread_is_not_forked():
    release = threading.Event()
    thread = threading.Thread(target=release.wait)
    thread.start()
    try:
        assert not can_fork()
    finally:
        release.set()
        thread.join()


def test_collector_passes_over_shared_objects_only_while_workers_run():
    with shared([0, 1], collect, fork=True) as finish:
        assert gc.get_freeze_count() > 0
        finish()
    assert gc.get_freeze_count() == 0
