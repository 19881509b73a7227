import os
import subprocess
import sys

KERNEL = """
import numpy as np
from medianmodel.selector.search.averaging.t_mixtures import TMixture
print(TMixture(np.ones(1), np.array([5])).at(np.zeros(1), np.zeros((1, 1)), np.ones((1, 1)))[0])
"""


def test_only_the_first_run_compiles_and_says_so(tmp_path):
    def compiles():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        done = subprocess.run([sys.executable, "-c", KERNEL], env=environment, capture_output=True)
        assert done.stdout.strip() == b"[0.5]", done.stderr
        return b"compiling" in done.stderr

    assert compiles()
    assert not compiles()
