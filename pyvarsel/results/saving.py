"""Writing a result to a file, whole or not at all."""

import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pyvarsel.errors import OptionError
from pyvarsel.inputs.stored_terms import encoder_to_dict
from pyvarsel.results import plain_data
from pyvarsel.results.record import Record, Saved


def save(fit: Record, path: Any) -> None:
    if isinstance(fit.source, Saved):
        stored = fit.source.stored
    else:
        model = fit.source.model
        spread = {
            "covariance_root": model.root,
            "weighted": model.weighted,
            "screened": fit.screened,
        }
        stored = plain_data.contents(fit) | {"model": encoder_to_dict(fit.source.encoder) | spread}
    write_json(path, stored)


def write_json(path: Any, stored: dict[str, Any]) -> None:
    text = json.dumps(plain_data.plain(stored), allow_nan=False) + "\n"
    write_whole(path, lambda draft: draft.write_text(text, encoding="ascii"))


def write_whole(path: Any, write: Callable[[Path], object]) -> None:
    """Write beside the target and then rename, so that it is either whole or untouched."""
    target = as_path(path).resolve()
    if target.exists() and not target.is_file():
        raise OptionError(f"{path} is not a file")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {target.parent}")
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(f"cannot write {path}: it is read-only")
    with TemporaryDirectory(prefix=".pyvarsel-", dir=target.parent) as folder:
        write(draft := Path(folder, Path(path).name))
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def as_path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise OptionError(f"path must be the name of a file; got {type(path).__name__}")
    return Path(path)
