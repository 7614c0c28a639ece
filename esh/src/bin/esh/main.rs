//! The `esh` program. It is a host like any other, but for two things: its `malloc` is the collector's,
//! and with `--ix` it is also the child process that imports its headers.

mod options;
mod prompt;

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, iter};

use esh::{Context, Error, Importer, Interpreter, Result};
use options::{Command, Options};
use prompt::Console;

/// Rust's own allocations are not scanned, or the runtime's weak tables would keep everything alive.
#[global_allocator]
static ALLOCATOR: esh_malloc::Unscanned = esh_malloc::Unscanned;

const IMPORTER_OPTION: &str = "--ix";

fn main() -> ExitCode {
    // SAFETY: this restores what Rust's start-up changed, so that a closed pipe ends the program quietly.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    let mut arguments = env::args_os().skip(1).peekable();
    if arguments.next_if(|first| first == IMPORTER_OPTION).is_some() {
        return esh_ix::main(arguments);
    }
    let text = match options::parse(arguments) {
        Ok(Command::Help) => options::help(),
        Ok(Command::Version) => format!("esh {}\n", env!("CARGO_PKG_VERSION")),
        Ok(Command::Run(options)) => {
            let mut scheme = interpreter(&options);
            let outcome = run(&mut scheme, &options);
            esh::finish(scheme.report_unjoined_threads().and(outcome))
        }
        Err(error) => {
            eprintln!("esh: {error}\nTry 'esh --help'.");
            return ExitCode::from(2);
        }
    };
    esh::finish(io::stdout().write_all(text.as_bytes()).map_err(Error::new))
}

fn interpreter(options: &Options) -> Interpreter {
    let script = options.script.as_deref();
    let name = script.map_or("esh".into(), |script| script.to_string_lossy().into_owned());
    // A program may change its folder before it imports, so the path is fixed now.
    let home = script.and_then(Path::parent).map(Path::to_owned).unwrap_or_default();
    let from_environment = env::var_os("ESH_PATH").unwrap_or_default();
    let from_environment =
        env::split_paths(&from_environment).filter(|folder| !folder.as_os_str().is_empty());
    let folders = iter::once(home).chain(options.library_folders.iter().cloned()).chain(from_environment);
    let current = env::current_dir().unwrap_or_default();
    let mut builder =
        folders.fold(Interpreter::builder(), |builder, folder| builder.library_folder(current.join(folder)));
    if let Some(allocations) = options.stress {
        builder = builder.collector_stress(allocations);
    }
    if let Some(bytes) = options.heap_limit_bytes {
        builder = builder.heap_limit(bytes);
    }
    if options.verifies_heap {
        builder = builder.verify_heap();
    }
    if options.collects_malloc {
        builder = builder.collect_malloc();
    }
    builder
        .own_process()
        .allow_all()
        .importer(Importer::new(PathBuf::from("/proc/self/exe"), vec![IMPORTER_OPTION.into()]))
        .engine(options.engine)
        .command_line(iter::once(name).chain(options.arguments.iter().cloned()).collect())
        .build()
}

fn run(scheme: &mut Context, options: &Options) -> Result<()> {
    let console = Console::new(scheme)?;
    scheme.include(&options.headers)?;
    for expression in &options.expressions {
        let result = scheme.eval_named("<command line>", &expression.text)?;
        if expression.is_printed {
            console.print(scheme, &result, Context::display)?;
        }
    }
    match &options.script {
        Some(path) if path == Path::new("-") => {
            let mut bytes = Vec::new();
            io::stdin()
                .read_to_end(&mut bytes)
                .map_err(|error| Error::new(format!("cannot read standard input: {error}")))?;
            scheme.run_bytes("<standard input>", bytes)
        }
        Some(path) => scheme.run_file(path),
        None if options.expressions.is_empty() => console.converse(scheme),
        None => Ok(()),
    }
}
