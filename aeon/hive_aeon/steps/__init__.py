"""The kinds of step, by the name that a workflow gives them."""

from hive_aeon.steps import fuse_skill, recall, write_note
from hive_aeon.steps.kind import Kind

KINDS = {
    "recall": Kind(recall.Arguments, recall.run),
    "write_note": Kind(write_note.Arguments, write_note.run),
    "fuse_skill": Kind(fuse_skill.Arguments, fuse_skill.run),
}
