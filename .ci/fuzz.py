"""Fuzzes the text readers and ``gingham.load``: ``python .ci/fuzz.py SECONDS [TARGET ...]``.

It needs atheris. Each target gets a process and an equal share of the time. A find is any
exception but ValueError and LimitError, any warning but ours, a crash, a hang or a flood of memory.
"""

import json
import multiprocessing
import os
import random
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # A process that forks should have no threads.

import atheris

with atheris.instrument_imports(include=["gingham"], enable_loader_override=False):
    import gingham as gh
    from gingham._analysis.labels import as_label_sets

MARKET = "%%MatrixMarket matrix coordinate integer general\n% note\n2 3 2\n1 1 5\n2 3 7\n"
TEXTS = {
    "table": [
        "gene,a,b\nx,1,2.5\ny,NA,-3e2\n",
        'A title\n\n"a";"b"\n"x";1,5;2\n"y";1.000,5;\nTotal;3;4\n',
        "# note\nid\tname\ta\tb\r\n1\tx\t5%\t#N/A\r\n2\ty\tTRUE\t2020-01-02\r\n",
        "sep=|\na|b\n1|2\n",
        "1 2 3\n4  5 6\n",
        ",Geneid,Chr,Start,Length,a,b,Total\n,x,,,,wt,ko,\n0,p,1,5,9,1,2,3\n1,__no_feature,,,,4,5,9\n",
        "Protein IDs\tScore\tLFQ intensity a\np\t1\t2\n",
    ],
    "gct": [
        "#1.2\n2\t2\nName\tDescription\ta\tb\nx\tna\t1\t2\ny\tna\t3\t\n",
        "#1.3\n1\t2\t1\t1\nid\tsymbol\ta\tb\ndose\tna\t1\t2\nx\tX\t3\t4\n",
    ],
    "pcl": ["YORF\tNAME\tGWEIGHT\ta\tb\nEWEIGHT\t\t\t1\t1\nx\tX\t1\t0.5\t\ny\tY\t1\t2\t3\n"],
    "cdt": ["GID\tID\tNAME\tGWEIGHT\ta\nAID\t\t\t\tARRY0X\nEWEIGHT\t\t\t\t1\nGENE0X\tx\tX\t1\t2\n"],
    "geo": [
        '!Series_title\t"t"\n!Sample_title\t"a"\t"b"\n!series_matrix_table_begin\n'
        '"ID_REF"\t"GSM1"\t"GSM2"\n"x"\t1\tnull\n!series_matrix_table_end\n'
    ],
    "soft": ["^DATASET = GDS1\n!dataset_table_begin\nID\tGSM1\nx\t1\n!dataset_table_end\n"],
    "fimi": ["# note\n1 2 3\n\n2 30\n"],
    "basket": ['tea,milk,NA\n"jam, red",Tea,NA\n', "Title\n\n" + "1;tea;jam\n" * 11],
    "long": [
        "Date,Item,Qty,Invoice No,Price\n1/2,tea,2,7,1.5\n1/2,jam,-1,7,2\n",
        "id,item\n1,tea\n1,jam\n2,tea\n",
        "id\titem\tvalue\na\tx\t1.5\nb\ty\t2\n",
    ],
    "gmt": ['Title\nterm\tabout\tx\t"y"\nother\t\tx\n'],
    "mtx": [
        MARKET,
        "%%MatrixMarket matrix array real symmetric\n2 2\n1\n2e1\nnan\n",
        "%%MatrixMarket matrix array real skew-symmetric\n2 2\n1\n",
        "%%MatrixMarket matrix coordinate pattern skew-symmetric\n2 2 1\n2 1\n",
    ],
    # Form feeds part the three files of a folder.
    "10x": [f"{MARKET}\fg1\tA\tGene Expression\ng2\tB\tAntibody Capture\n\fc1\nc2\nc3\n"],
    "annotations": ["sample,kind,age\na,x,1\nb,y,NA\nc,x,3\n", 'kind\tsex\n"A"\tx\tf\nb\ty\tm\n'],
}
OPTIONS = {
    "table": ("header", "row_names", "decimal", "columns", "drop_columns"),
    **dict.fromkeys(("gct", "pcl", "cdt", "geo", "soft"), ("decimal",)),
    "basket": ("header", "row_names"),
    "long": ("header", "decimal", "columns", "drop_columns"),
}
CHOICES = {
    "header": (None, True, False),
    "row_names": (None, True, False),
    "decimal": (None, *".,"),
    "columns": (None, [1, 0], ["a", 2, 1]),
    "drop_columns": (None, [0], ["b"]),
}
ODD_JSON = [
    *(None, True, -1, 0, 1, 2**31, 2**62, 2**64, 10**400, 0.5, 1e308, float("nan"), "", "\ud800"),
    *([], [[]], [None], {}, {"float": "nan"}, {"date": "0001-01-01"}),
    *({"datetime": text, "zone": None} for text in ("NaT", "0001-01-01", "2020-01-01T00:00+01:00")),
    {"datetime": "9999-12-31T23:59+00:00", "zone": "Asia/Tokyo"},
]
REFUSALS = (ValueError, gh.LimitError)


def read_text(format, data):
    """The first byte chooses the options."""
    choice, options = int.from_bytes(data[:1]), {}
    for name in OPTIONS.get(format, ()):
        choice, at = divmod(choice, 3)
        options[name] = CHOICES[name][at]
    Path("input").write_bytes(data[1:])
    read("input", format, **options)


def read_folder(data):
    parts = [*data[1:].split(b"\f", 2), b"", b""]
    for name, part in zip(("matrix.mtx", "features.tsv", "barcodes.tsv"), parts, strict=False):
        Path(name).write_bytes(part)
    read(".", "10x", gene_symbols=int.from_bytes(data[:1]) % 2 == 1)


def read(path, format, **options):
    try:
        matrix = gh.read(path, format, **options)
    except REFUSALS:
        return
    assert gh.Matrix(matrix).values.shape == matrix.shape


def read_annotations(data):
    Path("input").write_bytes(data[1:])
    try:
        sets = as_label_sets("input", gh.Matrix([[0]] * 3, ["a", "b", "c"]).row_names)
    except REFUSALS:
        return
    assert all({*labelled.genes} <= {0, 1, 2} for labelled in sets)


def load(data):
    Path("input").write_bytes(data)
    try:
        result = gh.load("input")
    except REFUSALS:
        return
    result.to_frame(), result.summary(), result._repr_html_(), [*map(repr, result[::-1])]
    result.save("again")
    assert gh.load("again").scores.tolist() == result.scores.tolist()


def mutate_json(data, max_size, seed):
    """Changed bytes seldom leave valid JSON, so most mutations replace or remove one value."""
    chance = random.Random(seed)
    try:
        places = [*list_places(document := json.loads(data))]
    except (ValueError, RecursionError):
        places = []
    if not places or chance.random() < 0.2:
        return atheris.Mutate(data, max_size)
    holder, key = chance.choice(places)
    if chance.random() < 0.2:
        del holder[key]
    else:
        donor, at = chance.choice(places)
        holder[key] = json.loads(json.dumps(chance.choice([donor[at], chance.choice(ODD_JSON)])))
    return json.dumps(document).encode()[:max_size]


def list_places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from list_places(value[key])


def list_seeds(target):
    if target == "saved":
        return [path.read_bytes() for path in (Path(__file__).parents[1] / "tests/saved").iterdir()]
    return [b"\0" + text.encode() for text in TEXTS[target]]


def keep_find(check, data):
    """A forked process ends without the exit handler in which libFuzzer would save the input."""
    try:
        check(data)
    except BaseException:
        Path("find").write_bytes(data)
        raise


def fuzz(target, seconds, folder):
    corpus = folder / "corpus"
    corpus.mkdir()
    for at, seed in enumerate(list_seeds(target)):
        (corpus / str(at)).write_bytes(seed)
    os.chdir(folder)
    os.dup2(os.open("log", os.O_WRONLY | os.O_CREAT), 2)
    os.dup2(2, 1)
    warnings.simplefilter("error")
    warnings.simplefilter("ignore", UserWarning)
    special = {"10x": read_folder, "annotations": read_annotations, "saved": load}
    limits = [f"-max_total_time={seconds}", "-timeout=20", "-rss_limit_mb=2500", "-max_len=4096"]
    # By default inputs grow so slowly that a short run never tries more than a few lines.
    limits.append("-len_control=5")
    atheris.Setup(
        ["fuzz", "corpus", *limits, "-print_final_stats=1", "-exact_artifact_path=find"],
        partial(keep_find, special.get(target, partial(read_text, target))),
        **({"custom_mutator": mutate_json} if target == "saved" else {}),
    )
    atheris.Fuzz()


def run(target, seconds):
    """Whether the target held."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        process = multiprocessing.get_context("fork").Process(
            target=fuzz, args=(target, seconds, folder)
        )
        process.start()
        process.join()
        log = (folder / "log").read_text(errors="replace").splitlines()
        if process.exitcode == 0:
            count = next(line.split()[-1] for line in log if "number_of_executed_units" in line)
            print(f"{target}: {int(count):,} inputs", flush=True)
        else:
            find = (folder / "find").read_bytes() if (folder / "find").exists() else None
            print(*log[-50:], f"{target} FAILED on {find!r}", sep="\n", flush=True)
        return process.exitcode == 0


if __name__ == "__main__":
    known = [*TEXTS, "saved"]
    if len(sys.argv) < 2 or not sys.argv[1].isdigit() or not {*sys.argv[2:]} <= {*known}:
        sys.exit(f"usage: python .ci/fuzz.py SECONDS [{' '.join(known)}]")
    targets = sys.argv[2:] or known
    held = [run(target, max(1, int(sys.argv[1]) // len(targets))) for target in targets]
    sys.exit(not all(held))
