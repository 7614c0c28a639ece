//! Generates the forms that bind variables, and the closures that capture them.

use super::{Assembler, Destination, Generator};
use crate::Span;
use crate::bytecode::{self, Capture, Instruction, Moment, Procedure, Register};
use crate::error::Result;
use crate::tree::{Expression, Formals, Kind, Lambda, Variable, split_last};

impl Generator {
    pub(super) fn clause(&mut self, formals: Formals, body: Expression) -> Result<()> {
        self.free = 0;
        let required = self.allocate_formals(&formals)?;
        self.code.start_clause(required, formals.rest);
        if self.makes_tail_calls {
            self.step(Moment::Entered);
        }
        self.scope(&formals.variables, 0, body, Destination::Return)
    }

    pub(super) fn bind(
        &mut self,
        variables: Vec<Variable>,
        parts: Vec<Expression>,
        destination: Destination,
    ) -> Result<()> {
        let (values, body) = split_last(parts);
        let mut records = Vec::new();
        for (variable, value) in variables.iter().zip(values) {
            let boxed = matches!(value.kind, Kind::MakeBox);
            let register = if self.steps.is_some() { self.push(value)? } else { self.operand(value)? };
            records.extend(self.enter(variable, register, boxed));
        }
        self.generate(body, destination)?;
        self.leave(records);
        Ok(())
    }

    pub(super) fn receive(
        &mut self,
        formals: Formals,
        [producer, body]: [Expression; 2],
        destination: Destination,
    ) -> Result<()> {
        let [from] = self.operands(vec![producer])?;
        let to = self.free;
        let count = self.allocate_formals(&formals)?;
        self.code.emit(Instruction::Receive { to, from, count, rest: formals.rest });
        self.scope(&formals.variables, to, body, destination)
    }

    /// Makes the closures in order, and then fills in each capture of one that did not exist yet.
    pub(super) fn fix(
        &mut self,
        variables: Vec<Variable>,
        parts: Vec<Expression>,
        destination: Destination,
    ) -> Result<()> {
        let (procedures, body) = split_last(parts);
        let first = self.free;
        self.locations.extend(variables.iter().map(|variable| (variable.clone(), Capture::Later)));
        let mut missing = Vec::new();
        for (variable, procedure) in variables.iter().zip(procedures) {
            let Kind::Lambda(lambda) = &procedure.kind else { unreachable!("a fix binds lambdas") };
            let captures = lambda.captures.iter().cloned().enumerate();
            let later = captures.filter(|(_, captured)| self.locations[captured] == Capture::Later);
            missing.extend(later.map(|(index, captured)| (self.free, index as u16, captured)));
            let register = self.push(procedure)?;
            self.locations.insert(variable.clone(), Capture::Register(register));
        }
        for (closure, index, captured) in missing {
            let from = self.operand(Expression::local(&captured))?;
            self.code.emit(Instruction::SetCaptured { closure, index, from });
        }
        self.scope(&variables, first, body, destination)
    }

    pub(super) fn closure(
        &mut self,
        lambda: Lambda,
        bodies: Vec<Expression>,
        destination: Destination,
    ) -> Result<()> {
        let procedure = self.procedure(lambda, bodies, self.code.span.clone())?;
        let index = self.code.child(procedure);
        self.produce(destination, |to| Instruction::Closure { to, index });
        Ok(())
    }

    /// Each procedure gets its position first, since the others may name it.
    pub(super) fn lift(
        &mut self,
        variables: Vec<Variable>,
        parts: Vec<Expression>,
        destination: Destination,
    ) -> Result<()> {
        let (procedures, body) = split_last(parts);
        let indexes = Vec::from_iter(variables.iter().map(|_| self.code.child(Procedure::default())));
        self.lifted.extend(variables.into_iter().zip(indexes.iter().map(|&index| (self.depth, index))));
        for (index, Expression { kind, parts, span }) in indexes.into_iter().zip(procedures) {
            let Kind::Lambda(lambda) = kind else { unreachable!("only lambdas are lifted") };
            let procedure = self.procedure(lambda, parts, span.or(self.code.span.clone()))?;
            self.code.procedure.procedures[index as usize] = procedure.into();
        }
        self.generate(body, destination)
    }

    fn procedure(
        &mut self,
        lambda: Lambda,
        bodies: Vec<Expression>,
        span: Option<Span>,
    ) -> Result<Procedure> {
        if lambda.captures.len() > u16::MAX.into() {
            return Err(self.error(format!("this procedure captures more than {} variables", u16::MAX)));
        }
        let mut inner = Generator::new(Assembler::new(lambda.name, span.clone()));
        (inner.depth, inner.lifted) = (self.depth + 1, std::mem::take(&mut self.lifted));
        inner.code.procedure.source = span;
        self.pass_on_debugging(&mut inner, &lambda.captures);
        inner.code.procedure.captures =
            lambda.captures.iter().map(|captured| self.locations[captured]).collect();
        inner.locations.extend(lambda.captures.into_iter().zip((0..=u16::MAX).map(Capture::Captured)));
        inner.locations.extend(lambda.itself.map(|variable| (variable, Capture::CurrentClosure)));
        for (formals, body) in lambda.clauses.into_iter().zip(bodies) {
            inner.clause(formals, body)?;
        }
        self.lifted = inner.lifted;
        Ok(inner.code.procedure)
    }

    /// Generates `body`, with `variables` in the registers from `first` on.
    pub(super) fn scope(
        &mut self,
        variables: &[Variable],
        first: Register,
        body: Expression,
        destination: Destination,
    ) -> Result<()> {
        let placed = variables.iter().zip(first..);
        let records =
            placed.filter_map(|(variable, register)| self.enter(variable, register, false)).collect();
        self.generate(body, destination)?;
        self.leave(records);
        Ok(())
    }

    /// Takes a register for each parameter, and tells how many are required.
    fn allocate_formals(&mut self, formals: &Formals) -> Result<u16> {
        formals.variables.iter().try_for_each(|_| self.allocate().map(drop))?;
        Ok(formals.required() as u16)
    }

    /// Starts the scope of `variable`, and of the record that debuggers get if it has a name.
    fn enter(&mut self, variable: &Variable, register: Register, boxed: bool) -> Option<bytecode::Variable> {
        self.locations.insert(variable.clone(), Capture::Register(register));
        if boxed {
            self.note_boxed(variable);
        }
        let here = self.code.here();
        Some(bytecode::Variable { name: variable.name()?.clone(), register, boxed, scope: here..here })
    }

    fn leave(&mut self, records: Vec<bytecode::Variable>) {
        for mut record in records {
            record.scope.end = self.code.here();
            self.code.procedure.variables.push(record);
        }
    }
}
