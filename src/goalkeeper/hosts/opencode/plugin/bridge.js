// Keeps one Python process running, and carries messages to it. The protocol is described in ../bridge.py.

import { spawn } from "node:child_process"
import { createInterface } from "node:readline"

/**
 * @typedef {{ tools: Record<string, { description: string, schema: object }>, events: string[] }} Hello
 * @typedef {{ method: string, url: string, body?: unknown }} Call
 * @typedef {{ line: string, resend: boolean, resolve: (result: any) => void }} Pending
 */

const RESTART_MILLISECONDS = 500

/** @param {string} line may have been cut short by the process's death */
function parse(line) {
  try {
    return JSON.parse(line)
  } catch {
    return {}
  }
}

export class Bridge {
  /** @type {import("node:child_process").ChildProcessWithoutNullStreams | undefined} */
  #child
  /** @type {Map<number, Pending>} */
  #pending = new Map()
  #nextId = 0
  #closed = false
  #command
  #callApi
  #onFailure

  /**
   * @param {string[]} command
   * @param {(call: Call) => Promise<{ status: number, data: unknown }>} callApi
   * @param {(message: string) => void} onFailure
   */
  constructor(command, callApi, onFailure) {
    this.#command = command
    this.#callApi = callApi
    this.#onFailure = onFailure
  }

  /** @returns {Promise<Hello | undefined>} nothing if Python could not start */
  start() {
    const [program, ...words] = this.#command
    const child = (this.#child = spawn(program, words, { windowsHide: true }))
    let greeted = false
    let complaint = ""
    child.stderr.on("data", (data) => (complaint = `${complaint}${data}`.slice(-300)))
    child.stdin.on("error", () => {}) // "close" follows.
    return new Promise((resolve) => {
      createInterface({ input: child.stdout }).on("line", async (line) => {
        const { hello, id, result, call, ...request } = parse(line)
        if (hello) {
          greeted = true
          resolve(hello)
        } else if (call === undefined) {
          this.#pending.get(id)?.resolve(result)
          this.#pending.delete(id)
        } else {
          // A call to a disposed instance would bring it back to life.
          const answer = this.#closed ? { status: 404 } : await this.#callApi(request)
          child.stdin.write(`${JSON.stringify({ call, ...answer })}\n`)
        }
      })
      const ended = (/** @type {unknown} */ cause) => {
        resolve(undefined)
        if (this.#child === child) this.#recover(greeted, complaint.trim() || String(cause))
      }
      child.on("error", ended)
      child.on("close", (code, signal) => ended(signal ?? `exit ${code}`))
    })
  }

  /**
   * Never rejects: a failure comes back as `{error}`.
   * With `resend`, a message that Python had not answered when it died goes to its successor.
   * @param {string} kind
   * @param {object} fields
   * @returns {Promise<any>}
   */
  ask(kind, fields, resend = false) {
    if (this.#closed) return Promise.resolve({})
    if (!this.#child) this.#restart()
    const id = this.#nextId++
    const line = `${JSON.stringify({ ...fields, id, kind })}\n`
    this.#child?.stdin.write(line)
    return new Promise((resolve) => this.#pending.set(id, { line, resend, resolve }))
  }

  async close() {
    const answered = this.ask("dispose", {})
    this.#closed = true
    await answered
    this.#child?.stdin.end()
  }

  /**
   * @param {boolean} hadStarted
   * @param {string} cause
   */
  #recover(hadStarted, cause) {
    this.#child = undefined
    const error = hadStarted
      ? `goalkeeper's process died (${cause}) and was started again.`
      : `goalkeeper can't start (${cause}). Run \`goalkeeper doctor\` in a terminal.`
    for (const [id, message] of this.#pending) {
      if (hadStarted && message.resend && !this.#closed) {
        message.resend = false
      } else {
        message.resolve({ error })
        this.#pending.delete(id)
      }
    }
    if (this.#closed) return
    this.#onFailure(error)
    // Even with no event to come, there may be a wait to end.
    if (hadStarted) setTimeout(() => this.#child || this.#closed || this.#restart(), RESTART_MILLISECONDS)
  }

  #restart() {
    void this.start()
    for (const { line } of this.#pending.values()) this.#child?.stdin.write(line)
  }
}
