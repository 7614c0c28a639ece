//! The functions and variables that a unit defines, and which of them must exist only once.
//!
//! A later text, or a macro that is compiled when it is called, compiles the earlier files again. What those define
//! is left for the loader to bind to the copy that is loaded already. For that to reach a `static` thing, it is
//! [given a symbol](super::linkage) if a second copy could be told from the first.

#![allow(non_upper_case_globals, reason = "libclang's constants keep their C names")]

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use clang_sys::*;
use esh_glue::{Share, Tenure};

use crate::import::clang::{ClangType, Cursor, Location};
use crate::import::platform::UsersFiles;
use crate::import::{attributes, source};

pub struct Definition {
    pub symbol: String,
    file: String,
    /// That of its [`Share`].
    key: u64,
    pub is_static: bool,
    /// Whether its file is one of the job's own.
    is_own: bool,
    /// Whether an earlier import has its file.
    pub is_borrowed: bool,
    /// Whether it has to be one for all the code that uses it.
    pub is_unique: bool,
    /// Whether it is or holds a `static` variable that can change.
    has_state: bool,
    /// Whether it is a constructor or a destructor.
    pub is_hook: bool,
    /// The functions and variables that it names.
    uses: HashSet<String>,
}

#[derive(Default)]
pub struct Definitions {
    pub by_name: BTreeMap<String, Definition>,
    /// The symbols of the variables that a header declares without `extern`, and that `cc` therefore defines.
    pub tentative: Vec<String>,
    /// The share that declares each of those, by its name.
    tentative_shares: BTreeMap<String, Share>,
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
        let (mut users_files, mut keys) = (UsersFiles::default(), HashMap::new());
        // A file has two shares, and neither is the one that it has as C++.
        let mut key = |file: &str, is_static: bool| {
            *keys.entry(file.to_owned()).or_insert_with(|| source::key(file)) ^ (2 | u64::from(is_static))
        };
        for (name, redeclarations) in cursors {
            if let Some(cursor) = definition(redeclarations)
                && let is_static = cursor.linkage() == CXLinkage_Internal
                && (is_static || !cursor.is_inline())
                && let Some(Location { file, .. }) =
                    cursor.location().filter(|at| !source::declares_intrinsics(at))
            {
                let is_users = users_files.contains(&file);
                let parts = cursor.descendants();
                for part in parts.iter().filter(|_| is_users) {
                    match part.kind() {
                        CXCursor_DeclRefExpr => *addresses.entry(part.name()).or_default() += 1,
                        CXCursor_CallExpr => *addresses.entry(part.name()).or_default() -= 1,
                        _ => {}
                    }
                }
                let is_hook = redeclarations.iter().copied().any(attributes::is_hook);
                let statics = || parts.iter().chain([&cursor]).filter_map(|&part| static_type(part));
                let has_state = statics().any(|ty| !ty.is_const());
                // The address of a constant of the user's may identify it.
                let has_identity =
                    is_users && statics().any(|ty| matches!(ty.kind(), CXType_Record | CXType_ConstantArray));
                let is_unique = !is_static || is_hook || has_state || has_identity;
                // Flags can give a variable another size, and then it is another variable.
                let size = cursor.ty().size().unwrap_or_default();
                let symbol = if is_static { format!("__ix_static_{name}_{size}") } else { name.clone() };
                let symbol = attributes::asm_label(cursor).unwrap_or(symbol);
                let is_own = own_files.contains(&file);
                let is_borrowed = !is_own || imported_files.contains(&file);
                // A constructor is shared even where the other `static` things cannot be.
                let (key, uses) = (key(&file, is_static && !is_hook), uses(&parts));
                let definition = Definition {
                    symbol,
                    file,
                    key,
                    is_static,
                    is_own,
                    is_borrowed,
                    is_unique,
                    has_state,
                    is_hook,
                    uses,
                };
                definitions.by_name.insert(name.clone(), definition);
            } else if let Some(&variable) = redeclarations.iter().find(|cursor| is_tentative(cursor))
                && variable.linkage() == CXLinkage_External
            {
                let symbol = attributes::asm_label(variable).unwrap_or(name.clone());
                let is_borrowed = !variable.is_in(own_files) || variable.is_in(imported_files);
                let share = variable.location().map(|at| Share::new(key(&at.file, false), is_borrowed));
                definitions.tentative_shares.extend(share.map(|share| (name.clone(), share)));
                definitions.tentative.push(symbol);
            }
        }
        for (name, definition) in &mut definitions.by_name {
            let is_function = cursors[name].iter().any(|cursor| cursor.kind() == CXCursor_FunctionDecl);
            definition.is_unique |= is_function && addresses.get(name).is_some_and(|&count| count > 0);
        }
        definitions
    }

    /// `names`, and those that they lead to through the definitions that `is_followed`.
    fn reached<'a>(
        &'a self,
        mut names: Vec<&'a String>,
        is_followed: fn(&Definition) -> bool,
    ) -> HashSet<&'a String> {
        let mut reached = HashSet::new();
        while let Some(name) = names.pop() {
            if reached.insert(name) {
                names.extend(
                    self.by_name
                        .get(name)
                        .into_iter()
                        .filter(|own| is_followed(own))
                        .flat_map(|own| &own.uses),
                );
            }
        }
        reached
    }

    /// The keys of the borrowed shares that code which uses `names` would be wrong with a second copy of.
    pub fn needed_shares(&self, names: &HashSet<String>) -> BTreeSet<u64> {
        // What is borrowed and not `static` runs in the lender's code.
        let reached = self.reached(names.iter().collect(), |own| own.is_static || !own.is_borrowed);
        let key = |name: &String| match self.by_name.get(name) {
            Some(own) => (own.is_borrowed && (own.has_state || !own.is_static)).then_some(own.key),
            None => self
                .tentative_shares
                .get(name)
                .filter(|own| own.tenure == Tenure::Borrowed)
                .map(|own| own.key),
        };
        reached.into_iter().filter_map(key).collect()
    }

    /// Lets the compiler drop the borrowed constants that neither `names` nor other code that it keeps leads to. With a
    /// symbol, a large table would be in every later library.
    pub fn keep_only(&mut self, names: &HashSet<String>) {
        let is_kept = |own: &Definition| !own.is_borrowed || !own.is_static || own.has_state || own.is_hook;
        let kept = self.by_name.iter().filter(|(_, own)| is_kept(own)).map(|(name, _)| name);
        let reached: HashSet<_> =
            self.reached(kept.chain(names).collect(), |_| true).into_iter().cloned().collect();
        self.by_name.iter_mut().for_each(|(name, own)| own.is_unique &= reached.contains(name));
    }

    /// Takes every file for one that an earlier import has.
    pub fn borrow_all(&mut self) {
        self.by_name.values_mut().for_each(|own| own.is_borrowed = true);
    }

    /// The constructors and destructors.
    pub fn hooks(&self) -> impl Iterator<Item = &Definition> {
        self.by_name.values().filter(|definition| definition.is_hook)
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

    /// The symbols of each share, given the names of the `static` things that have one.
    pub fn shares(&self, opened: &HashSet<&str>) -> Vec<(Share, Vec<&str>)> {
        // A tentative variable has no version, since a library may define it. If none does, the lender's is found.
        let mut by_key: BTreeMap<_, _> =
            self.tentative_shares.values().map(|&share| (share.key, (share, Vec::new()))).collect();
        for (name, own) in &self.by_name {
            if !own.is_static || opened.contains(name.as_str()) {
                let (_, symbols) =
                    by_key.entry(own.key).or_insert((Share::new(own.key, own.is_borrowed), Vec::new()));
                symbols.push(own.symbol.as_str());
            }
        }
        for own in self.by_name.values().filter(|own| own.has_state && !own.is_borrowed) {
            by_key.entry(own.key).or_insert((Share { key: own.key, tenure: Tenure::Withheld }, Vec::new()));
        }
        by_key.into_values().collect()
    }
}

/// The type of `cursor`, if it is a `static` variable.
fn static_type(cursor: Cursor) -> Option<ClangType> {
    (cursor.kind() == CXCursor_VarDecl && cursor.is_marked_static()).then(|| cursor.ty().canonical())
}

/// The names of the functions and variables of the whole file that `parts` declare or refer to.
pub fn uses(parts: &[Cursor]) -> HashSet<String> {
    let kinds = [CXCursor_DeclRefExpr, CXCursor_FunctionDecl, CXCursor_VarDecl];
    let named = parts.iter().filter(|part| kinds.contains(&part.kind())).map(|part| part.referenced());
    named
        .filter(|own| matches!(own.linkage(), CXLinkage_Internal | CXLinkage_External))
        .map(Cursor::name)
        .collect()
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
