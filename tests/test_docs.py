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
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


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
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
