"""Only a search loads Numba, which takes longer to import than all else."""

import subprocess
import sys

import pytest

import medianmodel as mm

LIGHT_NAMES = """
mm.load("hald"), mm.InputError, mm.read_table
mm.BIC, mm.EmpiricalBayes, mm.GPrior(3), mm.HyperG, mm.HyperGN, mm.Robust, mm.ZellnerSiow()
mm.Bernoulli(0.2), mm.BetaBinomial, mm.Uniform, dir(mm)
"""
EVERY_HELP = """
from medianmodel.cli import cli, main
assert all(main([*command, "--help"]) == 0 for command in [[], *zip(cli.commands)])
"""


@pytest.mark.parametrize(
    ("code", "loads"), [(LIGHT_NAMES, False), (EVERY_HELP, False), ("mm.select", True)]
)
def test_what_loads_numba(code, loads):
    program = f"import sys, medianmodel as mm\n{code}\nprint('numba' in sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed.splitlines()[-1] == str(loads)


def test_the_package_offers_just_its_public_names():
    assert "select" in mm.__all__ and sorted(dir(mm)) == sorted(mm.__all__)
    assert all(getattr(mm, name).__name__ == name for name in mm.__all__)
    assert not hasattr(mm, "Nothing")
