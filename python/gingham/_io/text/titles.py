"""What the titles of columns and the names of rows are known to mean.

A pattern matches a whole title as ``plain_title`` spells it, so ``Gene_ID`` is ``gene id``.
"""

import re
from collections.abc import Callable, Sequence
from itertools import compress, count
from typing import NamedTuple

_NUMBERED = r" ?(id|no|nr|num|number|code|key|serial)s?"
_SUBJECT = (
    r"(row|gene|probe|probe ?set|sample|subject|subj|patient|respondent|resp|participant|customer"
    r"|student|employee|member|person|orf|otu|asv|transcript)"
)
_COUNTABLE = r"(feature|protein|cell|record|case|user|response)"
_PLACE = (
    r"(\w+ )?(chr|chrom|chromosome)( scaffold)?( name)?|seq ?names?|seq id|contig|scaffold"
    r"|((gene|transcript|annotation) )?strand"
)
_POSITION = r"(\w+ )?(start|end|stop)( position)?( bp)?|pos|position|map ?info|genomic coordinate"
_GENE = r"(\w+ )?symbol|(gene|transcript|target|ensembl|entrez|locus|orf|peak|probe).*|protein .+"
_LENGTH = r"(gene|transcript|tx|exon|cds|eff|effective|feature|sequence|protein) ?len(gth)?( bp)?"
_SIZE = r"(.* )?(width|height|weight|mass|depth|diameter|area|volume)\d*( .*)?"
_MAXQUANT = r"(majority )?protein ids|leading (razor )?proteins?|lfq intensity .+"

# Columns that may name the rows, even with numbers.
IDENTIFIER = re.compile(
    rf"|.* (id|name|code)|(id|name|symbol|accession|barcode|{_SUBJECT}|{_COUNTABLE})s?"
    rf"( ?name|{_NUMBERED})?s?|id ref|unnamed \d+|index( level \d+)?|(p|t|u|uu)id|seqn|entrez.*"
    r"|tax ?id|(s |sl |sr |serial )?n[or]"
)
# Above numbers, these are as likely to count something as to name it.
COUNTED = re.compile(rf"{_COUNTABLE}s?|{_SUBJECT}s")
# Columns that only count the rows, which a program added on saving.
ROW_NUMBER = re.compile(
    r"|(x|unnamed)( \d+)*|(v|c|column)?[01]|index( level \d+)?|level 0|obs"
    rf"|row( ?names|{_NUMBERED})?|(s |sl |sr )?n[or]"
)


class Describing(NamedTuple):
    """Columns that describe a row, and are no measurements of it."""

    titles: str
    # The rule holds only if another column has such a title, and none has this.
    beside: str | None = None
    unless: str | None = None
    # The median's least size. In a table of words, "start" or "id" is mostly zeros.
    least: float = 1
    is_whole: bool = False


DESCRIBING = (
    Describing(r"(.* )?(entrez ?(gene)?|tax(on|onomy)? ?id|ncbi gene)( ?id)?|gene ?id", least=3),
    Describing(r"id|.* id|index|level 0", least=2, is_whole=True),
    Describing(rf"({_SUBJECT}|record|case|user|response){_NUMBERED}", least=2, is_whole=True),
    Describing(r"unnamed 0( \d+)?|index level \d+|gweight|gorder", least=0),
    Describing(rf"{_LENGTH}|length (bp|nt|aa)|(.* )?gc (content|percent)", least=0),
    Describing(r"(\w+ )?length|len|gc", rf"{_GENE}|{_LENGTH}|{_PLACE}", _SIZE),
    # Samples are mostly numbered, and R gives the names no title.
    Describing(r"length|len", r"|name|id|feature.*|.*\d.*|.* bam", _SIZE, 200, is_whole=True),
    Describing(_PLACE, f"{_POSITION}|{_GENE}"),
    Describing(rf"{_POSITION}|width|reference|copies|exon count|num exons", _PLACE, is_whole=True),
    Describing(_POSITION, _POSITION, least=1000, is_whole=True),
    # HOMER, proteomics, mothur, QIIME and Qualtrics
    Describing(r"peak score|focus ratio.*|distance to tss", _PLACE, least=0),
    Describing(
        r"(.* )?peptides|.*sequence coverage|mol weight.*|q value|score|number of proteins"
        r"|ms ms count|n (proteotypic )?sequences|proteotypic|precursor charge|protein probability",
        r"(majority )?protein (ids?|group)",
        least=0,
    ),
    Describing(r"label|num otus", r"num otus|otu ?\d+", least=0),
    Describing(r"confidence", r"taxon", least=0),
    Describing(
        r"status|progress|duration in seconds|finished|location (latitude|longitude)",
        r"response id",
        least=0,
    ),
)
# Of MaxQuant's columns, the first of these families that a file has holds its samples.
MEASURED = {
    _MAXQUANT: (
        r"lfq intensity .+",
        r"reporter intensity corrected \d+ .+",
        r"reporter intensity corrected \d+",
        r"reporter intensity \d+.*",
        r"ratio [hm] [lm] normalized .+",
        r"ratio [hm] [lm] normalized",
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
# A row of numbers just below the header, which may tell the samples' design.
DESIGN_ROW = re.compile(
    r"(class|group|label|condition|treatment|batch|rep|replicate|dose|day|time ?(point)?)( \w+)?"
)
FOOTNOTE = re.compile(r"\*+ .*|(notes?|source)\s*:.*", re.IGNORECASE)
# Rows and columns that may sum up the others. Their values decide.
TOTAL = re.compile(
    r"(.* )?(totals?|totale|sum|sums|summe|somme|suma|gesamt)( .*)?|library size|all|"
)
MEAN = re.compile(r"((row|col|column|grand|base) )?(means?|average|avg)")

# The columns of a long table. Earlier patterns are preferred.
_ORDER = (
    r"(sales? ?)?(transaction|trans|txn|basket|order|purchase|invoice|receipt|bill|ticket|cart"
    r"|session|visit|bestell(ung|nummer)|auftrag|rechnung|commande|pedido)s?"
)
_PRODUCT = r"(product|prod|article|material|artikel|produkt|produit|producto)"
_ITEM = r"(line ?item|item)"
LONG_IDS = (
    rf"{_ORDER}({_NUMBERED})?|tid",
    rf"(customer|member|user|client|household)s?( ?name|{_NUMBERED})?",
    rf"(sample|cell|doc|document|subject|patient|site|row)s?( ?name|{_NUMBERED})?|barcode",
)
# "Item" may also number the lines of an order, so a product comes first.
_ITEM_NAMES = (
    rf"({_PRODUCT}|{_ITEM})s? ?(name|description|title)",
    rf"{_PRODUCT}s?",
    rf"{_ITEM}s?",
)
ITEM_CODES = (rf"({_PRODUCT}|stock|movie|book|song){_NUMBERED}|sku|upc|ean", _ITEM + _NUMBERED)
_FEATURES = rf"(term|word|token|gene|feature|variable|species|taxon|column)s?( ?name|{_NUMBERED})?"
LONG_ITEMS = (*_ITEM_NAMES, *ITEM_CODES, _FEATURES)
# These are items only beside an order's id, or where nothing else could be.
LONG_DESCRIPTION = r"description|desc"
LONG_VALUES = (
    rf"(({_ITEM}|{_PRODUCT}|order) ?)?(quantity|qty|units|menge|quantité|cantidad)"
    r"( ?(ordered|sold|purchased|refund))?",
    r"counts?|n|freq|frequency|value|rating|abundance|expression",
)
LONG_TIMES = r".*\b(date|time|day|month|year|timestamp|hour)"
LONG_NOT_VALUES = "|".join(
    (LONG_TIMES, *LONG_IDS, r".*(price|cost).*|.*\b(id|no|number|order|store|line|reordered)")
)


def plain_title(title: str) -> str:
    """The words of a title, in lower case: ``gene id`` for ``#geneID`` and ``Gene.Id``."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title)
    return " ".join(re.findall(r"[^\W_]+", parted)).lower()


def means(pattern: str | re.Pattern[str], title: str) -> bool:
    return re.fullmatch(pattern, plain_title(title)) is not None


def _finder(titles: Sequence[str]) -> Callable[[str], list[int]]:
    """A function that gives the places of the titles that match a pattern."""
    plain = [*map(plain_title, titles)]
    return lambda pattern: [*compress(count(), map(re.compile(pattern).fullmatch, plain))]


def find_describing(
    titles: Sequence[str], numeric: Sequence[int], holds: Callable[[int, Describing], bool]
) -> set[int]:
    """Which of the ``numeric`` columns describe their rows."""
    find_titled = _finder(titles)
    for signature, families in MEASURED.items():
        if find_titled(signature):
            for family in families:
                if measured := set(find_titled(family)):
                    return set(numeric) - measured
    describing, numbers = set[int](), set(numeric)
    for rule in DESCRIBING:
        found = numbers.intersection(find_titled(rule.titles))
        if found and not (rule.unless and find_titled(rule.unless)):
            others = None if rule.beside is None else set(find_titled(rule.beside))
            beside = (at for at in found if others is None or len(others) > (at in others))
            describing.update(at for at in beside if holds(at, rule))
    return describing


def are_of_genes(title: str) -> bool:
    return means(_GENE, title)


def find_long_columns(titles: Sequence[str]) -> tuple[int | None, int | None, int | None]:
    """The id, the item and the value of a long table, as far as their titles tell."""
    find_titled = _finder(titles)

    def first(*patterns: str) -> int | None:
        return next((at for pattern in patterns for at in find_titled(pattern)), None)

    # Shopify calls an order's number its name.
    names = ["name"] if first("lineitem name") is not None else []
    descriptions = [LONG_DESCRIPTION] if first(LONG_IDS[0]) is not None else []
    item = first(*_ITEM_NAMES, *descriptions, *ITEM_CODES, _FEATURES)
    return first(*names, *LONG_IDS), item, first(*LONG_VALUES)
