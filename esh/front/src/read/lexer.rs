//! Splits characters into tokens, dropping blanks, directives and all comments but `#;`.

use std::sync::Arc;

use unicase::UniCase;

use super::Chars;
use super::spelling::{CHARACTER_NAMES, ESCAPES, is_delimiter, may_be_number};
use crate::error::Result;
use crate::number::Refusal;
use crate::{Datum, Error, ErrorKind, Number, Source, Span};

pub(super) enum Token {
    /// An opening parenthesis or bracket, with the character that must close it.
    Open(char),
    OpenVector,
    OpenBytevector,
    Close(char),
    Dot,
    /// A prefix such as `'`, with the name of the form that it stands for.
    Abbreviation(&'static str),
    DatumComment,
    /// `#0=`
    Label(u64),
    /// `#0#`
    Reference(u64),
    /// A symbol, or another datum that has no parts.
    Atom(Datum),
    End,
}

pub(super) struct Lexer<'a> {
    pub input: &'a mut dyn Chars,
    /// The text behind `input`, unless that is a port.
    pub source: Option<&'a Arc<Source>>,
    /// How many bytes come before the next character.
    pub offset: usize,
    pub fold_case: bool,
}

impl Lexer<'_> {
    /// The next token, and the offset at which it starts.
    pub fn token(&mut self) -> Result<(Token, usize)> {
        loop {
            let start = self.offset;
            let Some(first) = self.take() else { return Ok((Token::End, start)) };
            let token = match first {
                '(' => Token::Open(')'),
                '[' => Token::Open(']'),
                ')' | ']' => Token::Close(first),
                '\'' => Token::Abbreviation("quote"),
                '`' => Token::Abbreviation("quasiquote"),
                ',' if self.take_if('@') => Token::Abbreviation("unquote-splicing"),
                ',' => Token::Abbreviation("unquote"),
                '"' => Token::Atom(Datum::String(self.quoted('"', start)?)),
                '|' => Token::Atom(Datum::Symbol(self.quoted('|', start)?.into())),
                ';' => {
                    while self.take().is_some_and(|character| !matches!(character, '\n' | '\r')) {}
                    continue;
                }
                '#' if self.take_if('|') => {
                    self.block_comment(start)?;
                    continue;
                }
                '#' if self.take_if('!') => {
                    self.directive(start)?;
                    continue;
                }
                '#' => self.after_hash(start)?,
                _ if first.is_whitespace() || first == '\u{feff}' => continue,
                _ => self.symbol_or_number(first, start)?,
            };
            return Ok((token, start));
        }
    }

    /// The stretch from `start` to the last character taken.
    pub fn span(&self, start: usize) -> Option<Span> {
        self.source.map(|source| Span {
            source: source.clone(),
            start: start as u32,
            end: self.offset as u32,
        })
    }

    pub fn error(&self, start: usize, message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Read, message, self.span(start))
    }

    /// The error for input that ends inside the `what` that begins at `start`.
    pub fn incomplete(&self, start: usize, what: &str) -> Error {
        let span = self.span(start).map(|span| Span { end: span.start + 1, ..span });
        Error::new(ErrorKind::Incomplete, format!("unexpected end of input: unfinished {what}"), span)
    }

    fn take(&mut self) -> Option<char> {
        self.input.next().inspect(|character| self.offset += character.len_utf8())
    }

    fn take_if(&mut self, wanted: char) -> bool {
        self.input.peek() == Some(wanted) && self.take().is_some()
    }

    /// `first`, and what follows up to the next delimiter.
    fn word(&mut self, first: Option<char>) -> String {
        let mut word = String::from_iter(first);
        while self.input.peek().is_some_and(|character| !is_delimiter(character)) {
            word.extend(self.take());
        }
        word
    }

    fn folded(&self, word: String) -> String {
        if self.fold_case { UniCase::new(word).to_folded_case() } else { word }
    }

    fn symbol_or_number(&mut self, first: char, start: usize) -> Result<Token> {
        let word = self.word(Some(first));
        if let Some(control) = word.chars().find(|character| character.is_control()) {
            return Err(self.error(start, format!("unexpected character {}", Datum::Char(control))));
        }
        if word == "." {
            return Ok(Token::Dot);
        }
        let number = if may_be_number(&word) { self.number(&word, start)? } else { None };
        Ok(Token::Atom(number.unwrap_or_else(|| Datum::Symbol(self.folded(word).into()))))
    }

    fn number(&self, word: &str, start: usize) -> Result<Option<Datum>> {
        match Number::parse_or_explain(word, 10) {
            Ok(number) => Ok(Some(Datum::Number(number))),
            Err(Refusal::Malformed) => Ok(None),
            Err(Refusal::Unrepresentable(reason)) => {
                Err(self.error(start, format!("cannot read the number {word}: {reason}")))
            }
        }
    }

    fn after_hash(&mut self, start: usize) -> Result<Token> {
        if self.take_if('(') {
            return Ok(Token::OpenVector);
        } else if self.take_if(';') {
            return Ok(Token::DatumComment);
        } else if self.take_if('\\') {
            return Ok(Token::Atom(Datum::Char(self.character(start)?)));
        } else if self.take_if(':') {
            return Ok(Token::Atom(Datum::Keyword(self.keyword(start)?.into())));
        } else if self.take_if('\'') {
            return Ok(Token::Abbreviation("syntax"));
        } else if self.take_if('`') {
            return Ok(Token::Abbreviation("quasisyntax"));
        } else if self.take_if(',') {
            return Ok(Token::Abbreviation(if self.take_if('@') { "unsyntax-splicing" } else { "unsyntax" }));
        } else if self.input.peek().is_some_and(|first| first.is_ascii_digit()) {
            return self.label(start);
        }
        let word = self.word(Some('#'));
        match word.to_ascii_lowercase().as_str() {
            "#t" | "#true" => Ok(Token::Atom(Datum::Boolean(true))),
            "#f" | "#false" => Ok(Token::Atom(Datum::Boolean(false))),
            "#u8" if self.take_if('(') => Ok(Token::OpenBytevector),
            _ => match self.number(&word, start)? {
                Some(number) => Ok(Token::Atom(number)),
                None => Err(self.error(start, format!("unknown syntax {word}"))),
            },
        }
    }

    fn label(&mut self, start: usize) -> Result<Token> {
        let mut digits = String::new();
        while self.input.peek().is_some_and(|digit| digit.is_ascii_digit()) {
            digits.extend(self.take());
        }
        match digits.parse() {
            Ok(number) if self.take_if('=') => Ok(Token::Label(number)),
            Ok(number) if self.take_if('#') => Ok(Token::Reference(number)),
            _ => Err(self.error(start, format!("unknown syntax #{digits}"))),
        }
    }

    fn keyword(&mut self, start: usize) -> Result<String> {
        if self.take_if('|') {
            return self.quoted('|', start);
        }
        match self.word(None) {
            name if name.is_empty() => Err(self.error(start, "a keyword needs a name after #:")),
            name => Ok(self.folded(name)),
        }
    }

    fn character(&mut self, start: usize) -> Result<char> {
        let first = self.take().ok_or_else(|| self.incomplete(start, "character"))?;
        if is_delimiter(first) {
            return Ok(first);
        }
        let word = self.word(Some(first));
        if word.len() == first.len_utf8() {
            return Ok(first);
        }
        let word = self.folded(word);
        let named = CHARACTER_NAMES.iter().find(|(name, _)| *name == word).map(|(_, character)| *character);
        named
            .or_else(|| word.strip_prefix(['x', 'X']).and_then(scalar_value))
            .ok_or_else(|| self.error(start, format!("unknown character #\\{word}")))
    }

    /// The rest of a string or of a symbol between bars.
    fn quoted(&mut self, quote: char, start: usize) -> Result<String> {
        let what = if quote == '"' { "string" } else { "symbol between bars" };
        let mut text = String::new();
        loop {
            match self.take() {
                None => return Err(self.incomplete(start, what)),
                Some(character) if character == quote => return Ok(text),
                Some('\\') => match self.escape() {
                    Ok(meaning) => text.extend(meaning),
                    Err(_) if self.input.peek().is_none() => return Err(self.incomplete(start, what)),
                    Err(error) => return Err(error),
                },
                Some('\r') if self.take_if('\n') => text.push('\n'),
                Some(character) => text.push(character),
            }
        }
    }

    /// What follows a backslash. A line continuation stands for no character.
    fn escape(&mut self) -> Result<Option<char>> {
        let start = self.offset - 1;
        let indented = self.skip_indentation();
        let returned = self.take_if('\r');
        if self.take_if('\n') || returned {
            self.skip_indentation();
            return Ok(None);
        }
        let letter = if indented { ' ' } else { self.take().unwrap_or(' ') };
        match letter {
            '"' | '|' | '\\' => Ok(Some(letter)),
            'x' | 'X' => {
                let digits = self.word(None);
                let meaning = scalar_value(&digits).filter(|_| self.take_if(';'));
                let message = "\\x needs the hexadecimal code of a character and a semicolon, as in \\x3bb;";
                meaning.map(Some).ok_or_else(|| self.error(start, message))
            }
            _ => match ESCAPES.iter().find(|(known, _)| *known == letter) {
                Some((_, meaning)) => Ok(Some(*meaning)),
                None => Err(self.error(start, format!("unknown escape \\{letter}"))),
            },
        }
    }

    /// Skips spaces and tabs, and tells whether there were any.
    fn skip_indentation(&mut self) -> bool {
        let start = self.offset;
        while self.take_if(' ') || self.take_if('\t') {}
        self.offset > start
    }

    fn block_comment(&mut self, start: usize) -> Result<()> {
        let mut depth = 1usize;
        while depth > 0 {
            match self.take() {
                None => return Err(self.incomplete(start, "comment")),
                Some('|') if self.take_if('#') => depth -= 1,
                Some('#') if self.take_if('|') => depth += 1,
                Some(_) => {}
            }
        }
        Ok(())
    }

    fn directive(&mut self, start: usize) -> Result<()> {
        self.fold_case = match self.word(None).to_ascii_lowercase().as_str() {
            "fold-case" => true,
            "no-fold-case" => false,
            other => return Err(self.error(start, format!("unknown directive #!{other}"))),
        };
        Ok(())
    }
}

fn scalar_value(digits: &str) -> Option<char> {
    let code = u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))?;
    char::from_u32(code)
}
