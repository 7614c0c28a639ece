//! The `eshc` program, which is also the runtime of the programs that it makes.

mod header;
mod libc_headers;
mod link;
mod options;
#[path = "../shared/mod.rs"]
mod shared;

use std::collections::HashSet;
use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{self, ExitCode};
use std::{env, fs, io, iter};

use esh::compiled::{C_CODE, Program, TRIAL_VARIABLE};
use esh::{Context, Error, IMPORTER_OPTION, Result};
use esh_front::unit::{Compiled, Order, Packing, Unit};
use esh_native::{Precompiled, compile_ahead};
use esh_runtime::c::Kind;
use esh_runtime::system_reason;
use libc_headers::LibcHeaders;
use options::{Command, Options, Product};
use shared::start;

/// How a listing says that it may be replaced.
const LISTING_START: &str = "Listing of ";

fn main() -> ExitCode {
    start::restore_signals();
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    if arguments == [IMPORTER_OPTION, esh_ix::WORKER_OPTION] {
        return esh_ix::main(arguments.into_iter().skip(1));
    } else if let Some(header) = link::own_program() {
        // SAFETY: that is where this copy was given its program.
        run(unsafe { Program::at(header) }.unwrap_or_else(|error| esh::finish(Err(error))));
    }
    match options::parse(arguments.into_iter()).unwrap_or_else(|mistake| start::refuse(mistake)) {
        Command::Print(text) => start::print(&text),
        Command::Compile(options) => {
            let home = options.source.parent().map(Path::to_owned).unwrap_or_default();
            let folders = iter::once(home).chain(options.library_folders.iter().cloned());
            start::run(start::builder(folders), |scheme| compile(scheme, &options))
        }
    }
}

/// Runs the program that this is a copy for.
fn run(program: &Program) -> ! {
    let words = env::args_os().map(|word| {
        word.into_string().map_err(|word| Error::new(format!("an argument is not UTF-8: {}", word.display())))
    });
    let command_line = words.collect::<Result<_>>().unwrap_or_else(|error| esh::finish(Err(error)));
    let builder = start::builder(iter::once(program.folder().to_owned())).command_line(command_line);
    start::run(builder, |scheme| program.run(scheme))
}

fn compile(scheme: &mut Context, options: &Options) -> Result<()> {
    let Options { product, source, output, listing, c_inputs, .. } = options;
    let failure =
        |error: io::Error| Error::new(format!("cannot make {}: {}", output.display(), system_reason(&error)));
    let has_c_files = c_inputs.iter().any(|input| Path::new(input).is_file());
    let c_code = (has_c_files || *product == Product::Program && !c_inputs.is_empty())
        .then(|| link::library_of(c_inputs));
    let c_code = c_code.transpose().map_err(failure)?;
    c_code.iter().try_for_each(|library| Program::load_c_code(library))?;

    let packing = if *product == Product::Bytecode { Packing::Headers } else { Packing::Everything };
    let Compiled { unit, listing: text, passed_over } = scheme.with_thread(|thread| {
        thread.compile_file(
            source,
            Order { packing, is_listed: listing.is_some(), top_level: Some(thread.top_level().0) },
        )
    })?;
    unit.deferral()
        .inspect(|reason| eprintln!("eshc: {} is carried as source, since {reason}", source.display()));
    passed_over.iter().for_each(|error| eprintln!("eshc: passed over {error}"));
    check_exports(scheme, &unit)?;
    let has_header = options.header.is_some()
        || !unit.exports().is_empty() && matches!(product, Product::Shared | Product::Object);
    let mut header = has_header.then(|| options.header_path());
    // The user's own header of that name is likely the one that the Scheme code implements.
    header.take_if(|path| options.header.is_none() && header::is_foreign(path)).inspect(|path| {
        eprintln!(
            "eshc: {} is not replaced, since eshc did not write it; --header names another file",
            path.display()
        );
    });
    if let Some(path) = [Some(output), listing.as_ref(), header.as_ref()]
        .into_iter()
        .flatten()
        .find(|path| is_input(path, options))
    {
        return Err(Error::new(format!("{} is an input, and would be overwritten", path.display())));
    }
    // What is imported or included, however deeply, is text. Only what `eshc` wrote itself is sure to be neither.
    let sources = [
        Some(output).filter(|path| text_at(path).is_some()),
        listing.as_ref().filter(|path| text_at(path).is_some_and(|old| !old.starts_with(LISTING_START))),
        header.as_ref().filter(|path| header::is_foreign(path)),
    ];
    if let Some(path) = sources.into_iter().flatten().next() {
        let path = path.display();
        return Err(Error::new(format!("{path} is text that eshc did not write, and would be overwritten")));
    }

    let native = if *product == Product::Bytecode { Precompiled::default() } else { native_code(&unit)? };
    let bytes = match product {
        Product::Bytecode => Ok(unit.bytes().to_vec()),
        Product::Object => link::joined_object(&unit, &native, c_inputs),
        Product::Shared => link::shared(&unit, &native, c_inputs),
        Product::Program => {
            let unit = unit.carrying(&Vec::from_iter(c_code.map(|library| (C_CODE, library))));
            let extras = options
                .trial
                .as_ref()
                .map_or(Ok(Vec::new()), |arguments| trial(&unit, &native, output, arguments));
            extras.and_then(|extras| link::program(&unit.carrying(&extras), &native))
        }
    };
    write(output, &bytes.map_err(failure)?, matches!(product, Product::Program | Product::Shared))?;
    listing.iter().try_for_each(|path| write(path, text.as_bytes(), false))?;
    header.iter().try_for_each(|path| {
        let libc = scheme.with_thread(|thread| Ok(LibcHeaders::read(thread.runtime().glues())))?;
        write(path, header::text(unit.exports(), &libc, source, path).as_bytes(), false)
    })
}

/// The unit is loaded as it will be where it runs: by an interpreter that has none of its libraries.
fn native_code(unit: &Unit) -> Result<Precompiled> {
    start::builder(iter::empty()).build().with_thread(|thread| {
        let forms = thread.link_unit(unit)?;
        Ok(compile_ahead(thread, &forms))
    })
}

/// A declaration that would fail when the object is loaded fails now, before it is put into a header.
fn check_exports(scheme: &mut Context, unit: &Unit) -> Result<()> {
    let mut names = HashSet::new();
    if let Some(again) = unit.exports().iter().find(|export| !names.insert(&export.name)) {
        return Err(Error::new(format!("two files export {} to C", again.name)));
    }
    scheme.with_thread(|thread| {
        unit.exports().iter().try_for_each(|export| {
            let text = thread.string(&export.ty)?.value();
            let ty = thread
                .c_type(text)
                .map_err(|error| error.within(&format!("define-c-export of {}", export.name)))?;
            match ty.kind {
                Kind::Function(function) => function.plan().map(drop),
                _ => Err(esh_runtime::Error::wrong_type("the declaration of a function", text)),
            }
        })
    })
}

fn is_input(path: &Path, options: &Options) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|status| (status.dev(), status.ino()));
    let mut inputs = options.c_inputs.iter().map(Path::new).chain([&*options.source]);
    identity(path).is_some_and(|own| inputs.any(|input| identity(input) == Some(own)))
}

/// The content of the regular file at `path`, unless that is empty or binary.
fn text_at(path: &Path) -> Option<String> {
    let bytes = path.is_file().then(|| fs::read(path).ok())??;
    (!bytes.is_empty() && !bytes.contains(&0)).then(|| String::from_utf8_lossy(&bytes).into_owned())
}

fn write(path: &Path, bytes: &[u8], is_executable: bool) -> Result<()> {
    esh_ix::replace_file(path, bytes, is_executable)
        .map_err(|error| Error::new(format!("cannot write {}: {}", path.display(), system_reason(&error))))
}

/// Runs the program from where it is to be, and gives the glue that it had compiled, by key.
fn trial(
    unit: &Unit,
    native: &Precompiled,
    output: &Path,
    arguments: &[OsString],
) -> io::Result<Vec<(u64, Vec<u8>)>> {
    let records = tempfile::tempdir()?;
    let program = tempfile::NamedTempFile::new_in(output.with_file_name("."))?.into_temp_path();
    esh_ix::replace_file(&program, &link::program(unit, native)?, true)?;
    let status =
        process::Command::new(&program).args(arguments).env(TRIAL_VARIABLE, records.path()).status()?;
    if !status.success() {
        return Err(io::Error::other(format!("its trial run ended with {status}")));
    }
    let record = |entry: io::Result<fs::DirEntry>| {
        let entry = entry?;
        Ok((entry.file_name().to_string_lossy().parse().map_err(io::Error::other)?, fs::read(entry.path())?))
    };
    fs::read_dir(&records)?.map(record).collect()
}
