"""Pictures of a result. Each draws on the axes given, or on new ones, and returns them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FixedFormatter, MaxNLocator

from medianmodel import checks, rules
from medianmodel.arrays import Floats
from medianmodel.phrases import counted, name_parts, printable, significant
from medianmodel.plots.style import BLUE, GREY, INK, ORANGE, RULES, SKY, WIDTH, literal, styled
from medianmodel.selector.results.fitted_model import FittedModel
from medianmodel.selector.results.model_choice import Choice
from medianmodel.selector.results.summary import MOST_LEVELS, likeliest, three_models

MOST_NAMES = 41  # rows that stay legible on one page, which the growth data just fill
FEWEST_FREE = 15  # rows that the free predictors get, however many are kept
MOST_MODELS = 20  # beyond these, a column is too thin to see
# The plot of signals: the members named in each, and the rows that other predictors may fill.
MOST_MEMBERS = 6
FILLED_ROWS = 16
FEWEST_OTHERS = 4
# The letters in one line of a name, and the height of each further line.
LINE_LETTERS = 30
LINE_INCHES = 0.17
# A phone's screen, less a page's margins.
PHONE_WIDTH = 3.7
PHONE_LETTERS = 18
ROW_INCHES = {"inclusion": 0.19, "signals": 0.19, "models": 0.19, "coefficients": 0.22}
ABOVE: dict[str, Any] = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0.1}
ABOVE |= {"ncols": 5, "handlelength": 1.4, "handletextpad": 0.6, "columnspacing": 1.2}
PALE = "#F0F0F0"
GRID = "grid"  # marks the axes of `draw_sensitivity`


class _RowNames(FixedFormatter):
    """Labels that keep their names whole, on as many lines as that takes."""

    def __init__(self, names: Sequence[str], letters: int) -> None:
        labels = [literal(_wrapped(printable(name), letters)) for name in names]
        super().__init__(labels)
        self.names = names
        self.further_lines = np.array([label.count("\n") for label in labels])


@styled
def draw(fit: Choice, kind: str, ax: Axes | None) -> Axes:
    """One of `KINDS`. Of many predictors, only the leading ones are shown."""
    checks.choice("kind", kind, KINDS)
    if ax:
        KINDS[kind](fit, ax)
        return ax
    figure, new = plt.subplots(figsize=(WIDTH, 3.2))
    KINDS[kind](fit, new)
    if kind in ROW_INCHES:
        figure.set_figheight(1.1 + ROW_INCHES[kind] * len(new.get_yticks()))
        _make_room(new, 0)
    return new


@styled
def narrow(figure: Figure) -> None:
    """Lay a figure out again for a phone, on which it can then be shown at its true size."""
    # The legend and the label of the x axis each take up to two more lines.
    figure.set_size_inches(PHONE_WIDTH, figure.get_figheight() + 4 * LINE_INCHES)
    for ax in figure.axes:
        ax.tick_params(labelsize=8.5)
        if isinstance(names := ax.yaxis.get_major_formatter(), _RowNames):
            before = names.further_lines.sum()
            _wrap_rows(ax, names.names, PHONE_LETTERS)
            _make_room(ax, before)
        if isinstance(ticks := ax.xaxis.get_major_locator(), MaxNLocator):
            ticks.set_params(nbins=3 if len(figure.axes) == 1 else 2)
        ax.set_xlabel(
            _wrapped(ax.get_xlabel().replace("\n", " "), 26 // len(figure.axes) + 2), size=9
        )
        ax.yaxis.label.set_fontsize(9)
        if legend := ax.get_legend():
            labels = [text.get_text() for text in legend.get_texts()]
            columns = 3 if sum(map(len, labels)) < 20 else 2
            ax.legend(
                list(filter(None, legend.legend_handles)), labels, **ABOVE | {"ncols": columns}
            )
        if ax.get_gid() == GRID:
            plt.setp(ax.get_xticklabels(), rotation=90, va="center")
            for text in ax.texts:
                text.set(text=text.get_text().removeprefix("0").replace("1.00", "1"), size=8)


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
    _plain_numbers(ax)
    ax.set_xlabel(_axis_label(f"Coefficient of {name}"))
    ax.set_ylabel("Probability")
    ax.legend(**ABOVE)
    return ax


@styled
def draw_sensitivity(fits: Mapping[str, Choice], most: int = 15) -> Axes:
    """Inclusion probabilities, a column for each fit, of the predictors that move the most."""
    table = pd.DataFrame({label: fit.inclusion for label, fit in fits.items()})
    moving = (table.max(axis=1) - table.min(axis=1)).nlargest(most).index
    shown = table.loc[moving].sort_values(next(iter(fits)), ascending=False)
    ax = plt.subplots(figsize=(WIDTH, 1.3 + 0.23 * len(shown)))[1]
    colours = LinearSegmentedColormap.from_list("inclusion", [ORANGE, "white", SKY])
    ax.pcolormesh(*map(_edges, shown.shape[::-1]), shown, cmap=colours, vmin=0, vmax=1)
    for (row, column), value in np.ndenumerate(shown):
        weight = "bold" if rules.median(value) else "normal"
        ax.text(column, row, f"{value:.2f}", ha="center", va="center", size=9, weight=weight)
    ax.set_xticks(range(len(fits)), list(fits), rotation=30, ha="right", rotation_mode="anchor")
    ax.set_gid(GRID)
    _name_rows(ax, list(shown.index), len(table))
    _make_room(ax, 0)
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
    ax.plot(
        run.step,
        run.log_posterior,
        "-" if len(run) > 200 else ".-",
        color=BLUE,
        lw=0.7,
        label="the best run",
    )
    ax.axhline(best, color=RULES["HPM"]["color"], ls="--", label="best model scored")
    # In a long search, the first climb from a poor start would flatten everything else.
    low = trace.log_posterior.quantile(0.02 if len(trace) > 500 else 0)
    depth = 1.2 * max(best - low, 0.1)
    ax.set_ylim(best - depth, best + depth / 15)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5], min_n_ticks=1))
    ax.ticklabel_format(useOffset=False)
    ax.set(xlabel="Step", ylabel="Log posterior, up to a constant")
    ax.legend(**ABOVE)
    return ax


def _wrapped(text: str, letters: int) -> str:
    lines = [""]
    for part in name_parts(text, letters + 2):
        if lines[-1] and len(lines[-1] + part.rstrip()) > letters:
            lines.append("")
        lines[-1] += part
    return "\n".join(line.rstrip() for line in lines)


def _axis_label(text: str) -> str:
    return literal(_wrapped(printable(text), 2 * LINE_LETTERS - 5))


def _plain_numbers(ax: Axes) -> None:
    ax.xaxis.set_major_locator(MaxNLocator(6))
    ax.xaxis.set_major_formatter(lambda value, _: significant(value, 8).replace("-", "−"))


def _edges(count: int) -> Floats:
    return np.arange(count + 1) - 0.5


def _name_rows(ax: Axes, names: Sequence[str], total: int) -> None:
    _wrap_rows(ax, names, LINE_LETTERS)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    if len(names) < total:
        ax.set_ylabel(f"{len(names)} of {total:,} shown")


def _wrap_rows(ax: Axes, names: Sequence[str], letters: int) -> None:
    """Row j stays at y = j. The scale is stretched above and below it if its name is long."""
    labels = _RowNames(names, letters)
    if labels.further_lines.any():
        rows = np.arange(len(names))
        knots = np.append(rows[:, None] + [-0.5, -0.4, 0.4], len(names) - 0.5)
        padding = labels.further_lines[:, None] * LINE_INCHES / ROW_INCHES["inclusion"] / 2
        shifts = np.append(0, np.cumsum(padding * [1, 0, 1]))
        forward = lambda y: y + np.interp(y, knots, shifts)  # noqa: E731
        inverse = lambda y: y - np.interp(y, knots + shifts, shifts)  # noqa: E731
        ax.set_yscale("function", functions=(forward, inverse))
    ax.set_yticks(range(len(names)))
    ax.yaxis.set_major_formatter(labels)
    ax.set_ylim(len(names) - 0.5, -0.5)


def _make_room(ax: Axes, lines_before: int) -> None:
    """Make the figure taller by the lines that its rows' names have gained."""
    names = ax.yaxis.get_major_formatter()
    figure = ax.get_figure(root=True)
    assert isinstance(names, _RowNames) and figure is not None
    gained = names.further_lines.sum() - lines_before
    figure.set_figheight(figure.get_figheight() + LINE_INCHES * gained)


def _leading(fit: Choice) -> list[str]:
    """Every kept predictor, and the likeliest of the others."""
    most = max(MOST_NAMES, len(fit.kept) + FEWEST_FREE)
    free = [name for name in likeliest(fit, most) if name not in fit.kept]
    return [*fit.kept, *free[: most - len(fit.kept)]]


def _inclusion(fit: Choice, ax: Axes) -> None:
    names = _leading(fit)
    _bars(fit, ax, names, SKY, three_models(fit))
    _name_rows(ax, names, len(fit.inclusion))


def _bars(
    fit: Choice,
    ax: Axes,
    names: Sequence[str | None],
    colours: str | Sequence[str],
    models: Mapping[str, FittedModel],
) -> None:
    """Inclusion probabilities, with marks for what the models hold. `None` leaves a row empty."""
    rows = np.flatnonzero(pd.notna(np.array(names)))
    shown = fit.inclusion[[name for name in names if name is not None]]
    sampled = fit.method == "sample"
    errors = 2 * fit.inclusion_error[shown.index] if sampled else None
    ax.barh(rows, 1, 0.75, color=PALE)
    ax.barh(rows, shown, 0.75, xerr=errors, color=colours, ecolor=INK)
    ax.axvline(0.5, color=INK, ls="--", lw=1)
    for place, (rule, model) in enumerate(models.items()):
        held = rows[shown.index.isin(model.variables)]
        ax.plot(np.full(len(held), 1.04 + 0.05 * place), held, ls="", label=rule, **RULES[rule])
    ax.set(xlim=(0, 1.02 + 0.05 * len(models)), xticks=np.linspace(0, 1, 5))
    ax.set_xlabel("Inclusion probability" + ", ± 2 Monte Carlo errors" * sampled)
    ax.spines["bottom"].set_bounds(0, 1)
    ax.legend(**ABOVE)


def _signals(fit: Choice, ax: Axes) -> None:
    """The kept predictors, each signal's members beside a bracket, and the likeliest others."""
    signals = fit.signals()
    placed = set(fit.kept).union(*signals["members"])
    names: list[str | None] = list(fit.kept)
    labels = list(fit.kept)
    most = max(1, min(MOST_MEMBERS, MOST_NAMES // max(len(signals), 1) - 1))
    for members, probability in zip(signals["members"], signals["probability"], strict=True):
        if len(names) >= len(fit.kept) + MOST_NAMES:
            ax.set_title(f"{len(ax.texts)} of {len(signals):,} signals", size=9)
            break
        first = len(names)
        # A row that counts one member might as well name it.
        named = members if len(members) <= most + 1 else members[:most]
        named += tuple(name for name in members[len(named) :] if name in fit.recommended.variables)
        names += named
        labels += named
        if rest := len(members) - len(named):
            names.append(None)
            labels.append(f"and {rest:,} more")
        _bracket(ax, first, len(names) - 1, probability)
    others = _others(fit, placed, len(names))
    names += others
    labels += others
    in_signal = placed.difference(fit.kept)
    colours = [ORANGE if name in in_signal else SKY for name in names if name is not None]
    _bars(fit, ax, names, colours, {"recommended": fit.recommended})
    keys = [Patch(color=ORANGE, label="in a signal")] * bool(in_signal)
    ax.legend(handles=[*keys, ax.lines[-1]], **ABOVE)
    _name_rows(ax, labels, len(labels))
    if len(colours) < len(fit.inclusion):
        ax.set_ylabel(f"{len(colours)} of {len(fit.inclusion):,} shown")


def _others(fit: Choice, placed: set[str], rows: int) -> list[str]:
    """The predictors that follow the signals' `rows`. The recommended ones have priority."""
    others = fit.inclusion.drop(list(placed)).round(9)
    chosen = others.index.isin(fit.recommended.variables)
    room = max(FEWEST_OTHERS, FILLED_ROWS - rows, min(int(chosen.sum()), MOST_NAMES - rows))
    return list(others[(others + chosen).nlargest(room).index].nlargest(room).index)


def _bracket(ax: Axes, first: int, last: int, probability: float) -> None:
    """Just right of the axes, round these rows."""
    beside = ax.get_yaxis_transform()
    ends = np.repeat([first - 0.36, last + 0.36], 2)
    ax.plot([1.005, 1.02, 1.02, 1.005], ends, color=INK, lw=0.9, transform=beside, clip_on=False)
    ax.text(1.035, (first + last) / 2, f"{probability:.3f}", size=9, va="center", transform=beside)


def _models(fit: Choice, ax: Axes) -> None:
    top = fit.top(MOST_MODELS)
    used = set(top.variables.explode())
    names = [name for name in _leading(fit) if name in used] or _leading(fit)
    keys = {"out": PALE, "in, positive": BLUE, "in, negative": ORANGE, "in, a group": GREY}
    cells = np.zeros((len(names), len(top)), int)
    for column, variables in enumerate(top.variables):
        means = fit.model(variables).coefficients["mean"]
        cells[:, column] = [
            (name in variables) * (1 + (means[name] < 0) if name in means else 3) for name in names
        ]
    edges = np.append(0, top.probability.cumsum())
    rows = _edges(len(names))
    colours = ListedColormap(list(keys.values()))
    ax.pcolormesh(edges, rows, cells, cmap=colours, vmin=0, vmax=3)
    ax.hlines(rows, 0, edges[-1], "white", lw=1)
    ax.vlines(edges[1:][top.probability > edges[-1] / 200], rows[0], rows[-1], "white", lw=0.6)
    _name_rows(ax, names, len(fit.inclusion))
    ax.set_xlabel(f"Cumulative probability of the {counted(len(top), 'most probable model')}")
    patches = [Patch(color=colour, label=label) for label, colour in keys.items()]
    ax.legend(handles=[patches[i] for i in np.unique(cells)], **ABOVE)


def _sizes(fit: Choice, ax: Axes) -> None:
    sizes = fit.sizes.iloc[: np.flatnonzero(fit.sizes > 1e-4)[-1] + 2]
    ax.bar(sizes.index, sizes, color=SKY)
    stacked = sizes.to_dict()
    for rule, model in three_models(fit).items():
        size = len(model.variables) - len(fit.kept)
        stacked[size] = stacked.get(size, 0) + 0.055 * sizes.max()
        ax.plot(size, stacked[size], ls="", label=rule, **RULES[rule])
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5], min_n_ticks=1))
    ax.set_xlabel("Predictors in the model" + ", besides the kept" * bool(fit.kept))
    ax.set_ylabel("Posterior probability")
    ax.legend(**ABOVE)


def _coefficients(fit: Choice, ax: Axes) -> None:
    """Per standard deviation of each column, so that they can share an axis."""
    kept: list[str] = []
    free: list[str] = []
    wide = {}
    for name in _leading(fit):
        # The levels of a wide factor must not crowd out the other predictors.
        if len(fit.columns[name]) > MOST_LEVELS:
            wide[name] = len(fit.columns[name])
        (kept if name in fit.kept else free).extend([name] if name in wide else fit.columns[name])
    names = kept + free[: max(MOST_NAMES - len(kept), FEWEST_FREE)]
    rows = np.arange(len(names))
    deviations = fit.column_sds.reindex(names).to_numpy()
    table = fit.coefficient_table().reindex(names)[["mean", "lower", "upper"]]
    mean, lower, upper = table.to_numpy().T * deviations
    ax.axvline(0, color=GREY, lw=0.8)
    ax.hlines(rows, lower, upper, "#D5D5D5", lw=10, zorder=0, label="95% limits")
    ax.plot(mean, rows, ls="", ms=5, zorder=3, label="average", **RULES["average"])
    for (rule, model), size in zip(three_models(fit).items(), [11, 8, 6], strict=True):
        means = model.coefficients["mean"].reindex(names) * deviations
        ax.plot(means, rows, ls="", ms=size, mfc="none", label=rule, **RULES[rule])
    for row in (row for row, name in enumerate(names) if name in wide):
        words = f"{wide[names[row]]:,} coefficients, not drawn"
        look: dict[str, Any] = {
            "va": "center",
            "size": 8.5,
            "bbox": {"fc": "white", "lw": 0, "pad": 1},
        }
        ax.text(0.01, row, words, transform=ax.get_yaxis_transform(), color=GREY, **look)
    _name_rows(ax, names, len(fit.column_sds) - sum(wide.values()) + len(wide))
    _plain_numbers(ax)
    ax.set_xlabel(_axis_label(f"Change in {fit.response} per SD of the column"))
    ax.legend(**ABOVE)


def _risk(fit: Choice, ax: Axes) -> None:
    top = fit.top(100)
    label = f"{len(top)} most probable"
    ax.plot(top.probability, top.risk, ".", color=GREY, label=label, clip_on=False)
    models = {**three_models(fit), "recommended": fit.recommended}
    for (rule, model), size in zip(models.items(), [15, 10, 7, 14], strict=True):
        look: dict[str, Any] = {"ms": size, "mfc": "none", "mew": 1.5, "clip_on": False}
        ax.plot(model.probability or 0, model.risk or 0, ls="", label=rule, **look, **RULES[rule])
    points = np.vstack([line.get_xydata() for line in ax.lines[-5:]])
    for axis, values in zip("xy", points.T, strict=True):
        low = values.min()
        high = values.max()
        limits = 0.0, 1.08 * high or 1.0
        if high > 10 * low:
            # Logarithmic for four decades, and then linear, so that 0 has a place.
            least = 10 ** np.floor(np.log10(max(low / 2, high / 1e4)))
            getattr(ax, f"set_{axis}scale")("symlog", linthresh=least, subs=range(2, 10))
            limits = low / 2 * (low > least), 1.5 * high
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
