"""The files that say what a bandit's options are: `--options` and `--edges`."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from cogmaps.data import limits
from cogmaps.data.cells import Ids
from cogmaps.data.raw_table import Table
from cogmaps.data.table_reader import Source, read_table
from cogmaps.errors import InputError
from cogmaps.spaces import Arms, Features, Graph

EDGE_ROLES = ("graph", "source", "target", "weight")


def check_option_count(subject: str, n_options: int) -> None:
    limits.check_limit(subject, n_options, limits.MAX_OPTIONS, "options", "check the ids")
    if n_options < 2:
        raise InputError(f"{subject} has only one option; list all that could be chosen with --options.")


def read_options(source: Source, columns: Mapping[str, str], screened: bool = True) -> Arms:
    """Options with their features, or unrelated arms if the file has none.

    Every named column with numbers in it is a feature, except `mean_reward`, which no learner may see.
    """
    table = read_table(
        source, ("choice", "mean_reward"), columns, strict=False, name="The options table", screened=screened
    )
    ids = table.ids("choice")
    check_option_count(table.name, len(ids.labels))
    table.refuse(pd.Index(ids.codes).duplicated(), "choice", "is listed twice; keep one row for each option")
    names = tuple(
        name
        for name, column in table.columns.items()
        if name not in table.roles
        and table.headers[name]
        and not name.startswith("Unnamed: ")  # row numbers that pandas saved and read back
        and column.matches(r"^[^\pL]*\d([eE][+-]?\d+)?$").any()
    )
    if not names:
        return Arms(ids.labels)
    values = np.column_stack([table.numbers(name, required=True) for name in names])
    return Features(ids.labels, values[np.argsort(ids.codes)], names)


def options_frame(space: Arms) -> pd.DataFrame:
    """What `read_options` reads as this space."""
    features = dict(zip(space.names, space.values.T, strict=True)) if isinstance(space, Features) else {}
    return pd.DataFrame({"choice": list(space.labels), **features})


class EdgeList:
    """The edges of one or more undirected graphs. A row without a target lists a node without edges."""

    def __init__(self, source: Source, columns: Mapping[str, str], screened: bool = True) -> None:
        table = read_table(
            source, EDGE_ROLES, columns, strict=False, name="The edges table", screened=screened
        )
        self.table: Table = table
        known = table.ids("source").labels
        self._sources, self._targets = table.optional_ids("source", "target", known=known)
        self.graphs = table.ids("graph") if "graph" in table else Ids(("",), np.zeros(len(table), int))
        self._is_edge = (self._targets.codes >= 0) & (self._targets.codes != self._sources.codes)
        self._weights = np.ones(len(table))
        if "weight" in table:
            self._weights = table.numbers("weight", required=True, where=self._is_edge)
            table.refuse(self._is_edge & (self._weights < 0), "weight", "is negative; give 0 or more")
            ends = np.sort([self._sources.codes, self._targets.codes], axis=0)
            first = pd.Series(self._weights).groupby([self.graphs.codes, *ends]).transform("first").to_numpy()
            table.refuse(
                self._is_edge & (self._weights != first),
                "weight",
                "differs from an earlier row for the same two nodes; edges have no direction, so keep one",
            )

    def build(self, wanted: Sequence[int]) -> tuple[Graph, ...]:
        """The graphs at these positions of `graphs.labels`."""
        rows_of = pd.Series(self.graphs.codes).groupby(self.graphs.codes).indices
        nodes_of = {}
        for graph in wanted:
            nodes = np.union1d(self._sources.codes[rows_of[graph]], self._targets.codes[rows_of[graph]])
            nodes_of[graph] = nodes[nodes >= 0]
            name = self.graphs.labels[graph]
            check_option_count(
                f"{self.table.name}, graph {name!r}" if name else self.table.name, len(nodes_of[graph])
            )
        n_pairs = sum(len(nodes) ** 2 for nodes in nodes_of.values())
        limits.check_limit(
            self.table.name, n_pairs, limits.MAX_NODE_PAIRS, "pairs of nodes", "use fewer graphs"
        )
        return tuple(self._graph(graph, nodes_of[graph], rows_of[graph]) for graph in wanted)

    def _graph(self, graph: int, nodes: np.ndarray, rows: np.ndarray) -> Graph:
        rows = rows[self._is_edge[rows]]
        a, b = (np.searchsorted(nodes, ends.codes[rows]) for ends in (self._sources, self._targets))
        weights = np.zeros((len(nodes), len(nodes)))
        weights[a, b] = weights[b, a] = self._weights[rows]
        return Graph(tuple(self._sources.labels[node] for node in nodes), weights, self.graphs.labels[graph])


def edges_frame(graphs: Sequence[Graph]) -> pd.DataFrame:
    """What `EdgeList` reads as these graphs."""
    rows: list[tuple[str, str, str, float]] = []
    for graph in graphs:
        # A node's edge to itself lists it as a source, where even the id NA is an id.
        is_listed = np.triu(graph.weights) > 0
        np.fill_diagonal(is_listed, ~is_listed.any(axis=1))
        rows += [
            (graph.name, graph.labels[a], graph.labels[b], graph.weights[a, b])
            for a, b in np.argwhere(is_listed)
        ]
    frame = pd.DataFrame(rows, columns=list(EDGE_ROLES))
    return frame if graphs[0].name else frame.drop(columns="graph")
