import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

from medianmodel.studies import held_out

TABLE = pd.DataFrame({"y": [3.0, 1, 4, 1, 5, 9], "x": range(6)}, index=list("fedcba"))


def test_leaving_one_out_of_a_mean_has_a_closed_form():
    def predict(train, test):
        assert list(test) == ["x"]
        return {"mean": train.y.mean(), "x": test.x.to_numpy() + 2}

    for folds in (6, 100):
        errors = held_out.errors(TABLE, predict, folds, seed=1)
        assert_allclose(errors["mean"], (TABLE.y - TABLE.y.mean()) * 6 / 5)
        assert_allclose(errors["x"], TABLE.y - TABLE.x - 2)


def test_differences_are_paired_and_the_verdict_follows_them():
    base = np.array([1.0, 4, 9, 16])
    wobble = np.array([0.1, -0.1, 0.1, -0.1])
    loss = {
        "the average": base,
        "the lasso": base - 0.5 + wobble,
        "the MPM": base + 0.14 + wobble,  # 2.4 standard errors
        "the optimal model": base,
        "least squares": base + 1 + wobble,
    }
    scores = held_out.compare(pd.DataFrame(loss) ** 0.5, "the average")
    assert_allclose(scores.loc["the lasso"], [7, -0.5, 0.1 / np.sqrt(3)])
    assert held_out.verdict(scores, "the average") == (
        "Allowing 3 standard errors, the average clearly "
        "beats least squares. It clearly loses to the lasso. It cannot be told apart from "
        "the MPM and the optimal model."
    )
