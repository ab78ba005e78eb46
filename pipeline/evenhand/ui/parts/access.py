"""Who may see the dashboard, and who may change anything through it."""

import os
import re
import time
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any, Literal, NoReturn
from urllib.parse import quote, unquote, urlsplit

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.runtime.scriptrunner import get_script_run_ctx

from evenhand.config import DashboardConfig
from evenhand.errors import EvenhandError, InputError
from evenhand.models.address import is_loopback
from evenhand.runs.planning import operator
from evenhand.ui.parts import launch_link

Role = Literal["editor", "viewer", "stranger", "expired"]

_SIGN_IN = "EVENHAND_SIGN_IN"
_NO_LOGIN = "EVENHAND_NO_LOGIN"
_READ_ONLY = "EVENHAND_READ_ONLY"
_CALLBACK = "/oauth2callback"
_AUTH_KEYS = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")
_CLAIMS = ("email", "email_verified", "iat")
_SHORTEST_COOKIE_SECRET = 32
_PLACE = "evenhand_place"
_LONGEST_PLACE = 2000  # nginx refuses a response with over 4 kB of headers
_PAGE = re.compile(r"[a-z_]*(\?[!-~]*)?")

# The editor behind each session, for the requests that carry only its id.
_signed_in: dict[str, dict[str, Any]] = {}


def configure(*, sign_in: bool, no_login: bool, read_only: bool) -> None:
    """Set the rules for this process. Nothing that a browser sends can change them."""
    os.environ[_SIGN_IN] = str(int(sign_in))
    os.environ[_NO_LOGIN] = str(int(no_login))
    os.environ[_READ_ONLY] = str(int(read_only or is_read_only()))


def sign_in_address() -> str:
    """The address at which people open the dashboard. Raises if sign-in is not set up."""
    try:
        auth = st.secrets.get("auth") if st.secrets.load_if_toml_exists() else None
    except Exception:
        # The parser's own message may quote a secret.
        raise InputError("Cannot read .streamlit/secrets.toml. Check that it is TOML.") from None
    auth = auth if isinstance(auth, Mapping) else {}
    if missing := [key for key in _AUTH_KEYS if not auth.get(key)]:
        raise InputError(
            f"Sign-in needs {', '.join(missing)} under [auth] in .streamlit/secrets.toml, in the "
            "folder where the dashboard starts. To serve without sign-in, add --no-login."
        )
    if len(str(auth["cookie_secret"])) < _SHORTEST_COOKIE_SECRET:
        raise InputError(
            "Whoever guesses `cookie_secret` can sign in as anyone. Make it at least "
            f"{_SHORTEST_COOKIE_SECRET} random characters."
        )
    redirect = str(auth["redirect_uri"])
    if not redirect.endswith(_CALLBACK) or not urlsplit(redirect).hostname:
        raise InputError(f"`redirect_uri` must be the dashboard's address followed by {_CALLBACK}.")
    return redirect.removesuffix(_CALLBACK)


def role_of(claims: Mapping[str, Any], people: DashboardConfig) -> Role:
    """The role of a signed-in person. Some providers never say whether an address is verified."""
    email = claims.get("email")
    if not isinstance(email, str) or str(claims.get("email_verified")).lower() == "false":
        return "stranger"
    if _listed(email, people.editors):
        return "editor"
    return "viewer" if _listed(email, people.viewers) else "stranger"


def _role_now(claims: Mapping[str, Any]) -> Role:
    """Streamlit's cookie lasts 30 days, so a sign-in's age is taken from its token's `iat`."""
    # The file is read each time, so that removing someone needs no restart.
    people, issued = operator.load().dashboard, claims.get("iat")
    if not isinstance(issued, int | float) or time.time() - issued >= people.sign_in_hours * 3600:
        return "expired"
    return role_of(claims, people)


def require_viewer() -> None:
    """Stop the script, before anything is read from the store, unless this person may view."""
    if not _needs_sign_in():
        return
    try:
        sign_in_address()
        role = _role()
    except EvenhandError:
        _turn_away("Sign-in is not set up correctly. Ask whoever runs this dashboard.")
    if role == "editor" and (session := get_script_run_ctx()):
        _signed_in[session.session_id] = {name: st.user.get(name) for name in _CLAIMS}
    if not st.user.get("is_logged_in"):
        _turn_away("Sign in to see this dashboard.", "Sign in")
    if role == "expired":
        _turn_away("Your sign-in has ended. Sign in again to go on.", "Sign in")
    if role == "stranger":
        _turn_away(
            f"{user_name() or 'This account'} is not among the verified e-mail addresses that may "
            "see this dashboard. Ask whoever runs it to add you.",
            "Sign out",
        )


def why_not_editable() -> str:
    """A sentence to show in place of controls that change things, or "" if they may be used."""
    if is_read_only():
        return (
            "This dashboard is read-only: nothing can be launched, uploaded, labelled or deleted."
        )
    if _needs_sign_in() and (role := _role()) != "editor":
        if role == "expired":
            return "Your sign-in has ended. Reload the page, and sign in again."
        return "You can view only. Ask whoever runs this dashboard to make you an editor."
    return ""


def can_edit() -> bool:
    return not why_not_editable()


def require_editor() -> None:
    """Call just before every write: hiding a control does not stop a browser from sending it."""
    if reason := why_not_editable():
        raise EvenhandError(reason)


def user_name() -> str:
    return str(st.user.get("email") or "") if _needs_sign_in() else ""


def account() -> None:
    """Who is signed in, and the way out."""
    if name := user_name():
        st.text(f"Signed in as {name}")
        st.button("Sign out", on_click=st.logout, key="sign-out")


def middleware() -> list[Middleware]:
    """The rules for requests that never reach a page's script."""
    return [Middleware(_guard)]


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    """Print the link for `streamlit run`, which itself prints only the bare address."""
    if _SIGN_IN not in os.environ and _needs_link():
        host, port = st.get_option("server.address") or "127.0.0.1", st.get_option("server.port")
        print(f"Evenhand is at {launch_link.to(address_of(host, port))}", flush=True)
    yield


def address_of(host: str, port: int) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def _guard(app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_amended(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                # In another site's frame, a click could be steered onto Delete or Start.
                headers["x-frame-options"] = "SAMEORIGIN"
                if _needs_sign_in():
                    _keep_place(Request(scope), headers)
            await send(message)

        if scope["type"] != "lifespan" and _needs_link() and (own := launch_link.intercept(scope)):
            await own(scope, receive, send_amended)
        elif scope["type"] != "http":
            await app(scope, receive, send)
        elif refusal := _upload_refusal(scope["path"]):
            await PlainTextResponse(refusal, 403)(scope, receive, send_amended)
        else:
            await app(scope, receive, send_amended)

    return guarded


def _upload_refusal(path: str) -> str:
    """Streamlit would keep in memory a file from any visitor, even one who was turned away."""
    _, uploading, target = path.partition("/_stcore/upload_file/")
    if uploading and is_read_only():
        return "This dashboard is read-only."
    if uploading and _needs_sign_in():
        claims = _signed_in.get(target.split("/")[0], {})
        with suppress(EvenhandError):
            if _role_now(claims) == "editor":
                return ""
        return "Only editors can upload."
    return ""


def _keep_place(request: Request, reply: MutableHeaders) -> None:
    """Streamlit ends every sign-in on the first page. Go back to the link that was followed."""
    path, query = request.scope["path"], request.scope["query_string"].decode("latin-1")
    if path.endswith(_CALLBACK):
        home, place = reply.get("location", ""), unquote(request.cookies.get(_PLACE, ""))
        if home.endswith("/") and place.startswith(home) and _PAGE.fullmatch(place[len(home) :]):
            reply["location"] = place
    elif "text/html" in request.headers.get("accept", "") and "location" not in reply:
        place = quote(f"{path}?{query}".removesuffix("?"), safe="")
        place = place if len(place) <= _LONGEST_PLACE else ""
        reply.append("set-cookie", f"{_PLACE}={place}; Path=/; HttpOnly; SameSite=Lax")


def is_read_only() -> bool:
    return os.environ.get(_READ_ONLY, "") not in ("", "0")


def _needs_sign_in() -> bool:
    if _SIGN_IN in os.environ:
        return os.environ[_SIGN_IN] != "0"
    # Started by `streamlit run`, so nobody has said that an open address is meant.
    return not is_loopback(st.get_option("server.address") or "127.0.0.1")


def _needs_link() -> bool:
    return os.environ.get(_NO_LOGIN) != "1" and not _needs_sign_in()


def _role() -> Role:
    role = _role_now(st.user.to_dict())
    return role if st.user.get("is_logged_in") else "stranger"


def _listed(email: str, entries: Iterable[str]) -> bool:
    # Lower-casing outside ASCII would let a look-alike, such as the Kelvin sign, match a "k".
    email = email.lower() if email.isascii() else email
    name, _, domain = email.partition("@")
    wanted = {email, f"*@{domain}"} if name and domain else set()
    return any(entry.strip().lower() in wanted for entry in entries)


def _turn_away(reason: str, button: str = "") -> NoReturn:
    st.title("Evenhand")
    st.text(reason)
    if button:
        st.button(button, type="primary", on_click=st.login if button == "Sign in" else st.logout)
    st.stop()
