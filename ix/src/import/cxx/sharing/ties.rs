//! Finds the classes whose members may use a file's variables. A class that is imported twice has one set of methods,
//! so those variables must be one too.
//!
//! It goes by the names of the declarations in namespaces, since a template does not say which overload it calls.

use std::collections::{BTreeSet, HashMap, HashSet};

use clang_sys::*;
use esh_glue::cxx::Tie;

use super::find::{self, Definition};
use crate::import::clang::Cursor;
use crate::import::cxx::names;
use crate::import::source;

/// The ties of the classes among `items` to the files of `definitions`.
pub fn find<'unit>(items: impl FnOnce() -> Vec<Cursor<'unit>>, definitions: &[Definition]) -> Vec<Tie> {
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
    for item in items() {
        let owner = outermost(item);
        let name = owner.name();
        for used in item.descendants().into_iter().filter_map(used_name) {
            users.entry(used).or_default().insert(name.clone());
        }
        classes.extend(find::is_class_or_template(owner.kind()).then_some(name));
    }
    let mut ties = BTreeSet::new();
    for (file, mut pending) in holders {
        let (key, mut reached) = (source::key(file), HashSet::new());
        while let Some(name) = pending.pop() {
            if reached.insert(name.clone()) {
                pending.extend(users.get(&name).into_iter().flatten().cloned());
            }
        }
        ties.extend(reached.intersection(&classes).map(|class| Tie { class: class.clone(), key }));
    }
    ties.into_iter().collect()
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
