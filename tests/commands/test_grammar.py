import shlex

import pytest

from goalkeeper.commands import flags
from goalkeeper.commands.grammar import COMMANDS
from goalkeeper.commands.parse import parse_argv, parse_text


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_each_example_means_the_same_in_a_host_and_in_a_terminal(command):
    request = parse_text(command.example, goal_open=True)
    assert request.name == command.name
    assert request == parse_argv(shlex.split(command.example))


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_each_option_works_as_its_example_shows(command):
    for option in command.options:
        text = "fix it" if command.text and option.key != "file" else ""
        typed = f"{command.name} {flags.example(option)} {text}"
        request = parse_text(typed, goal_open=True)
        assert list(request.options) == [option.key]
        assert request == parse_argv(shlex.split(typed))
