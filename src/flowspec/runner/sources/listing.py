"""Which of a source's files are new. A file is known by its path, as the spec row spells the source's."""

import posixpath
import zlib
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime

from flowspec.plan.graph import Read
from flowspec.runner.engine import FlowFailed, InputFile
from flowspec.runner.ledger import Stamp
from flowspec.spec.landing import Landing, SourceFile, glob_pattern
from flowspec.spec.places import Places, path_to

type Seen = Mapping[str, Stamp | None]


class Listing:
    """A source's files as they are now."""

    def __init__(self, read: Read, places: Places) -> None:
        assert read.files
        assert read.source.path
        self.options = read.files
        stored = read.source.path
        if read.source.format == "snapshot" and not path_to(places.locate(stored)).exists():
            stored += "*"  # The start of the files' names.
        landing = Landing.at(places.locate(stored))
        if not landing.exists():
            raise FlowFailed(
                f"The source folder {landing.root} does not exist. Create it, mend the path, or use --mount."
            )
        self.root = posixpath.normpath(posixpath.join(stored, *[".."] * len(landing.levels)))
        pattern = glob_pattern(self.options.name_pattern or "*")
        self.files = {f"{self.root}/{file.relative}": file for file in landing.files() if pattern.fullmatch(file.name)}

    def unread(self, seen: Seen) -> dict[str, InputFile]:
        """Oldest first. An empty file is left for later: it may be one that is still being written."""
        options, found = self.options, {}
        for key, file in self.files.items():
            if key in seen and not options.allow_overwrites:
                continue
            current, stamp = self._described(file), seen.get(key)
            is_known = key in seen and (stamp is None or stamp[:2] == (current.size, current.modified_ns))
            if current.size and not is_known and self._in_period(current):
                found[key] = current
        return dict(sorted(found.items(), key=lambda item: item[1].modified_ns))

    def _described(self, file: SourceFile) -> InputFile:
        folders, wanted = file.folders, self.options.partition_columns
        if wanted is not None:
            by_name = {name.lower(): value for name, value in folders.items()}
            folders = {name: by_name.get(name.lower()) for name in wanted}
        return InputFile(file.path, *file.status(), folders)

    def _in_period(self, file: InputFile) -> bool:
        after, before = (_nanoseconds(bound) for bound in (self.options.modified_after, self.options.modified_before))
        return (after is None or file.modified_ns > after) and (before is None or file.modified_ns < before)

    def moved_here(self, unread: Mapping[str, InputFile], seen: Seen, former_roots: Iterable[str]) -> list[str]:
        """The files that were read already, when the source's path was another."""
        return [
            key
            for root in former_roots
            for key, file in unread.items()
            if (before := seen.get(root + key.removeprefix(self.root))) and is_same_content(before, stamp_of(file))
        ]

    def first_batch(self, unread: Mapping[str, InputFile]) -> dict[str, InputFile]:
        batch: dict[str, InputFile] = {}
        size = 0
        for key, file in unread.items():
            size += file.size
            if batch and (len(batch) == self.options.max_files or size > (self.options.max_bytes or size)):
                break
            batch[key] = file
        return batch


def _nanoseconds(moment: datetime | None) -> float | None:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1e9 if moment else None


def stamp_of(file: InputFile) -> Stamp:
    with path_to(file.path).open("rb") as content:
        return Stamp(file.size, file.modified_ns, zlib.crc32(content.read(1 << 16)))


def is_same_content(one: Stamp, other: Stamp) -> bool:
    return (one.size, one.digest) == (other.size, other.digest)
