"""Groups vectors by average linkage, and leaves the groups that exist as they are, so that their ids hold."""

from collections.abc import Sequence

import numpy as np

from harkback.core.vectors import Floats


def grow(
    vectors: Floats, groups: Sequence[Sequence[int]], *, threshold: float, largest: int, most: int
) -> list[list[int]]:
    """Each given group with the rows that join it, and then new groups of two or more, up to `most` in all.

    Given groups never merge with each other. Passing the result in again gives the same result.
    """
    taken = {row for group in groups for row in group}
    clusters = [list(group) for group in groups] + [[row] for row in range(len(vectors)) if row not in taken]
    if not clusters:
        return []
    sizes = np.array([len(cluster) for cluster in clusters])
    means = np.stack([vectors[cluster].sum(axis=0) / max(len(cluster), 1) for cluster in clusters]).astype(np.float32)
    given = np.arange(len(clusters)) < len(groups)
    # The product of two means is the mean cosine over all pairs.
    alike = means @ means.T
    links = np.where((sizes[:, None] + sizes > largest) | (given[:, None] & given), -1, alike)
    np.fill_diagonal(links, -1)
    nearest, best = links.argmax(axis=1), links.max(axis=1)
    while best.max() >= threshold:
        keep, gone = sorted((int(best.argmax()), int(nearest[best.argmax()])))
        alike[keep] = alike[:, keep] = np.average(alike[[keep, gone]], axis=0, weights=sizes[[keep, gone]])
        clusters[keep] += clusters[gone]
        clusters[gone], sizes[keep], sizes[gone] = [], len(clusters[keep]), 0
        row = np.where((sizes == 0) | (sizes + sizes[keep] > largest) | (given & given[keep]), -1, alike[keep])
        row[keep] = -1
        links[keep] = links[:, keep] = row
        links[gone] = links[:, gone] = -1
        stale = np.union1d(np.flatnonzero((nearest == keep) | (nearest == gone) | (row > best)), (keep, gone))
        nearest[stale], best[stale] = links[stale].argmax(axis=1), links[stale].max(axis=1)
    new = sorted((cluster for cluster in clusters[len(groups) :] if len(cluster) > 1), key=lambda rows: -len(rows))
    grown = clusters[: len(groups)] + new[: max(0, most - len(groups))]
    if len(grown) == len(groups) + len(new) or grown == [list(group) for group in groups]:
        return grown
    # The rows of the groups that found no room are free again, and may fit one that did.
    return grow(vectors, grown, threshold=threshold, largest=largest, most=most)
