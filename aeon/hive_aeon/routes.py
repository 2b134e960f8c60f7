"""AEON's operations; see `hive_brain.routes`."""

from hive_brain.routes import Route

WORKFLOWS = Route("GET", "/v1/workflows", "hive_aeon.service:list_workflows")
WORKFLOW_PROBLEMS = Route("GET", "/v1/workflows/problems", "hive_aeon.service:list_problems")
DRY_RUN = Route("POST", "/v1/workflows/dry-run", "hive_aeon.service:dry_run")
RUN_WORKFLOW = Route("POST", "/v1/workflows/run", "hive_aeon.service:run_workflow")
RUNS = Route("GET", "/v1/runs", "hive_aeon.service:list_runs")
RUN = Route("GET", "/v1/runs/detail", "hive_aeon.run_detail:describe_run")
ACTIVE_RUNS = Route("GET", "/v1/runs/active", "hive_aeon.service:list_active_runs")
RESUME_RUN = Route("POST", "/v1/runs/resume", "hive_aeon.service:resume_run")
STEER = Route("POST", "/v1/runs/steer", "hive_aeon.agent.steer:steer")
DUTIES = Route("GET", "/v1/duties", "hive_aeon.duties:list_duties")
FUSE_DUTY = Route("POST", "/v1/duties/fuse", "hive_aeon.duties:fuse_duty")
PAUSE_DUTY = Route("POST", "/v1/duties/pause", "hive_aeon.duties:pause_duty")
RESUME_DUTY = Route("POST", "/v1/duties/resume", "hive_aeon.duties:resume_duty")
TAKE_OVER = Route("POST", "/v1/duties/take-over", "hive_aeon.duties:take_over")
