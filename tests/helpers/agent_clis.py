"""How to run each real coding agent headless, in a scratch home, against a local model."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

# A folder in which `npm install --prefix` has put the agents. Without it, they are sought on PATH.
FOLDER = os.environ.get("HIVE_BRAIN_AGENT_CLIS")
_BINS = [f"{FOLDER}/node_modules/.bin", f"{FOLDER}/opencode2/node_modules/.bin"] if FOLDER else []
PATH = os.pathsep.join([*_BINS, os.environ["PATH"]])


def _put(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


class Cli:
    """`prepare` writes the person's own settings, and returns the variables that it needs."""

    program: str
    words: tuple
    search_tool: str

    def search(self, query):
        return self.search_tool, {"query": query}

    def compact(self, run, prompt, project, model):
        """Has the last conversation compacted, and goes on with it. `run` takes a prompt."""
        run("/compact", before=["--continue"])
        run(prompt, before=["--continue"])

    @property
    def is_installed(self):
        return bool(shutil.which(self.program, path=PATH))

    def require(self):
        if not self.is_installed:
            # Whoever names a folder means these tests to run.
            give_up = pytest.fail if FOLDER else pytest.skip
            give_up(f"{self.program} is not on PATH or in HIVE_BRAIN_AGENT_CLIS")

    def run(self, prompt, project, model, variables, before=(), after=()):
        """`before` and `after` are more words for the command, around the usual ones."""
        # The model stands in as the proxy too, and refuses: nothing leaves this machine.
        proxy = dict.fromkeys(("HTTPS_PROXY", "HTTP_PROXY"), model.url) | {"NO_PROXY": "127.0.0.1"}
        clean = {"PATH": PATH, "HOME": str(Path.home()), "PWD": str(project), "LANG": "C.UTF-8"}
        done = subprocess.run(
            [self.program, *before, *self.words, *after, prompt],
            cwd=project,
            env=clean | proxy | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )
        print(done.stdout, done.stderr)
        assert done.returncode == 0


class ClaudeCode(Cli):
    program = "claude"
    words = ("--allowedTools", "Write,mcp__hive-brain", "-p")
    search_tool = "mcp__hive-brain__search_memory"

    def prepare(self, home, project, url):
        return {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "unused",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def write(self, file, text):
        return "Write", {"file_path": str(file), "content": text}


class Codex(Cli):
    program = "codex"
    # The flag stands for the person trusting our hooks in /hooks.
    words = ("exec", "--dangerously-bypass-hook-trust", "--sandbox", "workspace-write")
    search_tool = "mcp__hive_brain.search_memory"

    def prepare(self, home, project, url):
        settings = f"""
            model = "gpt-5.5"
            model_provider = "mock"
            model_providers.mock = {{name = "mock", base_url = "{url}/v1"}}
            projects.{json.dumps(str(project))}.trust_level = "trusted"
            analytics.enabled = false
        """
        _put(home / ".codex/config.toml", settings)
        return {}

    def compact(self, run, prompt, project, model):
        run(prompt, after=["-c", "model_auto_compact_token_limit=50", "resume", "--last"])

    def write(self, file, text):
        return "apply_patch", f"*** Begin Patch\n*** Add File: {file.name}\n+{text}*** End Patch\n"


class Gemini(Cli):
    program = "gemini"
    words = ("--model", "gemini-2.5-pro", "--approval-mode", "yolo", "-p")
    search_tool = "mcp_hive-brain_search_memory"

    def prepare(self, home, project, url):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
        }
        _put(home / ".gemini/settings.json", json.dumps(settings))
        _put(home / ".gemini/trustedFolders.json", json.dumps({str(project): "TRUST_FOLDER"}))
        return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "unused"}

    def compact(self, run, prompt, project, model):
        # Headless, it compacts only between two requests of one run.
        model.overflowing_call = self.write(project / "more.py", "y = 2\n")
        run("go on", before=["--resume", "latest"])
        run(prompt, before=["--resume", "latest"])

    def write(self, file, text):
        return "write_file", {"file_path": str(file), "content": text}


class Copilot(Cli):
    program = "copilot"
    words = ("--allow-tool", "write", "--allow-tool", "hive-brain", "-p")
    search_tool = "hive-brain-search_memory"

    def prepare(self, home, project, url):
        return {
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_MODEL": "mock",
            "COPILOT_OFFLINE": "true",
            "GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS": "true",
            "GITHUB_COPILOT_PROMPT_MODE_WORKSPACE_MCP": "true",
        }

    def write(self, file, text):
        return "create", {"path": str(file), "file_text": text}


class OpenCode(Cli):
    program = "opencode"
    words = ("run",)
    search_tool = "hive-brain_search_memory"

    def prepare(self, home, project, url):
        models = {"small": {"limit": {"context": 200_000, "output": 1000}}}
        provider = {"npm": "@ai-sdk/openai-compatible", "api": f"{url}/v1", "models": models}
        settings = {"model": "mock/small", "provider": {"mock": provider}, "autoupdate": False}
        _put(home / ".config/opencode/opencode.json", json.dumps(settings))
        return {"OPENCODE_DISABLE_MODELS_FETCH": "true", "npm_config_offline": "true"}

    def compact(self, run, prompt, project, model):
        model.overflowing_call = self.write(project / "more.py", "y = 2\n")
        run(prompt, after=["--continue"])

    def write(self, file, text):
        return "write", {"filePath": str(file), "content": text}


class OpenCode2(OpenCode):
    program = "opencode2"
    words = ("run", "--standalone")

    def search(self, query):
        call = f'tools["hive-brain"].search_memory({json.dumps({"query": query})})'
        return "execute", {"code": f"return await {call}"}

    def write(self, file, text):
        return "write", {"path": str(file), "content": text}


CLIS = {
    "claude-code": ClaudeCode(),
    "codex": Codex(),
    "gemini": Gemini(),
    "copilot": Copilot(),
    "opencode": OpenCode(),
    "opencode2": OpenCode2(),
}
