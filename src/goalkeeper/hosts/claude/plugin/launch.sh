#!/bin/sh
# Starts one of goalkeeper's programs for Claude Code: launch.sh <hook|wake|tools> [if-driving|command]

# A conversation with no goal pays for no Python.
if [ "$2" = if-driving ] && [ -n "$CLAUDE_PLUGIN_DATA" ] && [ -n "$CLAUDE_PID" ] &&
    [ ! -e "$CLAUDE_PLUGIN_DATA/$CLAUDE_PID.driving" ]; then
    exec cat >/dev/null
fi

here=${0%/*}
start=$here/../../start.py
found=${CLAUDE_PLUGIN_DATA:+$CLAUDE_PLUGIN_DATA/python}
python=
if [ -f "$here/runtime" ]; then
    # Written by `goalkeeper install`.
    { IFS= read -r python && IFS= read -r start; } <"$here/runtime"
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
    problem="it needs Python 3.11 or newer, and found none on PATH."
fi

if [ -x "$python" ] && [ -f "$start" ]; then
    # The waker stays out of the way of the hook that the agent is waiting for.
    [ "$1" = wake ] && sleep 0.3
    exec "$python" -I -S "$start" claude "$1"
fi

problem="goalkeeper can't start: $problem"
[ "$1" = tools ] && echo "$problem" >&2 && exit 1
cat >/dev/null
case $2 in
command) printf '{"decision":"block","reason":"%s"}\n' "$problem" ;;
'') printf '{"systemMessage":"%s"}\n' "$problem" ;;
esac
