"""Anthropic's Messages."""

import json
from itertools import groupby
from typing import Any

import anthropic
from anthropic.types import Usage

from hive_brain.core.prices import Tokens
from hive_brain.llm.chat import Chat, Message, Reply, ToolCall
from hive_brain.llm.model import Model
from hive_brain.llm.transport import connection


def send(model: Model, chat: Chat, seconds: float) -> Reply:
    with connection(model, anthropic.APIError) as http:
        client = anthropic.Anthropic(
            api_key=model.key(),
            base_url=model.provider.url.rstrip("/").removesuffix("/v1"),  # The client adds it.
            max_retries=0,
            open_telemetry=False,
            http_client=http,
        )
        answer = client.messages.create(**_request(model, chat), timeout=seconds)
        blocks = answer.content
        message = Message(
            "assistant",
            "".join(block.text for block in blocks if block.type == "text"),
            tuple(
                ToolCall(b.id, b.name, json.dumps(b.input)) for b in blocks if b.type == "tool_use"
            ),
            thinking=tuple(block.to_dict() for block in blocks if block.type.endswith("thinking")),
        )
        is_cut = answer.stop_reason in ("max_tokens", "model_context_window_exceeded")
        return Reply(answer.id, message, is_cut, _tokens(answer.usage))


def _request(model: Model, chat: Chat) -> dict[str, Any]:
    # The results of one turn's calls must come in one message.
    turns = groupby(chat.messages, lambda m: "assistant" if m.role == "assistant" else "user")
    request: dict[str, Any] = {
        "model": model.name,
        "max_tokens": chat.max_tokens,
        "messages": [
            {"role": role, "content": [block for message in turn for block in _blocks(message)]}
            for role, turn in turns
        ],
    }
    if chat.system:
        request["system"] = chat.system
    if chat.tools:
        request["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
            for tool in chat.tools
        ]
        request["cache_control"] = {"type": "ephemeral"}  # The next turn starts with this one.
    if chat.reasoning:
        request["output_config"] = {"effort": chat.reasoning}
    return request


def _blocks(message: Message) -> list[dict[str, Any]]:
    if message.role == "tool":
        result = {"content": message.text, "is_error": message.is_error}
        return [{"type": "tool_result", "tool_use_id": message.call_id, **result}]
    text = [{"type": "text", "text": message.text}] if message.text.strip() else []
    calls = [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": json.loads(call.arguments)}
        for call in message.calls
    ]
    return [*message.thinking, *text, *calls]


def _tokens(usage: Usage | None) -> Tokens | None:
    if not usage or usage.input_tokens is None or usage.output_tokens is None:
        return None
    # Here `input_tokens` leaves out all that touched the cache.
    cached, written = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
    return Tokens(usage.input_tokens + cached + written, usage.output_tokens, cached, written)
