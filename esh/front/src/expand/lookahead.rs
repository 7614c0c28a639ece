//! Looks ahead in a file for the names that it defines or assigns.
//!
//! This runs before the file's macros and imports exist, so it goes by how forms are spelled. A name
//! that it misses is still defined when its form is expanded. One that it takes wrongly for assigned
//! only loses a declared integration, or an enumerator's type.

use super::forms::generic_names;
use super::{EXTENSIBLE, Special};
use crate::world::Environment;
use crate::{Symbol, Syntax};

fn spelled(form: &Syntax) -> Option<(Special, &[Syntax])> {
    let (head, operands) = form.as_list()?.split_first()?;
    Some((Special::named(head.as_word()?)?, operands))
}

/// Gives `environment` the variables that the top-level `form` defines, and the names that it assigns.
pub(crate) fn declare_definitions(environment: &mut Environment, form: &Syntax) {
    declare(environment, form, true);
    note_assigned(environment, form);
}

/// The same, but binds nothing.
pub(super) fn foresee_definitions(environment: &mut Environment, form: &Syntax) {
    declare(environment, form, false);
    note_assigned(environment, form);
}

fn note_assigned(environment: &mut Environment, form: &Syntax) {
    each_assigned(form, &mut |name| _ = environment.assigned.insert(name.clone()));
}

/// Unless `is_certain`, the form may be left out, so its names are only foreseen.
fn declare(environment: &mut Environment, form: &Syntax, is_certain: bool) {
    let names: Vec<_> = match spelled(form) {
        Some((Special::Begin, forms)) => {
            return forms.iter().for_each(|form| declare(environment, form, is_certain));
        }
        Some((Special::CondExpand, clauses)) => {
            let forms = clauses.iter().flat_map(|clause| clause.spine().0.iter().skip(1));
            return forms.for_each(|form| declare(environment, form, false));
        }
        Some((Special::Define | Special::DefineStar, [target, ..])) => vec![innermost_head(target)],
        Some((Special::DefineValues, [formals, _])) => {
            let (required, rest) = formals.spine();
            required.iter().chain(rest).collect()
        }
        Some((Special::DefineRecordType, [name, constructor, predicate, fields @ ..])) => {
            let procedures = fields.iter().flat_map(|field| field.spine().0.iter().skip(1));
            [name, constructor, predicate].map(innermost_head).into_iter().chain(procedures).collect()
        }
        Some((special, operands)) => {
            // Whether these are defined here depends on what they mean by then.
            let generics = generic_names(special, operands).into_iter().filter_map(Syntax::as_identifier);
            let shadowed = generics.filter(|generic| !EXTENSIBLE.contains(&generic.name.as_str()));
            return environment.foreseen.extend(shadowed.map(|generic| generic.name.clone()));
        }
        None => return,
    };
    for identifier in names.into_iter().filter_map(Syntax::as_identifier) {
        if is_certain {
            environment.define(identifier);
        } else {
            environment.foreseen.insert(identifier.name.clone());
        }
    }
}

fn innermost_head(form: &Syntax) -> &Syntax {
    form.spine().0.first().map_or(form, innermost_head)
}

/// Visits each name that `set!` or `fluid-let` assigns anywhere in `form`.
pub(super) fn each_assigned(form: &Syntax, visit: &mut impl FnMut(&Symbol)) {
    let places = match form.as_list() {
        Some([head, place, _]) if head.as_word() == Some(Special::Set.name()) => vec![place],
        Some([head, bindings, ..]) if head.as_word() == Some("fluid-let") => {
            bindings.spine().0.iter().filter_map(|binding| binding.spine().0.first()).collect()
        }
        _ => Vec::new(),
    };
    places.into_iter().filter_map(Syntax::as_identifier).for_each(|place| visit(&place.name));
    form.spine().0.iter().for_each(|part| each_assigned(part, visit));
}
