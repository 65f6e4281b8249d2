"""Compiling routines in a second process, while this one compiles others. The cache brings them back."""

import gc
import os
import pkgutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from cogmaps.compiled.cache import can_save
from cogmaps.compiled.routines import Routine


@contextmanager
def compiling_ahead(routines: Iterable[Routine]) -> Iterator[None]:
    """Meanwhile, a second process takes those that are not yet compiled, in order.

    Whoever asks for a routine first compiles it, so none is compiled twice. If the second process fails,
    this one compiles them all.
    """
    missing = [routine for routine in routines if routine.is_missing]
    if not (missing and can_save()):
        yield
        return
    helper = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        bufsize=0,
    )

    def have_compiled(routine: Routine) -> None:
        assert helper.stdin and helper.stdout
        helper.stdin.write(f"{routine.name}\n".encode())
        helper.stdout.readline()

    with helper, ThreadPoolExecutor(1) as queue:
        for routine in missing:
            routine.elsewhere = queue.submit(have_compiled, routine)
        try:
            yield
        finally:
            queue.shutdown(wait=False, cancel_futures=True)
            helper.kill()
            for routine in missing:
                routine.elsewhere = None


if __name__ == "__main__":
    gc.disable()  # the process is short-lived
    for name in sys.stdin:
        print(pkgutil.resolve_name(name.strip()).address, flush=True)
