from . import datasets as datasets
from .errors import ConvergenceWarning as ConvergenceWarning
from .errors import DataError as DataError
from .errors import FormulaError as FormulaError
from .errors import InputError as InputError
from .errors import LimitError as LimitError
from .errors import OptionError as OptionError
from .errors import SelectionWarning as SelectionWarning
from .methods.ael import isis_ael as isis_ael
from .methods.ael import sis_ael as sis_ael
from .methods.lasso import lasso as lasso
from .methods.likelihood import ael_subsets as ael_subsets
from .methods.likelihood import el_test as el_test
from .methods.r2 import r2_select as r2_select
from .methods.screen import screen as screen
from .methods.splitting import split_inference as split_inference
from .methods.stability import stability as stability
from .methods.step import step as step
from .methods.variation import explained_variation as explained_variation
from .results.compare import compare as compare
from .results.selection import Selection as Selection
from .simulation import simulate as simulate

__version__: str
