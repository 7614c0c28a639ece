//! The importer proper, which loads libclang into this process.
//!
//! The headers are parsed twice. The first parse settles the include path and lists the files and macros.
//! The second adds a probe and an expansion for each macro, and yields every type and value. bindgen works
//! beside it. Last, `cc` compiles what no library has.

mod agreement;
mod attributes;
mod clang;
mod compile;
mod cxx;
mod declarations;
pub mod externs;
mod fingerprint;
mod identity;
mod inclusions;
pub mod link;
mod macros;
mod origins;
mod packages;
mod platform;
mod probes;
pub mod skip;
mod source;
mod template;
mod types;
mod watch;

use std::path::Path;

use esh_glue::{Contents, Recipe, Source};

use self::clang::{Focus, Unit};
use self::compile::Compiler;
use self::compile::instance::Instance;
use self::declarations::{Declarations, HiddenMacro};
use self::identity::Disguise;
use self::inclusions::Inclusions;
use self::link::{Linker, Wanted};
use self::macros::disputes::Disputes;
use self::probes::Probes;
use self::source::Sources;
use self::watch::Watch;
use crate::job::Job;
use crate::{Error, Import, Request};

/// Imports with neither the cache nor a child process. libclang stays loaded and installs signal handlers,
/// which suits a build script; other programs should use an [`Importer`](crate::Importer).
pub fn import_in_process(request: &Request) -> Result<Import, Error> {
    run(Job { is_ahead_of_time: true, ..Job::new(request)? })
}

pub fn run(mut job: Job) -> Result<Import, Error> {
    let libclang = clang::load()?;
    let mut watch = Watch::start();
    watch.add(libclang);

    let searches_for_libraries = job.links.is_empty() && job.packages.is_empty();
    let links_given = add_packages(&mut job, &mut watch)?;
    let (sources, survey) = survey_in_either_language(&mut job, &mut watch)?;
    let (given, suggested) = job.links.split_at(links_given);
    let mut archives = Vec::new();
    let mut link = |declared: Wanted, watch: &mut Watch| {
        let mut linker = Linker::new(&job.library_folders, watch);
        let mut libraries = match searches_for_libraries {
            true => linker.search(declared, &job.headers, suggested),
            false => linker.link(given)?,
        };
        for path in libraries.clone().iter().filter(|library| esh_glue::is_archive(library)) {
            match link::archive::declaration(path, watch) {
                Ok(archive) => archives.push(archive),
                // The rest of the header is still of use, and naming the library shows what is wrong with it.
                Err(_) if searches_for_libraries => libraries.retain(|library| library != path),
                Err(error) => return Err(error),
            }
        }
        Ok(libraries)
    };
    let mut contents = if job.is_cxx() {
        cxx::read(&job, &sources, survey, link, &mut watch)?
    } else {
        let (mut contents, hidden_macros) = read(&job, &sources, &survey, &mut watch)?;
        contents.libraries = link(link::wanted(&contents), &mut watch)?;
        stand_in_for_missing_functions(&mut contents, hidden_macros);
        contents
    };
    contents.declarations.extend(archives);
    contents.files.iter_mut().for_each(|file| *file = sources.tidy(file));
    contents.recipe = Recipe { sources: job.sources().collect(), flags: job.flags.clone() };
    // The temporary files must be gone before the inputs are stamped.
    drop(sources);
    let (inputs, is_settled) = watch.finish();
    Ok(Import { glue: contents.into_bytes(), inputs, is_settled })
}

/// A function wins over a macro of its name, unless the header's libraries turn out to lack it.
fn stand_in_for_missing_functions(contents: &mut Contents, hidden_macros: Vec<HiddenMacro>) {
    if !hidden_macros.is_empty() && !contents.libraries.is_empty() {
        let defined = link::definitions(&contents.libraries);
        let needed = hidden_macros.into_iter().filter(|hidden| !defined.contains(hidden.symbol.as_bytes()));
        contents.declarations.extend(needed.map(|hidden| hidden.declaration));
    }
}

/// Gives `work` the C file that includes a job's headers, and the flags that clang reads it with.
pub fn with_translation_unit<T>(mut job: Job, work: impl FnOnce(&str, &[String]) -> T) -> Result<T, Error> {
    clang::load()?;
    let mut watch = Watch::start();
    add_packages(&mut job, &mut watch)?;
    let (sources, _) = survey(&mut job, &mut watch)?;
    Ok(work(&sources.includes()?, &sources.flags(&job)))
}

/// Adds the flags of the job's packages, and says how many of its links it then has to load. Those of
/// earlier includes come after them, and are only suggestions.
fn add_packages(job: &mut Job, watch: &mut Watch) -> Result<usize, Error> {
    for package in job.packages.clone() {
        job.add_flags(&packages::flags(&package, watch)?, Path::new(""))?;
    }
    let links_given = job.links.len();
    job.links.append(&mut job.earlier_links);
    for package in job.earlier_packages.clone() {
        job.add_flags(&packages::flags(&package, watch)?, Path::new(""))?;
    }
    Ok(links_given)
}

/// Headers that are named as C++, or that compile only as C++, are C++.
fn survey_in_either_language(job: &mut Job, watch: &mut Watch) -> Result<(Sources, Unit), Error> {
    let mut as_cxx = cxx::translated(job.clone());
    if !job.is_cxx() && !cxx::is_suggested_by(job) {
        let error = match survey(job, watch) {
            Err(error @ Error::DoesNotCompile(_)) if job.text.is_none() && job.earlier.is_empty() => error,
            outcome => return outcome,
        };
        return survey(&mut as_cxx, watch).map_err(|_| error).inspect(|_| *job = as_cxx);
    }
    *job = as_cxx;
    survey(job, watch)
}

/// Parses the headers for their directives. While one is missing and a package or the compiler provides it, the
/// flags for that join the job.
fn survey(job: &mut Job, watch: &mut Watch) -> Result<(Sources, Unit), Error> {
    loop {
        let (sources, unit) = parse_as_cc(job, watch)?;
        let diagnostics = unit.diagnostics();
        let missing = diagnostics.iter().find_map(source::missing_header);
        let package = missing
            .and_then(|header| packages::providing(header, watch))
            .filter(|package| !job.packages.contains(package));
        if let Some(package) = package {
            job.add_flags(&packages::flags(&package, watch)?, Path::new(""))?;
            job.packages.push(package);
        } else if let Some(flags) = missing.and_then(|header| compile::cc::flags_for(header, watch))
            && !job.flags.windows(flags.len()).any(|known| known == flags)
        {
            job.flags.extend(flags);
        } else if let Some(position) = superseded_text(job, &sources, &diagnostics) {
            job.earlier.remove(position);
        } else {
            return match source::check(&diagnostics) {
                Err(Error::DoesNotCompile(messages)) => Err(Error::DoesNotCompile(sources.tidy(&messages))),
                outcome => outcome.map(|()| (sources, unit)),
            };
        }
    }
}

/// Parses the headers, of which those that test for the compiler see `cc`. They see clang only if what they then say
/// is beyond it.
fn parse_as_cc(job: &Job, watch: &mut Watch) -> Result<(Sources, Unit), Error> {
    let focus = if job.is_cxx() { Focus::Reparsing } else { Focus::Preprocessor };
    let parse =
        |sources: &Sources| Unit::parse(source::PATH, &sources.includes()?, &sources.flags(job), focus);
    let compiles = |unit: &Unit| source::check(&unit.diagnostics()).is_ok();
    let mut sources = Sources::new(job)?;
    let (as_clang, mut as_cc) = (parse(&sources)?, None);
    while sources.disguise.extend(as_cc.as_ref().unwrap_or(&as_clang), watch).map_err(source::unwritable)? {
        as_cc = Some(parse(&sources)?);
    }
    match as_cc {
        Some(unit) if compiles(&unit) || !compiles(&as_clang) => return Ok((sources, unit)),
        Some(_) => sources.disguise = Disguise::dropped(),
        None => {}
    }
    Ok((sources, as_clang))
}

/// The position of an earlier text that has to go: one that defines a name which a later one defines again, as
/// happens at a prompt, or one that relied on such a text.
fn superseded_text(job: &Job, sources: &Sources, diagnostics: &[clang::Diagnostic]) -> Option<usize> {
    let error = diagnostics.iter().find(|diagnostic| diagnostic.is_error)?;
    let places = [error.notes.last().filter(|_| source::is_redefinition(error)), error.location.as_ref()];
    let mut positions = places.into_iter().flatten().filter_map(|place| sources.position(&place.file));
    positions.find(|&position| matches!(job.earlier.get(position), Some(Source::Text(_))))
}

/// All that the job's own sources declare and define, and the macros that lost their names to functions.
fn read(
    job: &Job,
    sources: &Sources,
    survey: &Unit,
    watch: &mut Watch,
) -> Result<(Contents, Vec<HiddenMacro>), Error> {
    let (includes, flags) = (sources.includes()?, sources.flags(job));
    let requested = job.instances.iter().map(|text| Instance::parse(text)).collect::<Result<Vec<_>, _>>()?;
    let bindgen = externs::Run::start(includes.clone(), flags.clone())?;

    let cursors = survey.cursors();
    let inclusions = Inclusions::collect(&cursors);
    inclusions.watch(job, watch);
    let own_files = inclusions.own_files(job);
    let wanted: Vec<_> = requested.iter().map(|instance| instance.name.as_str()).collect();
    let compiler = Compiler { sources, includes: &includes, flags: &job.flags };
    let macros_of_cc = sources.disguise.is_doubtful.then(|| compiler.macros(watch)).flatten();
    let disputes = macros_of_cc.as_ref().map(|lines| Disputes::find(&cursors, lines)).unwrap_or_default();
    let macros = macros::collect_settled(&cursors, &own_files, &wanted, &disputes);
    let variables = declarations::static_constants(&cursors, &own_files);
    // A macro that takes no arguments can be compiled ahead, if it turns out to need that.
    let constant_calls = macros
        .iter()
        .filter(|definition| definition.takes_nothing() && !wanted.contains(&definition.name.as_str()));
    let constant_calls: Vec<_> = constant_calls
        .map(|definition| Instance { name: definition.name.clone(), types: Vec::new() })
        .collect();
    let instances: Vec<_> = requested.iter().chain(&constant_calls).collect();

    // What is compiled may be beyond clang as `cc` defines it, so its type comes from clang's own definition.
    let mut text = includes.clone();
    text.extend(instances.iter().enumerate().map(|(number, instance)| instance.probe(number)));
    text.extend([
        disputes.directives(),
        probes::generate(&macros, &variables),
        macros::expansions::generate(&macros),
    ]);
    let probed = Unit::parse(source::PATH, &text, &flags, Focus::Code);
    let externs = bindgen.finish();
    let probed = probed?;
    let (cursors, diagnostics) = (probed.cursors(), probed.diagnostics());
    source::check(diagnostics.iter().filter(|diagnostic| diagnostic.is_fatal))?;

    let probes = Probes::new(&cursors, &diagnostics);
    let constants = variables.iter().map(String::as_str).zip(macros.len()..).collect();
    let mut declarations = Declarations::new(
        &cursors,
        externs?,
        &own_files,
        &inclusions.imported_files(job),
        &probes,
        &constants,
    );
    let hidden_macros =
        declarations.add_macros(&probes, &macros, &macros::expansions::collect(&cursors, &probes), &disputes);
    for (number, instance) in instances.iter().enumerate() {
        declarations
            .add_instance(&probes, number, instance)
            .or_else(|error| if number < requested.len() { Err(error) } else { Ok(()) })?;
    }
    let (mut contents, mut wrappers) = declarations.finish();
    if sources.disguise.is_doubtful {
        agreement::check(&compiler, &cursors, &mut contents, watch)?;
    }
    wrappers.build(&compiler, &mut contents, &wanted, watch)?;
    // What is compiled on demand is imported anew for each use.
    if !job.is_on_demand() {
        wrappers.build_statics(&compiler, &mut contents, watch);
    }
    Ok((contents, hidden_macros))
}
