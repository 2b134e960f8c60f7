"""What a person excludes stays out of reach, also while the rules cannot be read."""

from hive_brain.vault.exclusions import MACHINES_FOLDER, Exclusions
from hive_brain.vault.files import Listing


def test_no_rule_excludes_the_machines_bookkeeping(tmp_path):
    (tmp_path / MACHINES_FOLDER).mkdir(parents=True)
    (tmp_path / MACHINES_FOLDER / "laptop.md").write_text("counts")
    (tmp_path / "Hive/other.md").write_text("text")
    listing = Listing(str(tmp_path), Exclusions(str(tmp_path), ["Hive/", "*.md"]))
    assert list(listing.stamps) == [f"{MACHINES_FOLDER}/laptop.md"]
