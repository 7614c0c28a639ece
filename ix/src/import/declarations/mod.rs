//! Gives each name of a translation unit its meaning.
//!
//! Of several declarations of a name the last counts, with the parameter names and attributes of the
//! others. What the unit itself defines is compiled, and the rest is left to libraries.

#![allow(non_upper_case_globals, reason = "libclang's constants keep their C names")]

mod macros;

use std::collections::{BTreeMap, HashMap, HashSet};

use clang_sys::*;
use esh_glue::{Contents, Declaration, Entity, Literal, Parameter, Statics, Type, Wrapper};

pub use self::macros::HiddenMacro;
use super::clang::{ClangType, Cursor};
use super::compile::definitions::{Definitions, definition};
use super::compile::{Wrappers, instance, passed_spelling};
use super::externs::Externs;
use super::origins::Origins;
use super::probes::{Meaning, Probes};
use super::skip::Skip;
use super::types::{self, Types};
use super::{attributes, source};

/// The `static const` variables among `cursors`, which may turn out to be constants.
pub fn static_constants(cursors: &[Cursor], own_files: &HashSet<String>) -> Vec<String> {
    (cursors.iter())
        .filter(|cursor| cursor.kind() == CXCursor_VarDecl && cursor.linkage() == CXLinkage_Internal)
        .filter(|variable| variable.ty().canonical().is_const() && variable.is_in(own_files))
        .map(|variable| variable.name())
        .collect()
}

pub struct Declarations<'unit> {
    /// Every declaration of each name in the unit, in source order.
    cursors: BTreeMap<String, Vec<Cursor<'unit>>>,
    externs: Externs,
    types: Types<'unit>,
    origins: Origins,
    imported: BTreeMap<String, Declaration>,
    /// The names of the fields of all records.
    field_names: HashSet<String>,
    wrappers: Wrappers<'unit>,
    statics: Statics<Vec<u8>>,
}

impl<'unit> Declarations<'unit> {
    /// Imports the names that `own_files` declare. `constants` has the probe of each that may be a constant.
    pub fn new(
        top_level: &[Cursor<'unit>],
        externs: Externs,
        own_files: &HashSet<String>,
        imported_files: &HashSet<String>,
        probes: &Probes<'unit>,
        constants: &HashMap<&str, usize>,
    ) -> Self {
        let (mut cursors, mut field_names) = (BTreeMap::new(), HashSet::new());
        gather(top_level, &mut cursors, &mut field_names);
        let wrappers = Wrappers::new(Definitions::collect(&cursors, own_files, imported_files));
        let own_names: Vec<String> = (cursors.iter())
            .filter(|(_, cursors)| cursors.iter().any(|cursor| cursor.is_in(own_files)))
            .map(|(name, _)| name.clone())
            .collect();
        let mut declarations = Declarations {
            cursors,
            externs,
            types: Types::default(),
            origins: Origins::default(),
            imported: BTreeMap::new(),
            field_names,
            wrappers,
            statics: Statics::default(),
        };
        for name in own_names {
            let declaration = match constants
                .get(name.as_str())
                .and_then(|&number| probes.meaning(number, &mut declarations.types))
            {
                Some(Meaning::Entity(constant)) => declarations.declare(&name, constant),
                _ => declarations.lower(&name),
            };
            declarations.imported.extend(declaration.map(|declaration| (name, declaration)));
        }
        declarations
    }

    /// The glue, so far without libraries or code, and what is to be compiled for it.
    pub fn finish(self) -> (Contents, Wrappers<'unit>) {
        let declarations = self.imported.into_values().collect();
        (
            Contents {
                files: self.origins.files,
                types: self.types.finish(),
                declarations,
                statics: self.statics,
                ..Contents::default()
            },
            self.wrappers,
        )
    }

    fn lower(&mut self, name: &str) -> Option<Declaration> {
        let cursors = self.cursors.get(name)?.clone();
        let last = *cursors.last()?;
        let entity = match (last.kind(), definition(&cursors)) {
            (CXCursor_FunctionDecl, definition) => self.function(last, &cursors, definition),
            (CXCursor_VarDecl, Some(definition)) => {
                Entity::Compiled(self.wrappers.locate(definition, self.types.lower(last.ty())))
            }
            (CXCursor_VarDecl, None) => Entity::Variable {
                symbol: self.symbol(last),
                ty: self.types.lower(last.ty()),
                thread_local: last.is_thread_local(),
            },
            (CXCursor_EnumConstantDecl, _) => Entity::Constant {
                ty: self.types.lower(last.ty()),
                value: Literal::Integer(types::enumerator_value(last)),
            },
            _ => Entity::Type(self.types.lower(last.ty())),
        };
        self.declare(name, entity)
    }

    fn declare(&mut self, name: &str, entity: Entity) -> Option<Declaration> {
        let cursors = self.cursors.get(name)?;
        let last = *cursors.last()?;
        let is_tag = matches!(last.kind(), CXCursor_StructDecl | CXCursor_UnionDecl | CXCursor_EnumDecl);
        let place = if is_tag { last.definition() } else { definition(cursors) }.unwrap_or(last).location();
        let documentation = (self.externs.get(name).and_then(|found| found.documentation.clone()))
            .or_else(|| Some(last.brief_comment()))
            .filter(|comment| !comment.is_empty());
        Some(Declaration { name: name.to_owned(), entity, origin: self.origins.add(place), documentation })
    }

    fn function(
        &mut self,
        last: Cursor<'unit>,
        cursors: &[Cursor<'unit>],
        definition: Option<Cursor<'unit>>,
    ) -> Entity {
        let is_static = last.linkage() == CXLinkage_Internal;
        if !last.ty().has_c_convention() {
            return Skip::CallingConvention.into();
        } else if is_static && last.location().is_some_and(|at| source::declares_intrinsics(&at)) {
            return Skip::Intrinsic.into();
        }
        let parameters = self.parameters(last, cursors);
        let (symbol, ty) = (self.symbol(last), self.types.function(last.ty(), parameters));
        let format = cursors.iter().copied().find_map(attributes::format);
        let wrapper = match definition {
            None if is_static => return Skip::UndefinedStaticFunction.into(),
            Some(definition) if is_static || !definition.is_inline() => self.wrappers.locate(definition, ty),
            // An extern inline function has no address of its own, so it is inlined into one that has.
            Some(definition) if !last.ty().is_variadic() || definition.parameters().is_empty() => {
                let parameters: Vec<_> =
                    definition.parameters().iter().map(|own| passed_spelling(own.ty())).collect();
                let call =
                    format!("({})({})", last.name(), instance::arguments(parameters.len(), |name| name));
                let wrapper = self.wrappers.forward(&call, &parameters, last.ty().result(), definition, ty);
                let needs = [wrapper.needs, vec![symbol.clone()]].concat();
                Wrapper { library_symbol: Some(symbol), needs, ..wrapper }
            }
            _ => return Entity::Function { symbol, ty, format },
        };
        Entity::Compiled(Wrapper { format, ..wrapper })
    }

    /// A label comes first, because bindgen drops a declaration whose symbol it has seen under another name.
    fn symbol(&self, declaration: Cursor) -> String {
        let name = declaration.name();
        attributes::asm_label(declaration).or_else(|| self.externs.get(&name)?.symbol.clone()).unwrap_or(name)
    }

    fn parameters(&mut self, last: Cursor<'unit>, redeclarations: &[Cursor<'unit>]) -> Vec<Parameter> {
        // The type of a function that clang knows as a builtin has lost its typedefs; its parameters have not.
        let mut parameters: Vec<_> = match last.ty().canonical().kind() {
            CXType_FunctionProto => {
                // A definition in the old style takes a `double` for its `float`.
                let is_promoted = |own: ClangType, passed: ClangType| {
                    own.canonical().kind() == CXType_Float && passed.canonical().kind() == CXType_Double
                };
                let types =
                    last.parameters().into_iter().map(Cursor::ty).zip(last.ty().canonical().parameters());
                types
                    .map(|(own, passed)| {
                        self.types.parameter(if is_promoted(own, passed) { passed } else { own })
                    })
                    .collect()
            }
            _ => Vec::new(),
        };
        for &function in redeclarations.iter().rev() {
            for (parameter, declared) in parameters.iter_mut().zip(function.parameters()) {
                parameter.name =
                    parameter.name.take().or(Some(declared.name()).filter(|name| !name.is_empty()));
                parameter.bound = parameter.bound.max(self.types.parameter(declared.ty()).bound);
            }
            for position in attributes::nonnull_parameters(function) {
                if let Some(parameter) = parameters.get_mut(position) {
                    parameter.nonnull = matches!(self.types.underlying(parameter.ty).0, Type::Pointer(_));
                }
            }
        }
        parameters
    }
}

/// Files each declaration under its name. Tags and enumerators inside a record have file scope too.
fn gather<'unit>(
    cursors: &[Cursor<'unit>],
    by_name: &mut BTreeMap<String, Vec<Cursor<'unit>>>,
    field_names: &mut HashSet<String>,
) {
    for &cursor in cursors {
        if cursor.location().is_none_or(|location| source::is_generated(&location)) {
            continue;
        }
        let name = match cursor.kind() {
            CXCursor_FunctionDecl | CXCursor_VarDecl | CXCursor_TypedefDecl | CXCursor_EnumConstantDecl => {
                Some(cursor.name())
            }
            CXCursor_StructDecl | CXCursor_UnionDecl | CXCursor_EnumDecl => {
                gather(&cursor.children(), by_name, field_names);
                types::tagged_name(cursor)
            }
            CXCursor_FieldDecl => {
                field_names.insert(cursor.name());
                None
            }
            _ => None,
        };
        if let Some(name) = name {
            by_name.entry(name).or_default().push(cursor);
        }
    }
}
