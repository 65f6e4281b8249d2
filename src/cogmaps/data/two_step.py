"""Two-step tables, in the codings that labs use."""

from dataclasses import dataclass, replace

import numpy as np

from cogmaps.data.cells import Ids, compact
from cogmaps.data.checked_trials import Trials
from cogmaps.data.first_stage import left_choices, start_states
from cogmaps.data.headers import NO_COLUMN, free_name, listing
from cogmaps.data.misses import refuse_codes_for_misses
from cogmaps.data.options import TableOptions
from cogmaps.data.raw_table import Table, counted
from cogmaps.data.times import read_timing
from cogmaps.data.transitions import align_starts, swapped_states
from cogmaps.errors import InputError

PAYOFFS = ("p00", "p01", "p10", "p11")  # the digits are the state and the second choice
OPTIONAL_ROLES = ("state1", "left1", *PAYOFFS)
ROLES = ("participant", "condition", "trial", "choice1", "state", "choice2", "reward", *OPTIONAL_ROLES)
HBAYESDM_HEADERS = {
    "participant": "subjID",
    "choice1": "level1_choice",
    "choice2": "level2_choice",
    **dict(zip(PAYOFFS, ("A1prob", "A2prob", "B1prob", "B2prob"), strict=True)),
}

# The lowest code of each coding, and how many codes it has.
Coding = tuple[int, int]
CODINGS: dict[str, tuple[Coding, ...]] = {
    "choice1": ((0, 2), (1, 2)),
    "state": ((0, 2), (1, 2), (2, 2)),
    "choice2": ((0, 2), (1, 2), (1, 4), (0, 4)),
}
SIDES = ({"left", "right"}, {"l", "r"}, {"arrowleft", "arrowright"}, {"top", "bottom"}, {"f", "j"})


@dataclass(frozen=True, eq=False, repr=False)
class TwoStepTrials(Trials):
    """Two-step trials, recoded so that all codes count from 0 and choice k commonly leads to state k.

    `table` holds the recoded columns, and as `NAME_as_given` any that differed. `coded` has `state1`,
    `choice1`, `state` and `choice2` (-1 if missed, and 0 if the task has none), `reward` (from 0 to 1; NaN
    unless the trial is complete), `complete`, and `follows` (the row before is the complete trial numbered
    one less).
    """


def read_two_step(table: Table, options: TableOptions) -> TwoStepTrials:
    options = replace(options, missed=(*options.missed, "-1"))  # no coding has that
    has_choice2 = _has_choice2(table, options)
    table.require("participant", "choice1", "choice2" if has_choice2 else "state", "reward")
    if not has_choice2:
        table = replace(
            table, columns={name: own for name, own in table.columns.items() if name != "choice2"}
        )
    timing = read_timing(table, options, "trial")
    ordering = timing.ordering

    starts = start_states(table, options)
    words = _words(table, options, starts)
    given = _responses(table, options, words, starts)
    is_answered = ~np.isnan(given["choice1"] + given.get("choice2", 0))
    reward = table.numbers("reward", missing=options.missing_reward, where=is_answered)
    complete = ~np.isnan(sum(given.values()) + reward)
    if not complete.any():
        raise InputError(f"No trial of {table.name} is complete; check its columns, and --missed.")
    codes = {"state1": starts.codes} | _recode(table, given, complete, is_rewarded=reward > 0)
    transitions = options.transitions
    if "state1" in table or not has_choice2:
        codes["choice1"], is_certain = align_starts(ordering, codes, complete, transitions)
        transitions = transitions or ("majority" if is_certain else None)
    has_order = not words.keys() & {"choice1", "state"}
    is_swapped, notes = swapped_states(ordering, codes, complete, transitions, has_order)
    codes["state"] = np.where(is_swapped & (codes["state"] >= 0), 1 - codes["state"], codes["state"])
    scaled = _scale_rewards(table, np.where(complete, reward, np.nan), options)

    trial, is_done = ordering.times["trial"][ordering.order], complete[ordering.order]
    is_next = np.append(False, trial[1:] == trial[:-1] + 1)
    follows = ~ordering.run_start & is_next & np.append(False, is_done[:-1])
    n_absent = int((np.diff(trial) - 1)[~ordering.run_start[1:]].sum())
    notes = timing.notes + counted(~complete, "Skipped as incomplete") + _notes_on_sides(words) + notes
    if n_absent:
        notes.append(f"Trials missed, going by gaps in their numbers: {n_absent:,}.")
    if not has_choice2:
        notes.append("With no choice2, each second state has one option, and only first choices are scored.")

    # Without choice2, it is state1 that lets the clean table be read again.
    shown = [
        role for role in codes if role in table or role in ("state", "choice2" if has_choice2 else "state1")
    ]
    clean = {role: np.where(codes[role] < 0, np.nan, codes[role]) for role in shown}
    if "left1" in table:
        clean["left1"] = left_choices(table, options, codes["choice1"], starts.codes)
    typed: dict[str, np.ndarray | Ids] = {role: compact(values) for role, values in clean.items()}
    typed |= {"reward": np.where(complete, reward, np.nan)} | _payoffs(table, is_swapped)
    frames = ordering.frames(
        typed | _as_given(table, clean, complete) | timing.as_given,
        {**codes, "reward": scaled, "complete": complete, "follows": ordering.unsort(follows)},
    )
    design = TableOptions(task="two-step", transitions="same", reward_range=options.reward_range)
    return TwoStepTrials("two-step", *frames, ordering.runs, notes, table.sha256, design)


def _has_choice2(table: Table, options: TableOptions) -> bool:
    """A table that has no start states either has likelier misnamed the column, unless the user says so."""
    if "choice2" in table:
        return "state1" not in table or not table.columns["choice2"].is_empty().all()
    return "state1" not in table and options.columns.get("choice2", "").lower() != NO_COLUMN


def _as_given(
    table: Table, clean: dict[str, np.ndarray], complete: np.ndarray
) -> dict[str, np.ndarray | Ids]:
    """The columns that recoding changed."""
    kept: dict[str, np.ndarray | Ids] = {}
    for role in (role for role in clean if role in table):
        numbers = table.numbers(role, where=False)
        if not np.array_equal(numbers[complete], clean[role][complete], equal_nan=True):
            is_text = np.isnan(numbers[complete]).all()
            own = table.optional_ids(role, any_spelling=True)[0] if is_text else compact(numbers)
            kept[free_name(f"{role}_as_given", table.columns)] = own
    return kept


def _payoffs(table: Table, is_swapped: np.ndarray) -> dict[str, np.ndarray]:
    """What each second option pays on average, following the states where those are swapped.

    Only simulation uses them, so it is simulation that checks them.
    """
    found = {role: table.numbers(role, where=False) for role in PAYOFFS if role in table}
    twins = dict(zip(PAYOFFS, PAYOFFS[2:] + PAYOFFS[:2], strict=True))
    return {
        role: np.where(is_swapped, found[twins[role]], values)
        for role, values in found.items()
        if twins[role] in found and not np.isnan(values + found[twins[role]]).all()
    }


def _words(table: Table, options: TableOptions, starts: Ids) -> dict[str, Ids]:
    """The columns of choices and states that hold words, or other numbers in each start state."""
    words: dict[str, Ids] = {}
    for role in (role for role in CODINGS if role in table):
        numbers = table.numbers(role, missing=options.missed, where=False)
        n_codes = len(np.unique(numbers[~np.isnan(numbers)]))
        if not n_codes or (role == "choice1" and len(starts.labels) > 1 and n_codes > 2):
            (ids,) = table.optional_ids(role, missing=options.missed)
            refuse_codes_for_misses(table, role, ids, "rename it")
            words |= {role: ids} if ids.labels else {}
    return words


def _notes_on_sides(words: dict[str, Ids]) -> list[str]:
    return [
        f"{role} holds {' and '.join(ids.labels)}. Models learn about options, so if those changed sides "
        "between trials, code the option and not the side."
        for role, ids in words.items()
        if role != "state" and {label.lower() for label in ids.labels} in SIDES
    ]


def _numbered(table: Table, role: str, ids: Ids, state: np.ndarray | None = None) -> np.ndarray:
    """Words as 0 and 1. A choice may have two words of its own in each `state` that it is made in."""
    numbers = np.full(len(table), np.nan)
    group = state if state is not None and len(ids.labels) > 2 else np.zeros(len(table))
    for code in np.unique(group):
        rows = (group == code) & (ids.codes >= 0)
        used, numbers[rows], counts = np.unique(ids.codes[rows], return_inverse=True, return_counts=True)
        if len(used) > 2:
            table.refuse(
                rows & (ids.codes == used[counts.argmin()]),
                role,
                f"is one of {len(used)} labels ({listing([ids.labels[code] for code in used], 6)}) where "
                "there are two options; correct it, or give it to --missed if it marks a miss",
            )
    return numbers


def _states(table: Table, options: TableOptions) -> np.ndarray:
    """Of two codes neither is a miss: the states may be 0/1 where the choices are 1/2, with 0 for a miss."""
    unlike_states = [code for code in options.missed if code not in ("0", "1", "2", "3")]
    roles = [role for role in ("choice1", "choice2") if role in table]
    choices = table.optional_ids(*roles, missing=options.missed, any_spelling=True)
    is_answered = (choices[0].codes >= 0) & (choices[-1].codes >= 0)
    states = table.numbers("state", whole=True, missing=unlike_states, where=is_answered)
    if len(np.unique(states[is_answered & ~np.isnan(states)])) > 2:
        return table.numbers("state", missing=options.missed, where=False)
    return states


def _responses(
    table: Table, options: TableOptions, words: dict[str, Ids], starts: Ids
) -> dict[str, np.ndarray]:
    """Choices and states in the user's numbers, NaN where missed."""
    given = {}
    if "state" in table:
        given["state"] = (
            _numbered(table, "state", words["state"]) if "state" in words else _states(table, options)
        )
    is_rewarded = table.numbers("reward", missing=options.missing_reward, where=False) > 0
    for role in (role for role in ("choice1", "choice2") if role in table):
        if role in words:
            if role == "choice2":
                table.require("state")
            given[role] = _numbered(
                table, role, words[role], given["state"] if role == "choice2" else starts.codes
            )
            continue
        given[role] = values = table.numbers(role, whole=True, missing=options.missed)
        is_coded_miss = np.isnan(values) & ~np.isnan(table.numbers(role, where=False))
        if len(np.unique(values[~np.isnan(values)])) < 2:
            table.refuse(
                is_coded_miss & is_rewarded,
                role,
                "marks a miss, yet was rewarded and is one of only two codes; code the choices as 0/1 or "
                "1/2, and leave misses empty",
            )
    return given


def _recode(
    table: Table, given: dict[str, np.ndarray], complete: np.ndarray, is_rewarded: np.ndarray
) -> dict[str, np.ndarray]:
    """Choices and states as 0 or 1, and -1 where missed."""
    fitting = {role: _codings(table, role, values, complete, is_rewarded) for role, values in given.items()}
    # A column that holds a single code fits several codings; the other columns then decide.
    lowest = [codings[0][0] for codings in fitting.values() if len({low for low, _ in codings}) == 1]
    codes = {}
    for role, values in given.items():
        low, size = min(fitting[role], key=lambda coding: (coding[1], coding[0] not in lowest))
        codes[role] = np.where((values >= low) & (values < low + size), values - low, -1).astype(np.int64)

    second = codes.setdefault("choice2", np.zeros(len(table), np.int64))
    if second.max() > 1:
        pair = np.where(second < 0, -1, second // 2)
        is_same = codes.setdefault("state", pair) == pair
        table.refuse(
            complete & (is_same != (is_same[complete].mean() >= 0.5)),
            "choice2",
            "belongs to the other state on most trials; correct it or the state",
        )
        codes["choice2"] = np.where(second < 0, -1, second % 2)
    elif "state" not in codes:
        table.require("state")
    codes["state"] = np.where(codes["choice1"] < 0, -1, codes["state"])
    return {role: codes[role] for role in CODINGS}


def _codings(
    table: Table, role: str, values: np.ndarray, complete: np.ndarray, is_rewarded: np.ndarray
) -> list[Coding]:
    """The codings that hold all of a column's codes."""
    seen, counts = np.unique(values[complete], return_counts=True)
    is_zero = complete & (values == 0)

    def holding(codes: np.ndarray) -> list[Coding]:
        return [(low, size) for low, size in CODINGS[role] if np.isin(codes, range(low, low + size)).all()]

    codings = holding(seen)
    # Second choices 0-3 look like 1-4 with misses, unless 0 was ever rewarded and 3 occurs.
    if not (seen[-1] == 3 and (is_zero & is_rewarded).any()):
        codings = [coding for coding in codings if coding != (0, 4)]
    if codings:
        return codings
    found = listing([f"{code:.0f}" for code in seen])
    stray = seen[counts.argmin()]
    if seen[0] == 0 and holding(seen[1:]) and (stray == 0 or not (is_zero & is_rewarded).any()):
        problem = f"could be a {role.rstrip('12')} or a miss, since the column holds {found}"
        raise table.error(
            int(is_zero.argmax()), role, f"{problem}; give --missed 0 if it marks a miss, or else recode"
        )
    low, size = max(CODINGS[role], key=lambda c: (counts[np.isin(seen, range(c[0], sum(c)))].sum(), -c[1]))
    is_outside = complete & ((values < low) | (values >= low + size))
    row = int(is_outside.argmax() if is_outside.any() else is_zero.argmax())
    known = ", ".join(f"{low}/{low + 1}" if size == 2 else f"{low}-{low + 3}" for low, size in CODINGS[role])
    raise table.error(
        row,
        role,
        f"does not fit, since the column holds {found} and its codings are {known}; correct it, or give "
        f"--missed {values[row]:.0f} if it marks a miss",
    )


def _scale_rewards(table: Table, rewards: np.ndarray, options: TableOptions) -> np.ndarray:
    low, high = options.reward_range or (0, 1)
    is_outside = (rewards < low) | (rewards > high)
    if is_outside.any():
        table.refuse(
            is_outside,
            "reward",
            f"is not from {low:g} to {high:g}; give --reward-range {np.nanmin(rewards):g} "
            f"{np.nanmax(rewards):g} if those mean no reward and the full reward, or --missing-reward "
            f"{rewards[is_outside.argmax()]:g} if it marks a missing one",
        )
    return (rewards - low) / (high - low)
