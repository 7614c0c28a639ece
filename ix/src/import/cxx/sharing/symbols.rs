//! Tags the symbols of shared variables with their sources, in the compiled object. The loader goes by names alone, and
//! would take a variable for its namesake in another scope, or in a text that has been replaced. So each
//! [tag](Share::tag) has room for the number of the source's copy, which is stamped in when the code is loaded.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::iter;
use std::mem::offset_of;

use clang_sys::CXCursor_Namespace;
use esh_glue::cxx::is_operator;
use esh_glue::{Share, Tenure};
use object::elf::{FileHeader64, STB_GNU_UNIQUE, STB_WEAK, STV_DEFAULT, SectionHeader64, Sym64};
use object::{Endianness, Object, ObjectSection, ObjectSymbol, SectionIndex, SectionKind};

use super::find::{self, Definition, Form, TYPE_OF, UNNAMED_NAMESPACE};
use crate::import::cxx::names;
use crate::import::source;

/// What stands for any operator in a path.
const OPERATOR: &str = "operator";

/// What the symbols that belong to a job's sources are known by.
#[derive(Default)]
pub struct Symbols {
    states: Vec<State>,
    types: Vec<PrivateType>,
}

/// The variables that an object has to itself, although they should be shared.
#[derive(Default)]
pub struct Unshared {
    /// The section and the name of each that is an earlier import's.
    pub copies: Vec<(SectionIndex, String)>,
    /// Whether there is one of the job's own sources.
    pub has_own: bool,
}

/// A variable that all libraries of one scope should have one of.
struct State {
    /// The namespaces and classes that it is in, and then itself or the function that has it.
    path: Vec<String>,
    name: String,
    share: Share,
}

/// A type that only rewriting lets other libraries see. A template's variables for it belong to its source too.
struct PrivateType {
    /// What comes somewhere before its name in a symbol.
    sign: &'static str,
    name: String,
    share: Share,
}

impl PrivateType {
    fn all_of(definition: &Definition, share: Share) -> Vec<Self> {
        let (name, new) = (definition.cursor.name(), |sign, name| Self { sign, name, share });
        if definition.is_namespace() {
            let types = find::types_in(definition.cursor);
            types.iter().map(|name| new(UNNAMED_NAMESPACE, mangled(name))).collect()
        } else if find::is_function(definition.cursor.kind()) {
            vec![new("Z", mangled(&name))]
        } else {
            // These are a lambda in the variable's initializer, and a type that had no name.
            vec![new("", mangled(&name) + "MUl"), new("", mangled(&format!("{TYPE_OF}{name}")))]
        }
    }

    fn is_in(&self, symbol: &str) -> bool {
        let rest = without_prefix(symbol).and_then(|rest| rest.split_once(self.sign));
        rest.is_some_and(|(_, after)| after.contains(&self.name))
    }
}

fn mangled(name: &str) -> String {
    format!("{}{name}", name.len())
}

/// A mangled name, without what says that it is one, or that it is a guard, a temporary or local to a function.
fn without_prefix(symbol: &str) -> Option<&str> {
    let rest = symbol.strip_prefix("_Z")?;
    Some(rest.strip_prefix("GV").or(rest.strip_prefix("GR")).unwrap_or(rest).trim_start_matches('Z'))
}

impl State {
    /// Whether `symbol`, which starts with `path`, is this variable, its guard, or a temporary that it refers to.
    fn has(&self, symbol: &str, path: &[&str]) -> bool {
        path.len() <= self.path.len()
            && iter::zip(path, &self.path).all(|(own, other)| own == other)
            && (symbol == self.name || symbol.contains(&mangled(&self.name)))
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
    let Some(rest) = without_prefix(symbol) else { return vec![symbol] };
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
    symbol.strip_prefix("_Z").map_or_else(|| format!("_ZGV{}", mangled(symbol)), |rest| format!("_ZGV{rest}"))
}

impl Symbols {
    pub(super) fn new(definitions: &[Definition], own_files: &HashSet<String>) -> Self {
        let (mut symbols, mut shares) = (Self::default(), HashMap::new());
        for definition in definitions {
            let file = &definition.file;
            let share = *shares
                .entry(file)
                .or_insert_with(|| Share::new(source::key(file), !own_files.contains(file)));
            symbols.types.extend(PrivateType::all_of(definition, share));
            for name in &definition.variables {
                let state = |path| State { path, name: name.clone(), share };
                symbols.states.extend(paths(definition, name).into_iter().map(state));
            }
        }
        symbols
    }

    /// Lets the variables of `definition` keep their names.
    pub(super) fn leave_alone(&mut self, definition: &Definition) {
        self.states.retain(|state| !paths(definition, &state.name).contains(&state.path));
    }

    pub fn shares(&self) -> Vec<Share> {
        distinct(self.states.iter().map(|own| own.share).chain(self.types.iter().map(|own| own.share)))
    }

    /// Renames the symbols in an object file.
    pub fn tag(&self, object: &mut Vec<u8>) -> Option<Unshared> {
        let file = object::File::parse(&**object).ok()?;
        let (table, _) = file.section_by_name(".symtab")?.file_range()?;
        let strings = file.section_by_name(".strtab")?;
        let (mut names, mut renamed, mut left) =
            (strings.data().ok()?.to_vec(), Vec::new(), Unshared::default());
        let mut unshared = Vec::new();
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
            let state = self.states.iter().find(|state| !path.is_empty() && state.has(name, &path));
            let entry = table as usize + symbol.index().0 * size_of::<Sym64<Endianness>>();
            let information = entry + offset_of!(Sym64<Endianness>, st_info);
            let binding = object.get(information)? >> 4;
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
                let types = self.types.iter().filter(|own| own.is_in(name)).map(|own| own.share);
                let shares = distinct(types.chain(state.map(|state| state.share)));
                if !shares.is_empty() {
                    let size = sizes.get(*name).copied().unwrap_or(symbol.size());
                    let tags = String::from_iter(shares.iter().map(|share| share.tag(0)));
                    renamed.push((entry + offset_of!(Sym64<Endianness>, st_name), names.len() as u32));
                    names.extend(format!("{name}.{size}{tags}\0").bytes());
                } else if name.contains(UNNAMED_NAMESPACE) {
                    // It is a header's constant, which each library had a copy of before its namespace got a name.
                    unshared.push((information, STB_WEAK.0 << 4 | object[information] & 0xf));
                }
            } else if let Some(state) = state.filter(|_| is_writable) {
                match state.share.tenure {
                    Tenure::Borrowed => left.copies.push((section.index(), state.name.clone())),
                    _ => left.has_own = true,
                }
            }
        }
        // The longer table of names goes at the end of the file.
        let headers = object.get(offset_of!(FileHeader64<Endianness>, e_shoff)..)?.first_chunk()?;
        let header = u64::from_le_bytes(*headers) as usize
            + strings.index().0 * size_of::<SectionHeader64<Endianness>>();
        let end = object.len();
        let mut put = |offset: usize, bytes: &[u8]| {
            object.get_mut(offset..offset + bytes.len()).map(|place| place.copy_from_slice(bytes))
        };
        unshared.into_iter().try_for_each(|(offset, information)| put(offset, &[information]))?;
        renamed.into_iter().try_for_each(|(offset, name)| put(offset, &name.to_le_bytes()))?;
        put(header + offset_of!(SectionHeader64<Endianness>, sh_offset), &(end as u64).to_le_bytes())?;
        put(header + offset_of!(SectionHeader64<Endianness>, sh_size), &(names.len() as u64).to_le_bytes())?;
        object.extend(names);
        Some(left)
    }
}

/// One share for each key, in order. Two paths may hold the same file.
fn distinct(shares: impl Iterator<Item = Share>) -> Vec<Share> {
    BTreeMap::from_iter(shares.map(|share| (share.key, share))).into_values().collect()
}
