import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pyoxigraph as ox
import pytest

import kgmotif as km
from kgmotif.cli.data_options import GraphOptions
from kgmotif.errors import InputError, LimitError
from tests.rdf_helpers import store_of

GRAPH = "".join(
    f':n{n} a :A; :p {n}, "a\\t\\n{n}"@en, true; :q [ :r :m{n}, :m{n + 1} ] .' for n in range(4)
)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, query = self.server, parse_qs(urlsplit(self.path).query)["query"][0]
        if server.is_silent:
            server.released.wait()
            return
        solutions = (
            store_of("").query(query) if server.is_empty(query) else server.store.query(query)
        )
        reply, labels = json.loads(solutions.serialize(format=ox.QueryResultsFormat.JSON)), {}
        rows = reply["results"]["bindings"] = reply["results"]["bindings"][: server.cap]
        for term in (term for row in rows for term in row.values()):
            if term["type"] == "bnode" and server.relabels:
                term["value"] = labels.setdefault(term["value"], f"b{len(labels)}")
        self.send_response(server.status)
        self.send_header("Content-Type", server.media_type)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode()[: server.length])

    def log_message(self, *arguments):
        pass


class Server(HTTPServer):
    store, cap, length, status, relabels, is_silent = store_of(GRAPH), None, None, 200, False, False
    media_type = "application/sparql-results+json; charset=utf-8"

    def is_empty(self, query):
        return False


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Server(("127.0.0.1", 0), Handler) as server:
        server.url, server.released = (
            f"http://127.0.0.1:{server.server_port}/q?a=b",
            threading.Event(),
        )
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.released.set()
        server.shutdown()


@pytest.mark.parametrize(("cap", "relabels"), [(None, True), (12, True), (5, False), (1, False)])
def test_an_endpoint_gives_the_graph_of_its_file(server, turtle, cap, relabels):
    server.cap, server.relabels = cap, relabels
    assert GraphOptions().read_graph([server.url]).triples().equals(turtle(GRAPH).triples())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cap": 5, "relabels": True}, "renames blank nodes"),
        (
            {"cap": 5, "is_empty": lambda query: "OFFSET 10" in query},
            "counts 16 triples but gave 10",
        ),
        ({"status": 503}, "answered 503"),
        ({"media_type": "text/html"}, "sent text/html"),
        ({"length": 40}, "a broken reply"),
    ],
)
def test_part_of_a_graph_never_passes_for_the_whole(server, settings, message):
    vars(server).update(settings)
    with pytest.raises(InputError, match=message):
        km.Graph.read(server.url)


def test_size_and_waiting_are_limited(server):
    with pytest.raises(LimitError, match="holds 28 triples"):
        km.Graph.read(server.url, max_triples=27)
    with pytest.raises(LimitError, match="--max-triples"):
        GraphOptions(max_triples=27).read_graph([server.url])
    server.is_silent = True
    with pytest.raises(InputError, match=r"no reply in 0\.05 seconds"):
        km.Graph.read(km.Endpoint(server.url, timeout=0.05))
