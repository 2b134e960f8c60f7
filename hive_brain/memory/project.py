"""A working folder's project: its git remote, which clones and worktrees share."""

import os
import re
import threading

from cachetools import TTLCache

_ADDRESS = re.compile(r"(?:[\w+]+://)?(?:[^/]*@)?(?P<host>[^/:@]+)(?::\d+(?=/))?[:/]+(?P<path>.+)")

_known: TTLCache[str, str] = TTLCache(256, ttl=10)
_caching = threading.Lock()


def project_of(folder: str | None) -> str | None:
    """Such as `github.com/acme/oak`, whichever protocol or login the remote's address has."""
    if not folder or not os.path.isabs(folder) or not (root := _repository_root(folder)):
        return None
    with _caching:
        project = _known.get(root)
    if not project and (project := _name(_remote_address(root))):
        with _caching:
            _known[root] = project
    return project or None


def _repository_root(folder: str) -> str | None:
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder


def _remote_address(root: str) -> str:
    import subprocess

    # The daemon may have been started from a git hook, whose variables name another repository.
    environment = {name: value for name, value in os.environ.items() if name[:4] != "GIT_"}
    command = ["git", "-C", root, "config", "--get-regexp", r"^remote\..*\.url$"]
    try:
        done = subprocess.run(command, capture_output=True, env=environment, timeout=2)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    lines = done.stdout.decode(errors="replace").splitlines()
    remotes = dict(line.partition(" ")[::2] for line in lines)
    return remotes.get("remote.origin.url") or next(iter(remotes.values()), "")


def _name(address: str) -> str:
    address = address.removeprefix("file://").rstrip("/").removesuffix(".git").rstrip("/")
    if address[:1] in "./" or not (match := _ADDRESS.fullmatch(address)):
        return address
    return f"{match['host']}/{match['path']}".lower()
