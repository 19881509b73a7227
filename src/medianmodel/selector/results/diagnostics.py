"""Regression diagnostics: outliers, influential rows, curvature and uneven noise.

All rest on the least-squares fit of one model. But an outlier may be the reason why that model was
chosen, so the columns that it leaves out are looked at too. See Cook and Weisberg (1982),
"Residuals and Influence in Regression".
"""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from medianmodel.arrays import Bools, Floats, Ints
from medianmodel.notes import Names, Note, names, note
from medianmodel.phrases import listed, significant
from medianmodel.selector.design.matrix import DesignMatrix
from medianmodel.selector.tables.layout import DATA_ROW, LINE

# How often each test may speak up on clean normal data, over all the rows or columns that it tries.
FALSE_ALARMS = 0.005
# With fewer residual degrees of freedom, nothing can be said of the noise.
LEAST_FREEDOM = 4
# Any more of the rows than this are a part of the distribution, and not exceptions to it.
WILD_SHARE = 0.1
# Gaps between a column's few far values and the rest, in ranges of the rest. Skewed data often have
# the smaller, so it counts only if it hides the predictor.
SUSPECT_GAP = 1
WILD_GAP = 5
# A row decides if it takes a predictor's log Bayes factor from below 0 to above this. Whenever the
# evidence is nearly even, some row tips it, and that is no news.
DECISIVE = 3.0
# Noise whose size differs by less than this factor does little harm, however sure the difference.
UNEVEN = 1.4
# Nor does a curve that explains less than this share of the residual variance.
CURVED = 0.03
# So many rows are enough to show those two patterns.
PATTERN_ROWS = 3000
# A share of a sum of squares that is lost in rounding, since the fit uses cross-products.
NEGLIGIBLE = 1e-12
EXACTLY_FITTED = 1e-6  # a row whose leverage is this near 1 has no residual to show
# From this many columns, it is quicker to subtract a factor's means than to regress on it.
WIDE_FACTOR = 20
MOST_TRIED = 10  # rows or columns, where each costs more than a glance
MANY = 200  # predictors, which nobody would check one by one
MOST_NAMED = 3

ADVICE = (
    " Such a row can change which model is chosen. Check for a slip or a code for a missing value, "
    "and compare the result without the row."
)


class _Fit(NamedTuple):
    """A weighted least-squares fit, on rows that were multiplied by the roots of their weights."""

    places: Ints  # of its k columns in the design
    basis: Floats  # (n, rank), orthonormal
    whitening: Floats  # (k, rank): turns the centred and scaled columns into the basis
    identified: Bools  # (k,), false for a column that others reproduce
    effects: Floats  # the response's coordinates in the basis
    residuals: Floats
    variances: Floats  # of the residuals, as multiples of σ²: 1 less the leverage, or 0
    deletions: Floats  # what deleting each row would take from the residual sum of squares
    freedom: int
    tells_of_noise: bool


def row_notes(design: DesignMatrix, fitted: Collection[str], kept: Collection[str]) -> list[Note]:
    """At most one note on single rows, and one on curvature or else on uneven noise.

    `fitted` names the predictors of the recommended model, with the `kept` ones among them.
    """
    weights = np.ones(len(design.y)) if design.weights is None else design.weights
    weights = weights / weights.max()
    held = np.array([name in fitted for name in design.predictors])
    fit = _least_squares(design, held, weights)
    # Among very many columns some are sure to be rare, as genetic variants are, and do no harm.
    places = np.flatnonzero((held | (len(held) <= MANY))[design.owner])
    is_plain = [len(design.terms[x]) == 1 and not design.needs.get(x) for x in design.predictors]
    gaps = _gaps(design.X) * np.array(is_plain)[design.owner]
    # A response of two values has no normal noise to depart from, as another note says.
    has_noise = ((design.y > design.y.min()) & (design.y < design.y.max())).any()

    far = _far_values(design, places[gaps[places] > WILD_GAP], weights)
    if wild := far or (has_noise and fit.tells_of_noise and _outliers(design, fit)):
        rows, *told = wild
        # Wild rows tilt the fit, and so make even noise look uneven.
        weights[rows] = 0
        fit = _least_squares(design, held, weights)
    else:
        free = held & [name not in kept for name in design.predictors]
        told = _decisive_row(design, fit, free, is_in=True)
        widest = _largest(gaps, MOST_TRIED)
        suspects = np.zeros_like(held)
        suspects[design.owner[widest]] = gaps[widest] > SUSPECT_GAP
        if (suspects := suspects & ~held).any() and not told:
            wider = _least_squares(design, held | suspects, weights)
            told = _decisive_row(design, wider, suspects, is_in=False)
    if has_noise and fit.tells_of_noise:
        told += _residual_patterns(design, fit, places, weights)
    return told


def _least_squares(design: DesignMatrix, held: Bools, weights: Floats) -> _Fit:
    """On the `held` predictors. The response is scaled to a weighted sum of squares of 1."""
    groups, places = _without_widest_factor(design, held)
    totals = np.bincount(groups, weights)
    roots = np.sqrt(weights)
    both = np.vstack([design.X.T[places], design.y])
    for values in both:
        values -= weights @ values / totals.sum()
        values /= np.abs(values).max() or 1  # so that no square overflows
        values /= np.linalg.norm(values * roots) or 1
        if len(totals) > 1:
            values -= _ratio(np.bincount(groups, weights * values), totals)[groups]
        values *= roots
    columns = both[:-1].T
    response = both[-1]

    eigenvalues, directions = np.linalg.eigh(columns.T @ columns)
    directions = directions[:, eigenvalues > NEGLIGIBLE]
    whitening = directions / np.sqrt(eigenvalues[eigenvalues > NEGLIGIBLE])
    basis = columns @ whitening
    effects = response @ basis
    effects += (response - basis @ effects) @ basis  # one step of iterative refinement
    residuals = response - basis @ effects
    variances = 1 - _ratio(weights, totals[groups]) - np.einsum("ij,ij->i", basis, basis)
    variances[(variances < EXACTLY_FITTED) | (weights == 0)] = 0
    freedom = int(np.count_nonzero(weights) - np.count_nonzero(totals) - len(effects))
    return _Fit(
        places=places,
        basis=basis,
        whitening=whitening,
        identified=np.vecdot(directions, directions) > 1 - 1e-5,
        effects=effects,
        residuals=residuals,
        variances=variances,
        deletions=_ratio(residuals**2, variances),
        freedom=freedom,
        tells_of_noise=freedom >= LEAST_FREEDOM and bool(residuals @ residuals > NEGLIGIBLE),
    )


def _without_widest_factor(design: DesignMatrix, held: Bools) -> tuple[Ints, Ints]:
    """Each row's level of the model's widest factor, if it has one, and the other columns."""
    places = np.flatnonzero(held[design.owner])
    widths = np.bincount(design.owner) * held
    if (width := widths.max()) >= WIDE_FACTOR:
        start = np.searchsorted(design.owner, widths.argmax())
        block = design.X[:, start : start + width]
        levels = block @ np.arange(1.0, 1 + width)
        if (block == 1).sum() == np.count_nonzero(block) == np.count_nonzero(levels):
            return levels.astype(np.int64), places[design.owner[places] != widths.argmax()]
    return np.zeros(len(design.y), dtype=np.int64), places


def _gaps(X: Floats) -> Floats:
    """For each column, the gap that parts a few far values from the rest, in ranges of the rest.

    Only a gap across the middle of the column's range can be wider than the rest.
    """
    n = len(X)
    lows = np.count_nonzero(X.min(axis=0) / 2 + X.max(axis=0) / 2 >= X, axis=0).clip(max=n - 1)
    lopsided = np.minimum(lows, n - lows) <= max(WILD_SHARE * n, 1)
    ordered = X.T[lopsided]
    ordered.sort()
    lows = lows[lopsided]
    bottom, top = ordered[np.arange(len(lows)), [lows - 1, lows]]
    gaps = np.zeros(len(lopsided))
    rest = np.where(lows > n / 2, bottom - ordered[:, 0], ordered[:, -1] - top)
    gaps[lopsided] = _ratio(top - bottom, rest)
    return gaps


def _far_values(design: DesignMatrix, gapped: Ints, weights: Floats) -> tuple[Ints, Note] | None:
    """The rows that are far from the rest, in the response or in one of the `gapped` columns."""
    tried = {design.columns[j]: design.X[:, j] for j in gapped[:MOST_TRIED]}
    if _gaps(design.y[:, None])[0] > WILD_GAP:
        tried = {design.response: design.y} | tried
    for name, values in tried.items():
        distances = np.abs(values - np.median(values)) / np.ptp(values)
        is_far = distances > 0.5
        rest = values[~is_far]
        # In a short table, or in a row of little weight, such a gap can be chance.
        scaled = weights * distances**2
        usual = scaled[~is_far].sum() / (len(rest) - 1)
        if scaled[is_far].min() > usual * _critical(len(rest) - 1, design.X.size) ** 2:
            rows = np.flatnonzero(is_far)
            verb = "is as far out as" if np.ptp(values[rows]) else "is"
            remark = (
                f" {verb} {significant(values[distances.argmax()])}, where the other rows run from "
                f"{significant(rest.min())} to {significant(rest.max())}."
            )
            return rows, note("In ", *_row_names(design, rows), ", ", names([name]), remark, ADVICE)
    return None


def _outliers(design: DesignMatrix, fit: _Fit) -> tuple[Ints, Note] | None:
    """The rows that are too far from the fit.

    Each is set against the rows nearer than itself, so that outliers cannot hide each other, as in
    Rosner's (1983) generalised test. For the furthest, that is its studentised residual.
    """
    count = int(np.count_nonzero(fit.variances))
    rows = _largest(fit.deletions, int(np.clip(WILD_SHARE * fit.freedom, 1, MOST_TRIED**2)))
    squares = fit.deletions[rows]
    gone = np.arange(1, len(rows) + 1)
    noise = (fit.deletions.sum() - squares.cumsum()) / (count - gone)
    noise[0] = (fit.residuals @ fit.residuals - squares[0]) / (fit.freedom - 1)
    noise = noise.clip(NEGLIGIBLE**2)
    if not len(passing := gone[squares > noise * _critical(fit.freedom - gone, count) ** 2]):
        return None
    rows = rows[: passing[-1]]
    distance = _about(np.sqrt(squares[0] / noise[len(rows) - 1]))
    return rows, note(
        "The response is far from the fit in ",
        *_row_names(design, rows),
        f", by {'up to ' if len(rows) > 1 else ''}{distance} times the noise's SD.",
        ADVICE,
    )


def _decisive_row(design: DesignMatrix, fit: _Fit, tried: Bools, is_in: bool) -> list[Note]:
    """A row that alone puts one of the `tried` predictors in the model, or alone keeps it out."""
    if not fit.tells_of_noise:
        return []
    # Cook's distance, but for a constant.
    rows = _largest(_ratio(fit.deletions * (1 - fit.variances), fit.variances), MOST_TRIED)
    # A row that is fitted exactly may be all the evidence for a rare level.
    rows = np.append(rows, np.flatnonzero(fit.variances == 0)[: MOST_TRIED**2])
    total = fit.residuals @ fit.residuals
    without = np.maximum(total - fit.deletions[rows], NEGLIGIBLE)
    for predictor in np.flatnonzero(tried):
        columns = design.owner[fit.places] == predictor
        if not fit.identified[columns].all():
            continue
        # The directions that this predictor adds to the model.
        directions = np.linalg.qr(fit.whitening[columns].T)[0]
        gain = fit.effects @ directions
        along = fit.basis[rows] @ directions
        variances = fit.variances[rows] + np.vecdot(along, along)
        variances[variances < EXACTLY_FITTED] = 0
        deletions = _ratio((fit.residuals[rows] + along @ gain) ** 2, variances)
        out = total + gain @ gain
        ratios = np.append(out / total, np.maximum((out - deletions) / without, 1))
        # Schwarz's approximation to the log Bayes factor, with every row and without each.
        evidence = (fit.freedom * np.log(ratios) - len(gain) * np.log(len(design.y))) / 2
        best = evidence[1:].argmin() if is_in else evidence[1:].argmax()
        weak, strong = evidence[[1 + best, 0] if is_in else [0, 1 + best]]
        if weak < 0 and strong > DECISIVE:
            return [
                note(
                    "The choice hangs on ",
                    *_row_names(design, rows[[best]]),
                    f": without it there is {'no' if is_in else 'strong'} evidence for ",
                    names([design.predictors[predictor]]),
                    ". Check that row, and compare the result without it.",
                )
            ]
    return []


def _residual_patterns(
    design: DesignMatrix, fit: _Fit, places: Ints, weights: Floats
) -> list[Note]:
    """A note if the residuals' mean or else their size goes with a variable.

    The variables are the columns in `places`, the fitted value and the weight. The residuals are
    regressed on each one's square and cube, as in Ramsey's (1969) RESET. Their sizes are regressed
    on the variable itself, as in Breusch and Pagan's (1979) test for heteroscedasticity.
    """
    rows = np.flatnonzero(fit.variances)
    if len(rows) > PATTERN_ROWS:  # at random, since a design may repeat with any period
        rows = np.sort(np.random.default_rng(0).choice(rows, PATTERN_ROWS, replace=False))
    freedom = fit.variances[rows].sum()
    roots = np.sqrt(weights[rows])
    fitted = fit.basis[rows] @ fit.effects / roots
    values = np.vstack([design.X.T[np.ix_(places, rows)], fitted, np.abs(fitted), roots])
    # Winsorised, so that a few far values can neither feign a pattern nor hide one.
    tail = len(rows) // 40
    ordered = np.sort(values)
    values = values.clip(ordered[:, [tail]], ordered[:, [-1 - tail]])
    values -= values.mean(axis=1, keepdims=True)
    values = _ratio(values, np.ptp(values, axis=1, keepdims=True))
    subjects: list[str | Names] = [
        *(names([design.columns[j]]) for j in places),
        "the fitted value",
        "the fitted value's distance from its mean",
        "the weight",
    ]
    if (curved := _curvature(values[:-2], roots, fit.residuals[rows], freedom)) is not None:
        return [
            note(
                "The relation is curved: the residuals bend with ",
                subjects[curved],
                ". Fitting a straight line can hide an effect, or make another predictor seem to "
                "matter. Add a power or a spline, with a formula such as y ~ x + I(x^2) or "
                "y ~ bs(x, df=5), or transform the response.",
            )
        ]

    sizes = np.sqrt(fit.deletions[rows])
    # Bounded, so that neither heavy tails nor a rare level can feign a trend.
    scores = _ratio(sizes**2, sizes**2 + sizes.mean() ** 2)
    trends = np.abs(_unit(values) @ _unit(scores - scores.mean()))
    # Residuals are not independent, so they count only as their degrees of freedom.
    passing = trends * freedom**0.5 > _critical(np.inf, len(trends))
    # A column comes first, as it is the better guide to the weights.
    best = (trends[:-3] if passing[:-3].any() else trends).argmax()
    if not passing[best]:
        return []
    is_high = values[best] > 0
    ratio = (sizes[is_high].mean() + NEGLIGIBLE) / (sizes[~is_high].mean() + NEGLIGIBLE)
    if (factor := max(ratio, 1 / ratio)) < UNEVEN:
        return []
    remedy = "Give the noisier rows less weight with the option weights"
    if design.weights is not None:
        remedy = "Check the weights, which should be smaller for the noisier rows"
    return [
        note(
            f"The noise is uneven: it is {_about(factor)} times as large where ",
            subjects[best],
            " is high as where it is low" if ratio > 1 else " is low as where it is high",
            ". The probabilities and intervals assume even noise, so they may be far too sure. "
            f"{remedy}, or transform the response.",
        )
    ]


def _curvature(values: Floats, roots: Floats, residuals: Floats, freedom: float) -> int | None:
    """The row of `values` whose square or cube best explains the residuals, if it surely does.

    A power is made orthogonal only to the lower powers, and not to the whole model. That is
    quicker, and can only understate a curve.
    """
    # Orthonormal polynomials of degrees 0 to 3, by Stieltjes' three-term recurrence.
    polynomials = [_unit(roots)]
    for _ in range(3):
        power = values * polynomials[-1]
        for lower in polynomials[-2:]:
            power -= lower * np.vecdot(lower, power)[:, None]
        polynomials.append(_unit(power))
    curves = np.stack(polynomials[2:], axis=1).reshape(-1, len(roots))
    effects = curves @ residuals
    # Rounded, so that a column comes before a fitted value that is only a multiple of it.
    best = int(np.abs(effects).round(9).argmax())
    left = residuals - effects[best] * curves[best]
    # The larger of the usual variance and White's HC3, so that uneven noise cannot feign a curve.
    leverages = curves[best] ** 2
    white = leverages @ _ratio(left, 1 - leverages) ** 2
    needed = max(left @ left / (freedom - 1), white) * _critical(freedom - 1, len(curves)) ** 2
    return best // 2 if effects[best] ** 2 > max(needed, CURVED * residuals @ residuals) else None


def _row_names(design: DesignMatrix, rows: Ints) -> tuple[str, str | Names]:
    """'row 10', 'lines 4, 12' or "row 'Mazda'"."""
    labels = design.row_labels[rows]
    word = str(labels.name) if labels.name in (LINE, DATA_ROW) else "row"
    word += "s " if len(rows) > 1 else " "
    if labels.dtype.kind in "iu":
        return word, listed(labels.tolist(), MOST_NAMED, str)
    return word, names(labels, MOST_NAMED)


def _about(ratio: float) -> str:
    return significant(ratio, 2) if ratio < 1000 else "over 1,000"


def _critical(freedom: float | Ints, tries: int) -> Any:
    """Bonferroni's critical value: so many t statistics stay below it, but for `FALSE_ALARMS`."""
    return -stdtrit(freedom, FALSE_ALARMS / (2 * tries))


def _largest(values: Floats, count: int) -> Ints:
    """The places of so many of the largest values, in falling order."""
    places = np.argpartition(-values, min(count, len(values) - 1))[:count]
    return places[np.argsort(-values[places], kind="stable")]


def _unit(rows: Floats) -> Floats:
    """Each row at length 1, or 0 if it is only rounding error."""
    squares = np.vecdot(rows, rows)[..., None]
    return rows * _ratio(squares > NEGLIGIBLE, np.sqrt(squares))


def _ratio(top: Any, bottom: Any) -> Floats:
    """0 where there is nothing to divide by."""
    return np.asarray(np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom > 0))
