import pytest
from harness.hooks import Hooks


@pytest.fixture
def hooks(tmp_path):
    """A goal that is running, in a git project, with a turn behind it."""
    hooks = Hooks(tmp_path)
    (hooks.project / "code.py").write_text("value = 1\n")
    hooks.commit()
    assert "<objective>" in hooks.command("--tokens 900M --turns 9000 Port the service").run()
    (hooks.project / "code.py").write_text("value = 2\n")
    assert "Goal still open" in hooks.stop().run()
    yield hooks
    hooks.close()
