"""Each sample is followed, after its `---` line, by the map that it must give."""

import pytest

from search_replace.symbols.languages import LANGUAGES, language_of

SAMPLES = {
    "a.py": """
from .base import Base
TOKEN: str = "secret"
@register
class Cart(Base):
    # A comment
    @property
    async def total(
        self,
        tax: float = 0,  # a rate
    ) -> float:
        def local(): ...
        return 1
---
 TOKEN: str = ...
 class Cart(Base):
  async def total(self, tax: float = 0) -> float:
""",
    "__init__.py": """
import os
from .cart import Cart
---
 from .cart import Cart
""",
    "a.js": """
export class Cart extends Base {
  static async total(tax) { const local = () => 1 }
  empty = () => { clear() }
}
export const add = async (a, b) => a + b
const api = { fetch(url) { go() } }
module.exports.run = function (job) { go() }
describe('cart', () => {
  it.skip("adds up", () => { function local() {} })
})
---
 export class Cart extends Base
  static async total(tax)
  empty = () =>
 export const add = async (a, b) =>
 const api = ...
  fetch(url)
 module.exports.run = function (job)
 describe('cart')
  it.skip("adds up")
""",
    "a.ts": """
export interface Priced<T> { price(tax: T): number }
export type Id = string | number
enum Size { Small }
@Component({ name: 'cart' })
export abstract class Cart {
  @Input() total(tax?: number): number { return 1 }
  abstract clear(): void
}
export default function make(id: Id): Cart { return cart }
---
 export interface Priced<T>
  price(tax: T): number
 export type Id = ...
 enum Size
 export abstract class Cart
  total(tax?: number): number
  abstract clear(): void
 export default function make(id: Id): Cart
""",
    "a.tsx": """
export const Button = (props: Props) => <b>{props.label}</b>
function Page(): Element { return <Button label="x" /> }
---
 export const Button = (props: Props) =>
 function Page(): Element
""",
    "a.go": """
package shop
const Limit = 3
type Cart struct { items []int }
type Priced interface { Price(tax int) int }
type Id string
func (c *Cart) Total(tax int) (int, error) { var local = 1; return local, nil }
---
 const Limit = ...
 type Cart struct
 type Priced interface
  Price(tax int) int
 type Id string
 func (c *Cart) Total(tax int) (int, error)
""",
    "a.rs": """
mod other;
#[derive(Debug)]
pub struct Cart<T> { items: Vec<T> }
pub trait Priced { fn price(&self) -> u32; }
impl<T> Priced for Cart<T> {
    fn price(&self) -> u32 { fn local() {} 1 }
}
macro_rules! twice { ($x:expr) => { $x * 2 }; }
case!(adds_up, |cart| { cart.add() });
---
 pub struct Cart<T>
 pub trait Priced
  fn price(&self) -> u32
 impl<T> Priced for Cart<T>
  fn price(&self) -> u32
 macro_rules! twice
 case!(adds_up)
""",
    "A.java": """
@Entity(name = "cart")
public class Cart implements Priced {
    static final int LIMIT = 3;
    Cart(int size) { }
    @Override
    public int price(@Nullable Tax tax) throws IOException { return 1; }
    record Item(int id) { }
}
---
 public class Cart implements Priced
  static final int LIMIT = ...
  Cart(int size)
  public int price(Tax tax) throws IOException
  record Item(int id)
""",
    "a.c": """
#define MAX(a, b) ((a) > (b) ? (a) : (b))
struct cart { int size; };
typedef struct { int id; } item;
int total(struct cart *cart);
static char *
name(item *it)
{ int local = 1; return 0; }
---
 #define MAX(a, b)
 struct cart
 typedef struct {...} item
 int total(struct cart *cart)
 static char * name(item *it)
""",
    "a.cpp": """
namespace shop {
class Cart : public Base {
 public:
  Cart(int size) : size_(size) {}
  const Item& first() const;
};
int Cart::total(int tax) const { return 1; }
}
---
 class Cart : public Base
  Cart(int size)
  const Item& first() const
 int Cart::total(int tax) const
""",
    "a.sh": """
export TOKEN=secret
deploy() { local x=1; }
function clean { rm x; }
---
 export TOKEN= ...
 deploy()
 function clean
""",
    "A.cs": """
namespace Shop {
  [Serializable]
  public class Cart : IPriced {
    public Cart(int size) : base(size) { }
    public int Size { get; set; }
    public int Total(int tax) => 1;
  }
}
---
 public class Cart : IPriced
  public Cart(int size)
  public int Size
  public int Total(int tax)
""",
    "a.kt": """
val limit = 3
data class Item(val id: Int)
class Cart(size: Int) : Base() {
    @Test
    fun total(tax: Int): Int = 1
}
object Shop {
    fun open() { go() }
}
---
 val limit = ...
 data class Item(val id: Int)
 class Cart(size: Int) : Base()
  fun total(tax: Int): Int
 object Shop
  fun open()
""",
    "a.lua": """
local M = {}
function M.total(cart, tax) return 1 end
function M:clear() end
M.add = function(item) go() end
---
 local M = ...
 function M.total(cart, tax)
 function M:clear()
 M.add = function(item)
""",
    "a.php": """<?php
#[Entity]
final class Cart extends Base {
    const LIMIT = 3;
    public function total(int $tax): int { return 1; }
}
function make(): Cart { return new Cart(); }
---
 final class Cart extends Base
  const LIMIT = ...
  public function total(int $tax): int
 function make(): Cart
""",
    "a.rb": """
module Shop
  class Cart < Base
    # A comment
    def total(tax = 0)
      1
    end
    def self.make; end
  end
end
RSpec.describe Cart do
  it "adds up" do go end
end
---
 module Shop
  class Cart < Base
   def total(tax = 0)
   def self.make
 RSpec.describe Cart
  it "adds up"
""",
    "a.scala": """
trait Priced { def price: Int }
case class Cart(size: Int) extends Priced {
  def total(tax: Int): Int = { val local = 1; local }
}
---
 trait Priced
  def price: Int
 case class Cart(size: Int) extends Priced
  def total(tax: Int): Int
""",
    "a.swift": """
protocol Priced { func price() -> Int }
public struct Cart: Priced {
    init(size: Int) { go() }
    func total(with tax: Int) throws -> Int { return 1 }
}
---
 protocol Priced
  func price() -> Int
 public struct Cart: Priced
  init(size: Int)
  func total(with tax: Int) throws -> Int
""",
}


@pytest.mark.parametrize("path", SAMPLES)
def test_signatures_stand_under_their_class_without_bodies(mapped, path):
    source, expected = SAMPLES[path].split("---\n")
    assert mapped({path: source}).build().text == f"{path}\n{expected}"


def test_every_language_has_a_sample():
    assert set(map(language_of, SAMPLES)) == set(LANGUAGES)


def test_a_long_signature_is_cut_between_parameters(mapped):
    parameters = ", ".join(f"argument_{n}" for n in range(30))
    _, line = mapped({"a.py": f"def f({parameters}): ..."}).build().text.splitlines()
    assert line.endswith("argument_6, ...")
    assert len(line) <= 101


def test_a_syntax_error_costs_only_its_own_definition(mapped):
    text = mapped({"a.py": "def before(): ...\n\nx = = 1\n\ndef after(): ...\n"}).build().text
    assert " def before():\n" in text
    assert " def after():\n" in text


def test_deep_nesting_does_not_stop_it(mapped):
    source = "function f(a = " + "[\n" * 5000 + "]\n" * 5000 + ") {}\nfunction after() {}\n"
    assert " function after()\n" in mapped({"a.js": source}).build().text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_endings(mapped, encoding, newline):
    source = "# café\nclass Menu:\n    def price(self):\n        pass\n".replace("\n", newline)
    text = mapped({"a.py": source.encode(encoding)}).build().text
    assert text == "a.py\n class Menu:\n  def price(self):\n"


def test_bytes_of_an_unknown_encoding_leave_valid_text(mapped):
    text = mapped({"a.py": b"def f(x='caf\xe9'): ...\n"}).build().text
    assert text.encode() == b"a.py\n def f(x='caf?'):\n"


@pytest.mark.parametrize(
    "body",
    [
        '    return """\ndef in_a_string():\n    # """\n',
        "    return [\n1,\n]\n",
        "    return 1 + \\\n2\n",
        "    pass\n# it's a comment\n\n    def local(): ...\n",
        "    pass\n" + "    # a comment\n" * 20_000,
    ],
    ids=["string", "bracket", "backslash", "comment", "many comments"],
)
def test_a_python_body_ends_where_python_ends_it(mapped, body):
    source = f"def before(mark='#'):  # why\n{body}def short(): pass\nclass After:\n    def m(): 1"
    expected = "a.py\n def before(mark='#'):\n def short():\n class After:\n  def m():\n"
    assert mapped({"a.py": source}).build().text == expected
