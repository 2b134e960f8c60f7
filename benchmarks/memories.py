"""Made-up typed memories, each with a question that it alone answers. Model-written templates."""

import random
from itertools import product

PEOPLE = ["Ada", "Bruno", "Chen", "Dalia", "Emeka", "Freya", "Goran", "Hana", "Ivo", "Jun"]
PROJECTS = ["oak", "elm", "birch", "cedar", "maple", "rowan", "alder", "hazel"]
_AREAS = [
    "billing",
    "search",
    "checkout",
    "ledger",
    "inventory",
    "shipping",
    "payroll",
    "catalog",
    "fraud",
    "tax",
]
_PARTS = [
    "gateway",
    "worker",
    "scheduler",
    "importer",
    "dashboard",
    "exporter",
    "notifier",
    "indexer",
    "proxy",
]
_PLACES = [
    "Oslo",
    "Lima",
    "Kyoto",
    "Perth",
    "Quito",
    "Turin",
    "Accra",
    "Delhi",
    "Sofia",
    "Busan",
    "Cork",
    "Graz",
    "Reno",
    "Pune",
]

# (type, claim, values, question)
_FACTS = [
    (
        "decision",
        "{s} stores its data in {v}.",
        ["Postgres", "MySQL", "Redis"],
        "Which database is behind {s}?",
    ),
    ("fact", "{s} listens on port {v}.", ["8080", "9443", "7001"], "What port does {s} use?"),
    ("relationship", "{v} owns {s}.", PEOPLE, "Who is the owner of {s}?"),
    (
        "fact",
        "{s} keeps logs for {v} days.",
        ["7", "30", "90"],
        "How long are logs of {s} retained?",
    ),
    (
        "decision",
        "{s} is written in {v}.",
        ["Rust", "Kotlin", "Go"],
        "What language is {s} written in?",
    ),
    ("instruction", "Deploy {s} only on {v}.", ["Mondays", "Thursdays"], "When may I deploy {s}?"),
    (
        "error",
        "{s} crashed because {v}.",
        ["the disk was full", "a certificate expired"],
        "Why did {s} crash?",
    ),
    ("goal", "{s} should respond within {v} ms.", ["50", "200"], "How fast must {s} respond?"),
    ("fact", "{s} retries a failed job {v} times.", ["3", "5"], "How many retries does {s} make?"),
    ("event", "{s} was audited in {v}.", ["2023", "2024"], "When was the audit of {s}?"),
]
# About a note's subject, without answering anything that the note answers.
_ASIDES = [
    ("preference", "{p} prefers to discuss {t} at the weekly meeting."),
    ("commitment", "{p} promised to give the team a demo of {t} next month."),
    ("event", "{p} asked a question about {t} in the team chat."),
    ("observation", "Several new colleagues find {t} confusing."),
]


def facts(count):
    """(file name, note, question) for `count` different memories."""
    chance = random.Random(1)
    services = [f"the {area} {part}" for area, part in product(_AREAS, _PARTS)]
    services += [f"the {place} {service[4:]}" for place in _PLACES for service in services]
    for number, (service, fact) in zip(range(count), product(services, _FACTS), strict=False):
        kind, claim, values, question = fact
        text = claim.format(s=service, v=chance.choice(values))
        note = _note(kind, text[0].upper() + text[1:], chance)
        yield f"Memories/{number}.md", note, question.format(s=service)


def asides(subjects, count):
    """(file name, note) for memories that are loosely related to these subjects."""
    chance = random.Random(2)
    pairs = list(product(subjects, _ASIDES))
    for number, (subject, (kind, claim)) in enumerate(chance.sample(pairs, min(count, len(pairs)))):
        text = claim.format(p=chance.choice(PEOPLE), t=subject)
        yield f"Memories/aside {number}.md", _note(kind, text, chance)


def write(vault, memories):
    (vault / "Memories").mkdir(parents=True, exist_ok=True)
    for path, note, *_ in memories:
        (vault / path).write_text(note)


def _note(kind, text, chance):
    project, month = chance.choice(PROJECTS), chance.randint(1, 9)
    header = f"type: {kind}\nproject: {project}\ncreated: 2026-0{month}-15"
    return f"---\n{header}\n---\n# {text.rstrip('.')}\n\n{text}\n"
