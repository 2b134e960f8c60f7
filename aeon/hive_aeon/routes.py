"""AEON's operations; see `hive_brain.routes`."""

from hive_brain.routes import Route

WORKFLOWS = Route("GET", "/v1/workflows", "hive_aeon.service:list_workflows")
RUN_WORKFLOW = Route("POST", "/v1/workflows/run", "hive_aeon.service:run_workflow")
DUTIES = Route("GET", "/v1/duties", "hive_aeon.service:list_duties")
RUNS = Route("GET", "/v1/runs", "hive_aeon.service:list_runs")

ROUTES = (WORKFLOWS, RUN_WORKFLOW, DUTIES, RUNS)
