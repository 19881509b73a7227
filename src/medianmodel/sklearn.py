"""`select` as a scikit-learn estimator. scikit-learn is an optional extra."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from medianmodel import checks
from medianmodel.arrays import Floats
from medianmodel.selector.design.frames import densified
from medianmodel.selector.select import select
from medianmodel.selector.tables.limits import MIN_ROWS


class MedianModelRegressor(SelectorMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Predicts by the average of all linear models, and keeps the MPM's features in a pipeline.

    Args:
        using: `"average"`, or `"recommended"`, `"median"`, `"highest"` or `"optimal"` to predict
            with that one model and to keep its features.
        prior, model_prior, keep, max_size, method, steps, seed: As for `select`.

    Attributes:
        selection_: The whole result, as `select` returns it.
        coef_, intercept_: What `predict` uses. A feature that is left out has a 0. A pandas
            Categorical is one feature, with a coefficient for each level but the first.

    >>> from medianmodel import load
    >>> cement = load("hald")
    >>> regressor = MedianModelRegressor().fit(cement.drop(columns="y"), cement["y"])
    >>> regressor.get_feature_names_out().tolist()
    ['x1', 'x2']
    """

    def __init__(
        self,
        using: str = "average",
        *,
        prior: Any = "zellner-siow",
        model_prior: Any = "beta-binomial",
        keep: Sequence[str] = (),
        max_size: int | None = None,
        method: str = "auto",
        steps: int | None = None,
        seed: int = 0,
    ) -> None:
        self.using = using
        self.prior = prior
        self.model_prior = model_prior
        self.keep = keep
        self.max_size = max_size
        self.method = method
        self.steps = steps
        self.seed = seed

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Weigh the models. A weight is a precision, and not a count of repeated rows."""
        options = self.get_params(deep=False)
        using = options.pop("using")
        checks.choice("using", using, ["average", "recommended", "median", "highest", "optimal"])
        dtypes: Any = X.dtypes if isinstance(X, pd.DataFrame) else []
        self._groups = [j for j, kind in enumerate(dtypes) if isinstance(kind, pd.CategoricalDtype)]
        table, y = self._checked(X, y=y, y_numeric=True, ensure_min_samples=MIN_ROWS)
        weights = None if sample_weight is None else np.asarray(sample_weight)
        if weights is not None and weights.ndim == 0:
            weights = np.full(len(table), weights)
        fit = select(table, y, weights=weights, progress=False, **options)
        model = fit.median if using == "average" else getattr(fit, using)
        means = (fit if using == "average" else model).coefficients["mean"]
        columns = [column for name in table.columns for column in fit.columns.get(name, (name,))]
        self.selection_ = fit
        self.support_ = table.columns.isin(model.variables)
        self.intercept_ = float(means.iloc[0])
        self.coef_ = means.iloc[1:].reindex(columns, fill_value=0.0).to_numpy()
        return self

    def predict(self, X: Any) -> Floats:
        """The posterior mean for each row. For intervals, use `selection_.predict`."""
        check_is_fitted(self)
        table, _ = self._checked(X, reset=False)
        return np.array(self.selection_.predict(table, self.using))

    def transform(self, X: Any) -> Any:
        """The model's features. If it has none, a column of ones, so that the next step can fit."""
        if self.get_support().any():
            return super().transform(X)
        return np.ones((len(self._checked(X, reset=False)[0]), 1))

    def inverse_transform(self, X: Any) -> Any:
        """`X` with a column of zeros for each feature that was left out."""
        if self.get_support().any():
            return super().inverse_transform(X)
        return np.zeros((np.shape(X)[0], self.n_features_in_))

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The names of the columns that `transform` gives."""
        names = super().get_feature_names_out(input_features)
        return names if len(names) else np.array(["intercept"], dtype=object)

    def _checked(self, X: Any, **how: Any) -> tuple[pd.DataFrame, Any]:
        """The features by name, and any response. scikit-learn checks all but the groups."""
        numbers = X
        if self._groups:
            X = pd.DataFrame(X)
            numbers = X.copy(deep=False)
            for j in (j for j in self._groups if j < X.shape[1]):
                numbers.isetitem(j, 0.0)
        found = validate_data(self, numbers, accept_sparse="csr", dtype=[float, np.float32], **how)
        values, y = found if isinstance(found, tuple) else (found, None)
        names = getattr(self, "feature_names_in_", [f"x{j}" for j in range(values.shape[1])])
        table = pd.DataFrame(densified(values), columns=names)
        for j in self._groups:
            table.isetitem(j, X.iloc[:, j].array)
        return table, y

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _get_support_mask(self) -> Any:
        check_is_fitted(self)
        return self.support_
