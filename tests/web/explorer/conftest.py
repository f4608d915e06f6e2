from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

import kgmotif as km
from tests.web.explorer.browser import CHROMIUM, chromium, serving

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("there is no chromium on PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def site(taste, tmp_path_factory):
    with km.Live(taste, tmp_path_factory.mktemp("site") / "store") as live, serving(live) as site:
        yield site


@pytest.fixture
def page(browser):
    """Fails on a script's error, a breach of the content policy, or a missing file."""
    with browser.new_page(viewport={"width": 1366, "height": 650}) as page:
        problems = []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: problems.append(message.text))
        yield page
    assert not problems


@pytest.fixture
def site_of(tmp_path, page):
    """Serves a model with a store of its own, for as long as the page may ask for anything."""
    with ExitStack() as stack:

        def site_of(model):
            live = stack.enter_context(km.Live(model, tmp_path / "store"))
            return stack.enter_context(serving(live))

        yield site_of
        page.close()
