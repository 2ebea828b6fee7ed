"""What the titles of columns and the names of rows are known to mean.

A pattern matches a whole title as ``plain_title`` spells it, so ``Gene_ID`` is ``gene id``.
"""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

_NUMBERED = r" ?(id|no|nr|num|number|code|key)s?"
_SUBJECT = (
    r"(row|gene|probe|probe ?set|sample|subject|patient|respondent|participant|customer|feature"
    r"|orf|otu|asv|protein|transcript|cell|record|case|user|person|response)s?"
)
_PLACE = r"chr|chrom|chromosome|seq ?names?|seq id|contig|scaffold|strand"
_POSITION = r"(chrom |gene |transcript |tx )?(start|end|stop|pos|position)( position| bp)?"
_GENE = r"(hugo )?symbol|(gene|transcript|target|ensembl|entrez|locus|protein|orf|peak).*"
_MAXQUANT = r"(majority )?protein ids|leading (razor )?proteins?"

# Columns that may name the rows, even with numbers.
IDENTIFIER = re.compile(
    rf"|.* (id|name|code)|(id|name|symbol|accession|barcode|{_SUBJECT})s?( ?name|{_NUMBERED})?s?"
    r"|id ref|unnamed \d+|index( level \d+)?|tid|uid|entrez.*|tax ?id|(s |sl |sr |serial )?n[or]"
)
# Columns that only count the rows, which a program added on saving.
ROW_NUMBER = re.compile(r"|x|v1|unnamed \d+|index( level \d+)?|level 0|row( number)?|(s )?n[or]")


class Describing(NamedTuple):
    """Columns that describe a row, and are no measurements of it."""

    titles: str
    # The rule holds only if another column has such a title.
    beside: str | None = None
    # A word like "length" may be a measurement or a term. It describes the rows only if it holds
    # whole numbers, and lies before or after all the measurements.
    is_plain_word: bool = False


DESCRIBING = (
    Describing(r"entrez( ?gene)?( ?id)?|(ncbi )?tax(on|onomy)? ?id|ncbi gene( id)?|gene ?id"),
    Describing(r"(gene|transcript|tx|exon|cds|eff|effective|feature|sequence) ?len(gth)?( bp)?"),
    Describing(r"length (bp|nt|aa)|(gene )?gc (content|percent)|gweight|gorder"),
    Describing(r"unnamed 0( \d+)?|index level \d+"),
    Describing(rf"id|.* id|index|level 0|{_SUBJECT}({_NUMBERED})?", is_plain_word=True),
    Describing(rf"{_PLACE}|{_POSITION}|length|width", _PLACE, is_plain_word=True),
    Describing(rf"{_PLACE}|{_POSITION}", _POSITION, is_plain_word=True),
    # Beside a gene's id, or beside samples, which are numbered.
    Describing(r"length|len|width", rf"{_GENE}|.*\d.*|.* bam", is_plain_word=True),
)
# Of MaxQuant's columns, the first of these families that a file has holds its samples.
MEASURED = {
    _MAXQUANT: (
        r"lfq intensity .+",
        r"reporter intensity corrected \d+ .+",
        r"reporter intensity corrected \d+",
        r"reporter intensity \d+.*",
        r"ratio [hm] [lm] normalized .+",
        r"intensity .+",
        r"i baq (?!peptides$).+",
    )
}

# Rows in which HTSeq, STAR, HUMAnN and Cluster keep what belongs to no gene.
BOOKKEEPING_ROW = re.compile(
    r"__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|no_feature|too_low_aQual|not_aligned|alignment_not_unique|(?-i:ambiguous)"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)|(?-i:UNMAPPED|UNINTEGRATED|EWEIGHT|EORDER)",
    re.IGNORECASE,
)
# Rows and columns that may sum up the others. Their values decide.
TOTAL = re.compile(r"(.* )?(totals?|totale|sum|sums|summe|somme|suma|gesamt)( .*)?|all|")
MEAN = re.compile(r"((row|col|column|grand|base) )?(means?|average|avg)")

# The columns of a long table. Earlier patterns are preferred.
_ORDER = r"(transaction|trans|basket|order|invoice|receipt|bill|ticket|cart|session|visit)s?"
LONG_IDS = (
    rf"{_ORDER}({_NUMBERED})?|tid",
    rf"(customer|member|user|client|household)s?( ?name|{_NUMBERED})?",
    rf"(sample|cell|doc|document|subject|patient|site|row)s?( ?name|{_NUMBERED})?|barcode",
)
LONG_ITEMS = (
    r"(line ?item|item|product|article)s?( ?(name|description|title))?",
    rf"(line ?item|item|product|article|stock|movie|book|song){_NUMBERED}|sku|upc|ean",
    rf"(term|word|token|gene|feature|variable|species|taxon|column)s?( ?name|{_NUMBERED})?",
)
# These are items only beside an order's id, or where nothing else could be.
LONG_DESCRIPTION = r"description|desc"
LONG_VALUES = (
    r"((line ?item|item|order|product) )?(quantity|qty|units)( ordered| sold)?",
    r"counts?|n|freq|frequency|value|rating|abundance|expression",
)
LONG_TIMES = r".*\b(date|time|day|month|year|timestamp|hour)"
LONG_NOT_VALUES = rf"{LONG_TIMES}|.*\b(price|id|no|number|order|store)"


@lru_cache(maxsize=1 << 16)
def plain_title(title: str) -> str:
    """The words of a title, in lower case: ``gene id`` for ``#geneID`` and ``Gene.Id``."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title)
    return " ".join(re.findall(r"[^\W_]+", parted)).lower()


def means(pattern: str | re.Pattern[str], title: str) -> bool:
    return re.fullmatch(pattern, plain_title(title)) is not None


def find_titled(pattern: str, titles: Sequence[str]) -> list[int]:
    matches = re.compile(pattern).fullmatch
    return [at for at, title in enumerate(titles) if matches(plain_title(title))]


def find_describing(
    titles: Sequence[str], numeric: Sequence[int], is_whole: Callable[[int], bool]
) -> set[int]:
    """Which of the ``numeric`` columns describe their rows."""
    for signature, families in MEASURED.items():
        if find_titled(signature, titles):
            for family in families:
                if measured := set(find_titled(family, titles)):
                    return set(numeric) - measured
    certain, likely = set[int](), set[int]()
    for rule in DESCRIBING:
        if found := find_titled(rule.titles, titles):
            others = None if rule.beside is None else set(find_titled(rule.beside, titles))
            held = (at for at in found if others is None or len(others) > (at in others))
            (likely if rule.is_plain_word else certain).update(held)
    for end in (numeric, reversed(numeric)):
        for at in end:
            if not (at in certain or (at in likely and is_whole(at))):
                break
            certain.add(at)
    return certain & set(numeric)


def find_long_columns(titles: Sequence[str]) -> tuple[int | None, int | None, int | None]:
    """The id, the item and the value of a long table, as far as their titles tell."""

    def first(*patterns: str) -> int | None:
        return next((at for pattern in patterns for at in find_titled(pattern, titles)), None)

    named, *coded = LONG_ITEMS
    descriptions = [LONG_DESCRIPTION] if first(LONG_IDS[0]) is not None else []
    return first(*LONG_IDS), first(named, *descriptions, *coded), first(*LONG_VALUES)
