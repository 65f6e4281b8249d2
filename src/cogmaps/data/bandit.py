"""Bandit tables."""

from dataclasses import dataclass, replace

import numpy as np

from cogmaps.data import limits
from cogmaps.data.bandit_choices import Choices, read_choices
from cogmaps.data.cells import Ids
from cogmaps.data.checked_trials import Trials
from cogmaps.data.coordinates import grid_flag, read_coordinates
from cogmaps.data.environments import Schedule, read_environments
from cogmaps.data.feedback import has_feedback, read_feedback
from cogmaps.data.headers import free_name, its_columns, listing, name_key
from cogmaps.data.offer_signs import refuse_columns_of_offers, refuse_rounds_apart
from cogmaps.data.offers import find_offers
from cogmaps.data.options import BY_ROUND, TableOptions
from cogmaps.data.raw_table import Table, counted
from cogmaps.data.rewards import check_rewards, range_flag
from cogmaps.data.runs import Ordering, spans
from cogmaps.data.space_files import edges_frame, options_frame
from cogmaps.data.times import Timing, read_timing
from cogmaps.errors import InputError
from cogmaps.spaces import Arms, Features, Graph, Grid, Space

ROLES = (
    *("participant", "condition", "round", "trial", "x", "y", "choice", "reward", "forced"),
    *("start_x", "start_y", "start_choice", "graph", "environment", "context", "unchosen_reward"),
)


@dataclass(frozen=True, eq=False, repr=False)
class BanditTrials(Trials):
    """Bandit trials. `table` keeps coordinates as typed, counting from `origin`.

    `coded` has `choice` and `start` (option numbers in the row's space, -1 if none), `reward` (as given; NaN
    if there is none, or no choice), `forced`, `space` (position in `spaces`), `round_start` (true on a
    round's first row) and `environment` (position in `payoffs`, -1 if unknown). It may also have `context`
    (-1 if none) and the columns that `offered` and `unchosen` gather.

    Attributes:
        spaces: One option space, or one for each graph that the table uses.
        reward_range: The nominal lowest and highest reward.
        origin: What coordinates count from; 0 where there are none.
        payoffs: Each environment's mean rewards by option number; None without `--environments`.
        schedule: Whose each of `payoffs` is, and from which trial on; None unless they change with the trial.
        start_problem: Why the start positions cannot be used, if they cannot. Then `start` is -1 throughout,
            and a model that needs them should be refused with this line.
    """

    spaces: tuple[Space, ...]
    reward_range: tuple[float, float]
    origin: int
    payoffs: list[np.ndarray] | None
    schedule: Schedule | None
    start_problem: str | None

    @property
    def offered(self) -> np.ndarray:
        """`(n_rows, n_places)`: the options on offer, with -1 for an empty place.

        It has no places if all options always are, unless `unchosen` needs them.
        """
        return np.ascontiguousarray(self.coded.filter(regex="^offered_"), np.int64)

    @property
    def unchosen(self) -> np.ndarray:
        """The rewards shown for the unchosen ones of `offered`, and otherwise NaN; no places if none are."""
        return np.ascontiguousarray(self.coded.filter(regex="^unchosen_"), float)


def read_bandit(table: Table, options: TableOptions) -> BanditTrials:
    _refuse_gain_without_role(table)
    table.require("participant", "reward")
    timing = read_timing(table, options, "trial", "round")
    ordering = timing.ordering
    round_start = ordering.starts_of("round")
    _check_round_lengths(ordering, round_start)

    if not options.has_space and "choice" not in table:
        raise _unknown_grid(table, options)
    contexts = table.optional_ids("context")[0] if "context" in table else None
    contexts = contexts if contexts and contexts.labels else None
    context = contexts.codes if contexts else np.zeros(len(table), np.int8)
    offers = find_offers(table, options, [ordering.conditions.codes, _shared_rounds(timing), context])
    table, choices = offers.table, read_choices(offers, options, ordering)
    has_choice = choices.choice >= 0
    given, rewards = _rewards(table, options, has_choice)
    if contexts:
        remedy = "fill it in, or give --column context=none if beliefs are shared"
        table.refuse(has_choice & (context < 0), "context", f"is no context; {remedy}")
    if table.is_screened and tuple(options.offered) in ((), BY_ROUND):
        _refuse_unstated_offers(table, options, ordering, choices, context)
    if options.reward_range is None:
        raise _unknown_design(table, "range of rewards", range_flag(rewards))
    forced, offered = table.flags("forced"), choices.offered
    has_one_offer = has_choice & ((offered >= 0).sum(axis=1) == 1)
    if has_feedback(table, options) and not offers.names:
        offered = _all_on_offer(choices)
    feedback = read_feedback(table, options, offered, choices.choice, rewards)

    notes = [
        *timing.notes,
        *counted(~has_choice, "Skipped, with no choice"),
        *counted(has_choice & np.isnan(rewards), "Not learned from, with no reward"),
        *counted(has_choice & forced, "Forced, so not scored"),
        *counted(has_one_offer & ~forced, "With one option on offer, so not scored"),
        *counted(~np.isnan(feedback.unchosen).all(axis=1), "With an unchosen option's reward to learn from"),
        *([] if options.trust_rewards else check_rewards(table, rewards, options.reward_range)),
        *_assumptions(choices.spaces[0], options.has_space, bool(offers.names), contexts),
    ]
    try:
        start, start_problem = choices.starts(table, options.missed), None
    except InputError as error:
        start, start_problem = np.full(len(table), -1, np.int8), str(error)
        notes.append(f"Start positions are left out. {error}")

    typed: dict[str, np.ndarray | Ids] = {**choices.typed, **given, **feedback.typed, **timing.as_given}
    if contexts:
        typed["context"] = contexts
    if "environment" in table and "environment" not in table.lacking:
        typed["environment"] = table.optional_ids("environment")[0]
    if "forced" in table:
        typed["forced"] = forced.astype(np.int8)
    design = replace(
        _space_options(choices),
        reward_range=options.reward_range,
        trust_rewards=options.trust_rewards,
        offered=offers.names,
        feedback=tuple(feedback.typed) if options.feedback else (),
    )
    payoffs, schedule, environment = None, None, np.full(len(table), -1, np.int8)
    if options.environments is not None:
        environments = read_environments(
            options.environments, options.columns, table, choices, ordering.times["trial"]
        )
        payoffs, schedule, environment = environments.payoffs, environments.schedule, environments.of_row
        design = replace(design, environments=environments.frame)
        typed |= environments.typed
        notes += counted(has_choice & (environment < 0), "In no environment that --environments lists")

    clean, coded = replace(ordering, table=table).frames(
        typed,
        {
            "choice": choices.choice,
            "reward": rewards,
            "forced": forced,
            "start": start,
            "space": choices.space,
            "round_start": ordering.unsort(round_start),
            "environment": environment,
            **({"context": context} if contexts else {}),
            **{f"offered_{place}": option for place, option in enumerate(offered.T)},
            **{f"unchosen_{place}": reward for place, reward in enumerate(feedback.unchosen.T)},
        },
    )
    if "loss" in table.roles:  # so that it is not taken off again when the clean table is read
        clean = clean.rename(columns={"loss": free_name("loss_as_given", clean)})
    return BanditTrials(
        task="bandit",
        table=clean,
        coded=coded,
        runs=ordering.runs,
        notes=notes,
        sha256=table.sha256,
        options=design,
        spaces=choices.spaces,
        reward_range=options.reward_range,
        origin=choices.origin or 0,
        payoffs=payoffs,
        schedule=schedule,
        start_problem=start_problem,
    )


def _shared_rounds(timing: Timing) -> np.ndarray:
    """Rounds by what the table calls them, since those with names are numbered for each participant."""
    named = [ids for ids in timing.as_given.values() if isinstance(ids, Ids)]
    return named[0].codes if named else timing.ordering.times["round"]


def _refuse_unstated_offers(
    table: Table, options: TableOptions, ordering: Ordering, choices: Choices, context: np.ndarray
) -> None:
    if not isinstance(ids := choices.typed.get("choice"), Ids):
        return
    if not options.offered:
        refuse_columns_of_offers(table, ids, min(space.n_options for space in choices.spaces))
    if not options.has_space or isinstance(choices.spaces[0], Features):
        rounds = np.cumsum(ordering.starts_of("round")) * (int(context.max()) + 2) + context[ordering.order]
        refuse_rounds_apart(
            ordering, rounds, ids, is_listed=options.has_space, is_by_round=bool(options.offered)
        )


def _all_on_offer(choices: Choices) -> np.ndarray:
    sizes = np.array([space.n_options for space in choices.spaces])
    limits.check_limit(
        "A trial with feedback", sizes.max(), limits.MAX_OFFERED, "options on offer", "give --offered"
    )
    options = np.arange(sizes.max(), dtype=np.int32)
    return np.where(options < sizes[choices.space, None], options, -1)


def _refuse_gain_without_role(table: Table) -> None:
    headers = {name_key(header): header for header in table.headers.values()}
    if "reward" not in table and {"gain", "loss"} <= headers.keys():
        raise InputError(
            f"{table.name} has no 'reward' column; give --column reward={headers['gain']} --column "
            f"loss={headers['loss']} for the gain minus the size of the loss."
        )


def _refuse_unused_loss(table: Table) -> None:
    """Beside rewards that are never negative, a column of losses may be half of each outcome."""
    for name, header in table.headers.items():
        if name not in table.roles and name_key(header) in ("loss", "losses"):
            raise InputError(
                f"{table.name} has a column {header}; give --column loss={header} to take its size off each "
                "reward, or --column loss=none if the rewards are whole as they are."
            )


def _check_round_lengths(ordering: Ordering, round_start: np.ndarray) -> None:
    starts, stops = spans(round_start)
    longest = (stops - starts).argmax()
    limits.check_limit(
        f"{ordering.table.name}: {ordering.describe(ordering.order[starts[longest]], 'round')}",
        stops[longest] - starts[longest],
        limits.MAX_TRIALS_PER_ROUND,
        "trials in one round",
        "check the round column, or name it with --column round=NAME",
    )


def _rewards(
    table: Table, options: TableOptions, has_choice: np.ndarray
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The clean columns of rewards, and the rewards that followed a choice."""
    if not has_choice.any():
        raise InputError(f"No row of {table.name} has a choice; check its columns, and --missed.")
    given = table.numbers("reward", missing=options.missing_reward, where=has_choice)
    typed = {"reward": given}
    if "loss" in table.roles and "loss" in table:
        loss = table.numbers("loss", missing=options.missing_reward, where=has_choice)
        typed[free_name("reward_as_given", table.columns)] = given
        # Beside a number, an empty cell is no gain or no loss, but a code is an unknown one.
        is_empty = [table.columns[role].is_empty() for role in ("reward", "loss")]
        net = np.where(is_empty[0], 0, given) - np.where(is_empty[1], 0, np.abs(loss))
        given = typed["reward"] = np.where(is_empty[0] & is_empty[1], np.nan, net)
    elif table.is_screened and "loss" not in options.columns and not (given < 0).any():
        _refuse_unused_loss(table)
    rewards = given if has_choice.all() else np.where(has_choice, given, np.nan)
    if np.isnan(rewards).all():
        raise InputError(
            f"No choice in {table.name} has a reward; name their column with --column reward=NAME."
        )
    return typed, rewards


def _unknown_grid(table: Table, options: TableOptions) -> InputError:
    if "x" not in table:
        return InputError(
            f"{table.name} has no column for the chosen option; add 'x' and 'y', or 'choice', or name yours "
            f"with --column choice={table.likely_column('choice') or 'NAME'}. "
            f"{its_columns(table.headers.values())}"
        )
    axes = ["x", "y"] if "y" in table and table.optional_ids("y")[0].labels else ["x"]
    coordinates = read_coordinates(table, axes, options.missed)
    _, rewards = _rewards(table, options, ~np.isnan(coordinates["x"]))
    if options.reward_range is not None:
        return _unknown_design(table, "grid", grid_flag(table, coordinates))
    flags = f"{grid_flag(table, coordinates)} {range_flag(rewards)}"
    return _unknown_design(table, "grid and range of rewards", flags)


def _unknown_design(table: Table, what: str, flags: str) -> InputError:
    return InputError(
        f"{table.name} cannot show the task's {what}, on which the fit depends; give the design's own "
        f"values. The table's extremes are: {flags}"
    )


def _assumptions(space: Space, has_space: bool, has_offers: bool, contexts: Ids | None) -> list[str]:
    notes = []
    if isinstance(space, Features):
        notes.append(f"The options' features are: {listing(space.names)}.")
    elif isinstance(space, Arms) and not has_space:
        where = "on offer" if has_offers else "in choice"
        notes.append(f"The options are the {space.n_options} ids {where}: {listing(space.labels)}.")
    if contexts and len(contexts.labels) > 1:
        notes.append(f"Beliefs are kept apart for each context: {listing(contexts.labels)}.")
    return notes


def _space_options(choices: Choices) -> TableOptions:
    """The options that give these spaces, whichever of their options a table holds."""
    first = choices.spaces[0]
    if isinstance(first, Grid):
        return TableOptions(task="bandit", grid=first.shape, origin=choices.origin)
    if graphs := [space for space in choices.spaces if isinstance(space, Graph)]:
        return TableOptions(task="bandit", edges=edges_frame(graphs))
    assert isinstance(first, Arms)
    return TableOptions(task="bandit", options=options_frame(first))
