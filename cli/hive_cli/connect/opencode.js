// Written by `hive-brain connect`, which also updates it; `hive-brain disconnect` removes it.
import { execFile } from "node:child_process"

const [program, ...flags] = PROGRAM_AND_FLAGS
const EDIT_TOOLS = ["edit", "write", "multiedit", "patch", "apply_patch"]

// Never rejects: a hook that fails has nothing to say.
function hook(event, payload) {
  return new Promise((resolve) => {
    const words = ["hook", "opencode", event, ...flags]
    const child = execFile(program, words, { timeout: 10000 }, (_, output) => {
      try {
        resolve(JSON.parse(output))
      } catch {
        resolve({})
      }
    })
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(payload))
  }).catch(() => ({}))
}

// OpenCode builds the system prompt anew for each request, so each session's context is kept here.
function sessionsIn(cwd) {
  const contexts = new Map()
  const ask = (event, session_id, fields) => hook(event, { session_id, cwd, ...fields })
  const askAboutEdit = async (event, session, tool, tool_input) =>
    EDIT_TOOLS.includes(tool) ? ask(event, session, { tool_input }) : {}

  return {
    async prompt(session, prompt) {
      if (!contexts.has(session)) {
        contexts.set(session, [(await ask("session-start", session, { source: "startup" })).context])
      }
      contexts.get(session).push((await ask("prompt", session, { prompt })).context)
    },
    // What was said at the start, with the handoff of this session, replaces all that it was told.
    async compacting(session) {
      const { context } = await ask("session-start", session, { source: "compact" })
      if (context) contexts.set(session, [context])
    },
    context: (session) => (contexts.get(session) ?? []).filter(Boolean),
    async beforeTool(...call) {
      const { deny } = await askAboutEdit("before-tool", ...call)
      if (deny) throw new Error(deny)
    },
    afterTool: async (...call) => (await askAboutEdit("after-edit", ...call)).context,
    idle: (session) => ask("session-end", session),
  }
}

export default {
  id: "hive-brain",

  // OpenCode 1
  async server({ directory }) {
    const sessions = sessionsIn(directory)
    return {
      "chat.message": ({ sessionID }, { parts }) => {
        const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
        return sessions.prompt(sessionID, typed.map((part) => part.text).join("\n"))
      },
      "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
        system.push(...sessions.context(sessionID))
      },
      "experimental.session.compacting": ({ sessionID }) => sessions.compacting(sessionID),
      "tool.execute.before": ({ sessionID, tool }, { args }) =>
        sessions.beforeTool(sessionID, tool, args),
      "tool.execute.after": async ({ sessionID, tool, args }, result) => {
        const context = await sessions.afterTool(sessionID, tool, args)
        if (context) result.output += `\n\n${context}`
      },
      event: async ({ event }) => {
        if (event.type === "session.idle") await sessions.idle(event.properties.sessionID)
      },
    }
  },

  // OpenCode 2
  async setup({ location, session, tool, event }) {
    const sessions = sessionsIn(location.directory)
    await session.hook("prompt", ({ sessionID, prompt }) => sessions.prompt(sessionID, prompt.text))
    await session.hook("context", ({ sessionID, system }) => {
      system.push(...sessions.context(sessionID).map((text) => ({ type: "text", text })))
    })
    await session.hook("compaction", ({ sessionID }) => sessions.compacting(sessionID))
    await tool.hook("execute.before", (call) =>
      sessions.beforeTool(call.sessionID, call.tool, call.input),
    )
    await tool.hook("execute.after", async (call) => {
      if (call.status !== "completed") return
      const text = await sessions.afterTool(call.sessionID, call.tool, call.input)
      if (!text) return
      const { content = [] } = call.result
      const parts = typeof content === "string" ? [{ type: "text", text: content }] : content
      call.result = { ...call.result, content: [...parts, { type: "text", text }] }
    })
    const listening = new AbortController()
    const listen = async () => {
      for await (const { type, data } of event.subscribe({ signal: listening.signal })) {
        if (type === "session.execution.succeeded") await sessions.idle(data.sessionID)
      }
    }
    listen().catch(() => {})
    return () => listening.abort()
  },
}
