//! Symbols and keywords.

use esh_macros::primitive;

use super::arguments::chain;
use crate::object::{Keyword, Symbol, Text};
use crate::{Result, Thread, TypeId, Value};

/// Whether `object` is a symbol.
#[primitive("symbol?")]
fn is_symbol(object: Value) -> bool {
    object.is(TypeId::SYMBOL)
}

/// Whether `object` is a keyword, such as `#:name`.
#[primitive("keyword?")]
fn is_keyword(object: Value) -> bool {
    object.is(TypeId::KEYWORD)
}

/// Whether the symbols are all the same.
#[primitive("symbol=?")]
fn are_same_symbol(first: Symbol, second: Symbol, rest: &[Value]) -> Result<bool> {
    chain(first, second, rest, |left, right| Ok(left == right))
}

/// The name of a symbol, as a fresh string.
#[primitive("symbol->string", leaf)]
fn symbol_to_string(thread: &mut Thread, symbol: Symbol) -> Result<Text> {
    thread.string(symbol.name())
}

/// The symbol that has this name.
#[primitive("string->symbol", leaf)]
fn string_to_symbol(thread: &mut Thread, name: Text) -> Result<Symbol> {
    let name = name.as_str(thread)?;
    thread.intern(name)
}

/// The symbol with the name of a keyword.
#[primitive("keyword->symbol")]
fn keyword_to_symbol(thread: &mut Thread, keyword: Keyword) -> Result<Symbol> {
    thread.intern(keyword.name())
}
