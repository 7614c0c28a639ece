//! The callees that names stand for, and the instances of their templates and macros.

use std::ptr;

use esh_glue::cxx::{self, Functions};

use super::callee::{Callee, Purpose};
use super::overload::{Group, Overload, Slot};
use super::rank::Argument;
use super::request;
use super::verdict::Verdict;
use crate::c::Kind;
use crate::c::module::{Module, split_state};
use crate::{Result, Thread, Value};

impl Callee {
    /// The `functions` that `module` declares as `name`.
    pub(in crate::c) fn named(
        module: &'static Module,
        name: &str,
        functions: Functions,
        is_use: bool,
    ) -> Result<&'static Self> {
        // A namespace may be spread over several headers.
        let others = module
            .runtime()
            .cxx_imports()
            .filter(|&other| !ptr::eq(other, module) && functions.class.is_none() && module.follows(other));
        let mut groups = Group::all_named(others, name)?;
        groups.insert(0, Group::load(module, name, functions)?);
        let mut callee = Self::new(name, name, groups, Purpose::Function);
        (callee.home, callee.is_use) = (Some(module), is_use);
        Ok(callee.keep(module.runtime()))
    }

    /// One that evaluates an expression.
    pub(in crate::c) fn of_expression(
        module: &'static Module,
        name: &str,
        overload: cxx::Overload,
        is_use: bool,
    ) -> Result<&'static Self> {
        let group =
            Group::load(module, name, Functions { overloads: vec![overload], ..Functions::default() })?;
        let group = if is_use { group.overloads[0].for_use() } else { group };
        Ok(Self::new(name, "", vec![group], Purpose::Function).keep(module.runtime()))
    }

    /// What was instantiated ahead for exactly these arguments, or else what the compiler makes of them, or else
    /// what was instantiated for others that they convert to.
    pub(super) fn instance(
        &self,
        thread: &Thread,
        values: &[Value],
    ) -> std::result::Result<&'static Overload, String> {
        let (runtime, text) = (thread.runtime(), request::call(thread, &self.request, values));
        if let Some(&known) = self.instances.lock().get(&text) {
            return Ok(known);
        }
        let first = self.instances.lock().values().next().copied().filter(|_| self.is_use);
        if let Some(first) = first.filter(|first| self.takes_without_loss(thread, first, values)) {
            return Ok(*self.instances.lock().entry(text).or_insert(first));
        }
        let name = cxx::instances(&self.request);
        let ready = Group::all_named(runtime.cxx_imports(), &name).unwrap_or_default();
        let ready: Vec<_> = ready.into_iter().flat_map(|group| &group.overloads).collect();
        let compiled = || {
            let module = runtime.instantiate(&text, self.home)?;
            let group = Group::all_named([module].into_iter(), &name).unwrap_or_default().pop();
            let overload = group.and_then(|group| group.overloads.first()).ok_or("its header has changed")?;
            match overload.refusal(values.len()) {
                Some(reason) => Err(reason.to_owned()),
                None => self
                    .candidate(thread, overload, values, true)
                    .map(|_| overload)
                    .ok_or("C++ would convert an argument in a way that may lose part of it".to_owned()),
            }
        };
        let overload = match self.judge(thread, &ready, values) {
            Verdict::Best(best) if best.is_exact() => best.overload,
            Verdict::Best(best) => compiled().unwrap_or(best.overload),
            _ => compiled()?,
        };
        let mut instances = self.instances.lock();
        let overload = match instances.values().next().copied() {
            _ if !self.is_use => overload,
            None => &overload.for_use().overloads[0],
            Some(first) if first.description == overload.description => first,
            Some(first) => return Err(split_state(&first.description.declaration)),
        };
        Ok(*instances.entry(text).or_insert(overload))
    }

    /// Whether `overload` takes `values` with no constructor's help, and each number as one of its kind that is no smaller.
    fn takes_without_loss(&self, thread: &Thread, overload: &'static Overload, values: &[Value]) -> bool {
        let fits = |(&value, slot): (&Value, &Slot)| match (Argument::of(thread, value), slot.ty.kind) {
            (Argument::Number(ty), Kind::Scalar(to)) if let Kind::Scalar(from) = ty.kind => {
                from.is_integer() == to.is_integer() && from.size() <= to.size()
            }
            (Argument::Number(_), _) => false,
            _ => !slot.is_object(),
        };
        self.candidate(thread, overload, values, false).is_some()
            && values.iter().zip(&overload.prototype.parameters).all(fits)
    }
}
