//! All that outlasts one form: the top levels, the libraries, and the order in which a name is sought.
//!
//! A top level's own definitions come first, then its Scheme imports, and then, if it is open, the
//! built-in libraries. Those are consulted during expansion. Accessors and C names come after them and
//! are never macros, so they wait until the runtime finds a variable unbound.

mod binding;
mod compile;
mod environment;
mod import;
mod libraries;
mod names;

use std::sync::Arc;

pub(crate) use binding::Binding;
pub use compile::Dump;
pub(crate) use environment::{Block, Environment, Lookup, Reading};
pub(crate) use import::{Filter, Import, Origin};
pub(crate) use libraries::{Body, Libraries, Library, LibraryId};
pub use names::Explanation;

use crate::bytecode::{GlobalName, Home, Procedure};
use crate::expand::Setbacks;
use crate::expand::{Macro, Special};
use crate::image::{Definition, Image};
use crate::syntax::{Identifier, Site};
use crate::unit::Unit;
use crate::{Foreign, HeaderRequest, Host, Symbol, Syntax};

/// A top level. Its number is the one in [`Home::Environment`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EnvironmentId(pub u32);

/// What an unbound variable of a top level stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inherited {
    /// The variable to use in its place.
    pub global: GlobalName,
    /// False for a libc name that was neither imported nor written with `c:`, except `errno`: a
    /// `set!` of such a name is more likely to be a forgotten `define`.
    pub assignable: bool,
}

/// The top level of the core library.
pub(crate) const CORE: EnvironmentId = EnvironmentId(0);

pub(crate) const CORE_SITE: Site = Site { environment: CORE, depth: 0 };

pub(crate) const CORE_NAME: &str = "(esh core)";

/// What a C name may carry to get past a Scheme binding of the same name.
const C_PREFIX: &str = "c:";

pub(crate) struct World {
    pub image: Image,
    pub libraries: Libraries,
    pub import_generation: u64,
    /// See [`crate::Expander::take_new_names`].
    pub has_new_names: bool,
    /// Whether the user's code is compiled to be debuggable.
    pub is_debugging: bool,
    dump: Option<Dump>,
    /// Whether each library must be kept as a unit, to be packed into a program.
    pub is_packing: bool,
    /// Whether a file is being compiled ahead of time.
    pub is_compiling: bool,
    pub setbacks: Setbacks,
    /// The loaded units that carry libraries or glue.
    pub carriers: Vec<Unit>,
    /// Headers that were imported to check a unit which proved stale, and that its source is about to ask for.
    pub spare_headers: Vec<(HeaderRequest, Foreign)>,
    /// How many units have been loaded.
    pub loads: u32,
    pub environments: Vec<Environment>,
}

impl World {
    pub fn new(image: &'static [u8]) -> Self {
        let environments = vec![Environment::new(Home::BuiltIn, false)];
        Self {
            image: Image::new(image),
            libraries: Libraries::default(),
            import_generation: 0,
            has_new_names: false,
            is_debugging: false,
            dump: None,
            is_packing: false,
            is_compiling: false,
            setbacks: Setbacks::default(),
            carriers: Vec::new(),
            spare_headers: Vec::new(),
            loads: 0,
            environments,
        }
    }

    pub fn add_environment(&mut self, is_open: bool) -> EnvironmentId {
        let number = self.environments.len() as u32;
        self.environments.push(Environment::new(Home::Environment(number), is_open));
        EnvironmentId(number)
    }

    pub fn environment(&mut self, id: EnvironmentId) -> &mut Environment {
        &mut self.environments[id.0 as usize]
    }

    /// The code that must run before any of this top level's does. Some may be [finished](Procedure::is_finished) by its turn.
    pub fn take_prerequisites(&mut self, id: EnvironmentId) -> Vec<Arc<Procedure>> {
        let mut procedures = Vec::new();
        let needs = std::mem::take(&mut self.environment(id).needs);
        self.libraries.instantiate(&needs, &mut procedures);
        let started = &mut self.environments[id.0 as usize].started;
        for library in needs {
            started.extend((!started.contains(&library)).then_some(library));
        }
        procedures
    }

    pub fn add_import(&mut self, id: EnvironmentId, import: Import) {
        self.has_new_names |= self.environment(id).is_open && !matches!(import.origin, Origin::Foreign(_));
        self.environment(id).imports.push(import);
        self.environment(id).change_count += 1;
        self.import_generation += 1;
    }

    pub fn add_header(&mut self, id: EnvironmentId, header: Foreign) {
        self.environment(id).headers.push(header.id);
        self.environment(id).is_referred_to = true;
        self.add_import(id, Origin::Foreign(header).into());
    }

    /// What `name` means at a top level.
    pub fn resolve(&mut self, id: EnvironmentId, name: &Symbol) -> Binding {
        let binding = self.find(id, name);
        if let Some(lookups) = &mut self.environment(id).lookups {
            let lookup = || {
                Some(Lookup { binding: binding.clone(), is_binding_used: false, reading: Reading::Nothing })
            };
            lookups.entry(name.clone()).or_insert_with(lookup);
        }
        binding
    }

    /// Notes that the expansion would differ if a top level had defined or imported the name that gave `binding`.
    pub fn use_binding(&mut self, binding: &Binding) {
        if let Binding::Late { own: GlobalName { home: Home::Environment(number), name }, .. } = binding
            && let Some(lookup) = self.environment(EnvironmentId(*number)).lookup(name)
        {
            lookup.is_binding_used = true;
        }
    }

    /// Notes that a macro may read the variable `name` of a top level.
    pub fn use_value(&mut self, id: EnvironmentId, name: &Symbol, reading: Reading) {
        if self.environment(id).lookups.is_some() && name.written() == name.as_str() {
            self.resolve(id, name);
            if let Some(lookup) = self.environment(id).lookup(name) {
                (lookup.is_binding_used, lookup.reading) = (true, reading);
            }
        }
    }

    fn find(&mut self, id: EnvironmentId, name: &Symbol) -> Binding {
        if id == CORE {
            return self.built_in(name.as_str());
        }
        if let Some(binding) = self.environment(id).definitions.get(&name.clone().into()) {
            return binding.clone();
        }
        self.need_unfinished(id, name.as_str());
        let default = match self.imported(id, name.as_str()) {
            Some(Binding::Imported(global @ GlobalName { home: Home::Foreign(_), .. })) => Some(global),
            Some(binding) => return binding,
            None => match self.implicit(id, name.as_str()) {
                Some(Binding::Imported(global)) => Some(global),
                Some(binding) => return binding,
                None => None,
            },
        };
        Binding::Late { own: self.environment(id).own(name.clone()), default }
    }

    /// Has a library run again before code that uses its `name`, if it was imported and has not come to its end.
    fn need_unfinished(&mut self, id: EnvironmentId, name: &str) {
        let Environment { started, needs, imports, .. } = &mut self.environments[id.0 as usize];
        started.retain(|&library| !self.libraries[library].body.code.is_finished());
        for &library in &*started {
            let is_source = |import: &Import| {
                matches!(&import.origin, Origin::Library(exports) if Arc::ptr_eq(exports, &self.libraries[library].exports))
                    && import.provides(name)
            };
            needs.extend((!needs.contains(&library) && imports.iter().any(is_source)).then_some(library));
        }
    }

    /// What `name` means in the core library, where a name that nothing defines is a primitive.
    pub fn built_in(&mut self, name: &str) -> Binding {
        let (image, core) = (self.image, self.environment(CORE));
        let identifier = Identifier::from(Symbol::from(name));
        if let Some(binding) = core.definitions.get(&identifier) {
            return binding.clone();
        }
        match (image.definition(name), Special::named(name)) {
            (Some(Definition::Variable), _) => Binding::Defined(core.define(&identifier)),
            (Some(Definition::Macro(rules)), _) => {
                let rules = Macro::new(Syntax::from_datum(&rules), CORE_SITE, &|_| false);
                let binding =
                    Binding::Macro(Arc::new(rules.expect("the macro compiled when the image was built")));
                core.definitions.insert(identifier, binding.clone());
                binding
            }
            (None, Some(special)) => Binding::Special(special),
            (None, None) => Binding::Imported(GlobalName { home: Home::Primitive, name: identifier.name }),
        }
    }

    /// What `name` would mean at a top level that did not define it.
    pub fn inherited(&mut self, id: EnvironmentId, name: &str, host: &mut dyn Host) -> Option<Inherited> {
        if let Some(binding) = self.imported(id, name).or_else(|| self.implicit(id, name)) {
            return Some(Inherited { global: binding.global()?.clone(), assignable: true });
        }
        if let Some(global) = accessor(name).or_else(|| self.imported_c_name(id, name)) {
            return Some(Inherited { global, assignable: true });
        }
        let libc = self.environment(id).is_open.then(|| host.libc())??;
        let unprefixed = name.strip_prefix(C_PREFIX);
        let global = c_name(&libc, unprefixed.unwrap_or(name))?;
        Some(Inherited { global, assignable: unprefixed.is_some() || name == "errno" })
    }

    /// The C name that `name` stands for through a header or glue file that the top level imported.
    pub fn imported_c_name(&mut self, id: EnvironmentId, name: &str) -> Option<GlobalName> {
        self.environment(id).imports.iter().rev().find_map(|import| {
            let Origin::Foreign(foreign) = &import.origin else { return None };
            let mut spellings = std::iter::once(name).chain(name.strip_prefix(C_PREFIX));
            spellings.find_map(|name| c_name(foreign, import.original(name)?))
        })
    }

    /// The binding that `name` has through an imported Scheme library.
    fn imported(&mut self, id: EnvironmentId, name: &str) -> Option<Binding> {
        for import in self.environments[id.0 as usize].imports.iter().rev() {
            match (&import.origin, import.original(name)) {
                (Origin::Library(exports), Some(name)) if exports.contains_key(name) => {
                    return exports.get(name).cloned();
                }
                (Origin::BuiltIn(exports), Some(name)) => {
                    if let Some(name) = exports.text(name) {
                        return Some(self.exported_built_in(name));
                    }
                }
                (Origin::Core, Some(name)) if is_internal(name) => {
                    let name = Symbol::from(name);
                    return Some(self.exported_built_in(name.as_str()));
                }
                _ => {}
            }
        }
        None
    }

    /// The binding that `name` has without an import.
    fn implicit(&mut self, id: EnvironmentId, name: &str) -> Option<Binding> {
        let is_open = self.environment(id).is_open;
        match Special::named(name) {
            Some(special @ Special::Import) => Some(Binding::Special(special)),
            _ if !is_open => None,
            Some(special @ Special::DefineLibrary) => Some(Binding::Special(special)),
            _ => self.image.exports.text(name).map(|name| self.exported_built_in(name)),
        }
    }

    fn exported_built_in(&mut self, name: &str) -> Binding {
        match self.built_in(name) {
            Binding::Defined(global) => Binding::Imported(global),
            binding => binding,
        }
    }
}

/// Whether `name` is one that only the built-in libraries can import.
pub(crate) fn is_internal(name: &str) -> bool {
    name.starts_with('%')
}

fn accessor(name: &str) -> Option<GlobalName> {
    let path = name.strip_prefix('.').filter(|path| !path.split('.').any(str::is_empty))?;
    Some(GlobalName { home: Home::Accessor, name: path.into() })
}

fn c_name(foreign: &Foreign, name: &str) -> Option<GlobalName> {
    foreign.names.contains(name).then(|| GlobalName { home: Home::Foreign(foreign.id), name: name.into() })
}
