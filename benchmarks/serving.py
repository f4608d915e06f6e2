"""The server on loopback: latency, throughput, memory under mixed load, and kills.

    python benchmarks/serving.py [latency] [long_histories] [throughput] [memory] [kills]

`long_histories` serves ml-small, and the others ML-1M, unless --model names a file.
Throughput needs wrk, which shares the cores with the server. Memory is read from Linux's /proc.
"""

import argparse
import itertools
import random
import re
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import httpx2
import numpy as np
from common import command, dataset, markdown, report
from server_process import Served, killed_under_load

import kgmotif as km

# Each request asks about the next user.
WRK_SCRIPT = """
paths, asked = {}, 0
for line in io.lines("%s") do paths[#paths + 1] = line end
request = function()
  asked = asked + 1
  return wrk.format("GET", paths[asked %% #paths + 1])
end
"""


def top_ten(user):
    """The path that asks for a user's ten recommendations."""
    return f"/api/users/{quote(user, safe='')}/recommendations?k=10"


def started(path, options):
    """A server whose other workers have had time to load."""
    server = Served(path, *options.serving)
    time.sleep(10)
    return server


def report_waits(what, data, status_of, before=lambda user: None, **target):
    """Report how long `status_of` takes to get the top ten of random users."""
    seconds = []
    for user in random.Random(0).choices(data.users.text.to_list(), k=3000):
        before(user)
        start = time.perf_counter()
        status = status_of(top_ten(user))
        seconds.append(time.perf_counter() - start)
        assert status == 200
    report(f"{what}: median", 1000 * np.median(seconds), "ms")
    report("  p95", 1000 * np.quantile(seconds, 0.95), "ms", **target)


def long_histories(path, data, options):
    """Report how long a client that uses httpx waits, from a server's first request on."""
    with (
        started(path, options) as server,
        httpx2.Client(base_url=server.url, trust_env=False) as client,
    ):
        what = "top 10 with reasons, long histories, from httpx"
        report_waits(what, data, lambda address: client.get(address).status_code, at_most=5)


def latency(path, data, options):
    """Report how long one client waits, also straight after posting."""
    with started(path, options) as server, server.client() as client:

        def status_of(address):
            return client.ask("GET", address, parse=False)[0]

        def post(user):
            event = {"user": user, "item": data.items[0]}
            assert client.ask("POST", "/api/events", [event])[0] == 200

        report_waits("top 10 with reasons, one client", data, status_of, at_most=10)
        what = "the same, straight after an event of that user"
        report_waits(what, data, status_of, post, at_most=10)
        start = time.perf_counter()
        assert client.ask("POST", "/api/items", [{"item": "posted"}])[0] == 200
        report("posting an item, until it can be recommended", time.perf_counter() - start, "s")


def throughput(path, data, options):
    """Report the requests that the server answers in a second."""
    paths = path.with_name("paths.txt")
    script = path.with_name("ask.lua")
    paths.write_text("\n".join(map(top_ten, data.users.text.shuffle(seed=0))))
    script.write_text(WRK_SCRIPT % paths)
    with started(path, options) as server:

        def rate(what):
            line = ["wrk", "-t1", "-c16", f"-d{options.seconds}s", "-s", script, server.url]
            said = subprocess.run(line, check=True, capture_output=True, text=True).stdout
            assert not re.search("Non-2xx|Socket errors", said), said
            report(what, float(re.search(r"Requests/sec:\s*([\d.]+)", said)[1]), at_least=500)

        rate("top 10 with reasons, 16 connections: requests a second")
        events = [{"user": user, "item": data.items[0]} for user in data.users.text]
        for start in range(0, len(events), 10_000):
            assert server.ask("POST", "/api/events", events[start : start + 10_000])[0] == 200
        rate("the same, when every user has a posted event")


def megabytes(pid):
    """The memory resident in the server and its workers, with shared pages counted once."""
    kilobytes = re.search(r"Pss:\s*(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1]
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return int(kilobytes) / 1000 + sum(map(megabytes, children))


def mixed_requests(data, seed):
    """Yield requests without end, each as its kind, method, path and body.

    Most are reads. A fifth are events, half of them by new users. One in 1,000 posts an item.
    """
    draws = random.Random(seed)
    users = list(data.users.text)
    items = list(data.items.text)
    facts = data.graph.triples()
    for number in itertools.count():
        user = draws.choice(users)
        item = draws.choice(items)
        new = f"new-{seed}-{number}"
        if number % 1000 == 999:
            values = facts.filter(subject=item).group_by("predicate").agg("object")
            yield "items", "POST", "/api/items", [{"item": new, "facts": dict(values.rows())}]
        elif number % 5 == 0:
            user = draws.choice([user, new])
            yield "events", "POST", "/api/events", [{"user": user, "item": item, "id": new}]
            yield "lists", "GET", top_ten(user), None
            if user == new and number % 100 == 0:
                yield "deletions", "DELETE", f"/api/users/{new}", None
        elif number % 20 == 1:
            yield "lists", "POST", "/api/recommendations", {"history": draws.sample(items, 20)}
        else:
            yield "lists", "GET", top_ten(user), None


def memory(path, data, options):
    """Report whether the server's memory grows under mixed requests."""

    def work(seed):
        done = Counter()
        with server.client() as client:
            for kind, *request in mixed_requests(data, seed):
                status, answer = client.ask(*request, parse=False)
                assert status < 300, answer
                done[kind] += 1
                if time.monotonic() > end:
                    break
        return done

    with started(path, options) as server, ThreadPoolExecutor(4) as pool:
        end = time.monotonic() + 60 * options.minutes
        rows = []
        running = [pool.submit(work, seed) for seed in range(4)]
        for step in range(1, 11):
            sizes = []
            for _ in range(20):
                time.sleep(60 * options.minutes / 200)
                sizes.append(megabytes(server.process.pid))
            rows.append((f"{options.minutes * step / 10:g}", int(np.median(sizes))))
        done = sum((future.result() for future in running), Counter())
    served = ", ".join(f"{count:,} {kind}" for kind, count in done.most_common())
    markdown(f"Memory while serving {served}", ["minute", "MB"], rows)
    middle, last = (np.mean([size for _, size in span]) for span in (rows[4:7], rows[7:]))
    report(
        "the last three tenths against the three before", 100 * (last / middle - 1), "%", at_most=2
    )


def kills(path, data, options):
    """Report the events that are lost or stored twice when the server is killed."""
    promised, lost, twice = killed_under_load(path, data.items[0], options.kills, *options.serving)
    report(
        f"lost in {options.kills} SIGKILLs, of {promised:,} events acknowledged", lost, at_most=0
    )
    report("  stored twice, though each in doubt was retried", twice, at_most=0)


def main():
    parts = {part.__name__: part for part in (latency, long_histories, throughput, memory, kills)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"Some of {', '.join(parts)}. By default, all.")
    parser.add_argument("--model", help="A model file. By default, one is fitted.")
    parser.add_argument("--workers")
    parser.add_argument("--seconds", type=int, default=20, help="Of the throughput test.")
    parser.add_argument("--minutes", type=float, default=10, help="Of the memory test.")
    parser.add_argument("--kills", type=int, default=20)
    options = parser.parse_args()
    options.serving = ["--workers", options.workers] if options.workers else []
    chosen = [parts[name] for name in options.parts or parts]
    with tempfile.TemporaryDirectory() as folder:
        for part in chosen:
            name = "ml-small-lean" if part is long_histories else "ml-1m-lean"
            model = Path(options.model or Path(folder, f"{name}.kgm"))
            if not options.model and not model.exists():
                command("fit", "--dataset", dataset(name), "-o", model)()
            data = km.load(model).data
            # Copies in one folder would share a store.
            own_folder = Path(folder, part.__name__)
            own_folder.mkdir()
            part(Path(shutil.copy(model, own_folder)), data, options)


if __name__ == "__main__":
    main()
