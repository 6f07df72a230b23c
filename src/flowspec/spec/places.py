"""Where a path that was written in metadata leads on this machine."""

import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PosixPath
from typing import Any, cast

from flowspec.spec.problems import FlowspecError

GLOB_SIGNS = re.compile(r"[*?\[{]")
_URL = re.compile(r"[A-Za-z][\w+.-]+:/")
_STORES = {"s3": "s3", "abfs": "azure", "abfss": "azure", "az": "azure", "gs": "gcs"}


def is_url(path: str) -> bool:
    return bool(_URL.match(path))


def store_of(path: str) -> str | None:
    """The extra that reaches a URL, if it is an object store's."""
    return _STORES.get(path.partition("://")[0].lower()) if "://" in path else None


def path_to(place: str) -> Path:
    """A folder or file here or in an object store, whose credentials come from the environment."""
    if not is_url(place):
        return Path(place)
    if not (extra := store_of(place)):
        raise FlowspecError(f"{place} is not on this machine. Say which folder stands for it: --mount PREFIX=DIR.")
    try:
        from upath import UPath

        # A cached listing would miss new files.
        path = UPath(place, use_listings_cache=False)
        path.fs  # noqa: B018
    except ImportError:
        raise FlowspecError(f"{place} needs a library. Install it: pip install 'flowspec[{extra}]'") from None
    return cast(Path, path)


@contextmanager
def store_errors() -> Iterator[None]:
    """Each store's library has errors of its own, such as for missing credentials."""
    try:
        yield
    except Exception as error:
        if not type(error).__module__.startswith(("botocore", "aiobotocore", "aiohttp", "azure", "gcsfs", "google")):
            raise
        raise OSError(f"The object store cannot be used: {error}") from None


def remove_folder(folder: Path) -> None:
    if isinstance(folder, Path):
        shutil.rmtree(folder, ignore_errors=True)
    elif folder.exists():
        folder.rmdir(recursive=True)


def flush(paths: Iterable[Path]) -> None:
    """Waits until files, and the names in folders, would outlast a loss of power. Only POSIX has a way to ask."""
    for path in paths:
        if isinstance(path, PosixPath):
            descriptor = os.open(path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def create(path: Path, content: bytes) -> None:
    """The file is whole or absent. Raises `FileExistsError` if another writer has taken the name."""
    if not isinstance(path, Path):
        cast(Any, path).fs.pipe_file(path.path, content, mode="create")
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    if not content:
        path.touch(exist_ok=False)
        return
    draft = path.with_name(f".{uuid.uuid4().hex}")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        # Unlike a rename, a link refuses a name that is taken.
        os.link(draft, path)
        flush([path.parent])
    finally:
        draft.unlink(missing_ok=True)


def overwrite(path: Path, content: bytes) -> None:
    """The file has the old content or the new, whole."""
    if not isinstance(path, Path):
        path.write_bytes(content)
        return
    create(draft := path.with_name(f".{uuid.uuid4().hex}"), content)
    draft.replace(path)


def fixed_part(pattern: str) -> str:
    """The folder in front of a path's first wildcard."""
    sign = GLOB_SIGNS.search(pattern)
    return pattern if sign is None else pattern[: pattern.rfind("/", 0, sign.start()) + 1] or "."


@dataclass(frozen=True)
class Places:
    lake: str
    mounts: Mapping[str, str] = field(default_factory=dict)
    relative_to: str | None = None
    """The lake that stored paths start from, if this one only stands in for it."""

    def mounted(self, path: str) -> str:
        for prefix in sorted(self.mounts, key=len, reverse=True):
            stem = prefix.rstrip("/")
            if path == stem or path.startswith(f"{stem}/"):
                return self.mounts[prefix].rstrip("/") + path.removeprefix(stem)
        return re.sub(r"^file:/+", "/", path)

    def resolve(self, written: str, beside: str) -> str:
        """A relative path starts from the file that names it, or else from the working directory."""
        path = self.mounted(written)
        if path != written or not _is_relative(path):
            return path
        near = Path(beside).parent
        only_here = not _exists(near / fixed_part(path)) and _exists(Path(fixed_part(path)))
        return os.path.normpath(path if only_here else near / path)

    def to_store(self, written: str, beside: str) -> str:
        """A relative path is stored relative to the lake, so that the project can move."""
        if not _is_relative(written) or self.mounted(written) != written:
            return written
        path = Path(self.resolve(written, beside)).absolute()
        return str(path) if is_url(self.lake) else Path(os.path.relpath(path, self.lake)).as_posix()

    def locate(self, stored: str) -> str:
        path = self.mounted(stored)
        if is_url(path):
            return re.sub("^s3a:", "s3:", path).rstrip("/")
        return os.path.normpath(Path(self.relative_to or self.lake if path == stored else "").absolute() / path)


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110  Unlike pathlib, it says no to a name that is too long.


def _is_relative(path: str) -> bool:
    return not is_url(path) and not Path(path).is_absolute()
