import os
import shutil
import subprocess

import pytest

from helpers.lessons import add_rule
from helpers.vault import git, repository
from hive_brain.core.routes import CONFLICTS, PROPOSE, RULES, WHY_LESSON
from hive_brain.lessons.scopes import scopes_overlap
from hive_brain.lessons.team import Owner
from hive_brain.projects.names import canonical_project, project_names, project_of

SPELLINGS = {
    "github.com/acme/oak": [
        "https://github.com/acme/oak",
        "git@github.com:Acme/Oak.git",
        "ssh://git@ssh.github.com:443/acme/oak.git",
        "git+ssh://git@github.com/acme/oak.git/",
        "HTTPS://ada:p%40ss@WWW.GitHub.com:443/acme/oak.GIT",
        "https://github.com/acme/oak.git?token=abc",
    ],
    "gitlab.com/scm/tools/oak": [
        "https://gitlab.com/scm/tools/oak.git",
        "ssh://git@altssh.gitlab.com:443/scm/tools/oak.git",
    ],
    "dev.azure.com/acme/big tree/_git/oak": [
        "https://acme@dev.azure.com/acme/Big%20Tree/_git/oak",
        "git@ssh.dev.azure.com:v3/acme/Big%20Tree/oak",
        "https://acme.visualstudio.com/DefaultCollection/Big%20Tree/_git/oak",
        "https://acme.visualstudio.com/Big Tree/_git/_optimized/oak",
        "acme@vs-ssh.visualstudio.com:v3/acme/Big%20Tree/oak",
        "ssh://acme@vs-ssh.visualstudio.com:22/Big%20Tree/_ssh/oak",
    ],
    "dev.azure.com/acme/oak/_git/oak": ["https://dev.azure.com/acme/_git/oak"],
    "git.example.com/tree/oak": [
        "https://ada@git.example.com:8443/scm/TREE/oak.git",
        "https://git.example.com/bitbucket/scm/tree/oak.git",
        "ssh://git@git.example.com:7999/tree/oak.git",
        "ssh://ada@git.example.com/~/tree/oak",
    ],
}


def name_of(folder):
    return project_of(str(folder))


def commit(folder):
    git(folder, "commit", "--allow-empty", "-m", "Start", "--date", "2020-01-01T00:00:00Z")


@pytest.mark.parametrize("name", SPELLINGS)
def test_one_remote_is_one_project_however_it_is_spelled(tmp_path, name):
    for number, address in enumerate(SPELLINGS[name]):
        assert name_of(repository(tmp_path / str(number), address)) == name, address
        assert canonical_project(address) == name
    assert canonical_project(name) == name


def test_names_that_format_1_stored_are_spellings_too_and_other_names_are_left_alone():
    assert canonical_project("ssh.github.com/acme/oak") == "github.com/acme/oak"
    assert canonical_project("ssh.dev.azure.com/v3/a/b/c") == "dev.azure.com/a/b/_git/c"
    for name in ("client: acme", "oak", "oak@3f9a1c07", "/srv/scm/a/b", "web/api", "node.js"):
        assert canonical_project(name.upper()) == name


def test_instead_of_is_followed_unless_it_leads_from_a_public_host_to_a_mirror(tmp_path):
    git(tmp_path, "config", "--global", "url.git@github.com:Acme/.insteadOf", "work:")
    git(tmp_path, "config", "--global", "url.https://example.com/.insteadOf", "wor")
    git(tmp_path, "config", "--global", "url.https://mirror.test/.insteadOf", "https://github.com/")
    short = project_names(str(repository(tmp_path / "a", "work:oak")))
    assert short[:2] == ("github.com/acme/oak", "work/oak")
    assert name_of(repository(tmp_path / "b", "https://github.com/acme/oak")) == short[0]


@pytest.mark.skipif(not shutil.which("ssh"), reason="needs ssh")
def test_host_aliases_are_resolved(tmp_path, user_home):
    (user_home / ".ssh").mkdir()
    (user_home / ".ssh/config").write_text(
        "Host work github.com-*\n HostName ssh.github.com\n"
        "Host git.example.com\n HostName 192.0.2.1\n"
    )
    for host in ("work", "github.com-ada"):
        names = project_names(str(repository(tmp_path / host, f"git@{host}:acme/oak.git")))
        assert names[:2] == ("github.com/acme/oak", f"{host}/acme/oak")
    assert name_of(repository(tmp_path / "a", "git@git.example.com:oak")) == "git.example.com/oak"
    assert name_of(repository(tmp_path / "b", "https://work/acme/oak")) == "work/acme/oak"


def test_repositories_without_a_remote_differ_even_with_one_name_and_history(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
    folders = [repository(tmp_path / parent / "shop") for parent in "ab"]
    for folder in folders:
        commit(folder)
    names = [name_of(folder) for folder in folders]
    shutil.copytree(folders[0], tmp_path / "blog")
    shutil.rmtree(folders[1])
    names += [name_of(tmp_path / "blog"), name_of(repository(folders[1]))]
    assert len(set(names)) == 4 and names[0].startswith("shop@")


def test_a_local_project_outlasts_commits_clones_renames_and_a_new_remote(tmp_path):
    shop = repository(tmp_path / "shop")
    before = {path: path.stat().st_mtime_ns for path in shop.rglob("*")}
    name = name_of(shop)
    assert before == {path: path.stat().st_mtime_ns for path in shop.rglob("*")}
    commit(shop)
    git(shop, "worktree", "add", "../tree")
    git(tmp_path, "clone", "shop", "clone")
    git(tmp_path, "clone", f"file://{tmp_path}/clone", "second")
    git(shop, "remote", "add", "mine", "../clone")
    assert {name_of(tmp_path / each) for each in ("shop", "tree", "clone", "second")} == {name}
    assert str(shop) in project_names(str(shop))  # What format 1 stored in the clone.
    store = shop.rename(tmp_path / "store")
    assert name_of(store) == name
    os.utime(tmp_path / "clone/.git/config")  # As good as waiting for the cache to expire.
    assert name_of(tmp_path / "clone") == name
    # To another disk.
    subprocess.run(["cp", "-Rp", store, moved := tmp_path / "moved"], check=True)
    shutil.rmtree(store)
    assert name_of(moved) == name
    git(moved, "remote", "add", "origin", "git@github.com:acme/oak.git")
    assert name_of(moved) == "github.com/acme/oak" and name in project_names(str(moved))


def test_a_local_clone_takes_the_remote_of_its_source_and_bare_remotes_keep_their_path(tmp_path):
    commit(repository(tmp_path / "oak", "git@github.com:acme/oak.git"))
    git(tmp_path, "clone", "oak", "clone")
    assert name_of(tmp_path / "clone") == "github.com/acme/oak"
    git(tmp_path, "init", "--bare", "elm.git")
    assert name_of(repository(tmp_path / "elm", "../elm.git")) == str(tmp_path / "elm")
    ash = repository(tmp_path / "ash", "../backup.git")
    git(tmp_path, "clone", "--bare", "ash", "backup.git")
    git(tmp_path, "clone", "backup.git", "other")
    assert name_of(ash) == name_of(tmp_path / "other")


def test_a_key_of_one_local_repository_leaves_the_others_alone(vault, tmp_path):
    shop, blog = (str(repository(tmp_path / name)) for name in ("shop", "blog"))
    ours = vault.remember("The app listens on port 3000", key="port", cwd=shop)
    assert not vault.remember("The app listens on port 9000", key="port", cwd=blog)["supersedes"]
    assert vault.found("app port", cwd=shop)[0] == ours["path"]
    assert vault.found("app port", project="Shop") == [ours["path"]]
    git(shop, "remote", "add", "origin", "git@github.com:acme/oak.git")
    assert vault.found("app port", cwd=shop)[0] == ours["path"]
    assert vault.found("app port", cwd=shop, project="github.com/acme/oak") == [ours["path"]]


def test_recall_takes_a_stored_spelling_for_this_project(vault, tmp_path):
    oak = str(repository(tmp_path / "oak", "https://github.com/acme/oak"))
    old = vault.remember("The app listens on port 3000", project="ssh.github.com/acme/oak")
    vault.remember("The app port is 9000", project="github.com/acme/elm")
    assert vault.found("app port", cwd=oak)[0] == old["path"]
    assert vault.found("app port", project="git@github.com:acme/oak.git") == [old["path"]]


def test_signed_scopes_go_on_holding(team, tmp_path):
    def rules_in(folder):
        return [rule["text"] for rule in team.call(RULES, cwd=str(folder))["rules"]]

    oak = repository(tmp_path / "a", "ssh://git@ssh.github.com:443/acme/oak.git")
    add_rule(team, "Use pnpm.", scope="repo:ssh.github.com/acme/oak")
    assert rules_in(oak) == ["Use pnpm."]
    shop, twin = repository(tmp_path / "shop"), repository(tmp_path / "b/shop")
    add_rule(team, "Indent with tabs.", scope="repo", cwd=str(shop))
    add_rule(team, "Log in JSON.", scope="repo:shop")
    assert rules_in(twin) == ["Log in JSON."]
    proposed = team.call(PROPOSE, text="Never push on Fridays.", cwd=str(shop))
    assert team.call(WHY_LESSON, id=proposed["id"])["scope"] == "team"
    store = shop.rename(tmp_path / "store")
    git(store, "remote", "add", "origin", "git@github.com:acme/elm.git")
    assert sorted(rules_in(store)) == ["Indent with tabs.", "Log in JSON."]


def test_scopes_meet_and_are_owned_across_spellings():
    old, new = "repo:ssh.github.com/acme/oak", "repo:github.com/acme/oak"
    assert scopes_overlap(old, new) and scopes_overlap("repo:oak", "repo:oak@3f9a1c07")
    assert not scopes_overlap("repo:oak@00000000", "repo:oak@3f9a1c07")
    assert Owner("Ada", "", (old,)).owns(new) and Owner("Ada", "", ("repo:oak",)).owns(new)
    assert not Owner("Ada", "", (new,)).owns("repo:oak")


def test_memories_under_an_earlier_name_are_restated_replaced_and_contradicted(vault, tmp_path):
    here = {"cwd": str(repository(tmp_path / "oak"))}
    said = ("The walrus sleeps.", "The pool size is 20.")
    same, rival = (vault.remember(claim, **here) for claim in said)
    keyed = vault.remember("It listens on port 80.", key="port", **here)
    git(here["cwd"], "remote", "add", "origin", "git@github.com:acme/oak.git")
    assert vault.remember("The walrus sleeps.", **here)["id"] == same["id"]
    assert vault.remember("Port 90 now.", key="port", **here)["supersedes"] == [keyed["id"]]
    newer = vault.remember("The pool size is 50.", **here)
    shutil.rmtree(vault.state)
    assert [c["memories"] for c in vault.call(CONFLICTS)] == [[rival["id"], newer["id"]]]


def test_a_rule_signed_for_another_spelling_of_the_remote_holds(team, tmp_path):
    folder = repository(tmp_path / "oak", "https://github.com/acme/oak")
    add_rule(team, "Never call eval.", scope="repo:ssh.github.com/acme/oak")
    assert "eval" in team.call(RULES, cwd=str(folder))["text"]
    assert team.found("eval", cwd=str(folder))
