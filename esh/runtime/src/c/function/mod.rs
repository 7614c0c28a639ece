//! The functions that a header declares, as procedures.

mod format;
mod habit;
mod services;

use std::fmt::{self, Write};

use esh_glue::Format;

use self::habit::Habit;
pub use self::services::{C_ARGUMENT, C_RESULT};
use super::{Address, Form, Function, Kind, Type};
use crate::dispatch::{CALL, EQV, PRINT, TO_POINTER};
use crate::object::{Owned, Resident};
use crate::{Error, ErrorKind, Racy, Result, Thread, TypeId, Value};

/// A named C function.
pub struct CFunction {
    name: Box<str>,
    /// Its address and type, or why it cannot be called.
    target: std::result::Result<(Address, Type), String>,
    habit: Habit,
    format: Option<Format>,
    /// For each parameter, the pointers that it was last given.
    pub pointer_caches: Box<[PointerCache]>,
}

impl Resident for CFunction {
    const TYPE: TypeId = TypeId::C_FUNCTION;
    const EXPECTED: &str = "a C function";
    const HOLDS_VALUES: bool = false;
}

/// By [`Form`], a type word that a parameter is known to accept, for native code to compare against.
pub type PointerCache = [Racy<u32>; Form::COUNT];

impl CFunction {
    /// The address and signature, if native code may call it with nothing before or after.
    pub fn direct(&self) -> Option<(Address, &'static Function)> {
        self.callable().ok().filter(|_| self.habit == Habit::Ordinary && self.format.is_none())
    }

    pub(super) fn callable(&self) -> Result<(Address, &'static Function)> {
        match &self.target {
            _ if self.habit == Habit::ReturnsTwice => Err(Error::new(
                ErrorKind::Import,
                "Scheme cannot call what returns twice; use call/cc, guard or fork",
            )),
            Ok((address, ty)) => match ty.kind {
                Kind::Function(function) => Ok((*address, function.get())),
                _ => Err(Error::new(ErrorKind::Import, format!("its glue gives it the type {ty}"))),
            },
            Err(reason) => Err(Error::new(ErrorKind::Import, reason.clone())),
        }
    }

    fn call(&self, thread: &mut Thread, callee: Value, values: &[Value]) -> Result<Value> {
        let (address, function) = self.callable()?;
        if let Some(format) = self.format {
            format::check(thread, format, function, values)?;
        }
        self.habit.call(thread, callee, address, function, values)
    }
}

/// The name of the C function that `value` is.
pub(crate) fn name_of(value: Value) -> Option<String> {
    value.to::<Owned<CFunction>>().map(|function| function.name.to_string())
}

/// The address of the C function that `value` is.
pub(super) fn address_of(value: Value) -> Option<Address> {
    value.to::<Owned<CFunction>>()?.target.as_ref().ok().map(|&(address, _)| address)
}

/// The address and type of the C function that `value` is, or why it cannot be called.
pub(super) fn target_of(value: Value) -> Option<Result<(Address, Type)>> {
    let function = value.to::<Owned<CFunction>>()?;
    Some(
        function.target.clone().map_err(|reason| Error::new(ErrorKind::Import, reason).about(&function.name)),
    )
}

impl Thread {
    pub(super) fn c_function(
        &mut self,
        name: &str,
        target: std::result::Result<(Address, Type), String>,
        format: Option<Format>,
    ) -> Value {
        let parameters = match target.as_ref().map(|(_, ty)| ty.kind) {
            Ok(Kind::Function(function)) => function.parameters.len(),
            _ => 0,
        };
        // No value has a type word over 16 bits.
        let pointer_caches = (0..parameters).map(|_| [const { Racy::new(u32::MAX) }; _]).collect();
        self.own(CFunction { name: name.into(), target, habit: Habit::of(name), format, pointer_caches })
            .value()
    }
}

pub(super) fn install(thread: &mut Thread) {
    thread.define_method(TypeId::C_FUNCTION, CALL, |thread, callee, arguments| {
        let function: Owned<CFunction> = callee.expect()?;
        function.call(thread, callee, arguments).map_err(|error| error.within(&function.name))
    });
    thread.define_method(TypeId::C_FUNCTION, PRINT, |printer, value| {
        write!(printer, "#<c-function {}>", name_of(value).ok_or(fmt::Error)?)
    });
    thread.define_method(TypeId::C_FUNCTION, EQV, super::pointer::is_same_address);
    // A function of another type is still a procedure, so it is called through a callback that converts.
    thread.define_method(TypeId::C_FUNCTION, TO_POINTER, |thread, value, destination| {
        let function: Owned<CFunction> = value.expect()?;
        let (address, _) = function.callable().map_err(|error| error.about(&function.name))?;
        match (&function.target, destination.pointee.kind) {
            (Ok((_, ty)), _) if destination.accepts(*ty) => Ok(Some(address)),
            (_, Kind::Function(wanted)) => thread.callback(value, wanted, None).map(Some),
            _ => Ok(None),
        }
    });
}
