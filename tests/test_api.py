"""The public names are those of docs/reference/api.md, and each explains itself."""

import inspect
import re
from dataclasses import dataclass, is_dataclass
from functools import cached_property
from pathlib import Path

import pytest

import kgmotif as km
from kgmotif.evaluation.splits import Split
from kgmotif.explain.results import Explanation, Reason
from kgmotif.features.profile import Profile
from kgmotif.features.profiles import Profiles
from kgmotif.patterns.matches import Matches
from kgmotif.patterns.patterns import Patterns
from kgmotif.patterns.rules.listing import Rules
from kgmotif.recommend.registry import MODELS
from tests.docstrings import faults_of, faults_of_member

RESULTS = [Explanation, Matches, Patterns, Profile, Profiles, Reason, Rules, Split]
PUBLIC = {name: getattr(km, name) for name in km.__all__} | {cls.__name__: cls for cls in RESULTS}


def listed_members():
    page = (Path(__file__).parents[1] / "docs/reference/api.md").read_text()
    rows = re.findall(r"^\| (`.*?)\|.*\|(.*)\|$", page, re.MULTILINE)
    words = re.compile(r"\w+").findall
    return {name: words(members) for names, members in rows for name in words(names)}


def test_the_page_lists_every_name_and_no_other():
    assert listed_members().keys() == PUBLIC.keys()


def test_the_members_on_the_page_exist():
    for name, members in listed_members().items():
        # A field without a default is only annotated.
        bases = getattr(PUBLIC[name], "__mro__", ())
        fields = [field for base in bases for field in inspect.get_annotations(base)]
        assert set(members) <= {*dir(PUBLIC[name]), *fields}, name


@pytest.mark.parametrize("name", MODELS)
def test_a_model_shows_only_its_listed_members_and_its_settings(name, example):
    # Loading is quicker than fitting, and needs no PyTorch.
    released = Path(__file__).parent / f"formats/version-1/{name}.kgm"
    model = km.load(released) if released.exists() else MODELS[name]().fit(example)
    model.recommend("viewer-1")
    listed = listed_members()
    shown = {member for member in dir(model) if not member.startswith("_")}
    assert shown == {
        *listed["Verbs"],
        *listed["Model"],
        *listed[type(model).__name__],
        *model.settings,
    }


@pytest.mark.parametrize("name", PUBLIC)
def test_a_name_and_its_methods_have_docstrings(name):
    thing = PUBLIC[name]
    assert thing.__doc__
    # Without one, a dataclass gets its signature.
    assert not (is_dataclass(thing) and thing.__doc__.startswith(f"{name}("))
    methods = [
        member
        for member, value in inspect.getmembers(thing)
        if not member.startswith("_")
        and (inspect.isroutine(value) or isinstance(value, property | cached_property))
    ]
    assert [method for method in methods if not inspect.getdoc(getattr(thing, method))] == []


@pytest.mark.parametrize("name", PUBLIC)
def test_a_name_documents_its_parameters_result_and_errors(name):
    assert faults_of(PUBLIC[name]) == []


@pytest.mark.parametrize(
    ("name", "member"),
    [(name, member) for name, members in listed_members().items() for member in members],
)
def test_a_listed_member_documents_its_parameters_result_and_errors(name, member):
    assert faults_of_member(PUBLIC[name], member) == []


def halve(number: int, *more: int, **options: bool) -> int:
    """Half of a number.

    Args:
        number: An even one.
        *more: Ignored.
        **options: Ignored too.

    Returns:
        The half.

    Raises:
        InputError: If it is odd.
    """
    if number % 2:
        raise km.InputError("It is odd.")
    return number // 2


@pytest.mark.parametrize(
    ("old", "new", "faults"),
    [
        ("", "", []),
        ("    number: An even one.\n", "", ["number is not described"]),
        ("number: An even one.", "number:", ["number is not described"]),
        ("    *more: Ignored.\n", "", ["more is not described"]),
        ("    **options: Ignored too.\n", "", ["options is not described"]),
        ("*more:", "base: Two.\n    *more:", ["base is no parameter"]),
        ("Returns:\n    The half.", "", ["there is no Returns"]),
        ("Raises:\n    InputError: If it is odd.", "", ["InputError is not under Raises"]),
        ("a number.", "a number, or a `LimitError`.", ["LimitError is not under Raises"]),
        ("it is odd.", "it is odd.\n    OddError: Too.", ["OddError is no error"]),
    ],
)
def test_a_fault_in_a_docstring_is_found(old, new, faults, monkeypatch):
    monkeypatch.setattr(halve, "__doc__", inspect.getdoc(halve).replace(old, new))
    assert faults_of(halve) == faults


def test_a_fault_in_a_class_docstring_is_found():
    @dataclass
    class Box:
        """A box.

        Attributes:
            width: In metres.
            depth: In metres.
        """

        width: float
        height: float

    assert faults_of(Box) == ["height is not described", "depth is no attribute"]
    assert faults_of_member(Box, "width") == []
    assert faults_of_member(Box, "height") == ["height is not described"]
