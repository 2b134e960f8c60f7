"""Turns the rules among what people said into pending lessons."""

import hashlib
import json
import logging
import time
from collections.abc import Iterable

from msgspec import Struct

from hive_brain.core.database import AMONG
from hive_brain.core.secrets import without_private
from hive_brain.corrections.classify import verdicts
from hive_brain.corrections.requests import Remarks, Verdict
from hive_brain.hive import Hive
from hive_brain.language.own_words import own_sentences
from hive_brain.rules.propose import Proposed, ProposeRequest, propose

_KEPT_SECONDS = 90 * 86400


class Learned(Struct):
    verdict: Verdict
    lessons: list[Proposed]


def learn(hive: Hive, request: Remarks, use_model: bool = True) -> list[Learned]:
    """Classify what a person said, and propose the rules in it as pending lessons.

    A text is left out once its conversation has settled it: it gave a rule, or the model has seen
    it. So the model gets to look at a prompt in which the hook found nothing by its wording.
    """
    texts = {_digest(request.conversation, t): t for t in map(without_private, request.texts)}
    if request.conversation:
        texts = {key: text for key, text in texts.items() if not _is_settled(hive, key)}
    found = verdicts(hive, list(texts.values()), use_model=use_model)
    for notice in {verdict.notice for verdict in found if verdict.notice and hive.is_daemon}:
        logging.getLogger(__name__).warning(notice)
    learned = []
    for (digest, text), verdict in zip(texts.items(), found, strict=True):
        settles = request.conversation and (verdict.rules or verdict.by == "model")
        if settles and not _settle(hive, digest):
            continue
        try:
            lessons = [_propose(hive, request, text, rule, verdict) for rule in verdict.rules]
        except Exception:
            hive.state.execute("DELETE FROM remarks WHERE digest = ?", digest)
            raise
        learned.append(Learned(verdict, lessons))
    return learned


def forget_remarks(hive: Hive, conversation: str, texts: Iterable[str]) -> None:
    """Delete the record that a conversation had these texts."""
    digests = json.dumps([_digest(conversation, text) for text in texts])
    hive.state.execute(f"DELETE FROM remarks WHERE digest {AMONG}", digests)


def _propose(hive: Hive, remarks: Remarks, text: str, rule: str, verdict: Verdict) -> Proposed:
    request = ProposeRequest(
        rule,
        cwd=remarks.cwd,
        file=remarks.file,
        said_by=remarks.said_by,
        words=" ".join(own_sentences(text)) if verdict.by == "model" else None,
        agent=remarks.agent,
        source=remarks.source,
    )
    return propose(hive, request)


def _digest(conversation: str, text: str) -> str:
    """Identify a text by the person's own words: a transcript wraps it in more than a hook does."""
    words = " ".join(own_sentences(text)).split()
    return hashlib.sha256(repr((conversation, words)).encode()).hexdigest()[:32]


def _is_settled(hive: Hive, digest: str) -> bool:
    return bool(hive.state.value("SELECT 1 FROM remarks WHERE digest = ?", digest))


def _settle(hive: Hive, digest: str) -> bool:
    """Record that a text has been dealt with. False if another process was first."""
    now = time.time()
    with hive.state.transaction() as state:
        state.execute("DELETE FROM remarks WHERE heard < ?", (now - _KEPT_SECONDS,))
        return bool(
            state.execute("INSERT OR IGNORE INTO remarks VALUES (?, ?)", (digest, now)).rowcount
        )
