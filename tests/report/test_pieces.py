"""The report's sentences and tables say what the result holds, and names stay text."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

import medianmodel as mm
from medianmodel.report import figures, prose, sensitivity, tables, wording
from medianmodel.report.advice import advice
from medianmodel.report.analysis import analyse


def plain(markdown):
    return markdown.replace("` ", "").replace(" `", "")


def chosen(*models):
    median, highest, optimal = (SimpleNamespace(variables=tuple(model)) for model in models)
    inclusion = pd.Series(0.0, list("abcde"))
    return SimpleNamespace(
        median=median, highest=highest, optimal=optimal, recommended=highest, inclusion=inclusion
    )


@pytest.mark.parametrize(
    ("models", "ending"),
    [
        (["", "", ""], "are one model, which holds no predictor."),
        (["ab", "a", "ab"], "The HPM is the MPM without b. The optimal model is the MPM."),
        (["", "a", "a"], "The HPM is the MPM with a. It is also the optimal model."),
        (["ab", "ac", "abcd"], "with c, and without b. The optimal model is the MPM with c and d."),
    ],
)
def test_how_the_three_models_differ(models, ending):
    said = plain(prose.three_models(chosen(*models)))
    assert said.endswith(ending)
    assert ("all differ" in said) == (len(set(models)) == 3)


def test_a_long_list_is_cut_short_and_counted():
    assert plain(wording.names("abcde", most=2)) == "a, b and 3 more"


def test_every_change_of_model_is_named():
    fits = {"first": chosen("ab", "a", "a"), "second": chosen("ac", "a", "abcd")}
    cells, _, every = sensitivity.table(fits)
    assert cells.map(plain).iloc[0].tolist() == ["second", "same", "+c, −b", "same", "+b, +c, +d"]
    assert every.iloc[1].tolist() == ["second", "MPM", "dropped", "b"]


def test_stability_tells_of_the_predictors_and_of_the_coefficients():
    cement = mm.load("hald")
    fits = {prior: mm.select(cement, "y", prior=prior) for prior in ("zellner-siow", "g")}
    said = plain(sensitivity.stability(fits))
    assert "x1 and x2 are always in the MPM. Whether it holds x4 depends" in said
    # The same MPM is not the same result: g = 1 halves every coefficient.
    options = {"response": "y", "drop": ["x3", "x4"], "model_prior": "bernoulli(0.9)"}
    fits = {prior: mm.select(cement, prior=prior, **options) for prior in ("bic", "g(1)", "robust")}
    means = pd.DataFrame({prior: fit.coefficients["mean"] for prior, fit in fits.items()})
    said = plain(sensitivity.stability(fits))
    assert "the MPM is the same" in said and "coefficients depend on the prior" in said
    assert f"from {means.loc['x2'].min():.3g} to {means.loc['x2'].max():.3g}" in said
    pd.testing.assert_frame_equal(
        sensitivity.coefficients(fits).export.set_index("column"), means, check_names=False
    )
    del fits["g(1)"]
    assert "coefficients hardly move" in sensitivity.stability(fits)
    assert "stay the same" in sensitivity.stability(dict.fromkeys("ab", fits["bic"]))


def test_a_wide_factor_takes_one_line_and_crowds_nothing_out():
    rng = np.random.default_rng(0)
    panel = pd.DataFrame(
        {"unit": np.arange(600) // 4, "t": [0, 1] * 300, "z": rng.normal(size=600)}
    )
    panel["y"] = panel.t + 5 * np.sin(panel.unit) + rng.normal(size=600)
    for keep in (["unit", "t"], ["t"]):
        fit = mm.select(panel, "y", categorical="unit", keep=keep)
        cells, _, every = tables.coefficients(fit)
        assert set(cells[""].map(plain)) == {"intercept", "unit (149 columns)", "t", "z"}
        assert len(every) == 152
        single = tables.single_models(fit).cells.map(plain).set_index("")["MPM"]
        assert (single["unit (149 columns)"], float(single["t"])) == ("in", pytest.approx(1, 0.2))
        assert "t" in set(sensitivity.coefficients({"a": fit}).cells[""].map(plain))


def test_the_errors_of_a_wide_table_are_said_to_cover_only_what_was_found():
    values = np.random.default_rng(0).normal(size=(20, 301))
    fit = mm.select(values[:, 1:], values[:, 0], steps=2000)
    assert "errors cover only the models found" in prose.about_the_method(fit)
    assert "errors cover only the models found" in figures.plot(fit, "signals").caption
    assert "cover only" not in prose.about_the_method(mm.select(mm.load("hald"), "y"))


def test_names_in_notes_and_tables_are_code_and_the_rest_is_prose():
    hostile = ["it's", "\"a\" 'b'", r"$x\$", "<b>`c`", "-x"]
    x, noise = np.random.default_rng(0).normal(size=(2, 50))
    fit = mm.select(dict.fromkeys(hostile, x) | {"y": x + noise}, "y")
    rows = tables.coefficients(fit).cells[""][1:]
    for text in (wording.markdown(fit.remarks[0]), " ".join(rows)):
        tokens = MarkdownIt().parseInline(text)[0].children
        assert [token.content for token in tokens if token.type == "code_inline"] == hostile
        assert {token.type for token in tokens} == {"text", "code_inline"}


def test_prices_have_no_exponent_and_baselines_are_named():
    rng = np.random.default_rng(0)
    district = np.resize(["east", "north", "west"], 300)
    price = 571_000 + 90_000 * (district == "west") + rng.normal(0, 200, 300)
    cells, caption, _ = tables.coefficients(mm.select({"p": price, "district": district}, "p"))
    means = dict(zip(cells[""].map(plain), cells["Mean"], strict=True))
    assert means["intercept"] == f"{price[district == 'east'].mean():,.0f}"
    assert "east for district" in plain(caption)


def test_the_answer_is_the_summary_s():
    table = mm.load("uscrime")
    analysis = analyse(table, response="y", keep="Ed")
    fit = analysis.fit
    model, signals, predicting = map(plain, advice(analysis))
    own = [name for name in fit.median.variables if name != "Ed"]
    assert f"holds {', '.join(own[:-1])} and {own[-1]}, beside the kept.** {fit.reason}" in model
    assert signals.endswith("Ineq.\n- At least one of Po1 and Po2, with probability over 0.99.")
    noise = np.mean((table.y - fit.predict(table)) ** 2)
    assert f"add {100 * fit.median.risk / noise:.2g}% of the residual variance" in predicting


def test_a_split_vote_is_a_signal_and_the_mpm_is_not_recommended():
    x, noise, *errors = np.random.default_rng(1).normal(size=(8, 60))
    copies = {f"c{j}": x + 0.01 * error for j, error in enumerate(errors)}
    analysis = analyse(pd.DataFrame(copies | {"y": x + noise}), response="y")
    model, signals, _ = map(plain, advice(analysis))
    assert "holds c" in model and "The MPM's risk of" in model
    assert all(name in signals for name in copies)
    assert "Unlikely" not in prose.inclusion_bands(analysis.fit)
    every = tables.signals(analysis.fit).export.set_index("member")
    assert every["inclusion"].to_dict() == analysis.fit.inclusion.to_dict()


def test_correlated_noise_is_seldom_a_finding():
    false = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(60, 8))
        x[:, 4:] = 0.95**0.5 * rng.normal(size=(60, 1)) + 0.05**0.5 * x[:, 4:]
        table = pd.DataFrame(x, columns=[*"abcd", *(f"idle{j}" for j in range(4))])
        table["y"] = x[:, :4].sum(axis=1) + rng.normal(size=60)
        _, signals, predicting = advice(analyse(table, response="y"))
        assert "Alone: " in signals
        false += "idle" in signals + predicting
    assert false <= 2


def test_noise_has_no_finding():
    values = np.random.default_rng(0).normal(size=(50, 4))
    analysis = analyse(pd.DataFrame(values, columns=list("yabc")), response="y")
    assert "none is a finding" in advice(analysis)[1]
    assert tables.signals(analysis.fit).cells.empty


def test_weighted_residuals_share_one_variance_and_an_outlier_is_drawn():
    rng = np.random.default_rng(0)
    w = np.resize([1.0, 100.0], 5000)
    x = rng.normal(size=5000)
    y = x + rng.normal(size=5000) / np.sqrt(w)
    analysis = analyse(pd.DataFrame({"x": x, "y": y, "w": w}), response="y", weights="w")
    assert analysis.residuals[::2].std() == pytest.approx(analysis.residuals[1::2].std(), rel=0.1)
    drawn = figures.residuals(analysis).drawing.lines[-1].get_ydata()
    assert len(drawn) < 1000
    assert drawn.max() == analysis.residuals.max()


def test_one_prior_changes_at_a_time_and_the_other_options_stay():
    data = mm.load("hald")
    options = {"response": "y", "prior": "bic", "model_prior": "uniform", "keep": ["x3"]}
    first, *others = sensitivity.vary_priors(mm.select(data, **options), data, **options).values()
    assert len({(fit.prior, fit.model_prior) for fit in others}) == 8
    for fit in others:
        assert (fit.prior == first.prior) != (fit.model_prior == first.model_prior)
        assert fit.kept == ("x3",)


def test_a_large_enumeration_is_not_repeated(monkeypatch):
    monkeypatch.setattr(sensitivity, "MOST_REPEATED", 15)
    data = mm.load("hald")
    options = {"response": "y", "method": "enumerate", "steps": 2000}
    fits = sensitivity.vary_priors(mm.select(data, "y"), data, **options)
    assert [fit.method for fit in fits.values()] == ["enumerate", "sample", "sample"]
