//! Translates one procedure's bytecode to Cranelift's form: its entry, and each instruction in turn.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{self, Block, FuncRef, InstBuilder, SigRef, SourceLoc};
use cranelift_codegen::isa::{CallConv, TargetFrontendConfig};
use cranelift_frontend::FunctionBuilder;
use esh_front::bytecode::{Capture, Clause, Instruction, Label, Liveness, Procedure, Register};
use esh_runtime::code::{Feedback, Global, State};
use esh_runtime::engine::{Job, REGISTER_ARGUMENTS, layout, services};
use esh_runtime::object::{Closure, VariableBox, Vector};
use esh_runtime::{Thread, TypeId, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::emit::WORD;
use crate::flow::{Flow, Hints};
use crate::operand::Operand;

pub struct Translator<'a> {
    pub thread: &'a mut Thread,
    pub job: Job,
    pub procedure: &'a Procedure,
    pub liveness: &'a Liveness,
    /// Whether more than one edge can lead to each instruction.
    pub is_merge: Vec<bool>,
    pub hints: &'a mut Hints,
    pub flow: Flow,
    pub builder: FunctionBuilder<'a>,
    /// The function that is being made.
    pub own: FuncRef,
    /// The running closure.
    pub closure: ir::Value,
    /// Whether any closure of this template would do as well as the running one.
    pub is_interchangeable: bool,
    pub signatures: FxHashMap<(usize, CallConv), SigRef>,
    pub retained: FxHashSet<Value>,
    /// The instruction that is being translated, the registers before it, and its [`Translator::miss`].
    pub label: Label,
    pub registers: Vec<Operand>,
    pub miss: Option<Block>,
}

/// Builds the function, and gives the values that it refers to; or `None` if it has changed the hints.
pub fn translate(
    thread: &mut Thread,
    job: Job,
    mut builder: FunctionBuilder<'_>,
    own: FuncRef,
    target: TargetFrontendConfig,
    hints: &mut Hints,
) -> Option<Vec<Value>> {
    let procedure: &Procedure = &job.template.procedure;
    let entry = builder.create_block();
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    let parameters = builder.block_params(entry).to_vec();
    let mut translator = Translator {
        thread,
        job,
        procedure,
        liveness: &procedure.liveness(),
        is_merge: merges(procedure, job.start),
        hints,
        flow: Flow::default(),
        builder,
        own,
        closure: parameters[0],
        is_interchangeable: is_interchangeable(procedure),
        signatures: FxHashMap::default(),
        retained: FxHashSet::default(),
        label: 0,
        registers: vec![Operand::DEAD; procedure.register_count.into()],
        miss: None,
    };
    if translator.is_interchangeable {
        // A constant needs no register while the procedure calls others.
        translator.closure = translator.constant(job.closure);
    }
    match job.start {
        Some(label) => translator.take_over(label),
        None => translator.enter(&parameters),
    }
    while let Some(label) = translator.next_label() {
        translator.straight_line(label);
    }
    let Translator { mut builder, flow, retained, .. } = translator;
    builder.seal_all_blocks();
    builder.finalize(target);
    (!flow.is_stale).then(|| retained.into_iter().collect())
}

fn merges(procedure: &Procedure, start: Option<Label>) -> Vec<bool> {
    let mut edges = vec![0usize; procedure.code.len()];
    let successors =
        (0..).zip(&procedure.code).flat_map(|(label, instruction)| instruction.successors(label));
    successors.chain(start).for_each(|label| edges[label as usize] += 1);
    // A procedure's tail calls of itself are edges too.
    procedure.clauses.iter().for_each(|clause| edges[clause.start as usize] += 2);
    edges.into_iter().map(|count| count > 1).collect()
}

fn is_interchangeable(procedure: &Procedure) -> bool {
    procedure.captures.is_empty()
        && !procedure.code.iter().any(|instruction| matches!(instruction, Instruction::CurrentClosure { .. }))
        && !procedure.procedures.iter().any(|child| child.captures.contains(&Capture::CurrentClosure))
}

impl Translator<'_> {
    pub fn get(&self, register: Register) -> Operand {
        self.registers[usize::from(register)]
    }

    fn range(&self, first: Register, count: u16) -> Vec<Operand> {
        self.registers[first.into()..][..count.into()].to_vec()
    }

    pub fn feedback(&self, label: Label) -> Feedback {
        self.job.template.feedback[label as usize].get()
    }

    pub fn locate(&mut self, label: Label) {
        self.label = label;
        self.builder.set_srcloc(SourceLoc::new(self.job.template.site(label).0));
    }

    /// Starts at a loop, with the registers that the interpreter left in the buffer.
    fn take_over(&mut self, label: Label) {
        let buffer = self.load_thread(I64, layout::thread::ARGUMENTS);
        for register in self.liveness.live_before(label).map(usize::from) {
            self.registers[register] = Operand::Word(self.load(I64, buffer, register * WORD), None);
        }
        self.jump(label);
    }

    /// Chooses a clause. If none fits, or the safe point needs attention, the interpreter takes the call.
    fn enter(&mut self, parameters: &[ir::Value]) {
        let (interpreter, needs_attention) = (self.cold_block(), self.needs_attention());
        self.when(needs_attention, interpreter);
        let count = self.builder.ins().ireduce(I32, parameters[1]);
        for &clause in &self.procedure.clauses {
            let condition = if clause.rest { IntCC::UnsignedGreaterThanOrEqual } else { IntCC::Equal };
            let (fits, next) = (
                self.builder.ins().icmp_imm_u(condition, count, i64::from(clause.required)),
                self.builder.create_block(),
            );
            self.unless(fits, next);
            self.locate(clause.start);
            self.take_arguments(clause, count, &parameters[2..]);
            self.jump(clause.start);
            self.builder.switch_to_block(next);
        }
        self.builder.ins().jump(interpreter, &[]);
        self.builder.switch_to_block(interpreter);
        self.interpret(parameters);
    }

    fn take_arguments(&mut self, clause: Clause, count: ir::Value, in_registers: &[ir::Value]) {
        let required = usize::from(clause.required);
        for position in 0..required {
            let argument = in_registers.get(position).copied().unwrap_or_else(|| {
                let buffer = self.load_thread(I64, layout::thread::ARGUMENTS);
                self.load(I64, buffer, position * WORD)
            });
            self.registers[position] = Operand::Word(argument, None);
        }
        if clause.rest {
            let some = self.builder.create_block();
            let empty = |this: &mut Self| {
                let is_empty = this.builder.ins().icmp_imm_u(IntCC::Equal, count, required as i64);
                this.unless(is_empty, some);
                this.constant(Value::NULL)
            };
            let list = self.or_else(some, empty, |this| {
                let buffer = this.load_thread(I64, layout::thread::ARGUMENTS);
                (required..REGISTER_ARGUMENTS)
                    .for_each(|position| this.store(in_registers[position], buffer, position * WORD));
                let count = this.builder.ins().uextend(I64, count);
                let arguments =
                    [Operand::Constant(Value::fixnum(required as i64)), Operand::fixnum(this.tag(count))];
                this.service(&services::REST_LIST, &arguments)
            });
            self.registers[required] = Operand::Word(list, None);
        }
    }

    /// Translates from `start` until control leaves, or comes to where other paths join it.
    fn straight_line(&mut self, start: Label) {
        for label in start.. {
            if label != start && self.is_merge[label as usize] {
                return self.jump(label);
            }
            self.locate(label);
            let instruction = self.procedure.code[label as usize];
            if let Some((result, register)) = self.instruction(instruction).zip(instruction.writes().next()) {
                self.registers[usize::from(register)] = result;
            }
            if !instruction.falls_through() {
                return;
            }
        }
    }

    /// Gives what the instruction writes, if that is one register.
    fn instruction(&mut self, instruction: Instruction) -> Option<Operand> {
        let template = self.job.template;
        let constant = |index: u32| Operand::Constant(template.constants.as_slice()[index as usize]);
        match instruction {
            Instruction::Move { from, .. } => return Some(self.get(from)),
            Instruction::Constant { index, .. } => return Some(constant(index)),
            Instruction::Global { index, .. } => return Some(self.global(template.globals[index as usize])),
            Instruction::SetGlobal { from, index } => {
                self.set_global(template.globals[index as usize], self.get(from))
            }
            Instruction::DefineGlobal { from, index } => {
                let global = Operand::Constant(template.globals[index as usize].operand());
                self.service(&services::GLOBAL_DEFINE, &[global, self.get(from)]);
            }
            Instruction::Captured { index, .. } => return Some(self.captured(index)),
            Instruction::CurrentClosure { .. } => return Some(Operand::Own),
            Instruction::Closure { index, .. } => return Some(self.closure(index)),
            Instruction::SetCaptured { closure, index, from } => {
                self.set_part(closure, Closure::CAPTURES + usize::from(index), from)
            }
            Instruction::MakeBox { from, .. } => return Some(self.object(TypeId::BOX, &[self.get(from)])),
            Instruction::Unbox { cell, .. } => {
                let cell = self.word(self.get(cell));
                return Some(Operand::Word(self.slot(cell, VariableBox::CONTENT), None));
            }
            Instruction::SetBox { cell, from } => self.set_part(cell, VariableBox::CONTENT, from),
            Instruction::CheckAssigned { value, name } => {
                let word = self.word(self.get(value));
                let is_unassigned = self.compare(IntCC::Equal, word, Value::UNBOUND);
                self.rarely(is_unassigned, |this| _ = this.service(&services::UNASSIGNED, &[constant(name)]));
            }
            Instruction::Jump { target } => self.jump(target),
            Instruction::JumpIfFalse { test, target } => {
                let (truth, block) = (self.truth(self.get(test)), self.edge(target));
                self.unless(truth, block);
            }
            Instruction::JumpIfTrue { test, target } => {
                let (truth, block) = (self.truth(self.get(test)), self.edge(target));
                self.when(truth, block);
            }
            Instruction::Loop => self.safe_point(),
            Instruction::Step(_) => {}
            Instruction::Call { callee, count, .. } => {
                return Some(self.call(self.get(callee), &self.range(callee + 1, count)));
            }
            Instruction::TailCall { callee, count } => {
                self.tail_call(self.get(callee), &self.range(callee + 1, count))
            }
            Instruction::Return { from } => self.give(self.get(from)),
            Instruction::Receive { to, from, count, rest } => self.receive(to, self.get(from), count, rest),
            Instruction::Unary { operation, operand, .. } => {
                return Some(self.unary(operation, self.get(operand)));
            }
            Instruction::Binary { operation, left, right, .. } => {
                return Some(self.binary(operation, self.get(left), self.get(right)));
            }
            Instruction::Ternary { operation, first, .. } => {
                return Some(
                    self.ternary(operation, [first, first + 1, first + 2].map(|register| self.get(register))),
                );
            }
        }
        None
    }

    pub fn give(&mut self, result: Operand) {
        let word = self.word(result);
        self.builder.ins().return_(&[word]);
    }

    /// A procedure, number or type that has never been assigned is taken for a constant, and checked.
    fn global(&mut self, global: &'static Global) -> Operand {
        // A name that cannot be resolved is reported when the code gets to it.
        let _ = self.thread.resolve(global);
        let value = global.value();
        let is_lasting = value.is_number()
            || matches!(value.type_id(), TypeId::TYPE | TypeId::C_TYPE | TypeId::OUT)
            || self.thread.is_procedure(value);
        if global.is_constant() && value != Value::UNBOUND {
            return Operand::Constant(value);
        }
        let is_guessed = is_lasting && global.state() != State::Assigned && self.may_exit(self.label);
        let read = |this: &mut Self| {
            let cell = this.address(global);
            let word = this.load(I64, cell, layout::global::VALUE);
            let holds = if is_guessed {
                this.compare(IntCC::Equal, word, value)
            } else {
                this.compare(IntCC::NotEqual, word, Value::UNBOUND)
            };
            this.require(holds);
            if is_guessed { Operand::Constant(value) } else { Operand::Word(word, None) }
        };
        self.attempt(is_guessed, read, |this| {
            this.service(&services::GLOBAL_REF, &[Operand::Constant(global.operand())])
        })
    }

    fn set_global(&mut self, global: &'static Global, value: Operand) {
        let (cell, word) = (self.address(global), self.word(value));
        let store = |this: &mut Self, first_time: Block| {
            let state = this.load(I8, cell, layout::global::STATE);
            let is_assigned = this.builder.ins().icmp_imm_u(IntCC::Equal, state, State::Assigned as i64);
            this.unless(is_assigned, first_time);
            this.store(word, cell, layout::global::VALUE);
            word
        };
        self.mostly(store, |this| {
            this.service(
                &services::GLOBAL_SET,
                &[Operand::Constant(global.operand()), Operand::Word(word, None)],
            )
        });
    }

    fn captured(&mut self, index: u16) -> Operand {
        Operand::Word(self.slot(self.closure, Closure::CAPTURES + usize::from(index)), None)
    }

    fn closure(&mut self, index: u32) -> Operand {
        let mut slots = vec![Operand::Constant(self.job.template.children.as_slice()[index as usize])];
        for &capture in &self.procedure.procedures[index as usize].captures {
            slots.push(match capture {
                Capture::Register(register) => self.get(register),
                Capture::Captured(index) => self.captured(index),
                Capture::CurrentClosure => Operand::Own,
                Capture::Later => Operand::DEAD,
            });
        }
        self.object(TypeId::CLOSURE, &slots)
    }

    fn set_part(&mut self, object: Register, slot: usize, from: Register) {
        let word = self.word(self.get(object));
        let address = self.payload(word);
        self.set_slot(address, slot, self.get(from));
    }

    fn receive(&mut self, first: Register, result: Operand, count: u16, rest: bool) {
        let word = self.word(result);
        let arguments = [
            Operand::Word(word, None),
            Operand::Constant(Value::fixnum(count.into())),
            Operand::Constant(Value::boolean(rest)),
        ];
        let arrange = |this: &mut Self| this.service(&services::RECEIVE, &arguments);
        let as_they_are = |this: &mut Self, otherwise: Block| {
            let are_values = this.has_type(word, TypeId::VALUES);
            this.unless(are_values, otherwise);
            let length = this.slot(word, Vector::LENGTH);
            let fits = this.compare(IntCC::Equal, length, Value::fixnum(count.into()));
            this.unless(fits, otherwise);
            word
        };
        let values = if rest { arrange(self) } else { self.mostly(as_they_are, arrange) };
        for position in 0..usize::from(count) + usize::from(rest) {
            self.registers[usize::from(first) + position] =
                Operand::Word(self.slot(values, Vector::ELEMENTS + position), None);
        }
    }
}
