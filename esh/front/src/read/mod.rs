//! The reader: from characters to forms.
//!
//! One parser serves source files and ports. It looks one character ahead and never backs up, so it
//! consumes nothing past the datum that it returns.

mod forms;
mod lexer;
mod parser;
mod spelling;

use std::sync::Arc;

pub use forms::Forms;
pub use parser::{Builder, Built};
pub use spelling::{char_name, needs_bars, write_escaped};

use crate::error::Result;
use crate::{Source, Syntax};
use lexer::Lexer;

/// A stream of characters, such as a port.
pub trait Chars {
    /// The next character, which stays in the stream.
    fn peek(&mut self) -> Option<char>;

    /// Takes the next character.
    fn next(&mut self) -> Option<char>;

    /// Where the stream keeps the effect of `#!fold-case`, if that is to outlast one datum.
    fn fold_case(&mut self) -> Option<&mut bool> {
        None
    }
}

/// Reads one datum, or `None` if only blanks and comments are left.
pub fn read_datum<B: Builder>(input: &mut dyn Chars, builder: &mut B) -> Result<Option<B::Node>> {
    let fold_case = input.fold_case().is_some_and(|flag| *flag);
    let mut lexer = Lexer { input, source: None, offset: 0, fold_case };
    let datum = parser::parse(&mut lexer, builder);
    if let Some(flag) = lexer.input.fold_case() {
        *flag = lexer.fold_case;
    }
    datum
}

/// Reads the forms of a source, one at a time.
pub struct Reader {
    source: Arc<Source>,
    offset: usize,
    fold_case: bool,
}

impl Reader {
    /// A reader at the start of `source`, past any `#!` line that names an interpreter.
    pub fn new(source: Arc<Source>) -> Self {
        let first_line = source.text().lines().next().unwrap_or("");
        let names_interpreter = first_line
            .strip_prefix("#!")
            .is_some_and(|rest| !rest.starts_with("fold-case") && !rest.starts_with("no-fold-case"));
        let offset = if names_interpreter { first_line.len() } else { 0 };
        Self { source, offset, fold_case: false }
    }

    /// The same reader, as after `#!fold-case`.
    pub fn folding_case(self) -> Self {
        Self { fold_case: true, ..self }
    }

    /// Reads one form, or `None` if only blanks and comments are left.
    pub fn next_form(&mut self) -> Result<Option<Syntax>> {
        let input = &mut self.source.text()[self.offset..].chars();
        let mut lexer =
            Lexer { input, source: Some(&self.source), offset: self.offset, fold_case: self.fold_case };
        let form = parser::parse(&mut lexer, &mut Forms);
        (self.offset, self.fold_case) = (lexer.offset, lexer.fold_case);
        form
    }

    /// Reads all the forms that are left.
    pub fn remaining_forms(mut self) -> Result<Vec<Syntax>> {
        std::iter::from_fn(|| self.next_form().transpose()).collect()
    }
}

impl Chars for std::str::Chars<'_> {
    fn peek(&mut self) -> Option<char> {
        Iterator::next(&mut self.clone())
    }

    fn next(&mut self) -> Option<char> {
        Iterator::next(self)
    }
}
