//! Tags the symbols of shared variables with their sources, in the compiled object. The loader goes by names alone, and
//! would take a variable for its namesake in another scope, or in a text that has been replaced.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault};
use std::mem::offset_of;
use std::path::Path;
use std::{fs, iter};

use clang_sys::CXCursor_Namespace;
use esh_glue::cxx::is_operator;
use object::elf::{FileHeader64, STB_GNU_UNIQUE, STV_DEFAULT, SectionHeader64, Sym64};
use object::{Endianness, Object, ObjectSection, ObjectSymbol, SectionIndex, SectionKind};

use super::find::{self, Definition, Form, UNNAMED_NAMESPACE};
use crate::import::clang::Number;
use crate::import::cxx::names;

/// What stands for any operator in a path.
const OPERATOR: &str = "operator";

/// A variable that all libraries should have one of.
pub struct State {
    /// The namespaces and classes that it is in, and then itself or the function that has it.
    path: Vec<String>,
    name: String,
    tag: u64,
    /// Whether an earlier import defines it, so that a copy here would be a second one.
    is_earlier: bool,
}

impl State {
    pub(super) fn all_of(definition: &Definition, own_files: &HashSet<String>) -> Vec<State> {
        // The name of a text's file tells its content. Flags can still make another variable of one definition.
        let source = match definition.is_in_text {
            _ if definition.variables.is_empty() => return Vec::new(),
            true => Path::new(&definition.file).file_name().unwrap_or_default().as_encoded_bytes().to_vec(),
            false => fs::read(&definition.file).unwrap_or_default(),
        };
        let value = find::value(definition.cursor).map(|number| match number {
            Number::Bits(bits) => bits,
            Number::Real(real) => real.to_bits(),
        });
        let tag = BuildHasherDefault::<fnv::FnvHasher>::default().hash_one((source, value));
        let is_earlier = !own_files.contains(&definition.file);
        let states = definition.variables.iter().flat_map(|name| {
            paths(definition, name).into_iter().map(|path| State {
                path,
                name: name.clone(),
                tag,
                is_earlier,
            })
        });
        states.collect()
    }

    pub(super) fn is_of(&self, definition: &Definition) -> bool {
        paths(definition, &self.name).contains(&self.path)
    }

    /// Whether `symbol`, which starts with `path`, is this variable, its guard, or a temporary that it refers to.
    fn has(&self, symbol: &str, path: &[&str]) -> bool {
        path.len() <= self.path.len()
            && iter::zip(path, &self.path).all(|(own, other)| own == other)
            && (symbol == self.name || symbol.contains(&format!("{}{}", self.name.len(), self.name)))
    }
}

/// How a symbol of the variable `name` may start. Under `extern "C"`, some have no namespaces.
fn paths(definition: &Definition, name: &str) -> Vec<Vec<String>> {
    let (cursor, mut path, mut paths) = (definition.cursor, Vec::new(), Vec::new());
    for scope in find::lineage(cursor) {
        let own = scope.name();
        if names::is_linkage(scope) {
            paths.push(path.clone());
            continue;
        }
        let has_no_name =
            own.starts_with('[') || definition.form == Form::Fixed && scope.is_anonymous_record();
        let step = match scope.kind() {
            CXCursor_Namespace if own.is_empty() => UNNAMED_NAMESPACE,
            _ if has_no_name => name,
            _ if is_operator(&own) => OPERATOR,
            _ => &own,
        };
        path.insert(0, step.to_owned());
    }
    paths.push(path);
    paths
}

/// The names that a mangled one starts with, up to a template's arguments or a function's parameters.
fn leading_path(symbol: &str) -> Vec<&str> {
    let Some(rest) = symbol.strip_prefix("_Z") else { return vec![symbol] };
    let rest = rest.strip_prefix("GV").or(rest.strip_prefix("GR")).unwrap_or(rest).trim_start_matches('Z');
    let is_nested = rest.starts_with('N');
    let (mut rest, mut path) = (rest.trim_start_matches(['N', 'r', 'V', 'K', 'R', 'O']), Vec::new());
    while is_nested || path.is_empty() {
        // These mark internal linkage, a structured binding, and a tag of the ABI.
        let is_tag = rest.starts_with('B');
        rest = rest.strip_prefix(['L', 'B']).or(rest.strip_prefix("DC")).unwrap_or(rest);
        let after = rest.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let length = rest[..rest.len() - after.len()].parse().ok();
        let Some((name, after)) = length.and_then(|length| after.split_at_checked(length)) else {
            path.extend(rest.starts_with(|letter: char| letter.is_ascii_lowercase()).then_some(OPERATOR));
            break;
        };
        path.extend((!is_tag).then_some(name));
        rest = after;
    }
    path
}

fn guard_of(symbol: &str) -> String {
    symbol
        .strip_prefix("_Z")
        .map_or_else(|| format!("_ZGV{}{symbol}", symbol.len()), |rest| format!("_ZGV{rest}"))
}

/// Renames the symbols of `states` in an object file. It gives the section and the name of each variable of an earlier
/// import that the object has a copy of all the same.
pub fn tag(object: &mut Vec<u8>, states: &[State]) -> Option<Vec<(SectionIndex, String)>> {
    let file = object::File::parse(&**object).ok()?;
    let (table, _) = file.section_by_name(".symtab")?.file_range()?;
    let strings = file.section_by_name(".strtab")?;
    let (mut names, mut renamed, mut copies) = (strings.data().ok()?.to_vec(), Vec::new(), Vec::new());
    let variables = file.symbols().filter_map(|symbol| {
        let section = file.section_by_index(symbol.section_index()?).ok()?;
        (section.kind() != SectionKind::Text).then_some((symbol.name().ok()?, symbol, section))
    });
    let variables: Vec<_> = variables.collect();
    // A tag has the variable's size too, and its guard must have the same tag.
    let sizes: HashMap<_, _> =
        variables.iter().map(|(name, symbol, _)| (guard_of(name), symbol.size())).collect();
    for (name, symbol, section) in &variables {
        let path = leading_path(name);
        let Some(state) = states.iter().find(|state| !path.is_empty() && state.has(name, &path)) else {
            continue;
        };
        let entry = table as usize + symbol.index().0 * size_of::<Sym64<Endianness>>();
        let binding = object.get(entry + offset_of!(Sym64<Endianness>, st_info))? >> 4;
        let visibility = object.get(entry + offset_of!(Sym64<Endianness>, st_other))? & 3;
        let is_writable = !section.name().ok()?.starts_with(".data.rel.ro")
            && matches!(
                section.kind(),
                SectionKind::Data
                    | SectionKind::UninitializedData
                    | SectionKind::Tls
                    | SectionKind::UninitializedTls
            );
        if binding == STB_GNU_UNIQUE.0 && visibility == STV_DEFAULT.0 {
            let size = sizes.get(*name).copied().unwrap_or(symbol.size());
            renamed.push((entry + offset_of!(Sym64<Endianness>, st_name), names.len() as u32));
            names.extend(format!("{name}.{:x}.{size}\0", state.tag).bytes());
        } else if is_writable && state.is_earlier {
            copies.push((section.index(), state.name.clone()));
        }
    }
    // The longer table of names goes at the end of the file.
    let headers = object.get(offset_of!(FileHeader64<Endianness>, e_shoff)..)?.first_chunk()?;
    let header =
        u64::from_le_bytes(*headers) as usize + strings.index().0 * size_of::<SectionHeader64<Endianness>>();
    let end = object.len();
    let mut put = |offset: usize, bytes: &[u8]| {
        object.get_mut(offset..offset + bytes.len()).map(|place| place.copy_from_slice(bytes))
    };
    renamed.into_iter().try_for_each(|(offset, name)| put(offset, &name.to_le_bytes()))?;
    put(header + offset_of!(SectionHeader64<Endianness>, sh_offset), &(end as u64).to_le_bytes())?;
    put(header + offset_of!(SectionHeader64<Endianness>, sh_size), &(names.len() as u64).to_le_bytes())?;
    object.extend(names);
    Some(copies)
}
