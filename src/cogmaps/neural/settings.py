"""What the settings of both agents share."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

from cogmaps.settings import Settings, known_settings

MAX_COUNT = 10**9


_Settings = TypeVar("_Settings", bound=Settings)


def with_changes(defaults: _Settings, changes: Mapping[str, Any]) -> _Settings:
    """`defaults` with a user's `changes`, whose values may be text.

    >>> from cogmaps.neural.muzero.settings import MuZeroSettings
    >>> with_changes(MuZeroSettings(), {"Replay-Steps": "1e4"}).replay_steps
    10000
    """
    return replace(defaults, **known_settings(changes, defaults.names()))
