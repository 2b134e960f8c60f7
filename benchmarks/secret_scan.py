"""Scores the masking of credentials on labelled lines, or lists its alarms on real text.

    python benchmarks/secret_scan.py benchmarks/data/secrets-fit.txt
    python benchmarks/secret_scan.py CASES.jsonl
    python benchmarks/secret_scan.py FOLDER

A labelled line starts with `+` if it holds secrets, each between ⟦ and ⟧, or with `-` if it is
harmless. ⏎ is a line break. Values are made up from a seed, so the files hold none: ⟪pw⟫ is a
password as people choose them, ⟪words⟫ a passphrase, ⟪pem⟫ a private key, and ⟪hex:32⟫ so many
characters of an alphabet. A secret counts as masked when nothing of it is left. A harmless line
counts as an alarm when anything in it changes.

A line of a `.jsonl` file is {"text": …, "secret": a part of the text, or null if it is harmless}.

A folder's `.md` files are read whole, and of its `.jsonl` transcripts each distinct string.
"""

import argparse
import json
import re
import string
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

from hive_brain.core.secrets import find_secrets

ALPHABETS = {
    "hex": "0123456789abcdef",
    "num": string.digits,
    "b62": string.ascii_letters + string.digits,
    "b64": string.ascii_letters + string.digits + "+/",
    "url": string.ascii_letters + string.digits + "-_",
    "low": string.ascii_lowercase + string.digits,
    "up": string.ascii_uppercase + string.digits,
    "b32": "0123456789ABCDEFGHJKMNPQRSTVWXYZ",
}
WORDS = (
    "tiger maple rocket harbor violet winter copper falcon garden pickle thunder walnut orbit "
    "summer dragon lantern pepper cactus marble otter banjo glacier mango quartz sunset hunter"
)


class Case(NamedTuple):
    text: str
    secrets: list[tuple[int, int]]


def password(random: Random) -> str:
    one, two = random.sample(WORDS.split(), 2)
    number, year = random.randint(1, 999), random.randint(1985, 2027)
    sign = random.choice("!#$%&*@^")
    leet = one.capitalize().translate(str.maketrans("aeio", "4310"))
    return random.choice(
        [
            f"{one}{number}",
            f"{one.capitalize()}{year}!",
            f"{leet}{sign}{number}",
            f"{one.capitalize()}{two.capitalize()}{number}",
            f"{leet}-{two}{number}",
            f"{one}_{two.capitalize()}{sign}{number}",
            "".join(random.choices(ALPHABETS["b62"], k=random.randint(10, 24))),
            "".join(random.choices(ALPHABETS["b62"] + "!#%^*+", k=random.randint(12, 20))) + "7",
        ]
    )


def made_up(slot: str, random: Random) -> str:
    if slot == "pw":
        return password(random)
    if slot == "words":
        return random.choice(["", "-"]).join(random.sample(WORDS.split(), 4))
    if slot == "uuid":
        return str(uuid.UUID(int=random.getrandbits(128), version=4))
    if slot == "pem":
        label = f"{random.choice(['RSA ', 'OPENSSH ', ''])}PRIVATE KEY-----"
        body = [made_up("b64:64", random) for _ in range(4)]
        return "\n".join([f"-----BEGIN {label}", *body, f"-----END {label}"])
    alphabet, length = slot.split(":")
    return "".join(random.choices(ALPHABETS[alphabet], k=int(length)))


def filled(line: str, random: Random) -> str:
    return re.sub("⟪(.*?)⟫", lambda slot: made_up(slot[1], random), line)


def read_cases(file: Path, seed: int) -> Iterator[Case]:
    random = Random(seed)
    for line in file.read_text(encoding="utf-8").splitlines():
        if line.startswith(("+ ", "- ")):
            line = filled(line[2:], random)
            text, secrets = "", []
            for place, part in enumerate(re.split("[⟦⟧]", line.replace("⏎", "\n"))):
                if place % 2:
                    secrets.append((len(text), len(text) + len(part)))
                text += part
            yield Case(text, secrets)


def read_json_cases(file: Path) -> Iterator[Case]:
    for number, line in enumerate(file.read_bytes().splitlines(), 1):
        if line.strip():
            case = json.loads(line)
            text, secret = case["text"], case["secret"]
            copies = re.finditer(re.escape(secret), text) if secret else ()
            spans = [copy.span() for copy in copies]
            if secret is not None and not spans:
                raise SystemExit(f"{file}:{number}: the secret must be a part of the text, or null")
            yield Case(text, spans)


def is_right(case: Case) -> bool:
    found = find_secrets(case.text)
    if not case.secrets:
        return not found
    return all(any(s.start <= a and b <= s.end for s in found) for a, b in case.secrets)


def score(file: Path, seeds: int) -> None:
    if file.suffix == ".jsonl":
        cases = list(read_json_cases(file))
    else:
        cases = [case for seed in range(seeds) for case in read_cases(file, seed)]
    wrong = [case for case in cases if not is_right(case)]
    for case in wrong:
        print("missed" if case.secrets else "alarm ", repr(case.text))
    secret, missed = (sum(bool(case.secrets) for case in group) for group in (cases, wrong))
    harmless, alarms = len(cases) - secret, len(wrong) - missed
    if secret:
        print(f"recall {1 - missed / secret:.1%}: {secret - missed} of {secret}")
    if harmless:
        print(f"false alarms {alarms / harmless:.1%}: {alarms} of {harmless}")


def strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def list_alarms(folder: Path) -> None:
    texts = [file.read_text("utf-8", "replace") for file in folder.rglob("*.md")]
    lines = (line for file in folder.rglob("*.jsonl") for line in file.read_bytes().splitlines())
    texts += dict.fromkeys(text for line in lines if line for text in strings_in(json.loads(line)))
    started = time.process_time()
    alarms = [(text, secret) for text in texts for secret in find_secrets(text)]
    seconds = time.process_time() - started
    for text, (start, end, kind) in alarms:
        print(kind, repr(f"{text[max(start - 50, 0) : start]}⟦{text[start:end]}⟧"))
    size = sum(map(len, texts)) / 1e6
    print(f"{len(alarms)} alarms in {len(texts):,} texts, {size:.1f} MB, {seconds:.2f} s of CPU")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args()
    if args.path.is_dir():
        list_alarms(args.path)
    else:
        score(args.path, args.seeds)
