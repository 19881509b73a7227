"""The explorer in a browser, against medianmodel.pair."""

import json
from urllib.parse import urlencode

import numpy as np
import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import expect

from medianmodel import pair, rules
from medianmodel.pair import theorems

NAMES = ["r12", "r1y", "r2y", "p00", "p10", "p01", "p11"]
MATHS = "pairMaths(JSON.parse(document.getElementById('explorer').dataset.book).tolerances)"


@pytest.fixture
def visit(site, page):
    def go(**query):
        page.goto((site / "notebooks/explorer.html").as_uri() + "?" + urlencode(query))
        page.wait_for_selector("#explorer-preset")
        return page

    return go


def text(page, part):
    return page.inner_text(f"#explorer .{part}")


def assert_shows(page, r, p):
    cells = np.reshape(page.locator("#explorer tbody td").all_inner_texts(), (4, 3))
    assert_allclose(cells[:, :2].astype(float).T, [p, pair.risks(*r, p)], atol=5.1e-5)
    assert [cell.endswith("holds") for cell in cells[:, 2]] == list(pair.conditions(*r, p))
    summary = text(page, "summary")
    assert f"Case {pair.case(*r)}" in summary
    assert f"Optimal: M{pair.NAMES[pair.risks(*r, p).argmin()]}" in summary
    assert f"MPM: M{pair.NAMES[rules.median_index(p, pair.MODELS)]}" in summary
    assert f"HPM: M{pair.NAMES[rules.highest_index(p)]}" in summary


def test_its_numbers_are_pythons(visit):
    rng = np.random.default_rng(0)
    r, p = theorems.random_configurations(rng, 1000)
    # Round numbers bring in the boundary, ties and zero probabilities.
    r = np.hstack([r, np.round(r * 4) / 5])
    p = np.vstack([p, rng.multinomial(8, [0.25] * 4, 1000) / 8])
    n = np.round(4 * 10 ** rng.uniform(0, 5, len(p)))
    keep = pair.determinant(*r) > pair.SINGULAR
    r = r[:, keep]
    p = p[keep]
    n = n[keep]
    script = f"""([rs, ps, ns]) => {{ const maths = {MATHS}; return JSON.stringify(rs.map((r, i) =>
        ({{...maths.analyse(r, ps[i]), posterior: maths.posterior(r, ns[i])}}))) }}"""
    results = json.loads(visit().evaluate(script, [r.T.tolist(), p.tolist(), n.tolist()]))
    best = pair.optimal(*r, p)
    cases = pair.case(*r)
    assert set(cases) == {0, 1, 2, 3}
    expected = {
        "fits": pair.points(*r),
        "average": pair.average(*r, p),
        "risk": pair.risks(*r, p),
        "posterior": pair.posterior(*r, n),
        "case": cases,
        "optimal": best,
        "conditions": pair.conditions(*r, p),
        "median": rules.median_index(p, pair.MODELS),
        "highest": rules.highest_index(p),
    }
    for key, values in expected.items():
        assert_allclose([row[key] for row in results], values, 1e-7, 1e-12, err_msg=key)
    for key, values in zip(["met", "fails"], theorems.judge(p, best), strict=True):
        assert [[s[key] for s in row["statements"]] for row in results] == values.tolist()
    regions = [pair.regions(fits) for fits in expected["fits"][:100]]
    assert_allclose([row["regions"] for row in results[:100]], regions, atol=1e-12)


def test_each_preset_breaks_its_statement(visit):
    page = visit()
    for index, (number, (r, p)) in enumerate(theorems.counterexamples().items(), 1):
        page.select_option("#explorer-preset", value=str(index))
        assert_shows(page, r, p)
        assert "false here" in page.inner_text(f"#explorer .theorems li:nth-child({number})")


def test_the_keyboard_changes_the_state_and_the_address_keeps_it(visit):
    page = visit(r12=0.5, r1y=0.3, r2y=0.4, n=30)
    page.focus("#explorer-link")
    for key in ["Tab", "ArrowRight", "Tab", "Tab", "ArrowLeft"]:
        page.keyboard.press(key)
    r = (0.51, 0.29, 0.4)
    assert_shows(page, r, pair.posterior(*r, 30))
    page.reload()
    page.wait_for_selector("#explorer-preset")
    assert_shows(page, r, pair.posterior(*r, 30))


def test_probabilities_are_scaled_and_bad_ones_explained(visit):
    page = visit(**dict(zip(NAMES, [0.5, 0.3, 0.4, 1, 0, 0, 0], strict=True)))
    page.fill("#explorer-p01", "0.25")
    assert "sum to 1.25" in text(page, "message")
    assert_shows(page, (0.5, 0.3, 0.4), np.array([0.8, 0, 0.2, 0]))
    page.fill("#explorer-p01", "-1")
    assert "p01 must be a number from 0 to 1" in text(page, "refusal")
    page.fill("#explorer-p01", "0")
    page.fill("#explorer-p00", "0")
    assert "At least one probability" in text(page, "refusal")


def test_impossible_correlations_are_explained(visit):
    page = visit(r12=-0.9, r1y=0.8, r2y=0.8)
    assert "between 0.280 and 1.000" in text(page, "refusal")
    assert page.is_hidden("#explorer svg")
    page.fill("#explorer-r12", "0.5")
    assert page.is_visible("#explorer svg")


def test_a_damaged_link_is_reported_and_never_shown(visit):
    page = visit(r12="<b id=stray>x</b>", r1y="", p00="Infinity", n=2.5, other="<b id=stray>")
    message = text(page, "message")
    assert all(f"{name} must be" in message for name in ["r12", "r1y", "p00", "n"])
    assert "stray" not in page.inner_html("#explorer")
    assert page.is_visible("#explorer svg")


@pytest.mark.parametrize("r", [(0.5, 0, 0), (0.5, 0.2, 0.4), (0, 0.3, 0.4)])
def test_the_boundary_shows_no_nan_and_fits_a_phone(visit, page, r):
    page.set_viewport_size({"width": 360, "height": 800})
    visit(**dict(zip(NAMES, r, strict=False)), n=1_000_000)
    assert "boundary" in text(page, "summary")
    assert "NaN" not in page.inner_html("#explorer")
    assert page.eval_on_selector("#explorer", "box => box.scrollWidth <= box.clientWidth")


@pytest.mark.parametrize(
    ("link", "r", "p"),
    [
        (
            "?r12=-0.35&r1y=0.4&r2y=0.7&p00=0.7&p10=0.5&p01=0.2&p11=0.6#explorer",
            (-0.35, 0.4, 0.7),
            np.array([0.35, 0.25, 0.1, 0.3]),
        ),
        (
            "?r12=0.9&r1y=0.3&r2y=0.5&n=20#explorer",
            (0.9, 0.3, 0.5),
            pair.posterior(0.9, 0.3, 0.5, 20),
        ),
    ],
)
def test_a_link_made_by_the_first_release_opens(site, page, link, r, p):
    page.goto((site / "notebooks/explorer.html").as_uri() + link)
    page.wait_for_selector("#explorer-preset")
    assert_shows(page, r, p)


def test_the_screen_follows_the_address_back_and_forward(visit):
    page = visit()

    def set_r12(value):
        page.fill("#explorer-r12", value)
        page.keyboard.press("Tab")

    set_r12("0.3")
    page.click("article a[href='#fig-explorer-still'].reference >> nth=0")
    set_r12("0.6")
    for move, r12 in [(page.go_back, 0.3), (page.go_forward, 0.6)]:
        move()
        assert f"r12={r12}&" in page.url
        expect(page.locator("#explorer-r12")).to_have_value(str(r12))
        assert_shows(page, (r12, 0.4, 0.7), np.array([0.35, 0.25, 0.1, 0.3]))


def test_ties_are_named(visit):
    page = visit(r12=0, p00=1, p10=1, p01=1, p11=1)
    assert "Optimal: M00, M10, M01 and M11 tie" in text(page, "summary")
    assert "M00, M10, M01 and M11 tie as the most probable" in text(page, "ties")
    assert "p1 and p2 are exactly ½" in text(page, "ties")
    assert text(visit(), "ties") == ""


def test_a_number_typed_past_its_limit_leaves_no_result_of_its_first_digits(visit):
    page = visit()
    page.fill("#explorer-p00", "")
    page.locator("#explorer-p00").press_sequentially("150")
    page.fill("#explorer-r12", "0.5")
    page.keyboard.press("Tab")
    assert page.input_value("#explorer-p00") == "150"
    assert "p00=1&" not in page.url
    assert page.is_hidden("#explorer .summary")
    assert page.is_hidden("#explorer .risks")
    page.fill("#explorer-p00", "0.35")
    assert_shows(page, (0.5, 0.4, 0.7), np.array([0.35, 0.25, 0.1, 0.3]))


def test_impossible_correlations_give_no_probabilities(visit):
    page = visit(r12=-0.9, r1y=0.8, r2y=0.8, n=20)
    assert [page.input_value(f"#explorer-{name}") for name in NAMES[3:]] == [""] * 4


def test_the_link_is_copied_with_a_word_that_it_was(page, base):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(base + "notebooks/explorer.html")
    page.fill("#explorer-r12", "0.25")
    page.click("#explorer-link")
    expect(page.locator("#explorer")).to_contain_text("Link copied")
    page.goto(page.evaluate("navigator.clipboard.readText()"))
    page.reload()
    expect(page.locator("#explorer-r12")).to_have_value("0.25")


def test_on_a_phone_the_verdict_is_in_view_with_every_slider(phone, base):
    phone.goto(base + "notebooks/explorer.html?n=20")
    for name in ["r12", "r2y", "n"]:
        slider = phone.get_by_label(f"{name} slider")
        slider.tap(trial=True)
        expect(slider).to_be_in_viewport(ratio=1)
        expect(phone.locator("#explorer .summary")).to_be_in_viewport(ratio=1)


def test_a_preset_keeps_its_name_until_a_value_changes(visit):
    page = visit()
    page.select_option("#explorer-preset", value="2")
    page.reload()
    expect(page.locator("#explorer-preset")).to_have_value("2")
    page.fill("#explorer-r12", "0.11")
    expect(page.locator("#explorer-preset option:checked")).to_have_text("Your own values")


def test_computed_probabilities_stay_when_the_box_is_unticked(visit):
    r = (0.5, 0.3, 0.4)
    page = visit(r12=0.5, r1y=0.3, r2y=0.4, n=30)
    page.uncheck("#explorer-from-n")
    shown = pair.posterior(*r, 30).round(3)
    assert_shows(page, r, shown / shown.sum())


def test_it_starts_on_a_laptops_first_screen(visit, page):
    page.set_viewport_size({"width": 1280, "height": 640})
    visit()
    expect(page.locator("#explorer svg")).to_be_in_viewport(ratio=1)
    expect(page.get_by_label("r2y slider")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("width", [390, 1280])
def test_no_two_labels_overlap(visit, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    r, _ = theorems.random_configurations(np.random.default_rng(0), 200)
    close = [[0.9, 0.6, 0.55], [0.5, 0.2, 0.4], [0.5, 0, 0], [0.99, 0.5, 0.5], [0.5, 0.01, 0.7]]
    script = f"""(rs) => rs.filter((r) => {{
        const drawing = pairView.picture({MATHS}.analyse(r, [0.25, 0.25, 0.25, 0.25]));
        document.querySelector("#explorer .picture").replaceChildren(drawing);
        const boxes = [...drawing.querySelectorAll("text")].map((label) => label.getBBox());
        const meet = (a, b) => a.x < b.x + b.width && a.y < b.y + b.height;
        return boxes.some((a, i) => boxes.slice(0, i).some((b) => meet(a, b) && meet(b, a)));
    }})"""
    assert visit().evaluate(script, close + r.T.tolist()) == []
