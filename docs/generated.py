"""A Sphinx extension that adds the generated parts of the site to the pages that it reads.

The README gets the site's contents, the API's page the docstrings of what it lists, and the page of
commands their options. So the files themselves stay plain Markdown, which a forge can show.
"""

import re
import shutil
from functools import cache
from inspect import getdoc, isclass
from itertools import groupby
from pathlib import Path

import typer
from pygments.lexers.special import TextLexer

import kgmotif as km
from kgmotif.cli import app as command_line
from kgmotif.evaluation.splits import Split
from kgmotif.explain.results import Explanation, Reason
from kgmotif.features.profile import Profile
from kgmotif.features.profiles import Profiles
from kgmotif.patterns.matches import Matches
from kgmotif.patterns.patterns import Patterns
from kgmotif.patterns.rules.listing import Rules

# These have no name in `kgmotif` itself.
_RESULT_CLASSES = (Explanation, Matches, Patterns, Profile, Profiles, Reason, Rules, Split)
RESULTS = {cls.__name__: cls for cls in _RESULT_CLASSES}


def contents(readme):
    """The sidebar: the pages that the README's table links to, in its order, grouped by folder."""
    table = readme.partition("\n## Docs\n")[2]
    pages = dict.fromkeys(re.findall(r"\]\((docs/\w+/[\w-]+)\.md\)", table))
    groups = groupby(pages, key=lambda page: Path(page).parent.name)
    trees = [toctree(folder.capitalize(), group) for folder, group in groups]
    trees.append(toctree("Project", ["CHANGELOG", "CONTRIBUTING"]))
    return "\n".join(trees)


def toctree(caption, pages):
    return "\n".join(["```{toctree}", f":caption: {caption}", ":hidden:", *pages, "```\n"])


@cache
def listed_members():
    """The names in the tables of the API's page, each with the members that its row lists."""
    page = (Path(__file__).parent / "reference/api.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (`.*?)\|.*\|(.*)\|$", page, re.MULTILINE)
    words = re.compile(r"\w+").findall
    return {name: words(members) for names, members in rows for name in words(names)}


def api_reference():
    lines = ["## Reference", "", "```{eval-rst}"]
    for name, members in listed_members().items():
        if name in RESULTS:
            lines.append(f".. autoclass:: {RESULTS[name].__module__}.{name}")
        elif isclass(getattr(km, name)):
            lines.append(f".. autoclass:: kgmotif.{name}")
        else:
            lines.append(f".. autofunction:: kgmotif.{name}")
        if members:
            lines.append(f"   :members: {', '.join(members)}")
        lines.append("")
    return "\n".join([*lines, "```"])


def is_made_by_kgmotif(cls):
    """Whether users only get such objects, from `read` or as results, and never construct them."""
    return bool(listed_members().get(cls.__name__)) and "Args:" not in getdoc(cls)


def hide_inner_constructors(app, kind, name, thing, options, signature, returned):
    if kind == "class" and is_made_by_kgmotif(thing):
        return "", None
    return None


def hide_unlisted_fields(app, kind, name, thing, options, lines):
    """Drop the `:ivar NAME:` entries, each with its indented lines, of fields that may change."""
    if kind != "class" or not is_made_by_kgmotif(thing):
        return
    listed = listed_members()[thing.__name__]
    entry = re.compile(r"^:ivar (\w+):.*\n(?: .*\n)*", re.MULTILINE)
    text = entry.sub(lambda found: found[0] if found[1] in listed else "", "\n".join([*lines, ""]))
    lines[:] = text.split("\n")


def command_reference():
    commands = typer.main.get_command(command_line).commands
    return "\n".join(command_section(name, command) for name, command in commands.items())


def command_section(name, command):
    """What `--help` says of a command, with a table for each group of its options."""
    context = typer.Context(command, info_name=f"kgmotif {name}")
    usage = command.get_usage(context)
    lines = [f"## {name}", "", as_markdown(command.help), "", "```text", usage, "```"]
    panels = {}
    for parameter in command.params:
        if record := parameter.get_help_record(context):
            panels.setdefault(parameter.rich_help_panel or "Option", []).append(record)
    for panel, records in panels.items():
        lines += ["", f"| {panel} | |", "|---|---|"]
        for flags, meaning in records:
            flags = flags.replace("|", r"\|")
            lines.append(f"| `{flags}` | {as_markdown(' '.join(meaning.split()))} |")
    return "\n".join([*lines, ""])


def as_markdown(text):
    """Plain text with its punctuation escaped, so that it shows as it does in a terminal."""
    return re.sub(r"[^\w\s]|_", r"\\\g<0>", text)


def add_generated_parts(app, page, source):
    if page == "README":
        source[0] += "\n" + contents(source[0])
    elif page == "docs/reference/api":
        source[0] += "\n" + api_reference()
    elif page == "docs/reference/commands":
        source[0] += "\n" + command_reference()
    elif page == "benchmarks/outside/README":
        source[0] = "---\norphan: true\n---\n" + source[0]


def add_index_page(app, error):
    if error is None:
        shutil.copy(app.outdir / "README.html", app.outdir / "index.html")


def setup(app):
    app.add_lexer("csv", TextLexer)
    app.connect("source-read", add_generated_parts)
    app.connect("autodoc-process-signature", hide_inner_constructors)
    app.connect("autodoc-process-docstring", hide_unlisted_fields)
    app.connect("build-finished", add_index_page)
