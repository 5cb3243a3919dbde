"""Which checks a case gets, and what R needs for them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from r_compat import quantities
from r_compat.case import Case

_FITTED_BY = {"coxph": ["survival"], "multinom": ["nnet"]}


@dataclass(frozen=True)
class Check:
    name: str  # as in reference.R
    compare: Callable[[Case, quantities.Answer], Iterator[quantities.Row]]
    package: str
    unfit: str  # why a model may have nothing to compare
    takes_family: Callable[[Case], bool] = lambda _: True

    def packages(self, case: Case) -> list[str]:
        return [self.package, *_FITTED_BY.get(case.fitter, ())]

    def not_made(self, case: Case, reason: str | None = None) -> str:
        name = case.fitter if self.name == "lm" else self.name
        return f"Not checked: {name}" + (f", {reason}." if reason else ".")


def _is_canonical(case: Case) -> bool:
    return case.response.canonical


_NO_FIT = "since the full model is empty or separated, or R's fit did not converge"
_CHECKS = [
    Check("lm", quantities.by_lm, "base", _NO_FIT),
    Check(
        "sandwich",
        quantities.by_sandwich,
        "sandwich",
        f"{_NO_FIT}, or one cluster determines a coefficient",
    ),
    Check(
        "step",
        quantities.by_step,
        "base",
        "since the full model is separated, or R's fit did not converge or is an aliased multinom",
        quantities.has_likelihood,
    ),
    Check("glmnet", quantities.by_glmnet, "glmnet", "which needs two columns", _is_canonical),
    Check(
        "emplik",
        quantities.by_emplik,
        "emplik",
        "since the full model is empty, aliased or separated, or fits some row exactly",
        _is_canonical,
    ),
]


def checks_of(case: Case) -> list[Check]:
    return [
        check
        for check in _CHECKS
        if check.takes_family(case) and (check.name != "sandwich" or case.cluster is not None)
    ]


def remarks(case: Case) -> Iterator[str]:
    """What the family, the clusters or the size of the model keeps from being compared."""
    made = checks_of(case)
    if ruled_out := [check.name for check in _CHECKS if not check.takes_family(case)]:
        yield f'Ruled out by family="{case.response.name}": {", ".join(ruled_out)}.'
    if case.cluster is not None:
        yield "Only vcovCL allows for the clusters. For the other checks, both sides ignore them."
    if any(check.name == "glmnet" for check in made) and not case.folds_are_determined:
        yield (
            "Not checked: glmnet's cvm, lambda.min and lambda.1se, since columns are aliased "
            "within a fold, which leaves its predictions open."
        )
    if len(case.terms) < case.whole.problem.n_candidates:
        *names, last = (c.name for c in made if c.name != "glmnet")
        listed = f"{', '.join([case.fitter, *names[1:]])} and {last}" if names else case.fitter
        yield f"{listed} ran on the {len(case.terms)} top-ranked terms."
