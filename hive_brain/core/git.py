"""Runs git, and recognises its checkouts."""

import os


def is_checkout(folder: str | os.PathLike[str]) -> bool:
    """Whether a folder is the top of a repository or worktree. Sandboxes leave an empty `.git`."""
    return os.path.isfile(f"{folder}/.git/HEAD") or os.path.isfile(f"{folder}/.git")


def git(
    folder: str, *arguments: str, given: str = "", seconds: float = 60, check: bool = True
) -> str:
    """Run git in a folder, with `given` as its input, and return what it prints.

    Raises OSError when git is missing or hangs, and with `check` if it fails.
    """
    import subprocess

    # We may have been started from a git hook, whose variables name another repository.
    environment = {name: value for name, value in os.environ.items() if name[:4] != "GIT_"}
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments],
            input=os.fsencode(given),
            capture_output=True,
            env=environment,
            timeout=seconds,
            check=check,
        )
    except subprocess.SubprocessError as error:
        raise OSError(error) from error
    return os.fsdecode(done.stdout)
