"""The `pyvarsel` command. What is slow to import waits until the arguments are known to be good."""

import io
import json
import os
import sys
import warnings
from collections.abc import Sequence
from functools import partial

from pyvarsel.errors import InputError
from pyvarsel.interfaces.cli.arguments import READING, Given, UsageError, parse, pick


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    try:
        given = parse(argv)
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
            _run(given)
    except UsageError as error:
        _say(f"error: {error} (see pyvarsel --help)")
        return 2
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


def _run(given: Given) -> None:
    from pyvarsel.inputs.files.read import read_table
    from pyvarsel.interfaces.cli.tasks import perform, predictions
    from pyvarsel.results.saving import write_whole

    if "predict" in given:
        print(
            predictions(given, partial(read_table, given["file"], **pick(given, READING))),
            end="",
            flush=True,
        )
        return
    outcome = perform(read_table(given["file"], **pick(given, READING)), given)
    if "save" in given and outcome.save:
        outcome.save(given["save"])
    if "plot" in given and outcome.figure:
        import matplotlib

        matplotlib.use("agg")
        write_whole(given["plot"], partial(outcome.figure().savefig, dpi=150))
    as_json = "json" in given
    if isinstance(sys.stdout, io.TextIOWrapper):  # JSON is UTF-8, whatever the terminal's encoding
        sys.stdout.reconfigure(encoding="utf-8" if as_json else None, errors="backslashreplace")
    if as_json:
        print(json.dumps(outcome.data(), indent=2, ensure_ascii=False, allow_nan=False), flush=True)
    else:
        print(outcome.report(), flush=True)


def _say(message: str) -> None:
    """One line on standard error, free of control characters."""
    line = "".join(c if c.isprintable() else " " for c in message)
    print("pyvarsel:", line.strip(), file=sys.stderr)
