import os


def test_the_demo_is_refused_twice_completes_and_leaves_nothing_behind(sandbox):
    shown = sandbox.cli("demo").check().stdout
    story = ["SCRIPTED", "unittest -q` failed", "test_even_count is now skipped", "Complete (checks passed)"]
    places = [shown.index(line) for line in story]
    assert places == sorted(places)
    assert shown.count("claim refused") == 2
    assert os.listdir(sandbox.state) == os.listdir(sandbox.env["TMPDIR"]) == []
    assert sandbox.project.git("status", "--porcelain") == ""
