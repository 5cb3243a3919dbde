"""A start for the search when one factor runs through all the columns."""

from math import sqrt

from pyvarsel.linalg.standardised import Standardised


def factor_proxy(data: Standardised, least: float) -> int | None:
    """The term most like the first principal component, if that runs through the columns.

    Such a factor, a batch effect for instance, can mask every true term while it is itself not
    correlated with the response. Paths that start from its best proxy see past it.
    """
    columns, factor = data.columns, data.y
    for _ in range(4):  # power iteration, which is quick if the factor is strong enough to count
        factor = columns.dot(factor).dot(columns)
        factor /= sqrt(factor.dot(factor)) or 1
    shares = columns.dot(factor) ** 2
    strong = len(shares) and shares[best := shares.argmax()] * shares.sum() > least * len(shares)
    return int(data.owner[best]) if strong else None
