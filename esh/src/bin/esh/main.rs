//! The `esh` program. Unlike other hosts, it has the collector's `malloc`, its tools reach into the runtime,
//! and with `--ix` it is also the child process that imports its headers.

mod bindings;
mod disassembler;
mod headers;
mod options;
mod profile;
mod prompt;
mod tools;

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::{env, iter};

use esh::{Context, Error, ErrorKind, IMPORTER_OPTION, Interpreter, Result};
use esh_front::Source;
use options::{Command, Options};
use prompt::Session;

/// Rust's own allocations are not scanned, or the runtime's weak tables would keep everything alive.
#[global_allocator]
static ALLOCATOR: esh_malloc::Unscanned = esh_malloc::Unscanned;

fn main() -> ExitCode {
    // SAFETY: this restores what Rust's start-up changed, so that a closed pipe ends the program quietly.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    let mut arguments = env::args_os().skip(1).peekable();
    if arguments.next_if(|first| first == IMPORTER_OPTION).is_some() {
        return esh_ix::main(arguments);
    }
    let text = match options::parse(arguments) {
        Ok(Command::Print(text)) => text,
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
    let home = script.and_then(Path::parent).map(Path::to_owned).unwrap_or_default();
    let folders = iter::once(home).chain(options.library_folders.iter().cloned());
    let mut builder = Interpreter::builder().for_own_program(folders).unwrap_or_else(|complaint| {
        eprintln!("esh: {complaint}");
        std::process::exit(2)
    });
    if let Some(bytes) = options.heap_limit_bytes {
        builder = builder.heap_limit(bytes);
    }
    if options.collects_malloc {
        builder = builder.collect_malloc();
    }
    builder
        .engine(options.engine)
        .command_line(iter::once(name).chain(options.arguments.iter().cloned()).collect())
        .build()
}

fn run(scheme: &mut Context, options: &Options) -> Result<()> {
    // SAFETY: the interpreter is never dropped, since `finish` does not return.
    scheme.with_thread(|thread| unsafe { options.tools.start(thread) })?;
    scheme.include(&options.headers)?;
    let converses = options.script.is_none() && options.expressions.is_empty();
    if converses || options.tools.debugs {
        return scheme.with_thread(|thread| {
            // SAFETY: as above.
            let session = unsafe { Session::start(thread, options.tools.debugs) };
            match converses {
                true => session.converse(thread),
                false => session.debug(
                    thread,
                    &options.expressions,
                    options.script.as_deref().map(read_script).transpose()?,
                ),
            }
        });
    }
    scheme.with_thread(|thread| {
        options.expressions.iter().try_for_each(|expression| expression.evaluate(thread))
    })?;
    match &options.script {
        Some(path) if path == Path::new("-") => {
            scheme.with_thread(|thread| thread.evaluate(read_script(path)?, true).map(drop))
        }
        Some(path) => scheme.run_file(path),
        None => Ok(()),
    }
}

/// The source in a file, or for `-` on standard input.
fn read_script(path: &Path) -> esh_runtime::Result<Arc<Source>> {
    let mut bytes = Vec::new();
    let (name, path, outcome) = match path.to_str() {
        Some("-") => ("<standard input>".to_owned(), None, io::stdin().read_to_end(&mut bytes)),
        _ => (
            path.display().to_string(),
            Some(path.to_owned()),
            File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)),
        ),
    };
    outcome.map_err(|error| {
        esh_runtime::Error::system(ErrorKind::File, &format!("cannot read {name}"), &error)
    })?;
    Ok(Source::from_bytes(&name, path, bytes)?)
}
