from . import datasets as datasets
from .api.ael import isis_ael as isis_ael
from .api.ael import sis_ael as sis_ael
from .api.average import model_average as model_average
from .api.lasso import lasso as lasso
from .api.likelihood import ael_subsets as ael_subsets
from .api.likelihood import el_test as el_test
from .api.loading import load as load
from .api.r2 import r2_select as r2_select
from .api.screen import screen as screen
from .api.splitting import split_inference as split_inference
from .api.stability import stability as stability
from .api.step import step as step
from .api.treatment import treatment_effect as treatment_effect
from .api.variation import explained_variation as explained_variation
from .errors import ConvergenceWarning as ConvergenceWarning
from .errors import DataError as DataError
from .errors import FormulaError as FormulaError
from .errors import InputError as InputError
from .errors import LimitError as LimitError
from .errors import OptionError as OptionError
from .errors import SelectionWarning as SelectionWarning
from .results.average import ModelAverage as ModelAverage
from .results.compare import compare as compare
from .results.selection import Selection as Selection
from .simulation import simulate as simulate

__version__: str
