"""The cells of JSON records, as jsPsych and JATOS save them."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from cogmaps.data.headers import Roles, listing, name_key
from cogmaps.data.sheets import Sheet, check_sheet_size
from cogmaps.errors import InputError

JSON_START = re.compile(rb'\s*(\[\s*)*\{\s*"')
_NEXT_VALUE = re.compile(r"[^\s,]")

Record = dict[str, Any]


def json_sheet(path: Path, content: bytes, roles: Roles) -> Sheet:
    """One row for each record, numbered from 1."""
    try:
        records = [record for value in _values(content.decode()) for record in _records(path, value, roles)]
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}, column {error.colno}: this is not valid JSON ({error.msg}); mend "
            "it, or export the data again."
        ) from error
    except InputError:
        raise
    except (RecursionError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} is not a list of JSON objects, one for each row; save it as CSV."
        ) from error
    check_sheet_size(path, len(records), 0)
    columns: dict[str, list[str]] = {}
    first_spelling: dict[str, str] = {}
    for row, record in enumerate(records):
        for key, value in record.items():
            name = first_spelling.setdefault(name_key(key), key)
            name = key if name in record else name
            if name not in columns:
                check_sheet_size(path, 0, len(columns) + 1)
                columns[name] = [""] * len(records)
            columns[name][row] = _text(value)
    cells = [pa.chunked_array([texts], pa.string()) for texts in columns.values()]
    return Sheet(str(path), list(columns), cells, np.arange(len(records)) + 1, is_json=True)


def _values(text: str) -> Iterator[Any]:
    """JATOS and JSON Lines put one value after another."""

    def record_of(pairs: list[tuple[str, Any]]) -> Record:
        record = dict(pairs)
        for key, value in pairs if len(record) < len(pairs) else ():
            if record[key] != value:
                raise json.JSONDecodeError(f"an object from here on has {key!r} twice", text, position)
        return record

    decoder, position = json.JSONDecoder(object_pairs_hook=record_of), 0
    while start := _NEXT_VALUE.search(text, position):
        position = start.start()
        value, position = decoder.raw_decode(text, position)
        yield value


def _records(path: Path, value: Any, roles: Roles) -> Iterator[Record]:
    """An object that wraps a list of trials, such as {"participant": 1, "trials": [...]}, gives those."""
    if isinstance(value, list):
        for item in value:
            yield from _records(path, item, roles)
        return
    if not isinstance(value, dict):
        raise TypeError("not an object")
    lists = [
        key
        for key, items in value.items()
        if isinstance(items, list)
        and all(isinstance(item, dict) for item in items)
        and roles.fit(list(set().union(*items)))[0] > roles.fit(list(value))[0]
    ]
    if len(lists) > 1:  # such as practice and main, which must not run together
        raise InputError(f"{path} has several lists of trials ({listing(lists)}); keep one, or join them.")
    shared = {key: item for key, item in value.items() if not isinstance(item, list | dict)}
    yield from (shared | item for item in value[lists[0]]) if lists else [value]


def _text(value: Any) -> str:
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="backslashreplace").decode()  # JSON may hold half a character
