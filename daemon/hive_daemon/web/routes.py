"""The dashboard's one operation in the API; see `hive_brain.core.routes`."""

from hive_brain.core.routes import Route

SIGN_IN = Route("POST", "/v1/ui/sign-in", "hive_daemon.web.session:sign_in_address")
