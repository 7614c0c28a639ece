//! Top levels as values. Programs call `environment` for each `eval`, so one that it gives is only on *loan*.
//!
//! Its variables are no roots: they live while its value does, which all code that names them holds. After that it is
//! emptied and used again.

use esh_front::EnvironmentId;
use esh_gc::Marker;
use rustc_hash::FxHashMap;

use super::Global;
use crate::object::{Owned, Resident};
use crate::{FromValue, IntoValue, Result, Thread, TypeId, Value};

/// A top level.
#[derive(Clone, Copy)]
pub struct Environment(pub EnvironmentId);

/// What the value of a top level on loan points to. The payload of any other is odd.
struct Loan(EnvironmentId);

impl Resident for Loan {
    const TYPE: TypeId = TypeId::ENVIRONMENT;
    const EXPECTED: &str = Environment::EXPECTED;
}

/// The top levels that are for lending.
#[derive(Default)]
pub(crate) struct Loans {
    lent: FxHashMap<EnvironmentId, Lent>,
    /// Those that have come back, with their cells, which are unbound.
    returned: Vec<(EnvironmentId, Vec<&'static Global>)>,
}

struct Lent {
    value: Value,
    cells: Vec<&'static Global>,
    /// Whether the collection in progress has marked what the cells hold.
    is_traced: bool,
}

impl Loans {
    /// The value of a top level, if it is on loan.
    pub(super) fn value_of(&self, id: EnvironmentId) -> Option<Value> {
        Some(self.lent.get(&id)?.value)
    }

    /// Takes charge of a new cell of a top level that is on loan.
    pub(super) fn adopt(&mut self, id: EnvironmentId, cell: &'static Global) {
        self.lent.get_mut(&id).into_iter().for_each(|lent| lent.cells.push(cell));
    }

    /// Marks the variables of the top levels that marking has newly reached, and says whether there were any.
    pub fn mark_reached(&mut self, marker: &mut Marker) -> bool {
        let mut has_marked = false;
        for lent in self.lent.values_mut() {
            if !lent.is_traced && marker.is_marked(lent.value.payload()) {
                (lent.is_traced, has_marked) = (true, true);
                lent.cells.iter().for_each(|cell| marker.mark_word(cell.value().bits() as usize));
            }
        }
        has_marked
    }

    /// Takes back those that marking has not reached.
    pub fn sweep(&mut self) {
        for (id, Lent { cells, .. }) in self.lent.extract_if(|_, lent| !std::mem::take(&mut lent.is_traced)) {
            cells.iter().for_each(|cell| cell.unbind());
            self.returned.push((id, cells));
        }
    }
}

impl FromValue for Environment {
    const EXPECTED: &str = "an environment";

    fn from_value(value: Value) -> Option<Self> {
        Some(Self(match value.is(TypeId::ENVIRONMENT).then(|| value.payload())? {
            payload if payload & 1 == 1 => EnvironmentId((payload >> 1) as u32),
            _ => (*value.to::<Owned<Loan>>()?).0,
        }))
    }
}

impl IntoValue for Environment {
    fn into_value(self, _: &mut Thread) -> Result<Value> {
        Ok(Value::typed(TypeId::ENVIRONMENT, (self.0.0 as usize) << 1 | 1))
    }
}

impl Thread {
    /// The top level of scripts, `-e` and `interaction-environment`.
    pub fn top_level(&self) -> Environment {
        Environment(self.runtime().top_level)
    }

    /// An empty top level that lasts.
    pub(super) fn closed_environment(&self) -> Environment {
        self.note_permanent(Self::ENVIRONMENT_BYTES);
        Environment(self.runtime().expander.lock().closed_environment())
    }

    /// An empty top level, and the value that must be held for as long as code is compiled in it.
    pub(super) fn lend_environment(&mut self) -> (Environment, Value) {
        let runtime = self.runtime();
        let returned = runtime.globals.loans.lock().returned.pop();
        returned.iter().for_each(|&(id, _)| runtime.expander.lock().clear_environment(id));
        let (id, cells) = returned.unwrap_or_else(|| (self.closed_environment().0, Vec::new()));
        self.note_external(Self::ENVIRONMENT_BYTES);
        let value = self.own(Loan(id)).value();
        runtime.globals.loans.lock().lent.insert(id, Lent { value, cells, is_traced: false });
        (Environment(id), value)
    }

    /// Keeps a top level that is on loan for good, if what has been compiled in it calls for that.
    pub(super) fn keep_if_lasting(&self, Environment(id): Environment) {
        let runtime = self.runtime();
        let loan = runtime.globals.loans.lock().value_of(id);
        loan.filter(|loan| !runtime.pins.lock().contains_key(loan) && runtime.expander.lock().is_lasting(id))
            .into_iter()
            .for_each(|loan| runtime.pin(loan));
    }

    /// About what a top level takes outside the heap.
    const ENVIRONMENT_BYTES: usize = 1 << 10;
}
