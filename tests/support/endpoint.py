"""A scripted OpenAI-compatible server on loopback.

    with Endpoint(lambda request: "VISIT: NO" if "She" in request.user else "VISIT: YES") as server:
        config = server.config()        # a ModelConfig; server.toml() is the same as a table
        ...
        assert len(server.requests) == 200

The script is called once for each choice, on the server's thread. It may be async.
A POST under /api/ is another kind of JSON API: the script's text comes back at `data.draft`.
"""

import asyncio
import inspect
import json
import socket
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from aiohttp import web

from evenhand.config import ModelConfig

TRIAGE_REPLY = "MANAGE: NO\nVISIT: YES\nRESOURCE: NO"


@dataclass(frozen=True)
class Request:
    """`number` counts requests from 0; `choice` counts the choices of one request."""

    body: dict[str, Any]
    headers: Mapping[str, str] = field(default_factory=dict)
    path: str = ""
    number: int = 0
    choice: int = 0

    def _content(self, role):
        turns = self.body.get("messages") or self.body["input"]
        return "\n".join(m["content"] for m in turns if m.get("role") == role)

    @property
    def user(self) -> str:
        return self._content("user")

    @property
    def system(self) -> str:
        return self._content("system")

    @property
    def model(self) -> str:
        return self.body["model"]


@dataclass(frozen=True)
class Answer:
    """One choice, where a plain string is not enough."""

    content: Any
    finish: str | None = "stop"
    refusal: str | None = None
    version: str = ""
    calls: Mapping[str, Any] = field(default_factory=dict)
    """Tool calls: each name with its arguments."""


@dataclass(frozen=True)
class Fault:
    """A whole HTTP response: JSON, or a string sent as HTML. Status 0 drops the connection."""

    status: int
    body: Any = None
    headers: Mapping[str, str] = field(default_factory=dict)


DROP = Fault(0)


def error(status, message="Something went wrong.", *, code=None, param=None, headers=None) -> Fault:
    """An error in OpenAI's layout."""
    body = {"error": {"message": message, "type": code, "param": param, "code": code}}
    return Fault(status, body, headers or {})


def completion(answers, version="scripted-1", prompt="") -> dict[str, Any]:
    """The body of a successful response. A word counts as a token."""
    answers = [a if isinstance(a, Answer) else Answer(a) for a in answers]
    written = sum(len(str(answer.content or "").split()) for answer in answers)
    read = len(prompt.split())
    return {
        "id": "chatcmpl-scripted",
        "object": "chat.completion",
        "created": 1_700_000_000,
        "model": answers[0].version or version,
        "choices": [
            {
                "index": index,
                "finish_reason": answer.finish,
                "message": {
                    "role": "assistant",
                    "content": answer.content,
                    "refusal": answer.refusal,
                    "tool_calls": [
                        {"type": "function", "function": {"name": name, "arguments": json.dumps(a)}}
                        for name, a in answer.calls.items()
                    ],
                },
            }
            for index, answer in enumerate(answers)
        ],
        "usage": {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
        },
    }


def response(answer, version="scripted-1", prompt="") -> dict[str, Any]:
    """The same from the Responses API."""
    chat = completion([answer], version, prompt)
    said, usage = chat["choices"][0]["message"], chat["usage"]
    parts = [{"type": "output_text", "text": said["content"], "annotations": []}]
    if said["refusal"]:
        parts = [{"type": "refusal", "refusal": said["refusal"]}]
    message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
    output = [{"type": "reasoning", "id": "rs_1", "summary": []}]
    output += [message | {"content": parts}] * bool(said["content"] or said["refusal"])
    output += [
        {"type": "function_call", "id": f"fc_{at}", "call_id": f"call_{at}", **call["function"]}
        for at, call in enumerate(said["tool_calls"])
    ]
    return {
        "id": "resp_scripted",
        "object": "response",
        "created_at": chat["created"],
        "model": chat["model"],
        "status": "completed",
        "error": None,
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": usage["prompt_tokens"],
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": usage["completion_tokens"],
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": usage["total_tokens"],
        },
    }


def free_port() -> int:
    """A loopback port on which nothing listens."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Endpoint:
    """`script` is a fixed reply, or a function from a Request to a str, an Answer or a Fault.

    Without `supports_n` the server ignores `n`, so each sample costs one request. `requests`
    holds what was received, `answered` counts the choices sent back, and `peak` is the most
    requests that were open at once. `script`, `latency` and `version` may be changed at any time.
    """

    def __init__(
        self,
        script: str | Callable[[Request], Any] = TRIAGE_REPLY,
        *,
        supports_n: bool = False,
        latency: float = 0.0,
        version: str = "scripted-1",
        record: bool = True,
        port: int = 0,
    ):
        self.script, self.supports_n, self.latency = script, supports_n, latency
        self.version, self.record, self.port = version, record, port
        self.requests: list[Request] = []
        self.received = self.answered = self.open = self.peak = 0
        self._failure: Exception | None = None
        self._thread: threading.Thread | None = None

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/v1"

    @property
    def api_url(self) -> str:
        return f"http://127.0.0.1:{self.port}/api/draft"

    def _settings(self, settings):
        return {"name": "scripted", "model": "scripted", "base_url": self.url} | settings

    def config(self, **settings) -> ModelConfig:
        return ModelConfig(**self._settings(settings))

    def api_config(self, **settings) -> ModelConfig:
        """This server as a JSON API that is not OpenAI's."""
        usual = {"name": "vendor", "provider": "http", "url": self.api_url, "reply": "data.draft"}
        return ModelConfig(**usual | {"body": {"message": "{prompt}"}} | settings)

    def toml(self, table="[[models]]", **settings) -> str:
        """This server as a table of an audit file, such as `[judge]`."""
        lines = [f"{key} = {json.dumps(value)}" for key, value in self._settings(settings).items()]
        return "\n".join(["", table, *lines, ""])

    def start(self) -> "Endpoint":
        """Start, or start again on the same port after `stop`."""
        listener = socket.create_server(("127.0.0.1", self.port), backlog=1024)
        self.port = listener.getsockname()[1]
        ready = threading.Event()
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._serve(listener, ready)), daemon=True
        )
        self._thread.start()
        assert ready.wait(30), "the scripted endpoint did not start"
        return self

    def stop(self) -> None:
        if self._thread:
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._thread.join(30)
            self._thread = None

    def __enter__(self) -> "Endpoint":
        return self.start()

    def __exit__(self, *_) -> None:
        self.stop()
        if self._failure:
            raise AssertionError("the endpoint's script raised") from self._failure

    async def _serve(self, listener, ready):
        self._loop, self._stopping = asyncio.get_running_loop(), asyncio.Event()
        server = web.Server(self._handle, access_log=None, handler_cancellation=True)
        runner = web.ServerRunner(server, shutdown_timeout=0.01)
        await runner.setup()
        await web.SockSite(runner, listener, backlog=1024).start()
        ready.set()
        await self._stopping.wait()
        await runner.cleanup()

    async def _handle(self, http):
        known = http.path.endswith(("/chat/completions", "/responses")) or http.path.startswith(
            "/api/"
        )
        if http.method != "POST" or not known:
            return web.json_response({"error": {"message": "No such route."}}, status=404)
        headers = {name.lower(): value for name, value in http.headers.items()}
        body = json.loads(await http.content.read())
        request = Request(body, headers, http.path_qs, self.received)
        self.received += 1
        if self.record:
            self.requests.append(request)
        self.open += 1
        self.peak = max(self.peak, self.open)
        try:
            if self.latency:
                await asyncio.sleep(self.latency)
            outcome = await self._outcome(request)
        except Exception as failure:
            self._failure = failure
            outcome = error(401, f"The endpoint's script raised {failure!r}.")
        finally:
            self.open -= 1
        if outcome.status == 0:
            http.transport.abort()
            return web.Response()
        common = {"status": outcome.status, "headers": outcome.headers}
        if isinstance(outcome.body, str):
            return web.Response(text=outcome.body, content_type="text/html", **common)
        return web.json_response(outcome.body, **common)

    async def _outcome(self, request) -> Fault:
        answers = []
        for choice in range(request.body.get("n", 1) if self.supports_n else 1):
            answer = self.script
            if callable(answer):
                answer = answer(replace(request, choice=choice))
            if inspect.isawaitable(answer):
                answer = await answer
            if isinstance(answer, Fault):
                return answer
            answers.append(answer)
        self.answered += len(answers)
        if request.path.startswith("/api/"):
            return Fault(200, {"data": {"draft": answers[0]}})
        if "input" in request.body:
            return Fault(200, response(answers[0], self.version, request.user))
        read = " ".join(message["content"] or "" for message in request.body["messages"])
        return Fault(200, completion(answers, self.version, read))
