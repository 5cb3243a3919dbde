"""The `pyvarsel` command. What is slow to import waits until the arguments are known to be good."""

from __future__ import annotations

import argparse
import io
import json
import math
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NoReturn

import pyvarsel
from pyvarsel.errors import InputError, OptionError

if TYPE_CHECKING:
    from pyvarsel.results.selection import Selection

READING = ("encoding", "sep", "decimal", "sheet", "skip")
SHARED = ("keep", "weights", "max_terms", "missing")
GLM = ("family", "offset")
AEL = (*GLM, "criterion", "algorithm", "likelihood", "screen_size", "robust")

# Each method's function, and the options that it takes beside the shared ones.
METHODS = {
    "isis-ael": ("isis_ael", AEL),
    "sis-ael": ("sis_ael", AEL),
    "r2": ("r2_select", ("penalty",)),
    "step": ("step", (*GLM, "criterion", "direction")),
    "lasso": ("lasso", (*GLM, "lam", "alpha", "folds", "seed")),
}
PICTURES = (".png", ".svg", ".pdf")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    try:
        args = _parser().parse_args(argv)
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
            _run(args)
    except BrokenPipeError:
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        _say(f"error: {error}")
        return 1
    except (KeyboardInterrupt, Exception) as error:
        # Ctrl-C inside an import or compiled code can arrive as the cause of another error.
        if KeyboardInterrupt in (type(error), type(error.__cause__), type(error.__context__)):
            _say("interrupted")
            return 130
        _say(f"error: unexpected {type(error).__name__}: {error}")
        return 1
    return 0


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        _say(f"error: {message} (see pyvarsel --help)")
        sys.exit(2)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="pyvarsel",
        usage="%(prog)s FILE FORMULA [options]",
        description="Find which variables matter in a linear model.",
        epilog="example: pyvarsel restaurant.csv 'turnover ~ .' --method all",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("file", metavar="FILE", help="CSV or TSV (also gzipped), Excel or Parquet; - reads stdin")
    add("formula", metavar="FORMULA", help="as in R, such as 'y ~ .' or 'log(y) ~ a*b + `c d`'")
    add("--method", choices=[*METHODS, "all"], default="isis-ael", help="default: isis-ael")
    add("--json", action="store_true", help="print JSON in place of the report")
    add("--trace", action="store_true", help="show the whole path in the report")
    add("--plot", metavar="OUT.png", type=Path, help=f"save a picture: {', '.join(PICTURES)}")
    add("--version", action="version", version=f"pyvarsel {pyvarsel.__version__}")

    add = parser.add_argument_group("the model").add_argument
    add("--keep", metavar="TERM", action="append", help="force a term in; may be repeated")
    add("--weights", metavar="COLUMN", help="precision weights, as in R's lm")
    add("--max-terms", metavar="N", type=int, help="choose at most this many terms")
    add("--missing", choices=["drop", "raise", "mean"], help="default: drop incomplete rows")
    add("--family", choices=["gaussian", "binomial", "poisson"], help="default: gaussian")
    add("--offset", metavar="COLUMN", help="added to the linear predictor")

    add = parser.add_argument_group("the methods").add_argument
    add("--criterion", choices=["bic", "aic"], help="AEL (default: bic) and step (default: aic)")
    add("--algorithm", choices=["default", "published"], help="AEL")
    add("--likelihood", choices=["adjusted", "empirical", "euclidean"], help="AEL")
    add("--screen-size", metavar="N", type=int, help="AEL: how many terms screening keeps")
    add("--robust", action=argparse.BooleanOptionalAction, help="AEL: allow for non-normal errors")
    add("--penalty", type=_number_or_word, help="r2: auto (default), or a price for each column")
    add("--direction", choices=["backward", "forward", "both"], help="step")
    add("--lam", type=_number_or_word, help="lasso: 1se (default), min or a number")
    add("--alpha", type=float, help="lasso: the elastic net's mix, 1 by default")
    add("--folds", metavar="N", type=int, help="lasso: the number of folds")
    add("--seed", metavar="N", type=int, help="lasso: fixes the folds; 0 by default")

    add = parser.add_argument_group("the file").add_argument
    add("--encoding", help="such as utf-8, gbk or cp1252")
    add("--sep", help="the character between fields, or tab")
    add("--decimal", help="the decimal mark")
    add("--sheet", help="an Excel sheet's name, or its number from 1")
    add("--skip", metavar="N", type=int, help="lines above the header")
    return parser


def _number_or_word(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _run(args: argparse.Namespace) -> None:
    given = {name: value for name, value in vars(args).items() if value is not None}
    if args.method != "all":
        _check_options(args.method, given)
    if args.plot:
        _check_target(args.plot, args.file)

    from pyvarsel.inputs.files import read_table

    table = read_table(args.file, **{name: given[name] for name in READING if name in given})
    if args.method == "all":
        fits = _fit_all(args.formula, table, given)
    else:
        fits = {args.method: _fit(args.method, args.formula, table, given)}
    if args.plot:
        _save_plot(fits, args)

    if isinstance(sys.stdout, io.TextIOWrapper):  # JSON is UTF-8, whatever the terminal's encoding
        sys.stdout.reconfigure(encoding="utf-8" if args.json else None, errors="backslashreplace")
    print(_json(fits, args) if args.json else _report(fits, args), flush=True)


def _check_options(method: str, given: dict[str, Any]) -> None:
    """Refuse an option that `method` would ignore, unless ignoring it changes nothing."""
    others = {name for _, names in METHODS.values() for name in names} - {*METHODS[method][1]}
    for name in sorted(others & given.keys() - {"seed"}):
        if (name, given[name]) != ("family", "gaussian"):
            raise OptionError(f"--{name.replace('_', '-')} does not apply to --method {method}")


def _fit(method: str, formula: str, table: Any, given: dict[str, Any]) -> Selection:
    function, own = METHODS[method]
    _check_options(method, {name: given[name] for name in GLM if name in given})
    options = {name: given[name] for name in (*SHARED, *own) if name in given}
    if method == "step" and options.pop("criterion", "aic") == "bic":
        from pyvarsel.inputs.prepare import prepare

        model = {name: given[name] for name in (*SHARED, *GLM) if name in given}
        options["k"] = math.log(prepare(formula, table, **model).design.n)
    return getattr(pyvarsel, function)(formula, table, **options)


def _fit_all(formula: str, table: Any, given: dict[str, Any]) -> dict[str, Selection]:
    """Every method that can take this problem. What the first refuses is wrong for them all."""
    fits: dict[str, Selection] = {}
    for method in METHODS:
        try:
            fits[method] = _fit(method, formula, table, given)
        except InputError as error:
            if not fits:
                raise
            _say(f"warning: {method} was left out: {error}")
    return fits


def _json(fits: dict[str, Selection], args: argparse.Namespace) -> str:
    results = {method: fit.to_dict() for method, fit in fits.items()}
    data = results if args.method == "all" else results[args.method]
    return json.dumps(data, indent=2, ensure_ascii=False, allow_nan=False)


def _report(fits: dict[str, Selection], args: argparse.Namespace) -> str:
    from pyvarsel.results.report import side_by_side

    if args.method != "all":
        return fits[args.method].summary(args.trace)
    summaries = [fit.summary(trace=True) for fit in fits.values() if args.trace]
    return "\n\n".join([*summaries, side_by_side(fits)])


def _check_target(target: Path, source: str) -> None:
    if target.exists():
        read = os.fstat(0) if source == "-" else os.stat(source)
        if os.path.samestat(target.stat(), read):
            raise OptionError(f"--plot would replace the input, {target}")
        if not target.is_file():
            raise OptionError(f"--plot needs a file name; {target} is not a file")
    if target.suffix.lower() not in PICTURES:
        raise OptionError(f"--plot must end in one of {', '.join(PICTURES)}; got {target}")
    if not os.access(folder := target.resolve().parent, os.W_OK):
        raise OptionError(f"--plot cannot write to {folder}, which is missing or read-only")


def _save_plot(fits: dict[str, Selection], args: argparse.Namespace) -> None:
    """Draw beside the target and then rename, so that it is either whole or untouched."""
    import matplotlib

    matplotlib.use("agg")
    from pyvarsel.results.plots import plot_comparison

    figure: Any = plot_comparison(fits) if args.method == "all" else fits[args.method].plot()
    target = args.plot.resolve()
    with TemporaryDirectory(prefix=".pyvarsel-", dir=target.parent) as folder:
        draft = Path(folder, args.plot.name)
        figure.savefig(draft, dpi=150)
        draft.replace(target)


def _say(message: str) -> None:
    """One line on standard error, free of control characters."""
    line = "".join(c if c.isprintable() else " " for c in message)
    print("pyvarsel:", line.strip(), file=sys.stderr)
