//! The command line of `esh`.

use std::ffi::OsString;
use std::num::NonZeroU64;
use std::path::PathBuf;

use esh::{Engine, HeaderRequest};
use esh_ix::RequestOption;
use lexopt::prelude::*;

pub fn help() -> String {
    format!(include_str!("help.txt"), import_options = RequestOption::HELP)
}

/// What was asked for.
pub enum Command {
    Help,
    Version,
    Run(Box<Options>),
}

#[derive(Default)]
pub struct Options {
    pub engine: Engine,
    pub headers: HeaderRequest,
    pub library_folders: Vec<PathBuf>,
    pub expressions: Vec<Expression>,
    /// A file, or `-` for standard input.
    pub script: Option<PathBuf>,
    pub arguments: Vec<String>,
    pub stress: Option<NonZeroU64>,
    pub verifies_heap: bool,
    pub heap_limit_bytes: Option<usize>,
    pub collects_malloc: bool,
}

/// The forms of one `-e` or `-p`.
pub struct Expression {
    pub text: String,
    pub is_printed: bool,
}

pub fn parse(arguments: impl Iterator<Item = OsString>) -> Result<Command, lexopt::Error> {
    let mut parser = lexopt::Parser::from_args(arguments);
    let mut options = Options { stress: stress()?, ..Options::default() };
    options.verifies_heap = is_switched_on("ESH_GC_VERIFY");
    options.collects_malloc = is_switched_on("ESH_COLLECT_MALLOC");
    while let Some(argument) = parser.next()? {
        if let Some(option) = RequestOption::recognize(&argument) {
            options.headers.take(option, &mut parser)?;
            continue;
        }
        match argument {
            Short('h') | Long("help") => return Ok(Command::Help),
            Short('V') | Long("version") => return Ok(Command::Version),
            Short(flag @ ('e' | 'p')) => options
                .expressions
                .push(Expression { text: parser.value()?.string()?, is_printed: flag == 'p' }),
            Short('i') => options.headers.headers.push(parser.value()?.string()?),
            Short('A') => options.library_folders.push(parser.value()?.into()),
            Long("engine") => options.engine = parser.value()?.parse_with(engine)?,
            Long("heap-limit") => options.heap_limit_bytes = Some(parser.value()?.parse_with(megabytes)?),
            Long("collect-malloc") => options.collects_malloc = true,
            Value(first) => {
                // After `-e` or `-p` there is no script, and every word is an argument.
                let mut words = [first].into_iter().chain(parser.raw_args()?);
                options.script =
                    options.expressions.is_empty().then(|| words.next()).flatten().map(PathBuf::from);
                options.arguments = words.map(ValueExt::string).collect::<Result<_, _>>()?;
            }
            _ => return Err(argument.unexpected()),
        }
    }
    if options.headers.headers.is_empty() && options.headers != HeaderRequest::default() {
        return Err("-l, -L, -I, -D and --pkg go with -i HEADER".into());
    }
    Ok(Command::Run(Box::new(options)))
}

fn engine(name: &str) -> Result<Engine, &'static str> {
    match name {
        "auto" => Ok(Engine::Auto),
        "interp" => Ok(Engine::Interpreter),
        "native" => Ok(Engine::Native),
        _ => Err("the engines are auto, interp and native"),
    }
}

fn megabytes(text: &str) -> Result<usize, &'static str> {
    let bytes = text.parse::<usize>().ok().and_then(|count| count.checked_mul(1 << 20));
    bytes.filter(|&bytes| bytes > 0).ok_or("the limit is a whole number of megabytes, at least 1")
}

fn is_switched_on(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| value == "1")
}

fn stress() -> Result<Option<NonZeroU64>, lexopt::Error> {
    let Some(text) = std::env::var_os("ESH_GC_STRESS").filter(|text| !text.is_empty()) else {
        return Ok(None);
    };
    text.parse()
        .map(NonZeroU64::new)
        .map_err(|_| "ESH_GC_STRESS must be a whole number of allocations".into())
}
