"""The report, as text, Markdown and a page."""

import json
import re
import shutil
from html.parser import HTMLParser

import pytest
from harness import say, shell, tool, write
from markdown_it import MarkdownIt

from goalkeeper.cli.chart import Chart
from goalkeeper.core.goal import Entry

CHECK = {"check.sh": "test -e done || { echo 'done is missing'; exit 1; }\n"}
TESTS = "def test_login():\n    assert login()\n", "\ndef test_logout():\n    assert logout()\n"
FORMATS = [(), ("--markdown",), ("--html", "-")]
TRICKS = [
    "<script>alert(1)</script> <img src=x onerror=alert(1)>",
    "</title></pre></p></svg><iframe>",
    "# Heading",
    "===",
    "```",
    "````` ![a](b) [c](d) <e@f.example> *g* _h_ ~~i~~ &amp; `j` \\",
    "1. item",
    "- item",
    "a | b",
    "--- | ---",
    "{{ 7 * 7 }}",
]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


def report(sandbox, *arguments):
    """What a reader sees, whatever the format."""
    shown = sandbox.cli("report", *arguments).check().stdout
    return Page(shown).text if "--html" in arguments else shown


def chart_of(sandbox):
    ledger = [Entry(**entry) for entry in json.loads(sandbox.cli("log", "--json").stdout)]
    return Chart(json.loads(report(sandbox, "--json")), ledger)


def test_a_real_run_is_reported_in_every_format(claude):
    claude.project.commit(files=CHECK)
    evidence = [{"requirement": 1, "proof": "The file exists now", "command": "sh check.sh"}]
    claude.script(
        say("Enough."),
        write("done", ""),
        shell("sh check.sh"),
        tool("complete", evidence=evidence),
        "Bye now",
    )
    claude.goal('--check "sh check.sh" --tokens 500k Create the file')

    for options in FORMATS:
        shown = report(claude.sandbox, *options)
        facts = ["Complete (checks passed)", "failed with exit 1", "The file exists now", "seen to pass"]
        assert [fact for fact in [*facts, "of 500k", "$", "Bye now"] if fact not in shown] == []
    assert chart_of(claude.sandbox).columns[-1].so_far == claude.model.served("main").tokens


def test_a_goal_in_review_shows_the_test_changes_and_what_to_type(sandbox, start_goal):
    sandbox.project.commit(files={**CHECK, "test_app.py": "".join(TESTS)})
    agent = start_goal('--check "sh check.sh" Drop logout')
    agent.works({"done": "", "test_app.py": TESTS[0]}).claims(test_changes="Logout is gone").stops()

    for options in FORMATS:
        shown = report(sandbox, *options)
        facts = ["In review", "-def test_logout():", "Logout is gone", f"goalkeeper accept --goal {agent.id}"]
        assert [fact for fact in facts if fact not in shown] == []


def test_weak_grounds_are_named(sandbox, start_goal):
    start_goal("--check true Nothing to prove").finishes()
    assert "No check failed at the start either" in report(sandbox)

    agent = start_goal("No checks").claims().claims().stops()
    assert "only its word" in report(sandbox)
    agent.types("accept")
    assert "only its word. You accepted it." in report(sandbox)

    start_goal("--check false --turns 1 Hopeless").claims("All is well").stops()
    assert "a claim that has not been accepted" in report(sandbox)


def test_a_goal_without_a_dollar_budget_is_priced_and_left_as_it_was(sandbox, start_goal):
    agent = start_goal("--check true Priced", days_ago=1)
    agent.model = "claude-sonnet-4-5"
    agent.finishes()
    start_goal("--check true Unpriced").finishes()

    # 1,000 tokens in at $3 a million, and 9,000 from the cache at $0.30.
    assert json.loads(report(sandbox, "--json", "--goal", agent.id))["usage"]["usd"] == pytest.approx(0.0057)
    latest = json.loads(report(sandbox, "--json"))
    assert (latest["objective"], latest["usage"]["usd"]) == ("Unpriced", None)


@pytest.fixture
def tricky_goal(sandbox, start_goal):
    tricks = "\n".join(TRICKS) + "\n@someone #12 \x1b[2J\u202e"
    sandbox.project.commit(files={"check.sh": "cat tricks; exit 1", "tricks": tricks})
    agent = start_goal(f"--check 'sh check.sh # `` <i> |' --turns 1 -- {tricks}")
    agent.works({"<i>`.txt": ""}).claims(*[TRICKS[0]] * 9).stops(tricks + "\ud83d")


def test_foreign_text_stays_text_in_the_page(sandbox, tricky_goal):
    sandbox.cli("report", "--html", "page.html").check()
    page = Page(sandbox.project.read("page.html"))

    assert not page.tags & {"script", "img", "iframe", "link", "a"}
    assert not page.attributes & {"src", "href", "onerror"}
    assert [trick for trick in TRICKS if page.text.count(trick) < 3] == []
    assert not set(page.text) & set("\x1b\u202e")


def test_foreign_text_stays_text_in_markdown(sandbox, tricky_goal):
    markdown = report(sandbox, "--markdown")
    html = MarkdownIt().enable(["table", "strikethrough"]).render(markdown)
    page = Page(html)

    assert page.tags == {"h2", "h3", "p", "br", "blockquote", "strong", "code", "pre", "ul", "ol", "li"}
    assert (html.count("<h2>"), html.count("<pre>"), html.count("<ol>")) == (1, 1, 1)
    assert [trick for trick in TRICKS if page.text.count(trick) < 3] == []
    assert "sh check.sh # `` <i> |" in page.text
    assert not re.search(r"@someone|#12|\x1b", re.sub("(?s)<pre>.*</pre>", "", html))


def test_the_chart_marks_each_event_at_its_turn(sandbox, start_goal):
    agent = start_goal('--check "test -e done" --check true --tokens 1M Create the file')
    agent.works({"a": ""}, tokens=100).stops()
    agent.works(tokens=200).stops()
    agent.works({"b": ""}, tokens=300).calls("wait", reason="CI", seconds=60).stops().sleeps(61)
    agent.works({"c": ""}, tokens=400).claims().stops()
    agent.works({"done": ""}, tokens=500).stops().works(tokens=600)

    chart = chart_of(sandbox)
    assert (chart.measure, chart.limit) == ("tokens", 1_000_000)
    assert [(column.spent, sum(column.checks), *column.marks) for column in chart.columns] == [
        (100, 1),
        (200, 1, "No progress"),
        (300, 1, "Waited"),
        (400, 1, "Claim refused"),
        (500, 2),
        (600, 0),
    ]


@pytest.mark.parametrize(("budgets", "measure"), [("--minutes 10", "minutes"), ("--usd 0.05", "usd")])
def test_the_chart_is_of_the_budget_nearest_its_end(sandbox, start_goal, budgets, measure):
    agent = start_goal(f"--tokens 1M {budgets} Create the file")
    agent.model = "claude-sonnet-4-5"
    agent.works({"a": ""}, seconds=120).stops().works({"b": ""}, seconds=120).stops()

    chart = chart_of(sandbox)
    assert chart.measure == measure
    assert chart.columns[0].spent == pytest.approx(chart.columns[1].spent, rel=0.2)
    assert f"Budget {chart.show(chart.limit)}" in report(sandbox, "--html", "-")


def test_the_chart_is_of_time_where_the_host_counts_no_tokens(sandbox, start_goal):
    start_goal("Create the file").stops().stops()
    assert "Time by turn" in report(sandbox, "--html", "-")


@pytest.mark.parametrize("count", [0, 1, 400, 401, 10_000])
def test_a_chart_of_any_length_loses_no_tokens(count):
    data = {"tokens": 7, "checks": [], "moved": True}
    turns = [Entry(at=at, kind="turn", text="", data=data) for at in range(count)]
    meters = [{"name": "tokens", "used": 7 * count + 3, "limit": None}]

    chart = Chart({"meters": meters, "ticking": False, "usage": {"tokens": 7 * count + 3}}, turns)
    assert len(chart.columns) <= 400
    assert sum(column.spent for column in chart.columns) == chart.columns[-1].so_far == 7 * count + 3
    assert all(0 < place < 100 for place, _ in chart.ticks())


def test_a_goal_that_never_ran_and_lost_its_project_is_reported(sandbox):
    gone = sandbox.new_project("gone")
    sandbox.cli("set", "--tokens", "5k", "--usd", "1", "Start later", cwd=gone).check()
    goal = sandbox.status(cwd=gone)["goal"]
    shutil.rmtree(gone)
    for options in FORMATS:
        assert "Start later" in report(sandbox, "--goal", goal["id"], *options)


def test_a_report_that_cant_be_made_writes_nothing(sandbox, start_goal):
    def refusal(*options):
        done = sandbox.cli("report", *options)
        assert (done.returncode, done.stdout) == (2, "")
        return done.stderr

    assert "No goal" in refusal("--markdown")
    assert "No goal" in refusal("--html", "page.html")
    start_goal("Create the file")
    assert "no goal with the id" in refusal("--html", "page.html", "--goal", "nothing")
    assert "Choose one" in refusal("--html", "page.html", "--json")
    assert "Can't write" in refusal("--html", "nowhere/page.html")
    assert "is a directory" in refusal("--html", ".")
    assert sandbox.project.git("status", "--short") == ""
