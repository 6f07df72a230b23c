"""A command's time, and the peak memory of all its processes together. Linux only."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

BIN = Path(sys.executable).parent


class Cost(NamedTuple):
    seconds: float
    megabytes: int

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,} MB"


def measured(command: list[str | Path], folder: Path, **variables: str) -> Cost:
    # Or the command would wait for the disk to take what was written before it.
    os.sync()
    with tempfile.TemporaryFile("w+") as output:
        started, peak = time.perf_counter(), 0
        process = subprocess.Popen(command, cwd=folder, env=os.environ | variables, stdout=output, stderr=output)
        while process.poll() is None:
            peak = max(peak, _resident(process.pid))
            time.sleep(min(0.2, 0.002 + (time.perf_counter() - started) / 100))
        seconds = time.perf_counter() - started
        output.seek(0)
        if process.returncode:
            raise SystemExit(f"{command} failed:\n{output.read()[-3000:]}")
    return Cost(seconds, peak >> 20)


def command(folder: Path, words: str) -> Cost:
    return measured([BIN / "flowspec", *words.split()], folder)


def _resident(ancestor: int) -> int:
    family, pages = {ancestor}, 0
    for pid in sorted(int(entry.name) for entry in Path("/proc").iterdir() if entry.name.isdigit()):
        with suppress(OSError):
            fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() if pid >= ancestor else None
            if fields and (pid == ancestor or int(fields[1]) in family):
                family.add(pid)
                pages += int(fields[21])
    return pages * os.sysconf("SC_PAGESIZE")
