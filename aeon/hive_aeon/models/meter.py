"""Makes one step's calls to models, and adds up what they used."""

from typing import Any

from hive_aeon.steps.kind import Context
from hive_brain.llm.ask import complete
from hive_brain.llm.chat import Chat, Reply
from hive_brain.llm.model import Model


class Meter:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._replies: list[Reply] = []

    def complete(self, model: Model, chat: Chat) -> Reply:
        context = self._context
        reply = complete(context.hive, model, chat, run=context.run_id, deadline=context.deadline)
        self._replies.append(reply)
        return reply

    def totals(self) -> dict[str, Any]:
        """Of what was reported."""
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
