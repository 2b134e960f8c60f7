"""A local model for real coding agents. It streams in each one's protocol, and follows a script.

with StreamingModel([("Write", {"file_path": "a.py", "content": ""})]) as model: ...
"""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

DONE = "All done."


class StreamingModel(ThreadingHTTPServer):
    """Makes the tool calls one after another, the last again until it is sent the text `until`.

    Then it says `reply`.
    """

    def __init__(self, calls, until="", reply=DONE):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.calls = calls
        self.until = until
        self.reply = reply
        # A call to make once, with the claim that the context is full, so that the agent compacts.
        self.overflowing_call = None
        self.url = f"http://127.0.0.1:{self.server_port}"
        # The bodies of the requests that offer tools; agents make others for titles and routing.
        self.turns = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def next_call(self, body):
        if not json.loads(body).get("tools"):
            return None
        self.turns.append(body)
        made = len(set(re.findall(r"call_mock_\d+", body))) or body.count('"functionResponse"')
        if made >= len(self.calls):
            if self.until in body or made > 20:
                return None
            time.sleep(1)  # Some agents do not wait for their MCP servers to start.
        return f"call_mock_{made}", *self.calls[: made + 1][-1]


class _Reply(NamedTuple):
    id: str
    text: str
    tokens: int


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace")
        path = self.path.partition("?")[0]
        if path.endswith(":generateContent"):  # Gemini's request for a summary.
            [whole] = _generate_content(None, _Reply("summary", DONE, 100), {})
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(whole).encode())
            return
        protocol = next((stream for end, stream in _PROTOCOLS.items() if path.endswith(end)), None)
        if not protocol:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        call = self.server.next_call(body)
        request, model = json.loads(body), self.server
        # A title or a summary never repeats the reply, so that tests can tell where that came from.
        text = model.reply if request.get("tools") else DONE
        if "## Next Move" in body:  # OpenCode 2 checks a summary against its template.
            text = "## Objective\n- Work\n\n## Work State\n- Begun\n\n## Next Move\n1. Go on"
        reply = _Reply(f"reply_{len(model.turns)}", text, 100)
        if request.get("tools") and model.overflowing_call:
            call, model.overflowing_call = ("call_full", *model.overflowing_call), None
            reply = reply._replace(tokens=900_000)
        for event in protocol(call, reply, request):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if protocol is _chat_completions:
            self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *_):
        pass


def _messages(call, reply, request):
    usage = {"input_tokens": reply.tokens - 40, "cache_read_input_tokens": 40, "output_tokens": 1}
    message = {"id": reply.id, "type": "message", "role": "assistant", "model": request["model"]}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}
    if call:
        block = {"type": "tool_use", "id": call[0], "name": call[1], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[2])}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 10}}
    yield {"type": "message_stop"}


def _responses(call, reply, request):
    text = [{"type": "output_text", "text": reply.text}]
    item = {"type": "message", "role": "assistant", "content": text}
    if call and isinstance(call[2], str):
        item = {"type": "custom_tool_call", "call_id": call[0], "name": call[1], "input": call[2]}
    elif call:
        namespace, name = call[1].split(".")
        item = {"type": "function_call", "call_id": call[0], "namespace": namespace, "name": name}
        item["arguments"] = json.dumps(call[2])
    usage = {"input_tokens": reply.tokens, "output_tokens": 10, "total_tokens": reply.tokens + 10}
    usage |= {"input_tokens_details": {"cached_tokens": 40}}
    yield {"type": "response.created", "response": {"id": reply.id}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": reply.id, "usage": usage}}


def _chat_completions(call, reply, request):
    delta = {"role": "assistant", "content": reply.text}
    if call:
        function = {"name": call[1], "arguments": json.dumps(call[2])}
        tool_call = {"index": 0, "id": call[0], "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [tool_call]}
    chunk = {"id": reply.id, "object": "chat.completion.chunk", "model": request["model"]}
    usage = {
        "prompt_tokens": reply.tokens,
        "completion_tokens": 10,
        "total_tokens": reply.tokens + 10,
    }
    usage |= {"prompt_tokens_details": {"cached_tokens": 40}}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}
    yield chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield chunk | {"choices": [end], "usage": usage}


def _generate_content(call, reply, request):
    part = {"functionCall": {"name": call[1], "args": call[2]}} if call else {"text": reply.text}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {
        "promptTokenCount": reply.tokens,
        "candidatesTokenCount": 10,
        "totalTokenCount": reply.tokens + 10,
    }
    yield {"candidates": [candidate], "usageMetadata": usage | {"cachedContentTokenCount": 40}}


_PROTOCOLS = {
    "/messages": _messages,
    "/responses": _responses,
    "/chat/completions": _chat_completions,
    ":streamGenerateContent": _generate_content,
}
