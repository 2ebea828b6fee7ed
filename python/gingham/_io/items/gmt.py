"""Gene sets. In a GMT file each line is a term, a description and genes, between tabs."""

import os
import re
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

from gingham._data.matrix import Matrix
from gingham._io.files import reading
from gingham._io.items.rows import from_lists
from gingham._util.errors import ParameterError, ParameterTypeError
from gingham._util.types import PathLike
from gingham._util.wording import Parameter, shown

_WEIGHTED = re.compile(r"([^,]+),\s*-?\d+(\.\d*)?([eE][-+]?\d+)?")


class GeneSet(NamedTuple):
    term: Hashable
    description: str
    genes: list[Hashable]


def as_gene_sets(source: PathLike | Mapping[Any, Iterable[Hashable]]) -> list[GeneSet]:
    """The sets of a GMT file or of a mapping, of which at least one has a gene."""
    if isinstance(source, str | os.PathLike):
        with reading(source) as file:
            return _parse(file)
    if not isinstance(source, Mapping):
        raise ParameterTypeError(
            Parameter("gene_sets"), f" must be a GMT file or a mapping, not {shown(source)}"
        )
    sets = []
    for term, genes in source.items():
        if isinstance(genes, str) or not isinstance(genes, Iterable):
            raise TypeError(f"gene set {shown(term)} is {shown(genes)}, not a list of genes")
        sets.append(GeneSet(term, "", list(genes)))
    if not any(gene_set.genes for gene_set in sets):
        raise ParameterError(Parameter("gene_sets"), " holds no genes")
    return sets


def read_gmt(lines: Iterable[str]) -> Matrix:
    """A sparse 0/1 matrix, with a row for each set and a column for each gene."""
    sets = _parse(lines)
    return from_lists([one.genes for one in sets], [one.term for one in sets])


def _parse(lines: Iterable[str]) -> list[GeneSet]:
    sets: list[GeneSet] = []
    for number, line in enumerate(lines, start=1):
        term, *rest = map(_unquote, line.split("\t"))
        if line.startswith("#") or not (term or any(rest)):
            continue
        if rest:
            sets.append(GeneSet(term, rest[0], _without_weights([*filter(None, rest[1:])])))
        elif sets:  # Above the first set, such a line is a title.
            raise ValueError(f"line {number} has no tabs, which part the fields of a GMT file")
    if not any(gene_set.genes for gene_set in sets):
        raise ValueError(
            "it holds no gene sets; each line needs a term, a description and genes, between tabs"
        )
    return sets


def _without_weights(genes: list[str]) -> list[Hashable]:
    """Enrichr's libraries write each gene as ``TP53,1.0``."""
    found = [_WEIGHTED.fullmatch(gene) for gene in genes]
    return [match[1] for match in found if match] if all(found) else [*genes]


def _unquote(field: str) -> str:
    """A field without the spaces and quotes that a spreadsheet may have put around it."""
    text = field.strip()
    if len(text) > 1 and text[0] == text[-1] == '"':
        return text[1:-1].replace('""', '"').strip()
    return text
