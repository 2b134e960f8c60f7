"""The service layer's operations, named so that the hot path can ask without importing them."""


class Route:
    """An operation's HTTP address and its function, `(Hive, request struct) -> reply struct`."""

    def __init__(self, method: str, path: str, function: str) -> None:
        self.method = method
        self.path = path
        self.function = function


STATUS = Route("GET", "/v1/status", "hive_brain.service.status:status")
EVENTS = Route("GET", "/v1/events", "hive_brain.service.events:list_events")
INDEX = Route("POST", "/v1/index", "hive_brain.service.status:reindex")
RECALL = Route("GET", "/v1/recall", "hive_brain.recall.operations:recall")
ANSWER = Route("GET", "/v1/answer", "hive_brain.history.answer:answer")
READ_NOTE = Route("GET", "/v1/notes", "hive_brain.recall.read_note:read_note")
REMEMBER = Route("POST", "/v1/memories", "hive_brain.memory.remember:remember")
EVOLVE = Route("POST", "/v1/memories/evolve", "hive_brain.memory.remember:evolve")
FORGET = Route("POST", "/v1/memories/forget", "hive_brain.memory.forget:forget")
MEMORIES = Route("GET", "/v1/memories", "hive_brain.memory.browse:query_memories")
BROWSE = Route("GET", "/v1/memories/list", "hive_brain.memory.browse:browse")
WHY = Route("GET", "/v1/why", "hive_brain.memory.describe:why")
CONFLICTS = Route("GET", "/v1/conflicts", "hive_brain.memory.describe:list_conflicts")
CHECK = Route("POST", "/v1/conflicts/check", "hive_brain.memory.model_check:check_conflicts")
RESOLVE = Route("POST", "/v1/conflicts/resolve", "hive_brain.memory.resolve:resolve")
CONSOLIDATE = Route("POST", "/v1/consolidate", "hive_brain.memory.consolidate:consolidate")
WIKI = Route("GET", "/v1/wiki", "hive_brain.memory.wiki:wiki")
DIFF = Route("GET", "/v1/diff", "hive_brain.service.undo:diff")
UNDO = Route("POST", "/v1/undo", "hive_brain.service.undo:undo")

LESSONS = Route("GET", "/v1/lessons", "hive_brain.rules.describe:list_lessons")
WHY_LESSON = Route("GET", "/v1/lessons/why", "hive_brain.rules.describe:why_lesson")
PROPOSE = Route("POST", "/v1/lessons", "hive_brain.rules.propose:propose")
DECIDE = Route("POST", "/v1/lessons/decide", "hive_brain.rules.decide:decide")
RESTORE = Route("POST", "/v1/lessons/restore", "hive_brain.rules.decide:restore")
RULES = Route("GET", "/v1/rules", "hive_brain.rules.pack:rules")
CHECK_FILES = Route("POST", "/v1/rules/check", "hive_brain.rules.checks:check_files")

CLASSIFY = Route("POST", "/v1/corrections/classify", "hive_brain.corrections.classify:classify")
LEARN = Route("POST", "/v1/corrections", "hive_brain.corrections.learn:learn")

HANDOFF = Route("GET", "/v1/handoff", "hive_brain.history.handoff:handoff")
HOOK = Route("POST", "/v1/hooks", "hive_brain.hooks.operations:on_event")
DELIVERED = Route("POST", "/v1/deliveries", "hive_brain.hooks.deliveries:record")

USAGE = Route("GET", "/v1/usage", "hive_brain.service.usage:usage")

IMPORT_HISTORY = Route("POST", "/v1/history/import", "hive_brain.history.importer:import_history")
HISTORY = Route("GET", "/v1/history", "hive_brain.history.browse:list_conversations")
CONVERSATION = Route("GET", "/v1/history/show", "hive_brain.history.browse:show_conversation")
FORGET_CONVERSATION = Route(
    "POST", "/v1/history/forget", "hive_brain.history.forget:forget_conversation"
)
JOURNAL = Route("POST", "/v1/history/journal", "hive_brain.history.journal.write:update_journal")
HISTORY_CHOICES = Route("POST", "/v1/history/choices", "hive_brain.history.consent:choose")
