"""`kgmotif serve` as a process on loopback, for the serving benchmark and the tests."""

import http.client
import itertools
import json
import random
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress


class Served:
    """A running `kgmotif serve`, which ends with its `with` block."""

    def __init__(self, model, *options, port=0, env=None):
        line = [sys.executable, "-m", "kgmotif", "serve", model, "--port", port, *options]
        self.process = subprocess.Popen(map(str, line), stderr=subprocess.PIPE, text=True, env=env)
        said = ""
        for note in self.process.stderr:
            said += note
            address = re.search(r"http://127\.0\.0\.1:(\d+)", note)
            if address:
                self.port = int(address[1])
                self.url = address[0]
                return
        self.stop()
        raise RuntimeError(f"The server did not start: {said}")

    def client(self):
        return closing(Client("127.0.0.1", self.port, timeout=60))

    def ask(self, *request, **options):
        with self.client() as client:
            return client.ask(*request, **options)

    def stop(self, *, kill=False):
        """Stop it, and return what it wrote. This waits for its workers, which share the pipe."""
        if kill:
            self.process.kill()
        else:
            self.process.terminate()
        return "" if self.process.stderr.closed else self.process.communicate(timeout=60)[1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


class Client(http.client.HTTPConnection):
    """A connection that sends and reads JSON."""

    def ask(self, method, path, body=None, *, parse=True):
        """The status and the answer."""
        content = None if body is None else json.dumps(body).encode()
        self.request(method, path, content, {"content-type": "application/json"})
        response = self.getresponse()
        answer = response.read()
        is_json = parse and answer and "json" in response.headers["content-type"]
        return response.status, json.loads(answer) if is_json else answer


def killed_under_load(model, item, kills, *options, writers=4):
    """Kill the server while clients post and retry: events acknowledged, lost, and stored twice."""
    acknowledged = [[] for _ in range(writers)]
    port = 0
    draws = random.Random(0)

    def write(server, writer):
        event_ids = acknowledged[writer]
        with server.client() as client, suppress(OSError, http.client.HTTPException):
            # It starts with the event that the last kill left in doubt.
            for number in itertools.count(len(event_ids)):
                event = {"user": f"writer-{writer}", "item": item, "id": f"{writer}-{number}"}
                status, answer = client.ask("POST", "/api/events", [event])
                assert status == 200, answer
                event_ids.append(event["id"])

    for _ in range(kills):
        with ThreadPoolExecutor(writers) as pool, Served(model, *options, port=port) as server:
            port = server.port
            before = sum(map(len, acknowledged))
            running = [pool.submit(write, server, writer) for writer in range(writers)]
            while sum(map(len, acknowledged)) < before + 20 and not running[0].done():
                time.sleep(0.01)
            time.sleep(draws.uniform(0, 0.3 * min(kills, 10)) / 3)
            server.stop(kill=True)
            for future in running:
                future.result()
    with Served(model, *options, port=port) as server:
        paths = (f"/api/users/writer-{writer}/history" for writer in range(writers))
        answers = [server.ask("GET", path) for path in paths]
    stored = [event["id"] for status, events in answers if status == 200 for event in events]
    promised = set().union(*acknowledged)
    return len(promised), len(promised - set(stored)), len(stored) - len(set(stored))
