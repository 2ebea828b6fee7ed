"""Reads the source, because at run time NumPy's own ``Any`` cannot be told from one of ours."""

import ast
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import gingham as gh


@cache
def list_definitions(module):
    """What each top-level name is: a node, or the module and the name that it is imported from."""
    nodes, found = ast.parse(Path(find_spec(module).origin).read_bytes()).body, {}
    for node in nodes:
        match node:
            case ast.If(body=body):
                nodes.extend(body)
            case ast.ImportFrom(module=source) if source.startswith("gingham."):
                if source != "gingham._core":
                    found |= {name.asname or name.name: (source, name.name) for name in node.names}
            case (
                ast.FunctionDef(name=name)
                | ast.ClassDef(name=name)
                | ast.AnnAssign(target=ast.Name(id=name))
                | ast.Assign(targets=[ast.Name(id=name)])
            ):
                found[name] = node
    return found


def is_public(name):
    return not name.startswith("_") or name.endswith("__")


def list_annotations(node):
    """The expressions that give a definition's type, with None for each that is missing."""
    match node:
        case ast.FunctionDef(args=arguments, returns=returns):
            given = (part for part in ast.walk(arguments) if isinstance(part, ast.arg))
            yield from (part.annotation for part in given if part.arg not in ("self", "cls"))
            yield returns
        case ast.ClassDef(bases=bases, body=body):
            yield from bases
            for part in body:
                if isinstance(part, ast.FunctionDef) and is_public(part.name):
                    yield from list_annotations(part)
            for part in (*body, *ast.walk(node)):
                match part:
                    case ast.AnnAssign(target=ast.Attribute(attr=name)) if is_public(name):
                        yield part.annotation
                    case ast.AnnAssign(target=ast.Name(id=name)) if part in body:
                        yield from [part.annotation] * is_public(name)
        case _:
            yield node.value


def list_names(node):
    match node:
        case None:
            yield "a missing annotation"
        case ast.Name(id=name) | ast.Attribute(attr=name):
            yield name
        case ast.Constant(value=str(text)):
            yield from list_names(ast.parse(text))
        case ast.Subscript(value=ast.Name(id="Literal")):
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from list_names(child)


def find_faults(pending):
    """Follows every name of ours that the annotations use, such as aliases and base classes."""
    seen, faults = set(), set()
    while pending := pending - seen:
        seen.add(place := pending.pop())
        match list_definitions(place[0]).get(place[1]):
            case None:
                pass
            case tuple(source):
                pending.add(source)
            case node:
                names = {name for part in list_annotations(node) for name in list_names(part)}
                faults |= {(*place, name) for name in names & {"Any", "a missing annotation"}}
                pending |= {(place[0], name) for name in names}
    return faults


def test_no_public_annotation_is_missing_or_says_any():
    modules = (gh, gh.datasets, gh.metrics, gh.plot, gh.reference)
    public = {
        (module.__name__, name)
        for module in modules
        for name in module.__all__
        if callable(getattr(module, name))
    }
    assert all(name in list_definitions(module) for module, name in public)
    assert find_faults(public) == set()


def test_faults_are_found_behind_aliases_and_base_classes(tmp_path, monkeypatch):
    (tmp_path / "faulty.py").write_text(
        "Alias = 'list[Any]'\n"
        "class Base:\n    def method(self, x) -> None: ...\n"
        "class Public(Base):\n    def _fit(self):\n        self.labels_: Alias = []\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    expected = {("faulty", "Alias", "Any"), ("faulty", "Base", "a missing annotation")}
    assert find_faults({("faulty", "Public")}) == expected
