"""The named rules that every write and command must pass. Only the workflow sets them."""

from collections.abc import Sequence
from pathlib import Path

from pathspec import GitIgnoreSpec

from hive_aeon.agent import commands
from hive_aeon.agent.task import BlockedError, PathGuard, Task

_COMMAND_GUARDS = {
    "no-force-push": commands.is_force_push,
    "no-destructive-shell": commands.is_destructive,
}
# Git runs what its hooks and settings say.
_ALWAYS_PROTECTED = ".git"


class Guards:
    def __init__(self, task: Task, root: Path) -> None:
        self._root = root
        self._command_guards = {
            name: forbids
            for name, forbids in _COMMAND_GUARDS.items()
            if name in task.guards or name not in task.without_guards
        }
        guards = [guard for guard in task.guards if isinstance(guard, PathGuard)]
        allowed = [g.restrict_writes_to for g in guards if g.restrict_writes_to is not None]
        self._allowed = GitIgnoreSpec.from_lines(_patterns(allowed)) if allowed else None
        protected = _patterns([*(g.protect_path or () for g in guards), _ALWAYS_PROTECTED])
        # On a disk that ignores case, another spelling is the same file.
        self._protected = GitIgnoreSpec.from_lines(map(str.casefold, protected))

    def check_write(self, file: Path) -> None:
        """Raise BlockedError if a file, with its links resolved, may not be changed."""
        is_inside = file.is_relative_to(self._root)
        name = str(file.relative_to(self._root) if is_inside else file) + "/" * file.is_dir()
        if is_inside and self._protected.match_file(name.casefold()):
            raise BlockedError(f"protect-path forbids changing {name}")
        if self._allowed is not None and not (is_inside and self._allowed.match_file(name)):
            raise BlockedError(f"restrict-writes-to forbids changing {name}")

    def check_command(self, words: Sequence[str]) -> None:
        """Raise BlockedError if a guard forbids anything that this command may run or write."""
        for command in commands.simple_commands(words):
            for name, forbids in self._command_guards.items():
                if forbids(command):
                    raise BlockedError(f"{name} forbids `{' '.join(command)}`")
            for path in commands.written_paths(command):
                self.check_write((self._root / path).resolve())


def _patterns(groups: Sequence[str | tuple[str, ...]]) -> list[str]:
    patterns = (p for group in groups for p in ([group] if isinstance(group, str) else group))
    # People write `./src`, which as a pattern would match nothing.
    return [pattern[1:] if pattern.startswith("./") else pattern for pattern in patterns]
