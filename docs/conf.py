"""Builds the manual: ``sphinx-build -W --keep-going -b html docs docs/_build/html``."""

import inspect
import pkgutil
import re
import shutil
from pathlib import Path

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

import gingham

project = "gingham"
release = version = gingham.__version__

extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.autosummary"]
exclude_patterns = ["_build", "_templates"]
templates_path = ["_templates"]
highlight_language = "python"
myst_heading_anchors = 3
# Docstrings quote Python strings, whose quotes must stay straight.
smartquotes = False

# Annotations are written with private aliases, and the docstrings give each type in words.
autodoc_typehints = "none"
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"

html_theme = "pydata_sphinx_theme"
html_title = "gingham"
html_static_path = ["_static"]
html_css_files = ["manual.css"]
html_copy_source = False
html_show_copyright = False
html_sidebars = {"**": ["all-pages"]}
html_theme_options = {
    "navbar_center": [],
    "secondary_sidebar_items": ["page-toc"],
    "show_toc_level": 2,
    "footer_start": [],
}

_LOGGER = logging.getLogger(__name__)
_PRIVATE_MODULE = re.compile(r"gingham(?:[./]\w+)*[./]_[a-z]\w*")
_METADATA_ROUTING = re.compile(r"get_metadata_routing|set_\w+_request")


def public_names(module: str) -> list[str]:
    """The names in a module's ``__all__`` that get a page: its functions and classes."""
    found = pkgutil.resolve_name(module)
    return [name for name in found.__all__ if callable(getattr(found, name))]


def members_from(package: str, class_name: str) -> list[str]:
    """The public methods and properties that a class has from gingham, or from sklearn."""
    owners = inspect.getmro(pkgutil.resolve_name(class_name))
    members = {
        name: (owner, value) for owner in owners[::-1] for name, value in vars(owner).items()
    }
    return sorted(
        name
        for name, (owner, value) in members.items()
        if owner.__module__.partition(".")[0] == package
        and not name.startswith("_")
        and not _METADATA_ROUTING.fullmatch(name)
        and (inspect.isfunction(value) or isinstance(value, property | classmethod))
    )


_MODULES = ["gingham"] + [
    f"gingham.{name}" for name in gingham.__all__ if inspect.ismodule(getattr(gingham, name))
]
_NAMES = {module: public_names(module) for module in _MODULES}
_CLASSES = [
    f"{module}.{name}"
    for module, names in _NAMES.items()
    for name in names
    if inspect.isclass(pkgutil.resolve_name(f"{module}.{name}"))
]
autosummary_context = {
    "public_names": _NAMES,
    # Their constructors are not public, so their pages show no arguments.
    "only_returned": [
        "Bicluster",
        "BregmanSelection",
        "Enrichment",
        "Itemsets",
        "PlantedViews",
        "Rules",
        "View",
    ],
    "own_members": {name: members_from("gingham", name) for name in _CLASSES},
    "sklearn_members": {name: members_from("sklearn", name) for name in _CLASSES},
}


def escape_shapes(
    app: Sphinx, what: str, name: str, obj: object, options: object, lines: list[str]
) -> None:
    """In a shape such as (n_samples, n_clusters_), the last underscore would make a link."""
    lines[:] = [
        line if "``" in line or ">>>" in line else re.sub(r"\b(n_\w+)_(?=[,)])", r"\1\\_", line)
        for line in lines
    ]


def link_names(app: Sphinx, doctree: nodes.document) -> None:
    """Link the names in api.md to their pages, so that the file itself stays plain Markdown."""
    if app.env.docname != "api":
        return
    for code in list(doctree.findall(nodes.literal)):
        target = f"gingham.{code.astext().partition('(')[0]}"
        link = pending_xref("", refdomain="py", reftype="obj", reftarget=target)
        code.replace_self(link)
        link += code


def forget_private_paths(app: Sphinx, env: BuildEnvironment) -> None:
    """Sphinx would also index each class under the private module that defines it."""
    objects = env.domains.python_domain.objects
    for name in [name for name, entry in objects.items() if entry.aliased]:
        del objects[name]


def refuse_private_modules(app: Sphinx, doctree: nodes.document) -> None:
    for name in set(_PRIVATE_MODULE.findall(doctree.astext())):
        _LOGGER.warning("%s is private", name, location=app.env.docname)


def require_every_page(app: Sphinx, env: BuildEnvironment) -> None:
    for module, names in _NAMES.items():
        for name in names:
            if f"{module}.{name}" not in env.domains.python_domain.objects:
                _LOGGER.warning("%s.%s has no page; is its module in names.rst?", module, name)


def setup(app: Sphinx) -> None:
    # A page left by an earlier build may be for a name that is gone.
    shutil.rmtree(Path(app.srcdir, "generated"), ignore_errors=True)
    app.connect("autodoc-process-docstring", escape_shapes, priority=600)  # After numpydoc
    app.connect("doctree-read", link_names)
    app.connect("doctree-read", refuse_private_modules)
    app.connect("env-updated", forget_private_paths)
    app.connect("env-updated", require_every_page)
