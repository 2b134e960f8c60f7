"""Long lists, a page at a time."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Generic, TypeVar

from msgspec import Meta, Struct

from hive_brain.hive import Hive
from hive_brain.recall.operations import recall
from hive_brain.recall.requests import MAX_LIMIT, Hit, RecallReply, RecallRequest
from hive_brain.service.operations import read_request

PAGE_SIZE = 20

PageNumber = Annotated[int, Meta(ge=1, le=1_000_000)]

T = TypeVar("T")


class PagedList(Struct, Generic[T]):
    """One page of a long list, with its number and the length of the whole list."""

    items: Sequence[T]
    number: int
    total: int
    size: int = PAGE_SIZE

    @property
    def last(self) -> int:
        return max(-(-self.total // self.size), 1)


class PagedQuery(Struct, kw_only=True):
    page: PageNumber = 1


def page_of(items: Sequence[T], number: int, size: int = PAGE_SIZE) -> PagedList[T]:
    """Cuts a page from a list. A number past the end, as after a removal, gives the last."""
    number = min(number, PagedList((), number, len(items), size).last)
    return PagedList(items[(number - 1) * size : number * size], number, len(items), size)


def page_of_hits(
    hive: Hive, question: Mapping[str, object], number: int
) -> tuple[RecallReply, PagedList[Hit]]:
    """Asks `recall`, and cuts a page from its hits."""
    # One more than is shown tells whether there is a next page.
    limit = min(number * PAGE_SIZE + 1, MAX_LIMIT)
    found = recall(hive, read_request(RecallRequest, {**question, "limit": limit}))
    return found, page_of(found.hits, number)
