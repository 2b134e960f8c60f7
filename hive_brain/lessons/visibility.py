"""Keeps lessons that are not in force from agents, whichever way they look for notes."""

from hive_brain.hive import Hive
from hive_brain.index.entry import key_of
from hive_brain.index.stores import lesson_notes


def withheld(hive: Hive, cwd: str | None) -> set[int]:
    """The notes of lessons that are not in force in this folder, or with None anywhere."""
    if not (notes := lesson_notes(hive.stores)):
        return set()
    from hive_brain.lessons.book import Book  # Not loaded in a vault with no lessons.

    return notes.keys() - Book.of(hive).sound_notes(cwd)


def readable_text(hive: Hive, path: str, text: str) -> str | None:
    """What an agent may see of a file: of a lesson only the signed text, and None without one."""
    from hive_brain.lessons.book import Book
    from hive_brain.notes.lesson import is_lesson_file  # Recall does not wait for the parser.

    if not is_lesson_file(text) and key_of(path) not in lesson_notes(hive.stores):
        return text
    book = Book.of(hive)
    is_sound = key_of(path) in book.sound_notes(None)
    return next((each.text for each in book.lessons if is_sound and each.path == path), None)
