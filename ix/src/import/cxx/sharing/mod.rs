//! Gives each variable of a text or a header one place, however often its source is compiled.
//!
//! Each later import and each instance compiles the earlier sources again, into a library of its own. The loader keeps
//! one copy of an `inline` variable, and its guard has it constructed and destroyed once. So what [`find`] finds is
//! [made `inline`](rewrite), after an [`expansion`] if it is in a header or comes of a macro. The compiled object then
//! has its [`symbols`] tagged with their sources, and shows what is still a copy.

mod expansion;
mod find;
mod rewrite;
mod symbols;

use std::collections::{BTreeMap, HashSet};
use std::fs;

use clang_sys::CXCursor_MacroDefinition;

use self::find::Definition;
pub use self::symbols::{State, tag};
use super::scope::Files;
use crate::Error;
use crate::import::clang::{Cursor, Focus, Unit};
use crate::import::inclusions::Inclusions;
use crate::import::source::{self, Sources};
use crate::job::Job;

/// What to compile in place of a job's includes, and the variables that it defines.
#[derive(Default)]
pub struct Shared {
    pub includes: String,
    pub states: Vec<State>,
}

/// Rewrites the sources that `cursors` were parsed from. A text is changed in its file, and a header in a copy.
pub fn share(
    job: &Job,
    sources: &Sources,
    cursors: &[Cursor],
    inclusions: &Inclusions,
    files: &Files,
) -> Result<Shared, Error> {
    let mut definitions = find::definitions(cursors, &files.compiled);
    definitions.retain(|definition| {
        definition.is_in_text || !definition.is_namespace() && !definition.is_shared_already()
    });
    let states = definitions.iter().flat_map(|definition| State::all_of(definition, &files.foreign));
    let mut shared = Shared { includes: sources.includes()?, states: states.collect() };

    let macros = cursors.iter().filter(|cursor| cursor.kind() == CXCursor_MacroDefinition);
    let macros: HashSet<_> = macros.map(|definition| definition.name()).collect();
    let is_written_out = |definition: &Definition| {
        definition.is_in_text && definition.head().iter().all(|(_, token)| !macros.contains(token))
    };
    let hidden = definitions.iter().filter(|definition| !is_written_out(definition));
    let hidden = inclusions.with_includers(hidden.map(|definition| definition.file.clone()).collect());
    if hidden.is_empty() {
        return shared.rewrite(&definitions).map(|()| shared);
    }
    // Without a compiler nothing is built, and the attempt says why.
    let Some(expanded) = expansion::expand(job, &shared.includes, &hidden)? else { return Ok(shared) };
    // Clang may not understand all that was meant for `c++`, but it finds the declarations.
    let unit = Unit::parse(source::PATH, &expanded, &sources.flags(job), Focus::Code)?;
    let texts = files.compiled.iter().filter(|file| source::is_text(file)).cloned();
    let mut definitions =
        find::definitions(&unit.cursors(), &texts.chain([source::PATH.to_owned()]).collect());
    // A library that was built from the header has these too, under their own names.
    for definition in definitions.extract_if(.., |own| !own.is_in_text && own.is_shared_already()) {
        shared.states.retain(|state| !state.is_of(&definition));
    }
    shared.includes = expanded;
    shared.rewrite(&definitions).map(|()| shared)
}

impl Shared {
    fn rewrite(&mut self, definitions: &[Definition]) -> Result<(), Error> {
        let mut files: BTreeMap<&str, Vec<&Definition>> = BTreeMap::new();
        definitions.iter().for_each(|definition| files.entry(&definition.file).or_default().push(definition));
        for (file, definitions) in files {
            if file == source::PATH {
                rewrite::apply(&mut self.includes, definitions);
            } else {
                let mut text = fs::read_to_string(file).map_err(source::unwritable)?;
                rewrite::apply(&mut text, definitions);
                fs::write(file, text).map_err(source::unwritable)?;
            }
        }
        Ok(())
    }
}
