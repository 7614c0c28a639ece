//! Compiles the built-in libraries into an image.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{BODY, DEFINITIONS, Definition, EXPORTS, LIBRARIES, PROCEDURES, SOURCES, Table, encode};
use crate::bytecode::{GlobalName, Home, Procedure};
use crate::error::Result;
use crate::expand::{C_CHECK_HOOK, Expansion};
use crate::tree::{Expression, Kind, exactly};
use crate::world::{Binding, CORE, CORE_NAME, World};
use crate::{Datum, Error, ErrorKind, Host, Reader, Source, Syntax, passes};

/// What [`build_image`] makes.
pub struct BuiltImage {
    /// The argument for [`Expander::new`](crate::Expander::new).
    pub bytes: Vec<u8>,
    /// The primitives that the libraries use or export, which the runtime must have.
    pub primitives: BTreeSet<String>,
}

/// Compiles `core`, which defines the library `(esh core)`, and stores the public `libraries`.
pub fn build_image(core: Arc<Source>, libraries: &[Arc<Source>], host: &mut dyn Host) -> Result<BuiltImage> {
    let mut builder =
        Builder { world: World::new(&[]), sections: Entries::new(), primitives: BTreeSet::new() };
    let core = only_form(core)?;
    let mut expansion = Expansion::new(&mut builder.world, host, CORE);
    let body = expansion.declarations(&core)?.body;
    let forms = expansion.top_level(&body)?;
    builder.add_code(forms)?;
    builder.add_definitions();
    builder.note_name(C_CHECK_HOOK);
    builder.add_libraries(libraries, host)?;
    Ok(BuiltImage { bytes: Table::encode(&builder.sections), primitives: builder.primitives })
}

type Entries = BTreeMap<String, Vec<u8>>;

struct Builder {
    world: World,
    sections: Entries,
    primitives: BTreeSet<String>,
}

impl Builder {
    fn add_code(&mut self, mut forms: Vec<Expression>) -> Result<()> {
        let is_assigned = self.survey(&mut forms)?;
        let (mut procedures, mut body) = (Entries::new(), Vec::new());
        for form in forms {
            match &form.kind {
                Kind::DefineGlobal(global)
                    if !is_assigned[global] && matches!(form.parts[0].kind, Kind::Lambda(_)) =>
                {
                    let [lambda] = exactly(form.parts);
                    procedures.insert(global.name.to_string(), encode(&compile(lambda)?.procedures[0]));
                }
                _ => body.push(form),
            }
        }
        self.sections.insert(PROCEDURES.into(), Table::encode(&procedures));
        if !body.is_empty() {
            self.sections.insert(BODY.into(), encode(&compile(Expression::sequence(body))?));
        }
        Ok(())
    }

    /// Notes the primitives that `forms` use, and tells for each variable that they define whether they
    /// also assign it.
    fn survey(&mut self, forms: &mut [Expression]) -> Result<FxHashMap<GlobalName, bool>> {
        let (mut is_assigned, mut assignments, mut error) = (FxHashMap::default(), Vec::new(), None);
        for form in forms {
            form.walk(&mut |expression| match &expression.kind {
                Kind::Global(global) => self.note(global),
                Kind::SetGlobal(global) => assignments.push((global.clone(), true)),
                Kind::DefineGlobal(global) if is_assigned.insert(global.clone(), false).is_some() => {
                    let message = format!("`{}` is defined twice", global.name);
                    error = Some(Error::new(ErrorKind::Syntax, message, expression.span.clone()));
                }
                _ => {}
            });
        }
        is_assigned.extend(assignments);
        error.map_or(Ok(is_assigned), Err)
    }

    /// A macro is stored without marks, so it must not be the product of another.
    fn add_definitions(&mut self) {
        let mut definitions = Entries::new();
        for (name, binding) in self.world.environment(CORE).unmarked_definitions() {
            let definition = match binding {
                Binding::Defined(_) => Definition::Variable,
                Binding::Macro(rules) => {
                    let specification = rules.specification.to_datum();
                    self.note_hooks(&specification);
                    Definition::Macro(specification)
                }
                _ => continue,
            };
            definitions.insert(name.to_string(), encode(&definition));
        }
        self.sections.insert(DEFINITIONS.into(), Table::encode(&definitions));
    }

    fn add_libraries(&mut self, sources: &[Arc<Source>], host: &mut dyn Host) -> Result<()> {
        let [mut libraries, mut all_exports, mut others] = [const { Entries::new() }; _];
        for source in sources {
            let form = only_form(source.clone())?;
            let declarations = Expansion::new(&mut self.world, host, CORE).declarations(&form)?;
            if !declarations.body.is_empty()
                || declarations.imports.iter().any(|set| set.to_string() != CORE_NAME)
            {
                others.insert(declarations.name.to_string(), encode(&declarations.to_datum()));
                continue;
            }
            let mut exports = Entries::new();
            for export in declarations.exports {
                self.note_name(export.internal.name.as_str());
                exports.insert(export.external.to_string(), export.internal.name.as_str().into());
            }
            libraries.insert(declarations.name.to_string(), Table::encode(&exports));
            all_exports.append(&mut exports);
        }
        self.sections.insert(LIBRARIES.into(), Table::encode(&libraries));
        self.sections.insert(SOURCES.into(), Table::encode(&others));
        self.sections.insert(EXPORTS.into(), Table::encode(&all_exports));
        Ok(())
    }

    /// Notes the primitives that a macro may expand into. Among its other identifiers, only those that
    /// start with `%` can be told for free ones without expanding it.
    fn note_hooks(&mut self, datum: &Datum) {
        match datum {
            Datum::Symbol(name) if name.as_str().starts_with('%') => self.note_name(name.as_str()),
            Datum::List(items) | Datum::Dotted(items, _) => {
                items.iter().for_each(|item| self.note_hooks(item))
            }
            _ => {}
        }
    }

    fn note_name(&mut self, name: &str) {
        if let Binding::Imported(global) = self.world.built_in(name) {
            self.note(&global);
        }
    }

    fn note(&mut self, global: &GlobalName) {
        if global.home == Home::Primitive {
            self.primitives.insert(global.name.to_string());
        }
    }
}

fn compile(expression: Expression) -> Result<Procedure> {
    passes::compile(expression, passes::Purpose::Speed, &mut |_, _| {})
}

fn only_form(source: Arc<Source>) -> Result<Syntax> {
    match &Reader::new(source.clone()).remaining_forms()?[..] {
        [form] => Ok(form.clone()),
        _ => Err(Error::new(ErrorKind::Syntax, format!("{} must hold one library", source.name()), None)),
    }
}
