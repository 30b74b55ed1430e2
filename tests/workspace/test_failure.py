import random

import pytest

from goalkeeper.workspace.failure import excerpt, readable_lines, signature

NOISE = "".join(f"step {number}: handled an error case, 0 failed\n" for number in range(200))


def explain(output):
    return excerpt(readable_lines(output))


def sign(output):
    return signature(readable_lines(output))


@pytest.mark.parametrize(
    "error",
    [
        ">       assert total == 3\nE       assert 2 == 3",
        "  ● cart › adds up\n    Expected: 3\n    Received: 2",
        "--- FAIL: TestTotal (0.00s)\n    cart_test.go:9: got 2, want 3",
        "./cart.go:4:2: undefined: total",
        "thread 'adds_up' panicked at src/lib.rs:9:5:\n  left: 2\n right: 3",
        "error[E0308]: mismatched types\n --> src/lib.rs:2:5",
        "cart.c:4:2: error: unknown type name 'total'",
        "src/cart.ts(4,2): error TS2304: Cannot find name 'total'.",
        'Traceback (most recent call last):\n  File "cart.py", line 4\nKeyError: 3',
    ],
)
def test_the_excerpt_has_the_first_error_and_the_summary(error):
    text = explain(f"{NOISE}{error}\n{NOISE}{error.replace('3', '4')}\n{NOISE}2 failed, 7 passed\n")
    assert error in text
    assert text.endswith("2 failed, 7 passed")


def test_a_long_traceback_ends_with_its_exception():
    frames = '  File "cart.py", line 4, in total\n    return total()\n' * 100
    assert "KeyError: 3" in explain(
        f"ERROR: test_total (Cart)\n{frames}KeyError: 3\n{NOISE}FAILED (errors=1)"
    )


def test_the_excerpt_is_what_a_terminal_would_show_without_secrets():
    output = "\x1b]0;title\x07\x1b[1;31mfailed\x1b[0m\x00\r\n10%\r100%\nAPI_\x1b[1mTOKEN=hunter2\n"
    assert explain(output) == "failed\n100%\nAPI_TOKEN=[masked]"


def test_the_excerpt_never_passes_its_size():
    chance = random.Random(0)
    for _ in range(200):
        lines = [
            chance.choice(["E   ", "", "error: "]) + chance.choice("x😀é") * chance.choice([1, 40, 299, 3000])
            for _ in range(chance.randrange(1, 40))
        ]
        assert 0 < len(explain("\n".join(lines)).encode()) <= 2000


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("========== 1 failed in 9.12s ===========", "========== 1 failed in 70.01s (0:01:10) =========="),
        ("✕ adds up (3 ms)\nTime: 0.4 s, estimated 1 s", "✕ adds up\nTime: 1.25 s"),
        ("--- FAIL: TestExpected (0.00s)", "--- FAIL: TestExpected (0.12s)"),
        ("  duration_ms: 1.52", "  duration_ms: 11.7"),
        ("   Compiling cart v0.1.0\nthread 'a' (71) panicked", "thread 'a' (802) panicked"),
        ("E   assert <Cart at 0x7f3a2c10> is None", "E   assert <Cart at 0x7f99d000> is None"),
        ("/tmp/pytest-of-me/pytest-3/a0 /tmp/x81kq", "/tmp/pytest-of-me/pytest-14/a0 /tmp/b77zz"),
        ("2025-01-02T10:00:01.120Z down, pid 12", "2025-01-03T11:30:09.007Z down, pid 3456"),
        ("..F.\ntest a FAILED\ntest b FAILED", ".F..\ntest b FAILED\ntest a FAILED"),
    ],
)
def test_the_same_failure_has_the_same_signature(first, second):
    assert sign(first) == sign(second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("3 failed, 5 passed in 0.1s", "2 failed, 6 passed in 0.1s"),
        ("E   assert 0.25 == 3", "E   assert 0.75 == 3"),
        ("got 2s, want 3s", "got 1s, want 3s"),
        ("E   assert '10:00:00' == '12:00:00'", "E   assert '11:00:00' == '12:00:00'"),
        ("Received: 0xdeadbeef", "Received: 0xdeadbeee"),
        ("FAILED test_login", "FAILED test_logout"),
        ("..F.F", "..F.."),
    ],
)
def test_another_failure_has_another_signature(first, second):
    assert sign(first) != sign(second)


def test_silence_has_no_signature():
    assert sign(" \n\x1b[0m\n") == ""
