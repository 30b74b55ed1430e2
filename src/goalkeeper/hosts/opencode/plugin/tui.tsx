/** @jsxImportSource @opentui/solid */
// The TUI half: it draws the panel that ../panel.py puts into the session's metadata.

import type { TuiPluginApi, TuiPluginModule } from "@opencode-ai/plugin/tui"
import type { ScrollBoxRenderable } from "@opentui/core"
import { createSignal, For, onCleanup, Show } from "solid-js"

type Meter = { used: number; limit: number | null; text: string }
type Check = { command: string; passed: boolean | null; outcome: string }
type Panel = {
  session: string
  headline: string
  objective: string
  status: string
  label: string
  tone: "primary" | "text" | "success" | "warning" | "error"
  warnAt: number
  detail: string
  next: string
  /** `seconds` has been growing from the wall time `since`, unless that is null. */
  clock: { seconds: number; limit: number | null; since: number | null }
  meters: Meter[]
  checks: Check[]
  ledger: string[]
}
type Props = { api: TuiPluginApi; panel: Panel }

const BAR_CELLS = 10
const SCROLL_LINES = { up: -1, down: 1, pageup: -10, pagedown: 10 }
const [now, setNow] = createSignal(Date.now() / 1000)
const [sidebars, setSidebars] = createSignal(0)

function panelOf(api: TuiPluginApi, session: string): Panel | undefined {
  const panel = api.state.session.get(session)?.metadata?.goalkeeper as Panel | undefined
  return panel?.session === session ? panel : undefined
}

function duration(seconds: number): string {
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor)
  const two = (number: number) => String(number).padStart(2, "0")
  return hours ? `${hours}h${two(minutes)}m${two(rest)}s` : minutes ? `${minutes}m${two(rest)}s` : `${rest}s`
}

function elapsed({ clock }: Panel): number {
  return Math.round(clock.seconds + (clock.since === null ? 0 : Math.max(0, now() - clock.since)))
}

function timeMeter(panel: Panel): Meter {
  const [used, limit] = [elapsed(panel), panel.clock.limit]
  return { used, limit, text: duration(used) + (limit ? ` of ${duration(limit).replace(/(00[ms])+$/, "")}` : "") }
}

function Budget(props: Props & { meter: Meter }) {
  const theme = () => props.api.theme.current
  const share = () => Math.min(1, props.meter.used / (props.meter.limit ?? Infinity))
  const filled = () => Math.round(share() * BAR_CELLS)
  const colour = () => theme()[share() >= 1 ? "error" : share() >= props.panel.warnAt ? "warning" : "primary"]
  return (
    <text fg={theme().textMuted}>
      <span style={{ fg: colour() }}>{"█".repeat(filled())}</span>
      {"░".repeat(BAR_CELLS - filled())} {props.meter.text}
    </text>
  )
}

/** The status, the usage and the checks. */
function Standing(props: Props) {
  const theme = () => props.api.theme.current
  const meters = () => [timeMeter(props.panel), ...props.panel.meters]
  const unlimited = () => meters().flatMap((meter) => (meter.limit ? [] : [meter.text]))
  const colour = ({ passed }: Check) => (passed === null ? theme().textMuted : theme()[passed ? "success" : "error"])
  return (
    <box>
      <text fg={theme()[props.panel.tone]}>{props.panel.label}</text>
      <Show when={props.panel.detail}>
        <text fg={theme().textMuted}>{props.panel.detail}</text>
      </Show>
      <For each={meters().filter((meter) => meter.limit)}>{(meter) => <Budget {...props} meter={meter} />}</For>
      <Show when={unlimited().length}>
        <text fg={theme().textMuted}>{unlimited().join(" · ")}</text>
      </Show>
      <For each={props.panel.checks}>
        {(check) => (
          <text fg={theme().textMuted}>
            <span style={{ fg: colour(check) }}>{check.passed === null ? "·" : check.passed ? "✓" : "✗"}</span>{" "}
            {check.passed ? check.command : `${check.command} (${check.outcome})`}
          </text>
        )}
      </For>
    </box>
  )
}

function Sidebar(props: Props) {
  setSidebars((count) => count + 1)
  onCleanup(() => setSidebars((count) => count - 1))
  return (
    <box>
      <text fg={props.api.theme.current.text}>
        <b>Goal</b>
      </text>
      <text fg={props.api.theme.current.text}>{props.panel.headline}</text>
      <Standing {...props} />
    </box>
  )
}

function Compact(props: Props) {
  return (
    <text fg={props.api.theme.current[props.panel.tone]} wrapMode="none">
      Goal {props.panel.status} · {duration(elapsed(props.panel))}
    </text>
  )
}

function Details(props: Props) {
  const theme = () => props.api.theme.current
  let scroller: ScrollBoxRenderable | undefined
  const bindings = Object.entries(SCROLL_LINES).map(([key, lines]) => ({ key, cmd: () => scroller?.scrollBy(lines) }))
  onCleanup(props.api.keymap.registerLayer({ bindings }))
  return (
    <scrollbox ref={scroller} maxHeight={Math.floor(props.api.renderer.height * 0.75) - 6}>
      <box gap={1}>
        <Standing {...props} />
        <text fg={theme().text}>Next: {props.panel.next}</text>
        <text fg={theme().text}>{props.panel.objective}</text>
        <text fg={theme().textMuted}>{props.panel.ledger.join("\n")}</text>
      </box>
    </scrollbox>
  )
}

function FullView(props: { api: TuiPluginApi; session: string }) {
  const theme = () => props.api.theme.current
  const none = <text fg={theme().textMuted}>This conversation has no goal. Set one with /goal {"<objective>"}.</text>
  return (
    <box paddingLeft={2} paddingRight={2} paddingBottom={1} gap={1}>
      <box flexDirection="row" justifyContent="space-between">
        <text fg={theme().text}>
          <b>Goal</b>
        </text>
        <text fg={theme().textMuted}>esc</text>
      </box>
      <Show when={panelOf(props.api, props.session)} fallback={none}>
        {(panel) => (
          <Details api={props.api} panel={panel()} />
        )}
      </Show>
    </box>
  )
}

function openFullView(api: TuiPluginApi) {
  const route = api.route.current
  const session = "params" in route ? String(route.params?.sessionID) : ""
  api.ui.dialog.replace(() => <FullView api={api} session={session} />)
  api.ui.dialog.setSize("large")
}

export default {
  id: "goalkeeper",

  async tui(api) {
    const ticker = setInterval(() => setNow(Date.now() / 1000), 1000)
    api.lifecycle.onDispose(() => clearInterval(ticker))

    api.slots.register({
      order: 50,
      slots: {
        sidebar_content: (_, slot) => (
          <Show when={panelOf(api, slot.session_id)}>{(panel) => <Sidebar api={api} panel={panel()} />}</Show>
        ),
        session_prompt_right: (_, slot) => (
          <Show when={!sidebars() && panelOf(api, slot.session_id)}>
            {(panel) => <Compact api={api} panel={panel()} />}
          </Show>
        ),
      },
    })
    api.keymap.registerLayer({
      commands: [
        { name: "goalkeeper.show", title: "Goal", category: "Session", namespace: "palette", run: () => openFullView(api) },
      ],
    })
  },
} satisfies TuiPluginModule
