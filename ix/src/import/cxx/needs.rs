//! Finds the symbols that each thunk would call and no library defines, so that using it is an error and not a
//! jump to address zero, and likewise the variables that it would use a second copy of. It follows the relocations of
//! the object file, as a linker does.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use esh_glue::cxx::{Fault, Thunk};
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionIndex};

use crate::import::{link, platform};

/// A library that was built without RTTI lacks these, and can be derived from all the same.
const TYPE_INFORMATION: &str = "_ZTI";

pub fn find(
    object: &[u8],
    mut missing: HashSet<String>,
    copies: &[(SectionIndex, String)],
    libraries: &[String],
    thunks: impl Iterator<Item = Thunk>,
) -> object::Result<Vec<(Thunk, Fault)>> {
    let defined = link::definitions(&[libraries, &platform::COMPILER_RUNTIME.map(String::from)].concat());
    missing.retain(|symbol| !defined.contains(symbol.as_bytes()) && !symbol.starts_with(TYPE_INFORMATION));
    let file = object::File::parse(object)?;
    let (mut users, mut direct_users) = (HashMap::<_, HashSet<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    for section in file.sections() {
        for (_, relocation) in section.relocations() {
            let RelocationTarget::Symbol(index) = relocation.target() else { continue };
            let symbol = file.symbol_by_index(index)?;
            if let Some(used) = symbol.section_index() {
                users.entry(used).or_default().insert(section.index());
            } else if missing.contains(symbol.name()?) && !symbol.is_weak() {
                direct_users.entry(symbol.name()?).or_default().push(section.index());
            }
        }
    }
    let needs = spread(direct_users, &users);
    let copies = spread(copies.iter().map(|(section, name)| (name.as_str(), vec![*section])), &users);
    let sections: HashMap<_, _> =
        file.symbols().filter_map(|symbol| Some((symbol.name().ok()?, symbol.section_index()?))).collect();
    // The initializers of variables run before any thunk can.
    let initializers = file.section_by_name(".init_array").map(|section| section.index());
    let fault = |thunk: Thunk| {
        let own = sections.get(thunk.symbol().as_str()).into_iter().chain(&initializers);
        if let Some(name) = own.clone().filter_map(|section| copies.get(section)).flatten().next() {
            let reason = format!(
                "it would have a second copy of the variable {name}, which only the import that defines it can use"
            );
            return Some((thunk, Fault::Refused(reason)));
        }
        let symbols = own.filter_map(|section| needs.get(section)).flatten();
        let symbols: Vec<_> = symbols.map(|&symbol| symbol.to_owned()).collect();
        (!symbols.is_empty()).then_some((thunk, Fault::Needs(symbols)))
    };
    Ok(thunks.filter_map(fault).collect())
}

/// The names that each section comes to, given those where each name is met and the `users` of each section.
fn spread<'a>(
    names: impl IntoIterator<Item = (&'a str, Vec<SectionIndex>)>,
    users: &HashMap<SectionIndex, HashSet<SectionIndex>>,
) -> HashMap<SectionIndex, BTreeSet<&'a str>> {
    let mut reached: HashMap<_, BTreeSet<_>> = HashMap::new();
    for (name, mut pending) in names {
        while let Some(section) = pending.pop() {
            if reached.entry(section).or_default().insert(name) {
                pending.extend(users.get(&section).into_iter().flatten());
            }
        }
    }
    reached
}
