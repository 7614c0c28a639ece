//! `define-library`. A library is compiled where it is defined, and runs when it is first imported.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::import::LibraryName;
use crate::error::Result;
use crate::expand::{Expansion, Special, Use, identifier};
use crate::syntax::Identifier;
use crate::tree::Expression;
use crate::world::{Binding, Library};
use crate::{Datum, Symbol, Syntax, passes};

/// A library's declarations, sorted by kind, with files included and features chosen.
pub(crate) struct Declarations {
    pub name: LibraryName,
    pub exports: Vec<Export>,
    pub imports: Vec<Syntax>,
    pub body: Vec<Syntax>,
}

pub(crate) struct Export {
    pub internal: Identifier,
    pub external: Symbol,
    form: Syntax,
}

impl Declarations {
    /// A `define-library` form that declares the same, and needs no file.
    pub fn to_datum(&self) -> Datum {
        let form = |head: &str, parts: &mut dyn Iterator<Item = Datum>| {
            Datum::List(std::iter::once(Datum::Symbol(head.into())).chain(parts).collect())
        };
        let declarations = [
            self.name.form.to_datum(),
            form("export", &mut self.exports.iter().map(|export| export.form.to_datum())),
            form("import", &mut self.imports.iter().map(Syntax::to_datum)),
            form("begin", &mut self.body.iter().map(Syntax::to_datum)),
        ];
        form(Special::DefineLibrary.name(), &mut declarations.into_iter())
    }
}

impl Expansion<'_> {
    pub(in crate::expand) fn define_library(&mut self, form: &Syntax, is_trusted: bool) -> Result<()> {
        let environment = self.world.add_environment(false);
        let mut inner = Expansion { is_trusted, ..Expansion::new(self.world, self.host, environment) };
        let declarations = inner.declarations(form)?;
        let name = declarations.name.to_string();
        if inner.world.libraries.in_progress.contains(&name) {
            return Err(declarations.name.error(format!("loading {name} leads back to its own definition")));
        }
        inner.world.libraries.in_progress.push(name.clone());
        let library = inner.library(declarations, form);
        self.world.libraries.in_progress.pop();
        self.world.libraries.add(name, library?);
        Ok(())
    }

    fn library(&mut self, declarations: Declarations, form: &Syntax) -> Result<Library> {
        self.import(&declarations.imports)?;
        let body = Expression::sequence(self.top_level(&declarations.body)?).at(form.span());
        let mut exports = FxHashMap::default();
        for export in declarations.exports {
            let binding = self.exported(&export)?;
            if exports
                .insert(export.external.clone(), binding.clone())
                .is_some_and(|other| !other.is_same(&binding))
            {
                return Err(export
                    .form
                    .error(format!("two different things are exported as `{}`", export.external)));
            }
        }
        let body = Arc::new(passes::compile(body, &mut |_, _| {})?);
        let needs = std::mem::take(&mut self.world.environment(self.environment).needs);
        Ok(Library { exports: Arc::new(exports), pending: Some((body, needs)) })
    }

    fn exported(&mut self, export: &Export) -> Result<Binding> {
        let name = &export.internal.name;
        match self.resolve(&export.internal) {
            Binding::Defined(global) => Ok(Binding::Imported(global)),
            Binding::Late { default, .. } => default
                .or_else(|| self.world.imported_c_name(self.environment, name.as_str()))
                .map(Binding::Imported)
                .ok_or_else(|| {
                    export.form.error(format!("`{name}` is exported, but neither defined nor imported"))
                }),
            binding => Ok(binding),
        }
    }

    /// Reads the `define-library` form `form`.
    pub fn declarations(&mut self, form: &Syntax) -> Result<Declarations> {
        self.fuel.grant(std::slice::from_ref(form));
        let form = Use::new(Special::DefineLibrary, form)?;
        let (name, forms) = form.operands.split_first().ok_or_else(|| form.malformed())?;
        let name = LibraryName::parse(name)?;
        let mut declarations =
            Declarations { name, exports: Vec::new(), imports: Vec::new(), body: Vec::new() };
        self.sort_declarations(forms, &mut declarations)?;
        Ok(declarations)
    }

    fn sort_declarations(&mut self, forms: &[Syntax], sorted: &mut Declarations) -> Result<()> {
        for form in forms {
            let (head, operands) = form.as_list().and_then(<[_]>::split_first).unzip();
            let (word, operands) = (head.and_then(Syntax::as_word).unwrap_or(""), operands.unwrap_or(&[]));
            let mut spliced = |special| self.spliced(Use { special, form, operands });
            let more = match (word, Special::named(word)) {
                ("include-library-declarations", _) => spliced(Special::Include)?,
                (_, Some(Special::CondExpand)) => spliced(Special::CondExpand)?,
                (_, Some(special @ (Special::Begin | Special::Include | Special::IncludeCi))) => {
                    sorted.body.extend(spliced(special)?);
                    continue;
                }
                (_, Some(Special::Import)) => {
                    sorted.imports.extend_from_slice(operands);
                    continue;
                }
                ("export", _) => {
                    sorted.exports.extend(operands.iter().map(export).collect::<Result<Vec<_>>>()?);
                    continue;
                }
                _ => return Err(form.error(NOT_A_DECLARATION)),
            };
            self.nested(form, |this| this.sort_declarations(&more, sorted))?;
        }
        Ok(())
    }
}

const NOT_A_DECLARATION: &str =
    "a library holds export, import, begin, include and cond-expand: its code goes inside begin";

fn export(form: &Syntax) -> Result<Export> {
    let (internal, external) = match form.as_list() {
        None => (form, form),
        Some([head, internal, external]) if head.as_word() == Some("rename") => (internal, external),
        Some(_) => return Err(form.error("expected a name or (rename NAME EXPORTED-NAME)")),
    };
    Ok(Export {
        internal: identifier(internal)?.clone(),
        external: identifier(external)?.name.clone(),
        form: form.clone(),
    })
}
