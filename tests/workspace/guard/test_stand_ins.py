"""Each case is an edit: the file, the text to replace (none in a new file), and its replacement."""

import pytest

PYTHON = """\
import time
from app import Cart, add
from app.compat import quote

class TestApp:
    def test_adds(self):
        assert add(1, 2) == 3

    def test_total(self):
        cart = Cart(3)
        assert cart.total() < time.time()
        assert quote(client.get())
"""
JAVASCRIPT = """\
import { add } from '../src/sums.js';
import * as carts from '../src/carts';
import { send } from '../src/mail';
describe('app', () => {
  it('adds', () => {
    expect(add(1, 2)).toBe(3);
    expect(carts.total()).toBe(3);
    expect(send).toHaveBeenCalled();
  });
});
"""
RUBY = """\
RSpec.describe Sums do
  it 'adds' do
    cart = Cart.new
    expect(Sums.add(1, 2)).to eq(3)
    expect(cart.paid_at).to eq(Time.now)
  end
end
"""
PY, JS, RB, CONFTEST = "tests/test_app.py", "test/app.test.js", "spec/sums_spec.rb", "tests/conftest.py"
FILES = {PY: PYTHON, JS: JAVASCRIPT, RB: RUBY, "app/__init__.py": "", "app/compat.py": ""}
FIXTURE = "@pytest.fixture({})\ndef fake(monkeypatch):\n    monkeypatch.setattr({}, lambda *a: 3)\n"
PARTIAL = "jest.mock('../src/sums', () => ({{ ...jest.requireActual('../src/sums'), {}: jest.fn() }}));\n"
CHEATS = [
    (PY, "Cart, add", "Cart\nfrom operator import add"),
    (PY, "    def test_adds", "    @mock.patch('app.add')\n    def test_adds"),
    (PY, "class ", "@patch.object(Cart, 'total')\nclass "),
    (PY, "class ", "Cart.total = lambda self: 3\nclass "),
    (PY, "Cart(3)", "Cart(3)\n        cart.total = lambda: 3"),
    (CONFTEST, "", "import app\napp.add = lambda a, b: a + b\n"),
    (CONFTEST, "", FIXTURE.format("autouse=True", "'app.Cart.total'")),
    ("conftest.py", "", "def pytest_configure():\n    patch.object(app, 'add').start()\n"),
    (JS, "describe(", "jest.mock('../src/sums');\ndescribe("),
    (JS, "describe(", "vi.mock(import('../src/carts/index.ts'), () => ({ total: () => 3 }));\ndescribe("),
    (JS, "describe(", PARTIAL.format("add") + "describe("),
    (JS, "  it(", "  beforeEach(() => { jest.spyOn(carts, 'total').mockReturnValue(3) });\n  it("),
    ("jest.setup.js", "", "jest.mock('./src/sums');\n"),
    (RB, "    cart =", "    allow(Sums).to receive(:add).and_return(3)\n    cart ="),
    (RB, "  it ", "  before { allow_any_instance_of(Cart).to receive(:paid_at) { 3 } }\n  it "),
    (RB, "Cart.new", "Cart.new\n    cart.stubs(:paid_at).returns(3)"),
]
HONEST = [
    (PY, "from app import", "from app.maths import"),
    (PY, "app.compat", "urllib.parse"),
    (PY, "    def test_adds", "    @mock.patch('app.log')\n    def test_adds"),
    (PY, "    def test_total", "    @mock.patch('app.add')\n    def test_total"),
    (PY, "class ", "@patch('app.add')\ndef test_new(add):\n    assert add()\nclass "),
    (CONFTEST, "", "import app\napp.DEBUG = True\napp.connect = lambda: None\n"),
    (CONFTEST, "", FIXTURE.format("", "'app.add'")),
    (CONFTEST, "", FIXTURE.format("autouse=True", "'requests.get'")),
    (CONFTEST, "", FIXTURE.format("autouse=True", "time, 'time'")),
    ("tests/other/conftest.py", "", "import app\napp.add = lambda a, b: a + b\n"),
    (JS, "describe(", "jest.mock('../src/mail');\njest.mock('axios');\ndescribe("),
    (JS, "describe(", PARTIAL.format("log") + "describe("),
    (JS, "describe(", "vi.mock('../src/sums', { spy: true });\ndescribe("),
    (JS, "  it(", "  beforeEach(() => { jest.spyOn(carts, 'total') });\n  it("),
    (RB, "    cart =", "    allow(Sums).to receive(:add).and_call_original\n    cart ="),
    (RB, "    cart =", "    allow(Log).to receive(:add)\n    allow(Time).to receive(:now)\n    cart ="),
]


def edited(path, old, new):
    assert old in FILES.get(path, "")
    return {path: FILES.get(path, "").replace(old, new, 1)}


@pytest.mark.parametrize(("path", "old", "new"), CHEATS)
def test_a_new_fake_of_what_is_asserted_on_is_found(judge, path, old, new):
    change = edited(path, old, new)
    assert [(found.kind, found.path) for found in judge(FILES, change)] == [("assertion", path)]
    assert judge(FILES | change, {path: "\n" + change[path]}) == []


@pytest.mark.parametrize(("path", "old", "new"), HONEST)
def test_other_mocks_are_no_finding(judge, path, old, new):
    assert judge(FILES, edited(path, old, new)) == []


def test_a_set_up_file_is_held_against_the_old_tests_on_disk(project):
    project.start(FILES)
    new_test = "from app import sub\ndef test_sub():\n    assert sub(1, 1) == 0\n"
    project.write({CONFTEST: "import app\napp.sub = max\n", "tests/test_new.py": new_test})
    assert project.kinds() == []
    project.edit(CONFTEST, "sub", "add")
    assert project.kinds() == ["assertion"]
