//! What debuggable code has that other code lacks: steps at which it can be stopped, and names for its captures.
//!
//! A step stands before each call, operation and assignment that the user wrote, and before any other value
//! that a procedure returns. What a macro adds has the place of the macro's use, and so shares one step.

use rustc_hash::FxHashSet;

use super::{Destination, Generator};
use crate::bytecode::{CaptureName, Debugging, Instruction, Moment};
use crate::tree::{Expression, Kind, Variable};
use crate::{EnvironmentId, Span};

/// What the generator keeps track of in a debuggable procedure.
pub(super) struct Steps {
    environment: EnvironmentId,
    /// The place of the innermost expression around this one that has a step.
    enclosing: Option<Span>,
    boxed: FxHashSet<Variable>,
}

fn is_at(span: &Span, other: Option<&Span>) -> bool {
    other.is_some_and(|other| (span.start, span.end) == (other.start, other.end))
}

impl Generator {
    /// Makes the procedure debuggable, as one of `environment` with no captures so far.
    pub(super) fn begin_debugging(&mut self, environment: EnvironmentId) {
        self.steps = Some(Steps { environment, enclosing: None, boxed: FxHashSet::default() });
        self.code.procedure.debugging = Some(Box::new(Debugging { environment, captures: Vec::new() }));
    }

    /// Makes `inner`, which captures these variables, debuggable if this procedure is.
    pub(super) fn pass_on_debugging(&self, inner: &mut Self, captures: &[Variable]) {
        let Some(Steps { environment, boxed, .. }) = &self.steps else { return };
        let name = |(index, variable): (u16, &Variable)| {
            Some(CaptureName { name: variable.name()?.clone(), index, boxed: boxed.contains(variable) })
        };
        let names = (0..=u16::MAX).zip(captures).filter_map(name).collect();
        inner.code.procedure.debugging =
            Some(Box::new(Debugging { environment: *environment, captures: names }));
        let boxed = captures.iter().filter(|variable| boxed.contains(*variable)).cloned().collect();
        inner.steps = Some(Steps { environment: *environment, enclosing: None, boxed });
    }

    pub(super) fn note_boxed(&mut self, variable: &Variable) {
        self.steps.iter_mut().for_each(|steps| _ = steps.boxed.insert(variable.clone()));
    }

    pub(super) fn step(&mut self, moment: Moment) {
        if self.steps.is_some() {
            self.code.emit(Instruction::Step(moment));
        }
    }

    /// Emits the step before `expression` if it is to have one, and then gives what [`Self::leave_step`] needs.
    pub(super) fn enter_step(
        &mut self,
        expression: &Expression,
        destination: Destination,
    ) -> Option<Option<Span>> {
        let (steps, span) = (self.steps.as_mut()?, expression.span.as_ref()?);
        let has_step = match expression.kind {
            Kind::Call | Kind::Operation(_) | Kind::Provisional(..) | Kind::SetGlobal(_) | Kind::SetBox => {
                true
            }
            Kind::Continue(_) => !is_at(span, self.code.span.as_ref()),
            Kind::Constant(_)
            | Kind::Local(_)
            | Kind::Global(_)
            | Kind::Late(_)
            | Kind::Inherited { .. }
            | Kind::Unbox
            | Kind::Lambda(_) => {
                matches!(destination, Destination::Return)
            }
            _ => false,
        };
        if !has_step || is_at(span, steps.enclosing.as_ref()) {
            return None;
        }
        let enclosing = steps.enclosing.replace(span.clone());
        let outer = self.code.span.replace(span.clone());
        self.step(Moment::Before);
        self.code.span = outer;
        Some(enclosing)
    }

    pub(super) fn leave_step(&mut self, enclosing: Option<Option<Span>>) {
        if let (Some(steps), Some(enclosing)) = (&mut self.steps, enclosing) {
            steps.enclosing = enclosing;
        }
    }
}
