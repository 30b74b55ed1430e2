#!/bin/sh
# Spares Codex's frequent hooks the start of Python where it has nothing to do: only_if.sh <marker> <command...>
# The command runs if some conversation has that file of scratch.py.
marker=$1
shift

# Should Python have made the folder elsewhere, Python decides.
scratch=${GOALKEEPER_HOME:-${XDG_STATE_HOME:-$HOME/.local/state}/goalkeeper}/codex
[ -d "$scratch" ] || exec "$@"
for file in "$scratch"/*/"$marker"*; do
    [ -e "$file" ] && exec "$@"
done

# It also runs for our tools, and for the one that starts Codex's own goal.
payload=$(cat)
case $payload in
*'"mcp__goalkeeper__'* | *'"create_goal"'*)
    exec "$@" <<END
$payload
END
    ;;
esac
