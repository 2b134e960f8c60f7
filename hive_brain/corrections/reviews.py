"""Reads review comments, as plain text or as the JSON of GitHub's API."""

import json
import re
from typing import Any

from hive_brain.core.errors import UsageError

_IS_JSON = re.compile(r'\s*(\[\s*[{\[\]]|\{\s*")')


def read_comments(text: str) -> list[dict[str, Any]]:
    """The fields of a `Remarks` for each comment that a person wrote."""
    if not _IS_JSON.match(text):
        return [{"texts": [text]}]
    comments = []
    try:
        # `gh api --paginate` prints one array after another.
        while text := text.strip():
            page, end = json.JSONDecoder().raw_decode(text)
            comments += page if isinstance(page, list) else [page]
            text = text[end:]
        return [_fields(each) for each in comments if (each.get("user") or {}).get("type") != "Bot"]
    except (ValueError, KeyError, AttributeError, RecursionError) as error:
        raise UsageError(
            "this JSON is not review comments: pipe in `gh api repos/OWNER/REPO/pulls/N/comments`"
        ) from error


def _fields(comment: dict[str, Any]) -> dict[str, Any]:
    return {
        "texts": [comment["body"] or ""],
        "file": comment.get("path"),
        "said_by": (comment.get("user") or {}).get("login"),
        # So that piping the same review in again confirms nothing.
        "conversation": str(comment.get("html_url") or comment.get("id") or ""),
    }
