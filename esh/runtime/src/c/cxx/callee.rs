//! The overloads of a name, as one procedure.

use std::ptr;

use esh_glue::cxx;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::choice::{Choice, Keys};
use super::overload::{Group, Overload, Slot};
use crate::c::Interned;
use crate::c::module::Module;
use crate::{FromValue, Runtime, TypeId, Value};

/// A C++ function, method, constructor or operator.
pub struct Callee {
    pub(super) name: Box<str>,
    /// What the importer calls it: a name, `.method`, `new TYPE` or an operator. It is empty if only the declared
    /// overloads count.
    pub(super) request: Box<str>,
    pub(super) groups: Vec<&'static Group>,
    /// The import that its name was found in.
    pub(super) home: Option<&'static Module>,
    pub(super) purpose: Purpose,
    /// Whether it is one use of a macro with `static` variables, which can have only one instance.
    pub(super) is_use: bool,
    pub(super) choices: boxcar::Vec<(Keys, Option<Choice>)>,
    /// What the compiler has made, by the request.
    pub(super) instances: Mutex<FxHashMap<String, &'static Overload>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Function,
    /// It is called on an object, which a static member ignores.
    Method,
    /// An operator with an operand whose overloads are the compiler's to find.
    OpenOperator,
    /// The constructors that convert implicitly, which get no help from others.
    Conversion,
}

impl Callee {
    pub(super) fn new(name: &str, request: &str, groups: Vec<&'static Group>, purpose: Purpose) -> Self {
        Self {
            name: name.into(),
            home: None,
            request: request.into(),
            groups,
            purpose,
            is_use: false,
            choices: boxcar::Vec::new(),
            instances: Mutex::default(),
        }
    }

    pub(super) fn keep(self, runtime: &Runtime) -> &'static Self {
        Interned::keep(&runtime.cxx.callees, self).get()
    }

    pub(in crate::c) fn value(&'static self) -> Value {
        Value::typed(TypeId::CXX_FUNCTION, ptr::from_ref(self) as usize)
    }

    pub(super) fn overloads(&self) -> impl Iterator<Item = &'static Overload> {
        let is_wanted =
            |overload: &&Overload| self.purpose != Purpose::Conversion || overload.description.converts;
        self.groups.iter().flat_map(|&group| &group.overloads).filter(is_wanted)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.groups.iter().all(|group| group.overloads.is_empty() && group.templates.is_empty())
    }

    pub(super) fn skipped(&self, has_receiver: bool) -> usize {
        usize::from(self.purpose == Purpose::Method && !has_receiver)
    }

    /// The groups that have a template for `count` arguments.
    pub(super) fn open_groups(&self, count: usize) -> impl Iterator<Item = &&'static Group> {
        let accepts = move |template: &cxx::Template| {
            let count = (count - self.skipped(template.has_receiver)) as u32;
            template.least <= count && template.most.is_none_or(|most| count <= most)
        };
        self.groups.iter().filter(move |group| group.templates.iter().any(accepts))
    }

    pub(super) fn has_templates(&self, count: usize) -> bool {
        self.open_groups(count).next().is_some()
    }

    /// Each value with its parameter, and whether it is the receiver; nothing if their numbers differ.
    pub(super) fn paired<'a>(
        &self,
        overload: &'a Overload,
        values: &'a [Value],
    ) -> Option<impl Iterator<Item = (Value, Slot, bool)> + use<'a>> {
        let values = Some(&values[self.skipped(overload.description.has_receiver)..])
            .filter(|values| overload.accepts(values.len()))?;
        let pairs = values.iter().zip(&overload.prototype.parameters).enumerate();
        Some(pairs.map(|(position, (&value, &slot))| {
            (value, slot, position == 0 && overload.description.has_receiver)
        }))
    }
}

impl FromValue for &'static Callee {
    const EXPECTED: &'static str = "a C++ function";

    fn from_value(value: Value) -> Option<Self> {
        // SAFETY: only `Callee::value` makes this type word, from an interned callee.
        value.is(TypeId::CXX_FUNCTION).then(|| unsafe { &*(value.payload() as *const Callee) })
    }
}
