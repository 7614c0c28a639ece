//! How a user's code is compiled: for speed or for a debugger, and with or without anyone watching.

use std::fmt;

use super::{EnvironmentId, World};
use crate::Expander;
use crate::bytecode::{GlobalName, Home, Procedure};
use crate::error::Result;
use crate::passes::{self, Observer, Purpose};
use crate::tree::{Expression, Kind};

/// Is shown each step of the compilation of each form that has a source, as an [`Observer`] is.
pub type Dump = Box<dyn Fn(&'static str, &dyn fmt::Display) + Send + Sync>;

impl World {
    /// See [`Expander::is_observed`].
    pub fn is_observed(&self) -> bool {
        self.is_debugging || self.dump.is_some()
    }

    /// Whether no definition in Scheme gives `global` its meaning, so that an import of C's does or yet may.
    pub fn is_late(&self, global: &GlobalName) -> bool {
        let name = &global.name;
        match global.home {
            Home::Environment(number) => {
                let is_marked = name.written() != name.as_str();
                !is_marked
                    && !self.environments[number as usize].definitions.contains_key(&name.clone().into())
            }
            _ => matches!(global.home, Home::Foreign(_)),
        }
    }

    /// Compiles a form of a top level, or the body of a library. Built-in code has no source to show or stop in.
    pub fn compile(
        &self,
        mut expression: Expression,
        environment: EnvironmentId,
        observe: &mut Observer,
    ) -> Result<Procedure> {
        expression.walk(&mut |part| match &part.kind {
            Kind::Global(global) if self.is_late(global) => part.kind = Kind::Late(global.clone()),
            _ => {}
        });
        let is_users = expression.span.is_some();
        let purpose =
            if self.is_debugging && is_users { Purpose::Debugging(environment) } else { Purpose::Speed };
        passes::compile(expression, purpose, &mut |step, result| {
            self.dump.iter().filter(|_| is_users).for_each(|dump| dump(step, result));
            observe(step, result);
        })
    }
}

impl Expander {
    /// Says whether code is to be debuggable from now on, and so not optimized.
    pub fn set_debugging(&mut self, is_debugging: bool) {
        self.world.is_debugging = is_debugging;
    }

    /// Shows `dump` all compilations from now on.
    pub fn set_dump(&mut self, dump: Dump) {
        self.world.dump = Some(dump);
    }

    /// Whether someone wants to see or debug what is compiled, so that code compiled earlier will not do.
    pub fn is_observed(&self) -> bool {
        self.world.is_observed()
    }
}
