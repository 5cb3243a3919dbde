"""Run the code on Markdown pages, and bring the output and pictures that they show up to date.

    python vignettes/render.py [PAGE.md ...]

By default the pages are README.md, docs/*.md and vignettes/*.md. Each runs from top to bottom in a
directory that holds only a copy of data/.

- `python` blocks share a namespace and show their last value, as in a notebook.
- `r` blocks share an R session, which has this clone's R package.
- In `sh` blocks only `pyvarsel ...` is run, and `python -m r_compat` with `--recorded` or a file
  of data/.
- A `text` block straight after code holds its output. To show output, leave an empty one there.
- A linked picture is replaced by the file of that name that the page's code saved.
"""

import ast
import io
import os
import re
import shutil
import subprocess
import sys
import warnings
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib
import pandas as pd
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/**/*.md")),
    *sorted(ROOT.glob("vignettes/*.md")),
]

BLOCK = re.compile(
    r"^```(?P<language>python|sh|r)\n(?P<code>.*?)^```$(?:\n+```text\n(?P<shown>.*?)^```$)?",
    re.DOTALL | re.MULTILINE,
)
COMMAND = re.compile(
    r"^(?:(?:cat \S+ \| |python -m )?pyvarsel .*|python -m r_compat (?:--recorded|data/.*))$",
    re.MULTILINE,
)
PICTURE = re.compile(r"!\[[^]]*]\(([^):]+\.png)\)")
NUMBER = re.compile(r"(-?\d+\.?\d*(?:e[-+]\d+)?)")


@dataclass(frozen=True)
class Block:
    language: str
    code: str
    line: int
    shown: str | None  # the output on the page
    span: tuple[int, int]  # where that output stands

    @property
    def needs_r(self) -> bool:
        """Whether it is R, or checks a file against R, for which nothing is recorded."""
        return self.language == "r" or "python -m r_compat data/" in self.code


def blocks(page: Path) -> list[Block]:
    text = page.read_text(encoding="utf-8")
    return [
        Block(
            m["language"],
            m["code"],
            text.count("\n", 0, m.end("language")) + 2,
            m["shown"],
            m.span("shown"),
        )
        for m in BLOCK.finditer(text)
    ]


def pictures(page: Path) -> list[Path]:
    """The linked pictures that the page's own code names."""
    code = "".join(block.code for block in blocks(page))
    links = [page.parent / link for link in PICTURE.findall(page.read_text(encoding="utf-8"))]
    return [link for link in links if link.name in code]


def run(page: Path, folder: Path, r_environment: dict[str, str] | None) -> dict[Block, str]:
    """What each block prints. Without an `r_environment`, those that need R are left out."""
    matplotlib.use("agg")
    shutil.copytree(ROOT / "data", folder / "data")
    printed, namespace = {}, {"__name__": "__main__"}
    with chdir(folder), pd.option_context("display.width", 100, "display.max_columns", 20):
        for block in blocks(page):
            if block.language == "python":
                printed[block] = _python(block, page, namespace)
            elif block.language == "sh" and (r_environment or not block.needs_r):
                printed[block] = _shell(block)
        if r_environment and (in_r := [block for block in blocks(page) if block.language == "r"]):
            printed |= zip(in_r, _r(in_r, r_environment), strict=True)
    return printed


def install_r_package(library: Path) -> dict[str, str]:
    """The environment in which R finds this clone's package, and this Python."""
    _call(["R", "CMD", "INSTALL", "--no-docs", "-l", str(library), str(ROOT / "r_compat/rpkg")])
    libraries = os.pathsep.join(filter(None, [str(library), os.environ.get("R_LIBS")]))
    return os.environ | {"R_LIBS": libraries, "RETICULATE_PYTHON": sys.executable}


def agree(shown: str, printed: str) -> bool:
    """Whether two outputs differ only in spacing, and by one in the last digit of a fraction."""
    old, new = NUMBER.split(shown), NUMBER.split(printed)
    if [words.split() for words in old[::2]] != [words.split() for words in new[::2]]:
        return False
    return all(map(_close, old[1::2], new[1::2], strict=True))


def _close(a: str, b: str) -> bool:
    unit = Decimal(1).scaleb(min(int(Decimal(x).as_tuple().exponent) for x in (a, b)))
    return a == b or ("." in a + b and abs(Decimal(a) - Decimal(b)) <= unit)


def _python(block: Block, page: Path, namespace: dict[str, object]) -> str:
    body = ast.parse("\n" * (block.line - 1) + block.code, page).body
    with redirect_stdout(io.StringIO()) as output, warnings.catch_warnings():
        warnings.showwarning = lambda message, category, *_: print(
            f"{category.__name__}: {message}"
        )
        last = body.pop() if body and isinstance(body[-1], ast.Expr) else None
        exec(compile(ast.Module(body, []), page, "exec"), namespace)
        if isinstance(last, ast.Expr):
            value = eval(compile(ast.Expression(last.value), page, "eval"), namespace)
            if value is not None:
                print(repr(value))
    return output.getvalue()


def _shell(block: Block) -> str:
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    commands = COMMAND.findall(block.code.replace("\\\n", ""))
    return "".join(
        _call(["sh", "-c", command], os.environ | {"PATH": path}) for command in commands
    )


def _r(in_r: list[Block], environment: dict[str, str]) -> list[str]:
    Path("page.R").write_text('cat("\\f")\n'.join(block.code for block in in_r), encoding="utf-8")
    return _call(["Rscript", "page.R"], environment).split("\f")


def _call(command: list[str], environment: dict[str, str] | None = None) -> str:
    done = subprocess.run(
        command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8"
    )
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def rewrite(page: Path, folder: Path, r_environment: dict[str, str] | None) -> None:
    before = text = page.read_text(encoding="utf-8")
    printed = run(page, folder, r_environment)
    if page.read_text(encoding="utf-8") != before:
        raise RuntimeError(f"{page} was edited while its code ran; render it again")
    for block in sorted(printed, key=lambda block: block.span, reverse=True):
        if block.shown is not None:
            lines = [line.rstrip() + "\n" for line in printed[block].strip("\n").splitlines()]
            text = text[: block.span[0]] + "".join(lines) + text[block.span[1] :]
    if text != before:
        page.write_text(text, encoding="utf-8")
    for picture in pictures(page):
        picture.parent.mkdir(exist_ok=True)
        with Image.open(folder / picture.name) as image:
            small = image.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
        small.save(picture, optimize=True)


def main(pages: list[Path]) -> None:
    r_environment = None
    with TemporaryDirectory() as scratch:
        for number, page in enumerate(pages):
            print(os.path.relpath(page))
            if not r_environment and any(block.needs_r for block in blocks(page)):
                if shutil.which("R"):
                    r_environment = install_r_package(Path(scratch))
                else:
                    print("  R was not found, so the output of its R blocks stays as it is")
            rewrite(page, Path(scratch, str(number)), r_environment)


if __name__ == "__main__":
    main([Path(name).resolve() for name in sys.argv[1:]] or PAGES)
