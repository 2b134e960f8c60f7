"""Reads a repository's remote, and gives all spellings of one address the same name."""

import os
import re
import threading
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote

from cachetools import TTLCache, cached

from hive_brain.core.git import git
from hive_brain.notes.model import fold

_ADDRESS = re.compile(r"(?:[\w+]+://)?(?:[^/]*@)?(?P<host>[^/:@]+)(?::\d+(?=/))?[:/]+(?P<path>.+)")
_SSH_HOST = re.compile(r"(?:[\w+]*ssh[\w+]*://|(?![\w+]+://))(?:[^/]*@)?(\w[\w.-]*)[:/]")
_PUBLIC_HOSTS = ("github.com", "gitlab.com", "bitbucket.org", "dev.azure.com", "codeberg.org")
# Applied in turn to `host/path`.
_RESPELLINGS = tuple(
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(/|\.git)+$", ""),
        (r"^(?:www|ssh|altssh)\.(?=[^/]+\.)", ""),  # SSH over port 443 has a host of its own.
        (r"^([^/]+)/~/", r"\1/"),
        # Azure DevOps
        (r"/_(?:git|ssh)/(?:_optimized/|_full/)?", "/_git/"),
        (r"^(?:dev\.azure|vs-ssh\.visualstudio)\.com/v3/(.+)/", r"dev.azure.com/\1/_git/"),
        (r"^(?!vs-ssh)([^./]+)\.visualstudio\.com/(?:defaultcollection/)?", r"dev.azure.com/\1/"),
        (r"^(dev\.azure\.com/[^/]+)/_git/([^/]+)$", r"\1/\2/_git/\2"),
        # Bitbucket Server has `scm` only over HTTP. On GitLab it would be a group.
        (r"^(?!gitlab\.)([^/]+)/(?:bitbucket/|stash/|git/)?scm/([^/]+/[^/]+)$", r"\1/\2"),
    )
)


class Remote(NamedTuple):
    written: str = ""
    # For a remote on a host: its names, the best first.
    names: tuple[str, ...] = ()
    # For an origin on this machine.
    folder: str = ""


def read_remote(git_dir: str) -> Remote:
    """The remote `origin`, or else the first."""
    wanted = r"^(remote\..*\.url|url\..*\.insteadof)$"
    try:
        listed = git(git_dir, "--git-dir=.", "config", "-z", "--get-regexp", wanted, check=False)
    except OSError:
        return Remote()
    settings = [entry.partition("\n")[::2] for entry in listed.split("\0")]
    urls = {key: value for key, value in settings if key.startswith("remote.")}
    if not (written := urls.get("remote.origin.url") or next(iter(urls.values()), "")):
        return Remote()
    address = _rewritten(written, settings)
    # A public host names the project even where it is redirected, as to a mirror.
    if _is_public(written):
        return Remote(written, (remote_name(written), remote_name(address)))
    if not _is_path(address):
        return Remote(written, (remote_name(_without_alias(address)), remote_name(address)))
    if "remote.origin.url" not in urls:  # More likely a copy of this one than its source.
        return Remote(written)
    path = os.path.expanduser(address.removeprefix("file://"))
    path = os.path.join(git_dir.removesuffix("/.git"), path)
    return Remote(written, folder=os.path.abspath(path))


def _rewritten(address: str, settings: list[tuple[str, str]]) -> str:
    """After git's `insteadOf`: the longest match counts, and of those the first."""
    bases = {
        start: key.removeprefix("url.").removesuffix(".insteadof")
        for key, start in reversed(settings)
        if key.startswith("url.") and address.startswith(start)
    }
    start = max(bases, key=len, default="")
    return bases.get(start, "") + address.removeprefix(start)


def remote_name(address: str) -> str:
    """One name for all the ways in which a host spells an address, such as `github.com/a/b`."""
    address = re.sub(r"^\w+::|(?<=[^/])[?#][^/@]*$", "", fold(address))
    # Azure's oldest form has the organisation only as the login.
    address = re.sub(r"([\w-]+)@vs-ssh\.(visualstudio\.com[:\d]*/(?!v3/))", r"\1.\2", address)
    name = fold(unquote(as_written(address)))
    for pattern, replacement in _RESPELLINGS:
        name = pattern.sub(replacement, name)
    return name


def as_written(address: str) -> str:
    """An address less its protocol, login and port. Format 1 stored these, so it cannot change."""
    address = address.removeprefix("file://").rstrip("/").removesuffix(".git").rstrip("/")
    if address[:1] in "./" or not (match := _ADDRESS.fullmatch(address)):
        return address
    return f"{match['host']}/{match['path']}".lower()


def _is_path(address: str) -> bool:
    return address.startswith("file://") or ":" not in address.partition("/")[0]


def _is_public(address: str) -> bool:
    return not _is_path(address) and remote_name(address).partition("/")[0] in _PUBLIC_HOSTS


def _without_alias(address: str) -> str:
    """The address with the host that `~/.ssh/config` gives for it."""
    config = os.path.expanduser("~/.ssh/config")
    if _is_public(address) or not (match := _SSH_HOST.match(address)) or not os.path.isfile(config):
        return address
    host = _ssh_host(match[1], config, os.stat(config).st_mtime_ns)
    if "." in match[1] and not re.search(r"\.[a-z]", host):
        return address  # A real name, pinned to a number or to a tunnel.
    return address[: match.start(1)] + host + address[match.end(1) :]


@cached(TTLCache(64, ttl=60), lock=threading.Lock())
def _ssh_host(alias: str, config: str, _version: int) -> str:
    """`ssh -G` prints the settings for a host, and connects to nothing."""
    import subprocess

    command = ["ssh", "-G", "-F", config, "-o", "CanonicalizeHostname=no", alias]
    with suppress(OSError, subprocess.SubprocessError):
        done = subprocess.run(command, input=b"", capture_output=True, timeout=5, check=True)
        if found := re.search(r"^hostname ([\w.-]+)$", os.fsdecode(done.stdout), re.MULTILINE):
            return found[1]
    return alias
