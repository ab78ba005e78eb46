"""The link that opens a dashboard without sign-in. Loopback alone lets in every account."""

import re
import secrets
import time
import webbrowser
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, RedirectResponse
from starlette.types import ASGIApp, Scope
from starlette.websockets import WebSocketClose

# In this process's memory alone: not in its arguments, nor in the environment that runs inherit.
_TOKEN = secrets.token_hex(24)
_HEALTH = "/_stcore/health"
_COOKIE_SECONDS = 30 * 24 * 3600
_BROWSER_SECONDS = 60
_WHERE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Evenhand</title>
<meta name="color-scheme" content="light dark">
<body style="font: 1rem/1.5 system-ui, sans-serif; max-width: 36rem; margin: 5rem auto">
<h1>Open Evenhand from its link</h1>
<p>The link is in the terminal where Evenhand was started, after “Evenhand is at”. It is new at
each start, and keeps other accounts on this machine from reading your cases.</p>
<p>Open it once in this browser. This address will then work too.</p>
<p>If you cannot find it, start Evenhand again. To let in everyone on this machine, start it as
<code>evenhand --no-login</code>.</p>"""


def to(address: str) -> str:
    return f"{address}/?token={_TOKEN}"


def open_in_browser(link: str) -> None:
    """By way of a private file, since every account can read the arguments of a browser."""
    # A browser installed as a snap can read neither /tmp nor a hidden folder.
    with TemporaryDirectory(prefix="evenhand-", dir=Path.home()) as folder:
        page = Path(folder, "open.html")
        page.write_text(f'<meta http-equiv="refresh" content="0; url={escape(link)}">', "utf-8")
        webbrowser.open(page.as_uri())
        time.sleep(_BROWSER_SECONDS)


def intercept(scope: Scope) -> ASGIApp | None:
    """What answers in the dashboard's place, or None for a browser that has followed the link."""
    request = HTTPConnection(scope)
    # Browsers share cookies between ports, so each dashboard's needs a name of its own.
    cookie = "evenhand_" + re.sub(r"\W", "_", request.headers.get("host", ""), flags=re.ASCII)
    known, given = _is_token(request.cookies.get(cookie, "")), request.query_params.get("token")
    if scope["type"] == "websocket":
        return None if known else WebSocketClose()
    if given is not None and (known or _is_token(given)):
        # The token leaves the address, which people send to colleagues.
        query = request.url.remove_query_params("token").query
        onward = RedirectResponse(f"/{quote(scope['path'].lstrip('/'))}?{query}".rstrip("?"), 303)
        onward.set_cookie(cookie, _TOKEN, _COOKIE_SECONDS, httponly=True, samesite="lax")
        return onward
    if known or scope["path"] == _HEALTH:
        return None
    return HTMLResponse(_WHERE, 403, {"cache-control": "no-store"})


def _is_token(given: str) -> bool:
    return given.isascii() and secrets.compare_digest(given, _TOKEN)
