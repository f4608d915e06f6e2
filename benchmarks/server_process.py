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
    def __init__(self, model, *options, port=0, env=None):
        line = [sys.executable, "-m", "kgmotif", "serve", model, "--port", port, *options]
        self.process = subprocess.Popen(map(str, line), stderr=subprocess.PIPE, text=True, env=env)
        said = ""
        for note in self.process.stderr:
            said += note
            if address := re.search(r"http://127\.0\.0\.1:(\d+)", note):
                self.port, self.url = int(address[1]), address[0]
                return
        self.stop()
        raise RuntimeError(f"The server did not start: {said}")

    def client(self):
        return closing(Client("127.0.0.1", self.port, timeout=60))

    def ask(self, *request, **options):
        with self.client() as client:
            return client.ask(*request, **options)

    def stop(self, *, kill=False):
        """What it wrote since it started. This waits for its workers, which share the pipe."""
        self.process.kill() if kill else self.process.terminate()
        return "" if self.process.stderr.closed else self.process.communicate(timeout=60)[1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


class Client(http.client.HTTPConnection):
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
    acknowledged, port, chance = [[] for _ in range(writers)], 0, random.Random(0)

    def write(server, writer):
        own = acknowledged[writer]
        with server.client() as client, suppress(OSError, http.client.HTTPException):
            # It starts with the event that the last kill left in doubt.
            for number in itertools.count(len(own)):
                event = {"user": f"writer-{writer}", "item": item, "id": f"{writer}-{number}"}
                status, answer = client.ask("POST", "/api/events", [event])
                assert status == 200, answer
                own.append(event["id"])

    for _ in range(kills):
        with ThreadPoolExecutor(writers) as pool, Served(model, *options, port=port) as server:
            port, before = server.port, sum(map(len, acknowledged))
            running = [pool.submit(write, server, writer) for writer in range(writers)]
            while sum(map(len, acknowledged)) < before + 20 and not running[0].done():
                time.sleep(0.01)
            time.sleep(chance.uniform(0, 0.3 * min(kills, 10)) / 3)
            server.stop(kill=True)
            for each in running:
                each.result()
    with Served(model, *options, port=port) as server:
        paths = (f"/api/users/writer-{writer}/history" for writer in range(writers))
        answers = [server.ask("GET", path) for path in paths]
    stored = [event["id"] for status, events in answers if status == 200 for event in events]
    promised = set().union(*acknowledged)
    return len(promised), len(promised - set(stored)), len(stored) - len(set(stored))
