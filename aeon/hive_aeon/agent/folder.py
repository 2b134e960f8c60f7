"""The files that an agent may reach, and what it has seen of them."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from pathspec import GitIgnoreSpec

from hive_aeon.agent.guards import Guards
from hive_aeon.agent.task import BlockedError, Task, ToolError
from hive_brain.core.errors import HiveError
from hive_brain.core.secrets import mask_new_lines
from hive_brain.lessons.book import Book
from hive_brain.lessons.model import IN_FORCE, Lesson
from hive_brain.notes.model import stem_of
from hive_brain.projects.files import files_under
from hive_brain.recall.read_note import readable_exclusions, shown_to_agents
from hive_brain.service.project_writer import read_text, writer_for
from hive_brain.vault.files import UnreadableError
from hive_brain.vault.writer import Snapshot, Written

if TYPE_CHECKING:
    from hive_aeon.workflows.step import Context

_PRIVATE = GitIgnoreSpec.from_lines([".env", ".env.*", "!.env.example", ".ssh", ".aws", ".netrc"])


class Folder:
    def __init__(self, context: "Context", task: Task) -> None:
        self._context = context
        self._vault = Path(context.hive.dirs.vault)
        named = Path(task.folder).expanduser()
        self.root = (self._vault / named).resolve()
        if not named.is_absolute() and not self.root.is_relative_to(self._vault):
            raise HiveError(f"{task.folder} leaves the vault: name the folder by its full path")
        if not self.root.is_dir():
            raise HiveError(f"{self.root} is not a folder: create it, or correct `folder`")
        self.guards = Guards(task, self.root)
        self.changed: list[str] = []
        self._seen: dict[Path, str] = {}

    def locate(self, path: str) -> Path:
        """Where a path really leads, if the agent may go there."""
        file = (self.root / path).resolve()
        if not file.is_relative_to(self.root):
            raise BlockedError(f"{path} is outside the folder")
        is_state = file.is_relative_to(self._context.hive.dirs.home)
        if is_state or _PRIVATE.match_file(self.name_of(file).casefold()):
            raise BlockedError(f"{path} may hold credentials, and is out of reach")
        return file

    def name_of(self, file: Path) -> str:
        """A file's path from the agent's folder."""
        return str(file.relative_to(self.root))

    def peek(self, path: str) -> str:
        """A file's text, which does not count as the agent having read it."""
        try:
            text = read_text(str(file := self.locate(path)))
        except UnreadableError as error:
            raise ToolError(f"{path}: {error}") from error
        if not file.is_relative_to(self._vault):
            return text
        return shown_to_agents(self._context.hive, str(file.relative_to(self._vault)), text)

    def read(self, path: str) -> str:
        """A file's text. From now on the agent may change the file."""
        if self._exclusion_test()(file := self.locate(path)):
            raise ToolError(f"{path} is excluded from what agents may read")
        text = self._seen[file] = self.peek(path)
        return text

    def as_read(self, path: str) -> str:
        """The text of a file that is still as the agent last saw it."""
        if (seen := self._seen.get(self.locate(path))) is None:
            raise ToolError(f"read {path} before you change it")
        if self.peek(path) != seen:
            raise ToolError(f"{path} has changed since you read it: read it again")
        return seen

    def write(self, path: str, text: str) -> Written:
        """Create a file, or replace one that the agent has read, if the guards allow it."""
        file = self.locate(path)
        self.guards.check_write(file)
        name = str(file.relative_to(self._vault) if file.is_relative_to(self._vault) else file)
        writer = writer_for(self._context.hive, name)
        if writer.resolve(name) != name:  # The guards have not seen that name.
            raise ToolError(f"in the vault, that note is called {writer.resolve(name)}")
        old = self.as_read(path) if file.exists() or file in self._seen else None
        snapshot = None if old is None else Snapshot(name, old)
        written = writer.save(name, snapshot, text, self._context.act)
        self._seen[file] = mask_new_lines(text, old or "")[0]
        if written.outcome != "unchanged":
            self.changed.append(self.name_of(file))
        return written

    def files(self, path: str) -> Iterator[str]:
        """The files at or below a path, but for hidden ones and those that git ignores."""
        start, is_excluded = self.locate(path), self._exclusion_test()
        if not start.exists() or (start.is_file() and is_excluded(start)):
            raise ToolError(f"{path} does not exist")
        if start.is_file():
            yield self.name_of(start)
            return

        def skip(each: Path) -> bool:
            is_on_the_way = each.is_relative_to(start) or start.is_relative_to(each)
            return each.name.startswith(".") or not is_on_the_way

        # A lesson's file is named after its text.
        unlisted = {self._vault / lesson.path for lesson in self._withheld()}
        for file in files_under(self.root, skip):
            if file not in unlisted and not is_excluded(Path(os.path.realpath(file))):
                yield self.name_of(file)

    def without_lessons(self, output: str) -> str:
        """A program's output less the lessons that are not in force: it can read any file."""
        for lesson in self._withheld():
            for text in filter(None, (lesson.words, lesson.text, stem_of(lesson.path))):
                output = output.replace(text, "[a lesson that is not in force]")
        return output

    def _exclusion_test(self) -> Callable[[Path], bool]:
        """Tells the files that the vault's rules exclude, as those stand now."""
        vault = self._vault
        if not (self.root.is_relative_to(vault) or vault.is_relative_to(self.root)):
            return lambda _: False
        excludes = readable_exclusions(self._context.hive).excludes
        return lambda file: file.is_relative_to(vault) and excludes(str(file.relative_to(vault)))

    def _withheld(self) -> list[Lesson]:
        return [each for each in Book.of(self._context.hive).lessons if each.status not in IN_FORCE]
