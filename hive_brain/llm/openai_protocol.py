"""Chat Completions, as OpenAI, OpenRouter, Ollama and llama.cpp speak it."""

from typing import Any

import openai
from openai.types import CompletionUsage

from hive_brain.core.prices import Tokens
from hive_brain.llm.chat import Chat, Message, Reply, ToolCall
from hive_brain.llm.model import Model
from hive_brain.llm.transport import connection


def send(model: Model, chat: Chat, seconds: float) -> Reply:
    with connection(model, openai.APIError) as http:
        client = openai.OpenAI(
            api_key=model.key(), base_url=model.provider.url, max_retries=0, http_client=http
        )
        completion = client.chat.completions.create(**_request(model, chat), timeout=seconds)
        choice = completion.choices[0]
        calls = tuple(
            # Some local servers give their calls no id.
            ToolCall(call.id or f"call_{number}", call.function.name, call.function.arguments)
            for number, call in enumerate(choice.message.tool_calls or ())
        )
        cost = getattr(completion.usage, "cost", None)  # OpenRouter's addition.
        return Reply(
            completion.id,
            Message("assistant", choice.message.content or "", calls),
            is_cut=choice.finish_reason == "length",
            tokens=_tokens(completion.usage),
            cost=cost if isinstance(cost, int | float) else None,
        )


def _request(model: Model, chat: Chat) -> dict[str, Any]:
    # OpenAI's reasoning models refuse the older name; Ollama ignores the newer one.
    is_openai = model.host.endswith((".openai.com", ".azure.com"))
    system = [{"role": "system", "content": chat.system}] if chat.system else []
    request: dict[str, Any] = {
        "model": model.name,
        "messages": [*system, *map(_message, chat.messages)],
        "max_completion_tokens" if is_openai else "max_tokens": chat.max_tokens,
    }
    if chat.tools:
        request["tools"] = [
            {
                "type": "function",
                "function": {"name": t.name, "description": t.description, "parameters": t.schema},
            }
            for t in chat.tools
        ]
    if chat.reasoning:
        request["reasoning_effort"] = chat.reasoning
    return request


def _message(message: Message) -> dict[str, Any]:
    fields: dict[str, Any] = {"role": message.role, "content": message.text}
    if message.role == "tool":
        fields["tool_call_id"] = message.call_id
    if message.calls:
        fields["tool_calls"] = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for c in message.calls
        ]
    return fields


def _tokens(usage: CompletionUsage | None) -> Tokens | None:
    # No prompt has no tokens: zeros are a server's way of not counting.
    if not usage or not usage.prompt_tokens or usage.completion_tokens is None:
        return None
    details = usage.prompt_tokens_details
    cached, written = (details.cached_tokens, details.cache_write_tokens) if details else (0, 0)
    return Tokens(usage.prompt_tokens, usage.completion_tokens, cached or 0, written or 0)
