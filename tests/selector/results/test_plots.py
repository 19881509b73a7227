import io
from functools import cache
from itertools import pairwise

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import medianmodel as mm
from medianmodel.plots.layout import narrow
from medianmodel.selector.results.plots import KINDS, MOST_NAMES

HOSTILE = ["$x^2$", r"a\$b", "_x", "<b>", r"$\frac{"]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def noise(rows, predictors):
    values = np.random.default_rng(0).normal(size=(rows, predictors + 1))
    return pd.DataFrame(values, columns=["y", *(f"x{j + 1}" for j in range(predictors))])


@cache
def result(case):
    few, wide = noise(30, 3), noise(40, 60)
    data, options = {
        "cement": (mm.load("hald"), {"prior": "g"}),
        "one useless predictor": (noise(30, 1), {}),
        "perfect fit": (few.assign(y=few.x1 - few.x2), {}),
        "only the empty model": (few, {"max_size": 0}),
        "group": (few.assign(y=few.y + [0, 3, 6] * 10, g=list("abc") * 10), {"keep": ["x2"]}),
        "sampled": (wide.assign(y=wide.y + 3 * wide.x60), {"steps": 2000}),
    }[case]
    return mm.select(data, "y", progress=False, **options)


def rows(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def marks(ax):
    return {line.get_label(): line.get_xydata() for line in ax.lines}


@pytest.mark.filterwarnings("error", "ignore::DeprecationWarning:(matplotlib|pyparsing)")
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "case", ["one useless predictor", "perfect fit", "only the empty model", "group", "sampled"]
)
def test_everything_drawn_lies_inside_the_figure(case, kind):
    ax = result(case).plot(kind)
    ax.figure.draw_without_rendering()
    assert np.isfinite([ax.get_xlim(), ax.get_ylim()]).all()
    assert "recommended" in marks(ax)
    for label in ("recommended", "MPM", "HPM", "optimal"):
        points = marks(ax).get(label, np.empty((0, 2)))
        for point in ax.transData.transform(points[~np.isnan(points).any(axis=1)]):
            assert ax.bbox.padded(0.5).contains(*point)
    box = ax.get_tightbbox()
    assert all(ax.figure.bbox.padded(1).contains(*corner) for corner in box.corners())


def test_the_bars_and_marks_are_the_inclusion_probabilities_and_the_three_models():
    ax = result("cement").plot()
    assert rows(ax) == ["x1", "x2", "x4", "x3"]
    widths = [bar.get_width() for bar in ax.containers[-1]]
    assert widths == pytest.approx([0.9019, 0.6896, 0.6329, 0.4653], abs=1e-4)  # as BAS gives
    assert marks(ax)["MPM"][:, 1].tolist() == [0, 1, 2]
    assert marks(ax)["HPM"][:, 1].tolist() == [0, 1]


def brackets(ax):
    """The rows inside each bracket, and the number beside it."""
    spans = [line.get_ydata() for line in ax.lines[: len(ax.texts)]]
    inside = [[name for row, name in enumerate(rows(ax)) if y[0] < row < y[-1]] for y in spans]
    return list(zip(inside, [text.get_text() for text in ax.texts], strict=True))


def test_each_signal_is_bracketed_with_its_probability():
    fit = mm.select(mm.load("uscrime"), "y", keep="So")
    ax = fit.plot("signals")
    police = fit.joint_inclusion(["Po1", "Po2"])
    assert brackets(ax)[-1] == (["Po1", "Po2"], f"{police:.3f}")
    assert [names for names, _ in brackets(ax)] == list(map(list, fit.signals()["members"]))
    widths = [bar.get_width() for bar in ax.containers[-1]]
    assert dict(zip(rows(ax), widths, strict=True)) == pytest.approx(fit.inclusion.to_dict())
    marked = {rows(ax)[int(row)] for row in marks(ax)["recommended"][:, 1]}
    assert marked == set(fit.recommended.variables)


def test_a_large_signal_is_cut_short_and_counted():
    data = noise(100, 300)
    data.iloc[:, 1:41] = 0.01 * data.iloc[:, 1:41].to_numpy() + data[["x300"]].to_numpy()
    fit = mm.select(data.assign(y=data.y + data.x300), "y", max_size=1)
    ax = fit.plot("signals")
    (([*named, more], _),) = brackets(ax)
    (members,) = fit.signals()["members"]
    assert more == f"and {len(members) - len(named)} more"
    assert set(fit.recommended.variables) < set(named) < set(members)
    assert ax.get_ylabel() == "Some of the 300"


def test_more_signals_than_rows_are_counted():
    data = noise(300, 50)
    fit = mm.select(data.assign(y=data.sum(axis=1)), "y", steps=2000, progress=False)
    assert fit.plot("signals").get_title("left") == f"{MOST_NAMES} of 50 signals"


def test_a_wide_table_shows_its_leading_predictors_and_says_so():
    ax = result("sampled").plot()
    assert (rows(ax)[0], len(rows(ax))) == ("x60", MOST_NAMES)
    assert ax.get_ylabel() == "Some of the 60"
    assert "Monte Carlo" in ax.get_xlabel()


def test_the_map_has_the_signs_of_least_squares_and_widths_of_probability():
    fit, data = result("cement"), mm.load("hald")
    ax, centred = fit.plot("models"), data - data.mean()
    mesh = ax.collections[0]
    for cells, variables in zip(mesh.get_array().T, fit.top(16).variables, strict=True):
        slopes = np.linalg.lstsq(centred[list(variables)], centred.y)[0]
        signs = dict(zip(variables, np.where(slopes > 0, 1, 2), strict=True))
        assert cells.tolist() == [signs.get(name, 0) for name in rows(ax)]
    widths = np.diff(mesh.get_coordinates()[0, :, 0])
    assert widths.tolist() == pytest.approx(fit.top(16).probability.tolist())
    column = np.searchsorted(widths.cumsum(), marks(ax)["recommended"][0, 0])
    assert fit.top(16).variables.iloc[column] == fit.recommended.variables


def test_coefficients_are_per_standard_deviation_even_when_a_kept_column_moves():
    data = mm.load("hald")
    fit = mm.select(data, "y", keep=["x3"])
    ax = fit.plot("coefficients")
    expected = (fit.coefficients["mean"] * data.std())[rows(ax)]
    assert marks(ax)["average"][:, 0] == pytest.approx(expected.to_numpy())


def test_sizes_are_marked_without_the_kept_and_risks_at_their_models():
    fit = result("group")
    assert {"x2", "g"} <= set(fit.median.variables)
    assert marks(fit.plot("sizes"))["MPM"][0, 0] == len(fit.median.variables) - 1
    assert marks(result("cement").plot("risk"))["HPM"][0] == pytest.approx([0.2432, 0.6291], 1e-3)


@pytest.mark.parametrize("kind", ["inclusion", "signals", "models", "coefficients"])
def test_names_are_drawn_as_text_and_long_ones_stay_whole(kind):
    long = [f"{'very long name ' * 9}{year}" for year in (2019, 2020)]
    data = noise(30, 7).set_axis(["$y_", *HOSTILE, *long], axis=1)
    fit = mm.select(data, "$y_", keep=[*HOSTILE, *long])
    ax = fit.plot(kind)
    with mpl.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg := io.StringIO(), format="svg")
    for name in HOSTILE:
        assert f">{name.replace('<', '&lt;').replace('>', '&gt;')}</text>" in svg.getvalue()
    assert {name.replace("\n", " ") for name in rows(ax)} >= set(long)
    assert ax.get_position().width > 0.5


@pytest.mark.parametrize("on_a_phone", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_long_names_neither_overlap_nor_leave_the_figure(kind, on_a_phone):
    names = ["price_of_the_basic_version_in_1000s_of_dollars", "a", "x" * 45, "VeryLongName" * 4]
    fit = mm.select(noise(30, 3).set_axis(names, axis=1), names[0], model_prior="uniform")
    ax = fit.plot(kind)
    if on_a_phone:
        narrow(ax, ax.figure)
    ax.figure.draw_without_rendering()
    assert all(
        ax.figure.bbox.padded(1).contains(*corner) for corner in ax.get_tightbbox().corners()
    )
    if kind not in ("sizes", "risk"):
        assert {name.replace("\n", "") for name in rows(ax)} == set(names[1:])
        boxes = [label.get_window_extent() for label in ax.get_yticklabels()]
        assert all(above.y0 >= below.y1 for above, below in pairwise(boxes))


@pytest.mark.parametrize("kind", ["inclusion", "models", "coefficients"])
def test_a_wide_kept_factor_takes_one_row_and_no_kept_term_is_lost(kind):
    data = noise(400, 50).assign(unit=np.arange(400) // 4)
    kept = ["unit", *data.columns[1:48]]
    fit = mm.select(data, "y", categorical="unit", keep=kept)
    assert {name.split()[0] for name in rows(fit.plot(kind))} == {*data.columns[1:]}


def test_the_recommended_model_is_marked_where_it_is_none_of_the_other_three():
    fit = mm.select(mm.load("uscrime"), "y")
    held = fit.recommended.variables
    assert held not in [model.variables for model in (fit.median, fit.highest, fit.optimal)]
    ax = fit.plot("inclusion")
    assert {rows(ax)[int(row)] for row in marks(ax)["recommended"][:, 1]} == set(held)
    assert marks(fit.plot("sizes"))["recommended"][0, 0] == len(held)
    ax = fit.plot("coefficients")
    drawn = np.array([line[:, 0] for line in ax.collections[1].get_segments() if len(line)])
    names = [name for name in rows(ax) if name in held]
    limits = fit.recommended.coefficient_table().loc[names, ["lower", "upper"]]
    assert drawn == pytest.approx(limits.mul(mm.load("uscrime").std()[names], axis=0).to_numpy())


def test_given_axes_keep_their_size_and_the_users_style_is_untouched():
    before, (figure, ax) = dict(mpl.rcParams), plt.subplots(figsize=(5, 5))
    assert result("cement").plot("inclusion", ax) is ax
    assert figure.get_figheight() == 5
    assert dict(mpl.rcParams) | {"backend": ""} == before | {"backend": ""}


def test_an_unknown_kind_is_refused_and_opens_no_figure():
    with pytest.raises(mm.InputError, match="kind must be one of inclusion"):
        result("cement").plot("pie")
    assert not plt.get_fignums()


@pytest.mark.parametrize("options", [{"restarts": 40, "steps": 20}, {"method": "greedy"}])
def test_the_trace_picks_out_a_run_that_scored_the_best_model(options):
    best = mm.highest_model(mm.load("uscrime"), "y", **options)
    ax = best.plot_trace()
    drawn = marks(ax)["the best run"][:, 1].tolist()
    runs = [run for _, run in best.trace.groupby("restart") if run.log_posterior.tolist() == drawn]
    assert runs[0].best.max() == pytest.approx(best.log_posterior)
    assert len(ax.lines) <= 32


def test_the_coefficient_plots_draw_the_credible_limits_and_the_atom():
    fit = result("cement")
    table = fit.coefficient_table()
    ax = fit.plot("coefficients")
    drawn = np.array(ax.collections[0].get_segments())[:, :, 0]
    limits = table.loc[rows(ax), ["lower", "upper"]].mul(mm.load("hald").std()[rows(ax)], axis=0)
    assert drawn == pytest.approx(limits.to_numpy())
    stem, _, interval = fit.plot_coefficient("x3").lines
    assert stem.get_ydata()[1] == pytest.approx(1 - table.inclusion["x3"])
    assert list(interval.get_xdata()) == [table.lower["x3"], table.upper["x3"]]
