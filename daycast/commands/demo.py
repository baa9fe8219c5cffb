from pathlib import Path
from typing import Annotated

import typer

from daycast.commands.options import AsJson
from daycast.terminal import report


def demo(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the demo's files go.")] = Path("demo"),
    as_json: AsJson = False,
) -> None:
    """Run the whole chain, offline, on simulated weather."""
    from daycast.allocator import keep_training_memory

    keep_training_memory()
    from daycast.demo.run import describe_demo, run_demo

    result = run_demo(folder)
    report(result, describe_demo(result), as_json)
