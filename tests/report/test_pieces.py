"""The report's sentences, tables and figures say what the result holds, and names stay text."""

import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

import medianmodel as mm
from medianmodel.report import answer, figures, sensitivity, tables, wording
from medianmodel.report.analysis import analyse


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def plain(markdown):
    return markdown.replace("` ", "").replace(" `", "").replace("**", "")


def noise(rows, names):
    values = np.random.default_rng(0).normal(size=(rows, len(names)))
    return pd.DataFrame(values, columns=list(names))


def sentences(analysis):
    """What the answer says of each finding, by its name."""
    return dict(line[2:].split(": ", 1) for line in plain(answer.findings(analysis)).splitlines())


def sizes(sentence):
    """The effect and its limits, as they are written."""
    found = re.search(r"by (\S+) \(95% limits (\S+) to ([^)]+)\)", sentence.replace("−", "-"))
    return [float(text.replace(",", "")) for text in found.groups()]


def bar_words(analysis):
    ax = figures.findings(analysis).drawing
    names = [label.get_text() for label in ax.get_yticklabels()]
    return dict(zip(names, [text.get_text() for text in ax.texts[::2]], strict=True))


def test_a_long_list_is_cut_short_and_counted():
    assert plain(wording.names("abcde", most=2)) == "a, b and 3 more"


def test_an_effect_is_stated_for_a_step_that_the_column_can_take():
    table = noise(400, ["tiny", "vast", "e"]).assign(flag=[0, 1] * 200, kind=list("aabb") * 100)
    table["y"] = table.eval("tiny - 2 * vast + 3 * flag - 4 * (kind == 'b') + 0.2 * e")
    analysis = analyse(table.eval("tiny = tiny / 1000\nvast = vast * 1000"), response="y", drop="e")
    said = sentences(analysis)
    for name, opening, size in [
        ("tiny", "where tiny is higher by 0.001, y is higher", 1),
        ("vast", "where vast is higher by 1,000, y is lower", 2),
        ("flag", "where flag is 1 and not 0, y is higher", 3),
        ("kind", "where kind is b and not a, y is lower", 4),
    ]:
        effect, least, most = sizes(said[name])
        assert said[name].startswith(opening)
        assert least < effect < most and effect == pytest.approx(size, abs=0.06)
    words = bar_words(analysis)
    assert (words["tiny"], words["vast"]) == ("▲ goes with higher y", "▼ goes with lower y")


def test_a_factor_s_highest_and_lowest_levels_are_named_even_if_one_is_the_baseline():
    table = mm.load("warpbreaks")
    order = table.groupby("tension", observed=True).breaks.mean().sort_values().index
    said = sentences(analyse(table, response="breaks", keep="wool", model_prior="bernoulli(0.9)"))
    assert said == {
        "tension": f"breaks is highest where tension is {order[-1]}, and lowest for {order[0]}."
    }


def test_an_interaction_is_a_change_of_slope_and_its_lower_terms_are_averages():
    table = noise(400, "xe").assign(group=list("ab") * 200)
    table["y"] = table.x * np.where(table.group == "a", 1, -1) + 0.2 * table.e
    analysis = analyse(table, formula="y ~ group * x")
    said = sentences(analysis)
    assert said["group:x"].startswith("where group is b and not a, the slope of x is more negative")
    assert sizes(said["group:x"])[0] == pytest.approx(2, abs=0.06)
    assert "on average" in said["x"] and said["x"].endswith("the direction is unclear.")
    assert bar_words(analysis)["x"] == "no single direction"


def test_a_difference_in_differences_is_stated_though_the_kept_units_absorb_a_term():
    table = noise(240, "e").assign(unit=np.arange(240) // 6, post=[0, 1] * 120)
    table = table.eval("treated = 1 * (unit < 20)").eval("y = unit + 2 * treated * post + 0.1 * e")
    for term in ["treated * post", "post * treated"]:
        said = sentences(analyse(table, formula=f"y ~ C(unit) + {term}", keep="C(unit)"))
        assert sizes(said[term.replace(" * ", ":")])[0] == pytest.approx(2, abs=0.06)


def test_a_square_is_a_changing_slope_and_not_an_effect_of_its_own():
    table = noise(200, "xe").eval("y = x + x**2 + e")
    said = sentences(analyse(table, formula="y ~ x + I(x^2)"))
    assert "on average" in said.pop("x")
    assert list(said.values()) == ["the slope of x is not constant."]


def test_a_set_whose_members_point_opposite_ways_is_given_no_one_direction():
    analysis = analyse(mm.load("hald"), response="y")
    assert bar_words(analysis)["x2 or x4"] == "no single direction"
    assert sentences(analysis)["x2 or x4"].startswith("where x2 is higher by 10, y is higher")
    assert "x2 and x4 are correlated" in plain(answer.doubts(analysis.fit, []))


def test_noise_has_no_finding():
    table = noise(50, "yabc")
    analysis = analyse(table, response="y")
    assert "There is no finding" in answer.headline(analysis.fit)
    assert answer.findings(analysis) == ""
    assert set(bar_words(analysis).values()) == {""}
    assert tables.members(analysis.fit).cells.empty


def test_the_recommended_model_has_limits_and_says_which_members_are_not_findings():
    table = mm.load("uscrime")
    analysis = analyse(table, response="y", keep="So")
    fit = analysis.fit
    cells = tables.recommended(fit).cells
    assert list(cells.index) == ["intercept", *fit.recommended.variables]
    roles = cells["Finding?"][["intercept", "So", "Ineq", "Po1", "NW"]].tolist()
    assert roles == ["", "kept", "yes", "part of one", "no"]
    limits = fit.recommended.coefficient_table().loc["Ineq", ["lower", "upper"]]
    assert cells.loc["Ineq", ["Lower", "Upper"]].tolist() == [f"{x:.2f}" for x in limits]
    said = plain(answer.equation(analysis))
    share = fit.recommended.risk / np.mean(fit.draws().sigma ** 2)
    assert "not findings" in said and f"about {share:.0%} larger" in said


@pytest.fixture(scope="module")
def crime_fits():
    """The sparse prior doubts schooling, and the generous one is sure of imprisonment too."""
    priors = {"as chosen": "beta-binomial", "sparse": "bernoulli(0.05)", "full": "bernoulli(0.8)"}
    table = mm.load("uscrime")
    return {name: mm.select(table, "y", model_prior=prior) for name, prior in priors.items()}


def test_the_priors_are_compared_on_the_findings(crime_fits):
    fates = sensitivity.fates(crime_fits)
    by_name = {fate.name.render(str): fate for fate in fates}
    assert list(by_name)[:3] == ["Ineq", "Ed", "Po1 or Po2"]
    for place, (prior, fit) in enumerate(crime_fits.items()):
        police = fit.inclusion[["Po1", "Po2"]].sum() - fit.joint_inclusion(["Po1", "Po2"], "all")
        for name, chance in [("Ed", fit.inclusion["Ed"]), ("Po1 or Po2", police)]:
            assert by_name[name].probabilities[place] == pytest.approx(chance)
            assert (by_name[name].verdicts[prior] == "stands") == (chance >= 0.95)
    said = plain(sensitivity.stability(crime_fits, fates))
    assert "Po1 or Po2: a finding under every prior tried." in said
    assert "Ed: not a finding under sparse." in said
    assert re.search("Prob.*: not a finding here, but would be one under full", said)
    doubts = plain(answer.doubts(crime_fits["as chosen"], fates))
    assert "(priors): Ed." in doubts


def test_a_finding_that_needs_a_partner_under_another_prior_shifts_and_does_not_fall():
    table = noise(100, "abe").eval("b = a + 0.05 * b").eval("y = a + e").drop(columns="e")
    sure_of_a = mm.Bernoulli(0.5, named={"a": 0.999})
    fits = {
        "as chosen": mm.select(table, "y", model_prior=sure_of_a),
        "even": mm.select(table, "y"),
    }
    (fate,) = fates = sensitivity.fates(fits)
    assert fate.verdicts == {"as chosen": "stands", "even": "shifts"}
    assert "only together with other predictors under even" in sensitivity.stability(fits, fates)
    assert "priors" not in answer.doubts(fits["as chosen"], fates)


def test_the_heat_map_is_darker_for_more_and_has_a_key(crime_fits):
    fates = sensitivity.fates(crime_fits)
    ax = figures.priors(fates).drawing
    mesh = ax.collections[0]
    lightness = mesh.to_rgba(mesh.get_array())[..., :3].sum(axis=-1).ravel()
    by_chance = lightness[np.argsort(np.ravel([fate.probabilities for fate in fates]))]
    assert (np.diff(by_chance) <= 0).all() and by_chance[0] > by_chance[-1]
    key = [sum(patch.get_facecolor()[:3]) for patch in ax.get_legend().legend_handles]
    assert key[-1] == pytest.approx(by_chance[-1]) and key == sorted(key, reverse=True)
    marks = [text.get_text()[-1] for text in ax.texts]
    assert marks[3:6] == ["✓", "✗", "✓"]  # schooling


def test_every_change_of_the_recommended_model_is_named(crime_fits):
    cells, _, every = tables.changes(crime_fits)
    first, sparse, full = (set(fit.recommended.variables) for fit in crime_fits.values())
    said = dict(cells.map(plain).to_numpy())
    assert said["as chosen"] == "is the same"
    assert set(re.split(", | and ", said["sparse"].removeprefix("drops "))) == first - sparse
    assert set(re.split(", | and ", said["full"].removeprefix("adds "))) == full - first
    assert set(every.dropna(subset="sparse")["column"]) == {"intercept", *sparse}


def test_one_prior_changes_at_a_time_and_the_other_options_stay():
    data = mm.load("hald")
    options = {"response": "y", "prior": "bic", "model_prior": "uniform", "keep": ["x3"]}
    first, *others = sensitivity.vary_priors(mm.select(data, **options), data, **options).values()
    assert len({(fit.prior, fit.model_prior) for fit in others}) == 8
    for fit in others:
        assert (fit.prior == first.prior) != (fit.model_prior == first.model_prior)
        assert fit.kept == ("x3",)


def test_a_costly_enumeration_is_not_repeated():
    levels = np.random.default_rng(0).integers(10, size=(400, 15))
    data = pd.DataFrame(levels).astype("category").add_prefix("f").join(noise(400, "y"))
    options = {"response": "y", "method": "enumerate", "steps": 1000, "progress": False}
    fits = sensitivity.vary_priors(mm.select(data, **options), data, **options)
    assert [fit.method for fit in fits.values()] == ["enumerate", "sample", "sample"]


def test_a_wide_table_is_drawn_in_column_order_with_its_findings_marked():
    table = noise(80, ["y", *(f"m{j}" for j in range(50))])
    table = table.eval("m31 = m30 + 0.001 * m31").eval("y = y + 2 * m30")
    fit = mm.select(table, "y", max_size=2)
    every, members = figures.predictors(fit).drawing.lines
    assert every.get_ydata().tolist() == fit.inclusion.tolist()
    assert members.get_xdata().tolist() == [30, 31]
    assert members.get_label().strip() == fit.findings.signals[0].name.render(str)


def test_a_wide_factor_takes_one_line_and_crowds_nothing_out():
    panel = noise(600, "ze").assign(unit=np.arange(600) // 4, t=[0, 1] * 300)
    panel["y"] = panel.t + 5 * np.sin(panel.unit) + panel.pop("e")
    for keep in (["unit", "t"], ["t"]):
        fit = mm.select(panel, "y", categorical="unit", keep=keep)
        cells, _, every = tables.coefficients(fit)
        assert set(cells[""].map(plain)) == {"intercept", "unit (149 columns, not shown)", "t", "z"}
        assert cells["Inclusion"]["unit"] == "1.00"
        assert len(every) == 152


def test_names_in_sentences_and_tables_are_code_and_the_rest_is_prose():
    hostile = ["it's", "\"a\" 'b'", r"$x\$", "<b>`c`", "-x"]
    x, e = noise(50, "xe").to_numpy().T
    analysis = analyse(pd.DataFrame(dict.fromkeys(hostile, x) | {"y": x + e}), response="y")
    fit = analysis.fit
    rows = tables.coefficients(fit).cells[""].iloc[1:]
    members = tables.members(fit).cells["Members"]
    for text in (wording.markdown(fit.remarks[0]), " ".join(rows), *members):
        tokens = MarkdownIt().parseInline(text)[0].children
        assert [token.content for token in tokens if token.type == "code_inline"] == hostile
        assert {token.type for token in tokens} == {"text", "code_inline"}


def test_prices_have_no_exponent_and_baselines_are_named():
    rng = np.random.default_rng(0)
    district = np.resize(["east", "north", "west"], 300)
    price = 571_000 + 90_000 * (district == "west") + rng.normal(0, 200, 300)
    cells, caption, _ = tables.coefficients(mm.select({"p": price, "district": district}, "p"))
    assert cells["Mean"]["intercept"] == f"{price[district == 'east'].mean():,.0f}"
    assert "east for district" in plain(caption)


def test_weighted_residuals_share_one_variance_and_an_outlier_is_drawn():
    table = noise(5000, "xe").assign(w=[1.0, 100.0] * 2500).eval("y = x + e / w**0.5")
    analysis = analyse(table, response="y", weights="w", drop="e")
    assert analysis.residuals[::2].std() == pytest.approx(analysis.residuals[1::2].std(), rel=0.1)
    drawn = figures.residuals(analysis).drawing.lines[-1].get_ydata()
    assert len(drawn) < 1000
    assert (drawn.min(), drawn.max()) == (analysis.residuals.min(), analysis.residuals.max())


@pytest.mark.parametrize("weight", [1.0, 50.0])
def test_the_cost_of_one_equation_is_its_risk_over_the_noise(weight):
    crime = mm.load("uscrime")
    analysis = analyse(crime, response="y", weights=np.full(len(crime), weight))
    unweighted = mm.select(crime, "y")
    share = unweighted.recommended.risk / np.mean(unweighted.draws().sigma ** 2)
    assert f"about {share:.0%} larger" in answer.equation(analysis)
