//! The functions and variables that a unit defines, and which of them must exist only once.
//!
//! A later text, or a macro that is compiled when it is called, compiles the earlier files again. What those define
//! is left for the loader to bind to the copy that is loaded already. For that to reach a `static` thing, it is
//! [given a symbol](super::linkage) if a second copy could be told from the first.

#![allow(non_upper_case_globals, reason = "libclang's constants keep their C names")]

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault};
use std::path::Path;

use clang_sys::*;
use esh_glue::Share;

use crate::import::clang::{Cursor, Location};
use crate::import::{attributes, platform, source};

/// The attributes of the functions that the loader calls.
pub const HOOKS: [&str; 2] = ["constructor", "destructor"];

pub struct Definition {
    pub symbol: String,
    file: String,
    pub is_static: bool,
    /// Whether its file is one of the job's own.
    is_own: bool,
    /// Whether an earlier import has its file.
    pub is_borrowed: bool,
    /// Whether it has to be one for all the code that uses it.
    pub is_unique: bool,
    is_hook: bool,
}

#[derive(Default)]
pub struct Definitions {
    pub by_name: BTreeMap<String, Definition>,
    /// The symbols of the variables that a header declares without `extern`, and that `cc` therefore defines.
    pub tentative: Vec<String>,
    /// The files that declare those, and whether an earlier import has each.
    tentative_files: BTreeMap<String, bool>,
}

impl Definitions {
    /// `cursors` has every declaration of each name.
    pub fn collect(
        cursors: &BTreeMap<String, Vec<Cursor>>,
        own_files: &HashSet<String>,
        imported_files: &HashSet<String>,
    ) -> Definitions {
        let mut definitions = Definitions::default();
        // How much more often each name is used than called.
        let mut addresses: HashMap<String, isize> = HashMap::new();
        let mut users_files = HashMap::new();
        for (name, redeclarations) in cursors {
            if let Some(cursor) = definition(redeclarations)
                && let is_static = cursor.linkage() == CXLinkage_Internal
                && (is_static || !cursor.is_inline())
                && let Some(Location { file, .. }) =
                    cursor.location().filter(|at| !source::declares_intrinsics(at))
            {
                let is_users = *(users_files.entry(file.clone()))
                    .or_insert_with(|| !platform::is_system_header(Path::new(&file)));
                let parts = cursor.descendants();
                for part in parts.iter().filter(|_| is_users) {
                    match part.kind() {
                        CXCursor_DeclRefExpr => *addresses.entry(part.name()).or_default() += 1,
                        CXCursor_CallExpr => *addresses.entry(part.name()).or_default() -= 1,
                        _ => {}
                    }
                }
                let is_hook =
                    redeclarations.iter().any(|&own| HOOKS.iter().any(|hook| attributes::has(own, hook)));
                let is_unique = !is_static
                    || is_hook
                    || parts.iter().chain([&cursor]).any(|&part| is_state(part, is_users));
                // Flags can give a variable another size, and then it is another variable.
                let size = cursor.ty().size().unwrap_or_default();
                let symbol = if is_static { format!("__ix_static_{name}_{size}") } else { name.clone() };
                let symbol = attributes::asm_label(cursor).unwrap_or(symbol);
                let is_own = own_files.contains(&file);
                let is_borrowed = !is_own || imported_files.contains(&file);
                let definition =
                    Definition { symbol, file, is_static, is_own, is_borrowed, is_unique, is_hook };
                definitions.by_name.insert(name.clone(), definition);
            } else if let Some(&variable) = redeclarations.iter().find(|cursor| is_tentative(cursor))
                && variable.linkage() == CXLinkage_External
            {
                let symbol = attributes::asm_label(variable).unwrap_or(name.clone());
                let is_borrowed = !variable.is_in(own_files) || variable.is_in(imported_files);
                definitions.tentative_files.extend(variable.location().map(|at| (at.file, is_borrowed)));
                definitions.tentative.push(symbol);
            }
        }
        for (name, definition) in &mut definitions.by_name {
            let is_function = cursors[name].iter().any(|cursor| cursor.kind() == CXCursor_FunctionDecl);
            definition.is_unique |= is_function && addresses.get(name).is_some_and(|&count| count > 0);
        }
        definitions
    }

    /// Those that are not `static`.
    pub fn external(&self) -> impl Iterator<Item = &Definition> {
        self.by_name.values().filter(|definition| !definition.is_static)
    }

    /// Whether the job's own files define something that other code may link to.
    pub fn has_exports(&self) -> bool {
        self.external().any(|definition| definition.is_own)
    }

    /// Whether the job's own text does.
    pub fn has_text(&self) -> bool {
        self.external().any(|definition| definition.is_own && source::is_text(&definition.file))
    }

    /// Whether the C cannot be compiled as it is written.
    pub fn needs_rewriting(&self) -> bool {
        self.by_name.values().any(|own| own.is_static && own.is_unique || own.is_hook && own.is_borrowed)
    }

    /// The symbols of each file, given the names of the `static` things that have one.
    pub fn shares(&self, opened: &HashSet<&str>) -> Vec<(Share, Vec<&str>)> {
        let entry = |file: &str, is_borrowed| {
            let identity = (Path::new(file).file_name(), fs::read(file).ok());
            let key = BuildHasherDefault::<fnv::FnvHasher>::default().hash_one(identity);
            (Share { key, is_borrowed }, Vec::new())
        };
        // A tentative variable has no version, since a library may define it. If none does, the lender's is found.
        let mut by_file: BTreeMap<_, _> = self
            .tentative_files
            .iter()
            .map(|(file, &is_borrowed)| (file, entry(file, is_borrowed)))
            .collect();
        for (name, own) in &self.by_name {
            if !own.is_static || opened.contains(name.as_str()) {
                let (_, symbols) =
                    by_file.entry(&own.file).or_insert_with(|| entry(&own.file, own.is_borrowed));
                symbols.push(own.symbol.as_str());
            }
        }
        // The path of a text is another each time, and two paths may hold the same.
        let mut shares: Vec<_> = by_file.into_values().collect();
        shares.sort_by_key(|(share, _)| share.key);
        shares
            .dedup_by(|twin, kept| (twin.0.key == kept.0.key).then(|| kept.1.append(&mut twin.1)).is_some());
        shares
    }
}

/// Whether `cursor` is a `static` variable that can change, or one of the user's whose address may identify it.
fn is_state(cursor: Cursor, is_users: bool) -> bool {
    let ty = || cursor.ty().canonical();
    cursor.kind() == CXCursor_VarDecl
        && cursor.is_marked_static()
        && (!ty().is_const() || is_users && matches!(ty().kind(), CXType_Record | CXType_ConstantArray))
}

/// The declaration that defines a function or a variable. In a header, `int count;` is taken to declare a
/// library's variable, as linkers long took it.
pub fn definition<'unit>(redeclarations: &[Cursor<'unit>]) -> Option<Cursor<'unit>> {
    let last = redeclarations
        .last()
        .filter(|last| matches!(last.kind(), CXCursor_FunctionDecl | CXCursor_VarDecl))?;
    let is_own = |variable: &Cursor| {
        variable.linkage() == CXLinkage_Internal
            || variable.location().is_some_and(|at| source::is_text(&at.file))
    };
    last.definition().or_else(|| redeclarations.iter().copied().filter(is_tentative).find(is_own))
}

/// Whether a declaration defines a variable if no other does.
fn is_tentative(declaration: &Cursor) -> bool {
    declaration.kind() == CXCursor_VarDecl && !declaration.is_marked_extern()
}
