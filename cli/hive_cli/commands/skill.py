"""List skills, fuse one from what the vault knows, review drafts, or install skills for agents.

example:
  hive-brain skill list
  hive-brain skill fuse "releasing the billing service" --name release-billing
  hive-brain skill install --user
  hive-brain skill drafts
  hive-brain skill accept build-migrate-deploy
  hive-brain skill dismiss build-migrate-deploy
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from hive_aeon.routes import DISMISS_DRAFT, DRAFTS, FUSE_SKILL, SKILLS
from hive_brain.client import call
from hive_brain.core.errors import HiveError, NotFoundError
from hive_brain.core.text import counted, without_bidi_marks
from hive_brain.location.find import create_state, find_vault
from hive_cli.terminal.confirm import confirm, require_terminal
from hive_cli.terminal.output import BOLD, DIM, add_json_flag, print_json, styled, tell


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    listing = actions.add_parser("list", help="list the vault's skills and the shipped ones")
    listing.set_defaults(command=_list)
    fusing = actions.add_parser("fuse", help="write or update the skill on a topic")
    fusing.add_argument("topic", nargs="+", metavar="TOPIC")
    fusing.add_argument("--name", metavar="N", help="default: made from the topic")
    fusing.add_argument("--no-model", action="store_true", help="keep the sources' own words")
    fusing.set_defaults(command=_fuse)
    installing = actions.add_parser("install", help="copy skills to where agents read them")
    installing.add_argument(
        "names", nargs="*", metavar="NAME", help="default: all but hand-written"
    )
    installing.add_argument("--user", action="store_true", help="for all projects, not this one")
    installing.add_argument("--dry-run", action="store_true", help="show it, and write nothing")
    installing.set_defaults(command=_install)
    drafts = actions.add_parser("drafts", help="list procedures that agents repeated with success")
    drafts.set_defaults(command=_drafts)
    accepting = actions.add_parser("accept", help="make a draft a skill; asks on a terminal")
    accepting.set_defaults(command=_accept)
    dismissing = actions.add_parser("dismiss", help="drop a draft for good")
    dismissing.set_defaults(command=_dismiss)
    for action in (accepting, dismissing):
        action.add_argument("name", metavar="NAME")
    for action in (listing, fusing, installing, drafts):
        add_json_flag(action)


def _list(args: Namespace) -> None:
    skills = call(find_vault(args.vault), SKILLS, {})
    if args.json:
        print_json(skills)
        return
    for skill in skills:
        print(styled(skill["name"], BOLD), styled(skill["origin"], DIM))
        print(f"  {styled(skill['description'])}")


def _fuse(args: Namespace) -> None:
    fields = {"topic": " ".join(args.topic), "name": args.name, "model": not args.no_model}
    fused = call(find_vault(args.vault), FUSE_SKILL, fields)
    tell(fused["notice"])
    if args.json:
        print_json(fused)
    else:
        sources = counted(len(fused["sources"]), "source")
        print(styled(f"{fused['outcome']} {fused['path']}, from {sources}"))


def _drafts(args: Namespace) -> None:
    drafts = call(find_vault(args.vault), DRAFTS, {})
    if args.json:
        print_json(drafts)
        return
    for draft in drafts:
        print(styled(draft["name"], BOLD), styled(f"{draft['conversations']} conversations", DIM))
        print(*(f"  {styled(step)}" for step in draft["steps"]), sep="\n")
    tell("Use `hive-brain skill accept NAME` or `dismiss NAME`." if drafts else "No drafts.")


def _accept(args: Namespace) -> None:
    require_terminal("accept a skill draft")
    from hive_aeon.skills.drafts import accept, find_draft
    from hive_brain.hive import Hive

    dirs = find_vault(args.vault)
    with Hive.open(dirs, read_only=True) as hive:
        draft = find_draft(hive, args.name)
    print(styled(without_bidi_marks(draft.text)))
    if not confirm("Add this skill to the vault, where agents will find it?"):
        raise HiveError("nothing was accepted")
    with Hive.open(dirs, read_only=True) as hive:
        tell(f"Wrote {accept(hive, draft)}. `hive-brain skill install` gives it to your agents.")


def _dismiss(args: Namespace) -> None:
    draft = call(find_vault(args.vault), DISMISS_DRAFT, {"name": args.name})
    tell(f"Dismissed {draft['name']}.")


def _install(args: Namespace) -> None:
    from hive_aeon.lookup.files import project_root
    from hive_aeon.skills.install import install
    from hive_brain.vault.generated import add_project_with_skills

    dirs = find_vault(args.vault)
    skills = call(dirs, SKILLS, {})
    if unknown := set(args.names) - {skill["name"] for skill in skills}:
        raise NotFoundError(
            f"there is no skill {min(unknown)!r}; `hive-brain skill list` shows them"
        )
    chosen = [
        s for s in skills if (s["name"] in args.names if args.names else s["origin"] != "written")
    ]
    base = Path.home() if args.user else project_root(str(Path.cwd()))
    if not args.dry_run:
        create_state(dirs)
        add_project_with_skills(dirs, base)
    report = install((Path(dirs.vault, s["path"]) for s in chosen), base, dry_run=args.dry_run)
    if args.json:
        print_json(report)
        return
    for copy in report:
        why = ": edited or not ours; delete it to install anew" if copy["outcome"] == "kept" else ""
        print(styled(f"{copy['outcome']} {copy['path']}{why}"))
    tell("Nothing was written." if args.dry_run else None)
