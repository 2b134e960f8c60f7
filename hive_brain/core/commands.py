"""The commands, for `--help` and for the context index. On the hot path, so it imports nothing."""

_WRITES = "writes to the vault"

# By group and name: what it does, its usual arguments, and its side effect if it has one.
COMMANDS = {
    "Start here": {
        "init": ("add the starter notes to a new or existing vault", "[DIR]", _WRITES),
        "start": ("start the daemon in the background", "", "starts a process"),
        "answer": ("print the smallest evidence that answers a question", "QUERY", ""),
        "connect": ("give your coding agents the memory", "[AGENT…]", "edits agents' settings"),
        "ui": ("open the dashboard", "", "starts a process"),
    },
    "Memory": {
        "remember": ("write a typed memory", "--type T --content TEXT", _WRITES),
        "recall": ("search for the notes that match a query", "QUERY [--type T]", ""),
        "evolve": ("replace a memory with a new version", "--memory-id ID --content TEXT", _WRITES),
        "forget": ("archive a memory, or purge it", "ID", _WRITES),
        "why": ("show what a memory rests on, or who set a rule", "ID", ""),
        "conflicts": ("list memories that contradict each other", "", ""),
        "resolve": ("settle a conflict", "CONFLICT --winner ID", _WRITES),
        "consolidate": ("merge duplicate memories and archive stale ones", "[--apply]", _WRITES),
        "export": ("write the memories as a linked knowledge base", "wiki DIR", "writes files"),
        "diff": ("show what undo would revert", "", ""),
        "undo": ("revert the last write or run", "", _WRITES),
    },
    "Agents and lessons": {
        "history": ("import, list, show and forget agents' past conversations", "list", ""),
        "handoff": ("print where work stands in this project and branch", "", ""),
        "disconnect": ("remove what connect added", "[AGENT…]", "edits agents' settings"),
        "lesson": ("propose, list, approve, reject and lock team rules", "propose TEXT", _WRITES),
        "watch": ("follow saved files, rules, the queue and events in a pane", "", ""),
        "rules": ("print the team rules that an agent gets here", "[--file PATH]", ""),
        "check": ("check files against the rules' patterns", "[FILES]", ""),
        "team": ("set up your signing key and the owners you trust", "list", ""),
        "usage": ("show tokens and cost, by model, agent and day", "", ""),
        "hook": ("answer an agent's hook; connect sets this up", "AGENT EVENT", ""),
        "mcp": ("serve the memory over MCP on stdio", "", "starts a process"),
    },
    "Workflows and skills": {
        "workflow": (
            "list, run, approve and compose workflows",
            "run NAME",
            "does what its steps do",
        ),
        "aeon": ("schedule and pause duties, and show their runs", "list", ""),
        "steer": ("send a correction to a running agent step", "TEXT", "redirects an agent"),
        "skill": ("list, fuse and install skills, and review drafts", "fuse TOPIC", _WRITES),
        "capabilities": ("find the skills, workflows and tools that fit a task", "TASK", ""),
        "assimilate": ("find existing code and notes to reuse for a task", "TASK", ""),
    },
    "Upkeep": {
        "status": ("show the daemon, the indexes and notes that need attention", "", ""),
        "doctor": ("check the whole set-up, and name the fix for each fault", "", ""),
        "service": ("run the daemon from login on, and restart it", "install", "starts a process"),
        "stop": ("stop the daemon", "", "ends a process"),
        "serve": ("run the daemon in the foreground", "", "starts a process"),
        "index": ("bring the indexes up to date", "", ""),
        "adopt": ("confirm that a folder is your vault, moved or restored", "", "moves its state"),
        "completion": ("print a completion script for your shell", "bash|zsh|fish", ""),
        "benchmark": ("measure the tokens that targeted context saves", "context-savings", ""),
    },
}
