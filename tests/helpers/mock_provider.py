"""A local server that speaks OpenAI's and Anthropic's protocols, and replies as it is told.

with MockProvider("first answer", Says(status=429), "second answer") as provider:
    vault.configure(provider.settings())
"""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Says:
    text: str = ""
    # Pairs of a tool's name and its arguments.
    calls: list = field(default_factory=list)
    is_cut: bool = False
    # Input, of which cached, and output. None leaves the usage out.
    tokens: tuple | None = (100, 40, 10)
    cost: float | None = None
    thinking: str | None = None
    status: int = 200
    retry_after: str = "0"
    hangs: bool = False
    breaks_off: bool = False
    # Sent in place of a proper reply.
    body: bytes | None = None


def calls(name, **arguments):
    return Says(calls=[(name, arguments)])


class MockProvider(ThreadingHTTPServer):
    """A reply is a text, a `Says`, or a function from the request to either. The last repeats."""

    def __init__(self, *replies):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies = list(replies)
        self.requests = []
        self.headers = []
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def settings(self, protocol="openai", more="", name="mock"):
        """For `Vault.configure`. A token costs a millionth of a dollar going in, and two out."""
        return f"""
            [providers.{name}]
            url = "{self.url}"
            protocol = "{protocol}"
            model = "small"
            strong_model = "large"
            models.small.price = {{input = 1, cached = 0.5, output = 2}}
            models.large = {{takes_reasoning = true, price = {{input = 10, output = 20}}}}
            {more}
        """

    def next_reply(self, request):
        self.requests.append(request)
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        reply = reply(request) if callable(reply) else reply
        return Says(reply) if isinstance(reply, str) else reply


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.headers.append(self.headers)
        says = self.server.next_reply(request)
        if says.hangs:
            self.server.closing.wait()
            return
        shape = {"/v1/chat/completions": _completion, "/v1/messages": _message}[self.path]
        reply = shape(says, len(self.server.requests)) | {"model": request["model"]}
        if says.status != 200:
            reply = {"type": "error", "error": {"type": "api_error", "message": says.text}}
        body = says.body or json.dumps(reply).encode()
        self.send_response(says.status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Retry-After", says.retry_after)
        self.end_headers()
        self.wfile.write(body[:20] if says.breaks_off else body)

    def log_message(self, *_):
        pass


def _completion(says, number):
    message = {"role": "assistant", "content": says.text or None}
    for position, (name, arguments) in enumerate(says.calls):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        call = {"type": "function", "function": {"name": name, "arguments": text}}
        message.setdefault("tool_calls", []).append(call | {"id": f"call_{number}_{position}"})
    reason = "length" if says.is_cut else "tool_calls" if says.calls else "stop"
    choice = {"index": 0, "message": message, "finish_reason": reason}
    reply = {"id": f"reply-{number}", "object": "chat.completion", "choices": [choice]}
    if says.tokens:
        given, cached, made = says.tokens
        reply["usage"] = {
            "prompt_tokens": given,
            "completion_tokens": made,
            "total_tokens": given + made,
            "prompt_tokens_details": {"cached_tokens": cached},
        } | ({} if says.cost is None else {"cost": says.cost})
    return reply


def _message(says, number):
    thought = {"type": "thinking", "thinking": says.thinking, "signature": "signed"}
    content = [thought] if says.thinking else []
    content += [{"type": "text", "text": says.text}] if says.text else []
    content += [
        {"type": "tool_use", "id": f"toolu_{number}_{position}", "name": name, "input": arguments}
        for position, (name, arguments) in enumerate(says.calls)
    ]
    reason = "max_tokens" if says.is_cut else "tool_use" if says.calls else "end_turn"
    reply = {"id": f"reply-{number}", "type": "message", "role": "assistant", "content": content}
    if says.tokens:
        given, cached, made = says.tokens
        reply["usage"] = {
            "input_tokens": given - cached,
            "cache_read_input_tokens": cached,
            "cache_creation_input_tokens": 0,
            "output_tokens": made,
        }
    return reply | {"stop_reason": reason}
