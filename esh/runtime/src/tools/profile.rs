//! A profile: the sampler's stacks, with names for their frames.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::Symbols;
use super::backtrace::title;
use super::sampler::{self, Mark};
use super::timing::clock;
use crate::c::{Address, name_of};
use crate::code::Site;
use crate::{Primitive, Runtime, TypeId};

/// The parts of esh that a profile names, each with a word that its functions' symbols have.
const PARTS: [(&str, &str); 3] =
    [("esh_native", "native compiler"), ("esh_front", "expander"), ("collection", "collector")];

/// What runs in a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Language {
    Scheme,
    C,
    /// A primitive, or a part of esh itself.
    Runtime,
}

/// A procedure or function of a profile.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Routine {
    pub name: String,
    pub language: Language,
}

/// Where the time went.
pub struct Profile {
    /// Each stack, the outermost routine first, with its number of samples.
    pub stacks: BTreeMap<Vec<Routine>, u64>,
    /// The processor time that they stand for.
    pub time: Duration,
}

/// A profile that is being taken. There can be one at a time.
pub struct Profiler {
    start: Duration,
}

impl Profiler {
    /// Starts to sample all threads.
    pub fn start() -> io::Result<Self> {
        sampler::start().map(|()| Self { start: clock(libc::CLOCK_PROCESS_CPUTIME_ID) })
    }

    /// Stops, and names the frames by the code of `runtime`.
    pub fn finish(self, runtime: &Runtime) -> Profile {
        let (samples, time) = (sampler::stop(), clock(libc::CLOCK_PROCESS_CPUTIME_ID) - self.start);
        let mut namer = Namer { runtime, symbols: Symbols::default(), known: FxHashMap::default() };
        let mut stacks = BTreeMap::new();
        for marks in samples {
            *stacks.entry(namer.stack(&marks)).or_default() += 1;
        }
        Profile { stacks, time }
    }
}

impl Drop for Profiler {
    fn drop(&mut self) {
        drop(sampler::stop());
    }
}

struct Namer<'a> {
    runtime: &'a Runtime,
    symbols: Symbols,
    known: FxHashMap<Mark, Option<Routine>>,
}

impl Namer<'_> {
    fn stack(&mut self, marks: &[Mark]) -> Vec<Routine> {
        let mut stack: Vec<Routine> = Vec::new();
        // The innermost frames of Rust, and of the C that it calls for itself, count as one.
        let own = marks.iter().take_while(|mark| matches!(mark, Mark::Machine(_))).count();
        let own = if matches!(marks.get(own), Some(Mark::Function(_)) | None) { 0 } else { own };
        for (position, &mark) in marks.iter().enumerate().rev() {
            let routine = self.known.get(&mark).cloned().unwrap_or_else(|| self.routine(mark));
            self.known.insert(mark, routine.clone());
            let wanted = |routine: &Routine| (routine.language == Language::Runtime) == (position < own);
            if let Some(routine) = routine.filter(wanted).filter(|routine| stack.last() != Some(routine)) {
                stack.push(routine);
            }
        }
        if stack.is_empty() {
            stack.push(Routine { name: "[esh]".to_owned(), language: Language::Runtime });
        }
        stack
    }

    fn routine(&mut self, mark: Mark) -> Option<Routine> {
        let (name, language) = match mark {
            Mark::Site(site) => (self.procedure(site)?, Language::Scheme),
            Mark::Native(address) => {
                let site = self.runtime.native.lock().site_near(address)?;
                (self.procedure(site)?, Language::Scheme)
            }
            Mark::Machine(address) => match self.symbols.in_c(address.checked_sub(1)?) {
                Some((function, library)) => {
                    (function.unwrap_or_else(|| format!("[{library}]")), Language::C)
                }
                None => (self.own_function(address - 1)?, Language::Runtime),
            },
            Mark::Function(payload) => {
                // Only what a variable holds is known to be still alive.
                let mut values = self.runtime.globals.values();
                (
                    name_of(
                        values.find(|value| value.is(TypeId::C_FUNCTION) && value.payload() == payload)?,
                    )?,
                    Language::C,
                )
            }
        };
        Some(Routine { name, language })
    }

    /// The code of a top-level form is soon collected. The built-in library's own procedures have no name here.
    fn procedure(&self, site: Site) -> Option<String> {
        let name = self
            .runtime
            .sites
            .lock()
            .find(site)
            .map_or("top level".to_owned(), |(procedure, _)| title(&procedure));
        Some(name).filter(|name| !name.starts_with('%'))
    }

    fn own_function(&mut self, address: Address) -> Option<String> {
        let (start, symbol) = self.symbols.in_program(address)?;
        let primitive = Primitive::all()
            .iter()
            .find(|primitive| primitive.function as Address == start && !primitive.is_internal());
        let part =
            || PARTS.iter().find(|(word, _)| symbol.contains(word)).map(|(_, part)| format!("[{part}]"));
        primitive.map(|primitive| primitive.name.to_owned()).or_else(part)
    }
}
