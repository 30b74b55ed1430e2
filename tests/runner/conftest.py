import textwrap

import pytest


@pytest.fixture
def agent(sandbox):
    """Writes a shell script as an agent, and returns the options that run it.

    The script has the turn's number in `$n`. Each turn's prompt is kept in `sandbox.root` as `prompt<n>`.
    """

    def write(script, name="agent"):
        folder = sandbox.root
        opening = f"""
            cd {folder}; n=$(($(cat {name}.turn 2>/dev/null || echo 0) + 1)); echo $n >{name}.turn
            cat >prompt$n; cd "$OLDPWD"; outside={folder}
        """
        (folder / f"{name}.sh").write_text(textwrap.dedent(opening) + textwrap.dedent(script))
        return "--agent-cmd", f"exec sh {folder}/{name}.sh"

    return write
