// The server half: it hands OpenCode's hooks and events to ../hooks.py and ../events.py, and applies the answers.

import { Bridge } from "./bridge.js"

const COMMAND = {
  description: "Keep working until a goal is proven done",
  // OpenCode runs !`…` and attaches @files in any argument that reaches the template, and appends them all
  // to a template that names none. This one names an argument that is never there.
  template: "goal $999999999",
}

/** The instances that have the plugin, in case two configurations name it by different paths. */
const served = (/** @type {any} */ (globalThis)[Symbol.for("goalkeeper")] ??= new WeakSet())

/** OpenCode has no way to drop a prompt, but takes this error for a finished, empty HTTP response. */
function noPrompt() {
  const response = "~effect/http/HttpServerResponse"
  const empty = { status: 204, headers: {}, cookies: { cookies: {} }, body: { _tag: "Empty" } }
  return Object.assign(new Error("Handled by goalkeeper"), { [response]: response, ...empty })
}

/**
 * @template T
 * @param {T[]} list OpenCode keeps hold of the array that it gave us.
 * @param {T[]} items
 */
function refill(list, items) {
  list.splice(0, list.length, ...items)
}

/**
 * The client's own methods leave out routes that we need, so all go through the transport beneath them.
 * @param {import("@opencode-ai/plugin").PluginInput["client"]} client
 * @param {import("./bridge.js").Call} call
 */
async function callApi(client, { method, url, body }) {
  const [path, search] = url.split("?")
  const query = Object.fromEntries(new URLSearchParams(search))
  try {
    const request = { method: /** @type {"GET"} */ (method), url: path, query, body: body ?? undefined }
    const { response, data, error } = await client["_client"].request(request)
    return { status: response.status, data: data ?? error }
  } catch (error) {
    return { status: 500, data: String(error) }
  }
}

/**
 * @param {string[]} python the command that starts ../entry.py
 * @returns {import("@opencode-ai/plugin").PluginModule}
 */
export const plugin = (python) => ({
  id: "goalkeeper",

  async server({ client, directory }) {
    if (served.has(client)) return {}
    served.add(client)

    let lastFailure = ""
    const toast = (/** @type {string} */ message) =>
      void client.tui.showToast({ body: { title: "goalkeeper", message, variant: "error" } })
    const bridge = new Bridge(
      [...python, String(process.pid), directory],
      (call) => callApi(client, call),
      (message) => message === lastFailure || toast((lastFailure = message)),
    )
    const { tools = {}, events = [] } = (await bridge.start()) ?? {}

    /** @type {import("@opencode-ai/plugin").Hooks["tool"]} */
    const tool = {}
    for (const [name, { description }] of Object.entries(tools)) {
      tool[name] = {
        description,
        args: {},
        async execute(args, { sessionID }) {
          const { output, error } = await bridge.ask("tool", { sessionID, tool: name, arguments: args })
          if (error) throw new Error(error)
          return output
        },
      }
    }

    return {
      tool,

      async "tool.definition"({ toolID }, definition) {
        if (Object.hasOwn(tools, toolID)) Object.assign(definition, { jsonSchema: tools[toolID].schema })
      },

      async config(config) {
        config.command = { ...config.command, goal: COMMAND }
        const { error, ...additions } = await bridge.ask("config", { agent: config.agent, permission: config.permission })
        Object.assign(config, additions)
      },

      async event({ event }) {
        if (events.includes(event.type)) await bridge.ask(event.type, event.properties, true)
      },

      async "command.execute.before"(input, { parts }) {
        if (input.command !== "goal") return
        lastFailure = ""
        const answer = await bridge.ask("command", { ...input, parts })
        if (!answer.parts) throw noPrompt()
        refill(parts, answer.parts)
      },

      async "chat.message"({ sessionID }, { message, parts }) {
        const answer = await bridge.ask("prompt", { sessionID, message, parts })
        if (answer.drop) throw noPrompt()
        if (answer.parts) refill(parts, answer.parts)
      },

      async "experimental.chat.messages.transform"(_, { messages }) {
        const last = messages.at(-1)
        if (!last) return
        const { part } = await bridge.ask("step", { sessionID: last.info.sessionID, last })
        if (!part) return
        const index = last.parts.findIndex(({ id }) => id === part.id)
        last.parts[index < 0 ? last.parts.length : index] = part
      },

      async "experimental.session.compacting"({ sessionID }, output) {
        const { context } = await bridge.ask("compacting", { sessionID })
        if (context) output.context.push(context)
      },

      async "shell.env"({ sessionID }, { env }) {
        if (sessionID) Object.assign(env, (await bridge.ask("shell_starts", { sessionID })).environment)
      },

      async "tool.execute.after"({ tool, sessionID, args }, { metadata }) {
        if (tool === "bash") await bridge.ask("shell_ran", { sessionID, command: args.command, metadata })
      },

      dispose: () => bridge.close(),
    }
  },
})
