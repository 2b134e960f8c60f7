"""The errors that reach users. Each message is one line naming the cause and the fix."""


class HiveError(Exception):
    """Something failed or was refused."""

    http_status = 409
    exit_code = 1


class UsageError(HiveError):
    """The request itself is wrong."""

    http_status = 400
    exit_code = 2


class NotFoundError(HiveError):
    """The request names something that does not exist."""

    http_status = 404


class WriteRefusedError(HiveError):
    """A write would have replaced someone's work, or left the vault."""


class ModelUnavailableError(HiveError):
    """The embedding model or the Chroma server cannot be loaded or reached."""
