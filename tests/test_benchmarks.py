import sys

import pytest

from benchmarks import __main__ as suite
from benchmarks.cases import CASES, Case

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the benchmarks need wait4")


def test_every_command_and_function_has_a_case(monkeypatch):
    monkeypatch.setattr(suite, "CASES", [case for case in CASES if case.name != "study due"])
    assert suite.without_a_case() == ["study due"]


def test_a_failed_case_is_shown_and_fails_the_run(monkeypatch, capsys):
    cases = [Case("sound", "cogmaps --version"), Case("broken", "1 / {n}", (1, 0))]
    monkeypatch.setattr(suite, "CASES", cases)
    monkeypatch.setattr(suite, "without_a_case", list)
    monkeypatch.setattr(sys, "argv", ["benchmarks"])
    with pytest.raises(SystemExit, match="broken failed: ZeroDivisionError"):
        suite.main()
    sound, broken = (line.split(" | ") for line in capsys.readouterr().out.splitlines()[2:])
    assert float(sound[4].replace(",", "")) > 5  # megabytes
    assert broken[2] == "failed"
