//! Gives each name of a translation unit its meaning.
//!
//! Of several declarations of a name the last counts, with the parameter names and attributes of the
//! others. A macro then replaces the declaration of its name, as it does in C, unless that is a function.

#![allow(non_upper_case_globals, reason = "libclang's constants keep their C names")]

use std::collections::{BTreeMap, HashMap, HashSet};

use clang_sys::*;
use esh_glue::{Contents, Declaration, Entity, Literal, Parameter, Type};

use super::clang::{Cursor, Location};
use super::externs::Externs;
use super::macros::Macro;
use super::probes::{Meaning, Probes};
use super::skip::Skip;
use super::types::{self, Types};
use super::{attributes, source};

/// The `static const` variables among `cursors`, which may turn out to be constants.
pub fn static_constants(cursors: &[Cursor], own_files: &HashSet<String>) -> Vec<String> {
    (cursors.iter())
        .filter(|cursor| cursor.kind() == CXCursor_VarDecl && cursor.linkage() == CXLinkage_Internal)
        .filter(|variable| variable.ty().canonical().is_const() && is_in(**variable, own_files))
        .map(|variable| variable.name())
        .collect()
}

pub struct Declarations<'unit> {
    /// Every declaration of each name in the unit, in source order.
    cursors: BTreeMap<String, Vec<Cursor<'unit>>>,
    externs: Externs,
    types: Types<'unit>,
    files: Vec<String>,
    file_numbers: HashMap<String, u32>,
    imported: BTreeMap<String, Declaration>,
}

impl<'unit> Declarations<'unit> {
    /// Imports the names that `own_files` declare.
    pub fn new(top_level: &[Cursor<'unit>], externs: Externs, own_files: &HashSet<String>) -> Self {
        let mut cursors = BTreeMap::new();
        gather(top_level, &mut cursors);
        let own_names: Vec<String> = (cursors.iter())
            .filter(|(_, cursors)| cursors.iter().any(|cursor| is_in(*cursor, own_files)))
            .map(|(name, _)| name.clone())
            .collect();
        let mut declarations = Declarations {
            cursors,
            externs,
            types: Types::default(),
            files: Vec::new(),
            file_numbers: HashMap::new(),
            imported: BTreeMap::new(),
        };
        for name in own_names {
            let declaration = declarations.lower(&name);
            declarations.imported.extend(declaration.map(|declaration| (name, declaration)));
        }
        declarations
    }

    /// Adds what the probes of `macros` and `variables` found.
    pub fn add_probed(&mut self, probes: &Probes<'unit>, macros: &[Macro], variables: &[String]) {
        for (number, name) in (macros.len()..).zip(variables) {
            if let Some(Meaning::Entity(entity)) = probes.meaning(number, &mut self.types)
                && let Some(declaration) = self.imported.get_mut(name)
            {
                declaration.entity = entity;
            }
        }
        for (number, definition) in macros.iter().enumerate() {
            if let Some(meaning) = probes.meaning(number, &mut self.types) {
                self.add_macro(
                    definition,
                    definition.skip.map_or(meaning, |skip| Meaning::Entity(skip.into())),
                );
            }
        }
    }

    /// The glue, so far without libraries.
    pub fn finish(self) -> Contents {
        let declarations = self.imported.into_values().collect();
        Contents { libraries: Vec::new(), files: self.files, types: self.types.finish(), declarations }
    }

    fn add_macro(&mut self, definition: &Macro, meaning: Meaning) {
        let declared = self.imported.get(&definition.name);
        if declared.is_some_and(|declared| {
            definition.is_function_like || matches!(declared.entity, Entity::Function { .. })
        }) {
            return;
        }
        let declared_documentation = declared.and_then(|declared| declared.documentation.clone());
        let (entity, documentation) = match meaning {
            Meaning::Entity(entity) => (entity, declared_documentation),
            Meaning::Alias(target) => match self.lower(&target) {
                Some(target) => (target.entity, target.documentation),
                None => (Skip::NotConstant.into(), None),
            },
        };
        let (name, origin) = (definition.name.clone(), self.origin(definition.location.clone()));
        self.imported.insert(name.clone(), Declaration { name, entity, origin, documentation });
    }

    fn lower(&mut self, name: &str) -> Option<Declaration> {
        let cursors = self.cursors.get(name)?.clone();
        let last = *cursors.last()?;
        let is_static = last.linkage() == CXLinkage_Internal;
        let entity = match last.kind() {
            CXCursor_FunctionDecl if is_static => Skip::StaticFunction.into(),
            CXCursor_FunctionDecl if !last.ty().has_c_convention() => Skip::CallingConvention.into(),
            CXCursor_FunctionDecl => {
                let parameters = self.parameters(last, &cursors);
                Entity::Function { symbol: self.symbol(last), ty: self.types.function(last.ty(), parameters) }
            }
            CXCursor_VarDecl if is_static => Skip::StaticVariable.into(),
            CXCursor_VarDecl => Entity::Variable {
                symbol: self.symbol(last),
                ty: self.types.lower(last.ty()),
                thread_local: last.is_thread_local(),
            },
            CXCursor_EnumConstantDecl => Entity::Constant {
                ty: self.types.lower(last.ty()),
                value: Literal::Integer(types::enumerator_value(last)),
            },
            _ => Entity::Type(self.types.lower(last.ty())),
        };
        let documentation = (self.externs.get(name).and_then(|found| found.documentation.clone()))
            .or_else(|| Some(last.brief_comment()))
            .filter(|comment| !comment.is_empty());
        Some(Declaration {
            name: name.to_owned(),
            entity,
            origin: self.origin(last.location()),
            documentation,
        })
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
                last.parameters().iter().map(|own| self.types.parameter(own.ty())).collect()
            }
            _ => Vec::new(),
        };
        for &function in redeclarations.iter().rev() {
            for (parameter, declared) in parameters.iter_mut().zip(function.parameters()) {
                parameter.name =
                    parameter.name.take().or(Some(declared.name()).filter(|name| !name.is_empty()));
                parameter.bound = parameter.bound.or(declared.ty().canonical().length());
            }
            for position in attributes::nonnull_parameters(function) {
                if let Some(parameter) = parameters.get_mut(position) {
                    parameter.nonnull = matches!(self.types.underlying(parameter.ty).0, Type::Pointer(_));
                }
            }
        }
        parameters
    }

    fn origin(&mut self, location: Option<Location>) -> Option<(u32, u32)> {
        let Location { file, line, .. } = location?;
        let number = self.file_numbers.entry(file).or_insert_with_key(|file| {
            self.files.push(file.clone());
            self.files.len() as u32 - 1
        });
        Some((*number, line))
    }
}

/// Files each declaration under its name. Tags and enumerators inside a record have file scope too.
fn gather<'unit>(cursors: &[Cursor<'unit>], by_name: &mut BTreeMap<String, Vec<Cursor<'unit>>>) {
    for &cursor in cursors {
        if cursor.location().is_none_or(|location| source::is_generated(&location)) {
            continue;
        }
        let name = match cursor.kind() {
            CXCursor_FunctionDecl | CXCursor_VarDecl | CXCursor_TypedefDecl | CXCursor_EnumConstantDecl => {
                Some(cursor.name())
            }
            CXCursor_StructDecl | CXCursor_UnionDecl | CXCursor_EnumDecl => {
                gather(&cursor.children(), by_name);
                types::tagged_name(cursor)
            }
            _ => None,
        };
        if let Some(name) = name {
            by_name.entry(name).or_default().push(cursor);
        }
    }
}

fn is_in(cursor: Cursor, files: &HashSet<String>) -> bool {
    cursor.location().is_some_and(|location| files.contains(&location.file))
}
