"""A response as an R result stores it, so that a later session can fit it again."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from pyvarsel.responses import family_named
from pyvarsel.responses.base import Response


def described(response: Response) -> dict[str, Any]:
    """Its fields, whichever the family has, less those that are unset."""
    values = {field.name: getattr(response, field.name) for field in fields(response)}
    if not response.classes:
        del values["classes"]
    return {name: value for name, value in values.items() if value is not None}


def rebuilt(family: str, stored: Mapping[str, Any]) -> Response:
    """The response that was `described` among the keys of `stored`."""
    kind = family_named(family)
    values = {f.name: np.ravel(stored[f.name]) for f in fields(kind) if f.name in stored}
    arrays = {
        name: x.astype(np.intp if x.dtype.kind == "i" else x.dtype) for name, x in values.items()
    }
    others = {
        "counted": any(values.get("counted", ())),
        "classes": tuple(values.get("classes", ())),
    }
    return kind(**(arrays | others))
