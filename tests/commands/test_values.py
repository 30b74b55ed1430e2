import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from goalkeeper.commands.values import (
    BadValueError,
    read_count,
    read_dollars,
    read_minutes,
    read_seconds,
    read_tokens,
)

READERS = [read_tokens, read_count, read_dollars, read_minutes, read_seconds]


@pytest.mark.parametrize(
    ("read", "texts", "value"),
    [
        (read_tokens, ["800k", "800K", "800,000", "800_000", "800\u202f000", "0.8M", ".8m"], 800_000),
        (read_tokens, ["1.5M", "1,500,000", "1.5 million"], 1_500_000),
        (read_tokens, ["1.1k"], 1100),
        (read_minutes, ["90", "90m", "1h30m", "1H 30min", "1.5h", "5400s"], 90.0),
        (read_minutes, ["90s"], 1.5),
        (read_seconds, ["120", "2m", "2 minutes"], 120.0),
        (read_seconds, ["0.05", "50ms"], 0.05),
        (read_dollars, ["20", "$20", "20$", "20.00", "20USD"], 20.0),
        (read_dollars, ["$1,000.50"], 1000.5),
    ],
)
def test_values_mean_what_a_person_means(read, texts, value):
    for text in texts:
        assert read(text) == value
        assert type(read(text)) is type(value)


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize(
    "text",
    [
        *[
            "",
            "0",
            "0.0",
            "-5",
            "−5",
            "nan",
            "inf",
            "1e999",
            "lots",
            "1,5M",
            "1.500",
            "1.000",
            "0,500",
            "1,5000",
        ],
        *["10²", "5kk", "1:30", "1h30", "30m1h", "€20", "$-1", "9" * 20, "9" * 5000],
    ],
    ids=lambda text: text[:21],
)
def test_doubtful_values_are_refused(read, text):
    with pytest.raises(BadValueError):
        read(text)


def test_counts_are_whole():
    with pytest.raises(BadValueError, match="whole"):
        read_count("2.5")


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from(READERS), st.text("0159.,_-$kmhs ", max_size=8))
def test_a_value_is_positive_or_refused(read, text):
    try:
        value = read(text)
    except BadValueError:
        return
    assert 0 < value < float("inf")
