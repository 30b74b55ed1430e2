// The band above the prompt, toasts, and clean answers to commands. It forwards and draws: Python decides,
// and the hooks carry the loop whether or not this is loaded.

const COMMAND = 'goalkeeper:goal'
const SHORT = 'gk'
// The agent can schedule a command too, and must not steer its own goal that way.
const FROM_USER = ['composer', 'bridge', 'sdk']
const TOAST = { timeoutMs: 8000 }
const NOTICE_MS = 20000

let env // What a command hook gets. Unset on a Claude Code whose mods can't have it, where we stand aside.
let rows = []
let notice // An answer given during a turn, which the host holds back from the transcript.
let isFollowing = false
let isInteractive = false
let inTurn = false
const toPassOn = []

// Each line that one of goalkeeper's programs prints. Unlike `process.run`, this has no time limit.
async function* lines($, program, payload) {
  const launch = `${$.plugin.root}/goalkeeper/hosts/claude/plugin/launch.sh`
  const input = JSON.stringify({
    session_id: await $.session.id(),
    transcript_path: (await $.session.info()).transcriptPath,
    cwd: await $.session.cwd(),
    ...payload,
  })
  const child = $.process.spawn({ argv: ['sh', launch, ...program], env: await $.process.hookEnv(), input })
  let unfinished = ''
  for await (const { stream, text } of child) {
    if (stream !== 'stdout') continue
    const pieces = (unfinished + text).split('\n')
    unfinished = pieces.pop()
    for (const line of pieces) yield JSON.parse(line)
  }
}

// With no goal, this one look at a file is all that the band costs.
async function followGoal($) {
  if (isFollowing || !(await $.fs.exists(`${env.CLAUDE_PLUGIN_DATA}/${env.CLAUDE_PID}.driving`))) return
  isFollowing = true
  let halt
  try {
    for await (const frame of lines($, ['band', 'if-driving'])) {
      if (frame.halt && frame.halt !== halt) $.ui.toast(frame.halt, TOAST)
      halt = frame.halt
      show($, frame.rows ?? [])
    }
  } finally {
    isFollowing = false
    show($, [])
  }
}

function show($, latest) {
  rows = latest
  $.ui.invalidate('ui.render')
}

function showNotice($, latest) {
  notice = latest
  $.ui.invalidate('ui.render')
  if (latest) $.clock.after(NOTICE_MS, () => notice === latest && showNotice($, undefined))
}

// The answer for the user, or nothing if the command is to go on to its own hook.
async function answer($, e) {
  const payload = { hook_event_name: 'UserPromptExpansion', command_args: e.args, in_turn: inTurn }
  let output = { reason: 'the command gave no answer. See `goalkeeper doctor`.' }
  for await (output of lines($, ['command', 'command'], payload));
  return output.reason && { text: output.reason, isTextDisplayOnly: true }
}

// Has the full command run for a `/gk` that is to start a turn. The host refuses that in a command's hook.
function passOn($) {
  for (const args of toPassOn.splice(0)) void $.command.run({ command: COMMAND, args })
}

function drawBand($, e) {
  const { Box, Text } = $.ui.resolve(e)
  const item = (spans) =>
    h(Text, { wrap: 'truncate-end' }, ...spans.map(({ text, style }) => h(Text, style, text)))
  const row = (items, index) =>
    h(Box, { columnGap: 3, flexWrap: 'wrap', paddingLeft: index ? 2 : 0 }, ...items.map(item))
  const above = notice ? [drawAnswer($, e, notice.text)] : []
  return h(Box, { flexDirection: 'column', marginTop: 1 }, ...above, ...rows.map(row))
}

// The host would draw an answer as Markdown, and change what the user typed.
function drawAnswer($, e, text) {
  const { Box, Text } = $.ui.resolve(e)
  const corner = h(Box, { flexShrink: 0 }, h(Text, { dimColor: true }, '  ⎿  '))
  return h(Box, {}, corner, h(Text, {}, text.replace(/^(goalkeeper: )+/, '')))
}

export function register(on) {
  on('session.start', async ($, e, next) => {
    try {
      await $.session.info()
      env = await $.process.hookEnv()
    } catch {
      return next(e)
    }
    await $.command.register({
      name: SHORT,
      description: 'The same as /goalkeeper:goal, and answers during a turn too',
      argumentHint: '[status | pause | resume | <objective>]',
      immediate: true,
    })
    isInteractive = e.isInteractive
    if (isInteractive) $.clock.every(1000, () => void followGoal($))
    return next(e)
  })

  on('turn.start', ($, e, next) => {
    if (!e.agentId) inTurn = true
    return next(e)
  })

  on('turn.complete', async ($, e, next) => {
    if (e.agentId) return next(e)
    inTurn = false
    if (notice) showNotice($, undefined)
    // No command hook can keep `claude -p` alive after a failed request, or past its cap on continuations.
    if (env && !isInteractive && e.reason !== 'aborted') {
      for await (const { prompt } of lines($, ['retry', 'if-driving'])) {
        if (prompt) void $.prompt.submit({ text: prompt })
      }
    }
    return next(e)
  })

  on('command.run', { command: 'goalkeeper:goal' }, async ($, e, next) => {
    const result = env && FROM_USER.includes(e.origin.kind) && (await answer($, e))
    return result || next(e)
  })

  on('command.run', { command: 'gk' }, async ($, e) => {
    if (!FROM_USER.includes(e.origin.kind)) return { text: 'Only the user can give this command.' }
    const result = await answer($, e)
    if (inTurn) showNotice($, result || { text: 'Queued for the end of this turn.' })
    if (result) return result
    toPassOn.push(e.args)
    $.clock.after(1, () => passOn($))
    return {}
  })

  // `claude -p` may exit before that timer fires, but not before it has recorded the command.
  on('session.append', { door: 'command' }, ($, e, next) => {
    passOn($)
    return next(e)
  })

  on('ui.render', { component: 'AbovePrompt' }, ($, e, next) =>
    (rows.length || notice) && !e.props.hasSurvey ? drawBand($, e) : next(e),
  )

  on('ui.render', { component: 'CommandOutput' }, ($, e, next) =>
    [COMMAND, SHORT].includes(e.props.command) && !e.props.isErrored ? drawAnswer($, e, e.props.text) : next(e),
  )
}
