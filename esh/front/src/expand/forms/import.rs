//! `import`: reads import sets, and finds or loads the libraries that they name.

use std::fmt;

use crate::datum::Spaced;
use crate::error::Result;
use crate::expand::{Expansion, Special, identifier, located};
use crate::world::{CORE_NAME, Filter, Import, LibraryId, Origin};
use crate::{Datum, Error, ErrorKind, FoundLibrary, Number, Reader, Source, Symbol, Syntax};

const LIBC: &str = "(esh libc)";
const LIBC_HEADERS: &str = "(esh libc headers)";

/// What an import set comes to, the weakest first, and the library that must run before it is used.
type Imports = (Vec<Import>, Option<LibraryId>);

/// The name of a library. It displays as it is written.
pub(crate) struct LibraryName {
    parts: Vec<String>,
    pub(super) form: Syntax,
}

impl LibraryName {
    pub(super) fn parse(form: &Syntax) -> Result<Self> {
        let part = |part: &Syntax| match part.as_atom() {
            Some(Datum::Number(Number::Integer(number))) if *number >= 0.into() => Some(number.to_string()),
            _ => part.as_word().map(str::to_owned),
        };
        let parts = form
            .as_list()
            .filter(|parts| !parts.is_empty())
            .and_then(|parts| parts.iter().map(part).collect());
        let parts = parts
            .ok_or_else(|| form.error("a library name is a list of identifiers and unsigned integers"))?;
        Ok(Self { parts, form: form.clone() })
    }

    pub(super) fn error(&self, message: String) -> Error {
        import_error(&self.form, message)
    }
}

impl fmt::Display for LibraryName {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "({})", Spaced(&self.parts))
    }
}

fn import_error(form: &Syntax, message: String) -> Error {
    Error { kind: ErrorKind::Import, ..form.error(message) }
}

impl Expansion<'_> {
    /// Imports all of `sets`, or none if one fails.
    pub(in crate::expand) fn import(&mut self, sets: &[Syntax]) -> Result<()> {
        let imports: Vec<_> = sets.iter().map(|set| self.import_set(set)).collect::<Result<_>>()?;
        for (parts, library) in imports {
            parts.into_iter().for_each(|import| self.world.add_import(self.environment, import));
            self.world.environment(self.environment).needs.extend(library);
        }
        Ok(())
    }

    fn import_set(&mut self, set: &Syntax) -> Result<Imports> {
        let (operator, inner, operands) = match set.as_list() {
            Some([operator, inner, operands @ ..]) if inner.as_list().is_some() => {
                (operator, inner, operands)
            }
            _ => return self.find_library(&LibraryName::parse(set)?),
        };
        let (mut parts, library) = self.import_set(inner)?;
        let provided = |name: &Syntax| -> Result<Symbol> {
            let symbol = identifier(name)?.name.clone();
            let missing = || import_error(name, format!("{} does not export `{name}`", inner.brief()));
            parts.iter().any(|import| import.provides(symbol.as_str())).then_some(symbol).ok_or_else(missing)
        };
        let renaming = |pair: &Syntax| match pair.as_list() {
            Some([old, new]) => Ok((provided(old)?, identifier(new)?.name.clone())),
            _ => Err(pair.error("expected (OLD-NAME NEW-NAME)")),
        };
        let filter = match (operator.as_word(), operands) {
            (Some("only"), names) => Filter::Only(names.iter().map(provided).collect::<Result<_>>()?),
            (Some("except"), names) => Filter::Except(names.iter().map(provided).collect::<Result<_>>()?),
            (Some("prefix"), [prefix]) => Filter::Prefix(identifier(prefix)?.name.clone()),
            (Some("rename"), pairs) => Filter::Rename(pairs.iter().map(renaming).collect::<Result<_>>()?),
            _ => {
                return Err(
                    set.error("expected a library name, or only, except, prefix or rename around one")
                );
            }
        };
        parts.iter_mut().for_each(|import| import.filters.push(filter.clone()));
        Ok((parts, library))
    }

    pub(super) fn library_exists(&mut self, name: &LibraryName) -> Result<bool> {
        let written = name.to_string();
        if self.known_library(&written).is_some() || self.world.image.source(&written).is_some() {
            return Ok(true);
        }
        Ok(self.host.find_library(&name.parts).map_err(located(&name.form))?.is_some())
    }

    fn find_library(&mut self, name: &LibraryName) -> Result<Imports> {
        let written = name.to_string();
        let in_progress = &self.world.libraries.in_progress;
        if let Some(start) = in_progress.iter().position(|other| *other == written) {
            let cycle = in_progress[start..].join(" imports ");
            return Err(name.error(format!("libraries import each other: {cycle} imports {written}")));
        }
        if let Some(known) = self.known_library(&written) {
            return Ok(known);
        }
        if let Some(definition) = self.world.image.source(&written) {
            return self.load_built_in(name, &definition);
        }
        let source = match self.host.find_library(&name.parts).map_err(located(&name.form))? {
            Some(FoundLibrary::Source(source)) => source,
            Some(FoundLibrary::BuiltIn(text)) => {
                let forms = Reader::new(Source::new(&written, None, text)).remaining_forms()?;
                return self.load_built_in(name, &forms[0].to_datum());
            }
            Some(FoundLibrary::Foreign(glue)) => return Ok((vec![Origin::Foreign(glue).into()], None)),
            None if written == LIBC => return Err(name.error(format!("this host was built without {LIBC}"))),
            None => {
                let path = name.parts.join("/");
                let message = format!(
                    "there is no library {written}: the library path has no {path}.sld or {path}.glue"
                );
                return Err(name.error(message));
            }
        };
        for form in Reader::new(source.clone()).remaining_forms()? {
            if form.spine().0.first().and_then(Syntax::as_word) != Some(Special::DefineLibrary.name()) {
                return Err(form.error("a library file may hold only `define-library` forms"));
            }
            self.define_library(&form, false)?;
        }
        self.known_library(&written)
            .ok_or_else(|| name.error(format!("{} does not define {written}", source.name())))
    }

    fn load_built_in(&mut self, name: &LibraryName, definition: &Datum) -> Result<Imports> {
        self.define_library(&Syntax::from_datum(definition), true).map_err(located(&name.form))?;
        self.find_library(name)
    }

    /// A library that takes no search of the library path.
    fn known_library(&mut self, name: &str) -> Option<Imports> {
        if let Some((id, library)) = self.world.libraries.find(name) {
            let own = Origin::Library(library.exports.clone()).into();
            return Some((library.passed_on.iter().cloned().chain([own]).collect(), Some(id)));
        }
        let origin = match name {
            CORE_NAME if self.is_trusted => Origin::Core,
            LIBC_HEADERS => Origin::Foreign(self.host.libc()?),
            _ => Origin::BuiltIn(self.world.image.library(name)?),
        };
        Some((vec![origin.into()], None))
    }
}
