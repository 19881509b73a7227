# The public names. Type checkers read this list, and so does the package as it loads.

from .checks import InputError as InputError
from .datasets import load as load
from .priors.coefficients import BIC as BIC
from .priors.coefficients import EmpiricalBayes as EmpiricalBayes
from .priors.coefficients import GPrior as GPrior
from .priors.coefficients import HyperG as HyperG
from .priors.coefficients import HyperGN as HyperGN
from .priors.coefficients import Robust as Robust
from .priors.coefficients import ZellnerSiow as ZellnerSiow
from .priors.models import Bernoulli as Bernoulli
from .priors.models import BetaBinomial as BetaBinomial
from .priors.models import Uniform as Uniform
from .selector.highest_model import highest_model as highest_model
from .selector.median_model import median_model as median_model
from .selector.results.best_found import HighestModel as HighestModel
from .selector.results.fitted_model import FittedModel as FittedModel
from .selector.results.median_bounds import MedianModel as MedianModel
from .selector.results.selection import Selection as Selection
from .selector.select import select as select
from .selector.tables.reading import read_table as read_table
