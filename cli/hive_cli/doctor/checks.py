"""The checks of the machine, the daemon, the stores, the model and the notes."""

import os
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from hive_brain import __version__
from hive_brain.conversations import store as history
from hive_brain.core.database import refuse_newer
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import HiveError
from hive_brain.core.locks import Lock
from hive_brain.core.settings import load_settings
from hive_brain.core.state import FIX_FOR_DAMAGE, MIGRATIONS, STATE_FILE
from hive_brain.core.text import counted
from hive_brain.history.consent import idle_exclusions
from hive_brain.hive import VAULT_IS_MISSING
from hive_brain.index.access import MAIN
from hive_brain.index.indexer import Indexer
from hive_brain.index.stores import DamagedError, Stores
from hive_brain.semantic.model_choice import ENGLISH_MODEL
from hive_brain.semantic.progress import SWITCHED_OFF, failure_file, model_in_use, vectors_folder
from hive_brain.vault.exclusions import Exclusions
from hive_brain.vault.files import Listing
from hive_brain.vault.missing import VaultFolder, why_unlistable
from hive_brain.vault.problem import Problem, ProblemKind
from hive_cli.doctor import agents
from hive_cli.doctor.examination import CannotCheckError, Examination, Finding, advice, fault, ok
from hive_daemon.process import SECRETS_FILE, read_secrets
from hive_daemon.system_service import service_for
from hive_daemon.system_service.install import service_status

_FULL_BYTES, _LOW_BYTES = 20_000_000, 500_000_000
# The machine's limit, and that of the user namespace, which a container may set lower.
_WATCH_LIMITS = ("fs.inotify.max_user_watches", "user.max_inotify_watches")
_RESTART = "run `hive-brain stop` and `hive-brain start`"
_REBUILD = "run `hive-brain index --rebuild`"
_RETRY_MODEL = "check the network and config.toml, then run `hive-brain index`"

_Check = Callable[[Examination], Iterable[Finding]]


def examine(dirs: VaultDirs) -> dict[str, list[Finding]]:
    """Runs every check, and returns the findings by the check's name."""
    checks: dict[str, _Check] = {
        "settings": check_settings,
        "vault": check_vault,
        "disk": check_disk,
        "watching": check_watch_limit,
        "daemon": check_daemon,
        "service": check_service,
        "state": check_state,
        "history": check_history,
        "indexes": check_indexes,
        "model": check_model,
        "notes": check_notes,
        "duties": check_duties,
        "lessons": check_lessons,
        "agents": agents.check_agents,
    }
    with closing(Examination(dirs)) as exam:
        return {name: _run(check, exam) for name, check in checks.items()}


def _run(check: _Check, exam: Examination) -> list[Finding]:
    try:
        return list(check(exam))
    except CannotCheckError as error:
        return [advice(f"not checked, as {error}; fix that first")]
    except HiveError as error:
        return [fault(str(error))]
    except OSError as error:
        return [fault(f"{error}; check that it is there, and yours")]


def check_settings(exam: Examination) -> Iterator[Finding]:
    home = exam.dirs.home
    settings, known = load_settings(home), set(read_secrets(home))
    yield ok(f"in {home}")
    if not service_for(exam.dirs).is_installed():
        known |= {name for name, value in os.environ.items() if value}
    keys = [provider.api_key_env for provider in settings.providers.values()]
    keys += [settings.embeddings.api_key_env, settings.chroma.token_env]
    for name in filter(None, dict.fromkeys(keys)):
        if name not in known:
            yield advice(f"a new daemon would not have {name}: add it to {home}/{SECRETS_FILE}")


def check_vault(exam: Examination) -> Iterator[Finding]:
    dirs = exam.dirs
    exclusions = Exclusions(dirs.vault, _patterns(exam))
    listing = Listing(dirs.vault, exclusions)
    if reason := why_unlistable(dirs.vault):
        yield fault(reason)
    elif exclusions.doubts:
        yield from (fault(f"{doubt.path}: {doubt.reason}") for doubt in exclusions.doubts)
    elif VaultFolder(dirs).is_missing(has_notes=bool(listing.stamps)):
        fix = "bring it back, or accept an empty one with `hive-brain index --rebuild`"
        yield fault(f"{VAULT_IS_MISSING}: {fix}")
    elif not os.access(dirs.vault, os.W_OK):
        yield fault(f"{dirs.vault} is read-only, so nothing can be remembered: allow writing")
    elif Path(dirs.state).is_relative_to(dirs.vault):
        yield fault("sync would corrupt the state inside it: point HIVE_BRAIN_HOME elsewhere")
    else:
        yield ok(dirs.vault)


def check_disk(exam: Examination) -> Iterator[Finding]:
    folders = map(_nearest_folder, (exam.dirs.vault, exam.dirs.state))
    for folder in {folder.stat().st_dev: folder for folder in folders}.values():
        free = shutil.disk_usage(folder).free
        found = f"{free / 1e6:,.0f} MB free at {folder}"
        level = fault if free < _FULL_BYTES else advice
        yield level(f"only {found}: make room there") if free < _LOW_BYTES else ok(found)
    if not os.access(state := _nearest_folder(exam.dirs.state), os.W_OK):
        yield fault(f"{state} is read-only: allow writing, or point HIVE_BRAIN_HOME elsewhere")


def check_watch_limit(exam: Examination) -> Iterator[Finding]:
    files = {name: Path("/proc/sys", *name.split(".")) for name in _WATCH_LIMITS}
    limits = {name: int(file.read_text()) for name, file in files.items() if file.exists()}
    if not exam.settings.watch.events:
        yield ok("by timed scans only, as config.toml says")
    elif not limits:
        yield ok("this system sets no limit")
    else:
        name, limit = min(limits.items(), key=lambda pair: pair[1])
        folders = sum(1 for _ in os.walk(exam.dirs.vault))  # Hidden ones take a watch too.
        found = f"{counted(folders, 'folder')}, of {limit:,} that all your programs may watch"
        fix = f"run `sudo sysctl {name}={max(folders * 4, 524_288)}`, and keep it in /etc/sysctl.d"
        level = fault if folders > limit else advice
        yield level(f"{found}: {fix}") if folders > limit / 2 else ok(found)


def _patterns(exam: Examination) -> tuple[str, ...]:
    try:
        return exam.settings.exclude
    except CannotCheckError:  # The vault is checked all the same.
        return ()


def _nearest_folder(path: str) -> Path:
    return next(folder for folder in (Path(path), *Path(path).parents) if os.path.isdir(folder))


def check_daemon(exam: Examination) -> Iterator[Finding]:
    if not (daemon := exam.daemon):
        yield advice("not running, so recall is by keywords and no duty runs: `hive-brain start`")
    elif not exam.is_served:
        yield fault(f"process {daemon.pid} does not answer: {_RESTART}")
    elif (version := exam.report.version) != __version__:
        yield fault(f"it is version {version}, and this command {__version__}: {_RESTART}")
    else:
        yield ok(f"version {version} on {daemon.url}")


def check_service(exam: Examination) -> Iterator[Finding]:
    service = service_for(exam.dirs)
    status = service_status(service)
    if not status["installed"]:
        yield advice("none starts the daemon at login: `hive-brain service install` adds one")
    elif problem := status["problem"]:
        yield fault(problem) if service.is_outdated() else advice(problem)
    elif not status["running"]:
        yield advice(f"not running: {_RESTART}; if it fails, see {service.output}")
    else:
        yield ok(service.name)


def check_state(exam: Examination) -> Iterator[Finding]:
    if os.path.exists(path := exam.dirs.file(STATE_FILE)):
        yield _database(path, MIGRATIONS, FIX_FOR_DAMAGE)
    else:
        yield ok("nothing is stored yet")


def check_history(exam: Examination) -> Iterator[Finding]:
    if os.path.exists(path := exam.dirs.file(history.HISTORY_FILE)):
        yield _database(path, history.MIGRATIONS, history.FIX_FOR_DAMAGE)
        if exam.settings.history.exclude:
            with closing(history.HistoryStore(exam.scratch_dirs)) as store:
                yield from map(advice, idle_exclusions(store, exam.settings.history))
    else:
        yield ok("none is kept; `hive-brain history import` reads agents' conversations")


def _database(path: str, migrations: Sequence[str], fix: str) -> Finding:
    if damage := _damage_in(path):
        return fault(f"{path} is damaged ({damage}): {fix}")
    version = int(_pragma(path, "user_version"))
    refuse_newer(path, version, migrations)
    return ok(f"format {version}, intact")


def check_indexes(exam: Examination) -> Iterator[Finding]:
    dirs = exam.dirs
    if exam.is_served:
        waiting = exam.report.pending
        yield ok(f"{counted(waiting, 'file')} to go" if waiting else "up to date")
    elif not os.path.isdir(dirs.file(MAIN)):
        yield advice("there are none yet: `hive-brain index` makes them")
    elif Lock(dirs.file(f"{MAIN}.lock")).is_held_elsewhere():
        yield advice("another process is writing them: check again when it has ended")
    else:
        yield _keyword_index(exam)
    vectors = f"{vectors_folder(dirs)}/cache.db"
    if os.path.exists(vectors) and (damage := _damage_in(vectors)):
        yield fault(f"the stored vectors are damaged ({damage}): {_REBUILD}")


def _keyword_index(exam: Examination) -> Finding:
    try:
        stores = Stores(exam.scratch_dirs.file(MAIN))
        with closing(Indexer(exam.scratch_dirs, exam.settings, stores)) as indexer:
            is_current = indexer.is_current()
    except (DamagedError, sqlite3.DatabaseError) as error:
        return fault(f"the keyword index cannot be used ({error}): {_REBUILD}")
    return ok("up to date") if is_current else advice("behind the vault: run `hive-brain index`")


def _damage_in(path: str) -> str | None:
    try:
        verdict = _pragma(path, "quick_check(1)")
    except sqlite3.DatabaseError as error:
        return str(error)
    return None if verdict == "ok" else " ".join(verdict.split())


def _pragma(path: str, name: str) -> str:
    # Even a read-only connection would leave a write-ahead log behind.
    mode = "mode=ro" if os.path.exists(f"{path}-wal") else "immutable=1"
    with closing(sqlite3.connect(f"{Path(path).as_uri()}?{mode}", uri=True)) as database:
        return str(database.execute(f"PRAGMA {name}").fetchone()[0])


def check_model(exam: Examination) -> Iterator[Finding]:
    dirs, settings = exam.dirs, exam.settings.embeddings
    model = settings.model or model_in_use(dirs) or ENGLISH_MODEL
    if not settings.enabled:
        yield ok(SWITCHED_OFF)
    elif (failure := Path(failure_file(dirs))).exists():
        yield fault(f"recall by meaning last failed ({failure.read_text('utf-8')}): {_RETRY_MODEL}")
    elif settings.url:
        yield ok(f"{model}, at an endpoint that was not contacted")
    elif _is_on_disk(model, dirs.home):
        yield ok(model)
    else:
        yield advice(f"{model} is not on this machine yet: `hive-brain index` downloads it")


def _is_on_disk(model: str, home: str) -> bool:
    from huggingface_hub import try_to_load_from_cache

    if Path(home, os.path.expanduser(model), "tokenizer.json").exists():
        return True
    try:
        return isinstance(try_to_load_from_cache(model, "tokenizer.json"), str)
    except ValueError as error:
        raise HiveError(f"{model} is no model's folder or name: correct config.toml") from error


def check_notes(exam: Examination) -> Iterator[Finding]:
    yield ok(counted(exam.report.notes, "note"))
    problems = _of_kind("notes", exam)
    yield from (_graded(p, p.reason) for p in problems if p.path == ".")
    if of_notes := [p for p in problems if p.path != "."]:
        found, first = counted(len(of_notes), "problem"), of_notes[0]
        yield advice(f"{found}, such as {first.path}: {first.reason} (`hive-brain status` has all)")


def check_duties(exam: Examination) -> list[Finding]:
    return _findings("workflow", exam) or [ok("no workflow is faulty or held up")]


def check_lessons(exam: Examination) -> list[Finding]:
    return _findings("lesson", exam) or [ok("every decision matches its signature")]


def _findings(kind: ProblemKind, exam: Examination) -> list[Finding]:
    problems = _of_kind(kind, exam)
    return [_graded(p, f"{p.path}: {p.reason.removeprefix(f'{kind}: ')}") for p in problems]


def _of_kind(kind: ProblemKind, exam: Examination) -> list[Problem]:
    return [problem for problem in exam.report.problems if problem.kind == kind]


def _graded(problem: Problem, message: str) -> Finding:
    return advice(message) if problem.is_routine else fault(message)
