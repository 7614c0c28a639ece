//! The command line of `esh`.

use std::ffi::OsString;
use std::path::PathBuf;

use esh::{Engine, HeaderRequest};
use esh_front::Source;
use esh_ix::{Question, RequestOption};
use esh_runtime::primitives::port::write_to_standard_output;
use esh_runtime::printer::Style;
use esh_runtime::threads::blocking;
use esh_runtime::{Error, ErrorKind, Thread};
use lexopt::prelude::*;

use crate::tools::{Tool, Tools};

fn help() -> String {
    format!(include_str!("help.txt"), questions = Question::HELP, import_options = RequestOption::HELP)
}

/// What was asked for.
pub enum Command {
    Print(String),
    Run(Box<Options>),
}

#[derive(Default)]
pub struct Options {
    pub engine: Engine,
    pub tools: Tools,
    pub headers: HeaderRequest,
    pub library_folders: Vec<PathBuf>,
    pub expressions: Vec<Expression>,
    /// A file, or `-` for standard input.
    pub script: Option<PathBuf>,
    pub arguments: Vec<String>,
    pub heap_limit_bytes: Option<usize>,
    pub collects_malloc: bool,
}

/// The forms of one `-e` or `-p`.
pub struct Expression {
    pub text: String,
    pub is_printed: bool,
}

impl Expression {
    pub fn evaluate(&self, thread: &mut Thread) -> esh_runtime::Result<()> {
        let result = thread.evaluate(Source::new("<command line>", None, &self.text), false)?;
        for &value in result
            .spread()
            .iter()
            .filter(|&&value| self.is_printed && value != esh_runtime::Value::UNSPECIFIED)
        {
            let line = thread.shown(value, Style::Display)? + "\n";
            blocking(|| write_to_standard_output(&line))
                .map_err(|error| Error::system(ErrorKind::System, "stdout", &error))?;
        }
        Ok(())
    }
}

pub fn parse(arguments: impl Iterator<Item = OsString>) -> Result<Command, lexopt::Error> {
    let mut parser = lexopt::Parser::from_args(arguments);
    let mut options = Options::default();
    while let Some(argument) = parser.next()? {
        if let Some(option) = RequestOption::recognize(&argument) {
            options.headers.take(option, &mut parser)?;
            continue;
        }
        match argument {
            _ if let Some(question) = Question::recognize(&argument) => {
                return question.answer("esh", &help(), &mut parser).map(Command::Print);
            }
            _ if let Some(tool) = Tool::recognize(&argument) => options.tools.take(tool, &mut parser)?,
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
