import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import cogmaps

SCRIPT = """
import numpy as np, cogmaps.progress
from cogmaps.models.tabular.successor_matrix import learn_successor_matrix
print(learn_successor_matrix(np.array([0]), np.array([1]), 2, 0.5, 0.5)[0, 1])
"""


def compiles(cache, prelude="", **environment):
    """Whether a fresh process has to compile. It must give the right answer in any case."""
    done = subprocess.run(
        [sys.executable, "-c", prelude + SCRIPT],
        env=os.environ | {"NUMBA_CACHE_DIR": str(cache)} | environment,
        capture_output=True,
        text=True,
    )
    assert done.stdout == "0.25\n", done.stderr
    assert done.stderr in ("", "Compiling for this machine; later runs will skip this.\n")
    return bool(done.stderr)


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    assert compiles(folder)
    return folder


@pytest.fixture
def cache(filled, tmp_path):
    return shutil.copytree(filled, tmp_path / "cache")


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:900] + bytes(64) + data[964:]])
def test_a_damaged_cache_is_replaced(cache, damage):
    for path in cache.glob("*/*"):
        path.write_bytes(damage(path.read_bytes()))
    assert [compiles(cache), compiles(cache)] == [True, False]


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path):
    (tmp_path / "file").touch()
    assert compiles(tmp_path / "file" / "cache")


def test_a_full_disk_leaves_nothing_behind(tmp_path):
    pytest.importorskip("resource")
    assert compiles(tmp_path, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))")
    assert not list(tmp_path.glob("*/*"))


def test_another_processor_gets_code_of_its_own(cache):
    assert [compiles(cache, NUMBA_CPU_NAME="generic"), compiles(cache)] == [True, False]


def test_a_change_to_any_compiled_source_takes_effect(cache, tmp_path):
    package = shutil.copytree(Path(cogmaps.__file__).parent, tmp_path / "copy" / "cogmaps")
    assert not compiles(cache, PYTHONPATH=str(package.parent))
    with (package / "models" / "priors.py").open("a", encoding="utf-8") as source:
        source.write("CONSTANT = 1\n")
    assert compiles(cache, PYTHONPATH=str(package.parent))


AHEAD = """
import os, cogmaps.progress
from cogmaps.compiled.ahead import compiling_ahead
from cogmaps.compiled.batches import _call_each as routine
{fault}
with compiling_ahead([routine]):
    routine.elsewhere.exception()  # waits
    assert routine.address
"""


def test_a_second_process_compiles_for_the_first(cache):
    assert not compiles(cache, AHEAD.format(fault=""))


def test_the_first_process_compiles_if_the_second_fails(cache):
    assert compiles(cache, AHEAD.format(fault="os.environ['PYTHONIOENCODING'] = 'unknown'"))
