"""Whom a lesson is for: `org`, `team`, `team:NAME`, `repo:PROJECT` or `person:NAME`."""

import os

from hive_brain.core.errors import UsageError
from hive_brain.notes.model import fold
from hive_brain.projects.names import canonical_project, find_project, repository_root, short_name

ORG, TEAM = "org", "team"
_KINDS = (ORG, TEAM, "repo", "person")


def normal_scope(text: str) -> str:
    """A scope in folded case, and without needless spaces."""
    kind, _, name = (part.strip() for part in fold(text).partition(":"))
    return f"{kind}:{' '.join(name.split())}" if name else kind


def is_scope(scope: str) -> bool:
    """Whether a `normal_scope` is well formed."""
    kind, _, name = scope.partition(":")
    return kind in _KINDS[1:] if name else kind in (ORG, TEAM)


def person_scope(name: str) -> str:
    """The scope of one person's own lessons."""
    return normal_scope(f"person:{name}")


def read_scope(text: str | None, cwd: str | None, person: str) -> str:
    """A scope as it is typed: `repo` means this one, and `person` means you."""
    # The name of a project without a remote means nothing on a teammate's machine.
    scope = normal_scope(text or ("repo" if find_project(cwd).has_remote else TEAM))
    if scope == "person":
        return person_scope(person)
    if scope == "repo":
        if not (scopes := repo_scopes(cwd)):
            raise UsageError("scope: there is no project folder here; write repo:NAME")
        return scopes[0]
    if not is_scope(scope):
        raise UsageError(f"scope: {text!r} is not org, team[:NAME], repo[:NAME] or person[:NAME]")
    return scope


def repo_scopes(cwd: str | None) -> list[str]:
    """The scopes that name the project here, the best first. With no remote, its folder does."""
    project = find_project(cwd)
    names = [*project.names, *project.short_names]
    if not project.has_remote:
        names.append(os.path.basename(repository_root(cwd) or cwd or ""))
    scopes = [normal_scope(f"repo:{name}") for name in names if name.strip()]
    return list(dict.fromkeys([*scopes, *map(canonical_scope, scopes)]))


def canonical_scope(scope: str) -> str:
    """The form in which a scope is looked up. What is signed keeps its own spelling."""
    kind, _, name = scope.partition(":")
    return f"repo:{canonical_project(name)}" if kind == "repo" and name else scope


def scope_includes(scope: str, other: str) -> bool:
    """Whether `scope` names `other`, as `repo:oak` does `repo:github.com/acme/oak`."""
    kind, _, name = other.partition(":")
    short = f"repo:{short_name(name)}" if kind == "repo" else other
    return scope == short or canonical_scope(scope) == canonical_scope(other)


def scopes_overlap(one: str, other: str) -> bool:
    """Whether one agent could be under both scopes."""
    (kind, _, name), (other_kind, _, other_name) = one.partition(":"), other.partition(":")
    if kind != other_kind or not name or not other_name:
        return True
    return scope_includes(one, other) or scope_includes(other, one)
