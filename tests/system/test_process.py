import os
import subprocess
import sys

from goalkeeper.system import process

NAME_ITSELF = """import os
from goalkeeper.system.process import identify
print(identify(os.getpid()), flush=True)
input()"""


def test_a_process_is_alive_until_it_ends_and_a_reused_id_is_another():
    with subprocess.Popen([sys.executable, "-c", NAME_ITSELF], stdin=-1, stdout=-1, text=True) as child:
        identity = child.stdout.readline().strip()
        assert process.is_alive(identity)
        assert not process.is_alive(identity.replace(":", ":1", 1))
        child.kill()
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        assert not process.is_alive(identity), "a zombie is not alive"


def test_the_first_ancestor_is_the_parent():
    assert next(process.ancestors()) == process.identify(os.getppid())
