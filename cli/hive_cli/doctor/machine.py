"""Checks of what hive-brain runs on: settings, the vault's folder, disks and the watch limit."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from hive_brain.hive import VAULT_IS_MISSING
from hive_brain.settings import load_settings
from hive_brain.text import counted
from hive_brain.vault.exclusions import Exclusions
from hive_brain.vault.files import Listing
from hive_brain.vault.presence import Presence, why_unlistable
from hive_cli.doctor.finding import Finding, advice, fault, ok
from hive_cli.doctor.patient import Patient, UnreachableError
from hive_daemon.process import SECRETS_FILE, read_secrets
from hive_daemon.service import service_for

_FULL_BYTES, _LOW_BYTES = 20_000_000, 500_000_000
# The machine's limit, and that of the user namespace, which a container may set lower.
_WATCH_LIMITS = ("fs.inotify.max_user_watches", "user.max_inotify_watches")


def check_settings(patient: Patient) -> Iterator[Finding]:
    home = patient.place.home
    settings, known = load_settings(home), set(read_secrets(home))
    yield ok(f"in {home}")
    if not service_for(patient.place).is_installed():
        known |= {name for name, value in os.environ.items() if value}
    keys = [provider.api_key_env for provider in settings.providers.values()]
    keys += [settings.embeddings.api_key_env, settings.chroma.token_env]
    for name in filter(None, dict.fromkeys(keys)):
        if name not in known:
            yield advice(f"a new daemon would not have {name}: add it to {home}/{SECRETS_FILE}")


def check_vault(patient: Patient) -> Iterator[Finding]:
    place = patient.place
    exclusions = Exclusions(place.vault, _patterns(patient))
    listing = Listing(place.vault, exclusions)
    if reason := why_unlistable(place.vault):
        yield fault(reason)
    elif exclusions.doubts:
        yield from (fault(f"{doubt.path}: {doubt.reason}") for doubt in exclusions.doubts)
    elif Presence(place).is_missing(has_notes=bool(listing.stamps)):
        mend = "bring it back, or accept an empty one with `hive-brain index --rebuild`"
        yield fault(f"{VAULT_IS_MISSING}: {mend}")
    elif not os.access(place.vault, os.W_OK):
        yield fault(f"{place.vault} is read-only, so nothing can be remembered: allow writing")
    elif Path(place.state).is_relative_to(place.vault):
        yield fault("sync would corrupt the state inside it: point HIVE_BRAIN_HOME elsewhere")
    else:
        yield ok(place.vault)


def check_disk(patient: Patient) -> Iterator[Finding]:
    folders = map(_nearest_folder, (patient.place.vault, patient.place.state))
    for folder in {folder.stat().st_dev: folder for folder in folders}.values():
        free = shutil.disk_usage(folder).free
        found = f"{free / 1e6:,.0f} MB free at {folder}"
        level = fault if free < _FULL_BYTES else advice
        yield level(f"only {found}: make room there") if free < _LOW_BYTES else ok(found)
    if not os.access(state := _nearest_folder(patient.place.state), os.W_OK):
        yield fault(f"{state} is read-only: allow writing, or point HIVE_BRAIN_HOME elsewhere")


def check_watch_limit(patient: Patient) -> Iterator[Finding]:
    files = {name: Path("/proc/sys", *name.split(".")) for name in _WATCH_LIMITS}
    limits = {name: int(file.read_text()) for name, file in files.items() if file.exists()}
    if not patient.settings.watch.events:
        yield ok("by timed scans only, as config.toml says")
    elif not limits:
        yield ok("this system sets no limit")
    else:
        name, limit = min(limits.items(), key=lambda pair: pair[1])
        folders = sum(1 for _ in os.walk(patient.place.vault))  # Hidden ones take a watch too.
        found = f"{counted(folders, 'folder')}, of {limit:,} that all your programs may watch"
        mend = f"run `sudo sysctl {name}={max(folders * 4, 524_288)}`, and keep it in /etc/sysctl.d"
        level = fault if folders > limit else advice
        yield level(f"{found}: {mend}") if folders > limit / 2 else ok(found)


def _patterns(patient: Patient) -> tuple[str, ...]:
    try:
        return patient.settings.exclude
    except UnreachableError:  # The vault is checked all the same.
        return ()


def _nearest_folder(path: str) -> Path:
    return next(folder for folder in (Path(path), *Path(path).parents) if os.path.isdir(folder))
