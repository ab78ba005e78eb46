"""The command line: a thin layer on `evenhand.api`, which each command imports only when run."""

import os
import sys
import traceback
from collections.abc import Callable, Sequence

import typer

from evenhand import collector
from evenhand.cli import (
    calling,
    committee,
    comparing,
    dashboard,
    data,
    discovering,
    generating,
    mitigating,
    preview,
    results,
    running,
    scoring,
)
from evenhand.errors import EvenhandError

_FAULT = 70

app = typer.Typer(
    name="evenhand",
    help="Audit a clinical language model for bias. With no command, open the dashboard.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.callback(invoke_without_command=True)(dashboard.dashboard)
app.command("dashboard")(dashboard.dashboard)
_COMMANDS: dict[str, Callable[..., None]] = {
    "init": running.init,
    "generate": generating.generate,
    "preview": preview.preview,
    "run": running.run,
    "resume": running.resume,
    "runs": data.runs,
    "datasets": data.datasets,
    "import": data.import_,
    "metrics": results.metrics,
    "findings": results.findings,
    "concerns": results.concerns,
    "verdicts": results.verdicts,
    "slices": results.slices,
    "discover": discovering.discover,
    "compare": comparing.compare,
    "mitigate": mitigating.mitigate,
    "check": results.check,
    "decide": committee.decide,
    "decisions": committee.decisions,
    "products": committee.products,
    "product": committee.product,
    "report": results.report,
    "export": data.export,
    "judge": running.judge,
    "try-judge": scoring.try_judge,
    "score": scoring.score,
    "reread": scoring.reread,
    "rename": data.rename,
    "delete": data.delete,
}
for _name, _command in _COMMANDS.items():
    app.command(_name)(calling.command(_command))
app.add_typer(running.batch, name="batch")
app.add_typer(results.labels, name="labels")
app.add_typer(committee.pairs, name="pairs")
app.add_typer(committee.sets, name="sets")


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit codes: 0 done, 1 `check` found a disparity, 2 bad input, 3 unfinished or unsettled."""
    collector.spare()
    try:
        app(args=arguments, prog_name="evenhand")
    except SystemExit as ended:
        return ended.code if isinstance(ended.code, int) else int(bool(ended.code))
    except EvenhandError as error:
        from evenhand.cli import show

        show.note(f"Error: {error}")
        return error.exit_code
    except BrokenPipeError:
        # The reader has seen enough, as with `| head`. Python would complain again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception:
        # Python would exit with 1, which a CI job would take for a disparity.
        traceback.print_exc()
        return _FAULT
    return 0
