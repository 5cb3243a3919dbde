"""A progress bar for long work, silent unless standard error is a terminal."""

import sys
from collections.abc import Iterable


def progress[T](items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """Yield `items`, showing a bar once a second has passed."""
    if sys.stderr is None or not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, desc=label, total=total, delay=1, leave=False)
