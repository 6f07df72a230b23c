"""What machines do to a real process. Whatever it is, the next run gives the tables of an undisturbed one."""

import errno
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import threading
import time

import pytest

from flowspec.engines.embedded import staging
from flowspec.engines.embedded.session import Session
from flowspec.engines.embedded.workspace import EmbeddedWorkspace
from flowspec.runner.ledger import Ledger
from tests.behaviour.harness import Home
from tests.test_crashes import contents, project

RUN = [sys.executable, "-m", "flowspec", "run", "onboarding.json"]


def land(home, day):
    rows = [{"id": n % 50, "seq": day * 1000 + n, "qty": (n * day) % 17 - 2} for n in range(2, 300)]
    home.write({f"in/day{day}.json": rows})


def undisturbed(home):
    twin = project(home.folder.with_name("twin"))
    shutil.copytree(home.folder / "in", twin.folder / "in", dirs_exist_ok=True)
    assert twin.run().ok
    return contents(twin)


def started(home, **options):
    return subprocess.Popen(
        RUN, cwd=home.folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options
    )


def signalled(home, number, times):
    """Each run has a new file, and is hit at a random moment after it has taken the lock. Gives what each said."""
    chance, longest, day = random.Random(times), 1.5, 0
    while times:
        land(home, day := day + 1)
        (lock := home.folder / "lake/.flowspec/lock").unlink(missing_ok=True)
        run = started(home, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        while not lock.exists() and run.poll() is None:
            time.sleep(0.002)
        time.sleep(delay := chance.uniform(0, longest))
        run.send_signal(number)
        said = run.communicate()[1]
        assert run.returncode in (0, -number, 128 + number), said
        if run.returncode:
            times, longest = times - 1, longest * 1.1
            yield said
        else:
            longest = delay


@pytest.mark.parametrize("kills", [4, pytest.param(200, marks=pytest.mark.slow)])
def test_being_killed(tmp_path, kills):
    home = project(tmp_path / "home")
    assert len(list(signalled(home, signal.SIGKILL, kills))) == kills
    assert home.run().ok
    assert contents(home) == undisturbed(home)


@pytest.mark.parametrize("presses", [3, pytest.param(30, marks=pytest.mark.slow)])
def test_ctrl_c(tmp_path, presses):
    home = project(tmp_path / "home")
    assert [said for said in signalled(home, signal.SIGINT, presses) if "Traceback" in said] == []
    assert home.run().ok
    assert contents(home) == undisturbed(home)


@pytest.mark.parametrize(
    "moment",
    [
        "sys.addaudithook(lambda event, about: event == 'import' and about[0] == 'typer' and press())",
        "atexit.register(press)",
    ],
    ids=["starting", "ending"],
)
def test_ctrl_c_outside_a_command(moment):
    script = f"""if True:
        import atexit, signal, sys
        from flowspec.cli import main
        signal.signal(signal.SIGINT, signal.default_int_handler)
        press = lambda: signal.raise_signal(signal.SIGINT)
        {moment}
        main()"""
    done = subprocess.run([sys.executable, "-c", script, "--help"], capture_output=True, text=True)
    assert (done.returncode in (-signal.SIGINT, 128 + signal.SIGINT), done.stderr) == (True, "")


@pytest.mark.parametrize("is_first", [True, False])
def test_writes_that_run_out_of_room(tmp_path, is_first):
    """A limit on the size of files fails a write part-way as a full disk does, and needs no privileges."""
    home, failures = project(tmp_path / "home"), 0
    assert is_first or home.run().ok
    for day, room in enumerate([0, 700, 2000, 5000], 1):
        land(home, day)
        run = started(home, preexec_fn=lambda room=room: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
        said = run.communicate()[1]
        assert run.returncode in (0, 1) and "Traceback" not in said, said
        failures += run.returncode
    assert failures >= 3
    assert home.run().ok
    assert contents(home) == undisturbed(home)


@pytest.mark.parametrize("kind", ["json", "csv"])
def test_a_file_that_vanishes_is_read_when_it_is_back(tmp_path, monkeypatch, kind):
    texts = {"json": '{{"id": {}}}\n', "csv": "id\n{}\n"}
    files = {f"in/{n}.{kind}": texts[kind].format(n) for n in (1, 2)}
    options = {"cloudFiles.format": kind} | ({"header": True} if kind == "csv" else {})
    home = Home(tmp_path).arrange(flow={"bronze_reader_options": options}, write={"t.ddl": "id INT", **files})
    read = EmbeddedWorkspace.read_files

    def too_late(*arguments, **options):
        (tmp_path / f"in/2.{kind}").unlink(missing_ok=True)
        return read(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(EmbeddedWorkspace, "read_files", too_late)
        assert f"2.{kind}" in home.run()["b.t"].message
    assert home.run().ok
    home.write(files)
    assert home.run().ok
    assert home.rows("b.t", "id") == [[1], [2]]


def test_a_batch_is_on_the_disk_before_it_is_recorded(tmp_path, monkeypatch):
    """Otherwise a loss of power could leave its source marked as read, and its rows nowhere."""
    home, flushed, fsync, record = project(tmp_path), set(), os.fsync, Ledger.record
    land(home, 1)
    unflushed = {}

    def recording(ledger, entry, previous):
        for staged in entry.writes:
            folder = tmp_path.joinpath("lake", *staged.table.split("."), staged.folder)
            paths = [folder, *folder.rglob("*")] if staged.files else []
            unflushed.update({path: path.stat().st_ino not in flushed for path in paths})
        record(ledger, entry, previous)

    monkeypatch.setattr(os, "fsync", lambda descriptor: (fsync(descriptor), flushed.add(os.fstat(descriptor).st_ino)))
    monkeypatch.setattr(Ledger, "record", recording)
    assert home.run().ok
    assert set(unflushed.values()) == {False}


def test_a_disk_error_that_is_reported_during_a_write_fails_the_batch(home, monkeypatch):
    reported, whole = threading.Event(), Session.whole

    def failing(paths):
        reported.set()
        raise OSError(errno.EIO, "Input/output error")

    def slowly(session, query, *others):
        if query.startswith("SELECT * FROM __r"):
            reported.wait(10)
        return whole(session, query, *others)

    home.write({"in/a.json": [{"id": 1}]})
    with monkeypatch.context() as patch:
        patch.setattr(staging, "flush", failing)
        patch.setattr(Session, "whole", slowly)
        assert "Input/output error" in home.run()["b.t"].message
    assert home.run()["b.t"].counts.accepted == 1
