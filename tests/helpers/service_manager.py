"""Stands in for `systemctl --user` and `launchctl`: it runs what the file says, and logs calls."""

import os
import plistlib
import re
import signal
import subprocess
import sys
from pathlib import Path

_WORD = re.compile(r""""((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|(\S+)""")


def read_unit(text):
    """The command and its environment, by systemd's rules. Anything it would expand is refused."""

    def words(setting, *doubled):
        for line in re.findall(rf"^{setting}=(.*)", text, re.MULTILINE):
            for quoted in _WORD.findall(line):
                word = re.sub(
                    r"\\(.)", lambda found: {c: c for c in "\\\"'"}[found[1]], max(quoted)
                )
                for sign in doubled:
                    assert sign not in word.replace(sign * 2, "")
                    word = word.replace(sign * 2, sign)
                yield word

    return list(words("ExecStart", "%", "$")), dict(
        w.split("=", 1) for w in words("Environment", "%")
    )


def read_plist(text):
    agent = plistlib.loads(text.encode())
    return agent["ProgramArguments"], agent["EnvironmentVariables"]


def launch(command, environment, **options):
    bare = {"HOME": os.environ["HOME"]} | environment
    return subprocess.Popen(command, env=bare, cwd="/", stdin=subprocess.DEVNULL, **options)


def main(program, *words):
    home = Path.home()
    with open(home / "calls", "a") as calls:
        print(*words, file=calls)
    verb, name = words[program == "systemctl"], Path(words[-1]).name.removesuffix(".plist")
    loaded = home / f"{name}.pid"
    pid = int(loaded.read_text()) if loaded.exists() else 0
    if verb in ("start", "bootstrap"):
        if program == "systemctl":
            job = read_unit((home / ".config/systemd/user" / name).read_text())
        else:
            job = read_plist(Path(words[-1]).read_text())
        quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
        loaded.write_text(str(launch(*job, **quiet).pid))
    elif verb in ("stop", "disable", "bootout") and pid:
        loaded.unlink()
        os.kill(pid, signal.SIGTERM)
    elif verb == "show":
        print(pid)
    elif verb == "print" and name.startswith("hive-brain"):
        print(f"{words[-1]} = {{\n\tpid = {pid}\n}}")
        sys.exit(0 if pid else 113)


if __name__ == "__main__":
    main(*sys.argv[1:])
