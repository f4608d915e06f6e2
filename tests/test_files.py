"""A file is replaced whole or not at all, and a stopped program leaves nothing beside it."""

import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from kgmotif.files import replacing

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")

WRITER = """
import signal, sys
from kgmotif.files import replacing
signal.signal(signal.SIGHUP, signal.SIG_DFL)
with replacing(sys.argv[1]) as file:
    file.write(b"theirs")
    print("writing", flush=True)
    input()
"""


@contextmanager
def writer_of(path):
    """Another process, halfway through writing the file."""
    command = [sys.executable, "-c", WRITER, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"writing\n"
        yield process


def contents_of(folder):
    return [path.read_text() for path in folder.iterdir()]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_stopped_writer_leaves_only_the_old_file(write, tmp_path, name):
    with writer_of(write("lists.csv", "old")) as process:
        process.send_signal(signal.Signals[name])
        assert process.wait() == 128 + signal.Signals[name]
    assert contents_of(tmp_path) == ["old"]


@pytest.mark.slow
def test_the_next_writer_removes_what_a_killed_one_left(write, tmp_path):
    path = write("lists.csv", "old")
    with writer_of(path) as process:
        process.kill()
    assert len(contents_of(tmp_path)) == 2
    with replacing(path) as file:
        file.write(b"new")
    assert contents_of(tmp_path) == ["new"]


@pytest.mark.slow
def test_a_writer_at_work_is_left_alone(tmp_path):
    with writer_of(tmp_path / "lists.csv") as process:
        with replacing(tmp_path / "lists.csv") as file:
            file.write(b"ours")
        process.communicate(b"\n")
    assert (process.returncode, contents_of(tmp_path)) == (0, ["theirs"])


def test_signals_are_handled_as_before_afterwards(tmp_path):
    before = signal.getsignal(signal.SIGTERM)
    with replacing(tmp_path / "lists.csv"):
        pass
    assert signal.getsignal(signal.SIGTERM) == before
