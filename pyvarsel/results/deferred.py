"""A result's details, of which some cost too much to compute unasked."""

from collections import UserDict
from functools import partial
from typing import Any


class Deferred(UserDict[str, Any]):
    """A dict in which a `partial` stands for its value, and is called when that is first read."""

    def __getitem__(self, key: str) -> Any:
        if isinstance(value := self.data[key], partial):
            value = self.data[key] = value()
        return value

    def __repr__(self) -> str:
        return repr(dict(self))
