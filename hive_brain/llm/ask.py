"""Calls a model. Every call is made here, so every call is budgeted and recorded."""

import math
import time
from importlib import import_module

import msgspec

from hive_brain.core.prices import Tokens
from hive_brain.hive import Hive
from hive_brain.llm.chat import Chat, DeclinedError, Message, ModelError, ModelTimeoutError, Reply
from hive_brain.llm.ledger import Ledger
from hive_brain.llm.model import Model, choose_model, without_secrets

_LONGEST_WAIT_SECONDS = 60
# What a provider adds to a request that has tools, to explain them.
_TOOL_PREAMBLE_TOKENS = 1000


def has_model(hive: Hive) -> bool:
    return bool(hive.settings.providers)


def ask(
    hive: Hive, system: str, prompt: str, *, run: str | None = None, max_tokens: int = 1024
) -> str:
    """The default model's whole answer, or a ModelError. Calls of one `run` share its budget."""
    model = choose_model(hive.settings)
    reply = complete(hive, model, question(hive, system, prompt, max_tokens), run=run)
    return whole_text(hive, model, reply)


def question(hive: Hive, system: str, prompt: str, max_tokens: int) -> Chat:
    """A chat of one message, with no credential in it."""
    system, prompt = (without_secrets(hive.settings, text) for text in (system, prompt))
    return Chat(system, [Message("user", prompt)], max_tokens)


def whole_text(hive: Hive, model: Model, reply: Reply) -> str:
    """A reply's text with no credential in it. Raises ModelError if it is cut or empty."""
    if reply.is_cut:
        raise ModelError(f"the answer of {model} was cut at its token limit: raise max_tokens")
    if not (text := reply.message.text.strip()):
        raise ModelError(f"{model} answered with no text: try again, or use another model")
    return without_secrets(hive.settings, text)


def complete(
    hive: Hive, model: Model, chat: Chat, *, run: str | None, deadline: float = math.inf
) -> Reply:
    """One reply, by `deadline` on `time.monotonic`. Only what was declined is tried again."""
    if not model.traits.takes_reasoning:
        chat = msgspec.structs.replace(chat, reasoning=None)
    model.key()  # Without it, reserve nothing.
    attempt = 0
    while True:
        try:
            return _call(hive, model, chat, run, deadline)
        except DeclinedError as error:
            wait = 2.0**attempt if error.wait is None else error.wait
            has_time = wait <= min(deadline - time.monotonic(), _LONGEST_WAIT_SECONDS)
            if not (error.is_temporary and has_time and attempt < model.provider.retries):
                raise ModelError(without_secrets(hive.settings, str(error))) from None
        time.sleep(wait)
        attempt += 1


def worst_cost(model: Model, chat: Chat) -> float:
    """The most that a call can cost. No tokenizer makes more tokens than there are bytes."""
    size = len(msgspec.json.encode(chat)) + (_TOOL_PREAMBLE_TOKENS if chat.tools else 0)
    return max(model.cost_of(Tokens(size, chat.max_tokens, cache_written=n)) for n in (0, size))


def _call(hive: Hive, model: Model, chat: Chat, run: str | None, deadline: float) -> Reply:
    # Each client library takes about a second to import.
    protocol = import_module(f"hive_brain.llm.{model.provider.protocol}_protocol")
    if (seconds := min(model.provider.timeout_seconds, deadline - time.monotonic())) <= 0:
        raise ModelTimeoutError(f"no time was left to call {model}: allow it longer")
    ledger = Ledger(hive.state, hive.settings.budget)
    entry = ledger.reserve(model, run, worst_cost(model, chat))
    started = time.monotonic()
    try:
        reply: Reply = protocol.send(model, chat, seconds)
    except DeclinedError:
        ledger.release(entry)
        raise
    reply.seconds = time.monotonic() - started
    if reply.cost is None and reply.tokens:
        reply.cost = model.cost_of(reply.tokens)
    ledger.settle(entry, reply)
    return reply
