from hive_brain.index.entry import Entry, Field
from hive_brain.index.stores import INDEX_VERSION
from hive_brain.notes.model import MemoryProperties, Note, Passage


def test_the_index_version_changes_with_what_is_stored():
    """Fields are stored by position, so an index with other fields must be rebuilt, not read."""
    stored = [
        " ".join(kind.__struct_fields__) for kind in (Entry, Field, Note, MemoryProperties, Passage)
    ]
    assert (INDEX_VERSION, stored) == (
        "4",
        [
            "note body headings names vector_keys asks roles",
            "terms sizes",
            "path title aliases tags links properties passages created updated memory problems",
            "type id status key confidence agent claim",
            "text line headings is_properties stripped role",
        ],
    )
