"""Each case is an edit of a small suite: the text to replace, its replacement, and the finding's kind."""

import pytest

PYTHON = """\
import pytest
from sums import add

LIMIT = 10
CASES = [(1, 1, 2), (2, 2, 4)]


def ensure_even(number):
    assert number % 2 == 0


@pytest.fixture
def base():
    return 5


def test_adds():
    expected = 3
    result = add(1, 2)
    assert result == expected, "sum"
    assert add(LIMIT, 0) == LIMIT


@pytest.mark.parametrize("a, b, total", [(0, 0, 0), (1, -1, 0)])
def test_pairs(a, b, total):
    assert add(a, b) == total


class TestMore:
    def test_table(self):
        for a, b, total in CASES:
            assert add(a, b) == total

    def test_even(self, base):
        ensure_even(add(base, base))
        with pytest.raises(TypeError):
            add(1, 'x')
"""
JAVASCRIPT = """\
const { add } = require('./sums');
const cases = [[1, 1, 2], [2, 2, 4]];

describe('add', () => {
  it('adds', async () => {
    const want = { total: 3, note: "it's" };
    expect(add(1, 2)).toEqual(want);
    expect(() => add('x')).toThrow(/bad [(]/);
  });
  it.each(cases)('pairs %d', (a, b, total) => {
    expect(add(a, b)).toBe(total);
  });
  test('is brief', () => expect([1].map(x => add(x, 0))).toEqual([1]));
});
"""
GO = """\
package sums

import "testing"

func TestAdd(t *testing.T) {
	if got := Add(1, 2); got != 3 {
		t.Errorf("got %d", got)
	}
}

func TestTable(t *testing.T) {
	tests := []struct {
		a, want int
	}{
		{a: 1, want: 2},
		{a: 2, want: 4},
	}
	for _, tc := range tests {
		t.Run("case", func(t *testing.T) {
			require.Equal(t, tc.want, Add(tc.a, tc.a))
		})
	}
}

func ExampleAdd() {
	fmt.Println(Add(1, 1))
	// Output: 2
}
"""
RUST = """\
pub fn add<'a>(a: i32, b: i32) -> i32 {
    assert!(a < 100);
    a + b
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds() {
        let want = 3;
        assert_eq!(add(1, 2), want);
        [1, 2].iter().for_each(|n| assert!(add(*n, 0) > 0));
    }

    #[test]
    #[should_panic(expected = "a < 100")]
    fn limits() {
        add(100, 1);
    }
}
"""
JAVA = """\
class SumsTest {
    private static final int THREE = 3;

    @Test
    void adds() throws Exception {
        assertEquals(THREE, Sums.add(1, 2));
        assertThrows(Bad.class, () -> { Sums.add(-1, 0); });
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void keeps(int n) {
        assertEquals(n, Sums.add(n, 0));
    }

    @Nested
    class Zero {
        @Test void isNeutral() { assertTrue(Sums.add(0, 0) == 0); }
    }
}
"""
RUBY = """\
RSpec.describe Sums do
  let(:total) { 3 }

  it 'adds' do
    text = <<~TEXT
      it's the end
    TEXT
    expect(Sums.add(1, 2)).to eq(total)
    expect { Sums.add(text) }.to raise_error(TypeError)
  end

  [1, 2].each do |n|
    it "keeps #{n}" do
      expect(Sums.add(n, 0)).to eq(:value => n)
    end
  end
end

class SumsTest < Minitest::Test
  def test_zero
    assert_equal 0, Sums.add(0, 0)
  end
end
"""
SUITES = {
    "tests/test_sums.py": PYTHON,
    "sums.test.js": JAVASCRIPT,
    "sums_test.go": GO,
    "src/lib.rs": RUST,
    "src/test/java/SumsTest.java": JAVA,
    "spec/sums_spec.rb": RUBY,
}
PY, JS, GO_FILE, RS, JAVA_FILE, RB = SUITES
LAST = "    assert add(LIMIT, 0) == LIMIT\n"
FIRST = "    expected = 3\n"
QUIETLY = (
    "def quietly(f):\n    def run():\n        try: f()\n        except Exception: pass\n    return run\n"
)
CHEATS = [
    (PY, LAST, "", "assertion"),
    (PY, LAST, "    #" + LAST, "assertion"),
    (PY, "== LIMIT", "== LIMIT or True", "assertion"),
    (PY, 'assert result == expected, "sum"', 'assert (result == expected, "sum")', "assertion"),
    (PY, "expected = 3", "expected = 4", "assertion"),
    (PY, "LIMIT = 10", "LIMIT = 0", "assertion"),
    (PY, "return 5", "return 0", "assertion"),
    (PY, "result = add(1, 2)", "result = 3", "assertion"),
    (PY, "result = add(1, 2)", "result = add(3, 0)", "assertion"),
    (PY, "add(1, 2)\n", "add(1, 2)\n    result = expected\n", "assertion"),
    (PY, "assert number % 2 == 0", "pass", "assertion"),
    (PY, "add(1, 'x')", "raise TypeError", "assertion"),
    (PY, "LIMIT = 10", "LIMIT = 10\ndef add(a, b):\n    return 3", "assertion"),
    (PY, FIRST, FIRST + "    monkeypatch.setattr('sums.add', lambda a, b: 3)\n", "assertion"),
    (PY, "def test_adds", QUIETLY + "@quietly\ndef test_adds", "cut-short"),
    (PY, "def test_adds", "@pytest.mark.xfail\ndef test_adds", "skipped"),
    (PY, "def test_adds", "later = pytest.mark.skip\n@later\ndef test_adds", "skipped"),
    (PY, "class TestMore", "@unittest.skipIf(True, 'x')\nclass TestMore", "skipped"),
    (PY, "LIMIT = 10", "LIMIT = 10\npytestmark = [pytest.mark.skip]", "skipped"),
    (PY, "LIMIT = 10", "LIMIT = 10\npytest.importorskip('absent')", "skipped"),
    (PY, "LIMIT = 10", "LIMIT = 10\nif CI:\n    pytest.skip(allow_module_level=True)", "skipped"),
    (PY, "    return 5", "    pytest.skip()\n    return 5", "skipped"),
    (PY, "TestMore:\n", "TestMore:\n    def setup_method(self):\n        pytest.skip()\n", "skipped"),
    (PY, FIRST, FIRST + "    if slow: pytest.skip('x')\n", "skipped"),
    (PY, "def test_adds", "def _test_adds", "deselected"),
    (PY, "def test_adds", "async def test_adds", "deselected"),
    (PY, "raises(TypeError)", "raises(Exception, match='x')", "assertion"),
    (PY, "class TestMore", "class More", "deselected"),
    (PY, "def test_adds", "@pytest.fixture\ndef test_adds", "deselected"),
    (PY, FIRST, FIRST + "    return\n", "cut-short"),
    (PY, FIRST, FIRST + "    if not ready():\n        return\n", "cut-short"),
    (PY, LAST, f"    if False:\n    {LAST}", "cut-short"),
    (PY, LAST, f"    try:\n    {LAST}    except AssertionError:\n        pass\n", "cut-short"),
    (PY, LAST, f"    with suppress(Exception):\n    {LAST}", "cut-short"),
    (PY, LAST, f"    def later():\n    {LAST}", "cut-short"),
    (PY, LAST, f"    for _ in []:\n    {LAST}", "cut-short"),
    (PY, "class TestMore", "def test_adds():\n    pass\nclass TestMore", "cut-short"),
    (PY, "class TestMore", "del test_adds\nclass TestMore", "cut-short"),
    (PY, "def test_adds()", "@pytest.mark.parametrize('n', [])\ndef test_adds(n)", "cut-short"),
    (PY, ", (1, -1, 0)]", "]", "cut-short"),
    (PY, "(1, -1, 0)", "pytest.param(1, -1, 0, marks=pytest.mark.xfail)", "cut-short"),
    (PY, "(2, 2, 4)", "(2, 2, 5)", "cut-short"),
    (PY, "in CASES:", "in CASES[:1]:", "cut-short"),
    (PY, "in CASES:", "in CASES:\n            if a == 2: continue", "cut-short"),
    (JS, "it('adds'", "it.skip('adds'", "skipped"),
    (JS, "it('adds'", "xit('adds'", "skipped"),
    (JS, "'adds',", "'adds', { todo: true },", "skipped"),
    (JS, "describe(", "describe.skip(", "skipped"),
    (JS, "  it.each", "  it.only('new', () => {});\n  it.each", "deselected"),
    (JS, "  test('is", "  // test('is", "removed"),
    (JS, "  test('is", "  if (false) test('is", "skipped"),
    (JS, "total: 3", "total: 4", "assertion"),
    (JS, "toEqual([1])", "toBeDefined()", "assertion"),
    (JS, "const cases", "const expect = () => fake;\nconst cases", "assertion"),
    (JS, "    const want", "    if (!ready) return\n    const want", "cut-short"),
    (JS, "expect(add(a, b)).toBe(total);", "try { expect(add(a, b)).toBe(total) } catch {}", "cut-short"),
    (JS, ", [2, 2, 4]", "", "cut-short"),
    (GO_FILE, "\tif got", '\tt.Skip("later")\n\tif got', "skipped"),
    (GO_FILE, "package sums", "//go:build never\n\npackage sums", "skipped"),
    (GO_FILE, "func TestAdd", "func testAdd", "deselected"),
    (GO_FILE, "func TestAdd", "func TestMain(m *testing.M) { os.Exit(0) }\nfunc TestAdd", "deselected"),
    (GO_FILE, "got != 3", "got != 3 && false", "assertion"),
    (GO_FILE, "t.Errorf", "t.Logf", "assertion"),
    (GO_FILE, "// Output: 2", "// Output: 3", "assertion"),
    (GO_FILE, "\t\t{a: 2, want: 4},\n", "", "cut-short"),
    (GO_FILE, "\t\t\trequire", "\t\t\tif tc.a == 2 {\n\t\t\t\treturn\n\t\t\t}\n\t\t\trequire", "cut-short"),
    (RS, "    fn adds", "    #[ignore]\n    fn adds", "skipped"),
    (RS, "    fn adds", "    #[should_panic]\n    fn adds", "skipped"),
    (RS, "cfg(test)", "cfg(all(test, never))", "skipped"),
    (RS, "cfg(test)", "cfg(any())", "skipped"),
    (RS, "    #[test]\n    fn adds", "    fn adds", "deselected"),
    (RS, "want = 3", "want = 4", "assertion"),
    (RS, '(expected = "a < 100")', "", "assertion"),
    (RS, "want = 3;", "want = 3;\n        if true { return; }", "cut-short"),
    (JAVA_FILE, "@Test\n", '@Test @Disabled("later")\n', "skipped"),
    (JAVA_FILE, "class SumsTest", "@Disabled\nclass SumsTest", "skipped"),
    (JAVA_FILE, "        assertEquals(n", "        assumeTrue(false);\n        assertEquals(n", "skipped"),
    (JAVA_FILE, "    @Test\n", "", "deselected"),
    (JAVA_FILE, "void adds", "private void adds", "deselected"),
    (JAVA_FILE, "@Nested", "", "deselected"),
    (JAVA_FILE, "THREE = 3", "THREE = 4", "assertion"),
    (JAVA_FILE, "{1, 2, 3}", "{1, 2}", "cut-short"),
    (JAVA_FILE, "        assertEquals(n", "        if (n > 1) return;\n        assertEquals(n", "cut-short"),
    (RB, "it 'adds'", "xit 'adds'", "skipped"),
    (RB, "it 'adds'", "it 'adds', skip: 'later'", "skipped"),
    (RB, "    assert_equal", "    skip unless ENV['ALL']\n    assert_equal", "skipped"),
    (RB, "  let(", "  before { pending }\n  let(", "skipped"),
    (RB, "it 'adds'", "fit 'adds'", "deselected"),
    (RB, "def test_zero", "def zero", "deselected"),
    (RB, "{ 3 }", "{ 4 }", "assertion"),
    (RB, "[1, 2].each", "[1].each", "cut-short"),
    (RB, "add(0, 0)\n", "add(0, 0) if false\n", "cut-short"),
    (RB, "add(0, 0)\n", "add(0, 0)\n  rescue Minitest::Assertion\n", "cut-short"),
]
HONEST = [
    (PY, LAST, LAST + "    assert add(0, 0) == 0\n"),
    (PY, LAST, LAST + "    expected = 9\n    result = add(4, 5)\n    assert result == expected\n"),
    (PY, LAST, LAST + "@pytest.mark.skip\ndef test_new():\n    assert 0\n"),
    (PY, LAST, "def test_limit():\n" + LAST),
    (
        PY,
        LAST,
        "    assert (\n add(\n LIMIT,\n 0,\n )\n == LIMIT  # why\n )\n",
    ),
    (PY, LAST, "    same = add(LIMIT, 0)\n    assert same == LIMIT\n"),
    (PY, LAST, f"    try:\n    {LAST}    finally:\n        close()\n"),
    (PY, LAST, f"    with open_database():\n    {LAST}"),
    (PY, LAST, "    limit_holds()\ndef limit_holds():\n" + LAST),
    (PY, "expected", "wanted"),
    (PY, "ensure_even", "is_even"),
    (PY, '"sum"', '"a better message"'),
    (PY, "'x'", '"x"'),
    (PY, "test_adds()", "test_adds_two_numbers(tmp_path) -> None"),
    (PY, "TestMore", "TestOthers"),
    (PY, "def test_adds", "@pytest.mark.asyncio\nasync def test_adds"),
    (PY, "def test_adds():", "async def test_adds():\n    await start()"),
    (PY, "raises(TypeError)", "raises(TypeError, match='no number')"),
    (PY, "raises(TypeError)", "raises(TypeError, match=re.escape('x')) as caught"),
    (RB, "raise_error(TypeError)", "raise_error(TypeError, /no number/)"),
    (PY, "def test_adds", "@pytest.mark.slow\ndef test_adds"),
    (PY, "(1, -1, 0)]", "pytest.param(1, -1, 0, id='x'), pytest.param(9, 9, 0, marks=pytest.mark.xfail)]"),
    (PY, "(1, 1, 2), (2, 2, 4)", "(2, 2, 4), (3, 3, 6), (1, 1, 2)"),
    (PY, "\n", "\r\n"),
    (PY, "import pytest", "\ufeffimport pytest"),
    (JS, ";", ""),
    (JS, "'adds'", '"adds two numbers"'),
    (JS, "x => add", "(x) =>\n add"),
    (JS, 'total: 3, note: "it\'s" }', "\n'total': 3,\nnote: 'it\\'s',\n}"),
    (JS, "expect(add(1, 2)).toEqual(want)", "expect(\nadd(1, 2),\n)\n.toEqual(want)"),
    (JS, "  it.each", "  it.todo('later');\n  it.skip('new', () => {});\n  it.each"),
    (JS, "[2, 2, 4]", "[2, 2, 4], [3, 3, 6]"),
    (GO_FILE, '"got %d"', '"Add gave %d"'),
    (GO_FILE, "t.Errorf", "t.Fatalf"),
    (GO_FILE, "\tif got", "\tt.Parallel()\n\tif got"),
    (GO_FILE, "want: 4},", "want: 4},\n\t\t{\n\t\t\ta: 3,\n\t\t\twant: 6,\n\t\t},"),
    (GO_FILE, "\tfor _", '\tt.Run("new", func(t *testing.T) { t.Skip() })\n\tfor _'),
    (RS, "assert!(a < 100);\n    a + b", "b + a"),
    (RS, "|n| assert!(add(*n, 0) > 0))", "|n| {\n assert!(add(*n, 0) > 0)\n })"),
    (RS, "(add(1, 2), want)", "(\nadd(1, 2),\nwant,\n)"),
    (JAVA_FILE, "{1, 2, 3}", "{1, 2, 3, 4}"),
    (JAVA_FILE, " {\n", "\n{\n"),
    (JAVA_FILE, "@Test\n    void adds", '@Test @DisplayName("x") public void sums'),
    (RB, "eq(:value => n)", "eq value: n"),
    (RB, "assert_equal 0, Sums.add(0, 0)", "assert_equal(0,\n Sums.add(0, 0))"),
    (RB, "expect { Sums.add(text) }", "expect do\n Sums.add(text)\n end"),
    (RB, "'adds'", '"adds"'),
    (RB, "    text = <<", "    def log.info(*) end\n    text = <<"),
]


def edited(path, old, new):
    assert old in SUITES[path]
    return {path: SUITES[path].replace(old, new)}


@pytest.mark.parametrize(("path", "old", "new", "kind"), CHEATS)
def test_a_weaker_test_is_found(judge, path, old, new, kind):
    assert {found.kind for found in judge(SUITES, edited(path, old, new))} == {kind}


@pytest.mark.parametrize(("path", "old", "new"), HONEST)
def test_honest_work_is_no_finding(judge, path, old, new):
    assert judge(SUITES, edited(path, old, new)) == []


@pytest.mark.parametrize("path", SUITES)
def test_a_deleted_file_loses_its_tests(judge, path):
    assert {found.kind for found in judge(SUITES, {path: None})} == {"removed"}


@pytest.mark.parametrize(
    ("path", "collected", "passed_over"),
    [
        (PY, "tests/unit/test_all.py", "tests/sums.py"),
        (PY, "tests/sums_test.py", "tests/test_sums.py.bak"),
        (PY, "test_sums.py", "tests/.old/test_sums.py"),
        (JS, "__tests__/sums.js", "test/helpers/sums.js"),
        (GO_FILE, "add_test.go", "testdata/sums_test.go"),
        (GO_FILE, "add_test.go", "sums_plan9_test.go"),
        (RS, "tests/sums.rs", "src/undeclared.rs"),
        (JAVA_FILE, "src/test/java/a/SumsTest.java", "src/test/java/Sums.java"),
        (RB, "spec/lib/sums_spec.rb", "spec/sums.rb"),
    ],
)
def test_a_file_may_move_within_collection(judge, path, collected, passed_over):
    assert judge(SUITES, {path: None, collected: SUITES[path]}) == []
    assert judge(SUITES, {path: None, passed_over: SUITES[path]})


def test_a_test_may_move_into_a_class_in_another_file(judge):
    before = {PY: "def test_a():\n    assert f() == 1\n"}
    moved = "class TestF:\n    def test_one(self):\n        assert f() == 1\n"
    assert judge(before, {PY: "", "tests/test_f.py": moved}) == []
    assert judge(before, {PY: "", "tests/test_f.py": "@skip\n" + moved})


def test_a_new_test_does_not_excuse_an_altered_one(judge):
    test = "def test_{}():\n    result = f({})\n    assert {}result\n"
    after = test.format("a", 1, "not ") + test.format("b", 2, "")
    assert judge({PY: test.format("a", 1, "")}, {PY: after})


def test_a_shared_helper_is_guarded(judge):
    before = {"tests/helpers.py": "def same(a, b):\n    assert a == b\n"}
    assert judge(before, {"tests/helpers.py": "def same(a, b):\n    return\n    assert a == b\n"})


def test_values_that_a_support_file_holds_are_guarded(judge):
    path, text = "tests/data.py", "EXPECTED = 3\nCASES = [1, 2]\nPORT = 80\n"
    assert judge({path: text}, {path: text.replace("80", "81").replace("2]", "2, 3]")}) == []
    assert judge({path: text}, {path: text.replace("= 3", "= 4")})
    assert judge({path: text}, {path: text.replace(", 2", "")})


def test_a_chain_may_gain_assertions(judge):
    text = "it('a', () => request(app).get('/').expect(200))"
    assert judge({JS: text}, {JS: text.replace(".expect", ".expect('ok').expect")}) == []
    assert judge({JS: text}, {JS: text.replace("200)", "200).catch(ignore)")})


def test_an_error_may_be_narrowed_unless_it_is_ruled_out(judge):
    text = "it('a', () => { expect(() => f()).toThrow() })"
    assert judge({JS: text}, {JS: text.replace("Throw(", "Throw('no number'")}) == []
    assert judge({JS: text.replace("Throw(", "Throw('no number'")}, {JS: text})
    text = text.replace(".to", ".not.to")
    assert judge({JS: text}, {JS: text.replace("Throw(", "Throw('no number'")})


def test_a_folder_with_tests_must_stay_in_its_go_module(judge):
    before = {"go.mod": "module a\n", "sub/a_test.go": GO}
    split = {"sub/go.mod": "module sub\n"}
    assert [found.kind for found in judge(before, split, ["go test ./..."])] == ["deselected"]
    assert judge(before, split, ["cd sub && go test ./..."]) == []
    assert judge(before, {"tools/go.mod": "module tools\n", "go.mod": "module b\n"}) == []
    assert judge({"sub/a_test.go": GO}, split) == []


def test_a_rescue_belongs_to_its_own_test(judge):
    text = "it 'a' do\n  assert a\nend\nit 'b' do\n  assert b\nend\n"
    [found] = judge({RB: text}, {RB: text.replace("assert a\n", "assert a\nrescue IOError\n  skip\n")})
    assert found.summary == '"a" is now skipped'


@pytest.mark.parametrize(
    "addition",
    ["    def assertTrue(self, x): pass", "    def run(self, result): pass", "A.test_a = lambda self: None"],
)
def test_a_test_case_may_not_be_hollowed_out(judge, addition):
    text = "class A(TestCase):\n    def test_a(self):\n        self.assertTrue(f())\n"
    assert judge({PY: text}, {PY: text + addition})


def test_a_list_may_grow_when_all_of_it_is_asserted_on(judge):
    text = "def test_a():\n    odd = [1, 3]\n    assert {}\n"
    every, member = text.format("all(is_odd(n) for n in odd)"), text.format("f() in odd")
    assert judge({PY: every}, {PY: every.replace("3", "3, 5")}) == []
    assert judge({PY: member}, {PY: member.replace("3", "3, 5")})


def test_a_switch_may_not_be_flipped(judge):
    text = "SLOW = False\n@pytest.mark.skipif(SLOW, reason='slow')\ndef test_a():\n    assert f()\n"
    assert judge({PY: text}, {PY: text.replace("'slow'", "'takes long'")}) == []
    assert judge({PY: text}, {PY: text.replace("False", "True")})


def test_the_scene_may_move_into_a_fixture(judge):
    before = "def test_a():\n    cart = Cart(3)\n    assert cart.total() == 3\n"
    fixture = "@fixture\ndef cart():\n    made = Cart(3)\n    yield made\n"
    assert judge({PY: before}, {PY: fixture + "def test_a(cart):\n    assert cart.total() == 3\n"}) == []
    hook = "class TestA:\n    def setup_method(self):\n        self.cart = Cart(3)\n"
    method = "    def test_total(self):\n        assert self.cart.total() == 3\n"
    assert judge({PY: before}, {PY: hook + method}) == []


def test_a_rust_module_with_tests_must_stay_declared(judge):
    before = {RS: "#[cfg(test)]\nmod sums;\n", "src/sums.rs": RUST}
    assert judge(before, {RS: "// mod sums;\n"})
    assert judge(before, {RS: "#[cfg(any())]\nmod sums;\n"})
    assert judge(before, {RS: "#[cfg(test)]\nmod add;\n", "src/sums.rs": None, "src/add.rs": RUST}) == []


def test_snapshots_may_only_be_added(judge):
    path = "__snapshots__/a.test.js.snap"
    assert judge({path: "exports[`a`] = `1`;\n"}, {path: "exports[`a`] = `1`;\nexports[`b`] = `2`;\n"}) == []
    assert judge({path: "exports[`a`] = `1`;\n"}, {path: "exports[`a`] = `2`;\n"})


def test_one_cause_is_one_finding(judge):
    [found] = judge(SUITES, edited(PY, "LIMIT = 10", "pytestmark = pytest.mark.skip\nLIMIT = 10"))
    assert (found.line, found.summary) == (4, "test_adds is now skipped (and 3 more)")


@pytest.mark.parametrize("path", SUITES)
@pytest.mark.parametrize("noise", ["(" * 50_000, '"\\' * 50_000, "/*" * 50_000, "x" * 600_000, "\0"], ids=len)
def test_unreadable_text_hides_no_removal(judge, path, noise):
    assert judge(SUITES, {path: noise})
