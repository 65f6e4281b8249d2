"""`read_trials`."""

from typing import Any

import pandas as pd

from cogmaps.api.options import table_options
from cogmaps.data import trials
from cogmaps.data.table_reader import Source
from cogmaps.progress import log


def read_trials(table: Source, **options: Any) -> pd.DataFrame:
    """Read and check a trial table, and give it back clean and sorted.

    The result carries its options in `attrs`, so `fit` and `score` do not need them again.

    Args:
        table: A text, JSON, xlsx or Parquet file, a folder of one file per participant, or a DataFrame.
        **options: `task`, `grid`, `options`, `edges`, `maze`, `walls`, `origin`, `reward_range`,
            `environments`, `offered`, `feedback`, `columns`, `where`, `missed`, `missing_reward`,
            `trust_rewards`, `deadline`, `transitions` and `transition_probability`, like the flags of those
            names. They win over those stored beside the table.
    """
    found = trials.read_trials(table, table_options(options))
    for note in found.source_notes + found.notes:
        log.info(note)
    return found.table.reset_index(drop=True)
