//! Finds the library of a name, and loads it: from a unit that is up to date if there is one, and else from its
//! source, of which a unit is then kept.

use std::sync::Arc;

use crate::error::Result;
use crate::expand::{Expansion, Special};
use crate::unit::{Layout, Original, Recorder, Replay, digest, written};
use crate::world::{CORE, CORE_NAME, LibraryId, Origin};
use crate::{Error, ErrorKind, Foreign, FoundLibrary, Reader, Source, Syntax};

const LIBC: &str = "(esh libc)";
const LIBC_HEADERS: &str = "(esh libc headers)";

/// What the name of a library stands for.
pub(crate) enum Found {
    Library(LibraryId),
    Glue(Foreign),
    /// Names that are there in every interpreter.
    BuiltIn(Origin),
}

fn failure(message: String) -> Error {
    Error::new(ErrorKind::Import, message, None)
}

impl Expansion<'_> {
    pub fn has_library(&mut self, name: &[String]) -> Result<bool> {
        let written = written(name);
        Ok(self.known_library(&written).is_some()
            || self.world.image.has_source(&written)
            || self.host.find_library(name)?.is_some())
    }

    pub fn library_named(&mut self, name: &[String]) -> Result<Found> {
        let (written, image) = (written(name), self.world.image);
        let in_progress = &self.world.libraries.in_progress;
        if let Some(start) = in_progress.iter().position(|other| *other == written) {
            let cycle = in_progress[start..].join(" imports ");
            return Err(failure(format!("libraries import each other: {cycle} imports {written}")));
        }
        if let Some(known) = self.known_library(&written) {
            return Ok(known);
        }
        let count = self.world.libraries.iter().count();
        let built_in = |digest| Original { name: written.clone(), path: None, digest };
        let found = (!image.has_source(&written)).then(|| self.host.find_library(name)).transpose()?;
        if matches!(found, None | Some(Some(FoundLibrary::BuiltIn(_))) | Some(None))
            && let Some(id) = self.carried_library(name)?
        {
            return Ok(Found::Library(id));
        }
        let file = match found {
            None => self.load(&written, built_in(0), None, || {
                Ok(Vec::from_iter(image.source(&written).as_ref().map(Syntax::from_datum)))
            })?,
            Some(Some(FoundLibrary::BuiltIn(text))) => {
                self.load(&written, built_in(digest(text)), None, || {
                    let forms = Reader::new(Source::new(&written, None, text)).remaining_forms()?;
                    Ok(vec![Syntax::from_datum(&forms[0].to_datum())])
                })?
            }
            Some(Some(FoundLibrary::Source(source)))
                if self.world.libraries.name_deferred(&source.original()) =>
            {
                source.name().to_owned()
            }
            Some(Some(FoundLibrary::Compiled(unit)))
                if self.world.libraries.name_deferred(unit.original()) =>
            {
                unit.path().display().to_string()
            }
            Some(Some(FoundLibrary::Source(source))) => {
                self.load(&written, source.original(), Some(&source), || {
                    Reader::new(source.clone()).remaining_forms()
                })?
            }
            Some(Some(FoundLibrary::Compiled(unit))) => {
                self.record(|importer| importer.defer_with(unit.deferral()));
                Replay::new(self.world, unit.clone(), CORE).libraries(
                    Some(written.clone()),
                    self.world,
                    self.host,
                )?;
                unit.path().display().to_string()
            }
            Some(Some(FoundLibrary::Foreign(glue))) => return Ok(Found::Glue(glue)),
            Some(None) if written == LIBC => {
                return Err(failure(format!("this host was built without {LIBC}")));
            }
            Some(None) => {
                let path = name.join("/");
                return Err(failure(format!(
                    "there is no library {written}: the library path has no {path}.sld or {path}.glue"
                )));
            }
        };
        self.world.libraries.prefer_earlier_copies(count);
        self.known_library(&written).ok_or_else(|| failure(format!("{file} does not define {written}")))
    }

    /// The library of this name that compiled code has brought with it. One on the library path comes before it.
    fn carried_library(&mut self, name: &[String]) -> Result<Option<LibraryId>> {
        let key = self.world.carriers.iter().rev().find_map(|unit| unit.carried_library(name));
        key.map_or(Ok(None), |key| Replay::carried_library(&key, self.world, self.host))
    }

    /// Defines the libraries of `original`, in which `name` is sought, and gives what to call that. One with no `source` is built in.
    fn load(
        &mut self,
        name: &str,
        original: Original,
        source: Option<&Arc<Source>>,
        read: impl FnOnce() -> Result<Vec<Syntax>>,
    ) -> Result<String> {
        let is_observed = self.world.is_observed();
        let (units, is_kept) = match self.host.store().filter(|_| !is_observed) {
            Some(store) => (store.find(&original)?, store.keeps()),
            None => (Vec::new(), false),
        };
        for unit in units {
            let mut replay = Replay::new(self.world, unit, CORE);
            let attempt = |this: &mut Self| {
                let is_fresh = replay.is_fresh(&original, this.world, this.host)?;
                is_fresh.then(|| replay.libraries(None, this.world, this.host)).transpose()
            };
            if self.while_defining(name, attempt)?.is_some() {
                self.world.spare_headers.clear();
                return Ok(original.name);
            }
        }

        let mut recorder =
            if is_kept || self.world.is_packing { Recorder::writing(CORE) } else { Recorder::default() };
        recorder.is_ahead = self.world.is_packing;
        let outcome = read()?.iter().try_for_each(|form| {
            if form.head_word() != Some(Special::DefineLibrary.name()) {
                return Err(form.error("a library file may hold only `define-library` forms"));
            }
            Expansion::new(self.world, self.host, CORE)
                .recorded_by(&mut recorder)
                .define_library(form, source.is_none())
        });
        self.world.spare_headers.clear();
        if outcome.is_err() {
            self.record(|importer| importer.defer_with(recorder.deferral.as_deref()));
        }
        outcome?;
        let is_kept = is_kept && recorder.is_repeatable();
        let unit = (self.world.is_packing || is_kept).then(|| {
            recorder.finish(self.world, original.clone(), source.map(Arc::as_ref), Layout::Libraries)
        });
        let unit = if self.world.is_packing { unit.transpose()? } else { unit.and_then(Result::ok) };
        for provenance in self.world.libraries.iter_mut().map(|library| &mut library.provenance) {
            if recorder.has_defined(&provenance.key) {
                provenance.deferral = provenance.deferral.take().or_else(|| recorder.deferral.clone());
                provenance.unit = unit.clone();
            }
        }
        if let Some((store, unit)) = self.host.store().zip(unit).filter(|_| is_kept) {
            store.keep(&unit);
        }
        Ok(original.name)
    }

    pub(super) fn while_defining<T>(&mut self, name: &str, work: impl FnOnce(&mut Self) -> T) -> T {
        self.world.libraries.in_progress.push(name.to_owned());
        let outcome = work(self);
        self.world.libraries.in_progress.pop();
        outcome
    }

    /// A library that takes no search of the library path.
    fn known_library(&mut self, name: &str) -> Option<Found> {
        if let Some((id, _)) = self.world.libraries.find(name) {
            return Some(Found::Library(id));
        }
        Some(Found::BuiltIn(match name {
            CORE_NAME if self.is_trusted => Origin::Core,
            LIBC_HEADERS => Origin::Foreign(self.host.libc()?),
            _ => Origin::BuiltIn(self.world.image.library(name)?),
        }))
    }
}
