from hive_aeon.duties.triggers import NoteChanges


def test_a_change_that_is_undone_before_the_next_look_counts_and_a_second_reading_does_not(vault):
    vault.write("Same.md", "walrus")
    with vault.open() as hive:
        changes = NoteChanges(hive)
        (same,) = hive.catalog.last_digests(["Same.md"]).items()
    assert changes.among([("Brief.md", "digest"), same, ("Brief.md", None), same]) == ["Brief.md"]
    assert changes.among([("Brief.md", None), ("Same.md", None)]) == ["Same.md"]
