"""The t interval of a mean."""

import numpy as np


def margin(values: np.ndarray) -> np.ndarray:
    """Half the width of the 95% t interval of the mean over the first axis. It is NaN for one value."""
    from scipy.special import stdtrit  # scipy.stats takes a second to import

    if (count := len(values)) < 2:
        return np.full(values.shape[1:], np.nan)
    return stdtrit(count - 1, 0.975) * values.std(axis=0, ddof=1) / count**0.5
