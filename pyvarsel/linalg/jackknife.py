"""What leaving out a whole cluster does to a least-squares fit."""

import numpy as np
from scipy.linalg import lapack

from pyvarsel.arrays import Indices, Matrix, Vector
from pyvarsel.linalg import gram
from pyvarsel.linalg.sparse_basis import SparseBasis
from pyvarsel.threads import interruptible

_FEW = 32  # directions in a cluster, up to which its leverages are quickly found


def jackknife(
    Q: Matrix | SparseBasis, residuals: Vector, clusters: Indices
) -> tuple[Matrix, Matrix]:
    """For each cluster, the change in the coefficients of the orthonormal columns `Q`.

    That is `(I - Q_g' Q_g)^-1 Q_g' e_g`. Directions that one cluster alone determines have no such
    change, and are returned second, as rows.
    """
    if isinstance(Q, SparseBasis):
        return _by_bands(Q, residuals, clusters)
    order, sizes, k = np.argsort(clusters, kind="stable"), np.bincount(clusters), Q.shape[1]
    starts, changes, alone = sizes.cumsum() - sizes, np.zeros((len(sizes), k)), [np.zeros((0, k))]
    for size in np.unique(sizes) if k else ():
        which = np.flatnonzero(sizes == size)
        rows = order[starts[which, None] + np.arange(size)]
        if min(size, k) > _FEW:
            changes[which] = [_regular(Q[own], residuals[own]) for own in rows]
            left = np.isnan(changes[which, 0])
            which, rows = which[left], rows[left]
        changes[which], directions = _by_leverages(Q[rows], residuals[rows])
        alone.append(directions)
    return changes, np.concatenate(alone)


def _regular(own: Matrix, residuals: Vector) -> Vector:
    """One cluster's change, or NaN if it has a leverage near 1."""
    is_tall = len(own) > own.shape[1]
    short = own.T if is_tall else own
    upper, failed = lapack.dpotrf((np.eye(len(short)) - gram.product(short, short.T)).T)
    if failed or lapack.dpocon(upper, 1.0)[0] < 1e-6:
        return np.full(own.shape[1], np.nan)
    solved = lapack.dpotrs(upper, residuals @ own if is_tall else residuals)[0]
    return solved if is_tall else solved @ own


def _by_leverages(own: Matrix, residuals: Matrix) -> tuple[Matrix, Matrix]:
    """As `jackknife`, for a stack of clusters of one size."""
    scores = np.einsum("gi,gik->gk", residuals, own)
    if own.shape[1] > own.shape[2]:
        own = np.asarray(np.linalg.qr(own, mode="r"))
    leverages, turns = interruptible(np.linalg.eigh)(own @ own.transpose(0, 2, 1))
    axes = turns.transpose(0, 2, 1) @ own  # orthogonal, with the leverages as squared lengths
    whole = leverages > 1 - 1e-9
    along = np.einsum("gak,gk->ga", axes, scores) / np.where(whole, -1, 1 - leverages)
    return scores + np.einsum("ga,gak->gk", along, axes), axes[whole]


def _by_bands(Q: SparseBasis, residuals: Vector, clusters: Indices) -> tuple[Matrix, Matrix]:
    """A sparse basis is formed for a few whole clusters at a time."""
    sizes, band = np.bincount(clusters), max(2**18 // Q.rank, 512)
    order = np.lexsort((clusters, sizes[clusters]))
    starts = np.flatnonzero(np.diff(clusters[order], prepend=-1))
    changes, alone = np.zeros((len(sizes), Q.rank)), []
    for rows in np.split(order, starts[1:][np.diff(starts // band) > 0]):
        (used, values), (which, codes) = Q.on_rows(rows), np.unique(clusters[rows], False, True)
        changes[which[:, None], used], directions = jackknife(values, residuals[rows], codes)
        alone.append(np.zeros((len(directions), Q.rank)))
        alone[-1][:, used] = directions
    return changes, np.concatenate(alone)
