import json
import logging
import re
import threading
import traceback
from base64 import b64encode
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, quote, urlsplit

import pyoxigraph as ox
import pytest

import kgmotif as km
from kgmotif.cli import run
from kgmotif.cli.data_options import GraphOptions
from kgmotif.errors import InputError, LimitError, UnknownIdError
from kgmotif.io.rdf import connection
from tests.rdf_helpers import EX, WIKIDATA, facts_of, store_of

GRAPH = "".join(
    f':n{n} a :A; :p {n}, "a\\t\\n{n}"@en, true; :q [ :r :m{n}, :m{n + 1} ] .' for n in range(4)
)
PASSWORD = "hush/é@9"
BASIC = "Basic " + b64encode(f"ann:{PASSWORD}".encode()).decode()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.respond(urlsplit(self.path).query)

    def do_POST(self):
        self.respond(self.rfile.read(int(self.headers["Content-Length"])).decode())

    def respond(self, form):
        server = self.server
        query = parse_qs(form)["query"][0]
        server.agents.add(self.headers["User-Agent"])
        server.logins.append(self.headers["Authorization"])
        if server.is_silent:
            server.released.wait()
        elif server.failures:
            self.reply(*server.failures.pop(0))
        elif server.moved_to and not self.path.startswith("/moved"):
            self.reply(307, {"Location": f"{server.moved_to}/moved{self.path}"})
        else:
            is_graph = "turtle" in self.headers["Accept"] and "json" in server.media_type
            media_type = "text/turtle" if is_graph else server.media_type
            headers = {"Content-Type": media_type} | server.headers_for(query)
            self.reply(server.status, headers, self.answer(query)[: server.length])

    def answer(self, query):
        server = self.server
        solutions = server.store.query(server.rewritten(query))
        if isinstance(solutions, ox.QueryTriples):
            return solutions.serialize(format=ox.RdfFormat.N_TRIPLES).decode()
        if "xml" in server.media_type:
            return solutions.serialize(format=ox.QueryResultsFormat.XML).decode()
        reply = json.loads(solutions.serialize(format=ox.QueryResultsFormat.JSON))
        rows = reply["results"]["bindings"] = reply["results"]["bindings"][: server.cap]
        labels = {}
        for term in (term for row in rows for term in row.values()):
            if term["type"] == "bnode" and server.relabels:
                term["value"] = labels.setdefault(term["value"], f"any label://{len(labels)}")
        return json.dumps(reply)

    def reply(self, status, headers, content=""):
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content.encode())

    def log_message(self, *arguments):
        pass


class Server(HTTPServer):
    store = store_of(GRAPH)
    media_type = "application/sparql-results+json; charset=utf-8"
    status = 200
    cap = length = moved_to = None
    relabels = is_silent = False

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.root}/q?a=b"
        self.secret_url = self.url.replace("//", f"//ann:{quote(PASSWORD, safe='')}@")
        self.released = threading.Event()
        self.failures = []
        self.logins = []
        self.agents = set()

    def rewritten(self, query):
        return query

    def headers_for(self, query):
        return {}


@pytest.fixture
def start_server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ExitStack() as stack:

        def start():
            server = stack.enter_context(Server())
            threading.Thread(target=server.serve_forever, args=[0.01]).start()
            stack.callback(server.shutdown)
            stack.callback(server.released.set)
            return server

        yield start


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr(connection.time, "sleep", waits.append)
    return waits


@pytest.mark.parametrize(
    "settings",
    [
        {"relabels": True},
        {"cap": 12, "relabels": True},
        {"cap": 5},
        {"cap": 1},
        {"media_type": "application/sparql-results+xml"},
        {"headers_for": lambda query: {"X-SQL-State": "00000"}},
    ],
)
def test_an_endpoint_gives_the_graph_of_its_file(server, turtle, settings):
    vars(server).update(settings)
    assert GraphOptions().read_graph([server.url]).triples().equals(turtle(GRAPH).triples())


@pytest.mark.parametrize("syntax", ["json", "xml"])
def test_a_triple_as_an_object_is_left_out_as_in_a_file(server, turtle, syntax):
    text = ':a :p <<( :b :q [] )>>, "", :c .'
    server.store = store_of(text)
    server.media_type = f"application/sparql-results+{syntax}"
    assert km.Graph.read(server.url).triples().equals(turtle(text).triples())


def partial_if(word):
    headers = {"X-SQL-State": "S1TAT", "X-SQL-Message": "RC...: Returning incomplete results"}
    return {"headers_for": lambda query: headers if word in query else {}}


def rewriting(old, new):
    return {"rewritten": lambda query: query.replace(old, new)}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cap": 5, "relabels": True}, "renames blank nodes"),
        ({"cap": 5} | rewriting("OFFSET 10", "OFFSET 99"), "counts 16 triples but gave 10"),
        ({"cap": 5} | rewriting("OFFSET 10", "OFFSET 9"), "counts 16 triples but gave 15"),
        ({"cap": 5} | rewriting("OFFSET", "#"), "counts 16 triples but gave more"),
        (rewriting("COUNT(*)", "COUNT(*) - 6"), "counts 10 triples but gave more"),
        ({"cap": 5} | rewriting("COUNT(*)", "5"), "counts 5 triples but gave more"),
        (rewriting("COUNT(*)", "0"), "counts 0 triples but gave more"),
        (partial_if("COUNT"), "only part of an answer .S1TAT RC...: Returning incomplete"),
        (partial_if("OFFSET"), "only part of an answer"),
        ({"status": 206}, "only part of an answer"),
        ({"status": 503}, "answered 503"),
        ({"media_type": "text/html"}, "sent text/html"),
        ({"length": 40}, "a broken reply"),
        ({"length": 150, "media_type": "application/sparql-results+xml"}, "a broken reply"),
        (rewriting("SELECT ?s ?p ?o", "SELECT ?s ?p"), "a broken reply"),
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


@pytest.mark.parametrize(
    ("media_type", "content", "explanation"),
    [
        ("text/plain", "Error 42:\n  too\x1b costly.", r"Request: Error 42: too\x1b costly. "),
        ("text/html", "<head><style>a{}</style></head><p>A &lt; B</p>", "Request: A < B. "),
        ("text/plain", "long " * 100_000, " [...]. "),
    ],
    ids=["text", "page", "long"],
)
def test_an_error_quotes_the_endpoints_explanation(server, media_type, content, explanation):
    server.failures = [(400, {"Content-Type": media_type}, content[:70_000])]
    with pytest.raises(InputError) as caught:
        km.Graph.read(server.url)
    assert explanation in str(caught.value)
    assert len(str(caught.value)) < 600


def test_it_waits_as_long_as_it_is_asked_to(server, waits, turtle):
    now = {"Date": "Sun, 06 Nov 1994 08:49:37 GMT"}
    server.failures = [
        (429, {}),
        (429, {"Retry-After": "soon"}),
        (429, {"Retry-After": "7"}),
        (503, now | {"Retry-After": "Sun, 06 Nov 1994 08:50:07 GMT"}),
        (503, now | {"Retry-After": "Sun Nov  6 08:49:40 1994"}),
        (503, {"Retry-After": "Sun, 06 Nov 1994 08:50:07 GMT"}),
    ]
    assert km.Graph.read(server.url).triples().equals(turtle(GRAPH).triples())
    assert waits == [1, 2, 7, 30, 3, 0]


@pytest.mark.parametrize(("wish", "expected"), [("86400", []), ("200", [200]), ("0", [0] * 7)])
def test_waiting_for_a_busy_endpoint_ends(server, waits, wish, expected):
    server.failures = [(429, {"Retry-After": wish})] * 100
    with pytest.raises(InputError, match=f"asks for a wait of {int(wish):,} s"):
        km.Graph.read(server.url)
    assert waits == expected


def test_a_login_follows_a_redirect_to_its_own_server_only(server, start_server):
    server.moved_to = server.root
    km.Graph.read(server.secret_url)
    assert set(server.logins) == {BASIC}
    other = start_server()
    server.moved_to = other.root
    km.Graph.read(server.secret_url)
    other.failures = [(401, {"WWW-Authenticate": 'Digest realm="a", nonce="b"'})]
    with pytest.raises(InputError, match="401"):
        km.Graph.read(server.secret_url)
    assert set(other.logins) == {None}


def test_a_refused_login_does_not_read_what_strangers_may(server):
    server.failures = [(401, {})]
    with pytest.raises(InputError, match="Give a valid login"):
        km.Graph.read(server.secret_url)


def told_by(url, **options):
    """All that a failure shows, with every error that led to it."""
    with pytest.raises(km.KgmotifError) as caught:
        km.Graph.read(url, **options)
    assert caught.value.__context__ is None
    return "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    "settings",
    [
        {"failures": [(401, {}, f"{PASSWORD} {quote(PASSWORD, safe='')} {BASIC} hush2")] * 2},
        {"failures": [(429, {"Retry-After": "0"})] * 9},
        {"failures": [(307, {"Location": "http://ann:hush2@127.0.0.1/"})]},
        {"media_type": "text/html"},
        {"length": 40},
        {"cap": 5, "relabels": True},
        partial_if("COUNT"),
        {},
    ],
)
def test_no_failure_shows_a_password(server, settings, caplog):
    caplog.set_level(logging.DEBUG)
    vars(server).update(settings)
    url = server.secret_url + "&api_key=hush2"
    told = told_by(url, max_triples=28 if settings else 1) + caplog.text + repr(km.Endpoint(url))
    assert server.url in told
    assert "hush" not in told
    assert BASIC[6:] not in told


@pytest.mark.parametrize(
    "password", ["hush/x", "12/hush", "1#hush", "hush?a=b", "a@b/hush", "[hush"]
)
def test_a_password_that_needs_encoding_is_refused_unseen(server, password):
    told = told_by(server.url.replace("//", f"//ann:{password}@"))
    assert "%2F for /" in told
    assert "hush" not in told
    assert not server.logins


def test_commands_neither_print_nor_save_a_password(server, write, tmp_path, capsys):
    url = server.url.replace("//", "//ann:a@hush@") + "&token=hush&from=ann@example.org"
    events = write("events.csv", "user,item\nu,n0\nu,n1\nv,n1\nv,n2\n")
    data = ["--graph", url, "--interactions", str(events)]
    server.store = store_of(GRAPH + ":n0 :r :b . :n1 :r :b . :n2 :r :c . :n3 :r :c .")
    for words in (
        ["inspect", "--graph", url],
        ["inspect", *data, "--save-description", str(tmp_path / "saved.toml")],
        ["mine", url],
        ["mine", "ann:hush@127.0.0.1/q"],
        ["inspect", "--dataset", "http://ann:hush@127.0.0.1/q"],
        [
            "mine",
            url,
            "--start",
            "A",
            "--end",
            "p",
            "--min-count",
            "2",
            "-o",
            str(tmp_path / "report.html"),
        ],
        ["fit", *data, "--model", "popularity", "-o", str(tmp_path / "model.kgm")],
    ):
        with pytest.raises(SystemExit):
            run(words)
    told = "".join(capsys.readouterr())
    assert f"--graph '{server.url}" in told
    assert f"kgmotif mine '{server.url}" in told
    assert "hush" not in told
    assert server.url in (tmp_path / "saved.toml").read_text()
    for name in ("saved.toml", "report.html", "model.kgm"):
        assert b"hush" not in (tmp_path / name).read_bytes()


FILMS = """
:Short rdfs:subClassOf :Film . :Film rdfs:label "motion picture"@en .
:directed owl:inverseOf :by . :by rdfs:label "made by"@en .
:f1 a :Film; :by :joel; :award [ :year 1997 ]; rdfs:label "Fargo"@en, "Фарго"@ru .
:f2 a :Short; :genre :Crime . :f3 a :Film; :by :joel .
:joel a :Person; rdfs:label "Joel"; :directed :f2; :born :Minnesota . :Minnesota :in :USA .
:Crime :name "Crime film" . :book a :Book; :genre :Crime .
"""
CONSTRUCT = f"# Films\nPREFIX ex: <{EX}>\nCONSTRUCT WHERE {{ ?film a ex:Film; ex:by ?who }}"


@pytest.mark.parametrize("name", [f"{EX}Film", f"<{EX}Film>", "Film", ":Film", "motion picture"])
def test_a_slice_by_class_has_the_patterns_of_the_whole(server, turtle, name):
    server.store = store_of(FILMS)
    graph = km.Graph.read(km.Endpoint(server.url, slice_class=name))
    found, expected = (
        {(p.text, p.count) for p in km.mine(each, km.Query("Film"), min_count=1, method="all")}
        for each in (graph, turtle(FILMS))
    )
    assert found == expected
    assert {f"{EX}book", f"{EX}Minnesota"}.isdisjoint(graph.nodes.text)


def test_a_deeper_slice_goes_forwards(server):
    server.store = store_of(FILMS)
    server.cap = 4
    graph = GraphOptions(slice_class="Short", slice_depth=2).read_graph([server.url])
    assert facts_of(graph) == ["f2 genre Crime film", "joel born Minnesota", "joel directed f2"]


def test_a_slice_of_wikidata(server, turtle):
    text = f"""{WIKIDATA}
    wd:Q1 wdt:P31 wd:Q7; wdt:P69 wd:Q10; p:P69 s:1 . s:1 ps:P69 wd:Q10; pq:P512 wd:Q20 .
    wd:Q7 wdt:P279 wd:Q5 . wd:Q5 rdfs:label "human"@en . wd:Q20 rdfs:label "PhD"@mul .
    wd:P69 rdfs:label "educated at"@en . wd:P512 rdfs:label "degree"@en .
    """
    server.store = store_of(text + "wd:Q2 wdt:P31 wd:Q8; wdt:P69 wd:Q10 .")
    for name in ("human", "wd:Q5"):
        graph = km.Graph.read(km.Endpoint(server.url, slice_class=name))
        assert facts_of(graph) == facts_of(turtle(text))
        assert graph.vocabulary.labels == turtle(text).vocabulary.labels


def test_a_slice_that_cannot_be_made(server):
    server.store = store_of(FILMS + "<http://other.org/x> a <http://other.org/Book> .")
    for name, error, message in [
        ('Fi"lm } #', UnknownIdError, "has no class"),
        ("Book", UnknownIdError, "could be"),
        (f"{EX}Nothing", InputError, "has no members"),
        (f"{EX}a> . <b", InputError, "is not an IRI"),
        ("Film", LimitError, "over the limit of 8"),
    ]:
        with pytest.raises(error, match=message):
            km.Graph.read(km.Endpoint(server.url, slice_class=name), max_triples=8)


@pytest.mark.parametrize("padding", ["", " " * 10_000], ids=["GET", "POST"])
def test_a_token_and_a_query_follow_a_redirect_but_the_token_stays_home(start_server, padding):
    server = start_server()
    other = start_server()
    server.store = other.store = store_of(FILMS)
    endpoint = km.Endpoint(server.url, construct=CONSTRUCT + padding, token="hush")
    for place in (None, server.root, other.root):
        server.moved_to = place
        graph = km.Graph.read(endpoint)
        assert facts_of(graph) == ["f1 by joel", "f3 by joel"]
        assert graph.schema.find_class("ex:Film") >= 0
    assert set(server.logins) == {"Bearer hush"}
    assert other.logins == [None]
    server.failures = [(401, {}, "Bearer hush has expired")]
    assert "hush" not in told_by(endpoint) + repr(endpoint)
    assert "hush" not in told_by(km.Endpoint(server.url, token="hush\nHost: x"))


@pytest.mark.parametrize(
    ("query", "settings", "message"),
    [
        ("SELECT * { ?s ?p ?o }", {}, "must be a CONSTRUCT"),
        ("# CONSTRUCT\nCLEAR ALL", {}, "must be a CONSTRUCT"),
        ("CONSTRUCT WHERE { ?s <urn:none> ?o }", {}, "matches nothing"),
        (CONSTRUCT, {"headers_for": lambda _: {"X-SPARQL-MaxRows": "2"}}, "short at 2 rows"),
        (CONSTRUCT, {"headers_for": lambda _: {"Content-Length": "9999"}}, "IncompleteRead"),
        (CONSTRUCT, partial_if("CONSTRUCT"), "only part of an answer"),
        (CONSTRUCT, {"length": 40}, "a broken reply"),
        (CONSTRUCT, {"media_type": "text/html"}, "sent text/html"),
        ("CONSTRUCT WHERE { ?s ?p ?o }", {}, "over the limit of 10"),
    ],
)
def test_a_query_gives_a_whole_graph_or_an_error(server, query, settings, message):
    vars(server).update(settings, store=store_of(FILMS))
    assert message in told_by(km.Endpoint(server.url, construct=query), max_triples=10)


def test_commands_take_a_token_from_the_environment(server, write, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "hush")
    server.store = store_of(FILMS)
    query = str(write("films.rq", CONSTRUCT))
    source = [server.url, "--construct", query, "--contact", "ann@example.org", "--token-env"]
    report = tmp_path / "report.html"
    for words, fails in [
        (["inspect", *source, "MY_TOKEN"], False),
        (["mine", *source, "MY_TOKEN", "--start=Film", "--min-count=2", f"-o{report}"], False),
        (["inspect", *source, "hush"], True),
        (["inspect", f"{server.root}/second", *source, "MY_TOKEN"], True),
    ]:
        with pytest.raises(SystemExit) as stop:
            run(words)
        assert bool(stop.value.code) == fails
    told = "".join(capsys.readouterr())
    assert "--token-env MY_TOKEN" in told
    assert "hush" not in told + report.read_text()
    assert server.logins == ["Bearer hush"] * 2
    (agent,) = server.agents
    assert re.fullmatch(r"kgmotif/\d\S* \(ann@example.org\) \S+", agent)
