"""The proof that the MPM's loss is at most (κ − 1)/(κ + 1), in a form that a machine can check.

The names follow the chapter. X'X has its eigenvalues between ℓ and 1/ℓ. Each point has two numbers
(ξ, η) for each predictor, and a move between points changes them by (u, −v). The *step* d runs
from the MPM's fit to a rival's, and the *offset* e from a point on that step to the average.
"""

from typing import Any, NamedTuple

import numpy as np
import sympy

from medianmodel import checks, rules
from medianmodel.arrays import Floats
from medianmodel.studies import loss_bounds, subset_fits


class Terms(NamedTuple):
    """One predictor's numbers: the step's (u, v), the offset's (U, V) and the average's (ξ, η).

    They may be SymPy's symbols, or arrays with an entry for each predictor.
    """

    ell: Any
    u: Any
    v: Any
    offset_u: Any
    offset_v: Any
    xi: Any
    eta: Any

    @property
    def c(self) -> Any:
        """The bound, (κ − 1)/(κ + 1)."""
        return (1 - self.ell**2) / (1 + self.ell**2)

    @property
    def k(self) -> Any:
        """K = ℓ + 1/ℓ."""
        return self.ell + 1 / self.ell

    def room(self) -> Any:
        """The predictor's part of a sum that is at most the room left under the bound."""
        cross = self.u * self.offset_v + self.v * self.offset_u
        gained = 2 * self.xi * self.eta + self.offset_u * self.offset_v
        return self.c * gained - (1 - self.c**2) * (cross + self.c * self.u * self.v / 2)

    def vote(self, differs: bool) -> Any:
        """Its part of a sum that is not negative, because the MPM wins every vote."""
        theta = self.ell if differs else 2 / self.k
        part = (self.k - 2 * theta) * self.xi * self.eta - (1 - theta**2) * self.xi**2
        return 2 * part / (self.c * self.k)

    def stretch(self) -> Any:
        """Its part of a sum that is not negative, because the eigenvalues are bounded."""
        return 2 * (self.k * self.u * self.v - self.u**2 - self.v**2) / (self.c * self.k**3)

    def squares(self, differs: bool) -> Any:
        """The squares in what remains, according to whether the two models differ on it."""
        weight = 2 / (self.c * self.k**3)
        if not differs:
            return weight * (self.v - self.c * self.k * self.offset_u) ** 2
        inside = self.u / self.ell - self.v + self.c * self.k**2 * self.ell * self.offset_u
        return weight * inside**2 + 2 * self.ell**3 * self.offset_u**2

    def product(self, differs: Any) -> Any:
        """The rest of what remains, whose sum over the predictors is not negative."""
        return (self.c + differs * 4 * self.ell / self.k) * self.offset_u * self.offset_v


def residue(differs: bool) -> sympy.Expr:
    """The difference between the sides of the proof's identity for one predictor: 0, if it holds.

    >>> residue(differs=True), residue(differs=False)
    (0, 0)
    """
    field, ell, u, v, offset_u, offset_v, eta = sympy.field("ell u v U V eta", sympy.QQ)
    if differs:
        xi = offset_u + u / (1 + ell**2)
        eta = v * ell**2 / (1 + ell**2) - offset_v
    else:
        u = field.zero
        xi = offset_u
    terms = Terms(ell, u, v, offset_u, offset_v, xi, eta)
    remainder = terms.room() - terms.vote(differs) - terms.stretch()
    return (remainder - terms.squares(differs) - terms.product(differs)).as_expr()


def margins(x: Floats, y: Floats, probabilities: Floats) -> dict[str, Floats]:
    """What each inequality of the proof gives away, for a design (n, p) that is not orthogonal.

    Returns:
        Five arrays with an entry for each rival model. If the proof is right, none is negative,
        and they add up to c‖α_F‖² − (R(MPM) − R(rival)).

    >>> found = margins(np.array([[2.0, 1], [0, 1]]), np.ones(2), np.array([0.1, 0.2, 0.3, 0.4]))
    >>> {name: bool(margin.min() > -1e-12) for name, margin in found.items()}
    {'sphere': True, 'vote': True, 'stretch': True, 'squares': True, 'product': True}
    """
    singular = np.linalg.svd(x, compute_uv=False)
    ell = singular[-1] / singular[0]
    if ell > 1 - 1e-6:  # Any nearer, and rounding error would swamp the margins.
        raise checks.InputError("the proof divides by κ − 1, so X'X must have unequal eigenvalues")
    x = x / np.sqrt(singular[0] * singular[-1])
    fits = subset_fits.fits(x, y)
    models = rules.all_models(x.shape[1])
    median = int(rules.median_index(probabilities, models))
    coefficients = fits @ np.linalg.pinv(x).T
    products = (y - fits) @ x
    xi = np.where(models[median], products, coefficients)
    eta = np.where(models[median], coefficients, products)

    along = 1 / (1 + ell**2)  # (1 + c)/2
    u = xi - xi[median]
    v = eta[median] - eta
    offset_u = probabilities @ u - along * u
    offset_v = probabilities @ v - along * v
    terms = Terms(ell, u, v, offset_u, offset_v, probabilities @ xi, probabilities @ eta)
    differs = models != models[median]
    mirror = along * fits[median] + (1 - along) * fits
    parts = {
        "sphere": terms.c * (probabilities @ fits + mirror - fits[-1]) ** 2,
        "vote": np.where(differs, terms.vote(True), terms.vote(False)),
        "stretch": terms.stretch(),
        "squares": np.where(differs, terms.squares(True), terms.squares(False)),
        "product": terms.product(differs),
    }
    return {name: part.sum(axis=1) for name, part in parts.items()}


def audit(p: int, count: int, rng: np.random.Generator) -> tuple[float, float]:
    """Follow the proof on `count` random configurations, from nearly orthogonal to far from it.

    Returns:
        The least of all the `margins`, and the most by which their sum missed the gap under the
        bound. Both are shares of ‖α_F‖², and should be no worse than rounding error.

    >>> least, mismatch = audit(3, 10, np.random.default_rng(0))
    >>> least > -1e-9, mismatch < 1e-9
    (True, True)
    """
    least = np.inf
    mismatch = 0.0
    for _ in range(count):
        x = np.eye(p) + 10 ** rng.uniform(-2, 0) * rng.normal(size=(p, p)) / p
        y = rng.normal(size=p)
        y /= np.linalg.norm(y)
        probabilities = rng.dirichlet(np.full(2**p, 0.2))  # A few models hold most of the mass.
        risk = rules.risks(subset_fits.fits(x, y), probabilities)
        lost = risk[rules.median_index(probabilities, rules.all_models(p))] - risk
        gap = loss_bounds.sharp_bound(np.linalg.cond(x) ** 2) - lost
        found = np.array(list(margins(x, y, probabilities).values()))
        least = min(least, found.min())
        mismatch = max(mismatch, np.abs(found.sum(axis=0) - gap).max())
    return float(least), float(mismatch)
