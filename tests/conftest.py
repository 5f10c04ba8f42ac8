from itertools import combinations_with_replacement

import numpy as np
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def plant():
    """A polynomial world written without the package's own worlds, as an independent truth."""

    def make(dim=3, degree=2, columns=40, rows=1_500, seed=0, do_value=2.0):
        rng = np.random.default_rng(seed)
        terms = [t for k in range(degree + 1) for t in combinations_with_replacement(range(dim), k)]
        weights = rng.standard_normal((len(terms), columns))

        def sample(rows, target=None):
            z = rng.uniform(-2, 2, (rows, dim))
            for node in range(dim):
                z[:, node] += np.sin(z[:, node - 1]) if node else 0
                if node == target:
                    z[:, node] = do_value
            return z, np.column_stack([z[:, list(t)].prod(axis=1) for t in terms]) @ weights

        return sample(rows)[1], [sample(200, target)[1] for target in range(dim)], *sample(500)

    return make
