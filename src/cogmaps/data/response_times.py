"""Response times. They are read only for a model that needs them, so no other fit can fail on them."""

import math
import re
from dataclasses import dataclass

import numpy as np

from cogmaps.data.checked_trials import Trials
from cogmaps.data.clean_columns import column_numbers, header_as_typed, typed_headers
from cogmaps.data.headers import listing, name_key
from cogmaps.errors import InputError

# Each response's role in seconds. With `_ms` after it, it is in milliseconds.
RESPONSES = {"bandit": ("rt",), "two-step": ("rt1", "rt2"), "maze": ()}
# In the wrong unit, any median from 0.05 to 20 seconds falls outside.
LEAST_MEDIAN, GREATEST_MEDIAN = 0.02, 50.0
_LEAST_TIMES = 100  # from which to judge how they end
_LIKE_A_TIME = re.compile(r"(?i:(^|[\W_])rts?([\W_\d]|$)|latency|(response|reaction).?time)|[a-z]RT")


def time_roles(task: str) -> tuple[str, ...]:
    return tuple(role + unit for role in RESPONSES[task] for unit in ("", "_ms"))


@dataclass(frozen=True)
class ResponseTimes:
    """
    Attributes:
        seconds: `(n_rows, n_responses)` for the rows of the clean table; NaN where there is no time.
        headers: The clean table's columns that hold them.
    """

    seconds: np.ndarray
    headers: list[str]
    notes: list[str]


def read_response_times(trials: Trials, is_needed: np.ndarray) -> ResponseTimes:
    """A time that is empty, zero or negative is missing. Only the rows that are needed have to be numbers."""
    responses = RESPONSES[trials.task]
    seconds, headers, notes = np.full((len(trials.table), len(responses)), np.nan), [], []
    for own, response in zip(seconds.T, responses, strict=True):
        if not (found := _find(trials, response)):
            if "choice2" in trials.table:
                notes.append(f"There is no column {response}, so that stage's choices are fitted alone.")
            continue
        role, header = found
        given = column_numbers(trials, header, is_needed)
        own[:] = np.where(is_needed & (given > 0), given, np.nan) / (1 if role == response else 1000)
        _check_unit(trials, own, role, header)
        headers.append(header)
        if count := np.isnan(own[is_needed]).sum():
            notes.append(
                f"With no time above 0 in {header_as_typed(trials, header)}, so only the choice is fitted: "
                f"{count:,} of {is_needed.sum():,} rows."
            )
    if not headers:
        raise _no_times(trials, responses[0])
    if np.isnan(seconds).all():
        raise InputError(
            f"The column {header_as_typed(trials, headers[0])} holds no response time above 0; drop +ddm."
        )
    return ResponseTimes(seconds, headers, notes)


def sharp_end(seconds: np.ndarray) -> float | None:
    """Where the times stop, if they stop as a deadline makes them, and do not thin out.

    The ten slowest of an exponential tail span about three times its mean. They lie within a quarter of it
    less than once in a million samples. An end that cuts off under 0.5% of the times is passed over.

    >>> times = np.random.default_rng(0).exponential(size=2000)
    >>> sharp_end(times), sharp_end(times[times < 2.5])
    (None, 2.49)
    """
    times = np.sort(seconds[~np.isnan(seconds)])
    if len(times) < _LEAST_TIMES:
        return None
    slower_half = times[len(times) // 2 :]
    tail_mean, span = slower_half.mean() - slower_half[0], times[-1] - times[-11]
    if span >= tail_mean * min(0.25, 10 / (0.005 * len(times))):
        return None
    return math.ceil(round(times[-1] * 100, 6)) / 100


def _find(trials: Trials, response: str) -> tuple[str, str] | None:
    """The role that is filled, and its column."""
    roles = response, f"{response}_ms"
    if named := [(role, role) for role in roles if role in trials.coding.columns and role in trials.table]:
        found = named
    else:
        spare = [str(name) for name in trials.table if not str(name).endswith("_unused")]
        found = [
            (r, name)
            for r in roles
            for name in spare
            if name_key(header_as_typed(trials, name)) == name_key(r)
        ]
    if len(found) > 1:
        names = [header_as_typed(trials, header) for _, header in found]
        remedy = (
            "rename one" if len(set(names)) == 1 else f"keep one, as in --column {found[0][0]}={names[0]}"
        )
        raise InputError(f"The columns {' and '.join(names)} could each hold the response times; {remedy}.")
    return found[0] if found else None


def _check_unit(trials: Trials, seconds: np.ndarray, role: str, header: str) -> None:
    runs = [(run, own[~np.isnan(own)]) for run in trials.runs if (own := seconds[run.start : run.stop]).size]
    medians = [(run, np.median(own)) for run, own in runs if own.size]
    odd = [(run, median) for run, median in medians if not LEAST_MEDIAN < median < GREATEST_MEDIAN]
    if not odd:
        return
    (run, median), name, is_ms = odd[0], header_as_typed(trials, header), role.endswith("_ms")
    unit, other = ("milliseconds", "seconds") if is_ms else ("seconds", "milliseconds")
    other_role, as_other = (
        (role.removesuffix("_ms"), median * 1000) if is_ms else (f"{role}_ms", median / 1000)
    )
    if len(odd) < len(medians):
        remedy = "Others' times do, so convert theirs, or leave them out with --where"
    elif LEAST_MEDIAN < as_other < GREATEST_MEDIAN:
        remedy = f"If they are {other}, give --column {other_role}={name}"
    else:
        remedy = "Give each response's own duration, not the time on a clock"
    raise InputError(
        f"The column {name} is read as {unit}, but the times of participant {run.participant} do not look "
        f"so: their median is {median * (1000 if is_ms else 1):.4g}. {remedy}."
    )


def _no_times(trials: Trials, role: str) -> InputError:
    names = list(typed_headers(trials).values())
    likely = next((name for name in names if _LIKE_A_TIME.search(name)), "NAME")
    return InputError(
        f"+ddm needs response times; name their column with --column {role}={likely} for seconds, or "
        f"--column {role}_ms={likely} for milliseconds. The columns are: {listing(names, 30)}."
    )
