"""Finds and reads raw files at hand."""

import gzip
import os
import zlib
from collections.abc import Iterable
from functools import partial
from itertools import islice
from pathlib import Path
from stat import S_ISDIR, S_ISREG
from typing import BinaryIO

from daycast_core.errors import BadFileError

LARGEST_FILE_BYTES = 1024 * 2**20
"""Once unzipped. The largest that NOAA publishes, HRRR's native levels, are about 700 MB."""
UNMEASURED_BYTES = 64 * 2**20
"""No more of a stream is held in memory until it is known to end within the limit."""
_PIECES = 64


def find_files(paths: Iterable[Path]) -> list[Path]:
    """The given files and everything under the given folders, each once. Hidden names in folders are left."""
    found: dict[Path, Path] = {}
    for path in paths:
        for file in _files_under(path) if path.is_dir() else [path]:
            found.setdefault(file.resolve(), file)
    return list(found.values())


def _files_under(folder: Path) -> list[Path]:
    files: list[Path] = []
    seen = set()
    # A folder that cannot be listed is passed on as a file, so that its error is reported with the others.
    walk = folder.walk(on_error=lambda error: files.append(Path(error.filename)), follow_symlinks=True)
    for parent, folders, names in walk:
        if parent.resolve() in seen:
            folders.clear()
            continue
        seen.add(parent.resolve())
        folders[:] = [name for name in folders if not name.startswith(".")]
        files += [parent / name for name in names if not name.startswith(".")]
    return sorted(files)


def read_raw(path: Path) -> bytes:
    try:
        # A pipe or a device may never end, or never begin.
        if not (S_ISREG(mode := path.stat().st_mode) or S_ISDIR(mode)):
            raise BadFileError("not a regular file")
        with path.open("rb") as file:
            return unzipped(file)
    except OSError as error:
        raise BadFileError(f"cannot be read: {error.strerror}") from None


def unzipped(file: BinaryIO) -> bytes:
    """A file's content, unzipped if it is gzipped, whatever its name."""
    gzipped = file.read(2) == b"\x1f\x8b"
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    data = _inflated(gzip.GzipFile(fileobj=file)) if gzipped else file.read(within_limit(size))
    if not data:
        raise BadFileError("empty")
    return data


def within_limit(size: int) -> int:
    if size > LARGEST_FILE_BYTES:
        raise BadFileError(f"larger than the limit of {LARGEST_FILE_BYTES // 2**20} MB")
    return size


def _inflated(stream: gzip.GzipFile) -> bytes:
    try:
        # A read reserves all that it asks for, however small the file.
        data = b"".join(islice(iter(partial(stream.read, UNMEASURED_BYTES // _PIECES), b""), _PIECES))
        size = within_limit(stream.seek(max(LARGEST_FILE_BYTES + 1, len(data))))
        if size > len(data):
            stream.seek(0)
            data = stream.read(size)
        return data
    except EOFError:
        raise BadFileError("cut off: its gzip stream ends early") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise BadFileError(f"damaged: it cannot be unzipped ({error})") from None
