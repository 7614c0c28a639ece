//! The command line of `eshc`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use esh_front::unit::EXTENSION;
use esh_ix::Question;
use lexopt::prelude::*;

const C_EXTENSIONS: [&str; 3] = ["c", "o", "a"];

/// What was asked for.
pub enum Command {
    Print(String),
    Compile(Box<Options>),
}

/// What to make.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Product {
    #[default]
    Program,
    Shared,
    Object,
    Bytecode,
}

#[derive(Default)]
pub struct Options {
    pub product: Product,
    pub source: PathBuf,
    pub output: PathBuf,
    pub header: Option<PathBuf>,
    pub listing: Option<PathBuf>,
    pub library_folders: Vec<PathBuf>,
    /// C files and libraries, as `cc` takes them.
    pub c_inputs: Vec<OsString>,
    /// The arguments of a trial run.
    pub trial: Option<Vec<OsString>>,
}

pub fn parse(arguments: impl Iterator<Item = OsString>) -> Result<Command, lexopt::Error> {
    let mut arguments: Vec<_> = arguments.collect();
    let is_trial = arguments.iter().any(|argument| argument == "--trial");
    let divide = arguments.iter().position(|argument| is_trial && argument == "--");
    let trial = divide.map(|position| arguments.split_off(position).split_off(1)).unwrap_or_default();

    let (mut parser, mut options) = (lexopt::Parser::from_args(arguments), Options::default());
    let (mut sources, mut products, mut output) = (Vec::new(), Vec::new(), None);
    while let Some(argument) = parser.next()? {
        match argument {
            _ if let Some(question) = Question::recognize(&argument) => {
                let help = format!(include_str!("help.txt"), questions = Question::HELP);
                return question.answer("eshc", &help, &mut parser).map(Command::Print);
            }
            Short('o') => output = Some(parser.value()?.into()),
            Long("shared") => products.push(Product::Shared),
            Short('c') => products.push(Product::Object),
            Long("bytecode") => products.push(Product::Bytecode),
            Long("header") => options.header = Some(parser.value()?.into()),
            Long("listing") => options.listing = Some(parser.value()?.into()),
            Short('A') => options.library_folders.push(parser.value()?.into()),
            Short(flag @ ('l' | 'L')) => {
                options.c_inputs.extend([format!("-{flag}").into(), parser.value()?])
            }
            Long("trial") => options.trial = Some(trial.clone()),
            Value(file)
                if Path::new(&file)
                    .extension()
                    .is_some_and(|own| C_EXTENSIONS.iter().any(|other| own == *other)) =>
            {
                options.c_inputs.push(Path::new(".").join(file).into());
            }
            Value(file) => sources.push(PathBuf::from(file)),
            _ => return Err(argument.unexpected()),
        }
    }
    products.dedup();
    options.product = match products[..] {
        [] => Product::Program,
        [product] => product,
        _ => return Err("only one of --shared, -c and --bytecode can be given".into()),
    };
    options.source = match <[_; 1]>::try_from(sources) {
        Ok([source]) => source,
        Err(none) if none.is_empty() => return Err("no Scheme file is named".into()),
        Err(_) => {
            return Err("only one Scheme file can be named: it brings the libraries that it imports".into());
        }
    };
    if !options.c_inputs.is_empty() && options.product == Product::Bytecode {
        return Err("C files and libraries cannot go into bytecode".into());
    } else if options.trial.is_some() && options.product != Product::Program {
        return Err("only a program can have a trial run".into());
    }
    options.output = output.unwrap_or_else(|| options.default_output());
    Ok(Command::Compile(Box::new(options)))
}

impl Options {
    /// Bytecode goes beside its source, where `import` finds it. All else goes into the current folder, as with `cc`.
    fn default_output(&self) -> PathBuf {
        match self.product {
            Product::Program if self.source.extension().is_none() => self.named("", ".out"),
            Product::Program => self.named("", ""),
            Product::Shared => self.named("lib", ".so"),
            Product::Object => self.named("", ".o"),
            Product::Bytecode => self.source.with_extension(EXTENSION),
        }
    }

    /// Where the declarations of exported functions go.
    pub fn header_path(&self) -> PathBuf {
        self.header.clone().unwrap_or_else(|| self.output.with_file_name(self.named("", ".h")))
    }

    fn named(&self, prefix: &str, suffix: &str) -> PathBuf {
        OsString::from_iter([prefix.as_ref(), self.source.file_stem().unwrap_or_default(), suffix.as_ref()])
            .into()
    }
}
