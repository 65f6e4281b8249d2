"""Published files: downloaded from a pinned commit, checked by sha256, and cached."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from cogmaps.errors import InputError, unknown_name
from cogmaps.files import file_sha256
from cogmaps.progress import log

HOST = "https://raw.githubusercontent.com"
TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Release:
    """Files of one commit of a GitHub repository. `hashes` maps their paths there to their sha256."""

    repository: str
    commit: str
    hashes: Mapping[str, str]

    def fetch(self, name: str, source: str | Path | None = None) -> Path:
        """The checked file called `name`: from the folder `source`, else from the cache or the network."""
        paths = {PurePosixPath(path).name: path for path in self.hashes}
        if name not in paths:
            raise unknown_name("published file", name, paths)
        return self._download(paths[name]) if source is None else self._find(paths[name], Path(source))

    def _address(self, path: str) -> str:
        return f"{HOST}/{self.repository}/{self.commit}/{path}"

    def _find(self, path: str, folder: Path) -> Path:
        name = PurePosixPath(path).name
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder; give --from the folder that holds {name}.")
        # A clone keeps the repository's subfolders.
        found = next((file for file in (folder / name, folder / path) if file.is_file()), None)
        if found is None:
            raise InputError(f"{folder} has no {name}; save it there from {self._address(path)}")
        if file_sha256(found) != self.hashes[path]:
            raise InputError(
                f"{found} is not the published file (its sha256 differs, as after an edit or a change of "
                f"line ends); save it again from {self._address(path)}"
            )
        return found

    def _download(self, path: str) -> Path:
        import pooch

        cache = Path(os.environ.get("COGMAPS_CACHE") or pooch.os_cache("cogmaps")) / "data" / self.commit
        download = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)

        def announce_and_download(url: str, target: str, owner: object) -> None:
            log.info("Downloading %s", url)
            try:
                download(url, target, owner)
            except OSError as error:
                raise InputError(
                    f"Could not download {url} ({type(error).__name__}); try again, or save the files in a "
                    "folder and give it to --from."
                ) from error

        pooch.get_logger().setLevel("WARNING")
        url, name = self._address(path), PurePosixPath(path).name
        try:
            return Path(pooch.retrieve(url, self.hashes[path], name, cache, downloader=announce_and_download))
        except InputError:
            raise
        except ValueError as error:
            raise InputError(
                f"What {url} sent is not the published file (its sha256 differs); try again, or save the "
                "files in a folder and give it to --from."
            ) from error
