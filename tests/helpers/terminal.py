"""A person at a terminal, who answers each question once it is asked."""

import os
import pty
import re
import subprocess

from helpers.vault import COMMAND

_QUESTION = re.compile(r"(\[y/N\] |passphrase[^\n]*: )\Z")


def converse(*words, passphrase, answer="y", code=0, **options):
    """All that the command printed."""
    keyboard, terminal = pty.openpty()
    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    process = subprocess.Popen([COMMAND, *words], start_new_session=True, **streams, **options)
    os.close(terminal)
    screen = ""
    with open(keyboard, "r+b", buffering=0) as device:
        while True:
            try:
                screen += (chunk := device.read(65_536)).decode(errors="replace")
            except OSError:  # Linux's way to say that the other side has closed.
                break
            if not chunk:
                break
            if asked := _QUESTION.search(screen):
                device.write(f"{answer if 'y/N' in asked[0] else passphrase}\n".encode())
    assert process.wait() == code, screen
    assert "Traceback" not in screen
    return screen
