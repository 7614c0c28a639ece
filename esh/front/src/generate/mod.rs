//! Generates bytecode from the core tree, allocating registers on the way.
//!
//! Registers are handed out as a stack: an expression may use all those above the ones in use when it
//! starts, and gives them back when it ends. It is told where its value goes, and writes a destination
//! register only as its very last step. So a destination may be one of its own scratch registers, or a
//! loop variable that it reads.

mod assembler;
mod bindings;
mod control;
mod debugging;
mod loops;
mod operations;

use rustc_hash::FxHashMap;

use crate::bytecode::{Capture, Constant, Instruction, Moment, Procedure, Register};
use crate::error::Result;
use crate::passes::Purpose;
use crate::tree::{Expression, Formals, Kind, Variable, exactly, split_last};
use crate::{Datum, Error, ErrorKind};
use assembler::{Assembler, Forward};
use debugging::Steps;
use loops::LoopHead;

/// The procedure of no arguments that evaluates `expression`. It makes no tail call, so that a
/// backtrace always shows the top-level form.
pub(crate) fn generate_top_level(expression: Expression, purpose: Purpose) -> Result<Procedure> {
    let mut generator = Generator::new(Assembler::new(None, expression.span.clone()));
    generator.makes_tail_calls = false;
    if let Purpose::Debugging(environment) = purpose {
        generator.begin_debugging(environment);
    }
    generator.clause(Formals::fixed(Vec::new()), expression)?;
    Ok(generator.code.procedure)
}

/// What becomes of the value of an expression.
#[derive(Clone, Copy)]
enum Destination {
    Nowhere,
    Register(Register),
    Return,
    /// Control goes to `target` if the truth of the value is `when`, and falls through otherwise.
    Branch {
        when: bool,
        target: Forward,
    },
}

/// The state of one procedure's generation.
struct Generator {
    code: Assembler,
    /// Where each variable is, which is also how a closure made here would capture it.
    locations: FxHashMap<Variable, Capture>,
    loops: FxHashMap<Variable, LoopHead>,
    /// How many procedures are around this one.
    depth: u32,
    /// For each lifted procedure, the depth of its parent and its position there.
    lifted: FxHashMap<Variable, (u32, u32)>,
    /// The lowest register not in use. It is always a valid register.
    free: Register,
    makes_tail_calls: bool,
    /// Present if the code is to be debuggable.
    steps: Option<Steps>,
}

impl Generator {
    fn new(code: Assembler) -> Self {
        Self {
            code,
            locations: FxHashMap::default(),
            loops: FxHashMap::default(),
            depth: 0,
            lifted: FxHashMap::default(),
            free: 0,
            makes_tail_calls: true,
            steps: None,
        }
    }

    fn generate(&mut self, expression: Expression, destination: Destination) -> Result<()> {
        if !self.code.is_reachable {
            return Ok(());
        }
        let step = self.enter_step(&expression, destination);
        let Expression { kind, parts, span } = expression;
        let outer_span = span.map(|span| self.code.span.replace(span));
        let free = self.free;
        self.dispatch(kind, parts, destination)?;
        self.leave_step(step);
        self.free = free;
        if let Some(span) = outer_span {
            self.code.span = span;
        }
        Ok(())
    }

    fn dispatch(&mut self, kind: Kind, parts: Vec<Expression>, destination: Destination) -> Result<()> {
        match kind {
            Kind::Constant(constant) => self.constant(constant, destination),
            Kind::Local(variable) => self.local(&variable, destination),
            Kind::Global(global) | Kind::Late(global) | Kind::Inherited { own: global, .. } => {
                let index = self.code.global(global);
                self.produce(destination, |to| Instruction::Global { to, index });
            }
            Kind::SetGlobal(global) => {
                let ([from], index) = (self.operands(parts)?, self.code.global(global));
                self.perform(Instruction::SetGlobal { from, index }, destination);
            }
            Kind::DefineGlobal(global) => {
                let ([from], index) = (self.operands(parts)?, self.code.global(global));
                self.perform(Instruction::DefineGlobal { from, index }, destination);
            }
            Kind::MakeBox => {
                let [from] = self.operands(parts)?;
                self.produce(destination, |to| Instruction::MakeBox { to, from });
            }
            Kind::Unbox => {
                let [cell] = self.operands(parts)?;
                self.produce(destination, |to| Instruction::Unbox { to, cell });
            }
            Kind::SetBox => {
                let [cell, from] = self.operands(parts)?;
                self.perform(Instruction::SetBox { cell, from }, destination);
            }
            Kind::CheckAssigned(name) => {
                let [value] = self.operands(parts)?;
                let name = self.code.constant(Constant::Datum(Datum::Symbol(name)));
                self.code.emit(Instruction::CheckAssigned { value, name });
                self.deliver(value, destination);
            }
            Kind::Sequence => {
                let (effects, last) = split_last(parts);
                effects.into_iter().try_for_each(|effect| self.generate(effect, Destination::Nowhere))?;
                self.generate(last, destination)?;
            }
            Kind::Call => self.call(parts, destination)?,
            Kind::Operation(operation) => self.operation(operation, parts, destination)?,
            Kind::Provisional(global, steps) => self.provisional(global, &steps, parts, destination)?,
            Kind::If => self.conditional(exactly(parts), destination)?,
            Kind::Or => self.disjunction(parts, destination)?,
            Kind::Lambda(lambda) => self.closure(lambda, parts, destination)?,
            Kind::Let(variables) => self.bind(variables, parts, destination)?,
            Kind::Receive(formals) => self.receive(formals, exactly(parts), destination)?,
            Kind::Fix(variables) => self.fix(variables, parts, destination)?,
            Kind::Lifted(variables) => self.lift(variables, parts, destination)?,
            Kind::Static(variable) => {
                let (depth, index) = self.lifted[&variable];
                self.constant(Constant::Lifted { levels: self.depth - depth, index }, destination);
            }
            Kind::Loop { label, variables } => self.start_loop(label, variables, parts, destination)?,
            Kind::Continue(label) => self.continue_loop(&label, parts)?,
            Kind::SetLocal(_) | Kind::Letrec(_) => unreachable!("the passes remove these kinds"),
        }
        Ok(())
    }

    fn constant(&mut self, constant: Constant, destination: Destination) {
        match destination {
            Destination::Branch { when, target } if constant.is_true() == when => self.code.jump(target),
            Destination::Branch { .. } | Destination::Nowhere => {}
            Destination::Register(_) | Destination::Return => {
                let index = self.code.constant(constant);
                self.produce(destination, |to| Instruction::Constant { to, index });
            }
        }
    }

    fn local(&mut self, variable: &Variable, destination: Destination) {
        match self.locations[variable] {
            Capture::Register(register) => self.deliver(register, destination),
            Capture::Captured(index) => self.produce(destination, |to| Instruction::Captured { to, index }),
            Capture::CurrentClosure => self.produce(destination, |to| Instruction::CurrentClosure { to }),
            Capture::Later => unreachable!("only closures are made while a group is being tied"),
        }
    }

    fn call(&mut self, parts: Vec<Expression>, destination: Destination) -> Result<()> {
        let callee = self.push_all(parts)?;
        let count = self.free - callee - 1;
        self.free = callee;
        match destination {
            Destination::Return if self.makes_tail_calls => {
                self.step(Moment::Leaving);
                self.code.emit(Instruction::TailCall { callee, count })
            }
            _ if self.steps.is_some() => {
                self.code.emit(Instruction::Call { to: callee, callee, count });
                self.step(Moment::Returned);
                self.deliver(callee, destination);
            }
            _ => self.produce(destination, |to| Instruction::Call { to, callee, count }),
        }
        Ok(())
    }

    /// Emits an instruction that makes a value, and sends that to `destination`.
    fn produce(&mut self, destination: Destination, instruction: impl FnOnce(Register) -> Instruction) {
        let to = if let Destination::Register(to) = destination { to } else { self.free };
        self.code.emit(instruction(to));
        self.deliver(to, destination);
    }

    /// Emits an instruction that makes no value.
    fn perform(&mut self, instruction: Instruction, destination: Destination) {
        self.code.emit(instruction);
        self.constant(Constant::Unspecified, destination);
    }

    fn deliver(&mut self, from: Register, destination: Destination) {
        match destination {
            Destination::Nowhere => {}
            Destination::Register(to) => self.code.copy(to, from),
            Destination::Return => self.code.emit(Instruction::Return { from }),
            Destination::Branch { when, target } => self.code.branch(from, when, target),
        }
    }

    /// Takes the lowest free register.
    fn allocate(&mut self) -> Result<Register> {
        const LIMIT: Register = Register::MAX - 1;
        if self.free == LIMIT {
            return Err(self.error(format!("this procedure holds more than {LIMIT} values at once")));
        }
        self.code.reserve(self.free);
        self.free += 1;
        Ok(self.free - 1)
    }

    /// Evaluates `expression` into the lowest free register, and takes that.
    fn push(&mut self, expression: Expression) -> Result<Register> {
        self.generate(expression, Destination::Register(self.free))?;
        self.allocate()
    }

    /// Evaluates `expressions` into adjacent registers, and gives the first of those.
    fn push_all(&mut self, expressions: Vec<Expression>) -> Result<Register> {
        let first = self.free;
        expressions.into_iter().try_for_each(|expression| self.push(expression).map(drop))?;
        Ok(first)
    }

    /// The register that `expression` is in, if it is a variable of this frame.
    fn register_of(&self, expression: &Expression) -> Option<Register> {
        let Kind::Local(variable) = &expression.kind else { return None };
        if let Capture::Register(register) = self.locations.get(variable)? { Some(*register) } else { None }
    }

    /// A register with the value of `expression`: its own if it has one, and otherwise a new one.
    fn operand(&mut self, expression: Expression) -> Result<Register> {
        self.register_of(&expression).map_or_else(|| self.push(expression), Ok)
    }

    /// The operands of the next instruction. They are free again, so it may put its result in one.
    fn operands<const COUNT: usize>(&mut self, parts: Vec<Expression>) -> Result<[Register; COUNT]> {
        let free = self.free;
        let mut registers = [0; COUNT];
        for (register, part) in registers.iter_mut().zip(parts) {
            *register = self.operand(part)?;
        }
        self.free = free;
        Ok(registers)
    }

    fn error(&self, message: String) -> Error {
        Error::new(ErrorKind::Syntax, message, self.code.span.clone())
    }
}
