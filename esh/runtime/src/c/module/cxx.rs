//! The modules of C++: their thunks, the meanings of their names, and the instances that are compiled for them.

use esh_glue::cxx::{self, Fault, Thunk, Tie};
use esh_glue::{Entity, Glue, Source};
use once_cell::sync::OnceCell;

use super::Module;
use crate::c::Address;
use crate::{Error, ErrorKind, Result, Runtime};

/// What a module of C++ has beyond one of C.
pub(super) struct Code {
    /// Whether it was compiled on demand, and so declares no header.
    is_instance: bool,
    faults: OnceCell<Vec<(Thunk, Fault)>>,
    ties: OnceCell<Vec<Tie>>,
    is_connected: OnceCell<()>,
}

impl Code {
    pub fn of(glue: &Glue) -> Option<Self> {
        let recipe = glue.recipe().ok().filter(|recipe| recipe.is_cxx())?;
        let is_instance = recipe.sources.last() == Some(&Source::Text(String::new()));
        Some(Self {
            is_instance,
            faults: OnceCell::new(),
            ties: OnceCell::new(),
            is_connected: OnceCell::new(),
        })
    }
}

/// The declared name that `name` is an instance or a member of: `std::vector` for `std::vector<int>::iterator`.
pub(super) fn declared_prefix<'a>(glue: &Glue, name: &'a str) -> Option<&'a str> {
    let head = name.split_once('<').filter(|(_, rest)| rest.contains('>')).map_or(name, |(head, _)| head);
    let scopes = head.rmatch_indices("::").map(|(end, _)| &head[..end]);
    [head].into_iter().chain(scopes).find(|prefix| glue.contains(prefix))
}

impl Module {
    pub(in crate::c) fn is_cxx(&self) -> bool {
        self.cxx.is_some()
    }

    /// What it declares as `name`, if that is something of C++.
    pub(in crate::c) fn cxx_entity(&self, name: &str) -> Result<Option<cxx::Entity>> {
        let entity = self.glue().declaration(name)?.map(|declaration| declaration.entity);
        Ok(if let Some(Entity::Cxx(entity)) = entity { Some(entity) } else { None })
    }

    /// The files whose variables its classes may use.
    pub(super) fn ties(&self) -> &[Tie] {
        let read = || match self.cxx_entity(cxx::TIES) {
            Ok(Some(cxx::Entity::Ties(ties))) => ties,
            _ => Vec::new(),
        };
        self.cxx.as_ref().map_or(&[], |code| code.ties.get_or_init(read))
    }

    /// Whether its `name` is an instance of a template that a text has defined anew, in the scope of `home` or else in
    /// the latest import.
    pub(super) fn is_outdated(&self, name: &str, home: Option<&'static Self>) -> bool {
        let Some((template, _)) = name.split_once('<').filter(|_| !name.starts_with("std::")) else {
            return false;
        };
        let mut imports = home.into_iter().chain(self.runtime.cxx_imports().rev());
        imports
            .find(|module| module.glue().contains(template))
            .is_some_and(|definer| definer.is_text() && !self.follows(definer))
    }

    /// Whether this and `other` are texts of different scopes, which both declare what `request` starts with.
    fn has_namesake_in(&self, other: &Self, request: &str) -> bool {
        let name = request.split(['<', '(']).next().unwrap_or(request);
        [self, other].iter().all(|module| module.is_text() && module.glue().contains(name))
            && !self.follows(other)
            && !other.follows(self)
    }

    fn is_text(&self) -> bool {
        self.request.as_ref().is_some_and(|request| request.is_text)
    }

    /// The type that it declares as `name`.
    pub(in crate::c) fn type_named(&'static self, name: &str) -> Option<crate::c::Type> {
        if let Ok(Entity::Type(index)) = self.entity(name) { self.ty(index).ok() } else { None }
    }

    /// Whether `other` was included above it in the same scope.
    pub(in crate::c) fn follows(&self, other: &Self) -> bool {
        let sources = |module: &Self| module.glue().recipe().unwrap_or_default().sources;
        sources(other).last().is_some_and(|last| sources(self).contains(last))
    }

    /// The module that has the meaning of `name`, which this one may have left to be compiled.
    pub(super) fn definer_of(&'static self, name: &str) -> Result<&'static Self> {
        let is_defined = |module: &&Self| {
            module.entity(name).is_ok_and(|entity| entity != Entity::Cxx(cxx::Entity::OnDemand))
        };
        if !self.is_cxx() || is_defined(&self) {
            return Ok(self);
        }
        let is_template = matches!(
            self.cxx_entity(declared_prefix(self.glue(), name).unwrap_or(name))?,
            Some(cxx::Entity::Functions(_))
        );
        let definers = self.runtime.cxx_modules().rev().filter(|module| module.follows(self));
        match definers.filter(is_defined).find(|module| !self.is_apart_from(module)) {
            Some(module) => Ok(module),
            None if is_template => Ok(self),
            None => self
                .runtime
                .instantiate(name, Some(self))
                .map_err(|reason| Error::new(ErrorKind::Import, reason)),
        }
    }

    /// Why `thunk` was not compiled, if it was not.
    pub(in crate::c) fn refusal(&self, thunk: Thunk) -> Option<&str> {
        if let Some(Fault::Refused(reason)) = self.fault(thunk) { Some(reason) } else { None }
    }

    fn fault(&self, thunk: Thunk) -> Option<&Fault> {
        let faults = self.cxx.as_ref()?.faults.get_or_init(|| self.glue().faults().unwrap_or_default());
        Some(&faults[faults.binary_search_by_key(&thunk, |(own, _)| *own).ok()?].1)
    }

    /// The address of `thunk`, which is then ready to call back through `hooks`. With `is_use` it is for one
    /// [use of a macro](super::uses) alone.
    pub(in crate::c) fn thunk_address(
        &self,
        thunk: Thunk,
        hooks: [Address; 2],
        is_use: bool,
    ) -> Result<Address> {
        let unusable = |reason| Error::new(ErrorKind::Import, reason);
        match self.fault(thunk) {
            Some(Fault::Refused(reason)) => return Err(unusable(format!("not imported: {reason}"))),
            Some(Fault::Needs(symbols)) => {
                symbols.iter().try_for_each(|symbol| self.address_of(symbol).map(drop)).map_err(unusable)?
            }
            None => {}
        }
        let library =
            if is_use { self.claim_code(&thunk.symbol()) } else { self.code() }.map_err(unusable)?;
        let find = |symbol: &str| {
            // SAFETY: only `connect` is called as this type, which is its own, and the library is never closed.
            let function = unsafe { library.get::<extern "C" fn(Address, Address)>(symbol) };
            function
                .map(|function| *function)
                .map_err(|_| unusable("the compiled code of its glue lacks it".to_owned()))
        };
        let connect = || find(cxx::CONNECT).map(|connect| connect(hooks[0], hooks[1]));
        match &self.cxx {
            Some(code) if !is_use => *code.is_connected.get_or_try_init(connect)?,
            _ => connect()?,
        }
        Ok(find(&thunk.symbol())? as Address)
    }
}

impl Runtime {
    /// The modules of C++, the earliest first.
    pub(in crate::c) fn cxx_modules(&self) -> impl DoubleEndedIterator<Item = &'static Module> {
        let modules = self.modules.all.iter().map(|(id, _)| self.module(id as u32));
        modules.filter(|module| module.is_cxx()).collect::<Vec<_>>().into_iter()
    }

    /// Those that headers were imported into.
    pub(in crate::c) fn cxx_imports(&self) -> impl DoubleEndedIterator<Item = &'static Module> {
        self.cxx_modules().filter(|module| module.cxx.as_ref().is_some_and(|code| !code.is_instance))
    }

    /// Whether this import is C++.
    pub(crate) fn is_cxx_module(&self, id: u32) -> bool {
        self.module(id).is_cxx()
    }

    /// The imports that declare the names in `request`. One that has a name of the standard library will do for it.
    fn context_of(&self, request: &str) -> Vec<&'static Module> {
        let words = request.split(|letter: char| !letter.is_alphanumeric() && !"_:".contains(letter));
        let callee = request.split('(').next().filter(|callee| cxx::is_operator(callee));
        let (standard, others): (Vec<_>, Vec<_>) =
            words.chain(callee).partition(|word| word.starts_with("std::"));
        let declares = |module: &Module, name: &str| declared_prefix(module.glue(), name).is_some();
        let imports: Vec<_> = self.cxx_imports().collect();
        let mut is_chosen: Vec<_> =
            imports.iter().map(|module| others.iter().any(|name| declares(module, name))).collect();
        for name in standard {
            let declaring: Vec<_> =
                (0..imports.len()).filter(|&position| declares(imports[position], name)).collect();
            if let Some(&first) =
                declaring.first().filter(|_| !declaring.iter().any(|&position| is_chosen[position]))
            {
                is_chosen[first] = true;
            }
        }
        let chosen: Vec<_> = imports
            .iter()
            .zip(is_chosen)
            .filter_map(|(&module, is_chosen)| is_chosen.then_some(module))
            .collect();
        if chosen.is_empty() { Vec::from_iter(imports.last().copied()) } else { chosen }
    }

    /// The module that answers a request for a name, a call or a subclass, or else the compiler's first error. It
    /// has the variables of `home`, if several imports have their own.
    pub(in crate::c) fn instantiate(
        &self,
        request: &str,
        home: Option<&Module>,
    ) -> std::result::Result<&'static Module, String> {
        let context = self.context_of(request);
        let mut nearer = context.clone();
        nearer.retain(|module| {
            home.is_none_or(|home| !home.is_apart_from(module) && !home.has_namesake_in(module, request))
        });
        if (1..context.len()).contains(&nearer.len())
            && let Ok(module) = self.instantiate_in(&nearer, request)
        {
            return Ok(module);
        }
        self.instantiate_in(&context, request).or_else(|reason| {
            // An import may only announce a class of the standard library, which a later one in its scope defines.
            let is_last = |latest: &Module| context.iter().any(|&module| std::ptr::eq(module, latest));
            let latest = self.cxx_imports().rfind(|later| context.iter().all(|module| later.follows(module)));
            match latest.filter(|latest| request.contains("std::") && !is_last(latest)) {
                Some(latest) => {
                    self.instantiate_in(&[&context[..], &[latest]].concat(), request).map_err(|_| reason)
                }
                None => Err(reason),
            }
        })
    }

    fn instantiate_in(
        &self,
        context: &[&'static Module],
        request: &str,
    ) -> std::result::Result<&'static Module, String> {
        let key =
            (request.to_owned(), context.iter().map(|&module| std::ptr::from_ref(module).addr()).collect());
        if let Some(known) = self.cxx.instances.lock().get(&key) {
            return known.clone();
        }
        let outcome = self.import_instance(context, request).map_err(|reason| {
            let cure: Vec<_> = request.split(", ").map(|part| part.split(" | ").next().unwrap_or(part)).collect();
            let closing = if request.ends_with(')') && cure.last().is_some_and(|last| !last.ends_with(')')) { ")" } else { "" };
            format!("this must be compiled, which takes its header, libclang and c++, or else ix --instantiate '{}{closing}' beforehand: {reason}", cure.join(", "))
        });
        let outcome = outcome.and_then(|module| match module.entity(request) {
            Ok(Entity::Skipped { reason, .. }) => Err(reason),
            _ => Ok(module),
        });
        self.cxx.instances.lock().entry(key).or_insert(outcome).clone()
    }
}
