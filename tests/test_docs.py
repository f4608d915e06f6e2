"""The examples in the docs run, each page in order in a folder of its own.

- A block whose fence names a file, as in "```csv events.csv", is written to that file.
- A `python` block is executed.
- In an `sh` block, `kgmotif` and `curl` are run. A server lasts to the end of its block, on a free
  port. Of `make` and `python`, only the target or the script is looked for.
- A `console` block holds `kgmotif` commands that need the network, which are only parsed.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
import typer

from benchmarks.dask_processes import dask_processes
from kgmotif.cli import app, run

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
README = ROOT / "README.md"
DOCS = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [README, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md", *DOCS]
COMMANDS = typer.main.get_command(app).commands
# The README's commands read the files of the page that it sends the reader to.
FILES_FROM = {README: ROOT / "docs/start/own-data.md"}
# These install things, or start Dask on a network. The tests start their own Dask on loopback.
NOT_RUN = {"pip", "export", "source", "dask"}
QUICK = {"commands.md", "formats.md", "mining.md", "rdf.md", "benchmarks.md", "timings.md"}


def blocks_of(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def with_examples(pages):
    for page in pages:
        if any(language in ("python", "sh") for language, _, _ in blocks_of(page)):
            marks = [] if page.name in QUICK else [pytest.mark.slow]
            yield pytest.param(page, id=page.name, marks=marks)


@pytest.mark.parametrize("page", list(with_examples(PAGES)))
def test_examples_run(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    if page in FILES_FROM:
        for _, file_name, code in blocks_of(FILES_FROM[page]):
            if file_name:
                Path(file_name).write_text(code)
    namespace = {"__name__": "example"}
    for language, file_name, code in blocks_of(page):
        if re.search(r'\$KGMOTIF_DATA|\["KGMOTIF_DATA"\]', code):
            request.getfixturevalue("real_data")
        if "$SCHEDULER" in code:
            monkeypatch.setenv("SCHEDULER", request.getfixturevalue("scheduler"))
        if file_name:
            Path(file_name).write_text(code)
        elif language == "python":
            exec(compile(code, str(page), "exec"), namespace)
        elif language == "sh":
            run_commands(code)
        elif language == "console":
            for _prompt, _program, name, *arguments in commands_in(code):
                COMMANDS[name].make_context(name, arguments)


@pytest.fixture
def scheduler(tmp_path_factory):
    with dask_processes(tmp_path_factory.mktemp("dask"), 1) as (address, _):
        yield address


def commands_in(code):
    """The words of each command, without any settings of variables before it."""
    for line in code.replace("\\\n", " ").splitlines():
        line = re.sub(r"^([A-Z_]+=\S+ )+", "", line)
        if words := shlex.split(os.path.expandvars(line), comments=True):
            yield words


def run_commands(code):
    with ExitStack() as servers:
        for program, *arguments in commands_in(code):
            if program == "kgmotif" and {"serve", "--serve"} & set(arguments):
                host = servers.enter_context(serving(arguments))
            elif program == "kgmotif":
                with pytest.raises(SystemExit) as stop:
                    run(arguments)
                assert not stop.value.code, arguments
            elif program == "curl":
                curl([word.replace("localhost:8000", host) for word in arguments])
            elif program == "make":
                assert f"\n{arguments[0]}:" in (ROOT / "Makefile").read_text()
            elif program in ("python", "pytest"):
                assert (ROOT / arguments[0]).exists()
            else:
                assert program in NOT_RUN


@contextmanager
def serving(arguments):
    """Start a command that serves, and give its host and port."""
    arguments = [word for word in arguments if word not in ("--port", "8000")]
    line = [sys.executable, "-m", "kgmotif", *arguments, "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as server:
        try:
            addresses = (re.search(rb"http://(127\.0\.0\.1:\d+)", note) for note in server.stderr)
            address = next(filter(None, addresses), None)
            assert address, f"{arguments} did not start"
            yield address[1].decode()
        finally:
            server.terminate()
            server.communicate(timeout=60)


def curl(arguments):
    if not shutil.which("curl"):
        pytest.skip("curl is not installed")
    options = ["--silent", "--show-error", "--fail", "--noproxy", "*", "--max-time", "120"]
    subprocess.run(["curl", *options, *arguments], check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_example_is_in_a_block_that_is_not_run(page):
    for language, _, code in blocks_of(page):
        if language not in ("python", "sh", "console"):
            assert not re.search(r"^(\$ )?(kgmotif |km\.|python |make )", code, re.MULTILINE), code


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchors_of(target).count(anchor) == 1, f"{file}#{anchor}"


def prose_of(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_links_to_every_page():
    table = prose_of(README).partition("\n## Docs\n")[2]
    assert [page for page in DOCS if f"({page.relative_to(ROOT).as_posix()})" not in table] == []


def test_the_files_that_contributing_names_exist():
    text = prose_of(ROOT / "CONTRIBUTING.md")
    paths = re.findall(r"`([\w/]+(?:/|\.pyi?|\.toml|\.txt))`", text)
    assert paths
    homes = [ROOT, ROOT / "src/kgmotif"]
    assert [path for path in paths if not any((home / path).exists() for home in homes)] == []


def test_contributing_lists_the_layers_in_the_order_that_is_checked():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    layers = settings["tool"]["importlinter"]["contracts"][0]["layers"]
    packages = [layer for layer in reversed(layers) if (ROOT / "src/kgmotif" / layer).is_dir()]
    section = prose_of(ROOT / "CONTRIBUTING.md").partition("\n## The layers\n")[2]
    table = section.partition("\n|")[2].partition("\n\n")[0]
    assert re.findall(r"`(\w+)/`", table) == packages


def test_the_page_of_commands_lists_each():
    page = prose_of(ROOT / "docs/reference/commands.md")
    assert re.findall(r"^\| `(\w+)`", page, re.MULTILINE) == list(COMMANDS)


@pytest.mark.slow
def test_the_readme_shows_what_the_demo_prints(capsys):
    """Training differs a little between kinds of processor, so the numbers need only be near."""
    shown = next(code for _, _, code in blocks_of(README) if code.startswith("For user"))
    with pytest.raises(SystemExit):
        run(["demo"])
    number = re.compile(r"-?\d+\.\d+")
    printed = re.search(
        f"({number.pattern})".join(map(re.escape, number.split(shown))), capsys.readouterr().out
    )
    assert printed, "the words differ"
    expected = [float(text) for text in number.findall(shown)]
    assert [float(text) for text in printed.groups()] == pytest.approx(expected, abs=0.05)
