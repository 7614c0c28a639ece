//! What a program says of itself. Its help is the one declaration of its options: the manual page and the
//! shells' completions are derived from that text.
//!
//! A help is a summary and then sections. A section has a title that ends in a colon, and entries that are indented
//! by two spaces. An entry is a term and, after two spaces or on further lines, what it means.

mod completions;
mod manual;

use lexopt::{Arg, Parser, ValueExt};

/// An option that asks about the program, and that all of esh's programs take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    Help,
    Version,
    Manual,
    Completions,
}

impl Question {
    /// Lines that describe these options in a program's help.
    pub const HELP: &str = concat!(
        "  -h, --help       Print this help\n",
        "  -V, --version    Print the version\n",
        "  --manual         Print the manual page, in roff\n",
        "  --completions=bash|zsh|fish\n",
        "                   Print the completions for a shell\n",
    );

    /// The question that `argument` is, if it is one.
    pub fn recognize(argument: &Arg) -> Option<Self> {
        match argument {
            Arg::Short('h') | Arg::Long("help") => Some(Self::Help),
            Arg::Short('V') | Arg::Long("version") => Some(Self::Version),
            Arg::Long("manual") => Some(Self::Manual),
            Arg::Long("completions") => Some(Self::Completions),
            _ => None,
        }
    }

    /// The text to print, for a question that `parser` has just read.
    pub fn answer(self, program: &str, help: &str, parser: &mut Parser) -> Result<String, lexopt::Error> {
        let usage = Usage::parse(program, help);
        Ok(match self {
            Self::Help => help.to_owned(),
            Self::Version => format!("{program} {}\n", env!("CARGO_PKG_VERSION")),
            Self::Manual => usage.manual(),
            Self::Completions => match &*parser.value()?.string()? {
                "bash" => usage.for_bash(),
                "zsh" => usage.for_zsh(),
                "fish" => usage.for_fish(),
                _ => return Err("there are completions for bash, zsh and fish".into()),
            },
        })
    }
}

struct Usage<'a> {
    program: &'a str,
    summary: Vec<&'a str>,
    sections: Vec<(&'a str, Vec<Entry<'a>>)>,
}

struct Entry<'a> {
    term: &'a str,
    meaning: String,
}

impl<'a> Usage<'a> {
    fn parse(program: &'a str, help: &'a str) -> Self {
        let mut usage = Self { program, summary: Vec::new(), sections: Vec::new() };
        for line in help.lines().filter(|line| !line.is_empty()) {
            let text = line.trim();
            match usage.sections.last_mut() {
                _ if text == line && text.ends_with(':') => {
                    usage.sections.push((&text[..text.len() - 1], Vec::new()))
                }
                None => usage.summary.push(text),
                Some((_, entries)) if line.starts_with("   ") => {
                    let Some(last) = entries.last_mut() else { continue };
                    last.meaning = format!("{} {text}", last.meaning).trim_start().to_owned();
                }
                Some((_, entries)) => {
                    let (term, meaning) = text.split_once("  ").unwrap_or((text, ""));
                    entries.push(Entry { term, meaning: meaning.trim().to_owned() });
                }
            }
        }
        usage
    }
}
