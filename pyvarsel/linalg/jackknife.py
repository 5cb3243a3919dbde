"""What leaving out a whole cluster does to a least-squares fit."""

import numpy as np

from pyvarsel.arrays import Indices, Matrix, Vector


def jackknife(Q: Matrix, residuals: Vector, clusters: Indices) -> tuple[Matrix, Matrix]:
    """For each cluster, the change in the coefficients of the orthonormal columns `Q`.

    That is `(I - Q_g' Q_g)^-1 Q_g' e_g`. Directions that one cluster alone determines have no such
    change, and are returned second, as rows.
    """
    order, sizes, k = np.argsort(clusters, kind="stable"), np.bincount(clusters), Q.shape[1]
    starts, changes, alone = sizes.cumsum() - sizes, np.zeros((len(sizes), k)), [np.zeros((0, k))]
    for size in np.unique(sizes) if k else ():
        which = np.flatnonzero(sizes == size)
        rows = order[starts[which, None] + np.arange(size)]
        own = Q[rows]
        scores = np.einsum("gi,gik->gk", residuals[rows], own)
        if size > k:
            own = np.linalg.qr(own, mode="r")
        leverages, turns = np.linalg.eigh(own @ own.transpose(0, 2, 1))
        axes = turns.transpose(0, 2, 1) @ own  # orthogonal, with the leverages as squared lengths
        whole = leverages > 1 - 1e-9
        along = np.einsum("gak,gk->ga", axes, scores) / np.where(whole, -1, 1 - leverages)
        changes[which] = scores + np.einsum("ga,gak->gk", along, axes)
        alone.append(axes[whole])
    return changes, np.concatenate(alone)
