"""The one-file report, opened alone in an empty folder, on a laptop, on a phone and on paper."""

import base64

import numpy as np
import pandas as pd
import pytest

import medianmodel as mm
from medianmodel.cli import main

TOPICS = ["delivery", "support", "pricing", "quality"]
LONG_NAMES = [f"customer_satisfaction_{topic}_score_last_quarter" for topic in TOPICS]
# A4 less the page's margins, in CSS pixels.
A4_WIDTH = round((210 - 2 * 16) / 25.4 * 96)
HIDDEN_WIDTH = "boxes => boxes.map(box => box.scrollWidth - box.clientWidth)"
BROKEN_WORDS = r"""cells => cells.flatMap(cell => {
  const broken = [], texts = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    for (const word of texts.currentNode.data.matchAll(/[\d.,]+e-\d+|[A-Za-z\d.]+/g)) {
      const range = new Range();
      range.setStart(texts.currentNode, word.index);
      range.setEnd(texts.currentNode, word.index + word[0].length);
      if (range.getClientRects().length > 1) broken.push(word[0]);
    }
  }
  return broken;
})"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(400, 5)), columns=[*LONG_NAMES, "面積"])
    table["district"] = rng.choice(["east", "north", "<script>west"], 400)
    signal = table["面積"] + table[LONG_NAMES[0]] + (table.district == "north")
    table["price"] = 571_000 + 40_000 * (signal + rng.normal(size=400))
    data = tmp_path_factory.mktemp("data") / "houses.csv"
    table.to_csv(data, index=False)
    written = data.with_suffix(".html")
    assert main(["report", str(data), "--response", "price", "--out", str(written)]) == 0
    return written.rename(tmp_path_factory.mktemp("alone") / "report.html")


@pytest.mark.parametrize("width", [1280, 390])
def test_it_is_whole_without_any_other_file(page, report, width):
    requests = []
    complaints = []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.context.set_offline(True)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(report.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
    assert not complaints
    assert report.stat().st_size < 2_000_000
    sizes = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
    assert len(sizes) == 4
    assert all(0 < size < 1.5 * width for size in sizes)
    assert page.eval_on_selector_all("html", HIDDEN_WIDTH) == [0]
    assert "$" not in page.inner_text("main")
    assert page.locator("script").count() == 0


@pytest.mark.parametrize(("media", "width"), [("screen", 1280), ("print", A4_WIDTH)])
def test_no_table_loses_a_column_on_a_laptop_or_on_a4(page, report, media, width):
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(report.as_uri())
    assert set(page.eval_on_selector_all("html, .table > div", HIDDEN_WIDTH)) == {0}
    assert all(name in page.inner_text("#coefficients") for name in LONG_NAMES)


def test_figures_keep_long_names_whole_and_leave_their_text_to_the_browser(page, report):
    page.goto(report.as_uri())
    svg = base64.b64decode(
        page.locator("img").nth(1).get_attribute("src").partition(",")[2]
    ).decode()
    page.set_content(svg)
    labels = page.locator("text").all_text_contents()
    assert "面積" in labels
    assert all(name in "".join(labels) for name in LONG_NAMES)


def test_on_a_phone_a_figure_has_its_true_size_and_a_tap_enlarges_it(phone, report):
    phone.goto(report.as_uri())
    image = phone.locator("img").first
    width = image.bounding_box()["width"]
    assert width >= image.evaluate("image => image.naturalWidth")
    image.tap()
    assert image.bounding_box()["width"] > 1.5 * width
    assert phone.eval_on_selector_all("html", HIDDEN_WIDTH) == [0]
    image.tap(position={"x": 50, "y": 50})
    assert image.bounding_box()["width"] == width


def test_on_a_phone_no_word_or_number_in_a_table_is_broken(phone, report):
    phone.goto(report.as_uri())
    assert phone.eval_on_selector_all("td", BROKEN_WORDS) == []


def test_the_first_screen_of_a_phone_holds_the_answer(phone, tmp_path):
    mm.load("uscrime").to_csv(data := tmp_path / "crime.csv", index=False)
    written = data.with_suffix(".html")
    assert main(["report", str(data), "--response", "y", "--out", str(written)]) == 0
    phone.goto(written.as_uri())
    sentences = ["where Ineq is higher", "where Ed is", "where Po1 is", "which matters", "Likely"]
    for shown in [phone.locator("img"), *map(phone.get_by_text, sentences)]:
        box = shown.first.bounding_box()
        assert box["y"] + box["height"] < phone.viewport_size["height"]


def test_a_printed_copy_shows_every_table_and_no_download(page, report):
    page.emulate_media(media="print")
    page.goto(report.as_uri())
    assert page.locator("table:visible").count() == page.locator("table").count() == 5
    assert page.locator("a:visible").count() == 0


def test_the_table_downloads(page, report):
    page.goto(report.as_uri())
    with page.expect_download() as started:
        page.get_by_role("link", name="CSV").first.click()
    assert "面積" in pd.read_csv(started.value.path())["column"].tolist()
