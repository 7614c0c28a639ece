//! Symbols and keywords. A keyword is its symbol's object under another type word.

use std::str;

use esh_gc::{Depth, Marker};
use rustc_hash::FxHashMap;

use super::{Bytevector, view};
use crate::{Result, Thread, TypeId, Value};

view!(
    /// A symbol: a bytevector of its name under another type word.
    Symbol, SYMBOL, "a symbol"
);

view!(
    /// A keyword, written `#:name`.
    Keyword, KEYWORD, "a keyword"
);

impl Symbol {
    /// The name.
    pub fn name<'a>(self) -> &'a str {
        let bytes: Option<Bytevector> = Value::typed(TypeId::BYTEVECTOR, self.0.payload()).to();
        // SAFETY: `intern` copied these bytes from a `str`, and nothing else can reach them.
        unsafe { str::from_utf8_unchecked(bytes.map_or(&[], Bytevector::as_slice)) }
    }

    /// The keyword with this name.
    pub fn keyword(self) -> Keyword {
        Keyword(Value::typed(TypeId::KEYWORD, self.0.payload()))
    }
}

impl Keyword {
    /// The name, without `#:`.
    pub fn name<'a>(self) -> &'a str {
        Symbol(Value::typed(TypeId::SYMBOL, self.0.payload())).name()
    }
}

/// The symbols of a runtime. The table does not keep them alive.
#[derive(Default)]
pub struct SymbolTable {
    by_name: FxHashMap<&'static str, Symbol>,
    /// Those made since the last collection.
    young: Vec<Symbol>,
}

impl SymbolTable {
    /// Forgets the symbols that a finished marking did not reach. Their names are still readable here.
    pub(crate) fn sweep(&mut self, marker: &Marker) {
        let (young, is_live) = (self.young.drain(..), |symbol: &Symbol| marker.is_marked(symbol.0.payload()));
        if marker.depth() == Depth::Minor {
            young.filter(|symbol| !is_live(symbol)).for_each(|symbol| _ = self.by_name.remove(symbol.name()));
        } else {
            self.by_name.retain(|_, symbol| is_live(symbol));
        }
    }
}

impl Thread {
    /// The symbol called `name`.
    pub fn intern(&mut self, name: &str) -> Result<Symbol> {
        let mut table = self.runtime().symbols.lock();
        if let Some(&symbol) = table.by_name.get(name) {
            return Ok(symbol);
        }
        let symbol =
            Symbol(Value::typed(TypeId::SYMBOL, self.bytevector(name.as_bytes())?.value().payload()));
        table.by_name.insert(symbol.name(), symbol);
        table.young.push(symbol);
        Ok(symbol)
    }
}
