PYTHON ?= python3
BIN := .venv/bin
HIVE := $(BIN)/hive-brain
VAULT ?= starter-vault
# Not every shell expands a tilde after an equals sign.
override VAULT := $(patsubst ~/%,$(HOME)/%,$(VAULT))
# The shell reads these from the environment, so spaces and quotes in them are just text.
export VAULT QUESTION

.PHONY: run stop test check format docs

run: .venv/installed
	@test -n "$$(ls -A "$$VAULT" 2>/dev/null)" || $(HIVE) init "$$VAULT"
	@$(HIVE) start --vault "$$VAULT"
	@question="$$QUESTION"; \
	if test -z "$$question" && test -f "$$VAULT/Memories/Billing runs on Postgres.md"; then \
		question="Which database does billing use?"; \
	elif test -z "$$question"; then \
		note=$$(cd "$$VAULT" && find . -name '.?*' -prune -o -name '*.md' -size +0 -print -quit); \
		question=$$(basename "$${note:-notes}" .md); \
	fi; \
	printf '\n$$ hive-brain answer "%s"\n' "$$question"; \
	$(HIVE) answer --vault "$$VAULT" -- "$$question"

stop: .venv/installed
	@$(HIVE) stop --vault "$$VAULT"

test: .venv/installed-dev
	$(BIN)/pytest -n 3 --dist worksteal

check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/installed-dev
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format .

docs: .venv/installed-dev
	$(BIN)/python -m hive_cli.reference > docs/commands.md

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

# These are copied at install time, so a change to them installs again.
DATA := $(shell find vault_template skills systemd launchd -type f | sed 's/ /\\ /g')
INSTALL = $(BIN)/pip install --quiet --editable
COMPILE = $(BIN)/python -m compileall -q hive_brain aeon daemon cli

.venv/installed: pyproject.toml $(DATA) | $(BIN)/python
	$(INSTALL) . && $(COMPILE)
	@touch $@

.venv/installed-dev: pyproject.toml $(DATA) | $(BIN)/python
	$(INSTALL) '.[dev]' && $(COMPILE)
	@touch $@ .venv/installed
