//! Finds the declarations that define state, or that keep it from being seen in another library.
//!
//! In a text every variable counts. In a header only those do that can change and that C++ would give each file a copy
//! of, since its author has allowed for many copies of a constant, and finding one costs time.

use std::collections::HashSet;

use clang_sys::*;

use crate::import::clang::{ClangType, Cursor};
use crate::import::cxx::names;
use crate::import::{attributes, source};

/// What an unnamed namespace is called in symbols, which a demangler knows.
pub const UNNAMED_NAMESPACE: &str = "_GLOBAL__N_1";
/// What a variable's name follows in that of its type, if that has none.
pub const TYPE_OF: &str = "__ix_type_of_";
/// The variable that a function gets which the loader calls.
pub const HAS_RUN: &str = "__ix_has_run";

pub struct Definition<'unit> {
    pub cursor: Cursor<'unit>,
    pub file: String,
    pub is_in_text: bool,
    pub form: Form,
    /// The names of the variables that it is or has.
    pub variables: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// A variable, a function, or a template of either.
    Declaration,
    /// A function with the attribute `constructor` or `destructor`, and the offset of its body.
    Hook(usize),
    /// A structured binding.
    Bindings,
    UnnamedNamespace,
    /// What stays as it is written: a member within its class, or what cannot be `inline`.
    Fixed,
}

impl Definition<'_> {
    pub fn is_namespace(&self) -> bool {
        self.form == Form::UnnamedNamespace
    }

    /// The tokens that rewriting it looks at, with their offsets.
    pub fn head(&self) -> Vec<(usize, String)> {
        let [_, name, end] = self.cursor.offsets();
        match self.form {
            Form::Declaration | Form::UnnamedNamespace => self.cursor.tokens_until(name),
            Form::Hook(body) => self.cursor.tokens_until(body),
            Form::Bindings => self.cursor.tokens_until(end),
            Form::Fixed => Vec::new(),
        }
    }

    /// Whether it is a variable that says it is `inline`, which libclang has no other way to tell.
    pub fn is_shared_already(&self) -> bool {
        !self.is_namespace()
            && self.cursor.linkage() == CXLinkage_External
            && self.head().iter().any(|(_, token)| token == "inline")
    }
}

/// Those in `files`.
pub fn definitions<'unit>(cursors: &[Cursor<'unit>], files: &HashSet<String>) -> Vec<Definition<'unit>> {
    let (mut found, mut stateless, mut templates) = (Vec::new(), Vec::new(), HashSet::new());
    let place = |cursor: Cursor, file: &str| (file.to_owned(), cursor.offsets()[1], cursor.name());
    let is_code = |cursor: &&Cursor| {
        !(CXCursor_PreprocessingDirective..=CXCursor_InclusionDirective).contains(&cursor.kind())
    };
    let mut pending: Vec<_> = cursors.iter().filter(is_code).map(|&cursor| (cursor, false)).collect();
    while let Some((cursor, is_in_class)) = pending.pop() {
        let Some(file) = cursor.location().map(|at| at.file) else { continue };
        let kind = cursor.kind();
        // A namespace may be opened in one file around the `#include` of another.
        if names::is_linkage(cursor) || kind == CXCursor_Namespace && cursor.name() != "std" {
            pending.extend(cursor.children().into_iter().map(|inner| (inner, false)));
        }
        if !files.contains(&file) {
            continue;
        }
        templates.extend(is_templated_variable(cursor).then(|| place(cursor, &file)));
        let is_in_text = source::is_text(&file) || source::is_text(&cursor.presumed_file());
        let (form, variables) = match kind {
            CXCursor_Namespace if cursor.name().is_empty() => (Form::UnnamedNamespace, Vec::new()),
            _ if !is_in_text && has_vague_linkage(cursor, is_in_class) => continue,
            CXCursor_UnionDecl if cursor.is_anonymous_record() && !is_in_class => {
                (Form::Fixed, cursor.ty().fields().into_iter().map(Cursor::name).collect())
            }
            _ if is_class_or_template(kind) || kind == CXCursor_FriendDecl => {
                pending.extend(cursor.children().into_iter().map(|inner| (inner, true)));
                continue;
            }
            _ if let Some((form, variables)) = state_of(cursor, is_in_text) => {
                (if is_in_class { Form::Fixed } else { form }, variables)
            }
            _ => {
                let is_free = is_function(kind) && !is_in_class && !names::is_member(cursor);
                if is_free && cursor.linkage() != CXLinkage_External {
                    let form = Form::Declaration;
                    stateless.push(Definition { cursor, file, is_in_text, form, variables: Vec::new() });
                }
                continue;
            }
        };
        found.push(Definition { cursor, file, is_in_text, form, variables });
    }
    // An instance of a variable is listed too, at the place of its template.
    found.retain(|own| {
        is_templated_variable(own.cursor) || !templates.contains(&place(own.cursor, &own.file))
    });
    // It is the first declaration of a function that makes it `static`, and one declaration may have several names.
    let start = |own: &Definition| (own.file.clone(), own.cursor.offsets()[0]);
    let mut settled = 0;
    while settled < found.len() {
        let (firsts, starts): (HashSet<_>, HashSet<_>) =
            found[settled..].iter().map(|own| (own.cursor.first_declaration(), start(own))).unzip();
        settled = found.len();
        let is_tied = |own: &mut Definition| {
            firsts.contains(&own.cursor.first_declaration()) || starts.contains(&start(own))
        };
        found.extend(stateless.extract_if(.., is_tied).map(|own| Definition {
            variables: static_locals(&own.cursor.descendants()).map(Cursor::name).collect(),
            ..own
        }));
    }
    found
}

fn static_locals<'unit>(inner: &[Cursor<'unit>]) -> impl Iterator<Item = Cursor<'unit>> {
    let is_static = |local: &Cursor| {
        local.kind() == CXCursor_VarDecl && (local.is_marked_static() || local.is_thread_local())
    };
    inner.iter().copied().filter(is_static)
}

/// The names of the types in `namespace`, and in those within it.
pub fn types_in(namespace: Cursor) -> Vec<String> {
    let of_member = |member: Cursor| match member.kind() {
        CXCursor_Namespace => types_in(member),
        kind if is_class_or_template(kind) || kind == CXCursor_EnumDecl => vec![member.name()],
        _ => Vec::new(),
    };
    namespace.children().into_iter().flat_map(of_member).collect()
}

pub fn is_function(kind: CXCursorKind) -> bool {
    names::is_function(kind) || kind == CXCursor_Destructor
}

pub fn is_class_or_template(kind: CXCursorKind) -> bool {
    names::is_class(kind) || is_class_template(kind)
}

fn is_class_template(kind: CXCursorKind) -> bool {
    matches!(kind, CXCursor_ClassTemplate | CXCursor_ClassTemplatePartialSpecialization)
}

/// `declaration` and the namespaces and classes that it is a member of, the innermost first.
pub fn lineage(declaration: Cursor) -> impl Iterator<Item = Cursor> {
    let is_scope = |scope: &Cursor| {
        is_class_or_template(scope.kind()) || scope.kind() == CXCursor_Namespace || names::is_linkage(*scope)
    };
    std::iter::successors(Some(declaration), move |inner| Some(inner.scope()).filter(is_scope))
}

fn is_in_template(declaration: Cursor) -> bool {
    lineage(declaration).any(|scope| is_class_template(scope.kind()))
}

/// Whether it is a template of a variable, or a variable in a template of a class.
fn is_templated_variable(declaration: Cursor) -> bool {
    match declaration.kind() {
        CXCursor_UnexposedDecl => declaration.ty().kind() == CXType_Invalid,
        kind => kind == CXCursor_VarDecl && is_in_template(declaration),
    }
}

/// Whether it has vague linkage: C++ has one of whatever it defines, however many files include it.
fn has_vague_linkage(declaration: Cursor, is_in_class: bool) -> bool {
    let kind = declaration.kind();
    declaration.linkage() == CXLinkage_External
        && (is_in_class
            || is_class_or_template(kind)
            || kind == CXCursor_FunctionTemplate
            || is_templated_variable(declaration)
            || declaration.is_inline()
            || is_in_template(declaration))
}

/// How to share the state that `definition` has, and its variables.
fn state_of(definition: Cursor, is_in_text: bool) -> Option<(Form, Vec<String>)> {
    let (kind, name) = (definition.kind(), definition.name());
    let counts = |variable: Cursor| is_in_text || can_change(variable);
    let (form, own) = match kind {
        _ if !definition.is_definition() || is_function(kind) && definition.is_deleted() => return None,
        CXCursor_FunctionDecl if name == "main" => (Form::Fixed, None),
        _ if is_function(kind) => match hook_body(definition) {
            Some(body) => (Form::Hook(body), Some(HAS_RUN.to_owned())),
            None => (Form::Declaration, None),
        },
        CXCursor_FieldDecl => (Form::Fixed, None),
        CXCursor_VarDecl if is_number(definition) => return None,
        CXCursor_VarDecl => (Form::Declaration, counts(definition).then_some(name)),
        // libclang has no kinds for structured bindings, for their names, or for templates of variables.
        CXCursor_UnexposedDecl if let Some(bindings) = name.strip_prefix('[') => {
            let first = bindings.split([',', ']']).next()?;
            return counts(definition).then(|| match definition.ty().canonical().kind() {
                // Only a structured binding copies an array.
                CXType_ConstantArray => (Form::Fixed, vec![first.to_owned()]),
                _ => (Form::Bindings, vec![format!("__ix_whole_of_{first}")]),
            });
        }
        CXCursor_UnexposedDecl if definition.linkage() > CXLinkage_NoLinkage && is_variable(definition) => {
            (Form::Declaration, counts(definition).then_some(name))
        }
        _ => return None,
    };
    // A header's constant may be a table of great size.
    let inner =
        if own.is_some() || is_in_text || is_function(kind) { definition.descendants() } else { Vec::new() };
    let has_state = own.is_some() || static_locals(&inner).any(counts);
    // A template's instance for a local type is shared only if the function around that type is.
    let is_type = |inner: &Cursor| {
        names::is_class(inner.kind()) || matches!(inner.kind(), CXCursor_LambdaExpr | CXCursor_EnumDecl)
    };
    let has_types = is_in_text && inner.iter().any(is_type);
    // The constants in a function are shared along with the rest.
    (has_types || has_state)
        .then(|| (form, own.into_iter().chain(static_locals(&inner).map(Cursor::name)).collect()))
}

/// Whether what libclang has no kind for is a variable, rather than a concept or a deduction guide.
fn is_variable(declaration: Cursor) -> bool {
    !declaration.name().starts_with('<') && !has_word(declaration, "concept")
}

fn has_word(declaration: Cursor, word: &str) -> bool {
    let printed = declaration.printed();
    let head = printed.split(&format!(" {} ", declaration.name())).next().unwrap_or_default();
    head.split_whitespace().any(|own| own == word)
}

/// Whether it is a constant that the compiler knows the value of.
fn is_number(variable: Cursor) -> bool {
    variable.ty().canonical().is_const() && !is_in_template(variable) && variable.evaluate().is_some()
}

/// Whether it can change, or may be the only way to something that can.
fn can_change(variable: Cursor) -> bool {
    let is_mutable =
        |ty: ClangType| !ty.is_const() && !matches!(ty.kind(), CXType_FunctionProto | CXType_FunctionNoProto);
    match variable.ty().canonical() {
        ty if ty.kind() == CXType_Invalid => !has_word(variable, "const") && !has_word(variable, "constexpr"),
        ty if ty.is_reference() => is_mutable(ty.pointee()) && !has_word(variable, "constexpr"),
        ty if !ty.is_const() => true,
        ty if ty.kind() == CXType_Pointer => is_mutable(ty.pointee()) && !has_word(variable, "constexpr"),
        ty => {
            ty.is_record() && !ty.is_plain_data() && ty.size() > Some(1) && !has_word(variable, "constexpr")
        }
    }
}

/// The offset of the body of a function that the loader calls.
fn hook_body(function: Cursor) -> Option<usize> {
    let body = attributes::is_hook(function).then(|| function.children().pop()).flatten()?;
    (body.kind() == CXCursor_CompoundStmt).then(|| body.offsets()[0])
}
