"""The command, as real processes on loopback."""

import asyncio
import resource
import select
import shutil
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from types import SimpleNamespace

import pytest
import uvicorn

import kgmotif as km
from benchmarks.server_process import Served, killed_under_load
from kgmotif.cli import run
from kgmotif.web.server import _config
from kgmotif.web.sockets import listen, worker_socket
from kgmotif.web.workers import Worker

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's process limits"),
]


@pytest.fixture
def model_file(example, tmp_path):
    km.Popularity().fit(example).save(tmp_path / "model.kgm")
    return tmp_path / "model.kgm"


def test_no_acknowledged_event_is_lost_in_a_kill(model_file):
    promised, lost, twice = killed_under_load(model_file, "fargo", 1, "--workers", 2)
    assert (promised >= 20, lost, twice) == (True, 0, 0)


def test_a_full_disk_is_an_error_until_there_is_room(model_file):
    def post(number):
        events = [{"user": "u", "item": "fargo", "id": f"{number}-{n}"} for n in range(200)]
        return server.ask("POST", "/api/events", events)

    with Served(model_file, "--workers", 1) as server:
        unlimited = resource.RLIM_INFINITY
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (300_000, unlimited))
        statuses = [post(number)[0] for number in range(10)]
        n_stored = statuses.count(200)
        assert 0 < n_stored < 10
        assert set(statuses) == {200, 503}
        assert "store" in post(10)[1]["detail"]
        assert len(server.ask("GET", "/api/users/u/history")[1]) == 200 * n_stored
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        assert sum(post(number)[1]["added"] for number in range(10)) == 200 * (10 - n_stored)


def test_workers_agree_and_take_up_a_new_model_without_dropping_requests(example, model_file):
    def everywhere(path):
        with ThreadPoolExecutor(8) as pool:
            return list(pool.map(lambda _: server.ask("GET", path), range(16)))

    with Served(model_file, "--workers", 2) as server:
        km.Ease().fit(example).save(refitted := model_file.with_name("refitted"))
        # A copy is not atomic, so the server may see it half-written.
        shutil.copyfile(refitted, model_file)
        deadline, n_asked = time.monotonic() + 60, 0
        while time.monotonic() < deadline:
            answers, n_asked = everywhere("/api/health"), n_asked + 16
            assert {status for status, _ in answers} == {200}
            if {health["model"] for _, health in answers} == {"ease"}:
                break
            time.sleep(0.2)
        assert answers[0][1]["model"] == "ease"
        server.ask("POST", "/api/items", [{"item": "new"}])
        assert {len(found) for _, found in everywhere("/api/items?q=new&k=1")} == {1}
        server.ask("POST", "/api/events", [{"user": "a%2F/é", "item": "new"}])
        assert {status for status, _ in everywhere("/api/users/a%252F%2F%C3%A9/history")} == {200}
        [best] = server.ask("GET", "/api/users/viewer-1/recommendations?k=1")[1]
        with ThreadPoolExecutor(8) as pool:
            taken_up = [[{"user": "viewer-1", "item": best["item"]}]] * 16
            list(pool.map(partial(server.ask, "POST", "/api/events"), taken_up))
        counted = 'kgmotif_uptake_total{event="choice",recommended="yes"} 16.0'
        assert counted in server.ask("GET", "/metrics")[1].decode()
        server.ask("DELETE", "/api/users/viewer-1")
        assert {status for status, _ in everywhere("/api/users/viewer-1/history")} == {404}
        counted = f'kgmotif_request_seconds_count{{route="health",status="200"}} {n_asked}.0'
        assert counted in server.ask("GET", "/metrics")[1].decode()
        model_file.with_name("model.kgm.sqlite").unlink()
        assert {status for status, _ in everywhere("/api/health")} == {503}
        said = server.stop()
        assert "removed or replaced" in said
        assert "Traceback" not in said
        assert server.process.returncode == 0


def test_connections_are_dealt_out_and_the_port_stays_taken():
    with (
        listen("127.0.0.1", 0) as first,
        worker_socket(first.dup()) as second,
        ExitStack() as clients,
    ):
        for _ in range(40):
            clients.enter_context(socket.create_connection(first.getsockname()))
        assert len(select.select([first, second], [], [], 5)[0]) == 2
        with pytest.raises(km.InputError, match="Cannot listen"):
            listen(*first.getsockname())


def test_on_windows_several_workers_get_the_loop_that_can_share_a_socket(monkeypatch):
    monkeypatch.setattr(uvicorn.Config, "configure_logging", lambda _: None)
    monkeypatch.setattr("uvicorn.loops.asyncio.sys", SimpleNamespace(platform="win32"))
    config = _config(None, workers=2)
    config.loop = "asyncio"
    assert config.get_loop_factory() is asyncio.SelectorEventLoop


def soon(find):
    deadline = time.monotonic() + 60
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def test_a_killed_worker_is_replaced(model_file):
    psutil = pytest.importorskip("psutil")

    def workers():
        children = psutil.Process(server.process.pid).children()
        return [child for child in children if "--multiprocessing-fork" in child.cmdline()]

    def loading_times():
        return {server.ask("GET", "/api/health")[1]["loaded_at"] for _ in range(8)}

    with Served(model_file, "--workers", 2) as server:
        [first] = soon(workers)
        first.kill()
        first.wait(60)
        killed_at = time.time()
        soon(lambda: max(loading_times()) > killed_at)
        assert server.stop().splitlines() == ["A worker ended with code -9. Starting another."]
        assert server.process.returncode == 0


def test_a_worker_is_started_again_only_while_it_is_wanted(caplog, monkeypatch):
    monkeypatch.setattr("kgmotif.web.workers._FIRST_PAUSE", 0.01)
    answers = [False, True]
    worker = Worker(partial(sys.exit, 3), answers.pop)
    soon(lambda: not answers)
    worker.stop()
    assert caplog.messages == ["A worker ended with code 3. Starting another."]


def test_the_demo_serves_its_model(monkeypatch):
    def serve_once(server, port, workers):
        with km.Live(server.model_file) as live:
            served.append((port, len(live.recommend("viewer-1"))))

    served = []
    monkeypatch.setattr("kgmotif.web.server.Server.run", serve_once)
    with pytest.raises(SystemExit):
        run(["demo", "--serve", "--port", "1234"])
    assert served == [(1234, 10)]


@pytest.mark.parametrize(
    ("options", "token", "cause"),
    [(["--host", "0.0.0.0"], None, "needs a token"), ([], "short", "16 characters")],
)
def test_the_token_is_checked_before_anything_is_opened(options, token, cause, monkeypatch, capsys):
    monkeypatch.setenv("KGMOTIF_TOKEN", token or "")
    if token is None:
        monkeypatch.delenv("KGMOTIF_TOKEN")
    with pytest.raises(SystemExit):
        run(["serve", "no-such-model.kgm", *options])
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize("line", [["serve", "model.kgm"], ["demo", "--serve"]])
def test_a_missing_extra_is_named(line, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(SystemExit):
        run(line)
    assert "needs the extra `serve`" in capsys.readouterr().err
