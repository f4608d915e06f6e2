"""Downloads, from a server on the loopback address."""

import io
import json
import socket
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import kgmotif as km
from kgmotif.io.datasets import download, listing

FILES = {
    "ml-10M100K/ratings.dat": "1::1::5::900000000\n2::2::4::900000001\n",
    "ml-10M100K/movies.dat": "1::One (1995)::Drama\n2::Two (1996)::Drama\n",
}


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_response(self.server.status)
        self.send_header("Content-Length", len(self.server.content) + self.server.withheld)
        self.end_headers()
        self.wfile.write(self.server.content)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """It takes the publisher's place, so that no test can reach the real one."""
    with HTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.asked, server.content, server.status, server.withheld = [], zipped(FILES), 200, 0
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "*")
        for name, listed in listing.DATASETS.items():
            address = f"{server.url}/{listed.address.rpartition('/')[2]}"
            monkeypatch.setitem(listing.DATASETS, name, listed._replace(address=address))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("KGMOTIF_CACHE", str(tmp_path / "deep/cache"))
    return tmp_path / "deep/cache"


def test_nothing_is_downloaded_unasked(kgmotif, server, cache):
    table = kgmotif("datasets")
    assert all(word in table for word in ("ml-latest-small", "research only", "TMDB", str(cache)))
    assert "datasets --download ml-10m" in kgmotif("inspect --dataset ml-10m", fails=True)
    assert server.asked == []
    assert not cache.exists()


def test_a_download_is_cached_and_used_by_its_name(kgmotif, server, cache):
    assert "research only" in kgmotif("datasets --download ml-10m", notes=True)
    assert km.download_dataset("ml-10m") == cache / "ml-10m"
    assert json.loads(kgmotif("inspect --dataset ml-10m --format jsonl"))["events"] == 2
    assert server.asked == ["/ml-10m.zip"]
    assert [each.name for each in cache.iterdir()] == ["ml-10m"]
    rows = map(json.loads, kgmotif("datasets --format jsonl").splitlines())
    assert [row["folder"] for row in rows if row["folder"]] == [str(cache / "ml-10m")]


def test_a_folder_of_the_same_name_comes_first(kgmotif, server, tmp_path):
    kgmotif(f"datasets --download ml-10m --mirror {server.url}/copies/")
    assert server.asked == ["/copies/ml-10m.zip"]
    (tmp_path / "ml-10m").mkdir()
    assert "not a folder of MovieLens" in kgmotif("inspect --dataset ml-10m", fails=True)


def test_names_cannot_lead_out_of_the_cache(kgmotif, server, cache, tmp_path):
    link = zipfile.ZipInfo("ml-10M100K/link")
    link.external_attr = 0o120777 << 16
    outside = {"../../../stray": "x", str(tmp_path / "stray"): "x", link: str(tmp_path)}
    server.content = zipped(FILES | outside)
    kgmotif("datasets --download ml-10m")
    found = [path for path in tmp_path.rglob("*") if path.is_symlink() or path.is_file()]
    assert {path.parent for path in found} == {cache / "ml-10m"}
    assert not any(path.is_symlink() for path in found)


@pytest.mark.parametrize(
    ("fault", "problem"),
    [
        ({"status": 404}, "Cannot download .*Not Found"),
        ({"withheld": 10}, "broke off"),
        ({"withheld": 1 << 40}, "over the limit"),
        ({"content": b"<html>Sign in</html>"}, "not a whole ZIP"),
        ({"content": zipped(FILES)[:60] + b"\0" * 9 + zipped(FILES)[69:]}, "not a whole ZIP"),
        ({"content": zipped({"a.txt": ""})}, "holds no data set"),
        ({"content": zipped(FILES | {"large": "0" * 10**6})}, "over the limit"),
    ],
    ids=range(7),
)
def test_a_failed_download_leaves_nothing(server, cache, monkeypatch, fault, problem):
    monkeypatch.setattr(download, "MAX_BYTES", 10**5)
    vars(server).update(fault)
    with pytest.raises(km.KgmotifError, match=problem):
        km.download_dataset("ml-10m")
    assert list(cache.iterdir()) == []


def test_no_connection(kgmotif):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        mirror = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        error = kgmotif(f"datasets --download ml-1m --mirror {mirror}", fails=True)
    assert "Check the connection" in error


def test_what_cannot_be_downloaded(kgmotif, server, cache):
    assert "Did you mean 'ml-1m'" in kgmotif("datasets --download ML1m", fails=True)
    assert "no public archive" in kgmotif("datasets --download the-movies-dataset", fails=True)
    cache.parent.write_text("A file is in the way.")
    assert "Set KGMOTIF_CACHE" in kgmotif("datasets --download ml-1m", fails=True)
    assert server.asked == []
