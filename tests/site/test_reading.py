"""What a reader does with the site: search it, follow a citation, and get about on a phone."""

import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

ITEMS = {f"S.{number}": f"Table S.{number}" for number in range(3, 7)} | {
    "Table S.1": "Table S.1",
    "table s2": "Table S.2",
    "Figure S.1": "Figure S.1",
    "Fig. S2": "Figure S.2",
    "Table S.5 beta-binomial": "Table S.5",
    "uniform prior S.6": "Table S.6",
    "Theorem 1": "Theorem 1",
}


def follow_first_result(page, base, query):
    page.goto(f"{base}search.html?q={quote(query)}")
    page.locator("#search-results li > a").first.click(timeout=10_000)
    page.wait_for_url(lambda url: "search.html" not in url)
    return page.locator(":target")


@pytest.mark.parametrize(("query", "name"), ITEMS.items())
def test_an_item_of_the_supplement_is_found_first(page, base, query, name):
    target = follow_first_result(page, base, query)
    assert "supplements" in page.url
    assert target.inner_text().startswith(name)


@pytest.mark.parametrize("query", ["Ročková", "Rockova", "barbieri et al. 2021"])
def test_an_author_is_found_first_with_or_without_accents(page, base, query):
    target = follow_first_result(page, base, query)
    expect(target).to_contain_text("The median probability model and correlated variables")


def test_a_numbered_box_is_found_first(page, base):
    assert follow_first_result(page, base, "Theorem 9.1").inner_text().startswith("Theorem 9.1")


@pytest.mark.parametrize(
    ("query", "start"),
    [
        ("Theorem 9.1 cooling", "Theorem 9.1"),
        ("SA-HPM", "The algorithm"),
        ("bas", "Coming from R"),
        ("inclusion_error", "inclusion_error"),
        ("fit.top()", "top("),
    ],
)
def test_a_name_is_found_first(page, base, query, start):
    assert follow_first_result(page, base, query).inner_text().strip().startswith(start)


@pytest.mark.parametrize("query", ["Markov", "explorer"])
def test_a_snippet_quotes_the_page_and_not_its_menus(page, base, query):
    page.goto(f"{base}search.html?q={query}")
    expect(page.locator("#search-results")).to_contain_text("Search finished")
    page.wait_for_load_state("networkidle")
    snippets = page.locator("#search-results p.context").all_text_contents()
    assert snippets
    assert not re.findall(r"\s\.(?:md|ipynb|pdf)\s+|Contents\s{3}|Show code", " ".join(snippets))


def test_the_librarys_page_has_whole_contents_and_public_names(page, base):
    page.goto(base + "book/api.html#medianmodel.Selection.inclusion_error")
    contents = page.locator(".bd-sidebar-secondary")
    expect(contents.get_by_role("link", name="inclusion_error")).to_be_visible()
    page.add_style_tag(content=".bd-sidebar-secondary ul { display: block !important }")
    assert contents.evaluate(
        "box => [...box.querySelectorAll('a, code')].every("
        "link => link.getBoundingClientRect().right <= innerWidth)"
    )
    modules = re.findall(r"medianmodel\.([a-z_.]+)\.[A-Z]", page.inner_text("article"))
    assert set(modules) == {"sklearn"}


def test_a_citation_leads_to_its_author_and_year(page, base):
    page.goto(base + "notebooks/annealing_theory.html")
    page.locator("article a[href*='references.html#'][title*='Cooling schedules']").first.click()
    expect(page.locator(":target")).to_have_text(re.compile(r"^\s*Hajek, B\. \(1988\)\. Cooling"))


def test_the_contents_drawer_closes_on_the_section_that_was_tapped(phone, base):
    phone.goto(base + "notebooks/geometry.html")
    phone.locator("button.secondary-toggle:visible").tap()
    phone.locator("dialog a[href='#what-to-remember']").tap()
    expect(phone.locator("dialog[open]")).to_have_count(0)
    expect(phone.locator("#what-to-remember > h2")).to_be_in_viewport()


def test_a_tap_enlarges_a_figure_and_another_closes_it(phone, base):
    phone.goto(base + "notebooks/geometry.html")
    figure = phone.locator("article figure img").first
    figure.tap()
    enlarged = phone.locator("dialog[open] img")
    expect(enlarged).to_be_visible()
    assert enlarged.bounding_box()["width"] > 2 * figure.bounding_box()["width"]
    phone.get_by_role("button", name="Close").tap()
    expect(enlarged).to_have_count(0)


def test_an_enlarged_figure_keeps_the_dark_theme(page, base):
    page.emulate_media(color_scheme="dark")
    page.goto(base + "notebooks/geometry.html")
    page.locator("article figure img").first.click()
    dark = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert dark != "rgb(255, 255, 255)"
    expect(page.locator("dialog[open]")).to_have_css("background-color", dark)
