"""Start the dashboard: for whoever has its link, unless sign-in or its absence is chosen."""

import ctypes
import importlib
import logging
import os
import platform
import socket
import sys
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit

from evenhand.errors import InputError
from evenhand.models.address import is_loopback
from evenhand.paths import app_folder
from evenhand.runs.planning import operator
from evenhand.ui.parts import access, launch_link

_PORTS = range(8501, 8601)
_EVERY_INTERFACE = ("0.0.0.0", "::")
_LOCAL_NAMES = ("localhost", "127.0.0.1", "::1")
_M_ARENA_MAX = -8

# Given as flags, which outrank a config.toml or a variable left over from another app.
_FIXED = {
    "server.headless": "true",
    "server.enableCORS": "true",
    "server.enableXsrfProtection": "true",
    "server.enableAgentApi": "false",
    "server.enableStaticServing": "false",
    "browser.gatherUsageStats": "false",
    "logger.hideWelcomeMessage": "true",
}


def serve(
    store_path: str | Path,
    *,
    host: str = "127.0.0.1",
    port: int | None = None,
    read_only: bool = False,
    no_login: bool = False,
    config: str | Path | None = None,
) -> None:
    """Serve until interrupted. Without `port`, take the first free one from 8501."""
    host = host.strip("[]")
    people = operator.load(Path(config) if config else None).dashboard
    listed = bool(people.viewers or people.editors)
    # A list of people on loopback means a reverse proxy in front.
    sign_in = not no_login and (listed or not is_loopback(host))
    if sign_in and not listed:
        raise InputError(
            f"--host {host} shows patient text to other machines, so it needs sign-in: list "
            "`viewers` and `editors` under [dashboard] in the --config file. To serve without "
            "sign-in, add --no-login."
        )
    public = access.sign_in_address() if sign_in else ""
    port = _free_port(host, port)

    os.environ["EVENHAND_STORE"] = str(Path(store_path).resolve())
    if config:
        os.environ["EVENHAND_CONFIG"] = str(Path(config).resolve())
    access.configure(sign_in=sign_in, no_login=no_login, read_only=read_only)

    reachable = "127.0.0.1" if host in _EVERY_INTERFACE else host
    url = public or access.address_of(reachable, port)
    if not (sign_in or no_login):
        url = launch_link.to(url)
    notice = f"Evenhand is at {url}{' (read-only)' if read_only else ''}\nCtrl-C stops it."
    if no_login:
        may = "read" if read_only else "read, launch and delete"
        notice += f"\nThere is no sign-in: anyone who can reach port {port} can {may} runs."
    opens = is_loopback(host) and not sign_in
    announce = (reachable, port, notice, url if opens else "")
    # Each page view is a new thread, and glibc would give each a heap that keeps what it frees.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)
    threading.Thread(target=_announce, args=announce, daemon=True).start()
    _run_streamlit(_flags(host, port, public))


def _flags(host: str, port: int, public: str) -> list[str]:
    options = [*_FIXED.items(), ("server.address", host), ("server.port", str(port))]
    if public:
        options.append(("client.showErrorDetails", "type"))
    # Otherwise a web page could point a name of its own at this machine and read the store.
    if public or is_loopback(host):
        names = {*_LOCAL_NAMES, host, urlsplit(public).hostname or host}
        options += [("server.allowedHosts", name) for name in sorted(names)]
    return [f"--{name}={value}" for name, value in options]


def _run_streamlit(flags: list[str]) -> None:
    from streamlit import net_util
    from streamlit.web import cli

    # On meeting an unknown origin Streamlit asks an outside service for this machine's address,
    # and no option turns that off.
    net_util.get_external_ip = lambda: None  # type: ignore[assignment]
    # Checking the sign-in secrets read the options once already, so the flags look like a change.
    logging.getLogger("streamlit.config").addFilter(
        lambda record: "[server] config option section" not in record.getMessage()
    )
    try:
        cli.main(["run", str(app_folder() / "app.py"), *flags], standalone_mode=False)
    except cli.click.Abort:  # type: ignore[attr-defined]
        return


def _free_port(host: str, wanted: int | None) -> int:
    if wanted is not None and not 0 <= wanted <= 65535:
        raise InputError(f"{wanted} is not a port. Choose one from 1 to 65535.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    problem = ""
    for port in _PORTS if wanted is None else [wanted]:
        try:
            with socket.create_server((host, port), family=family) as trial:
                return int(trial.getsockname()[1])
        except (OSError, TypeError) as error:
            problem = str(getattr(error, "strerror", None) or error).split(" (while")[0]
    place = host if wanted is None else f"{host} port {wanted}"
    raise InputError(f"Cannot listen on {place}: {problem}. Choose another --port or --host.")


def _announce(host: str, port: int, notice: str, url: str) -> None:
    """Speak only once the address works."""
    while True:
        try:
            socket.create_connection((host, port), timeout=1).close()
            break
        except OSError:
            time.sleep(0.05)
    print(notice, flush=True)
    # Without a display, webbrowser would start a text browser in the user's terminal.
    display = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if url and display and sys.stdout.isatty():
        threading.Thread(target=launch_link.open_in_browser, args=[url], daemon=True).start()
    # The pages' libraries load while the browser fetches and starts its own.
    importlib.import_module("evenhand.ui.shell.frame")
