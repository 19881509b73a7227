"""Pictures of a result. Each draws on the axes given, or on new ones, and returns them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from medianmodel import checks
from medianmodel.phrases import counted
from medianmodel.plots.layout import ABOVE, name_rows, number_axis, rows_height
from medianmodel.plots.style import BLUE, GREY, INK, ORANGE, RULES, SKY, WIDTH, styled
from medianmodel.selector.results.fitted_model import FittedModel
from medianmodel.selector.results.model_choice import Choice

MOST_NAMES = 41  # rows that stay legible on one page, which the growth data just fill
MOST_LEVELS = 12  # a factor with more columns takes one row, so as not to crowd out the others
MOST_MODELS = 20  # beyond these, a column is too thin to see
# The plot of signals: the members named in each, and the rows that other predictors may fill.
MOST_MEMBERS = 6
FILLED_ROWS = 16
FEWEST_OTHERS = 4
PALE = "#F0F0F0"


@styled
def draw(fit: Choice, kind: str, ax: Axes | None) -> Axes:
    """One of `KINDS`. Of many predictors, only the leading ones are shown."""
    checks.choice("kind", kind, KINDS)
    new = ax or plt.subplots(figsize=(WIDTH, 3.2))[1]
    KINDS[kind](fit, new)
    if not ax and rows_height(new):
        new.figure.set(figheight=1.1 + rows_height(new))
    return new


@styled
def draw_coefficient(fit: Choice, name: str, ax: Axes | None) -> Axes:
    """A stem for the atom at 0, and the density, scaled so that its peak is its probability."""
    density = fit.coefficient_density(name)
    row = fit.coefficient_table().loc[name].to_dict()
    nonzero = row["inclusion"] if len(density) else 0.0
    ax = ax or plt.subplots(figsize=(WIDTH, 3.0))[1]
    height = density / density.max() * nonzero
    ax.fill_between(density.index, height, color=SKY, lw=0, label=f"in: {nonzero:.3f}")
    if nonzero < 0.9995:
        ax.plot([0, 0], [0, 1 - nonzero], color=INK, lw=2.5, solid_capstyle="butt")
        ax.plot(0, 1 - nonzero, "o", color=INK, label=f"exactly 0: {1 - nonzero:.3f}")
    top = max(nonzero, 1 - nonzero)
    limits = [row["lower"], row["upper"]]
    ax.plot(limits, [-0.05 * top] * 2, "|-", color=BLUE, lw=2, ms=8, mew=2, label="95% limits")
    ax.set_ylim(-0.1 * top, 1.06 * top)
    ax.spines["left"].set_bounds(0, 1.06 * top)
    number_axis(ax, f"Coefficient of {name}")
    ax.set_ylabel("Probability")
    ax.legend(**ABOVE)
    return ax


@styled
def draw_trace(trace: pd.DataFrame, best: float, ax: Axes | None) -> Axes:
    """In colour, the run that scored the best model soonest. Up to 30 others are in grey."""
    ax = ax or plt.subplots()[1]
    first = trace.iloc[int(trace.step.where(trace.best >= trace.best.max() - 1e-9).argmin())]
    others = trace[(trace.restart != first.restart) & (trace.restart <= 30)]
    for i, (_, run) in enumerate(others.groupby("restart")):
        label = None if i else "other runs"
        ax.plot(run.step, run.log_posterior, color=GREY, alpha=0.25, lw=0.6, label=label)
    run = trace[trace.restart == first.restart]
    style = "-" if len(run) > 200 else ".-"
    ax.plot(run.step, run.log_posterior, style, color=BLUE, lw=0.7, label="the best run")
    ax.axhline(best, color=RULES["HPM"]["color"], ls="--", label="best model scored")
    # In a long search, the first climb from a poor start would flatten everything else.
    low = trace.log_posterior.quantile(0.02 if len(trace) > 500 else 0)
    depth = 1.2 * max(best - low, 0.1)
    ax.set_ylim(best - depth, best + depth / 15)
    _count_axis(ax, "Step")
    ax.ticklabel_format(useOffset=False)
    ax.set_ylabel("Log posterior, up to a constant")
    ax.legend(**ABOVE)
    return ax


def _count_axis(ax: Axes, label: str) -> None:
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5], min_n_ticks=1))
    ax.set_xlabel(label)


def _chosen_models(fit: Choice) -> dict[str, FittedModel]:
    return {
        "recommended": fit.recommended,
        "MPM": fit.median,
        "HPM": fit.highest,
        "optimal": fit.optimal,
    }


def _likeliest(fit: Choice, besides: Sequence[str], count: int) -> list[str]:
    """So many predictors, by falling inclusion. Those of the recommended model have priority."""
    inclusion = fit.inclusion.drop(list(besides)).round(9)
    priority = inclusion + inclusion.index.isin(fit.recommended.variables)
    return list(inclusion[priority.nlargest(count).index].nlargest(count).index)


def leading(fit: Choice, most: int = MOST_NAMES) -> list[str]:
    """Every kept predictor, and then the `most` likeliest of the others."""
    return [*fit.kept, *_likeliest(fit, fit.kept, most)]


def coefficient_rows(fit: Choice, predictors: Sequence[str], most: int) -> dict[str, str]:
    """The labels of these predictors' rows, by column. A wide factor takes one row.

    Once there are `most` rows, only kept predictors are added.
    """
    rows: dict[str, str] = {}
    for name in predictors:
        columns = fit.columns[name]
        if len(rows) >= most and name not in fit.kept:
            continue
        if len(columns) > MOST_LEVELS:
            rows[name] = f"{name} ({len(columns):,} columns, not shown)"
        else:
            rows |= {column: column for column in columns}
    return rows


def _inclusion(fit: Choice, ax: Axes) -> None:
    _bars(fit, ax, leading(fit), SKY, _chosen_models(fit))


def _bars(
    fit: Choice,
    ax: Axes,
    names: list[str],
    colours: str | Sequence[str],
    models: Mapping[str, FittedModel],
) -> None:
    """Inclusion probabilities, with marks for what the models hold.

    A name that is no predictor's labels an empty row.
    """
    rows = np.arange(len(names))
    shown = fit.inclusion.reindex(names)
    label = "Inclusion probability"
    errors = None
    if fit.method == "sample":
        label += ", ± 2 Monte Carlo errors"
        errors = 2 * fit.inclusion_error.reindex(names)
    ax.barh(rows, shown.notna(), 0.75, color=PALE)
    ax.barh(rows, shown.fillna(0), 0.75, xerr=errors, color=colours, ecolor=INK)
    ax.axvline(0.5, color=INK, ls="--", lw=1)
    for place, (rule, model) in enumerate(models.items()):
        held = rows[shown.index.isin(model.variables)]
        ax.plot(np.full(len(held), 1.04 + 0.05 * place), held, ls="", label=rule, **RULES[rule])
    ax.set(xlim=(0, 1.02 + 0.05 * len(models)), xticks=np.linspace(0, 1, 5), xlabel=label)
    ax.spines["bottom"].set_bounds(0, 1)
    ax.legend(**ABOVE)
    name_rows(ax, names, len(fit.inclusion))


def _signals(fit: Choice, ax: Axes) -> None:
    """The kept predictors, each signal's members beside a bracket, and the likeliest others."""
    signals = fit.signals()
    recommended = set(fit.recommended.variables)
    names = list(fit.kept)
    most = max(1, min(MOST_MEMBERS, MOST_NAMES // max(len(signals), 1) - 1))
    for members, probability in zip(signals["members"], signals["probability"], strict=True):
        first = len(names)
        if first >= len(fit.kept) + MOST_NAMES:
            ax.set_title(f"{len(ax.texts)} of {len(signals):,} signals", size=9)
            break
        unnamed = [name for name in members[most:] if name not in recommended]
        # A row that counts one member might as well name it.
        if len(unnamed) > 1:
            names += [name for name in members if name not in unnamed]
            names.append(f"and {len(unnamed):,} more")
        else:
            names += members
        _bracket(ax, first, len(names) - 1, probability)
    in_signals = list(signals["members"].explode())
    placed = [*fit.kept, *in_signals]
    wanted = min(len(recommended.difference(placed)), MOST_NAMES - len(names))
    names += _likeliest(fit, placed, max(FEWEST_OTHERS, FILLED_ROWS - len(names), wanted))
    colours = [ORANGE if name in in_signals else SKY for name in names]
    _bars(fit, ax, names, colours, {"recommended": fit.recommended})
    if in_signals:
        ax.legend(handles=[Patch(color=ORANGE, label="in a signal"), ax.lines[-1]], **ABOVE)


def _bracket(ax: Axes, first: int, last: int, probability: float) -> None:
    """Just right of the axes, round these rows."""
    beside = ax.get_yaxis_transform()
    ends = np.repeat([first - 0.36, last + 0.36], 2)
    ax.plot([1.005, 1.02, 1.02, 1.005], ends, color=INK, lw=0.9, transform=beside, clip_on=False)
    ax.text(1.035, (first + last) / 2, f"{probability:.3f}", size=9, va="center", transform=beside)


def _models(fit: Choice, ax: Axes) -> None:
    top = fit.top(MOST_MODELS)
    used = set(top.variables.explode())
    names = [name for name in leading(fit) if name in used] or leading(fit)
    keys = {"out": PALE, "in, positive": BLUE, "in, negative": ORANGE, "in, a group": GREY}
    cells = np.zeros((len(names), len(top)), int)
    for column, variables in enumerate(top.variables):
        # A group has no coefficient of its own name.
        means = fit.model(variables).coefficients["mean"].reindex(names)
        in_keys = np.where(means.isna(), 3, np.where(means < 0, 2, 1))
        cells[:, column] = np.where(means.index.isin(variables), in_keys, 0)
    edges = np.append(0, top.probability.cumsum())
    rows = np.arange(len(names) + 1) - 0.5
    colours = ListedColormap(list(keys.values()))
    ax.pcolormesh(edges, rows, cells, cmap=colours, vmin=0, vmax=3)
    ax.hlines(rows, 0, edges[-1], "white", lw=1)
    ax.vlines(edges[1:][top.probability > edges[-1] / 200], rows[0], rows[-1], "white", lw=0.6)
    name_rows(ax, names, len(fit.inclusion))
    ax.set_xlabel(f"Cumulative probability of the {counted(len(top), 'most probable model')}")
    patches = [Patch(color=colour, label=label) for label, colour in keys.items()]
    handles: list[Any] = [patches[i] for i in np.unique(cells)]
    # It has a column only if it is among the most probable.
    for place in np.flatnonzero(top.variables == fit.recommended.variables):
        middle = edges[place : place + 2].mean()
        look = RULES["recommended"]
        handles += ax.plot(middle, rows[0], ls="", label="recommended", clip_on=False, **look)
    ax.legend(handles=handles, **ABOVE)


def _sizes(fit: Choice, ax: Axes) -> None:
    sizes = fit.sizes.iloc[: np.flatnonzero(fit.sizes > 1e-4)[-1] + 2]
    ax.bar(sizes.index, sizes, color=SKY)
    stacked = sizes.to_dict()
    for rule, model in _chosen_models(fit).items():
        size = len(model.variables) - len(fit.kept)
        stacked[size] = stacked.get(size, 0) + 0.055 * sizes.max()
        ax.plot(size, stacked[size], ls="", label=rule, **RULES[rule])
    _count_axis(ax, "Predictors besides the kept" if fit.kept else "Predictors in the model")
    ax.set_ylabel("Posterior probability")
    ax.legend(**ABOVE)


def _coefficients(fit: Choice, ax: Axes) -> None:
    """The model average and the recommended model, with their limits.

    The coefficients are per standard deviation of each column, so that they can share an axis.
    """
    names = coefficient_rows(fit, leading(fit), MOST_NAMES + len(fit.kept))
    rows = np.arange(len(names))
    ax.axvline(0, color=GREY, lw=0.8)
    for rule, coefficients, colour, width in [
        ("average", fit.coefficient_table(), "#D5D5D5", 10),
        ("recommended", fit.recommended.coefficient_table(), RULES["recommended"]["color"], 1.5),
    ]:
        table = coefficients.mul(fit.column_sds, axis=0).reindex(list(names))
        ax.hlines(rows, table["lower"], table["upper"], colour, lw=width, zorder=1)
        # The average's star stays in sight where the two agree.
        ax.plot(table["mean"], rows, ls="", ms=6, zorder=width, label=rule, **RULES[rule])
    name_rows(ax, list(names.values()), len(fit.column_sds))
    number_axis(ax, f"Change in {fit.response} per SD of the column, with 95% limits")
    ax.legend(**ABOVE)


def _risk(fit: Choice, ax: Axes) -> None:
    top = fit.top(100)
    ax.plot(top.probability, top.risk, ".", color=GREY, label="most probable", clip_on=False)
    for (rule, model), size in zip(_chosen_models(fit).items(), [14, 15, 10, 7], strict=True):
        point = model.probability or 0, model.risk or 0
        ax.plot(
            *point, ls="", ms=size, mfc="none", mew=1.5, clip_on=False, label=rule, **RULES[rule]
        )
    corners = ax.dataLim.get_points()
    for axis, (low, high) in zip("xy", corners.T, strict=True):
        limits = 0.0, 1.08 * high or 1.0
        if high > 10 * low:
            # Logarithmic for four decades, and then linear, so that 0 has a place.
            least = 10 ** np.floor(np.log10(max(low / 2, high / 1e4)))
            getattr(ax, f"set_{axis}scale")("symlog", linthresh=least, subs=range(2, 10))
            limits = low / 2 if low > least else 0.0, 1.5 * high
        ax.set(**{f"{axis}lim": limits})
    ax.spines[["left", "bottom"]].set_position(("outward", 9))
    ax.set(xlabel="Posterior probability", ylabel="Risk per row")
    ax.legend(**ABOVE)


KINDS: dict[str, Callable[[Choice, Axes], None]] = {
    "inclusion": _inclusion,
    "signals": _signals,
    "models": _models,
    "sizes": _sizes,
    "coefficients": _coefficients,
    "risk": _risk,
}
