"""The examples in the README and the docs run, each page in order in a folder of its own.

A `python` block is executed. In an `sh` block, lines that start with `kgmotif` are run. A block
whose fence names a file, as in "```csv events.csv", is written to that file.
"""

import os
import re
import shlex
from pathlib import Path

import pytest

from kgmotif.cli import run

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
README, DOCS = ROOT / "README.md", sorted((ROOT / "docs").glob("*.md"))
PAGES = [README, *DOCS]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for language, file_name, code in BLOCK.findall(page.read_text()):
        if language in ("python", "sh") and "KGMOTIF_DATA" in code:
            request.getfixturevalue("real_data")
        if file_name:
            Path(file_name).write_text(code)
        elif language == "python":
            exec(compile(code, str(page), "exec"), namespace)
        elif language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                words = shlex.split(os.path.expandvars(line), comments=True)
                if words[:1] == ["kgmotif"]:
                    with pytest.raises(SystemExit) as stop:
                        run(words[1:])
                    assert not stop.value.code, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors_of(target), f"{file}#{anchor}"


def prose_of(page):
    return BLOCK.sub("", page.read_text())


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_links_to_every_page():
    assert [page.name for page in DOCS if f"(docs/{page.name})" not in README.read_text()] == []


def test_the_readme_shows_what_the_demo_prints(capsys):
    """Training differs a little between kinds of processor, so the numbers need only be near."""
    shown = next(code for kind, _, code in BLOCK.findall(README.read_text()) if kind == "text")
    with pytest.raises(SystemExit):
        run(["demo"])
    number = re.compile(r"-?\d+\.\d+")
    printed = re.search(
        f"({number.pattern})".join(map(re.escape, number.split(shown))), capsys.readouterr().out
    )
    assert printed, "the words differ"
    expected = [float(text) for text in number.findall(shown)]
    assert [float(text) for text in printed.groups()] == pytest.approx(expected, abs=0.05)
