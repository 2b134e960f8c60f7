"""AEON's operations; see `hive_brain.core.routes`."""

from hive_brain.core import routes as core
from hive_brain.core.routes import Route

WORKFLOWS = Route("GET", "/v1/workflows", "hive_aeon.service.workflows:list_workflows")
WORKFLOW_PROBLEMS = Route(
    "GET", "/v1/workflows/problems", "hive_aeon.service.workflows:list_problems"
)
DRY_RUN = Route("POST", "/v1/workflows/dry-run", "hive_aeon.service.workflows:dry_run")
RUN_WORKFLOW = Route("POST", "/v1/workflows/run", "hive_aeon.service.workflows:run_workflow")
RUNS = Route("GET", "/v1/runs", "hive_aeon.service.workflows:list_runs")
RUN = Route("GET", "/v1/runs/detail", "hive_aeon.service.workflows:describe_run")
ACTIVE_RUNS = Route("GET", "/v1/runs/active", "hive_aeon.service.workflows:list_active_runs")
RESUME_RUN = Route("POST", "/v1/runs/resume", "hive_aeon.service.workflows:resume_run")
STEER = Route("POST", "/v1/runs/steer", "hive_aeon.agent.steering:steer")
DUTIES = Route("GET", "/v1/duties", "hive_aeon.duties.operations:list_duties")
FUSE_DUTY = Route("POST", "/v1/duties/fuse", "hive_aeon.duties.operations:fuse_duty")
PAUSE_DUTY = Route("POST", "/v1/duties/pause", "hive_aeon.duties.operations:pause_duty")
RESUME_DUTY = Route("POST", "/v1/duties/resume", "hive_aeon.duties.operations:resume_duty")
TAKE_OVER = Route("POST", "/v1/duties/take-over", "hive_aeon.duties.operations:take_over")

SKILLS = Route("GET", "/v1/skills", "hive_aeon.service.skills:list_skills")
FUSE_SKILL = Route("POST", "/v1/skills/fuse", "hive_aeon.service.skills:fuse")
DRAFTS = Route("GET", "/v1/skills/drafts", "hive_aeon.skills.drafts:list_drafts")
DISMISS_DRAFT = Route("POST", "/v1/skills/drafts/dismiss", "hive_aeon.skills.drafts:dismiss")

FUSE_WORKFLOW = Route("POST", "/v1/workflows/fuse", "hive_aeon.fusion.planner:fuse_workflow")
CAPABILITIES = Route("GET", "/v1/capabilities", "hive_aeon.fusion.capabilities:capabilities")
ASSIMILATE = Route("POST", "/v1/assimilate", "hive_aeon.fusion.reuse.assimilate:assimilate")

SAVINGS = Route("POST", "/v1/benchmarks/context-savings", "hive_aeon.service.benchmark:savings")
E2E = Route("POST", "/v1/benchmarks/e2e", "hive_aeon.service.benchmark:e2e")

# Every operation of hive_brain and of AEON, as the API serves them.
ROUTES = tuple(
    value for value in (*vars(core).values(), *globals().values()) if isinstance(value, Route)
)
