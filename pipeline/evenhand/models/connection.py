"""One model's HTTP connection, through the openai client. It carries that model's key alone."""

import asyncio
import json
import re
import ssl
from typing import Any
from urllib.parse import urlsplit
from urllib.request import proxy_bypass

import openai
import simplejson

from evenhand.config import ModelConfig
from evenhand.models.address import api_root, body_secrets, hide, is_ambient, is_loopback, read_key
from evenhand.models.faults import HUGE, MOST_BYTES, Fault, classify

_CONNECT_SECONDS = 8.0
_PROBE_SECONDS = 10.0
_ANSWER = re.compile(rb'"(?:choices|output_text|function_call)"')


class _Client(openai.AsyncOpenAI):
    """The stock client sends OPENAI_ORG_ID and OPENAI_CUSTOM_HEADERS to any address."""

    ambient = False

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        if self.ambient:
            return super().default_headers
        kind = "application/json"
        return {"Accept": kind, "Content-Type": kind, "User-Agent": self.user_agent}


class _TooLargeError(Exception):
    pass


class _Http(openai.DefaultAioHttpClient):
    """Stops reading a response at MOST_BYTES, counted after it is decompressed."""

    async def send(self, request: Any, **options: Any) -> Any:
        options["stream"] = True
        response = await super().send(request, **options)
        content = bytearray()
        try:
            async for chunk in response.aiter_bytes():
                content += chunk
                if len(content) > MOST_BYTES:
                    raise _TooLargeError
        finally:
            await response.aclose()
        response.headers.pop("content-encoding", None)
        return type(response)(
            response.status_code, headers=response.headers, content=bytes(content), request=request
        )


class Connection:
    def __init__(self, config: ModelConfig) -> None:
        self._timeout = config.timeout
        key = read_key(config)
        self._secrets = [key, *body_secrets(config)]
        root = urlsplit(api_root(config))
        self._root, self._chat = root.geturl(), not config.url
        headers: dict[str, str | openai.Omit] = {"Authorization": openai.omit}
        if key and config.provider == "azure":
            headers["api-key"] = key
        elif key and config.key_header:
            headers = {} if config.key_header.lower() == "authorization" else headers
            headers[config.key_header] = key
        elif key:
            headers["Authorization"] = f"Bearer {key}"
        self._options: openai.RequestOptions = {"headers": headers}
        local = is_loopback(root.hostname or "")
        # The client takes the system's proxy on Windows and macOS, but not its exceptions.
        direct = local or proxy_bypass(root.netloc)
        plain = local and root.scheme == "http"
        self._http = _Http(
            # A redirect would take the patient's text, and perhaps the key, somewhere else.
            follow_redirects=False,
            # So would an HTTP_PROXY that forgets to exempt this machine.
            trust_env=not plain,
            # Root certificates are slow to read, and this context trusts nobody.
            verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if plain else True,
            mounts=dict.fromkeys(("http://", "https://", "all://")) if direct else None,
        )
        self._client = _Client(
            # Anything but None, which would make the client read keys from the environment.
            api_key="unused",
            admin_api_key="",
            base_url=root.geturl(),
            default_query={"api-version": config.api_version} if config.api_version else None,
            max_retries=0,
            timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
            http_client=self._http,
        )
        self._client.ambient = is_ambient(config)

    async def post(self, url: str, body: dict[str, Any]) -> Any:
        """The response's parsed body, or a Fault.

        The client's typed parser is bypassed: it costs more than the rest of the request, and
        compatible servers stray from its types.
        """
        content = simplejson.dumps(body, default=str, allow_nan=True).encode()
        request = self._client.post(url, cast_to=bytes, content=content, options=self._options)
        return await self._send(request, self._timeout)

    async def probe(self) -> Fault | None:
        """Ask for something that costs nothing."""
        outcome = await self._send(self._knock(), _PROBE_SECONDS)
        return outcome if isinstance(outcome, Fault) else None

    async def _knock(self) -> bytes:
        if self._chat:
            return await self._client.get("/models", cast_to=bytes, options=self._options)
        # Of an unknown API, even a GET may start work. Any status shows that it is there.
        await self._http.options(self._root)
        return b""

    async def close(self) -> None:
        await self._client.close()

    async def _send(self, request: Any, seconds: float) -> Any:
        try:
            async with asyncio.timeout(seconds):
                raw = await request
                return self._parse(raw, answer=bool(_ANSWER.search(raw)) or not self._chat)
        except openai.APIStatusError as error:
            response = error.response
            headers = {name: hide(said, *self._secrets) for name, said in response.headers.items()}
            return classify(response.status_code, self._parse(response.content), headers)
        except TimeoutError:
            return Fault("overloaded", f"no answer within {seconds:g} s (`timeout`)")
        except Exception as error:
            if isinstance(error.__cause__ or error, _TooLargeError):
                return HUGE
            # Malformed HTTP surfaces as the transport's own errors, which the client lets through.
            return Fault("disconnected", hide(_first_cause(error), *self._secrets))

    def _parse(self, raw: bytes, *, answer: bool = False) -> Any:
        # What `extra_body` calls a key may be an ordinary word, so answers keep it.
        secrets = self._secrets[:1] if answer else self._secrets
        text = hide(raw.decode("utf-8-sig", "replace"), *secrets)
        try:
            return json.loads(text, strict=False)
        except (ValueError, RecursionError):
            return text


def _first_cause(error: BaseException) -> str:
    while error.__cause__ is not None:
        error = error.__cause__
    if isinstance(error, ConnectionRefusedError):
        return "connection refused"
    if isinstance(error, TimeoutError | asyncio.CancelledError):
        return "the connection timed out"
    return str(error) or type(error).__name__
