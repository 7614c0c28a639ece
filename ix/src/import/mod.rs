//! The importer proper, which loads libclang into this process.
//!
//! The headers are parsed twice. The first parse settles the include path and lists the files and macros.
//! The second adds a probe for each macro, and yields every type and value. bindgen works beside it.

mod attributes;
mod clang;
mod declarations;
mod externs;
mod fingerprint;
mod inclusions;
mod link;
mod macros;
mod packages;
mod platform;
mod probes;
mod skip;
mod source;
mod types;
mod watch;

use std::path::Path;

use self::clang::{Focus, Unit};
use self::declarations::Declarations;
use self::inclusions::Inclusions;
use self::link::Linker;
use self::probes::Probes;
use self::watch::Watch;
use crate::job::Job;
use crate::{Error, Import, Request};

/// Imports with neither the cache nor a child process. libclang stays loaded and installs signal handlers,
/// which suits a build script; other programs should use an [`Importer`](crate::Importer).
pub fn import_in_process(request: &Request) -> Result<Import, Error> {
    run(Job::new(request)?)
}

pub fn run(mut job: Job) -> Result<Import, Error> {
    let libclang = clang::load()?;
    let mut watch = Watch::start();
    watch.add(libclang);

    let searches_for_libraries = job.links.is_empty() && job.packages.is_empty();
    for package in job.packages.clone() {
        job.add_flags(&packages::flags(&package, &mut watch)?, Path::new(""))?;
    }
    let links_given = job.links.len();
    let survey = survey(&mut job, &mut watch)?;
    let (includes, flags) = (source::includes(&job)?, source::flags(&job));
    let bindgen = externs::Run::start(includes.clone(), flags.clone())?;

    let cursors = survey.cursors();
    let inclusions = Inclusions::collect(&cursors);
    inclusions.watch(&job, &mut watch);
    let own_files = inclusions.own_files(&job);
    let macros = macros::collect(&cursors, &own_files);
    let variables = declarations::static_constants(&cursors, &own_files);

    let probed =
        Unit::parse(source::PATH, &(includes + &probes::generate(&macros, &variables)), &flags, Focus::Code);
    let externs = bindgen.finish();
    let probed = probed?;
    let (cursors, diagnostics) = (probed.cursors(), probed.diagnostics());
    source::check(diagnostics.iter().filter(|diagnostic| diagnostic.is_fatal))?;
    let mut declarations = Declarations::new(&cursors, externs?, &own_files);
    declarations.add_probed(&Probes::new(&cursors, &diagnostics), &macros, &variables);
    let mut contents = declarations.finish();

    let (given, suggested) = job.links.split_at(links_given);
    let mut linker = Linker::new(&job.library_folders, &mut watch);
    contents.libraries =
        if searches_for_libraries { linker.search(&contents, suggested) } else { linker.link(given)? };
    let (inputs, is_settled) = watch.finish();
    Ok(Import { glue: contents.into_bytes(), inputs, is_settled })
}

/// Parses the headers for their directives. While one is missing and a package provides it, that package's
/// flags join the job.
fn survey(job: &mut Job, watch: &mut Watch) -> Result<Unit, Error> {
    loop {
        let unit =
            Unit::parse(source::PATH, &source::includes(job)?, &source::flags(job), Focus::Preprocessor)?;
        let diagnostics = unit.diagnostics();
        let package = (diagnostics.iter().find_map(source::missing_header))
            .and_then(|header| packages::providing(header, watch))
            .filter(|package| !job.packages.contains(package));
        let Some(package) = package else {
            return source::check(&diagnostics).map(|()| unit);
        };
        job.add_flags(&packages::flags(&package, watch)?, Path::new(""))?;
        job.packages.push(package);
    }
}
