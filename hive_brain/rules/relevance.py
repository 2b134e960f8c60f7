"""Which rules a task or an edit needs."""

import re
from itertools import accumulate

import numpy as np

from hive_brain.hive import Hive
from hive_brain.lessons.model import Lesson
from hive_brain.notes.model import LESSON_TYPE
from hive_brain.recall.requests import MAX_QUERY_CHARACTERS, Question
from hive_brain.recall.search import search

# A rule is one line, and to miss it costs more than to read a dozen others.
_CHARACTERS_FOR_TASK = 2000
_CHARACTERS_FOR_EDIT = 1000
_CANDIDATES = 64
# Lower than for recall: a task seldom names the subject of the rule that it needs.
_NEAR_ENOUGH = 0.2
_MOST_WORDS = 40
_WORD_IN_CODE = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")


def lessons_for_task(
    hive: Hive, lessons: list[Lesson], task: str, room: int = _CHARACTERS_FOR_TASK
) -> list[Lesson]:
    """Those of the lessons that bear on a prompt, the most relevant first."""
    by_path = {lesson.path: lesson for lesson in lessons}
    question = Question(q=task[:MAX_QUERY_CHARACTERS], type=(LESSON_TYPE,), scope="full-vault")
    if not lessons or not (found := search(hive, question, _CANDIDATES).found):
        return []
    ranking = found.ranking
    signals = ranking.signals.note
    bears = (signals["note words"] > 0) | (signals.get("note meaning", 0) >= _NEAR_ENOUGH)
    best = (n for n in np.argsort(-ranking.note_scores, kind="stable") if bears[n])
    paths = (ranking.pool.notes[n].note.path for n in best)
    ranked = [by_path[path] for path in paths if path in by_path]
    sizes = accumulate(len(lesson.text) for lesson in ranked)
    return [lesson for lesson, size in zip(ranked, sizes, strict=True) if size <= room]


def lessons_for_edit(hive: Hive, lessons: list[Lesson], path: str, code: str) -> list[Lesson]:
    """Those of the lessons that bear on the code that an agent writes.

    Code names what a prompt leaves unsaid: "convert the video" becomes `subprocess.run`.
    """
    words = dict.fromkeys(_WORD_IN_CODE.findall(f"{path} {code}"[:MAX_QUERY_CHARACTERS]))
    text = " ".join(list(words)[:_MOST_WORDS]).lower()
    return lessons_for_task(hive, lessons, text, _CHARACTERS_FOR_EDIT) if text else []
