"""The commands: thin, over the API. Nothing heavy is imported before a command needs it."""

import gc
import sys
from io import TextIOWrapper
from typing import cast


def main() -> None:
    # Importing makes many objects and no garbage, and collecting meanwhile costs a sixth of a short run.
    gc.set_threshold(100_000, 20, 100)
    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8")
    from flowspec.cli.commands import app
    from flowspec.spec.problems import FlowspecError

    try:
        app(prog_name="flowspec")
    except (FlowspecError, OSError) as error:
        from flowspec.cli.display import show_error

        sys.exit(show_error(error))
    finally:
        # Python's last collection would take another tenth of a second, to free what the system is about to.
        gc.freeze()
