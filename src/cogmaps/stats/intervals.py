"""The confidence interval of a mean."""

import math
from typing import Any

import numpy as np
from scipy.special import stdtrit


def margin_of_error(standard_error: Any, n: Any, confidence: float = 0.95) -> Any:
    """Half the width of Student's interval for a mean of `n` values. Both may be arrays or Series."""
    return standard_error * stdtrit(n - 1, (1 + confidence) / 2)


def mean_interval(values: np.ndarray, confidence: float = 0.95) -> tuple[float, float, float]:
    """The mean and the ends of Student's interval, which are NaN for a single value.

    >>> [round(end, 2) for end in mean_interval(np.array([1.0, 2.0, 3.0]))]
    [2.0, -0.48, 4.48]
    """
    n, mean = len(values), float(values.mean())
    margin = margin_of_error(values.std(ddof=1) / math.sqrt(n), n, confidence) if n > 1 else math.nan
    return mean, mean - float(margin), mean + float(margin)
