"""The fixtures of the harness. Its guide is in harness/__init__.py."""

import pytest
from harness import network
from harness.hosts.claude import Claude
from harness.hosts.codex import Codex
from harness.hosts.opencode import OpenCode
from harness.sandbox import Sandbox

DRIVERS = {driver.name: driver for driver in (Claude, OpenCode, Codex)}
FAILURE_REPORTERS = pytest.StashKey[list]()


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    network.isolate()
    config.addinivalue_line("markers", "no_plugin: the host comes without goalkeeper installed")
    config.addinivalue_line("markers", "needs(capability): not for hosts whose driver lists it in `lacks`")


def pytest_report_header():
    return "network: " + ("loopback alone" if network.is_isolated() else "open (no namespaces here)")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "start_host" in item.fixturenames:
            item.add_marker(pytest.mark.host)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and report.when != "teardown":
        for describe in item.stash.get(FAILURE_REPORTERS, []):
            report.sections.extend(describe())
    return report


def show_on_failure(request, describe):
    request.node.stash.setdefault(FAILURE_REPORTERS, []).append(describe)


@pytest.fixture(autouse=True)
def goalkeeper_home(tmp_path_factory, monkeypatch):
    """Where goalkeeper keeps its state. Apart from `tmp_path`, which a test may use as a project."""
    home = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("GOALKEEPER_HOME", str(home))
    return home


@pytest.fixture
def sandbox(request, tmp_path_factory, goalkeeper_home):
    sandbox = Sandbox(tmp_path_factory.mktemp("sandbox"), goalkeeper_home)
    show_on_failure(request, sandbox.describe)
    yield sandbox
    sandbox.close()


@pytest.fixture
def start_host(request, sandbox):
    """Sets up a host by name. Several can share the sandbox, each with a model of its own."""
    models = []

    def start(name):
        host = DRIVERS[name](sandbox)
        models.append(host.model)
        show_on_failure(request, lambda: [(f"requests from {name}", host.model.describe())])
        if not request.node.get_closest_marker("no_plugin"):
            host.install()
        return host

    yield start
    for model in models:
        model.close()
    for model in models:
        if model.failures:
            pytest.fail(f"the script failed:\n{model.failures[0]}", pytrace=False)


def pytest_generate_tests(metafunc):
    """A scenario runs on each host that can do what it needs. docs/hosts.md has the same limits in words."""
    if "host" in metafunc.fixturenames:
        needs = {need for marker in metafunc.definition.iter_markers("needs") for need in marker.args}
        able = [name for name, driver in DRIVERS.items() if not needs & set(driver.lacks)]
        metafunc.parametrize("host", able, indirect=True)


@pytest.fixture
def host(request, start_host):
    return start_host(request.param)


@pytest.fixture
def claude(start_host):
    return start_host("claude")


@pytest.fixture
def opencode(start_host):
    return start_host("opencode")


@pytest.fixture
def codex(start_host):
    return start_host("codex")
