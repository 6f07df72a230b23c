"""The commands: thin, over the API. Nothing heavy is imported before a command needs it."""

import gc
import signal
import sys
from io import TextIOWrapper
from typing import cast


def main() -> None:
    try:
        _command()
    # The commands catch their own, so this one came while they were imported, or when they had ended.
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def _command() -> None:
    # Importing makes many objects and no garbage, and collecting meanwhile costs a sixth of a short run.
    gc.set_threshold(500_000, 20, 100)
    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8")
    from flowspec.cli.commands import app
    from flowspec.spec.problems import FlowspecError

    try:
        app(prog_name="flowspec")
    except (FlowspecError, OSError) as error:
        from flowspec.cli.display import show_error

        sys.exit(show_error(error))
    finally:
        # Nothing could catch an interrupt during Python's own shutdown.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        # Python's last collection would take another tenth of a second, to free what the system is about to.
        gc.freeze()
