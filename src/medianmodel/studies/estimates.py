"""A simulated number with its standard error, and when the book calls it clearly positive."""

from typing import NamedTuple

CLEAR = 3
"""Standard errors. A chapter makes many comparisons, so two would pass too many by chance."""

FEWEST = 30
"""With fewer data sets, a percentage is too far from normal for its error to support a verdict."""


class Estimate(NamedTuple):
    """A `mean` and its Monte Carlo standard `error`.

    >>> gap = Estimate(-0.934, 0.2)
    >>> print(gap, gap.sign)
    −0.93 ± 0.20 -1
    """

    mean: float
    error: float

    @property
    def sign(self) -> int:
        """1 if the mean is clearly positive, -1 if it is clearly negative, and otherwise 0."""
        margin = CLEAR * self.error
        return int(self.mean > margin) - int(self.mean < -margin)

    def __str__(self) -> str:
        # The error keeps one significant digit, or two when its first is 1 or 2.
        places = 0 if self.error >= 3 else 1 if self.error >= 0.3 else 2
        return f"{self.mean:z,.{places}f} ± {self.error:,.{places}f}".replace("-", "−")
