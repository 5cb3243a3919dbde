"""The command's options, and which of them go together."""

import argparse
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NoReturn

import pyvarsel
from pyvarsel.errors import OptionError
from pyvarsel.responses import DEFAULT, FAMILIES

READING = ("encoding", "sep", "decimal", "sheet", "skip", "header", "na")
SHARED = ("keep", "weights", "max_terms", "missing")
GLM = ("family", "offset")
OF_ROWS = (*GLM, "cluster")  # these describe the rows, and not every method takes them
AEL = (*OF_ROWS, "criterion", "algorithm", "likelihood", "screen_size", "robust")

# Each method's function, and the options that it takes beside the shared ones.
METHODS = {
    "isis-ael": ("isis_ael", AEL),
    "sis-ael": ("sis_ael", AEL),
    "r2": ("r2_select", ("penalty",)),
    "step": ("step", (*GLM, "criterion", "direction")),
    "lasso": ("lasso", (*OF_ROWS, "lam", "alpha", "folds", "seed")),
}
AVERAGE = (*OF_ROWS, "robust", "seed")  # the options of --method average, which selects nothing
# What can run in place of one selection, and the options that it adds.
ANALYSES = {
    "stability": ("pairs", "threshold", "seed", "n_jobs", "plot", "cluster"),
    "split_inference": ("splits", "level", "seed", "n_jobs", "cluster"),
    "el_test": (*OF_ROWS, "weights", "missing", "likelihood"),
    "treatment": ("keep", "weights", "offset", "missing", "level", "cluster"),
}
PICTURES = (".png", ".svg", ".pdf")


Given = dict[str, Any]


class UsageError(Exception):
    """The arguments could not be parsed."""


def parse(argv: Sequence[str] | None) -> Given:
    """The options that were given, with the `method` and the `analysis`, which may be None."""
    given = {
        name: x for name, x in vars(_parser().parse_intermixed_args(argv)).items() if x is not None
    }
    if ("formula" in given) == ("predict" in given):
        raise UsageError("give a FORMULA to select terms, or else --predict MODEL.json")
    if "predict" in given:
        own = {"file", "predict", "offset", "unseen", *READING}
        own |= {"interval", "level", "weights"} if "interval" in given else set()
        refuse(given, given.keys() - own, "--predict" + " without --interval" * ("level" in given))
        return given
    analysis = next((name for name in ANALYSES if name in given), None)
    method = given.get("method", "isis-ael")
    allowed = {"file", "formula", "json", "seed", *READING}
    selects = analysis not in ("el_test", "treatment")
    if method == "average":
        allowed |= {"method", "plot", "save", *SHARED, *AVERAGE}
        refuse(given, given.keys() - allowed, "--method average")
    elif selects:
        methods = METHODS if method == "all" else [method]
        allowed |= {"method", *SHARED, *(name for each in methods for name in METHODS[each][1])}
    if analysis is None:
        allowed |= {"trace", "plot"} if method == "all" else {"trace", "plot", "save"}
        refuse(given, given.keys() - allowed, f"--method {method}")
        refuse(given, {"cluster"} if isinstance(given.get("lam"), float) else (), "a numeric --lam")
    elif method == "all":
        raise OptionError(f"{_flag(analysis)} does not go with --method all")
    else:
        task = _flag(analysis) + f" with --method {method}" * selects
        refuse(given, given.keys() - allowed - {analysis, *ANALYSES[analysis]}, task)
    for name in given.keys() & {"plot", "save"}:
        _check_target(_flag(name), given[name], given["file"])
    if "plot" in given and given["plot"].suffix.lower() not in PICTURES:
        raise OptionError(f"--plot must end in one of {', '.join(PICTURES)}; got {given['plot']}")
    if "save" in given and given["save"].suffix.lower() != ".json":
        raise OptionError(f"--save must end in .json; got {given['save']}")
    return given | {"method": method, "analysis": analysis}


def refuse(given: Given, ignored: Iterable[str], task: str) -> None:
    """Refuse the options that `task` would ignore, unless ignoring them changes nothing."""
    for name in sorted(ignored):
        if name in given and (name, given[name]) != ("family", DEFAULT):
            raise OptionError(f"{_flag(name)} does not apply to {task}")


def pick(given: Given, names: Iterable[str]) -> Given:
    return {name: given[name] for name in names if name in given}


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message)


def _parser() -> argparse.ArgumentParser:
    command = _Parser(
        prog="pyvarsel",
        usage="%(prog)s FILE FORMULA [options]\n       %(prog)s FILE --predict MODEL.json",
        description="Find which variables matter in a regression.",
        epilog="example: pyvarsel restaurant.csv 'turnover ~ .' --method all",
        allow_abbrev=False,
    )
    switch: dict[str, Any] = {"action": "store_const", "const": True}
    add = command.add_argument
    add("file", metavar="FILE", help="text, Excel, Parquet, Stata, SPSS, SAS or R; - reads stdin")
    add(
        "formula",
        metavar="FORMULA",
        nargs="?",
        help="as in R, such as 'y ~ .' or 'log(y) ~ a*b + `c d`'",
    )
    add("--method", choices=[*METHODS, "average", "all"], help="default: isis-ael")
    add("--json", **switch, help="print JSON in place of the report")
    add("--trace", **switch, help="show the whole path in the report")
    add("--plot", metavar="OUT.png", type=Path, help=f"save a picture: {', '.join(PICTURES)}")
    add("--version", action="version", version=f"pyvarsel {pyvarsel.__version__}")

    add = command.add_argument_group("saving and predicting").add_argument
    add("--save", metavar="MODEL.json", type=Path, help="store the chosen model")
    add("--predict", metavar="MODEL.json", type=Path, help="print its predictions for FILE, as CSV")
    add("--interval", choices=["confidence", "prediction"], help="with --predict; see --level")
    add("--unseen", choices=["raise", "nan"], help="with --predict: nan gives NA for a new level")

    add = command.add_argument_group("the model").add_argument
    add("--keep", metavar="TERM", action="append", help="force a term in; may be repeated")
    add("--weights", metavar="COLUMN", help="or an expression: precision weights, as in R's lm")
    add("--max-terms", metavar="N", type=int, help="choose at most this many terms")
    add("--missing", choices=["drop", "raise", "mean"], help="default: drop up to half of the rows")
    add(
        "--family",
        choices=FAMILIES,
        metavar="NAME",
        help=f"{', '.join(FAMILIES)}; Surv() implies cox",
    )
    add("--offset", metavar="COLUMN", help="or an expression, such as 'log(t)': a known term")
    add("--cluster", metavar="COLUMN", help="rows that share a value of it are not independent")

    add = command.add_argument_group("the methods").add_argument
    add("--criterion", choices=["bic", "aic"], help="AEL (default: bic) and step (default: aic)")
    add("--algorithm", choices=["default", "published"], help="AEL")
    add("--likelihood", choices=["adjusted", "empirical", "euclidean"], help="AEL")
    add("--screen-size", metavar="N", type=int, help="AEL: how many terms screening keeps")
    add("--robust", action=argparse.BooleanOptionalAction, help="AEL, average: non-normal errors")
    add("--penalty", type=_number_or_word, help="r2: auto (default), or a price for each column")
    add("--direction", choices=["backward", "forward", "both"], help="step")
    add("--lam", type=_number_or_word, help="lasso: 1se (default), min or a number")
    add("--alpha", type=float, help="lasso: the elastic net's mix, 1 by default")
    add("--folds", metavar="N", type=int, help="lasso: the number of folds")
    add("--seed", metavar="N", type=int, help="fixes folds, splits and draws; 0 by default")

    group = command.add_argument_group("in place of one selection")
    add = group.add_mutually_exclusive_group().add_argument
    add("--stability", **switch, help="how often half-samples choose each term")
    add("--split-inference", **switch, help="p-values that allow for the selection")
    add("--treatment", metavar="TERM", help="its effect, with controls chosen among the others")
    add("--el-test", metavar="TERM", action="append", help="test a term; may be repeated")
    add = group.add_argument
    add("--pairs", metavar="N", type=int, help="stability: pairs of halves, 50 by default")
    add("--threshold", type=float, help="stability: the frequency to reach, 0.6 by default")
    add("--splits", metavar="N", type=int, help="split inference: 50 by default")
    add("--level", type=float, help="the intervals' level, 0.95 by default")
    add("--n-jobs", metavar="N", type=int, help="workers for the halves; -1 is every core")

    add = command.add_argument_group("the file").add_argument
    add("--encoding", help="such as utf-8, gbk or cp1252")
    add("--sep", help="the character between fields, tab, or space for any blanks")
    add("--decimal", help="the decimal mark")
    add("--sheet", help="a sheet's name or number, or a table's name in an .rda")
    add("--skip", metavar="N", type=int, help="lines above the header")
    add("--header", action=argparse.BooleanOptionalAction, help="without one: V1, V2, ...")
    add("--na", metavar="TEXT", action="append", help="a missing value's code; may be repeated")
    return command


def _number_or_word(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _check_target(flag: str, target: Path, source: str) -> None:
    if target.exists():
        read = os.fstat(0) if source == "-" else os.stat(source)
        if os.path.samestat(target.stat(), read):
            raise OptionError(f"{flag} would replace the input, {target}")
        if not target.is_file():
            raise OptionError(f"{flag} needs a file name; {target} is not a file")
    if not os.access(folder := target.resolve().parent, os.W_OK):
        raise OptionError(f"{flag} cannot write to {folder}, which is missing or read-only")
