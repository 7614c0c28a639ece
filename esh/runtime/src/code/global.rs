//! Top-level variables. Each has one cell for the life of the runtime.
//!
//! A cell starts unbound, and gets its value when it is defined or first used: primitives, built-in
//! procedures, accessors and C names all cost nothing until then. The cell of a C variable stays unbound,
//! so that every use of it takes the slow path, to C's memory. So does that of a macro with `static` variables,
//! which stands for something else to each instruction.

use std::ptr;
use std::sync::{Arc, OnceLock};

use esh_front::EnvironmentId;
use esh_front::bytecode::{GlobalName, Home, Label};
use esh_macros::primitive;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Template;
use super::environment::Loans;
use crate::c::{Binding, User, Variable};
use crate::engine::Lease;
use crate::host::ExpanderHost;
use crate::object::Owned;
use crate::threads::blocking;
use crate::{Error, ErrorKind, FromValue, Primitive, Racy, Result, Runtime, Thread, Value};

/// The cell of a top-level variable.
pub struct Global {
    pub(crate) value: Racy<Value>,
    pub(crate) state: Racy<State>,
    name: GlobalName,
    /// Its top level, if that is on loan, and so keeps the value alive in place of the runtime.
    pub(super) lender: Option<EnvironmentId>,
    /// What the name means as long as its own environment does not define it.
    origin: Racy<Option<&'static Global>>,
    /// Whether a `set!` may go through to that, if it is a C variable.
    may_assign_origin: Racy<bool>,
    variable: OnceLock<Variable>,
    /// Those of the native code that counts on its value.
    leases: Mutex<Vec<Arc<Lease>>>,
    /// How many times an import has broken them.
    upsets: Racy<u8>,
    /// Who is to hear of its definition, because code has integrated the primitive that it stands for.
    watcher: Racy<Option<&'static Runtime>>,
    /// Whether an import has taken the place of that primitive.
    is_displaced: Racy<bool>,
}

/// After this many, native code reads a variable each time.
const MAX_UPSETS: u8 = 3;

/// How a cell came by its value.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum State {
    /// It has none, or has it from elsewhere.
    Undefined,
    /// It was defined once.
    Defined,
    /// It has been changed, and an engine may store into it without asking.
    Assigned,
}

/// What a top-level name stands for.
pub enum Meaning {
    /// This value.
    Value(Value),
    /// This variable in C's memory.
    Variable(&'static Variable),
    /// Nothing yet.
    Nothing,
}

impl Global {
    /// The value, or [`Value::UNBOUND`].
    pub fn value(&self) -> Value {
        self.value.get()
    }

    /// Its value, and that of what it inherits.
    pub(crate) fn values(&self) -> impl Iterator<Item = Value> {
        std::iter::once(self.value()).chain(self.origin.get().map(Global::value))
    }

    /// How it came by its value.
    pub fn state(&self) -> State {
        self.state.get()
    }

    /// Whether no program can change it once it is bound.
    pub fn is_constant(&self) -> bool {
        matches!(self.name.home, Home::Primitive | Home::Accessor | Home::Foreign(_))
    }

    /// Whether it is the name of something in the runtime's table of primitives.
    pub fn is_primitive(&self) -> bool {
        self.name.home == Home::Primitive
    }

    /// The cell as an argument of the primitives below. Its address passes for a fixnum.
    pub fn operand(&'static self) -> Value {
        Value::from_bits(ptr::from_ref(self) as u64)
    }

    /// Binds it.
    pub fn define(&self, value: Value) {
        self.change(if self.state() == State::Undefined { State::Defined } else { State::Assigned }, value);
    }

    /// The value, which it is to keep for as long as `lease` holds; or nothing if it is likely to change.
    pub fn assume(&self, lease: &Arc<Lease>) -> Option<Value> {
        let mut leases = self.leases.lock();
        let is_steady = self.state() != State::Assigned && self.upsets.get() < MAX_UPSETS;
        let value = Some(self.value()).filter(|&value| is_steady && value != Value::UNBOUND)?;
        if !leases.last().is_some_and(|last| Arc::ptr_eq(last, lease)) {
            leases.push(lease.clone());
        }
        Some(value)
    }

    /// The leases are broken before the state lets an engine store without asking.
    fn change(&self, state: State, value: Value) {
        let mut leases = self.leases.lock();
        self.origin.set(None);
        self.value.set(value);
        self.upsets.set(self.upsets.get().saturating_add((!leases.is_empty()).into()));
        leases.drain(..).for_each(|lease| lease.revoke());
        let is_first = self.state() == State::Undefined && state != State::Undefined;
        self.state.set(state);
        drop(leases);
        self.watcher.get().filter(|_| is_first).inspect(|runtime| runtime.override_provisionals());
    }

    /// Makes it as it was at first, when no code is left that names it.
    pub(super) fn unbind(&self) {
        self.value.set(Value::UNBOUND);
        self.state.set(State::Undefined);
        self.origin.set(None);
    }

    /// Has `runtime` hear when it is first defined or assigned, unless the caller then finds that it has been.
    pub(super) fn watch(&self, runtime: &'static Runtime) {
        if self.watcher.get().is_none() {
            let _turn = self.leases.lock();
            self.watcher.set(Some(runtime));
        }
    }

    /// Whether it may stand for something else than the primitive of its name.
    pub(super) fn is_overridden(&self) -> bool {
        self.state() != State::Undefined || self.is_displaced.get()
    }

    fn unbound(&self) -> Error {
        Error::new(ErrorKind::Unbound, format!("unbound variable: {}", self.name.name))
    }
}

impl FromValue for &'static Global {
    const EXPECTED: &'static str = "a variable";

    fn from_value(value: Value) -> Option<Self> {
        // SAFETY: only the engines can call the primitives that take this, and they pass `operand`.
        unsafe { (value.bits() as *const Global).as_ref() }
    }
}

/// The cells of a runtime.
#[derive(Default)]
pub struct Globals {
    cells: boxcar::Vec<Global>,
    by_name: Mutex<FxHashMap<GlobalName, &'static Global>>,
    pub(crate) loans: Mutex<Loans>,
    /// The cells that have an origin.
    inheritors: Mutex<Vec<&'static Global>>,
}

impl Globals {
    /// The cell of `name`, which lives as long as the runtime.
    pub(crate) fn get(&self, name: &GlobalName) -> &'static Global {
        let mut by_name = self.by_name.lock();
        if let Some(&known) = by_name.get(name) {
            return known;
        }
        let mut loans = self.loans.lock();
        let lender = match name.home {
            Home::Environment(number) => {
                Some(EnvironmentId(number)).filter(|&id| loans.value_of(id).is_some())
            }
            _ => None,
        };
        let position = self.cells.push(Global {
            value: Racy::new(Value::UNBOUND),
            state: Racy::new(State::Undefined),
            name: name.clone(),
            lender,
            origin: Racy::new(None),
            may_assign_origin: Racy::new(false),
            variable: OnceLock::new(),
            leases: Mutex::default(),
            upsets: Racy::new(0),
            watcher: Racy::new(None),
            is_displaced: Racy::new(false),
        });
        // SAFETY: cells never move, and nothing that refers to one outlives the runtime.
        let cell = unsafe { &*ptr::from_ref(&self.cells[position]) };
        lender.into_iter().for_each(|id| loans.adopt(id, cell));
        by_name.insert(name.clone(), cell);
        cell
    }

    /// About what the cells take, with their names and the expander's entries for them.
    pub(crate) fn bytes(&self) -> usize {
        self.cells.count() * 256
    }

    fn cells(&self) -> impl Iterator<Item = &Global> {
        self.cells.iter().map(|(_, cell)| cell)
    }

    /// The values that are roots.
    pub(crate) fn values(&self) -> impl Iterator<Item = Value> {
        self.cells().filter(|cell| cell.lender.is_none()).map(Global::value)
    }

    /// Binds `global` unless another thread has, so that all get one object, and gives its value.
    fn bind_once(&self, global: &Global, value: Value) -> Value {
        let _turn = self.inheritors.lock();
        if global.value() == Value::UNBOUND {
            global.value.set(value);
        }
        global.value()
    }

    /// Makes every inherited name be looked up again, since an import may have changed its meaning.
    pub(crate) fn disinherit(&self) {
        for global in self.inheritors.lock().drain(..) {
            if global.origin.get().is_some() {
                global.change(State::Undefined, Value::UNBOUND);
            }
        }
    }
}

impl Thread {
    /// The value of a variable, for a host.
    pub fn global_value(&mut self, global: &'static Global) -> Result<Value> {
        self.value_for(global, User::Host)
    }

    fn value_for(&mut self, global: &'static Global, user: User) -> Result<Value> {
        match self.resolve_for(global, Some(user))? {
            Meaning::Value(value) => Ok(value),
            Meaning::Variable(variable) => variable.get(self),
            Meaning::Nothing => self.start_built_in(global)?.ok_or_else(|| global.unbound()),
        }
    }

    /// The value of an unbound variable, if it is one that the built-in library's body defines. That is run when
    /// the first of them is needed, and again if it was halted. This is a safe point.
    #[cold]
    fn start_built_in(&mut self, global: &'static Global) -> Result<Option<Value>> {
        let (runtime, cell) = (self.runtime(), global.origin.get().unwrap_or(global));
        let Home::BuiltIn = cell.name.home else { return Ok(None) };
        let _turn = blocking(|| runtime.expanding.lock());
        let body = runtime.expander.lock().built_in_body();
        if let Some(body) = body.filter(|_| cell.value() == Value::UNBOUND) {
            let body = self.load_step(body)?;
            self.call(body, &[])?;
        }
        Ok(Some(cell.value()).filter(|&value| value != Value::UNBOUND))
    }

    /// What `global` stands for to all who name it. If that is a value, the cell is bound to it.
    pub fn resolve(&mut self, global: &'static Global) -> Result<Meaning> {
        self.resolve_for(global, None)
    }

    fn resolve_for(&mut self, global: &'static Global, user: Option<User>) -> Result<Meaning> {
        match (global.value(), global.variable.get()) {
            (_, Some(variable)) => return Ok(Meaning::Variable(variable)),
            (Value::UNBOUND, None) => {}
            (value, None) => return Ok(Meaning::Value(value)),
        }
        let (runtime, name) = (self.runtime(), global.name.name.as_str());
        let value = match global.name.home {
            Home::Primitive => Primitive::constant_named(name).map(|value| self.as_granted(value)),
            Home::Accessor => Some(self.accessor(name)),
            Home::BuiltIn => {
                let procedure = runtime.expander.lock().built_in_procedure(&global.name);
                procedure.map(|procedure| self.load_closure(procedure)).transpose()?
            }
            Home::Foreign(module) if runtime.has_statics(module, name) => {
                return user.map_or(Ok(Meaning::Nothing), |user| self.macro_use(module, name, user));
            }
            Home::Foreign(module) => match self.foreign_binding(module, name)? {
                Binding::Value(value) => Some(value),
                Binding::Variable(variable) => {
                    return Ok(Meaning::Variable(global.variable.get_or_init(|| variable)));
                }
            },
            Home::Environment(_) => {
                let Some(origin) = self.origin(global) else { return Ok(Meaning::Nothing) };
                match self.resolve_for(origin, user)? {
                    Meaning::Value(value) if origin.value() == value => Some(value),
                    other => return Ok(other),
                }
            }
        };
        Ok(value.map_or(Meaning::Nothing, |value| Meaning::Value(runtime.globals.bind_once(global, value))))
    }

    fn origin(&self, global: &'static Global) -> Option<&'static Global> {
        global.origin.get().or_else(|| {
            let runtime = self.runtime();
            let inherited =
                runtime.expander.lock().inherited(&global.name, &mut ExpanderHost::new(runtime))?;
            let origin = runtime.globals.get(&inherited.global);
            global.may_assign_origin.set(inherited.assignable);
            global.origin.set(Some(origin));
            runtime.globals.inheritors.lock().push(global);
            Some(origin)
        })
    }

    /// Finds what each unbound variable inherits.
    pub(crate) fn find_origins(&self) {
        let unbound = self.runtime().globals.cells().filter(|cell| cell.value() == Value::UNBOUND);
        unbound.for_each(|cell| _ = self.origin(cell));
    }

    /// Finds the integrated primitives that an import has taken the place of.
    pub(crate) fn displace_primitives(&self) {
        let runtime = self.runtime();
        for global in
            runtime.globals.cells().filter(|cell| cell.watcher.get().is_some() && !cell.is_overridden())
        {
            let is_built_in = |origin: &Global| {
                matches!(origin.name.home, Home::Primitive | Home::BuiltIn)
                    && origin.name.name == global.name.name
            };
            if !self.origin(global).is_some_and(is_built_in) {
                global.is_displaced.set(true);
                runtime.override_provisionals();
            }
        }
    }

    /// The primitive, built-in class or procedure of the built-in library that has this name, for a host.
    pub fn built_in(&mut self, name: &str) -> Result<Value> {
        Primitive::constant_named(name).map_or_else(|| self.core(name), Ok)
    }

    /// A procedure of the built-in library that the runtime itself calls.
    pub(crate) fn core(&mut self, name: &str) -> Result<Value> {
        let name = GlobalName { home: Home::BuiltIn, name: name.into() };
        self.global_value(self.runtime().globals.get(&name))
    }
}

/// Reads a variable whose cell is unbound, for the instruction at `label`.
#[primitive("%global-ref")]
fn global_ref(
    thread: &mut Thread,
    global: &'static Global,
    template: Owned<Template>,
    label: usize,
) -> Result<Value> {
    thread.value_for(global, User::Instruction(&template, label as Label))
}

/// Assigns a variable that has not been assigned before, or is C's.
#[primitive("%global-set!")]
fn global_set(
    thread: &mut Thread,
    global: &'static Global,
    value: Value,
    template: Owned<Template>,
    label: usize,
) -> Result<()> {
    let meaning = thread.resolve_for(global, Some(User::Instruction(&template, label as Label)))?;
    let (name, origin) = (&global.name.name, global.origin.get());
    let refuse =
        |reason: String| Err(Error::new(ErrorKind::Unbound, format!("cannot set! {name}: {reason}")));
    match meaning {
        Meaning::Variable(_) if origin.is_some() && !global.may_assign_origin.get() => {
            refuse(format!("it is not defined here; to change libc's variable, write c:{name}"))
        }
        Meaning::Variable(variable) => {
            variable.set(thread, value).map_err(|error| error.within(name.as_str()))
        }
        Meaning::Nothing => Err(global.unbound()),
        Meaning::Value(_) if matches!(origin.unwrap_or(global).name.home, Home::Foreign(_)) => {
            refuse("it is not defined here, and is not a variable in C".to_owned())
        }
        Meaning::Value(_) => {
            global.change(State::Assigned, value);
            Ok(())
        }
    }
}

/// Binds a variable.
#[primitive("%global-define!")]
fn global_define(global: &'static Global, value: Value) {
    global.define(value);
}
