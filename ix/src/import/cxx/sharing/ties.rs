//! Finds the classes whose members may use a file's variables. A class that is imported twice has one set of methods,
//! so those variables must be one too.
//!
//! It goes by the names of the declarations in namespaces, since a template does not say which overload it calls.
//! What can be [called without being named](Unnamed) counts as used by every class.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use clang_sys::*;
use esh_glue::cxx::{Tie, is_operator};
use esh_glue::words;

use super::find::{self, Definition};
use crate::import::clang::{ClangType, Cursor};
use crate::import::cxx::names;
use crate::import::cxx::scope::Files;
use crate::import::source;

/// The functions, other than operators, that a range's `for` and a structured binding look up.
const LOOKED_UP: [&str; 3] = ["begin", "end", "get"];

/// The ties of the compiled classes among `cursors` to the files of `definitions`.
pub fn find(cursors: &[Cursor], files: &Files, definitions: &[Definition]) -> Vec<Tie> {
    let mut holders: HashMap<&str, Vec<String>> = HashMap::new();
    for definition in definitions.iter().filter(|definition| !definition.variables.is_empty()) {
        let cursor = definition.cursor;
        let bindings = cursor.name().split(['[', ',', ' ', ']']).map(String::from).collect::<Vec<_>>();
        let names = holders.entry(&definition.file).or_default();
        match cursor.kind() {
            CXCursor_UnexposedDecl => names.extend(bindings.into_iter().filter(|name| !name.is_empty())),
            CXCursor_UnionDecl => names.extend(definition.variables.iter().cloned()),
            _ => {}
        }
        names.push(outermost(cursor).name());
    }
    if holders.is_empty() {
        return Vec::new();
    }
    let (mut users, mut classes) = (HashMap::<_, HashSet<_>>::new(), HashSet::new());
    let mut owners: HashMap<_, Vec<_>> = HashMap::new();
    for item in files.items(cursors, &files.compiled).into_iter().chain(assembly(cursors, files)) {
        let owner = outermost(item);
        let name = owner.name();
        for part in item.descendants().into_iter().chain([item]) {
            for used in used_name(part).into_iter().chain(hidden_names(part, item)) {
                users.entry(used).or_default().insert(name.clone());
            }
            // What is called by the symbol of a declaration is that declaration.
            if part.kind() == CXCursor_AsmLabelAttr {
                users.entry(name.clone()).or_default().insert(part.name());
            }
            // A friend that is defined in its class has that class's uses.
            if part.kind() == CXCursor_FriendDecl {
                let friends = part.children().into_iter().filter(|own| own.is_definition());
                users.entry(name.clone()).or_default().extend(friends.map(Cursor::name));
            }
        }
        owners.entry(name.clone()).or_default().push(owner);
        classes.extend(find::is_class_or_template(owner.kind()).then_some(name));
    }
    let (mut ties, unnamed) = (BTreeSet::new(), Unnamed { cursors, files, standard_names: OnceCell::new() });
    for (file, mut pending) in holders {
        let (key, mut reached) = (source::key(file), HashSet::new());
        while let Some(name) = pending.pop() {
            if reached.insert(name.clone()) {
                pending.extend(users.get(&name).into_iter().flatten().cloned());
            }
        }
        let ties_all =
            reached.iter().filter_map(|name| owners.get(name)).flatten().any(|&own| unnamed.may_call(own));
        let tied = classes.iter().filter(|class| ties_all || reached.contains(*class));
        ties.extend(tied.map(|class| Tie { class: class.clone(), key }));
    }
    ties.into_iter().collect()
}

/// The calls that the compiled files do not spell: those of the language, those in the standard libraries, and those of
/// what assembly defines. A member needs no such care, since something has to name its class.
struct Unnamed<'a> {
    cursors: &'a [Cursor<'a>],
    files: &'a Files,
    standard_names: OnceCell<HashSet<String>>,
}

impl Unnamed<'_> {
    fn may_call(&self, declaration: Cursor) -> bool {
        let name = declaration.name();
        // It specializes or replaces something standard.
        let is_standard = !declaration.first_declaration().is_in(&self.files.compiled)
            || find::lineage(declaration)
                .any(|scope| scope.kind() == CXCursor_Namespace && scope.name() == "std");
        let is_found_by_arguments = || {
            declaration.ty().canonical().parameters().into_iter().any(may_have_namespace)
                && (LOOKED_UP.contains(&name.as_str()) || self.standard_names().contains(&name))
        };
        is_standard
            || is_assembly(declaration)
            || find::is_function(declaration.kind()) && (is_operator(&name) || is_found_by_arguments())
    }

    /// All that the standard libraries declare in namespaces, which includes each name that they let a user overload.
    fn standard_names(&self) -> &HashSet<String> {
        self.standard_names.get_or_init(|| {
            let (mut pending, mut found) = (self.cursors.to_vec(), HashSet::new());
            while let Some(cursor) = pending.pop() {
                if cursor.kind() == CXCursor_Namespace || names::is_linkage(cursor) {
                    pending.extend(cursor.children());
                } else if !cursor.is_in(&self.files.compiled) {
                    found.insert(cursor.name());
                }
            }
            found
        })
    }
}

/// Whether a parameter of this type can take an argument by whose namespace its function is found.
fn may_have_namespace(ty: ClangType) -> bool {
    !(CXType_Void..=CXType_NullPtr).contains(&ty.canonical().kind())
}

/// Whether `declaration` is assembly outside any function.
fn is_assembly(declaration: Cursor) -> bool {
    names::is_linkage(declaration)
        && declaration.children().is_empty()
        && words(&declaration.printed()).next() == Some("__asm")
}

/// All such that the compiled files have. It is among no items, since libclang shows it as it does `extern "C" {}`.
fn assembly<'a>(cursors: &[Cursor<'a>], files: &Files) -> Vec<Cursor<'a>> {
    let is_scope = |cursor: Cursor| cursor.kind() == CXCursor_Namespace || names::is_linkage(cursor);
    let scopes = cursors.iter().copied().filter(|&cursor| is_scope(cursor) && cursor.is_in(&files.compiled));
    scopes
        .flat_map(|own| if is_assembly(own) { vec![own] } else { assembly(&own.children(), files) })
        .collect()
}

/// The words of a part of `item` whose references libclang does not show: assembly, a template of a variable, or a
/// declaration with an attribute such as `cleanup`. Only a declaration can be printed, so a statement has its item's.
fn hidden_names(part: Cursor, item: Cursor) -> Vec<String> {
    let has_attribute = || part.children().iter().any(|own| own.kind() == CXCursor_UnexposedAttr);
    let text = match part.kind() {
        CXCursor_AsmStmt => item.printed_whole(),
        CXCursor_AsmLabelAttr => part.name(),
        CXCursor_UnexposedDecl => part.printed(),
        CXCursor_VarDecl | CXCursor_FunctionDecl if has_attribute() => part.printed(),
        _ => return Vec::new(),
    };
    let text = text.replace("\\n", " ").replace("\\t", " ");
    let symbols = words(&text).map(|word| word.trim_start_matches('$'));
    symbols.flat_map(|symbol| mangled_names(symbol).chain([symbol])).map(String::from).collect()
}

/// The names that a mangled symbol has, each after its length.
fn mangled_names(symbol: &str) -> impl Iterator<Item = &str> {
    let mut rest = symbol.strip_prefix("_Z").unwrap_or_default();
    std::iter::from_fn(move || {
        let digits = rest.trim_start_matches(|letter: char| !letter.is_ascii_digit());
        let (length, after) = digits.split_at(digits.find(|letter: char| !letter.is_ascii_digit())?);
        let name;
        (name, rest) = after.split_at_checked(length.parse().ok()?)?;
        Some(name)
    })
}

/// `declaration`, or the class in a namespace that it is inside.
fn outermost(declaration: Cursor) -> Cursor {
    let classes = find::lineage(declaration).take_while(|scope| {
        *scope == declaration || scope.kind() != CXCursor_Namespace && !names::is_linkage(*scope)
    });
    classes.last().unwrap_or(declaration)
}

/// The name in a namespace that `part` refers to.
fn used_name(part: Cursor) -> Option<String> {
    let name = match part.kind() {
        CXCursor_OverloadedDeclRef => part.name(),
        CXCursor_TypeRef | CXCursor_TemplateRef => outermost(part.referenced()).name(),
        CXCursor_DeclRefExpr | CXCursor_MemberRefExpr => {
            let declaration = part.referenced();
            match (declaration.kind(), declaration.scope()) {
                (_, scope) if find::is_function(scope.kind()) => return None,
                (CXCursor_FieldDecl, scope) if scope.is_anonymous_record() => declaration.name(),
                _ => outermost(declaration).name(),
            }
        }
        _ => return None,
    };
    Some(name).filter(|name| !name.is_empty())
}
