"""Which observed columns belong to each code."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array, subsample

AVERAGED_ROWS = 1_000  # the error of the average is then about 3% of the spread between rows


def loadings_of(
    encode: Callable[[Array], Array],
    decode: Callable[[Array], Array],
    baseline: Array,
    labels: list[str],
) -> pd.DataFrame:
    """The mean change in each column, in its SDs, when one code alone rises by one SD.

    A correlation would also credit a code with the columns of the codes that it causes. Moving one
    code and decoding does not. The step is centred on each row, to stay close to the data.
    """
    codes = encode(subsample(baseline, AVERAGED_ROWS))
    steps = np.diag(codes.std(axis=0) / 2)
    changes = [(decode(codes + step) - decode(codes - step)).mean(axis=0) for step in steps]
    varies = np.ptp(baseline, axis=0) > 0
    scaled = np.divide(changes, baseline.std(axis=0), out=np.zeros_like(changes), where=varies)
    names = [f"z{code + 1}" for code in range(len(steps))]
    return pd.DataFrame(scaled.T, pd.Index(labels, name="column"), names)
