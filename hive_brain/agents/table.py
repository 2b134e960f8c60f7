"""Everything in which coding agents differ. On the hooks' hot path, so it imports only `os`."""

import os


class Files:
    """Where an agent looks at one level: in a project, or for the user. See `locate`."""

    def __init__(
        self, hooks: str, mcp: tuple[str, ...], skills: str, rules: str = "", next_step: str = ""
    ) -> None:
        self.hooks = hooks
        # Alternatives: the first that exists is used, or else the first.
        self.mcp = mcp
        self.skills = skills
        # Only for an agent whose hooks cannot bring it all of the context.
        self.rules = rules
        # What the person still has to do after `connect`.
        self.next_step = next_step


class Transcripts:
    """Where an agent keeps its conversations, and what reads them."""

    def __init__(
        self,
        home: str | tuple[str, ...],
        patterns: tuple[str, ...],
        reader: str,
        database_reader: str = "",
    ) -> None:
        self.homes = (home,) if isinstance(home, str) else home
        # Globs within a home.
        self.patterns = patterns
        # Each is MODULE:CLASS in the package `transcripts`, which is too slow to import here.
        self.reader = reader
        self.database_reader = database_reader


class Agent:
    """One row of the table. The defaults are Claude Code's ways, which most others follow."""

    name: str
    # Any of these on the PATH, or of these folders, shows that it is installed.
    programs: tuple[str, ...]
    folders: tuple[str, ...]
    project: Files
    user: Files
    transcripts: Transcripts
    # The files in which it keeps notes for itself, as a glob within the transcripts' home.
    memory_files = ""
    # Its names for the first five EVENTS, in that order; empty where it has no such event.
    events = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "SessionEnd")
    # Most start anew after compaction. Of the others, some have an event for it, and one leaves
    # this text in its transcript.
    compaction_event = ""
    compaction_mark = b""
    # The events at which it drops what a hook has for the model.
    deaf_at: tuple[str, ...] = ("session-end",)
    edit_tools = ""
    # Hooks stand in groups under a matcher ("nested"), in a plain list ("flat"), or in a "plugin".
    hook_layout = "nested"
    hooks_version: int | None = None
    command_key = "command"
    timeout_key = "timeout"
    timeout_units_per_second = 1
    # How a hook answers; see `hive_cli.hooks.responses`.
    dialect = "claude"
    mcp_key = "mcpServers"
    mcp_extras: tuple[tuple[str, object], ...] = (("type", "stdio"),)
    mcp_env_key = "env"
    mcp_command_is_list = False
    allows_comments = False
    # What makes its rules file apply to every conversation.
    rules_header = ""

    def event_name(self, event: str) -> str:
        return (*self.events, self.compaction_event)[EVENTS.index(event)]


EVENTS = ("session-start", "prompt", "before-tool", "after-edit", "session-end", "compaction")
# Above this, Claude Code, Codex and Cursor put a hook's context in a file and show only its start.
MAX_CONTEXT_BYTES = 9800
EDIT_EVENTS = ("before-tool", "after-edit")

_SKILLS = ".agents/skills"
_TRUST = "Codex skips new or changed hooks until you trust them: type /hooks in it."
_CLAUDE = "${CLAUDE_CONFIG_DIR:-~/.claude}"
_CODEX = "${CODEX_HOME:-~/.codex}"
_GEMINI = "${GEMINI_CLI_HOME:-~}/.gemini"
_COPILOT = "${COPILOT_HOME:-~/.copilot}"
_WINDSURF = "~/.codeium/windsurf"
_DATA = "${XDG_DATA_HOME:-~/.local/share}"
_OPENCODE = "${XDG_CONFIG_HOME:-~/.config}/opencode"


class ClaudeCode(Agent):
    name = "claude-code"
    programs = ("claude",)
    folders = (_CLAUDE, ".claude")
    transcripts = Transcripts(_CLAUDE, ("projects/*/**/*.jsonl",), "claude_code:ClaudeCode")
    memory_files = "projects/*/memory/*.md"
    project = Files(".claude/settings.json", (".mcp.json",), ".claude/skills")
    user = Files(
        f"{_CLAUDE}/settings.json", ("${CLAUDE_CONFIG_DIR:-~}/.claude.json",), f"{_CLAUDE}/skills"
    )
    edit_tools = "Edit|Write|MultiEdit|NotebookEdit"


class Codex(Agent):
    name = "codex"
    programs = ("codex",)
    folders = (_CODEX, ".codex")
    transcripts = Transcripts(
        _CODEX, ("*sessions/**/rollout-*.jsonl", "*sessions/**/rollout-*.jsonl.zst"), "codex:Codex"
    )
    project = Files(".codex/hooks.json", (".codex/config.toml",), _SKILLS, next_step=_TRUST)
    user = Files(f"{_CODEX}/hooks.json", (f"{_CODEX}/config.toml",), _SKILLS, next_step=_TRUST)
    edit_tools = "apply_patch"
    mcp_key = "mcp_servers"
    mcp_extras = ()


class Gemini(Agent):
    name = "gemini"
    programs = ("gemini",)
    folders = (_GEMINI, ".gemini")
    transcripts = Transcripts(
        _GEMINI, ("tmp/*/chats/**/*.json", "tmp/*/chats/**/*.jsonl"), "gemini:Gemini"
    )
    project = Files(".gemini/settings.json", (".gemini/settings.json",), _SKILLS)
    user = Files(
        f"{_GEMINI}/settings.json",
        (f"{_GEMINI}/settings.json",),
        "${GEMINI_CLI_HOME:-~}/.agents/skills",
    )
    events = ("SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "SessionEnd")
    deaf_at = ("before-tool", "session-end")
    # Its PreCompress fires before every request, whether or not it then compacts.
    compaction_mark = b'"text":"Got it. Thanks for the additional context!"'
    edit_tools = "^(write_file|replace)$"
    timeout_units_per_second = 1000
    dialect = "gemini"
    mcp_extras = ()
    allows_comments = True


class Cursor(Agent):
    name = "cursor"
    programs = ("cursor-agent", "cursor")
    folders = ("~/.cursor", ".cursor")
    transcripts = Transcripts(
        "~/.cursor",
        ("projects/*/agent-transcripts/*.jsonl", "projects/*/agent-transcripts/*/*.jsonl"),
        "cursor:Cursor",
    )
    project = Files(
        ".cursor/hooks.json", (".cursor/mcp.json",), _SKILLS, ".cursor/rules/hive-brain.mdc"
    )
    user = Files("~/.cursor/hooks.json", ("~/.cursor/mcp.json",), _SKILLS)
    events = ("sessionStart", "beforeSubmitPrompt", "preToolUse", "postToolUse", "sessionEnd")
    compaction_event = "preCompact"
    deaf_at = ("prompt", "before-tool", "session-end", "compaction")
    edit_tools = "Write"
    hook_layout = "flat"
    hooks_version = 1
    dialect = "cursor"
    allows_comments = True
    rules_header = "---\nalwaysApply: true\n---\n"


class Copilot(Agent):
    name = "copilot"
    programs = ("copilot",)
    folders = (_COPILOT,)
    transcripts = Transcripts(_COPILOT, ("session-state/*/events.jsonl",), "copilot:Copilot")
    project = Files(".github/hooks/hive-brain.json", (".github/mcp.json",), _SKILLS)
    user = Files(
        f"{_COPILOT}/hooks/hive-brain.json",
        (f"{_COPILOT}/mcp-config.json",),
        "${COPILOT_HOME:-~/.agents}/skills",
    )
    events = ("sessionStart", "userPromptSubmitted", "preToolUse", "postToolUse", "sessionEnd")
    compaction_event = "preCompact"
    deaf_at = ("session-end", "compaction")
    edit_tools = "create|edit|apply_patch|str_replace_editor"
    hook_layout = "flat"
    hooks_version = 1
    command_key = "bash"
    timeout_key = "timeoutSec"
    dialect = "copilot"
    mcp_extras = (("type", "stdio"), ("tools", ["*"]))


class Windsurf(Agent):
    name = "windsurf"
    programs = ("windsurf", "devin")
    folders = (_WINDSURF, "~/.config/devin", ".windsurf", ".devin")
    transcripts = Transcripts(
        (f"{_DATA}/devin", "~/.windsurf"),
        ("cli/sessions.db", "transcripts/*.jsonl"),
        "windsurf:Cascade",
        "windsurf:Devin",
    )
    project = Files(
        ".windsurf/hooks.json",
        (".devin/mcp_config.json",),
        _SKILLS,
        ".windsurf/rules/hive-brain.md",
        "Windsurf's Cascade takes MCP servers only from `hive-brain connect windsurf --user`.",
    )
    user = Files(
        f"{_WINDSURF}/hooks.json",
        (f"{_WINDSURF}/mcp_config.json", "~/.config/devin/mcp_config.json"),
        _SKILLS,
        f"{_WINDSURF}/memories/global_rules.md",
    )
    events = (
        "",
        "pre_user_prompt",
        "pre_write_code",
        "post_write_code",
        "post_cascade_response_with_transcript",
    )
    deaf_at = EVENTS
    hook_layout = "flat"
    timeout_key = ""
    dialect = "exit-code"
    mcp_extras = ()
    rules_header = "---\ntrigger: always_on\n---\n"


class OpenCode(Agent):
    name = "opencode"
    programs = ("opencode",)
    folders = (_OPENCODE, ".opencode")
    transcripts = Transcripts(
        f"{_DATA}/opencode",
        ("opencode*.db", "storage/message/*/*.json", "storage/session/*/*.json"),
        "opencode:OpenCodeFile",
        "opencode:OpenCode",
    )
    project = Files(
        ".opencode/plugins/hive-brain.js",
        ("opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"),
        _SKILLS,
    )
    user = Files(
        f"{_OPENCODE}/plugins/hive-brain.js",
        (f"{_OPENCODE}/opencode.json", f"{_OPENCODE}/opencode.jsonc"),
        _SKILLS,
    )
    deaf_at = ("before-tool", "session-end")
    hook_layout = "plugin"
    dialect = "plain"
    mcp_key = "mcp"
    mcp_extras = (("type", "local"),)
    mcp_env_key = "environment"
    mcp_command_is_list = True
    allows_comments = True


AGENTS = {
    agent.name: agent
    for agent in (ClaudeCode(), Codex(), Gemini(), Cursor(), Copilot(), Windsurf(), OpenCode())
}
# In a project or the home folder. Every agent reads at least one of them.
AGENT_SKILL_FOLDERS = tuple(sorted({agent.project.skills for agent in AGENTS.values()}))


def locate(path: str, base: str | os.PathLike[str]) -> str:
    """A path of the table on this machine. It may start with `~` or `${VARIABLE:-default}`."""
    if path.startswith("${"):
        choice, _, rest = path[2:].partition("}")
        variable, _, default = choice.partition(":-")
        path = (os.environ.get(variable) or default) + rest
    return os.path.join(base, os.path.expanduser(path))


def agent_homes() -> list[str]:
    """Where agents keep transcripts, each as AGENT=FOLDER.

    The command line works these out, because the daemon's variables differ."""
    return [
        f"{name}={locate(home, os.getcwd())}"
        for name, each in AGENTS.items()
        for home in each.transcripts.homes
    ]
