"""Reads from a real Virtuoso that has the limits of its default configuration."""

import shutil
import socket
import subprocess
from types import SimpleNamespace

import pytest

import kgmotif as km
from kgmotif.errors import InputError
from tests.rdf_helpers import EX, HEADER, facts_of

# It sorts at most 10,000 rows under a LIMIT without being told to.
CONFIGURATION = """
[Database]
DatabaseFile = virtuoso.db
[Parameters]
ServerPort = 127.0.0.1:{sql_port}
DisableUnixSocket = 1
DirsAllowed = .
NumberOfBuffers = 10000
[HTTPServer]
ServerPort = 127.0.0.1:{http_port}
ServerThreads = 10
[URIQA]
DefaultHost = localhost:8890
[SPARQL]
ResultSetMaxRows = 10000
MaxQueryCostEstimationTime = 400
MaxQueryExecutionTime = 60
"""
VALUES = r"""
:x :text "é\t\n\"\\😀"@en-GB, "é"@fr, "", "a", "a"^^xsd:string, "nodeID://b1", "x"^^:own ;
   :double 1.23456789012e0, 1.23456789013e0, 1234567.5e0 ; :float "1.2345678"^^xsd:float ;
   :decimal 123456789.125 ; :int "007"^^xsd:int ; :flag true, false ; :link <http://example.org/é> ;
   :day "2020-01-02"^^xsd:date ; :time "2020-01-02T03:04:05.120+05:30"^^xsd:dateTime .
"""
# Either kind of triple fills more than a reply, and each blank node is in both of its replies.
LARGE = "".join(f':n{n} :p {n}, "{n}"@en; :q [ :r {n} ] .\n' for n in range(5_100))
# So many labels are asked for by POST.
FILMS = "".join(f':f{n} a :Short; :by :d{n} . :d{n} rdfs:label "D{n}"@en . ' for n in range(200))
FILMS += """:Short rdfs:subClassOf :Film . :Film rdfs:label "motion picture"@en .
:fargo a :Film; :by :joel; :award [ :year 1997 ] . :ann :likes :fargo ."""
GRAPHS = {"values": VALUES, "large": LARGE + ":x :flag true .", "films": FILMS}


def free_ports():
    with (
        socket.create_server(("127.0.0.1", 0)) as sql,
        socket.create_server(("127.0.0.1", 0)) as http,
    ):
        return SimpleNamespace(sql=sql.getsockname()[1], http=http.getsockname()[1])


@pytest.fixture(scope="module")
def virtuoso(tmp_path_factory):
    """The host and port of a new server."""
    client = shutil.which("isql-vt")
    if not client or not shutil.which("virtuoso-t"):
        pytest.skip("Virtuoso is not installed (Debian's virtuoso-opensource-7-bin)")
    folder = tmp_path_factory.mktemp("virtuoso")
    ports = free_ports()
    configuration = CONFIGURATION.format(sql_port=ports.sql, http_port=ports.http)
    (folder / "virtuoso.ini").write_text(configuration)
    with (
        pytest.MonkeyPatch.context() as patch,
        subprocess.Popen(
            ["virtuoso-t", "+foreground"], cwd=folder, stderr=subprocess.PIPE
        ) as server,
    ):
        patch.setenv("no_proxy", "127.0.0.1")
        try:
            assert any(b"Server online" in line for line in server.stderr)
            for name, text in GRAPHS.items():
                (folder / name).write_text(HEADER + text, encoding="utf-8")
                load = f"exec=DB.DBA.TTLP(file_to_string_output('{name}'), '', 'urn:{name}')"
                subprocess.run([client, f"127.0.0.1:{ports.sql}", "dba", "dba", load], check=True)
            yield f"127.0.0.1:{ports.http}"
        finally:
            server.kill()


def test_it_gives_the_graph_of_its_files_and_nothing_about_itself(virtuoso, turtle):
    graph = km.Graph.read(f"http://{virtuoso}/sparql", bins=0)
    assert graph.triples().equals(turtle(VALUES + LARGE + FILMS, bins=0).triples())


def test_a_login_and_one_named_graph(virtuoso, turtle):
    place = f"{virtuoso}/sparql-auth?default-graph-uri=urn:values"
    graph = km.Graph.read(f"http://dba:dba@{place}", bins=0)
    assert graph.triples().equals(turtle(VALUES, bins=0).triples())
    with pytest.raises(InputError, match="401"):
        km.Graph.read(f"http://dba:wrong@{place}")


def test_its_explanation_is_passed_on(virtuoso):
    with pytest.raises(InputError, match=r"Virtuoso \w+ Error .*syntax error"):
        km.Graph.read(f"http://{virtuoso}/sparql?default-graph-uri=not%3Ean%20IRI")


def test_a_slice_by_class(virtuoso, turtle):
    for name in ("Film", "motion picture"):
        endpoint = km.Endpoint(f"http://dba:dba@{virtuoso}/sparql-auth", slice_class=name)
        assert facts_of(km.Graph.read(endpoint)) == facts_of(turtle(FILMS))


def test_a_query_of_ones_own_is_never_cut_short_in_silence(virtuoso):
    def read(pattern):
        query = f"PREFIX : <{EX}> CONSTRUCT {{ {pattern} }} WHERE {{ {pattern} }}"
        return km.Graph.read(km.Endpoint(f"http://{virtuoso}/sparql", construct=query), bins=0)

    assert len(read("?s :by ?o")) == 201
    with pytest.raises(InputError, match="cut its answer short"):
        read("?s :p ?o")
