//! Prints what a glue holds of C++.

use esh_glue::cxx::{Entity, Fault, Functions, Overload, Thunk, special};
use esh_glue::{Error, Glue};

/// Whether a listing of all declarations has this one. Of those that C++ has no name for, it has constructors.
pub fn is_shown(name: &str) -> bool {
    let is_special = name.ends_with(')') && !name.ends_with("operator()");
    !is_special || [special::BASIC, special::NEW, "(instances)"].iter().any(|kind| name.ends_with(kind))
}

/// The declarations of a set that cannot be called, each with the reason.
pub fn omissions(faults: &[(Thunk, Fault)], set: &Functions) -> Vec<(String, String)> {
    let failed = set
        .overloads
        .iter()
        .filter_map(|overload| Some((overload.declaration.clone(), fault(faults, overload)?)));
    set.omitted.iter().cloned().chain(failed).collect()
}

fn fault(faults: &[(Thunk, Fault)], overload: &Overload) -> Option<String> {
    let position = faults.binary_search_by_key(&overload.thunk?, |(thunk, _)| *thunk).ok()?;
    Some(match &faults[position].1 {
        Fault::Refused(reason) => reason.clone(),
        Fault::Needs(_) => "no library of those defines it; name the one that does with -l".to_owned(),
    })
}

pub fn declaration(glue: &Glue, name: &str, entity: &Entity) -> Result<String, Error> {
    Ok(match entity {
        Entity::Functions(set) => {
            let omitted = omissions(&glue.faults()?, set);
            let declarations = set.overloads.iter().map(|overload| &overload.declaration);
            let usable = declarations.filter(|own| omitted.iter().all(|(other, _)| other != *own));
            let templates = set.templates.iter().map(|template| &template.declaration);
            let lines = (usable.map(|declaration| format!("  {declaration};")))
                .chain(
                    templates
                        .map(|declaration| format!("  {declaration}; // needs a compiler, or --instantiate")),
                )
                .chain(
                    omitted
                        .iter()
                        .map(|(declaration, reason)| format!("  // {declaration} is not imported: {reason}")),
                );
            format!("{name}:\n{}", lines.collect::<Vec<_>>().join("\n"))
        }
        Entity::Variable { .. } => format!("{name}; // a variable"),
        Entity::OnDemand => format!("{name}; // needs a compiler, or --instantiate"),
        _ => format!("{name};"),
    })
}
