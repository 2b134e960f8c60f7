"""Makes one step's calls to models, and adds up what they used."""

import threading
from concurrent.futures import Future
from typing import Any

from hive_aeon.workflows.step import Context
from hive_brain.llm.ask import complete
from hive_brain.llm.chat import Chat, Reply
from hive_brain.llm.model import Model


class Meter:
    """Calls models for a step. As text, it is the tokens and cost so far."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._replies: list[Reply] = []

    def complete(self, model: Model, chat: Chat) -> Reply:
        """Call a model, on a thread of its own so that a slow provider cannot hold up a stop."""
        context, reply = self._context, Future[Reply]()

        def call() -> None:
            try:
                run, deadline = context.run_id, context.deadline
                reply.set_result(complete(context.hive, model, chat, run=run, deadline=deadline))
            except Exception as error:
                reply.set_exception(error)

        context.check()
        threading.Thread(target=call, name="model-call", daemon=True).start()
        context.wait_until(reply.done)
        self._replies.append(reply.result())
        return self._replies[-1]

    def totals(self) -> dict[str, Any]:
        """The tokens and cost that the providers reported."""
        counts = [reply.tokens for reply in self._replies if reply.tokens]
        return {
            "input_tokens": sum(tokens.input for tokens in counts),
            "cached_tokens": sum(tokens.cached for tokens in counts),
            "output_tokens": sum(tokens.output for tokens in counts),
            "cost": sum(reply.cost or 0 for reply in self._replies),
            "unreported_calls": len(self._replies) - len(counts),
        }

    def __str__(self) -> str:
        totals = self.totals()
        used = "{input_tokens:,} tokens in ({cached_tokens:,} cached), {output_tokens:,} out"
        missing = ", calls with no reported usage: {unreported_calls}"
        template = used + ", ${cost:.4f}" + (missing if totals["unreported_calls"] else "")
        return template.format(**totals)
