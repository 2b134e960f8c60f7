"""When a workflow runs by itself: schedules, triggers and the loop."""
