//! Gives each variable of a text or a header one place, however often its source is compiled.
//!
//! Each later import and each instance compiles the earlier sources again, into a library of its own. The loader keeps
//! one copy of an `inline` variable, and its guard has it constructed and destroyed once. So what [`find`] finds is
//! [made `inline`](rewrite), after an [`expansion`] if it is in a header or comes of a macro. The compiled object then
//! has its [`symbols`] tagged with their sources, and shows what is still a copy. If the compiler refuses the
//! rewritten sources, it is given less of the rewriting, and then none.

mod expansion;
mod find;
mod rewrite;
mod symbols;
mod ties;

use std::collections::{BTreeMap, HashSet};
use std::{fs, io};

use clang_sys::CXCursor_MacroDefinition;
use esh_glue::cxx::Tie;

use self::find::Definition;
pub use self::symbols::{Symbols, Unshared};
use super::scope::Files;
use crate::Error;
use crate::import::clang::{Cursor, Focus, Unit};
use crate::import::inclusions::Inclusions;
use crate::import::source::{self, Sources};
use crate::job::Job;

/// The state that a job's sources define, and how to compile them.
pub struct Shared<'unit> {
    definitions: Vec<Definition<'unit>>,
    pub symbols: Symbols,
    pub ties: Vec<Tie>,
    /// The one that shares most comes first, and the original last.
    pub editions: Vec<Edition>,
}

/// One form of a job's sources. A text is changed in its file, and a header in a copy.
#[derive(Clone, PartialEq)]
pub struct Edition {
    includes: String,
    /// By their paths.
    texts: BTreeMap<String, String>,
}

impl<'unit> Shared<'unit> {
    pub fn find(cursors: &[Cursor<'unit>], files: &Files) -> Self {
        let mut definitions = find::definitions(cursors, &files.compiled);
        definitions.retain(|definition| definition.is_in_text || !definition.is_shared_already());
        let symbols = Symbols::new(&definitions, &files.foreign);
        let ties = ties::find(cursors, files, &definitions);
        definitions.retain(|definition| definition.is_in_text || !definition.is_namespace());
        Shared { definitions, symbols, ties, editions: Vec::new() }
    }

    /// Makes the editions of the sources that `cursors` were parsed from.
    pub fn rewrite(
        &mut self,
        job: &Job,
        sources: &Sources,
        cursors: &[Cursor],
        inclusions: &Inclusions,
    ) -> Result<(), Error> {
        let texts = inclusions.files().into_iter().filter(|file| source::is_text(file));
        let texts = texts.map(|file| fs::read_to_string(&file).map(|text| (file, text)));
        let texts = texts.collect::<Result<_, _>>().map_err(source::unwritable)?;
        let original = Edition { includes: sources.includes()?, texts };

        let macros = cursors.iter().filter(|cursor| cursor.kind() == CXCursor_MacroDefinition);
        let macros: HashSet<_> = macros.map(|definition| definition.name()).collect();
        let (written_out, hidden): (Vec<_>, Vec<_>) = self.definitions.iter().partition(|definition| {
            definition.is_in_text && definition.head().iter().all(|(_, token)| !macros.contains(token))
        });
        let hidden =
            inclusions.with_includers(hidden.iter().map(|definition| definition.file.clone()).collect());
        if !hidden.is_empty()
            && let Some(includes) = expansion::expand(job, &original.includes, &hidden)?
        {
            // Clang may not understand all that was meant for `c++`, but it finds the declarations.
            let unit = Unit::parse(source::PATH, &includes, &sources.flags(job), Focus::Code)?;
            let files = original.texts.keys().cloned().chain([source::PATH.to_owned()]);
            let mut definitions = find::definitions(&unit.cursors(), &files.collect());
            // A library that was built from the header has these too, under their own names.
            for definition in definitions.extract_if(.., |own| !own.is_in_text && own.is_shared_already()) {
                self.symbols.leave_alone(&definition);
            }
            self.editions.push(Edition { includes, ..original.clone() }.rewritten(&definitions));
        }
        self.editions.extend([original.clone().rewritten(written_out), original]);
        self.editions.dedup();
        Ok(())
    }
}

impl Edition {
    fn rewritten<'a>(mut self, definitions: impl IntoIterator<Item = &'a Definition<'a>>) -> Self {
        let mut files: BTreeMap<&str, Vec<&Definition>> = BTreeMap::new();
        for definition in definitions {
            files.entry(&definition.file).or_default().push(definition);
        }
        for (file, definitions) in files {
            let text = if file == source::PATH { Some(&mut self.includes) } else { self.texts.get_mut(file) };
            if let Some(text) = text {
                rewrite::apply(text, definitions);
            }
        }
        self
    }

    /// Writes its texts to their files, and gives what to compile in place of the job's includes.
    pub fn install(&self) -> io::Result<&str> {
        self.texts.iter().try_for_each(|(file, text)| fs::write(file, text))?;
        Ok(&self.includes)
    }
}
