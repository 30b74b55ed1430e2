"""What a host runs: `python -I -S start.py <host> <program> [often]`. Tiny, as it is compiled each time."""

import gc
import os
import sys

# Imports make many objects and no garbage, so collecting among them is wasted time.
gc.set_threshold(100_000)
sys.path.append(os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))))
if sys.argv[2:] == ["hook", "often"] and sys.platform == "linux":
    from goalkeeper.hosts.resident.client import hand_over

    hand_over(sys.argv[1])
entry = __import__(f"goalkeeper.hosts.{sys.argv[1]}.entry", fromlist=["entry"])
# Tearing the interpreter down takes milliseconds that the agent would wait for.
os._exit(getattr(entry, sys.argv[2])())
