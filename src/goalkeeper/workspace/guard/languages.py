"""The table of languages: where their tests live and what they look like.

Patterns are matched against a statement's *shape*: its tokens with no comments, a space only between two
words, `""` for each string and `{}` for each block, such as `it.skip("",()=>{})`. A *header* is the shape of
the enclosing class or group, a newline, and then the statement's shape behind its attributes.
"""

from __future__ import annotations

import re

from goalkeeper.core.record import Record

NEVER = r"(?!)"


class Language(Record):
    name: str
    suffixes: tuple[str, ...]

    # How the text is read.
    # "braces", "indentation" or "end"
    blocks: str = "braces"
    newline_ends_statement: bool = True
    comment: str = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
    # Comments that the toolchain acts on.
    directive: str = NEVER
    string: str
    regex_literals: bool = False
    # A `{` opens code rather than data straight after one of these tokens,
    block_after: frozenset[str] = frozenset()
    # or when it is the first one after one of these words.
    block_keywords: frozenset[str] = frozenset()

    # Paths.
    # Files whose tests the runner collects.
    collected: str
    # Files that it passes over even so.
    passed_over: str = NEVER
    # Files that hold helpers for tests.
    support: str = NEVER
    # Files that set up the run for others.
    setup: str = NEVER
    # An attribute that starts test code in an ordinary source file.
    inline: str = NEVER

    # Headers.
    test: str
    group: str
    # Runs around every test in its group.
    hook: str = NEVER
    # A test or group that the runner won't pick up.
    hidden: str = NEVER

    # Shapes.
    # Captures the name of a function.
    function: str
    # Captures the names that a statement assigns, and ends where the value starts.
    assignment: str
    # On a test, a group or one of their attributes.
    skip_mark: str = NEVER
    # A statement that skips every test in its file or group, wherever it stands.
    skip_all: str = NEVER
    # A statement that skips whatever follows it.
    skip_call: str = NEVER
    # Captures a label that a run can be filtered by.
    label: str = NEVER
    # Code, blocks included, that can keep other tests from running or from failing.
    silencer: str = NEVER
    assertion: str
    # Fails outright, so the condition around it is the real assertion.
    failure: str
    # Leaves the test as passed.
    exit: str = r"^return\b"
    # Runs its block so that a failure in it goes unnoticed.
    muffler: str = NEVER
    # An attribute or a test's head that supplies cases.
    cases: str = NEVER
    # Whether a later definition silently replaces an earlier one of the same name.
    redefines: bool = False


def _quoted(quote: str, lines: bool = False) -> str:
    if lines:
        return rf"{quote}(?:(?!{quote})[^\\]|\\.)*+(?:{quote}|\\?\Z)"
    return rf"(?<!\\){quote}(?:[^{quote}\\\n]|\\.)*+{quote}"


def _braced(depth: int) -> str:
    return r"\{(?:[^{}]" + (f"|{_braced(depth - 1)}" if depth > 1 else "") + r")*+\}"


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_DOUBLE, _SINGLE, _TRIPLE = '"', "'", '"""'
_TEST_FOLDER = (
    r"(^|/)(tests?|testing|specs?|__tests__|e2e|[\w-]+[_-]tests?|test[_-]?(utils?|helpers?|support))/"
)
_JS_TEST = r"(?:await |void )?(?:\w+\.(?=test\b|it\b))?[xf]?(?:it|test|specify)"
_JS_GROUP = r"(?:await )?(?:test\.)?[xf]?(?:describe|context|suite)"
_RUBY_TEST = r"[xf]?(?:it|its|specify|test|should|scenario|example)"
_RUBY_GROUP = r"(?:RSpec\.)?[xf]?(?:describe|context|feature|shared_examples(?:_for)?|shared_context)"

LANGUAGES = (
    Language(
        name="Python",
        suffixes=(".py",),
        blocks="indentation",
        comment=r"#[^\n]*",
        string="(?i:[rbuft]{0,2})(?:{})".replace(
            "{}",
            "|".join((_quoted(_TRIPLE, True), _quoted("'''", True), _quoted(_DOUBLE), _quoted(_SINGLE))),
        ),
        collected=r"(^|/)(test_[^/]*|[^/]*_test)\.py$",
        passed_over=r"(^|/)(\.[^/]+|build|dist|venv|node_modules|_darcs|CVS|__pycache__|[^/]*\.egg)/",
        support=rf"{_TEST_FOLDER}|(^|/)(tests?(?!imon)[^/]*|[^/]*_tests|conftest)\.py$",
        setup=r"(^|/)(conftest|__init__)\.py$",
        test=r"\n.*\bdef test",
        group=r"\n(.* )?class \w",
        hook=r"\n.*(\bdef (async)?(?i:setup|teardown)\w*\(|autouse=True)",
        hidden=r"\n(.* )?class ((?!Test)\w+(\((object)?\))?:|(?!.*(Test|Case)))|\n.*\bfixture\b.*\bdef test",
        function=r"^(?:async )?def (\w+)",
        assignment=r"^(?:self\.|cls\.)?(\w+(?:,\w+)*)(?::[^=]+)?[-+*|]?=(?!=)",
        skip_mark=r"^@[\w.]*?(?i:skip|xfail|expectedFailure|\brequires?_|\bneeds_|\bnottest)",
        skip_all=r"^pytestmark\b.*(skip|xfail)|^__test__=(?!True)|^__unittest_skip__=",
        skip_call=r"^(\w+=)?(pytest\.)?(skip|xfail|importorskip)\(|\.skipTest\(|^raise [\w.]*Skip"
        r"|^\w+\.(skip|xfail)\((\"\"|\)|reason=)"
        r"|\.(add_marker|applymarker)\(.*(skip|xfail)",
        label=r"\bmark\.(?!parametrize|usefixtures|filterwarnings)(\w+)",
        silencer=r"^(async )?def (pytest_(collection\w*|ignore_collect|collect_\w+|pycollect_\w+|deselected"
        r"|runtest(loop|_protocol|_call)|pyfunc_call|cmdline_\w+|load_initial_conftests)|load_tests)\("
        r"|^def pytest_\w+\(.*(\bskip|xfail|\.exitstatus=|\.testsfailed="
        r"|\.outcome=|force_|exit\(|\.option\.\w+=|\.args\b)"
        r"|^collect_ignore",
        assertion=r"^(await )?assert\b|(^|[. ])_?(assert|expect)\w*\(|\b(raises|warns|deprecated_call)\("
        r"|^(await )?(\w+\.)*_?(check|verify|ensure)\w*\(",
        failure=r"^(self\.|pytest\.)fail\(|^raise AssertionError|^assert (False|0)\b(?![.=<>!])",
        exit=r"^return\b|^yield$|^(sys\.|os\._)?(exit|quit)\((0|None)?\)|^pytest\.exit\("
        r"|^raise SystemExit(\(0?\))?$",
        muffler=r"\b(suppress|raises|assertRaises\w*)\(",
        cases=r"^@.*\b(parametrize|parameterized|fixture\(.*params=|data\(|example\()",
        redefines=True,
    ),
    Language(
        name="JavaScript",
        suffixes=(".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"),
        string=rf"{_quoted(_DOUBLE)}|(?<!\w){_quoted(_SINGLE)}"
        rf"|`(?:[^`\\$]|\\.|\${_braced(4)}|\$)*+(?:`|\\?\Z)",
        regex_literals=True,
        block_after=_words(") => else try catch finally do"),
        block_keywords=_words("function class namespace"),
        collected=r"(^|/)(tests?|specs?|__tests__)/|[._-](test|spec|cy)\.\w+$|(^|/)test(-[^/]*)?\.\w+$",
        passed_over=r"(^|/)(node_modules|dist|\.[^/]+)/|/(helpers?|fixtures?"
        r"|support)/(?!.*[._-](test|spec)\.)",
        support=rf"{_TEST_FOLDER}|(?i:(^|/)(test[._-]?(utils?|helpers?|setup)|setup[._-]?tests?"
        r"|\w+\.setup)\.\w+$)",
        setup=r"(?i:setup)[^/]*$",
        test=rf"\n{_JS_TEST}(?!\.(describe|before|after|use|step|extend|setTimeout))(\.\w+)*"
        r"(\(\"\"|\(.*(\{\}|=>)|\"\"\(|\(.*\)\(\"\")",
        group=rf"\n{_JS_GROUP}(\.\w+)*[(\"].*\{{\}}",
        hook=r"\n(test\.)?(before|after)(Each|All)?\(",
        function=r"^(?:export )?(?:default )?(?:async )?(?:function\*? ?|let (?=\w+(?::[^=]+)?=(?:async ?)?"
        r"(?:function\b|[^=]*=>\{\}$)))([\w$]+)",
        assignment=r"^(?:export )?(?:let ?)?(?:this\.|global(?:This)?\.)?[\[{]?([\w$]+(?:,[\w$]+)*)[\]}]?"
        r"(?::[^=]+)?\+?=(?![=>])",
        skip_mark=r"^x(it|test|specify|describe|context)\b|\.(skipIf|runIf)\(.*?\)\("
        r"|\.(skip|todo|failing|fails|fixme)\b|[{,](skip|todo|fails|ignore):(?!false)",
        skip_call=r"^(return )?(this|t|ctx|context|test)\.(skip|todo|fixme)\(|^(pending|skip)\(",
        silencer=r"^(f(it|describe)\(|(it|test|describe|context|suite|specify)(\.\w+)*"
        r"(\.only\b|\(\"\",\{[^}]*\bonly:true))",
        assertion=r"(?<![\w$])(expect|assert)\w*[.(<]|\.should\b|\bshould[.(]"
        r"|\bt\.(is|not|ok|true|false|truthy|falsy|like|same|match|regex|snapshot|plan"
        r"|\w*([eE]qual|[tT]hrows)\w*)\("
        r"|^(await )?((check|verify|ensure)\w*|ok|(deep|strict|not)\w*Equal|equal|throws|rejects)\(",
        failure=r"^throw\b|^(assert\.|t\.|expect\.)?fail\(",
        exit=r"^return\b|^process\.exit\(0?\)|^done\(\)",
        muffler=r"^(setTimeout|setImmediate)\(|\.catch\([^{]*(\{\})?\)$|\.(toThrow|throw)\w*\(|\.throws\(",
        cases=r"\.(each|for)\b",
    ),
    Language(
        name="Go",
        suffixes=(".go",),
        directive=r"//(?:go:build| ?\+build) [^\n]*|// ?(?:Unordered o|O)utput:[^\n]*(?:\n[ \t]*//[^\n]*)*+",
        string=rf"{_quoted(_DOUBLE)}|{_quoted(_SINGLE)}|`[^`]*+`?",
        block_keywords=_words("func if else for switch select"),
        collected=r"_test\.go$",
        passed_over=r"(^|/)([._][^/]*|testdata/|vendor/)"
        r"|_(windows|plan9|js|wasm|wasip1|aix|solaris|android|ios|\w+bsd|386|mips\w*|s390x"
        r"|ppc64\w*)_test\.go$",
        support=r"(^|/)(test(util|helper)s?|testing)(/|\.go$)",
        test=r"\nfunc ?(\([^)]*\))?(Test(?!Main\()|Example|Fuzz)(?![a-z])|\n[XPF]?(It|Specify)\(",
        group=r"\n(let _=)?[XPF]?(Describe|Context|When)\(",
        hook=r"\n(func ?(\([^)]*\))?(Setup(Test|Suite)|init)|BeforeEach)\(",
        function=r"^func ?(?:\([^)]*\))?(\w+)",
        assignment=r"^(?:let )?(\w+(?:,\w+)*)(?:[ \[*][^=]*?)?[:+]?=(?!=)",
        skip_mark=r"^(let _=)?[XP](It|Specify|Describe|Context|When)\(",
        skip_all=r"^//(go:build|\+build)",
        skip_call=r"^(\w+(\.T\(\))?\.)?Skip(f|Now)?\(",
        silencer=r"^func TestMain\((?!.*(\.Run\(|\(m[,)]|,m[,)]))|^func TestMain\(.*(Exit\(0\)|flag\.Set\()"
        r"|^(let _=)?F(It|Describe|Context|When)\(",
        assertion=r"\b(assert|require|is|qt)\.\w+\(|^(\w+\.)?(Expect|Eventually)\(|^//Output"
        r"|^(?!\w+\.Run\(|defer |go |if |for |return\b)[\w.]+\(t[,)]|^(\w+\.)?(?i:assert|check"
        r"|verify|expect)\w*\("
        r"|^(s|suite)\.((Require|Assert)\(\)"
        r"|(Not|No)?(Equal|Error|Nil|True|False|Len|Contains|Empty)\w*\()",
        failure=r"^\w+\.(Error|Fatal|Fail)(f|Now|ln)?\(|^panic\(",
        exit=r"^return\b|^os\.Exit\(0\)|^runtime\.Goexit\(",
        muffler=r"^go func",
    ),
    Language(
        name="Rust",
        suffixes=(".rs",),
        newline_ends_statement=False,
        string=rf"[bc]?r(?P<hashes>#*)\".*?(?:\"(?P=hashes)|\Z)|[bc]?{_quoted(_DOUBLE, True)}"
        r"|b?'(?:[^'\\\n]|\\[^\n][^'\n]{0,8})'",
        block_after=_words("| || => move async unsafe"),
        block_keywords=_words("fn if else for while loop match mod impl trait macro_rules ->"),
        collected=r"\.rs$",
        passed_over=r"(^|/)(target|examples|\.[^/]+)/",
        support=r"(^|/)(tests/|(\w+_)?tests?\.rs$)",
        inline=r"#!?\[(cfg\((all\()?test\b|(\w+::)*(rs)?test\b)",
        test=r"\n.*#\[((\w+::)*(\w+_)?test|rstest|test_case|quickcheck)\b.*\bfn "
        r"|\n(.*\] ?)?(?!macro_rules)\w+!\(\w+,",
        group=r"\n(.*\] ?)?(pub(\(\w+\))? ?)?(mod \w+|impl\b.*)\{\}$",
        function=r"^(?:pub(?:\(\w+\))? ?)?(?:(?:async|const|unsafe) )*(?:fn |macro_rules!)(\w+)",
        assignment=r"^(?:pub )?(?:(?:let|static) (?:mut )?)?(\w+(?:,\w+)*)(?::[^=]+)?=(?![=>])",
        skip_mark=r"^#\[(ignore|should_panic|cfg\((?!test\))|cfg_attr\(.*\bignore)",
        skip_all=r"^#!\[cfg\((?!test\))",
        assertion=r"\b(\w+_)?assert\w*(!|\(|::)|^(\w+\.)*(check|verify|expect|ensure)\w*!?\("
        r"|\.(unwrap|expect)_err\(",
        failure=r"(^|=>)(panic|unreachable)!",
        exit=r"(^|=>)return\b|\bprocess::exit\(0\)",
        muffler=r"\bcatch_unwind\(|^(\w+::)*spawn\((?!.*\.(join|await))",
        cases=r"^#\[(case|test_case)\b",
    ),
    Language(
        name="Java",
        suffixes=(".java",),
        newline_ends_statement=False,
        string=rf"{_quoted(_TRIPLE, True)}|{_quoted(_DOUBLE)}|{_quoted(_SINGLE)}",
        block_after=_words(") -> else try finally do static"),
        block_keywords=_words("class interface enum throws"),
        collected=r"(^|/)(Test[^/]*|[^/]*(Tests?|TestCase|IT))\.java$",
        passed_over=r"(^|/)(src/main|src/test/resources|target|build|\.[^/]+)/",
        support=r"(^|/)(src/\w*[tT]est\w*|tests?)/",
        test=r"\n.*@([\w.]+\.)?(Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate"
        r"|Property|Theory)\b"
        r"|extends \w*TestCase\b.*\n.*public void test",
        group=r"\n(.* )?(class|interface) \w",
        hook=r"\n.*(@(Before|After)\w*\b|void setUp\()",
        hidden=r"\n.*@Test\b[^{]*\b(private|static) |\bclass .*\n(?!.*(@Nested|static ))(.* )?class "
        r"|\n(.* )?abstract class ",
        function=r"^(?!new |return\b|else |throw )[^=(]*[\w>\]][ >\]](\w+)\(.*\{\}$",
        assignment=r"^(?:[\w.<>\[\],? ]*[ >\]]|this\.)?(\w+)\+?=(?!=)",
        skip_mark=r"^@([\w.]+\.)?(Disabled\w*|Ignore|Enabled\w+)\b|\benabled=false|^@Test\(.*\bexpected\w*=",
        skip_call=r"^([\w.]+\.)?(assume[A-Z]\w*|abort)\(|^throw new \w*(Skip|Aborted|AssumptionViolated)",
        label=r"^@(?:Tag|Category)\(",
        assertion=r"^assert\b|\b(assert[A-Z]\w*|verify\w*)\(|\.andExpect\(|^(\w+\.)?(check|expect)\w*\(",
        failure=r"^([\w.]+\.)?fail\(|^throw new Assertion",
        exit=r"^return\b|^System\.exit\(0\)",
        muffler=r"\b(assertThrows|assumingThat|catchThrowable)\(",
        cases=r"^@(\w+Source|RepeatedTest|Parameters)\b|\bdataProvider=",
    ),
    Language(
        name="Ruby",
        suffixes=(".rb",),
        blocks="end",
        comment=r"#[^\n]*|(?<![^\n])=begin\b.*?(?:\n=end\b|\Z)|(?<![^\n])__END__\n.*",
        string=rf"\"(?:[^\"\\#]|\\.|#{_braced(4)}|#)*+(?:\"|\\?\Z)|"
        + _quoted(_SINGLE, True)
        + r"|%[qQr]?\{(?:[^{}]|\{[^{}]*+\})*+\}|%[qQr]?\((?:[^()]|\([^()]*+\))*+\)|%[qQr]\[[^\[\]]*+\]"
        r"|%[qQrwW](?P<fence>[|!/'\"]).*?(?:(?P=fence)|\Z)",
        regex_literals=True,
        collected=r"(^|/)((test|spec)_(?!helper)[^/]*|[^/]*_(test|spec))\.rb$",
        passed_over=r"(^|/)(vendor|lib|app|tmp"
        r"|\.[^/]+)/(?<!spec/lib/)(?<!test/lib/)(?<!spec/app/)(?<!test/app/)"
        r"(?!.*\b(test|spec)/)",
        support=_TEST_FOLDER,
        setup=r"(^|/)(\w+_)?helper\.rb$|/support/",
        test=rf"\ndef test_|\n{_RUBY_TEST}(\"\"|\{{\}}| .*\{{\}}|:\w+.*\{{\}})|\n(skip|pending)\"\".*\{{\}}"
        r"|\n(it_behaves_like|it_should_behave_like|include_examples)\b",
        group=rf"\n(class |module |{_RUBY_GROUP}\b.*\{{\}})",
        hook=r"\n(def )?(before|after|around|setup|teardown)\b",
        hidden=r"\nclass [\w:]+\{\}",
        function=r"^(?:def (?:self\.)?|(?:let!?|subject):)(\w+[?!]?)",
        assignment=r"^(@{0,2}\w+(?:,@{0,2}\w+)*)(?:\|\||\+)?=(?![=~>])",
        skip_mark=r"^(RSpec\.)?x(it|specify|scenario|example|describe|context|feature)\b|^(skip|pending)\b"
        r"|,:?(skip|pending)\b(?!:false)|,(if|unless):\w+",
        skip_call=r"^(skip|pending|omit)\b(?![=.]|.*\{\})",
        label=r",:(\w+)|,(\w+):true",
        silencer=rf"^(f(it|describe|context|specify)\b|({_RUBY_TEST}|{_RUBY_GROUP})[^{{]*,:?focus\b)"
        r"|^\w+\.(filter_run(?!_when_matching)|(ex|in)clusion_filter|(exclude_)?pattern=|dry_run="
        r"|failure_exit_code=)",
        assertion=r"\b(assert|refute)(\b|_)|\b(is_)?expect(ed\.|\b)|\.(must|wont)_|\.should(\b|_)"
        r"|^(check|verify)\w*\b",
        failure=r"^(flunk|fail|raise)\b",
        exit=r"^return\b|^exit!?( 0| true)?$",
        muffler=r"^assert_raises?\b|\b(raise_error|must_raise)\b|^suppress\b",
        redefines=True,
    ),
)

_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(path[path.rfind(".") :])


def is_collected(path: str, language: Language) -> bool:
    return bool(re.search(language.collected, path)) and not re.search(language.passed_over, path)


def may_hold_tests(path: str) -> bool:
    language = language_of(path)
    return language is not None and bool(
        re.search(language.collected, path) or re.search(language.support, path)
    )


def is_test_file(path: str) -> bool:
    """Whether the path alone says that everything in the file is test code."""
    language = language_of(path)
    if language is not None and language.inline != NEVER:
        return bool(re.search(language.support, path))
    return may_hold_tests(path)
