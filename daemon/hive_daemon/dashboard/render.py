"""Fills a page's template. Everything is escaped, so text from notes stays text."""

import json
from datetime import datetime
from functools import partial
from typing import Any
from urllib.parse import urlencode

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt

from hive_aeon.reports.waiting import ApprovalQueue
from hive_aeon.steps import KINDS
from hive_brain.core.dates import relative
from hive_brain.core.text import counted, dollars, split_at_spans, without_bidi_marks
from hive_brain.hive import Hive
from hive_brain.projects.names import short_name
from hive_brain.service.operations import Operation, read_request
from hive_brain.vault.names import obsidian_uri
from hive_daemon.dashboard.pages import View, version


def render_page(hive: Hive, name: str, view: View, query: dict[str, str]) -> str:
    """The HTML of the page at an address, for a query."""
    # Taken first, so that a change while the page is drawn makes the browser ask again.
    drawn_at = version(hive)
    request: object = read_request(Operation(view).request_type, query)
    values = view(hive, request) | {"request": request, "link": partial(_link, query)}
    return _render(hive, name, f"{name or 'home'}.html", {"version": drawn_at} | values)


def render_refusal(hive: Hive, name: str, reason: str) -> str:
    """The HTML that says why a page cannot be shown."""
    return _render(hive, name, "refused.html", {"version": version(hive), "reason": reason})


def _render(hive: Hive, name: str, template: str, values: dict[str, Any]) -> str:
    common = {
        "page": name,
        "vault": hive.dirs.vault.rpartition("/")[2],
        "queue": values.get("queue") or ApprovalQueue(hive, KINDS),
        "obsidian": partial(obsidian_uri, hive.dirs.vault),
    }
    return _templates.get_template(template).render(common | values)


def _link(query: dict[str, str], **changes: object) -> str:
    """This page, with some of its parameters changed."""
    return f"?{urlencode({k: v for k, v in (query | changes).items() if v})}"


def _clock(at: float, layout: str = "%Y-%m-%d %H:%M") -> str:
    return datetime.fromtimestamp(at).astimezone().strftime(layout)


def _formatted(text: str) -> str:
    """An agent's markdown as HTML. Its own HTML, links and images stay text."""
    blocks = _markdown.parse(text)
    for block in blocks:
        block.attrs.pop("style", None)  # The page's policy allows none.
        block.tag = "h3" if block.type.startswith("heading") else block.tag
    return str(_markdown.renderer.render(blocks, _markdown.options, {}))


def _compact(number: float) -> str:
    """A number in three digits, such as "1.25M"."""
    for suffix, size in (("B", 1e9), ("M", 1e6), ("k", 1e3)):
        if number >= size * 0.9995:
            return f"{number / size:.3g}{suffix}"
    return f"{number:.3g}"


_markdown = MarkdownIt("js-default", {"breaks": True}).disable(
    ["link", "image", "autolink", "reference"]
)
_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    "clock": _clock,
    "compact": _compact,
    "counted": counted,
    "dollars": dollars,
    "formatted": _formatted,
    "short_name": short_name,
    "in_stored_order": without_bidi_marks,
    # In ASCII, so that the filter above leaves what a button sends as it is.
    "json": lambda value: json.dumps(msgspec.to_builtins(value)),
    "number": "{:,}".format,
    "pieces": split_at_spans,
    "relative": lambda moment: relative(datetime.fromisoformat(moment).timestamp()),
}
