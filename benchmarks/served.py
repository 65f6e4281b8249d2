"""A study's server on loopback, and simulated participants who take part in it."""

import re
import secrets
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from cogmaps.study.client import Tab, plain_answer
from cogmaps.study.folder import init, open_to_read


@contextmanager
def own_server(folder: Path) -> Iterator[int]:
    command = [sys.executable, "-m", "cogmaps", "study", "serve", str(folder), "--port", "0"]
    # Its own session, as when deployed: Linux shares CPU by session, and the clients have many threads.
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, encoding="utf-8", start_new_session=True
    ) as server:
        try:
            ports = (re.search(r"127\.0\.0\.1:(\d+)", line) for line in server.stderr)
            yield int(next(filter(None, ports))[1])
        finally:
            server.terminate()


def serve_simulated(folder: str, people: int) -> None:
    """Make the usual study, and serve its first part to people who answer at once and make no effort."""
    init(Path(folder), 0)
    with own_server(Path(folder)) as port, open_to_read(folder) as study:
        for person in range(1, people + 1):
            with closing(Tab(port)) as tab:
                tab.arrive(key=secrets.token_hex(16), prolific_id=f"simulated{person}", consent=True)
                tab.play(partial(plain_answer, study.procedure))
