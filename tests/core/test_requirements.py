import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from goalkeeper.core.requirements import list_items


@pytest.mark.parametrize(
    ("objective", "items"),
    [
        ("Fix the login - it is slow", []),
        ("Do:\n- a\n* b\n+ c\n• d\n1. e\n12) f", list("abcdef")),
        ("- [ ] a\n- [x] b\n[ ] c", list("abc")),
        ("Do:\r\n- a\r\n- b\r\n", list("ab")),
        ("- a\n  goes on\nand on\n- b", ["a goes on and on", "b"]),
        ("- a\n\n  second paragraph\n\nThanks", ["a second paragraph"]),
        ("- a\nAlso:\n  - b", list("ab")),
        ("- a\n  - nested\n    goes on\n\t- nested\n- b", list("ab")),
        ("1. a\n   1. nested\n   2. nested\n2. b", list("ab")),
        ("Do:\n    - a\n      - nested\n    - b", list("ab")),
        ("Do:\n 9. a\n10. b", list("ab")),
        ("1. a\n    2. b\n    3. c", list("abc")),
        ("- a\n```\n- code\n```\n- b", list("ab")),
        ("````\n```\n- code\n````\n~~~\n- code\n~~~\n- a", ["a"]),
        ("- a\n```\n- never closed", ["a"]),
        ("```inline``` code\n- a", ["a"]),
        ("- a\n# Heading\ntext\n---\n* * *\n- b", list("ab")),
        ("**bold**\n-5 degrees\n1.5 times\n--tokens\n2024. What a year\n-\n- [ ]", []),
    ],
)
def test_list_items(objective, items):
    assert list_items(objective) == items


@pytest.mark.parametrize("piece", ["- a\n", "-", "- ", " ", "`", "a\n", "1"])
def test_a_megabyte_ends(piece):
    assert list_items("- first\n" + piece * (1_000_000 // len(piece)) + "x")


@settings(derandomize=True, deadline=None)
@given(st.text("-*1.)[]x `~#\n\r\t"))
def test_items_are_single_lines_with_text(objective):
    assert all(item.strip() and "\n" not in item for item in list_items(objective))
