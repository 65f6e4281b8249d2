"""Which option each row of a bandit table names, in whichever kind of space."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cogmaps.data.cells import Ids
from cogmaps.data.coordinates import find_origin, option_numbers, read_coordinates
from cogmaps.data.headers import listing
from cogmaps.data.misses import refuse_codes_for_misses
from cogmaps.data.offers import Offers, checked_offers
from cogmaps.data.options import BY_ROUND, TableOptions
from cogmaps.data.raw_table import Table
from cogmaps.data.runs import Ordering
from cogmaps.data.space_files import EdgeList, check_option_count, read_options
from cogmaps.errors import InputError
from cogmaps.spaces import Arms, Graph, Grid, Space


@dataclass(frozen=True)
class Choices:
    """A table's choices, in input order.

    Attributes:
        space: Each row's position in `spaces`.
        choice: Each row's option in its space, -1 if none.
        offered: `(n_rows, n_places)`, the options on offer, with -1 for an empty place; no places if all are.
        typed: The clean columns that name these options.
    """

    spaces: tuple[Space, ...]
    space: np.ndarray
    choice: np.ndarray
    offered: np.ndarray
    typed: dict[str, np.ndarray | Ids]
    origin: int | None = None

    def starts(self, table: Table, missed: Sequence[str]) -> np.ndarray:
        """The option on which each trial's cursor began, -1 if that is not recorded."""
        grid = self.spaces[0]
        roles = (
            [f"start_{axis}" for axis in grid.feature_names] if isinstance(grid, Grid) else ["start_choice"]
        )
        if not any(role in table for role in roles):
            return np.full(len(table), -1)
        if isinstance(grid, Grid):
            return option_numbers(table, read_coordinates(table, roles, missed), grid.shape, self.origin or 0)
        return _numbers_of_ids(table, "start_choice", self.spaces, self.space, missed)[1]


def read_choices(offers: Offers, options: TableOptions, ordering: Ordering) -> Choices:
    table = offers.table
    if options.grid is not None:
        return _on_grid(table, options)
    space = np.zeros(len(table), np.int64)
    spaces: tuple[Arms, ...]
    if options.edges is not None:
        spaces, space = _graphs(table, EdgeList(options.edges, options.columns, table.is_screened), ordering)
    elif options.options is not None:
        spaces = (read_options(options.options, options.columns, table.is_screened),)
    else:
        spaces = (_arms_seen(offers, options),)
    ids, choice = _numbers_of_ids(table, "choice", spaces, space, options.missed)
    typed: dict[str, np.ndarray | Ids] = {"choice": ids}
    offered = np.zeros((len(table), len(offers.names)), np.int32)
    for place, name in enumerate(offers.names):
        typed[name], offered[:, place] = _numbers_of_ids(table, name, spaces, space, options.missed)
    if names := tuple(graph.name for graph in spaces if isinstance(graph, Graph) and graph.name):
        typed["graph"] = Ids(names, space)
    return Choices(spaces, space, choice, checked_offers(offers, offered, choice), typed)


def _on_grid(table: Table, options: TableOptions) -> Choices:
    grid = Grid(options.grid)
    if len(grid.shape) == 1 and "y" in table and len(table.optional_ids("y")[0].labels) > 1:
        raise InputError(
            f"{table.name} has a y column, but --grid {grid.shape[0]} is a line; give --grid WIDTHxHEIGHT, "
            "or --column y=none if y is not a coordinate."
        )
    if len(grid.shape) == 1 and "x" not in table and "choice" in table:
        raise InputError(f"{table.name} has no 'x' column; give --column x=choice if choice is the position.")
    coordinates = read_coordinates(table, grid.feature_names, options.missed)
    origin = options.origin if options.origin is not None else find_origin(table, coordinates, grid.shape)
    if origin is None:
        origin = _origin_of_starts(table, grid)
    choice = option_numbers(table, coordinates, grid.shape, origin)
    typed: dict[str, np.ndarray | Ids] = {
        role: values.astype(np.float32 if (choice < 0).any() else np.int16)
        for role, values in coordinates.items()
    }
    return Choices(
        (grid,), np.zeros(len(table), np.int64), choice, np.zeros((len(table), 0), np.int32), typed, origin
    )


def _origin_of_starts(table: Table, grid: Grid) -> int:
    roles = [f"start_{axis}" for axis in grid.feature_names]
    try:
        origin = find_origin(table, read_coordinates(table, roles), grid.shape)
    except InputError:
        origin = None
    if origin is None:
        raise InputError(
            f"No coordinate in {table.name} is 0 or the grid's size, so they could count from either 0 or 1; "
            "give --origin 0 or --origin 1."
        )
    return origin


def _graphs(table: Table, edges: EdgeList, ordering: Ordering) -> tuple[tuple[Graph, ...], np.ndarray]:
    names = edges.graphs.labels
    if len(names) == 1 and "graph" not in table:
        return edges.build([0]), np.zeros(len(table), np.int64)
    (ids,) = table.optional_ids("graph", known=names)
    if "graph" not in edges.table:
        if len(ids.labels) > 1:
            raise InputError(
                f"{table.name} names several graphs, but {edges.table.name} has no 'graph' column; add it, "
                "or give --column graph=none if they all have these edges."
            )
        return edges.build([0]), np.zeros(len(table), np.int64)
    graph = ids.among(names)
    table.refuse(
        (ids.codes >= 0) & (graph < 0),
        "graph",
        f"is not a graph of {edges.table.name} ({listing(names)}); correct it, or add its edges",
    )
    used, space = np.unique(ordering.one_value_each("round", "graph", graph), return_inverse=True)
    return edges.build(used.tolist()), space


def _arms_seen(offers: Offers, options: TableOptions) -> Arms:
    """The ids chosen or offered, unless one looks like a slip or a code: that would change chance level."""
    table, names = offers.table, ("choice", *offers.names)
    columns = dict(zip(names, table.optional_ids(*names, missing=options.missed), strict=True))
    ids = columns["choice"]
    check_option_count(f"The choice column of {table.name}", len(ids.labels))
    table.refuse_lookalikes(columns, ignore_zeros=True)
    or_list = "list the arms with --options if it is one"
    for name, own in columns.items():  # first, as their rewards may be no numbers
        refuse_codes_for_misses(table, name, own, or_list)
    if "0" in ids.labels and not (ids.codes == (zero := ids.labels.index("0"))).any():
        for name, own in columns.items() if table.is_screened else ():
            problem = f"is never chosen, so it looks like an empty place; give --missed 0 if so, or {or_list}"
            table.refuse(own.codes == zero, name, problem)
    if tuple(options.offered) in ((), BY_ROUND):  # otherwise a code for a miss is not on offer, which shows
        rewards = table.numbers("reward", missing=options.missing_reward, where=ids.codes >= 0)
        refuse_codes_for_misses(table, "choice", ids, or_list, _never_paying(ids, rewards))
    table.refuse(
        table.columns["choice"].matches(r"^\[['\"].*['\"], *['\"].*\]$") & (ids.codes >= 0),
        "choice",
        f"is a list of several keys; keep the one that counted, give it to --missed, or {or_list}",
    )
    return Arms(ids.labels)


def _never_paying(ids: Ids, rewards: np.ndarray) -> list[int]:
    """Ids that never have a reward, or only 0 or the largest loss while two others pay."""
    is_known = (ids.codes >= 0) & ~np.isnan(rewards)
    if not is_known.any():
        return []
    n_known, n_not_zero, n_not_lowest = (
        np.bincount(ids.codes[is_known & rows], minlength=len(ids.labels))
        for rows in (True, rewards != 0, rewards > rewards[is_known].min(initial=0))
    )
    pays = (n_not_zero > 0) & (n_not_lowest > 0)
    return np.flatnonzero(~pays if pays.sum() > 1 else n_known == 0).tolist()


def _numbers_of_ids(
    table: Table, role: str, spaces: Sequence[Space], space: np.ndarray, missed: Sequence[str]
) -> tuple[Ids, np.ndarray]:
    labels = [each.labels for each in spaces if isinstance(each, Arms)]
    (ids,) = table.optional_ids(role, known=set().union(*labels), missing=missed)
    width = len(ids.labels) + 1
    pairs, pair_of = np.unique(space * width + ids.codes + 1, return_inverse=True)
    positions = [{label: number for number, label in enumerate(own)} for own in labels]
    names = ("", *ids.labels)
    numbers = np.array([positions[pair // width].get(names[pair % width], -1) for pair in pairs])[pair_of]
    is_unknown = (ids.codes >= 0) & (numbers < 0)
    if is_unknown.any():
        own = spaces[space[is_unknown.argmax()]]
        kind = (
            f"a node of graph {own.name!r}" if isinstance(own, Graph) and own.name else "one of the options"
        )
        table.refuse(
            is_unknown,
            role,
            f"is not {kind} ({listing(labels[space[is_unknown.argmax()]], 6)}); correct it, add it to their "
            "file, or give it to --missed if it marks a missed trial",
        )
    return ids, numbers
