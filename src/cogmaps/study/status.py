"""What the researcher needs while a study runs: counts and invitations."""

import pandas as pd

from cogmaps.study.folder import Study
from cogmaps.study.roster import STANDINGS, TROUBLES, cells, roster
from cogmaps.study.schema import participants


def people(study: Study) -> pd.DataFrame:
    """One row per person, previews aside, in order of arrival. It joins pseudonyms to Prolific ids."""
    with study.database.reading() as connection:
        found = connection.execute(roster(study.config, study.clock()).order_by(participants.c.id))
        table = pd.DataFrame(found.all(), columns=list(found.keys()))
    table = table.rename(columns={"pseudonym": "participant", "first_task": "first_condition"})
    columns = ["participant", "prolific_id", "first_condition", "environment_type", "standing"]
    for part in range(1, study.config.design.parts + 1):
        table[f"bonus_{part}"] = table[f"bonus_cents_{part}"].astype(float) / 100
        columns += [f"session_id_{part}", f"bonus_{part}"]
    return table[columns]


def counts(study: Study, everyone: pd.DataFrame) -> pd.DataFrame:
    """How many of `everyone` stand where, in each cell and in all."""
    shown = [name for name in STANDINGS if study.config.design.parts == 2 or name not in ("waiting", "due")]
    shown += [name for name in TROUBLES if (everyone["standing"] == name).any()]
    groups = {
        (task, kind): everyone[(everyone["first_condition"] == task) & (everyone["environment_type"] == kind)]
        for task, kind in cells(study.config)
        if study.task.conditions
    }
    rows = [
        [*cell, *(int((group["standing"] == name).sum()) for name in shown)]
        for cell, group in (groups | {("all", "all"): everyone}).items()
    ]
    table = pd.DataFrame(rows, columns=["first task", "environment", *shown])
    return table if study.task.conditions else table[shown]


def headline(everyone: pd.DataFrame) -> str:
    standing = everyone["standing"]
    return (
        f"Begun: {len(everyone)}. Finished: {(standing == 'finished').sum()}. "
        f"Playing now: {(standing == 'playing').sum()}."
    )


def due_for_part_two(everyone: pd.DataFrame) -> list[str]:
    """The Prolific ids to invite now."""
    return everyone.loc[everyone["standing"] == "due", "prolific_id"].dropna().tolist()


def not_due(everyone: pd.DataFrame) -> list[str]:
    """A line on each kind of person from Prolific who finished part one, yet is neither due nor done."""
    known = everyone[everyone["prolific_id"].notna() & everyone["bonus_1"].notna()]
    remarks = {
        "dropped": "Lapsed, not back within schedule.return_within_hours; you may still invite them",
        "interrupted": "Left during part two; cogmaps study reopen lets them go on in another browser",
    }
    ids = {standing: known.loc[known["standing"] == standing, "prolific_id"] for standing in remarks}
    return [f"{remarks[standing]}: {', '.join(found)}." for standing, found in ids.items() if len(found)]
