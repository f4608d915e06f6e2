"""A server on a free loopback port, and a Chromium that contacts no other host."""

import shutil
import socket
from contextlib import contextmanager
from threading import Thread

import uvicorn
from playwright.sync_api import expect, sync_playwright

from kgmotif.web.app import create_app

CHROMIUM = shutil.which("chromium")
PHONE = {"width": 360, "height": 740}
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def serving(live):
    """Gives the address."""
    server = uvicorn.Server(uvicorn.Config(create_app(live), log_level="warning", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def chromium():
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS) as browser,
    ):
        yield browser


def expect_list(page, table):
    expect(page.locator(".row:not(.asked) bdi")).to_have_text(table["label"].to_list())
