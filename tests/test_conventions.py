"""The conventions of CONTRIBUTING.md that no linter knows."""

import ast
import re
import tomllib
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "src" / "kgmotif"
MODULES = {path: ast.parse(path.read_text("utf-8")) for path in sorted(SOURCE.rglob("*.py"))}
PACKAGES = [path.parent for path in MODULES if path.name == "__init__.py"]


def is_swap(targets, values):
    """`a, b = b, a` is one idea, and cannot be written apart without a third name."""
    return sorted(map(ast.unparse, targets.elts)) == sorted(map(ast.unparse, values.elts))


def is_condition(node):
    is_bool = isinstance(node, ast.Call) and ast.unparse(node.func) == "bool"
    is_negation = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
    is_flag = re.fullmatch(r"(\w+\.)*_?(is|has|are|can)_\w+", ast.unparse(node))
    return is_bool or is_negation or is_flag or isinstance(node, ast.Compare | ast.BoolOp)


def is_text_or_list(node):
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return is_text or isinstance(node, ast.JoinedStr | ast.List)


def compressions(tree):
    """The lines that do several things at once, each with what it does."""
    for node in ast.walk(tree):
        match node:
            case ast.Assign(targets=[ast.Tuple() as targets], value=ast.Tuple() as values):
                if not is_swap(targets, values):
                    yield node.lineno, "several assignments"
            case ast.Assign(targets=[_, _, *_]):
                yield node.lineno, "a chained assignment"
            case ast.BinOp(op=ast.Mult()) if is_text_or_list(node.left):
                if is_condition(node.right):
                    yield node.lineno, "text or a list times a condition"


def test_one_statement_a_line():
    found = [
        f"{path.relative_to(SOURCE)}:{line}: {what}"
        for path, tree in MODULES.items()
        for line, what in compressions(tree)
    ]
    assert found == []


def test_the_check_tells_compressed_lines_from_plain_ones():
    plain = "a, b = pair\na, b = b, a\nrule = '-' * width"
    compressed = "a, b = 1, 2\na = b = 0\nplural = 's' * (n != 1)"
    assert list(compressions(ast.parse(plain))) == []
    assert len(list(compressions(ast.parse(compressed)))) == 3


def test_no_two_public_classes_share_a_name():
    homes = defaultdict(list)
    for path, tree in MODULES.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name].append(str(path.relative_to(SOURCE)))
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


@pytest.mark.parametrize("package", PACKAGES, ids=lambda path: str(path.relative_to(SOURCE.parent)))
def test_a_package_docstring_maps_its_modules(package):
    words = re.findall(r"\w+", ast.get_docstring(MODULES[package / "__init__.py"]) or "")
    modules = [path.stem for path in MODULES if path.parent == package]
    members = modules + [path.name for path in PACKAGES if path.parent == package]
    assert [name for name in members if not name.startswith("__") and name not in words] == []


def test_no_module_imports_itself_by_way_of_others():
    """import-linter compares siblings, so it misses a circle through a package's `__init__`."""
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    graph = grimp.build_graph("kgmotif", cache_dir=None)
    for front in settings["tool"]["importlinter"]["contracts"][0]["ignored_imports"]:
        importer, imported = front.split(" -> ")
        graph.remove_import(importer=importer, imported=imported)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    TopologicalSorter(imports).prepare()  # Its error lists the circle.
