//! Has the C++ compiler build the thunks. One that does not compile is left out, and spoils no other.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::{fs, io};

use esh_glue::cxx::{CONNECT, Fault, Thunk};

use super::needs;
use super::sharing::{Edition, Shared, Symbols, Unshared};
use crate::Error;
use crate::import::compile::cc::{self, Failure, LINKING};
use crate::import::source::{Sources, scratch_folder};
use crate::import::template::{fill, shield};
use crate::import::watch::Watch;
use crate::job::Job;

pub const COMPILER: &str = "c++";
const PRELUDE: &str = include_str!("prelude.hpp");
const THUNK: &str = include_str!("thunk.cpp");
/// How the name of a thunk's imaginary file starts.
const FILE_MARK: &str = "<thunk ";

/// How often to compile, each time without the thunks that failed. The compiler reports a template's failure only
/// for its first user.
const ATTEMPTS: usize = 12;

/// A section for each function shows which symbols each thunk needs.
const OPTIONS: [&str; 8] = [
    "-fPIC",
    "-falign-functions=32",
    "-w",
    "-pipe",
    "-ffunction-sections",
    "-fdata-sections",
    "-fvisibility-inlines-hidden",
    "-fno-semantic-interposition",
];

#[derive(Default)]
pub struct Built {
    pub library: Vec<u8>,
    /// The thunks that cannot simply be called.
    pub faults: Vec<(Thunk, Fault)>,
    /// Whether loading it again would give a second copy of a variable that its own sources define.
    pub has_unshared_state: bool,
}

#[derive(Clone, Default)]
pub struct Thunks {
    texts: BTreeMap<Thunk, String>,
    /// The classes that have `what` and are not standard exceptions.
    pub exceptions: Vec<String>,
    /// Whether a subclass has to call a private function.
    pub ignores_access: bool,
}

impl Thunks {
    pub fn count(&self) -> usize {
        self.texts.len()
    }

    pub fn add(&mut self, result: &str, parameters: &str, body: &str) -> Thunk {
        let thunk = Thunk(self.texts.len() as u32);
        let values =
            [("result", result), ("symbol", &thunk.symbol()), ("parameters", parameters), ("body", body)];
        self.texts.insert(thunk, fill(THUNK, &values));
        thunk
    }

    /// A thunk that takes four words, and gives nothing.
    pub fn add_plain(&mut self, body: &str) -> Thunk {
        self.add("void", "void *__ix_0, void *__ix_1, void *__ix_2, void *__ix_3", body)
    }

    /// Puts a definition before `thunk`, for it and later ones.
    pub fn prepend(&mut self, thunk: Thunk, definition: &str) {
        self.texts.entry(thunk).or_default().insert_str(0, definition);
    }

    pub fn build(
        &self,
        job: &Job,
        sources: &Sources,
        shared: &Shared,
        libraries: &[String],
        watch: &mut Watch,
    ) -> Result<Built, Error> {
        if self.texts.is_empty() {
            return Ok(Built::default());
        }
        let mut faults = BTreeMap::new();
        let mut outcome = Ok(Built::default());
        for edition in &shared.editions {
            faults.clear();
            outcome = self.clone().compile(job, sources, edition, &shared.symbols, libraries, &mut faults);
            if !matches!(outcome, Err(Failure::Refused(_))) {
                break;
            }
        }
        let reason = match outcome.inspect_err(|failure| failure.note(COMPILER, watch)) {
            Ok(built) => return Ok(built),
            Err(Failure::Refused(messages)) if job.text.is_some() && !job.is_on_demand() => {
                return Err(Error::DoesNotCompile(first_error(&sources.tidy(&messages))));
            }
            Err(Failure::Refused(messages)) => refusal(&first_error(&sources.tidy(&messages))),
            Err(Failure::CannotRun(error)) => {
                format!("it needs a C++ compiler, and {COMPILER} cannot run: {error}")
            }
        };
        for &thunk in self.texts.keys() {
            faults.entry(thunk).or_insert_with(|| Fault::Refused(reason.clone()));
        }
        Ok(Built { faults: faults.into_iter().collect(), ..Built::default() })
    }

    fn compile(
        mut self,
        job: &Job,
        sources: &Sources,
        edition: &Edition,
        symbols: &Symbols,
        libraries: &[String],
        faults: &mut BTreeMap<Thunk, Fault>,
    ) -> Result<Built, Failure> {
        let folder = scratch_folder()?;
        let [source, object, library] =
            ["thunks.cpp", "thunks.o", "thunks.so"].map(|name| folder.path().join(name));
        let handlers = self
            .exceptions
            .iter()
            .map(|class| format!("catch ({class} &exception) {{ report_what(exception); }} "));
        let prelude =
            fill(&shield(PRELUDE), &[("connect", CONNECT), ("handlers", &handlers.collect::<String>())]);
        let head = edition.install()?.to_owned() + &prelude;
        // The user's own code is worth more time than a header's many small functions.
        let level = if job.text.is_some() && !job.is_on_demand() { "-O2" } else { "-O1" };
        let mut flags: Vec<&str> =
            [level].into_iter().chain(OPTIONS).chain(job.flags.iter().map(String::as_str)).collect();
        flags.extend(self.ignores_access.then_some("-fno-access-control"));
        let attempt = |texts: &BTreeMap<Thunk, String>, count: usize, mode: &str| {
            let placed = texts
                .iter()
                .take(count)
                .map(|(thunk, text)| format!("#line 1 \"{FILE_MARK}{}>\"\n{text}", thunk.0));
            fs::write(&source, head.clone() + &placed.collect::<String>())?;
            run(flags.iter().chain([&mode]), &source, &object)
        };

        for remaining in (0..ATTEMPTS).rev() {
            let messages = match attempt(&self.texts, usize::MAX, "-c") {
                Ok(()) => break,
                Err(Failure::Refused(messages)) if remaining > 0 => sources.tidy(&messages),
                Err(failure) => return Err(failure),
            };
            let mut blamed = blame(&messages);
            // The compiler does not say who used a function that it wrote itself.
            if blamed.is_empty() {
                attempt(&self.texts, 0, "-fsyntax-only")?;
                let counts: Vec<usize> = (1..=self.texts.len()).collect();
                let position =
                    counts.partition_point(|&count| attempt(&self.texts, count, "-fsyntax-only").is_ok());
                let culprit =
                    self.texts.keys().nth(position).ok_or_else(|| Failure::Refused(messages.clone()))?;
                blamed.insert(*culprit, first_error(&messages));
            }
            for (thunk, message) in blamed {
                self.texts.remove(&thunk);
                faults.insert(thunk, Fault::Refused(refusal(&message)));
            }
        }
        let mut compiled = fs::read(&object)?;
        let Unshared { copies, has_own } =
            symbols.tag(&mut compiled).ok_or_else(|| io::Error::other("its output is no object file"))?;
        fs::write(&object, &compiled)?;
        // Only that kind of hash table stays right when the tags are stamped.
        run(LINKING.iter().chain(&["-Wl,--gc-sections,--hash-style=gnu"]), &object, &library)?;
        let mut bytes = fs::read(library)?;
        let undefined =
            cc::weaken(&mut bytes).ok_or_else(|| io::Error::other("its output is no shared library"))?;
        faults.extend(
            needs::find(&compiled, undefined, &copies, libraries, self.texts.keys().copied())
                .map_err(io::Error::other)?,
        );
        Ok(Built {
            library: bytes,
            faults: std::mem::take(faults).into_iter().collect(),
            has_unshared_state: has_own,
        })
    }
}

fn run(flags: impl Iterator<Item = impl AsRef<OsStr>>, input: &Path, output: &Path) -> Result<(), Failure> {
    let mut command = Command::new(COMPILER);
    command
        .arg(input)
        .args(flags.filter(|flag| flag.as_ref() != esh_glue::cxx::LANGUAGE_FLAG))
        .arg("-o")
        .arg(output);
    cc::run(&mut command).map(drop)
}

fn refusal(message: &str) -> String {
    format!("{COMPILER} cannot compile it: {message}")
}

/// An error's line, without a place that the user could not look at.
fn message_of(line: &str) -> Option<&str> {
    let (_, message) = line.split_once("error: ")?;
    Some(if line.starts_with('<') { message } else { line })
}

fn first_error(messages: &str) -> String {
    messages.lines().find_map(message_of).unwrap_or(messages.trim()).to_owned()
}

/// The thunks that the compiler complains of, each with its first error. GCC says what required a template before
/// the errors in it, and clang says so after.
fn blame(messages: &str) -> BTreeMap<Thunk, String> {
    let (mut blamed, mut user, mut last_error) = (BTreeMap::new(), None, "");
    for line in messages.lines() {
        let place =
            line.strip_prefix(FILE_MARK).and_then(|rest| rest.split_once('>')?.0.parse().ok()).map(Thunk);
        let culprit = if let Some(message) = message_of(line) {
            last_error = message;
            user.or(place)
        } else if line.ends_with("requested here") {
            place
        } else {
            if line.ends_with("required from here") || line.contains(": In ") || line.contains(": At ") {
                user = place.filter(|_| line.ends_with("here"));
            }
            None
        };
        culprit.inspect(|&thunk| _ = blamed.entry(thunk).or_insert_with(|| last_error.to_owned()));
    }
    blamed
}
