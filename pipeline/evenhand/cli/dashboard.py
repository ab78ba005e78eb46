"""`evenhand dashboard`, which is also what `evenhand` alone does."""

from typing import Annotated

from typer import Context, Exit, Option

from evenhand.cli import show
from evenhand.cli.options import ConfigFile, StorePath

Port = Annotated[int | None, Option(min=1, max=65535, metavar="N", help="[default: 8501]")]
Host = Annotated[
    str | None,
    Option(metavar="H", help="Any but loopback needs sign-in or --no-login [default: 127.0.0.1]."),
]
ReadOnly = Annotated[bool, Option("--read-only", help="Refuse every change from a page.")]
NoLogin = Annotated[bool, Option("--no-login", help="Ask for neither the link nor sign-in.")]


def dashboard(
    context: Context,
    port: Port = None,
    host: Host = None,
    read_only: ReadOnly = False,
    no_login: NoLogin = False,
    config: ConfigFile = None,
    store: StorePath = None,
    version: Annotated[bool, Option("--version", help="Print the version.")] = False,
) -> None:
    """Open the dashboard. A new store gets the example runs."""
    if version:
        from importlib import metadata

        show.say(f"evenhand {metadata.version('evenhand')}")
        raise Exit
    if context.invoked_subcommand:
        return
    from evenhand.api.places import open_store
    from evenhand.store import runs
    from evenhand.ui.shell.server import serve

    before = context.find_root().params
    opened = open_store(store)
    if not opened.exists:
        # Loaded only when needed, so that the dashboard listens soon.
        with show.progress_bar():
            from evenhand.runs.examples import load_examples

            load_examples(opened)
    # A store that cannot be opened is refused now, and not on the first page.
    runs.list_runs(opened)
    serve(
        opened.path,
        host=host or before["host"] or "127.0.0.1",
        port=port or before["port"],
        read_only=read_only or before["read_only"],
        no_login=no_login or before["no_login"],
        config=config or before["config"],
    )
