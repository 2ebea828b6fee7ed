import pytest

from tests.support.browser import find, opening
from tests.support.commands import run

MARKUP = "</script><img src=x onerror=alert(1)>"


@pytest.mark.slow
def test_a_manager_sorts_the_rules_and_searches_by_product(write, tmp_path):
    lines = ["tea,milk"] * 20 + ["milk"] * 20 + [f"jam,{MARKUP}"] * 30 + ["tea cake"] * 99
    run("rules", write("\n".join(lines), "shop.basket"), "--out", tmp_path / "out")
    with opening(tmp_path / "out" / "report.html") as page:

        def column(number):
            return [cell.text for cell in find(page, f"#rules td:nth-child({number})")]

        assert sorted(column(2)) == [MARKUP, "jam", "milk", "tea"]
        next(button for button in find(page, "th button") if button.text == "how often").click()
        assert column(4) == ["100%", "100%", "100%", "50%"]
        find(page, "#search")[0].send_keys("Tea")
        assert column(3) == ["milk", "tea"]
        assert find(page, "#summary")[0].text == (
            "100% of the baskets with tea also have milk, against 24% of all baskets."
        )
        assert (find(page, "img"), page.get_log("browser")) == ([], [])
