"""Response families, each with its canonical link, so that the equations are z (y - mu)."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from pyvarsel.design.arrays import Vector


@dataclass(frozen=True)
class Family(ABC):
    name: str

    @abstractmethod
    def mean(self, eta: Vector) -> Vector:
        """The inverse link."""

    @abstractmethod
    def variance(self, mu: Vector) -> Vector:
        """The variance function, which is also the slope of `mean`."""

    @abstractmethod
    def start(self, y: Vector) -> Vector:
        """A linear predictor close to `y`, from which to iterate."""

    @abstractmethod
    def deviances(self, y: Vector, mu: Vector) -> Vector:
        """Each row's share of the deviance, before weights."""


class Gaussian(Family):
    def mean(self, eta: Vector) -> Vector:
        return eta

    def variance(self, mu: Vector) -> Vector:
        return np.ones_like(mu)

    def start(self, y: Vector) -> Vector:
        return y

    def deviances(self, y: Vector, mu: Vector) -> Vector:
        return (y - mu) ** 2


class Binomial(Family):
    def mean(self, eta: Vector) -> Vector:
        return 1 / (1 + np.exp(-np.clip(eta, -30, 30)))

    def variance(self, mu: Vector) -> Vector:
        return mu * (1 - mu)

    def start(self, y: Vector) -> Vector:
        return np.log((y + 0.5) / (1.5 - y))

    def deviances(self, y: Vector, mu: Vector) -> Vector:
        return 2 * (_log_ratio(y, mu) + _log_ratio(1 - y, 1 - mu))


class Poisson(Family):
    def mean(self, eta: Vector) -> Vector:
        return np.exp(np.clip(eta, -30, 300))

    def variance(self, mu: Vector) -> Vector:
        return mu

    def start(self, y: Vector) -> Vector:
        return np.log(y + 0.1)

    def deviances(self, y: Vector, mu: Vector) -> Vector:
        return 2 * (_log_ratio(y, mu) - (y - mu))


def _log_ratio(y: Vector, mu: Vector) -> Vector:
    """y log(y / mu), which is zero where y is."""
    return y * np.log(np.where(y > 0, y / mu, 1))


GAUSSIAN, BINOMIAL, POISSON = Gaussian("gaussian"), Binomial("binomial"), Poisson("poisson")
FAMILIES = {family.name: family for family in (GAUSSIAN, BINOMIAL, POISSON)}
