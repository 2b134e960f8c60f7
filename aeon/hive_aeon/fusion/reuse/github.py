"""GitHub's search API. Searching code needs a token; without one, repositories are searched."""

import math
import os
import time
from collections.abc import Collection, Mapping
from typing import TypeVar

import httpx2
import msgspec
from msgspec import Struct

from hive_aeon.fusion.reuse.finding import Finding, SavedSearches, Searched, SearchResult
from hive_brain.core.errors import HiveError
from hive_brain.core.settings import Sources

T = TypeVar("T")

_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
# Every word must match, so more of them find nothing. This also keeps within 256 characters.
_MOST_WORDS, _LONGEST_WORD = 5, 50
_PER_PAGE = 100
# Code search allows ten requests a minute.
_MOST_PAGES = 3
_FRESH_SECONDS = 86_400
_UNSTATED_WAIT_SECONDS = 60


class _Licence(Struct):
    spdx_id: str | None = None


class _Repository(Struct):
    full_name: str = ""
    license: _Licence | None = None

    @property
    def licence(self) -> str | None:
        name = self.license.spdx_id if self.license else None
        return "not recognised: read it" if name == "NOASSERTION" else name


class _Item(_Repository, kw_only=True):
    """A repository, or a file with the repository that it is in."""

    html_url: str
    repository: _Repository | None = None


class _Page(Struct):
    items: list[_Item]
    incomplete_results: bool = False


class _Progress(Struct):
    """How far a search has come. The next call goes on from here."""

    next_page: str | None
    items: list[_Item] = []
    licences: dict[str, str | None] = {}
    is_incomplete: bool = False


def search_github(
    settings: Sources,
    wanted: Mapping[str, str],
    saved: SavedSearches,
    rejected: Collection[str],
    limit: int,
) -> SearchResult:
    token = os.environ.get(settings.github_token_env, "").strip()
    # Lowercase words with no colon can be neither operators nor qualifiers.
    words = [w for w in dict.fromkeys(wanted.values()) if ":" not in w and len(w) <= _LONGEST_WORD]
    query = " ".join(words[:_MOST_WORDS])
    address = f"{settings.github_url.rstrip('/')}/search/{'code' if token else 'repositories'}"
    first = str(httpx2.URL(address, params={"q": query, "per_page": _PER_PAGE}))
    progress = saved.load(first, _Progress, seconds=_FRESH_SECONDS) or _Progress(first)
    searched = Searched("github", first, skipped=len(progress.items))

    def best() -> list[_Item]:
        return [item for item in progress.items if item.html_url not in rejected][:limit]

    with httpx2.Client(headers=_HEADERS, timeout=15, follow_redirects=True) as client:
        github = _GitHub(client, settings, token, saved.shared())
        try:
            for _ in range(_MOST_PAGES):
                if progress.next_page and len(best()) < limit:
                    github.read_page(progress)
            # A file's result does not carry its repository's licence.
            for name in (item.repository.full_name for item in best() if item.repository):
                if name not in progress.licences:
                    progress.licences[name] = github.licence(name)
        except HiveError as error:
            searched.problem = str(error)
    if progress.is_incomplete:
        searched.problem = searched.problem or "GitHub cut the search short; call again for more"
    elif github.was_asked:
        saved.save(first, progress)
    searched.read = len(progress.items) - searched.skipped
    findings = []
    for item in best():
        licence = (
            progress.licences.get(item.repository.full_name) if item.repository else item.licence
        )
        kind = "file" if item.repository else "repository"
        findings.append(Finding("github", item.html_url, f"a {kind} that matches {query}", licence))
    return SearchResult(searched, findings)


class _GitHub:
    """Asks one thing at a time, and not at all while a rate limit lasts."""

    def __init__(
        self, client: httpx2.Client, settings: Sources, token: str, limits: SavedSearches
    ) -> None:
        self.was_asked = False
        self._client = client
        self._base = settings.github_url.rstrip("/")
        self._token_name = settings.github_token_env
        self._limits = limits
        if token:
            client.headers["Authorization"] = f"Bearer {token}"

    def read_page(self, progress: _Progress) -> None:
        page, response = self._get(str(progress.next_page), _Page, "search")
        progress.items += page.items
        progress.is_incomplete |= page.incomplete_results
        following = response.links.get("next", {}).get("url", "")
        # The token goes to no other host.
        progress.next_page = following if following.startswith(f"{self._base}/") else None

    def licence(self, repository: str) -> str | None:
        return self._get(f"{self._base}/repos/{repository}", _Repository, "core")[0].licence

    def _get(self, url: str, kind: type[T], allowance: str) -> tuple[T, httpx2.Response]:
        limit = f"{self._base} {allowance}"
        self._check_limit(limit)
        try:
            response = self._client.get(url)
            if until := _limited_until(response):
                self._limits.save(limit, until)
            if response.is_success:
                self.was_asked = True
                return msgspec.json.decode(response.content, type=kind), response
        except (httpx2.HTTPError, UnicodeError, msgspec.DecodeError) as error:
            # The error's own text can quote a header, and with it the token.
            cause = type(error).__name__
            raise HiveError(f"no usable reply from {self._base} ({cause}); try again") from error
        self._check_limit(limit)
        fix = f"check {self._token_name}" if response.status_code in (401, 403) else "try again"
        raise HiveError(f"GitHub answered {response.status_code}; {fix}")

    def _check_limit(self, limit: str) -> None:
        if (wait := (self._limits.load(limit, float) or 0) - time.time()) > 0:
            raise HiveError(f"GitHub's rate limit is reached; call again in {math.ceil(wait)} s")


def _limited_until(response: httpx2.Response) -> float | None:
    headers = response.headers
    if (seconds := headers.get("retry-after", "")).isdecimal():
        return time.time() + int(seconds)
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return float(reset)
    is_limited = response.status_code == 403 and "rate limit" in response.text.lower()
    if is_limited or response.status_code == 429:
        return time.time() + _UNSTATED_WAIT_SECONDS
    return None
