"""The lock file pins what pyproject.toml asks for, and works with any package index."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
LINES = (ROOT / "constraints.txt").read_text("utf-8").splitlines()


def applies_here(requirement):
    return requirement.marker is None or requirement.marker.evaluate()


def test_it_names_no_address_path_or_option():
    assert [line for line in LINES if "/" in line or "@" in line or line.startswith("-")] == []


def test_it_pins_every_dependency_within_its_bounds():
    pins = [Requirement(line) for line in LINES if not line.startswith("#")]
    versions = {pin.name: str(pin.specifier).lstrip("=") for pin in filter(applies_here, pins)}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"].values()
    wanted = [Requirement(text) for texts in [project["dependencies"], *extras] for text in texts]
    for requirement in filter(applies_here, wanted):
        name = canonicalize_name(requirement.name)
        if name not in ("kgmotif", "torch"):  # The Makefile pins PyTorch.
            assert name in versions, f"{name} is not pinned. Run `make lock`."
            assert versions[name] in requirement.specifier, f"{name} is pinned out of its bounds."
