"""Turns a `HookReply` into the JSON that an agent expects. Some refuse any key they do not know."""

from hive_brain.agents.table import Agent

Response = dict[str, object]


def response_for(
    agent: Agent, event: str, context: str = "", deny: str = "", notice: str = ""
) -> Response:
    """Builds the agent's JSON. With nothing to say, it carries on as if there were no hook."""
    context = "" if event in agent.deaf_at else context
    deny = deny if event == "before-tool" else ""
    response: Response
    match agent.dialect:
        case "claude":
            specific = _filled({"additionalContext": context, **_permission(deny)})
            named = specific and {"hookEventName": agent.event_name(event), **specific}
            response = {"hookSpecificOutput": named, "systemMessage": notice}
        case "gemini":
            response = {
                "hookSpecificOutput": context
                and {"hookEventName": agent.event_name(event), "additionalContext": context},
                "decision": deny and "deny",
                "reason": deny,
                "systemMessage": notice,
            }
        case "cursor":
            # Cursor blocks a tool call unless the hook answers with a permission.
            response = {
                "permission": event == "before-tool" and ("deny" if deny else "allow"),
                "continue": event == "prompt",
                "additional_context": context,
                "agent_message": deny,
                "user_message": deny,
            }
        case "copilot":
            response = {"additionalContext": context, **_permission(deny)}
        case _:
            response = {"context": context, "deny": deny}
    return _filled(response)


def _permission(deny: str) -> Response:
    return {"permissionDecision": deny and "deny", "permissionDecisionReason": deny}


def _filled(response: Response) -> Response:
    return {key: value for key, value in response.items() if value}
