"""The two pictures that move, in a browser, against the library."""

import json
import re
import subprocess

import nbformat
import numpy as np
import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import expect
from tiny_book import ROOT

import medianmodel as mm

HOME = "book/index.html"
VOTE = "notebooks/split_vote.html"
WALK = "notebooks/annealing_theory.html"
everywhere = pytest.mark.parametrize("name", [HOME, VOTE, WALK])


@pytest.fixture
def visit(site):
    def go(page, name):
        """Open a page from its file, with no network, and give its picture."""
        page.context.set_offline(True)
        page.emulate_media(reduced_motion="reduce")
        page.goto((site / name).as_uri())
        page.evaluate("() => window.MathJax?.startup?.promise")
        return page.locator("figure > .moving")

    return go


def frames(picture):
    """Press the main button until the last frame, and give the number of each frame shown."""
    for index in range(int(picture.locator("input").get_attribute("max")) + 1):
        if index:
            picture.locator("button.forward").click()
        yield index


@pytest.mark.parametrize("name", [HOME, VOTE])
def test_near_copies_empty_the_mpm_and_the_signal_holds_as_the_library_says(page, visit, name):
    cells = nbformat.read(ROOT / "notebooks/split_vote.ipynb", as_version=4).cells
    data = {"np": np, "mm": mm}
    exec(next(cell.source for cell in cells if cell.id == "near-copies-data"), data)
    picture = visit(page, name)
    sizes = []
    for added in frames(picture):
        fit = mm.select(data["near_copies"][:, : added + 1], data["response"])
        (signal,) = fit.signals().itertuples()
        assert len(signal.members) == added + 1
        probabilities = [*fit.inclusion, signal.probability]
        columns = picture.locator(".column:not(.absent)")
        assert columns.locator(".value").all_inner_texts() == [f"{p:.2f}" for p in probabilities]
        heights = [bar.bounding_box()["height"] for bar in columns.locator(".bar").all()]
        full = columns.first.bounding_box()["height"]
        assert_allclose(np.divide(heights, full), probabilities, atol=0.01)
        kept = picture.locator(".predictor.chosen .name").all_inner_texts()
        assert tuple(kept) == fit.median.variables
        assert ("is empty" in picture.locator(".median").inner_text()) == (not kept)
        sizes.append(len(kept))
    assert sizes[0] == 1 and sizes[2:] == [0] * 6


def model_under(panel, mark):
    """The model, such as "14", on whose dot a mark lies."""
    return panel.evaluate(
        """(panel, mark) => {
            const centre = (node) => {
                const { x, y, width, height } = node.getBoundingClientRect();
                return [x + width / 2, y + height / 2];
            };
            const [x, y] = centre(panel.querySelector(mark));
            const dots = [...panel.querySelectorAll(".model")].map(centre);
            const index = dots.findIndex(([u, v]) => Math.hypot(u - x, v - y) < 1);
            return panel.querySelectorAll("text")[index].textContent.split(",")[0];
        }""",
        mark,
    )


def test_each_walker_follows_the_annealers_rule_and_only_the_hot_one_escapes(page, visit):
    fit = mm.select(mm.load("hald"), "y", prior="g", model_prior="uniform")

    def probability(model):
        return fit.model([f"x{digit}" for digit in model]).probability

    picture = visit(page, WALK)
    paths = {"cold": [], "hot": []}
    for step in frames(picture):
        for kind, path in paths.items():
            panel = picture.locator(f".panel.{kind}")
            path.append(model_under(panel, ".walker"))
            if not step:
                continue
            said = panel.locator("svg + p").inner_text()
            old, proposed = path[-2], re.search(r"\d+", said)[0]
            refused = "refuses" in said
            assert len(set(old) ^ set(proposed)) <= 1
            assert path[-1] == (old if refused else proposed)
            assert panel.locator(".refusal").is_visible() == refused
            assert model_under(panel, ".refusal") == proposed
            temperature = float(panel.locator(".title").inner_text().split()[-1])
            chance = (probability(proposed) / probability(old)) ** (1 / temperature)
            assert f"probability {chance:.2g}." in said if chance < 1 else not refused
    assert set(paths["cold"]) == {"14"}
    assert paths["hot"][0] == "14"
    assert set(paths["hot"][paths["hot"].index("12") :]) > {"12"}


@pytest.mark.parametrize("size", [(390, 664), (1280, 640)])
def test_the_first_picture_is_whole_on_the_home_pages_first_screen(page, visit, size):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    expect(visit(page, HOME)).to_be_in_viewport(ratio=1)


@everywhere
def test_the_keyboard_works_every_control(page, visit, name):
    picture = visit(page, name)
    slider = picture.locator("input")
    last = slider.get_attribute("max")
    picture.locator("button.forward").focus()
    for keys, frame in [
        ("Enter Space", "2"),
        ("Tab Enter Enter Enter", "0"),
        ("Tab Tab ArrowRight", "1"),
        ("End", last),
        ("Shift+Tab Shift+Tab Shift+Tab Enter", "0"),
    ]:
        for key in keys.split():
            page.keyboard.press(key)
        expect(slider).to_have_value(frame)
        expect(slider).to_have_attribute("aria-valuetext", re.compile(rf"\b{frame}\b"))
    assert page.url.endswith(name)


def test_it_plays_until_it_is_paused_or_ends(page, visit):
    page.clock.install()
    picture = visit(page, HOME)
    play, slider = picture.get_by_role("button", name="Play"), picture.locator("input")
    play.click()
    play.click()
    paused = slider.input_value()
    page.clock.run_for(20_000)
    assert slider.input_value() == paused != "0"
    play.click()
    page.clock.run_for(20_000)
    expect(slider).to_have_value("7")
    expect(play).to_have_attribute("aria-pressed", "false")


@everywhere
@pytest.mark.parametrize("width", [390, 1280])
def test_it_fits_the_screen_and_its_buttons_stay_under_the_finger(page, visit, name, width):
    page.set_viewport_size({"width": width, "height": 700})
    picture = visit(page, name)
    heights = set()
    for _ in frames(picture):
        assert picture.evaluate("box => box.scrollWidth <= box.clientWidth")
        heights.add(round(picture.bounding_box()["height"]))
    assert len(heights) == 1 and max(heights) < 640
    expect(page.locator("figure:has(.moving) img")).to_be_hidden()


def luminance(colour):
    channels = np.array(re.findall(r"[\d.]+", colour)[:3], float) / 255
    linear = np.where(channels < 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


@pytest.mark.parametrize("name", [HOME, WALK])
@pytest.mark.parametrize("theme", ["light", "dark"])
def test_its_words_stand_out_from_the_page_in_both_themes(page, visit, name, theme):
    page.emulate_media(color_scheme=theme)
    inks = (
        visit(page, name)
        .locator("p, b, .value, text")
        .evaluate_all(
            "all => all.map(one => getComputedStyle(one)[one.matches('text') ? 'fill' : 'color'])"
        )
    )
    paper = luminance(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert (paper < 0.1) == (theme == "dark") and inks
    for ink in map(luminance, inks):
        assert (max(ink, paper) + 0.05) / (min(ink, paper) + 0.05) >= 4.5


@everywhere
def test_paper_and_a_browser_without_scripts_get_the_still(browser, page, site, visit, name):
    picture = visit(page, name)
    page.emulate_media(media="print")
    expect(picture).to_be_hidden()
    expect(page.locator("figure:has(.moving) img")).to_be_visible()
    with browser.new_context(java_script_enabled=False) as context:
        plain = context.new_page()
        plain.goto((site / name).as_uri())
        expect(plain.locator(".moving + figure img")).to_be_visible()


def test_the_pdf_has_the_stills(site):
    text = subprocess.check_output(["pdftotext", site.parent / "medianmodel.pdf", "-"]).decode()
    assert text.count("Probability of belonging") == 2  # in the preface, and in its chapter
    assert "Cold: T = 0.1" in text


@everywhere
def test_it_adds_less_than_a_megabyte_to_its_page(page, site, visit, name):
    data = visit(page, name).get_attribute("data-picture")
    assert len(json.loads(data)["frames"]) > 5
    still = (site / name).parent / page.locator("figure:has(.moving) img").get_attribute("src")
    files = [still, *site.glob("_static/moving.*")]
    assert len(data.replace('"', "&quot;")) + sum(f.stat().st_size for f in files) < 1e6


def test_the_readmes_still_is_the_one_that_the_book_draws(site):
    def drawn(path):
        """What an SVG draws, without the ids and the last digits that differ between machines."""
        shapes = path.read_text(encoding="utf-8").partition("</metadata>")[2]
        parts = re.split(r"(-?\d+(?:\.\d+)?)", re.sub(r"\b[pm][0-9a-f]{10}\b", "", shapes))
        return parts[::2], [float(number) for number in parts[1::2]]

    still = "book/_static/near-copies.svg"
    assert still in (ROOT / "README.md").read_text(encoding="utf-8")
    words, numbers = drawn(site / "figures/near-copies.svg")
    stored_words, stored_numbers = drawn(ROOT / still)
    assert stored_words == words and stored_numbers == pytest.approx(numbers, abs=0.01), (
        f"copy _build/figures/near-copies.svg to {still}"
    )
