//! Gives the names in namespaces and classes their meanings.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use clang_sys::*;
use esh_glue::cxx::{self, Functions, Template, is_operator};
use esh_glue::{Entity, Literal, Type};

use super::class::{Selection, is_plain_struct};
use super::probes::ANSWER;
use super::{Reader, names};
use crate::import::clang::{ClangType, Cursor, Number};
use crate::import::inclusions::Inclusions;
use crate::import::macros::{Macro, tokens};
use crate::import::{attributes, platform, types};
use crate::job::Job;

/// Namespaces whose contents a library's users seldom want.
const PRIVATE_NAMESPACES: [&str; 5] = ["detail", "details", "internal", "impl", "priv"];

/// The job's own files, without those that have glue already: the C library's, and those of earlier includes.
pub struct Files {
    /// Those of C++'s standard library.
    pub standard: HashSet<String>,
    pub foreign: HashSet<String>,
    /// The files outside the standard libraries that are compiled with the thunks, whichever import they are of.
    pub compiled: HashSet<String>,
    named: HashSet<String>,
}

impl Files {
    pub fn new(job: &Job, inclusions: &Inclusions) -> Files {
        let (named, libc) =
            (inclusions.named_files(), inclusions.includers(&["features.h", "bits/libc-header-start.h"]));
        let is_libc = |file: &String| {
            let is_internal =
                ["/bits/", "/gnu/"].iter().any(|folder| file.contains(folder)) || file.contains("/features");
            platform::is_clang_header(Path::new(file))
                || platform::is_installed_header(Path::new(file)) && (is_internal || libc.contains(file))
        };
        let own = if job.is_on_demand() {
            HashSet::new()
        } else {
            &inclusions.own_files(job) - &inclusions.imported_files(job)
        };
        let is_standard = |file: &String| file.contains("/include/c++/");
        let (standard, mut foreign): (HashSet<_>, HashSet<_>) = own.into_iter().partition(is_standard);
        foreign.retain(|file| named.contains(file) || !is_libc(file));
        let compiled = inclusions.files().into_iter().filter(|file| !is_standard(file) && !is_libc(file));
        Files { standard, foreign, compiled: compiled.collect(), named }
    }

    /// The declarations that `files` have in namespaces.
    pub fn items<'a>(&self, cursors: &[Cursor<'a>], files: &HashSet<String>) -> Vec<Cursor<'a>> {
        let is_declaration = |cursor: &&Cursor| {
            !(CXCursor_PreprocessingDirective..=CXCursor_InclusionDirective).contains(&cursor.kind())
        };
        let mut items = Vec::new();
        for &cursor in cursors.iter().take_while(|_| !files.is_empty()).filter(is_declaration) {
            let is_wanted = cursor.is_in(files);
            if names::is_linkage(cursor)
                || cursor.kind() == CXCursor_Namespace && (is_wanted || !self.is_standard(cursor))
            {
                items.extend(self.items(&cursor.children(), files));
            } else if is_wanted {
                items.push(cursor);
            }
        }
        items
    }

    fn is_standard(&self, cursor: Cursor) -> bool {
        cursor.is_in(&self.standard)
    }
}

impl Job {
    /// Whether it only instantiates what earlier imports declare.
    pub(in crate::import) fn is_on_demand(&self) -> bool {
        self.headers.is_empty() && self.text.as_deref().is_none_or(str::is_empty)
    }
}

fn is_private(name: &str) -> bool {
    name.rsplit("::").skip(1).any(|scope| scope.starts_with('_') || PRIVATE_NAMESPACES.contains(&scope))
}

/// The symbols that each file expects of a library.
pub fn symbols(items: &[Cursor]) -> BTreeMap<String, Vec<String>> {
    let (mut pending, mut symbols) = (items.to_vec(), BTreeMap::<_, Vec<_>>::new());
    while let Some(item) = pending.pop() {
        match item.kind() {
            kind if names::is_class(kind) && item.pattern().is_none() => pending.extend(item.children()),
            CXCursor_FunctionDecl
            | CXCursor_CXXMethod
            | CXCursor_Constructor
            | CXCursor_Destructor
            | CXCursor_VarDecl
                if item.definition().is_none()
                    && !item.is_pure()
                    && !item.is_deleted()
                    && !item.is_defaulted() =>
            {
                let is_constant = item.kind() == CXCursor_VarDecl && item.evaluate().is_some();
                if let Some(location) = item.location().filter(|_| !is_constant && item.is_public()) {
                    symbols.entry(location.file).or_default().push(item.symbol());
                }
            }
            _ => {}
        }
    }
    symbols
}

/// The functions among `items` that are in no class, by the name of their set: the last declaration of each.
fn function_sets<'a>(items: &[Cursor<'a>]) -> BTreeMap<String, Vec<Cursor<'a>>> {
    let mut sets: BTreeMap<_, Vec<Cursor>> = BTreeMap::new();
    let (mut pending, mut functions) = (items.to_vec(), Vec::new());
    while let Some(item) = pending.pop() {
        match item.kind() {
            CXCursor_FunctionDecl if item.pattern().is_some() => {}
            CXCursor_FunctionDecl | CXCursor_FunctionTemplate if !names::is_member(item) => {
                functions.push(item)
            }
            kind if names::is_class(kind) && item.pattern().is_none() => pending.extend(item.children()),
            CXCursor_FriendDecl => {
                pending.extend(item.children().into_iter().filter(|friend| names::is_function(friend.kind())))
            }
            _ => {}
        }
    }
    for function in functions {
        let set = sets.entry(names::free_function(function)).or_default();
        if !set.iter().any(|later| later.first_declaration() == function.first_declaration()) {
            set.insert(0, function);
        }
    }
    sets.retain(|name, _| {
        !["operator new", "operator delete", "operator\"\"", "<deduction"]
            .iter()
            .any(|part| name.contains(part))
    });
    sets
}

impl<'a> Reader<'a> {
    /// Imports `items`. The budget goes first to the headers that were named.
    pub(super) fn add_items(&mut self, items: &[Cursor<'a>], files: &Files) {
        let sets = function_sets(items);
        for is_named in [true, false] {
            for &item in items.iter().filter(|item| item.is_in(&files.named) == is_named) {
                if !names::is_member(item)
                    || names::is_class(item.kind()) && item.first_declaration().is_public()
                {
                    self.add_item(item);
                }
            }
            for (name, set) in sets.iter().filter(|(_, set)| set[0].is_in(&files.named) == is_named) {
                if let Some(function) = self.c_function(set) {
                    self.declare(name.clone(), function, Some(set[0]));
                } else if self.is_within_budget() && !is_private(name) {
                    let functions = self.functions(None, set);
                    self.declare_cxx(name.clone(), cxx::Entity::Functions(functions), Some(set[0]));
                } else {
                    self.defer_functions(name, set);
                }
            }
        }
    }

    /// Declares the public names of the standard library, all for later.
    pub(super) fn add_names(&mut self, items: &[Cursor<'a>]) {
        let is_public =
            |name: &str| name.starts_with("std::") && !name.contains("::_") && !name.ends_with("::");
        let (functions, others): (Vec<Cursor>, Vec<_>) =
            items.iter().partition(|item| names::is_function(item.kind()));
        for (name, set) in function_sets(&functions).iter().filter(|(name, _)| is_public(name)) {
            self.defer_functions(name, set);
        }
        for item in others.into_iter().filter(|item| !names::is_member(*item)) {
            let enumerators = if item.kind() == CXCursor_EnumDecl && !item.is_scoped_enum() {
                item.children()
            } else {
                Vec::new()
            };
            for named in enumerators.into_iter().chain([item]) {
                let name = names::prefix(item.scope()) + &named.name();
                if is_public(&name) {
                    self.defer(name);
                }
            }
        }
    }

    fn defer(&mut self, name: String) {
        if !self.declarations.contains_key(&name) {
            self.declare_cxx(name, cxx::Entity::OnDemand, None);
        }
    }

    fn defer_functions(&mut self, name: &str, set: &[Cursor]) {
        if is_operator(name) || set.iter().all(|function| function.kind() == CXCursor_FunctionTemplate) {
            let functions = Functions::unknown(name);
            self.declare_cxx(name.to_owned(), cxx::Entity::Functions(functions), None);
        } else {
            self.defer(name.to_owned());
        }
    }

    /// A function of C's that a library defines needs no thunk.
    fn c_function(&mut self, set: &[Cursor<'a>]) -> Option<Entity> {
        let &[function] = set else { return None };
        let (ty, symbol) = (function.ty(), function.symbol());
        let is_c_type = |ty: ClangType| {
            let pointee = if ty.canonical().kind() == CXType_Pointer {
                ty.canonical().pointee()
            } else {
                ty.canonical()
            };
            !pointee.is_reference() && (!pointee.is_record() || is_plain_struct(pointee))
        };
        let is_c = function.kind() == CXCursor_FunctionDecl
            && !symbol.starts_with("_Z")
            && function.definition().is_none();
        (is_c && ty.parameters().into_iter().chain([ty.result()]).all(is_c_type)).then(|| {
            let nonnull = attributes::nonnull_parameters(function);
            let parameters = function.parameters().into_iter().enumerate().map(|(position, parameter)| {
                esh_glue::Parameter {
                    name: Some(parameter.name()).filter(|name| !name.is_empty()),
                    nonnull: nonnull.contains(&position),
                    ..self.types.parameter(parameter.ty())
                }
            });
            let parameters = parameters.collect();
            Entity::Function {
                symbol,
                ty: self.types.function(ty, parameters),
                format: attributes::format(function),
            }
        })
    }

    /// Imports anything but a function.
    pub(super) fn add_item(&mut self, item: Cursor<'a>) {
        let name = names::qualified(item);
        match item.kind() {
            _ if item.is_invalid() => {}
            CXCursor_EnumDecl => self.add_enumeration(item),
            kind if names::is_class(kind) && (item.is_unnamed() || item.pattern().is_some()) => {}
            kind if names::is_class(kind) && !is_private(&name) => self.add_class(item),
            _ if item.name().is_empty() => {}
            _ if is_private(&name) && !names::is_function(item.kind()) => self.defer(name),
            CXCursor_TypedefDecl | CXCursor_TypeAliasDecl => {
                let target = item.ty().canonical();
                if target.is_record()
                    && target.declaration().pattern().is_some()
                    && !self.job.is_ahead_of_time
                {
                    return self.defer(name);
                }
                let ty = self.types.lower(item.ty());
                self.declare(name, Entity::Type(ty), Some(item));
            }
            CXCursor_VarDecl => {
                let entity =
                    self.constant(item).unwrap_or_else(|| self.variable(&format!("::{name}"), item.ty()));
                self.declare(name, entity, Some(item));
            }
            CXCursor_ClassTemplate
            | CXCursor_TypeAliasTemplateDecl
            | CXCursor_NamespaceAlias
            | CXCursor_UnexposedDecl => self.defer(name),
            // `using std::abs` must not take a global name from the C library.
            CXCursor_UsingDeclaration
                if !names::is_member(item)
                    && (!names::is_global(item)
                        || item.used().into_iter().all(names::is_in_own_namespace)) =>
            {
                self.defer(name)
            }
            _ => {}
        }
    }

    fn add_class(&mut self, class: Cursor<'a>) {
        let (name, ty) = (names::spelling(class.ty()), self.types.lower(class.ty()));
        self.declare(name, Entity::Type(ty), Some(class.definition().unwrap_or(class)));
        if class.is_definition() {
            class
                .children()
                .into_iter()
                .filter(|member| member.is_public())
                .for_each(|member| self.add_item(member));
            if self.is_within_budget() {
                self.add_members(class.ty().canonical(), Selection::Eager);
            }
        }
    }

    fn add_enumeration(&mut self, enumeration: Cursor<'a>) {
        let ty = self.types.lower(enumeration.ty());
        let name = (!enumeration.is_unnamed()).then(|| names::spelling(enumeration.ty()));
        let outer = (!enumeration.is_scoped_enum()).then(|| names::prefix(enumeration.scope()));
        let prefixes: Vec<_> = name.iter().map(|name| format!("{name}::")).chain(outer).collect();
        for enumerator in
            enumeration.children().into_iter().filter(|child| child.kind() == CXCursor_EnumConstantDecl)
        {
            let constant =
                Entity::Constant { ty, value: Literal::Integer(types::enumerator_value(enumerator)) };
            for prefix in &prefixes {
                self.declare(format!("{prefix}{}", enumerator.name()), constant.clone(), Some(enumerator));
            }
        }
        name.into_iter().for_each(|name| self.declare(name, Entity::Type(ty), Some(enumeration)));
    }

    /// The value of a constant variable that is a number or a string literal.
    pub(super) fn constant(&mut self, variable: Cursor<'a>) -> Option<Entity> {
        let ty = self.types.lower(Some(variable.ty().canonical()).filter(|ty| ty.is_const())?);
        let value = match (self.types.underlying(ty).0, variable.evaluate()) {
            (Type::Scalar(_), Some(Number::Real(real))) => Literal::Real(real),
            (Type::Scalar(scalar) | Type::Enum { representation: scalar, .. }, Some(Number::Bits(bits))) => {
                match scalar.size() {
                    9.. => return None,
                    _ if scalar.is_signed() => Literal::Integer(bits.cast_signed().into()),
                    _ => Literal::Integer(bits.into()),
                }
            }
            (Type::Pointer(_) | Type::Array { .. }, _) => {
                let is_wrapping =
                    |cursor: &Cursor| matches!(cursor.kind(), CXCursor_UnexposedExpr | CXCursor_ParenExpr);
                let unwrap = |cursor: &Cursor<'a>| Some(*cursor).filter(is_wrapping)?.children().pop();
                let core = std::iter::successors(variable.children().pop(), unwrap).last()?;
                Literal::String(tokens::bytes(
                    &(core.kind() == CXCursor_StringLiteral).then(|| core.name())?,
                )?)
            }
            _ => return None,
        };
        Some(Entity::Constant { ty, value })
    }

    pub(super) fn variable(&mut self, expression: &str, ty: ClangType<'a>) -> Entity {
        let thunk = self.thunks.add("void *", "", &format!("return __ix::address_({expression});"));
        Entity::Cxx(cxx::Entity::Variable { thunk, ty: self.types.lower(ty.referent()) })
    }

    /// The value of an expression that is a constant. It is also absent while clang has not been asked.
    pub(super) fn constant_expression(&mut self, expression: &str) -> Option<Entity> {
        let answer = self.probes.ask("", &format!("constexpr auto {ANSWER} = ({expression}), __ix_is_one = __builtin_choose_expr(1, {ANSWER}, {expression});"))?;
        self.constant(answer.declaration().ok()?)
    }

    /// A macro that is no constant is compiled when it is used, like a template.
    pub(super) fn add_macros(&mut self, macros: &[Macro]) {
        for definition in macros.iter().filter(|definition| !definition.name.starts_with('_')) {
            let name = &definition.name;
            // `--instantiate` may have given it a meaning already.
            let is_hidden = self.declarations.get(name).is_some_and(|own| own.origin.is_some());
            self.stateful_macros.extend((definition.may_have_state && !is_hidden).then(|| name.clone()));
            let entity = match (definition.skip, &definition.parameters) {
                _ if self.declarations.contains_key(name) => continue,
                (Some(skip), _) => skip.into(),
                (None, Some(parameters)) => {
                    let template = Template {
                        declaration: format!("#define {name}({})", parameters.join(", ")),
                        least: parameters.len() as u32,
                        most: (!definition.variadic).then_some(parameters.len() as u32),
                        has_receiver: false,
                    };
                    Entity::Cxx(cxx::Entity::Functions(Functions {
                        templates: vec![template],
                        ..Functions::default()
                    }))
                }
                (None, None) => self.constant_expression(name).unwrap_or(Entity::Cxx(cxx::Entity::OnDemand)),
            };
            self.declare(name.clone(), entity, None);
        }
    }
}
