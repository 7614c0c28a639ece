//! A compiled procedure, as plain data that any interpreter can load.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::{Instruction, Label, Provisional, Register, Spans};
use crate::unit::MethodChances;
use crate::unit::codec::only_in_units;
use crate::{Datum, EnvironmentId, Span, Symbol};

/// The code of one `lambda`, `case-lambda` or top-level form.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Procedure {
    /// The variable that it was first bound to.
    pub name: Option<Symbol>,
    /// The ways to call it; the first that accepts the number of arguments is taken.
    pub clauses: Vec<Clause>,
    /// The size of its frame. No instruction reads a register before one writes it.
    pub register_count: u16,
    /// Where a closure's captures come from, in the frame that makes the closure.
    pub captures: Vec<Capture>,
    /// The instructions of all clauses.
    pub code: Vec<Instruction>,
    /// The literals that the code loads.
    pub constants: Vec<Constant>,
    /// The top-level variables that the code uses.
    pub globals: Vec<GlobalName>,
    /// The calls that its operations stand for only as long as their names are not defined, in order.
    pub provisionals: Vec<Provisional>,
    /// The procedures that the code makes closures of.
    pub procedures: Vec<Arc<Procedure>>,
    /// The user's source of each instruction. It is empty for built-in code.
    #[serde(with = "only_in_units")]
    pub spans: Spans,
    /// The names of the local variables, for debuggers.
    pub variables: Vec<Variable>,
    /// The form that made it, unless it is built in or a top-level form.
    #[serde(with = "only_in_units")]
    pub source: Option<Span>,
    /// Present if it is debuggable: it has steps, and each variable keeps its own register for all of its scope.
    #[serde(skip)]
    pub debugging: Option<Box<Debugging>>,
    /// For the code of a part of a unit, the number by which a runtime may have native code for it.
    #[serde(skip)]
    pub key: Option<u64>,
    /// Present if it is the body of a library, and set once that has run to its end. Until then it is handed to all
    /// that need the library. It holds the chances for methods that the body came to.
    #[serde(skip)]
    pub has_run: Option<OnceLock<MethodChances>>,
}

impl Procedure {
    /// Whether it is the body of a library that need not run again.
    pub fn is_finished(&self) -> bool {
        self.has_run.as_ref().is_some_and(|has_run| has_run.get().is_some())
    }

    /// Notes that this step of a program has run, and says whether it was due to.
    pub fn finish(&self, chances: MethodChances) -> bool {
        self.has_run.as_ref().is_none_or(|has_run| has_run.set(chances).is_ok())
    }
}

/// What a debugger needs to evaluate an expression in a procedure's frame.
#[derive(Clone, Debug)]
pub struct Debugging {
    /// The top level that it was written in.
    pub environment: EnvironmentId,
    /// The variables that it has captured.
    pub captures: Vec<CaptureName>,
}

/// A captured variable.
#[derive(Clone, Debug)]
pub struct CaptureName {
    /// Its name in the source.
    pub name: Symbol,
    /// Its position among the captures.
    pub index: u16,
    /// Whether the capture is a box around the value.
    pub boxed: bool,
}

/// One parameter list of a procedure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clause {
    /// How many arguments go to the first registers.
    pub required: u16,
    /// Whether the register after those takes a list of the other arguments.
    pub rest: bool,
    /// The first instruction.
    pub start: Label,
}

/// The source of one captured value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Capture {
    /// A register of the frame.
    Register(Register),
    /// A capture of the running closure.
    Captured(u16),
    /// The running closure.
    CurrentClosure,
    /// Nothing yet: a [`Instruction::SetCaptured`] follows.
    Later,
}

/// A value that is known before the code runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Constant {
    /// A literal.
    Datum(Datum),
    /// The value of a form that has none to give.
    Unspecified,
    /// The content of a `letrec` variable before its initializer has run.
    Unassigned,
    /// The one closure of an inner procedure that captures nothing.
    Lifted {
        /// How many procedures out its parent is: 0 if it is this one.
        levels: u32,
        /// Its position among the parent's procedures.
        index: u32,
    },
}

impl Constant {
    /// Whether a test takes it for true.
    pub fn is_true(&self) -> bool {
        !matches!(self, Self::Datum(Datum::Boolean(false)))
    }
}

/// The identity of a top-level variable.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GlobalName {
    /// Where it is defined.
    pub home: Home,
    /// Its name there.
    pub name: Symbol,
}

/// A place that defines top-level variables.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Home {
    /// The runtime's table of primitives.
    Primitive,
    /// The field accessors: `.x.y` has the name `x.y` here.
    Accessor,
    /// The built-in library, `(esh core)`.
    BuiltIn,
    /// A user's library, program or interactive top level, numbered by the expander.
    Environment(u32),
    /// An imported header or glue file, numbered by the host.
    Foreign(u32),
}

/// Where a local variable lives.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    /// Its name in the source.
    pub name: Symbol,
    /// Its register.
    pub register: Register,
    /// Whether the register holds a box around the value.
    pub boxed: bool,
    /// The instructions during which it is in scope.
    pub scope: Range<Label>,
}
