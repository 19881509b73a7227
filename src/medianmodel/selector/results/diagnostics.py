"""What a careful analyst would remark on: wild rows, a row that decides the choice, uneven noise.

All rest on a least-squares fit of one model. But a wild row may be the reason why that model was
chosen, so the columns that it leaves out are looked at too.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from medianmodel.arrays import Bools, Floats, Ints
from medianmodel.notes import Names, Note, names, note
from medianmodel.phrases import listed, significant
from medianmodel.selector.design.design import DesignMatrix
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
UNEVEN = 1.5
# A share of a sum of squares that is lost in rounding, since the fit uses cross-products.
NEGLIGIBLE = 1e-12
NO_ROOM = 1e-6  # a row whose leverage is this near 1 is fitted exactly
# From this many columns, it is quicker to subtract a factor's means than to regress on it.
WIDE_FACTOR = 20
MOST_TRIED = 10  # rows or columns, where each costs more than a glance
MANY = 200  # predictors, which nobody would check one by one
MOST_NAMED = 3
BLOCK_CELLS = 2**17  # which stay in the processor's cache


class _Fit(NamedTuple):
    """Least squares, on rows that were multiplied by the roots of their weights."""

    places: Ints  # in the design, of the columns below
    columns: Floats  # (n, k), centred and scaled
    whitening: Floats  # (k, rank): `columns @ whitening` is orthonormal
    identified: Bools  # (k,), false for a column that others reproduce
    effects: Floats  # the response along those orthonormal columns
    residuals: Floats
    room: Floats  # 1 less each row's leverage, or 0 for a row that has no residual to show
    freedom: int

    @property
    def tells_of_noise(self) -> bool:
        return self.freedom >= LEAST_FREEDOM and float(self.residuals @ self.residuals) > NEGLIGIBLE

    @property
    def squares(self) -> Floats:
        """What leaving each row out would take from the residual sum of squares."""
        return _ratio(self.residuals**2, self.room)


class _FarValues(NamedTuple):
    """The few rows that a gap parts from the rest of one column."""

    name: str
    rows: Ints
    gap: float
    remark: str


def row_notes(design: DesignMatrix, fitted: Collection[str], kept: Collection[str]) -> list[Note]:
    """At most one note on single rows, and one on uneven noise.

    `fitted` names the predictors of the recommended model, with the `kept` ones among them.
    """
    n = len(design.y)
    weights = np.ones(n) if design.weights is None else design.weights / design.weights.max()
    fit = _least_squares(design, fitted, weights)
    far = _far_values(design, weights)
    # A response of two values has no normal noise to depart from, as another note says.
    has_noise = bool(((design.y > design.y.min()) & (design.y < design.y.max())).any())

    told = []
    rows: Ints = np.empty(0, dtype=np.int64)
    # Among very many columns some are sure to be rare, as genetic variants are, and do no harm.
    matters = {*fitted, design.response, *design.predictors * (len(design.predictors) <= MANY)}
    if wildest := [each for each in far if each.gap > WILD_GAP and each.name in matters]:
        rows = wildest[0].rows
        told.append(_far_note(design, wildest[0]))
    elif has_noise and (wild := _wild_residuals(fit)):
        rows, distance = wild
        told.append(_wild_note(design, rows, distance))
    else:
        told += _decisive_row(design, fit, set(fitted).difference(kept), is_in=True)
        suspects = {found.name for found in far}.difference(fitted, [design.response])
        if suspects and not told:
            wider = _least_squares(design, {*fitted, *suspects}, weights)
            told += _decisive_row(design, wider, suspects, is_in=False)
    if has_noise:
        if len(rows):
            # Wild rows tilt the fit, and so make even noise look uneven.
            weights[rows] = 0
            fit = _least_squares(design, fitted, weights)
        told += _uneven_noise(design, fit, weights)
    return told


def _least_squares(design: DesignMatrix, predictors: Collection[str], weights: Floats) -> _Fit:
    """The response is scaled so that its weighted sum of squares about its mean is 1."""
    chosen = set(predictors)
    held = np.array([name in chosen for name in design.predictors])
    groups, is_absorbed = _widest_factor(design, held)
    places = np.flatnonzero((held & ~is_absorbed)[design.owner])
    totals = np.bincount(groups, weights)
    roots = np.sqrt(weights)

    both = np.empty((len(weights), len(places) + 1), order="F")
    for column, values in zip(both.T, [*(design.X[:, j] for j in places), design.y], strict=True):
        np.subtract(values, weights @ values / totals.sum(), out=column)
        column /= np.abs(column).max() or 1  # so that no square overflows
        column /= np.linalg.norm(column * roots) or 1
        if len(totals) > 1:
            column -= _ratio(np.bincount(groups, weights * column), totals)[groups]
        column *= roots
    columns = both[:, :-1]
    response = both[:, -1]

    spreads, directions = np.linalg.eigh(columns.T @ columns)
    directions = directions[:, spreads > NEGLIGIBLE]
    whitening = directions / np.sqrt(spreads[spreads > NEGLIGIBLE])
    basis = columns @ whitening
    effects = response @ basis
    effects += (response - basis @ effects) @ basis  # what rounding left of the first try
    room = 1 - _ratio(weights, totals[groups]) - np.einsum("ij,ij->i", basis, basis)
    room[(room < NO_ROOM) | (weights == 0)] = 0
    return _Fit(
        places=places,
        columns=columns,
        whitening=whitening,
        identified=np.isclose((directions**2).sum(axis=1), 1),
        effects=effects,
        residuals=response - basis @ effects,
        room=room,
        freedom=int(np.count_nonzero(weights) - np.count_nonzero(totals) - len(effects)),
    )


def _widest_factor(design: DesignMatrix, held: Bools) -> tuple[Ints, Bools]:
    """Each row's level of the model's widest factor, and which predictor that is, if any."""
    widths = np.bincount(design.owner) * held
    is_widest = np.arange(len(widths)) == widths.argmax()
    if widths.max() >= WIDE_FACTOR:
        start = np.searchsorted(design.owner, widths.argmax())
        block = design.X[:, start : start + widths.max()]
        levels = block @ np.arange(1.0, 1 + widths.max())
        ones = block == 1
        if ones.sum() == np.count_nonzero(block) == np.count_nonzero(levels):
            return levels.astype(np.int64), is_widest
    return np.zeros(len(design.y), dtype=np.int64), np.zeros_like(held)


def _far_values(design: DesignMatrix, weights: Floats) -> list[_FarValues]:
    """In the response and in each predictor that is one plain column. The widest gap is first."""
    is_plain = np.bincount(design.owner) == 1
    is_plain &= [not design.needs.get(name) for name in design.predictors]
    gaps = np.concatenate([_gaps(block) for block in _blocks(design.X)]) * is_plain[design.owner]
    widest = np.argsort(-gaps, kind="stable")[:MOST_TRIED]
    tried = [(design.response, design.y, _gaps(design.y[:, None])[0])]
    tried += [(design.predictors[design.owner[j]], design.X[:, j], gaps[j]) for j in widest]
    found = []
    for name, values, gap in (each for each in tried if each[2] > SUSPECT_GAP):
        distances = np.abs(values - np.median(values)) / np.ptp(values)
        is_far = _beyond_the_rest(values[:, None])[1][:, 0]
        rest = values[~is_far]
        # In a short table, or in a row of little weight, such a gap can be chance.
        scaled = weights * distances**2
        usual = scaled[~is_far].sum() / (len(rest) - 1)
        if scaled[is_far].min() > usual * _critical(len(rest) - 1, design.X.size) ** 2:
            rows = np.flatnonzero(is_far)[np.argsort(-distances[is_far], kind="stable")]
            remark = (
                f"{'as far out as ' * bool(np.ptp(values[rows]))}{significant(values[rows[0]])}, "
                "where the other rows "
                f"run from {significant(rest.min())} to {significant(rest.max())}"
            )
            found.append(_FarValues(name, rows, gap, remark))
    return sorted(found, key=lambda each: -each.gap)


def _gaps(block: Floats) -> Floats:
    """For each column, the gap beyond which its few far values lie, in ranges of the rest."""
    low = block.min(axis=0)
    high = block.max(axis=0)
    # Far values at one end leave the mean near the other. An indicator has no range to be far from.
    place = _ratio(block.mean(axis=0) - low, high - low)
    lopsided = (np.abs(place - 0.5) > 0.1) & ((low != 0) | (high != 1))
    gaps = np.zeros(len(low))
    if lopsided.any():
        shares, is_far = _beyond_the_rest(block[:, lopsided])
        rest = (shares * ~is_far).max(axis=0)
        gap = np.where(is_far, shares, 1).min(axis=0) - rest
        gaps[lopsided] = _ratio(gap, rest) * (is_far.sum(axis=0) <= max(WILD_SHARE * len(block), 1))
    return gaps


def _beyond_the_rest(block: Floats) -> tuple[Floats, Bools]:
    """Each value's share of the way from its column's crowded end, and whether it is past half."""
    low = block.min(axis=0)
    high = block.max(axis=0)
    flipped = block.mean(axis=0) > low / 2 + high / 2
    shares = (block - np.where(flipped, high, low)) / np.where(flipped, low - high, high - low)
    return shares, shares > 0.5


def _wild_residuals(fit: _Fit) -> tuple[Ints, float] | None:
    """The rows that are too far from the fit, and the first one's distance in SDs of the noise.

    Each is set against the rows nearer than itself, so that wild rows cannot hide each other, as in
    Rosner's (1983) generalised test. For the furthest, that is its studentised residual.
    """
    if not fit.tells_of_noise:
        return None
    squares = fit.squares
    count = int(np.count_nonzero(fit.room))
    most = max(int(WILD_SHARE * fit.freedom), 1)
    rows = np.argpartition(-squares, most)[:most]
    rows = rows[np.argsort(-squares[rows], kind="stable")][: MOST_TRIED**2]
    gone = np.arange(1, len(rows) + 1)
    variances = (squares.sum() - squares[rows].cumsum()) / (count - gone)
    variances[0] = (fit.residuals @ fit.residuals - squares[rows[0]]) / (fit.freedom - 1)
    variances = variances.clip(NEGLIGIBLE**2)
    limits = _critical(fit.freedom - gone, count)
    passing = np.flatnonzero(squares[rows] > variances * limits**2)
    if not len(passing):
        return None
    return rows[: passing[-1] + 1], float(np.sqrt(squares[rows[0]] / variances[passing[-1]]))


def _decisive_row(design: DesignMatrix, fit: _Fit, tried: set[str], is_in: bool) -> list[Note]:
    """A row that alone puts one of the `tried` predictors in the model, or alone keeps it out."""
    if not (tried and fit.tells_of_noise):
        return []
    n = len(design.y)
    squares = fit.squares
    influence = _ratio(squares * (1 - fit.room), fit.room)  # Cook's distance, but for a constant
    rows = np.argpartition(-influence, min(n - 1, MOST_TRIED))[:MOST_TRIED]
    # A row that is fitted exactly may be all the evidence for a rare level.
    rows = np.append(rows, np.flatnonzero(fit.room == 0)[: MOST_TRIED**2])
    total = fit.residuals @ fit.residuals
    without = np.maximum(total - squares[rows], NEGLIGIBLE)
    basis = fit.columns[rows] @ fit.whitening
    owners = design.owner[fit.places]
    for owner in np.unique(owners):
        own = owners == owner
        if design.predictors[owner] not in tried or not fit.identified[own].all():
            continue
        # The directions that the model loses with this predictor.
        lost = np.linalg.qr(fit.whitening[own].T)[0]
        gain = fit.effects @ lost
        along = basis @ lost
        room = fit.room[rows] + (along**2).sum(axis=1)
        squares_if_out = _ratio((fit.residuals[rows] + along @ gain) ** 2, room * (room > NO_ROOM))
        out = total + gain @ gain
        ratios = np.append(out / total, np.maximum((out - squares_if_out) / without, 1))
        # Schwarz's approximation to the log Bayes factor, with every row and without each.
        evidence = (fit.freedom * np.log(ratios) - len(gain) * np.log(n)) / 2
        best = evidence[1:].argmin() if is_in else evidence[1:].argmax()
        weak, strong = evidence[[1 + best, 0] if is_in else [0, 1 + best]]
        if weak < 0 and strong > DECISIVE:
            name = names([design.predictors[owner]])
            change = "no" if is_in else "strong"
            return [
                note(
                    "The choice hangs on ",
                    *_row_names(design, rows[[best]]),
                    f": without it there is {change} evidence for ",
                    name,
                    ". Check that row, and compare the result without it.",
                )
            ]
    return []


def _uneven_noise(design: DesignMatrix, fit: _Fit, weights: Floats) -> list[Note]:
    """A note if the residuals' size goes with a column, the fitted value or the weights."""
    if not fit.tells_of_noise:
        return []
    used = fit.room > 0
    sizes = np.sqrt(fit.squares[used])
    # Bounded, so that neither heavy tails nor a rare level can feign a trend.
    scores = sizes**2 / (sizes**2 + sizes.mean() ** 2)
    scores -= scores.mean()
    fitted = _ratio(fit.columns @ (fit.whitening @ fit.effects), np.sqrt(weights))
    others = {
        "the fitted value": fitted,
        "the fitted value's distance from its mean": np.abs(fitted),
        "the weight": weights,
    }
    blocks = [*_blocks(design.X), *(values[:, None] for values in others.values())]
    rows = slice(None) if used.all() else used  # which spares a copy
    trends = np.abs(np.concatenate([_trends(block[rows], scores) for block in blocks]))
    # Residuals are not independent, so they count only as their degrees of freedom.
    limit = -ndtri(FALSE_ALARMS / (2 * len(trends))) * np.linalg.norm(scores) / fit.freedom**0.5
    # A column comes first, as it is the better guide to the weights.
    of_columns = trends[: len(design.columns)]
    best = int((of_columns if of_columns.max() > limit else trends).argmax())
    if trends[best] <= limit:
        return []
    if best < len(design.columns):
        subject: str | Names = names([design.columns[best]])
        values = design.X[used, best]
    else:
        subject = list(others)[best - len(design.columns)]
        values = others[subject][used]
    low, high = np.quantile(values, [1 / 3, 2 / 3])
    thirds = (values <= low, values >= high)
    if low == high:
        thirds = (values <= low, values > low) if low < values.max() else (values < low, thirds[1])
    if not (thirds[0].any() and thirds[1].any()):
        return []
    at_low, at_high = (sizes[third].mean() + NEGLIGIBLE for third in thirds)
    ratio = max(at_high / at_low, at_low / at_high)
    if ratio < UNEVEN:
        return []
    remedy = "Give the noisier rows less weight with the option weights"
    if design.weights is not None:
        remedy = "Check the weights, which should be smaller for the noisier rows"
    return [
        note(
            f"The noise is uneven: it is {_about(ratio)} times as large where ",
            subject,
            " is high as where it is low" if at_high > at_low else " is low as where it is high",
            ". The probabilities and intervals assume even noise, so they may be far too sure. "
            f"{remedy}, or transform the response.",
        )
    ]


def _trends(block: Floats, scores: Floats) -> Floats:
    """The scores' component along each centred column."""
    centred = block - block.mean(axis=0)
    with np.errstate(over="ignore"):
        return _ratio(scores @ centred, np.sqrt(np.einsum("ij,ij->j", centred, centred)))


def _far_note(design: DesignMatrix, far: _FarValues) -> Note:
    return note(
        "In ",
        *_row_names(design, far.rows),
        ", ",
        names([far.name]),
        f" is {far.remark}. ",
        _advice(len(far.rows)),
    )


def _wild_note(design: DesignMatrix, rows: Ints, distance: float) -> Note:
    return note(
        "The response is far from the fit in ",
        *_row_names(design, rows[:MOST_NAMED]),
        ", among others" * (len(rows) > MOST_NAMED),
        f", by {'up to ' * (len(rows) > 1)}{_about(distance)} times the noise's SD. ",
        _advice(len(rows)),
    )


def _advice(rows: int) -> str:
    subject, them = ("One such row", "it") if rows == 1 else ("Such rows", "them")
    return (
        f"{subject} can change which model is chosen. Check {them} for a slip or a code for a "
        f"missing value, and compare the result without {them}."
    )


def _row_names(design: DesignMatrix, rows: Ints) -> tuple[str, str | Names]:
    """'row 10', 'lines 4, 12' or "row 'Mazda'"."""
    labels = design.row_labels[rows]
    word = f"{labels.name if labels.name in (LINE, DATA_ROW) else 'row'}{'s' * (len(rows) > 1)} "
    if labels.dtype.kind in "iu":
        return word, listed(labels.tolist(), MOST_NAMED, str)
    return word, names(labels.tolist(), MOST_NAMED)


def _about(ratio: float) -> str:
    return significant(ratio, 2) if ratio < 1000 else "over 1,000"


def _critical(freedom: int | Ints, tries: int) -> Floats:
    """The size that so many t statistics all stay below, but for `FALSE_ALARMS`."""
    return np.asarray(-stdtrit(freedom, FALSE_ALARMS / (2 * tries)))


def _blocks(X: Floats) -> Iterator[Floats]:
    width = max(BLOCK_CELLS // len(X), 1)
    return (X[:, start : start + width] for start in range(0, X.shape[1], width))


def _ratio(top: Floats | Ints, bottom: Floats | Ints) -> Floats:
    """0 where there is nothing to divide by."""
    return np.asarray(np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom > 0))
