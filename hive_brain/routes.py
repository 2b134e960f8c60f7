"""The service layer's operations, named so that the hot path can ask without importing them."""


class Route:
    """An operation's HTTP address and its function, `(Hive, request struct) -> reply struct`."""

    def __init__(self, method: str, path: str, function: str) -> None:
        self.method = method
        self.path = path
        self.function = function


STATUS = Route("GET", "/v1/status", "hive_brain.status:status")
INDEX = Route("POST", "/v1/index", "hive_brain.status:reindex")
RECALL = Route("GET", "/v1/recall", "hive_brain.recall.service:recall")
ANSWER = Route("GET", "/v1/answer", "hive_brain.recall.service:answer")
SAVINGS = Route("POST", "/v1/benchmarks/context-savings", "hive_brain.benchmark.savings:savings")

ROUTES = (STATUS, INDEX, RECALL, ANSWER, SAVINGS)
