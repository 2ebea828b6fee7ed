import numpy as np
import pandas as pd

from tests.support.commands import contents, run


def write_orders(write):
    rng, names = np.random.default_rng(0), np.array(["green tea", "=milk", "soap", "jam", "rye"])
    taken = rng.random((600, 5)) < 0.2
    taken[:, 1] |= taken[:, 0]
    lines = [f"{order},{item}" for order, own in enumerate(taken) for item in names[own]]
    return write("\n".join(["Order,Product", *lines]), "orders.csv")


def test_an_export_of_orders_gives_tables_and_a_report(write, tmp_path):
    out = tmp_path / "out"
    ended = run("rules", write_orders(write), "--format", "long", "--out", out, "--top", 1)
    assert {*ended.stdout.splitlines()[1].split()[:3]} == {"green", "tea", "=milk"}
    assert contents(out).keys() == {"report.html", "rules.tsv", "items.tsv"}
    rules = pd.read_csv(out / "rules.tsv", sep="\t").set_index("antecedent")
    assert rules.loc["green tea", ["consequent", "confidence"]].tolist() == ["'=milk", 1]
    assert pd.read_csv(out / "items.tsv", sep="\t")["item"][0] == "'=milk"


def test_an_unknown_item_is_named_with_those_like_it(write):
    ended = run("rules", write_orders(write), "--format", "long", "--consequent", "tea")
    assert ended.exit_code != 0
    assert "--consequent has 'tea', which is no item; some are 'green tea'" in ended.stderr


def test_a_users_own_table_of_rules_is_kept(write, tmp_path):
    (tmp_path / "rules.tsv").write_text("mine")
    ended = run("rules", write_orders(write), "--format", "long", "--out", tmp_path)
    assert "would replace" in ended.stderr
    assert (tmp_path / "rules.tsv").read_text() == "mine"


def test_overlap_on_baskets_points_to_rules(write):
    assert "gingham rules" in run("overlap", write_orders(write), "--format", "long").stderr
