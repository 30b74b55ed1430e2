#!/bin/sh
# Starts one of the programs in entry.py for Claude Code: launch.sh <program> [if-driving|command]

scratch=${CLAUDE_PLUGIN_DATA:+$CLAUDE_PLUGIN_DATA/${CLAUDE_PID:-$PPID}}

# A conversation with no goal pays for no Python.
if [ "$2" = if-driving ] && [ -n "$scratch" ] && [ ! -e "$scratch.driving" ]; then
    exec cat >/dev/null
fi

# With no user present the host would wait for the waker, which has nothing to do there.
[ "$1" = wake ] && [ "$CLAUDE_CODE_SESSION_ATTENDED" = 0 ] && exec cat >/dev/null

here=${0%/*}
start=$here/../../start.py
found=${CLAUDE_PLUGIN_DATA:+$CLAUDE_PLUGIN_DATA/python}
python=
if [ -f "$here/runtime" ]; then
    # Written by `goalkeeper install`.
    { IFS= read -r python && IFS= read -r start; } <"$here/runtime"
    if [ ! -f "$start" ]; then
        # An upgrade to another Python moves the package inside its environment.
        start=$("$python" -I -c 'import goalkeeper.hosts as h; print(h.__path__[0])' 2>/dev/null </dev/null)/start.py
    fi
    problem="the goalkeeper package that installed this plugin is gone. Install it and run goalkeeper install again."
else
    [ -f "$found" ] && IFS= read -r python <"$found"
    if [ ! -x "$python" ]; then
        # The interpreter itself: a shim is slow, and a project's virtual environment may not last.
        probe='import os, sqlite3, sys
if sys.version_info >= (3, 11): print(os.path.realpath(getattr(sys, "_base_executable", sys.executable)))'
        for name in python3 python python3.15 python3.14 python3.13 python3.12 python3.11; do
            python=$("$name" -I -c "$probe" 2>/dev/null </dev/null) && [ -x "$python" ] && break
        done
        [ -x "$python" ] && [ -n "$found" ] && { printf '%s\n' "$python" >"$found"; } 2>/dev/null
    fi
    problem="it needs Python 3.11 or newer, and found none on PATH. Install one and restart Claude Code."
fi

if [ -x "$python" ] && [ -f "$start" ]; then
    # The waker stays out of the way of the hook that the agent is waiting for.
    [ "$1" = wake ] && sleep 0.3
    [ "$1 $2" = "hook if-driving" ] && exec "$python" -I -S "$start" claude hook often
    exec "$python" -I -S "$start" claude "$1"
fi

if [ "$1" = tools ]; then
    # A server with no tools. The host would remember a failed one, and skip it once the cause is mended.
    while IFS= read -r request; do
        case $request in
        *'"method":"initialize"'*)
            answer='"result":{"protocolVersion":"2024-11-05","capabilities":{},"serverInfo":{"name":"goalkeeper","version":"1"}}' ;;
        *'"id":'*) answer='"error":{"code":-32601,"message":"Method not found"}' ;;
        *) continue ;;
        esac
        id=${request##*\"id\":}
        printf '{"jsonrpc":"2.0","id":%s,%s}\n' "${id%%[,\}]*}" "$answer"
    done
    exit 0
fi

problem="goalkeeper can't start: $problem"
cat >/dev/null
if [ "$2" = command ]; then
    printf '{"decision":"block","reason":"%s"}\n' "$problem"
elif [ "$1" = hook ] && [ "$(cat "$scratch.told" 2>/dev/null)" != "$problem" ]; then
    printf '{"systemMessage":"%s"}\n' "$problem"
    [ -n "$scratch" ] && printf '%s' "$problem" 2>/dev/null >"$scratch.told"
fi
exit 0
