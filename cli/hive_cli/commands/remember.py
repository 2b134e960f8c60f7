"""Write a typed memory. It is on disk and recallable when this returns.

types: instruction fact decision goal commitment preference relationship context event learning
       observation artifact error action

example:
  hive-brain remember --type decision --content "Billing runs on Postgres." --key billing-database
"""

import os
from argparse import ArgumentParser, Namespace

from hive_brain.core.routes import REMEMBER
from hive_cli.flags.new_memory import add_memory_flags, write_memory


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--type", required=True, metavar="T")
    add_memory_flags(parser)
    add("--key", "--memory-key", metavar="K", help="replaces the active memory under this key")
    add("--project", metavar="P", help="default: the git remote here; '' for a global memory")
    add("--allow-duplicate", action="store_true", help="write it even if another says the same")


def run(args: Namespace) -> None:
    own = {name: getattr(args, name) for name in ("type", "key", "project", "allow_duplicate")}
    write_memory(REMEMBER, args, cwd=os.getcwd(), **own)
