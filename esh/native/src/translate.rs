//! Translates one procedure's bytecode to Cranelift's form: its entry, and each instruction in turn.

use std::rc::Rc;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self, Block, FuncRef, InstBuilder, SigRef, SourceLoc};
use cranelift_codegen::isa::{CallConv, TargetFrontendConfig};
use cranelift_frontend::FunctionBuilder;
use esh_front::bytecode::{Capture, Clause, Instruction, Label, Register};
use esh_runtime::code::{Site, Template};
use esh_runtime::engine::{Entry, Exit, Job, REGISTER_ARGUMENTS, Reason, Start, layout, services};
use esh_runtime::object::{Closure, Owned, VariableBox, Vector};
use esh_runtime::{Thread, TypeId, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::emit::WORD;
use crate::facts::Facts;
use crate::flow::{Flow, Hints};
use crate::frame::{Analysis, Frame, Key, Point};
use crate::function::Symbols;
use crate::guard::Proof;
use crate::operand::{Operand, State};
use crate::pure::Pure;
use crate::table::Table;

/// What lasts from one attempt at a job to the next. Its values are templates.
#[derive(Default)]
pub struct Memory {
    pub hints: Hints,
    analyses: FxHashMap<Value, Rc<Analysis>>,
    /// The first site of each inlined frame.
    pub sites: FxHashMap<(Key, Value), Site>,
    pub stand_ins: FxHashMap<Value, Value>,
}

impl Memory {
    pub fn analysis(&mut self, template: Owned<Template>) -> Rc<Analysis> {
        self.analyses
            .entry(template.value())
            .or_insert_with(|| Rc::new(Analysis::of(&template.procedure)))
            .clone()
    }
}

pub struct Translator<'a> {
    pub thread: &'a mut Thread,
    pub job: Job<'a>,
    pub memory: &'a mut Memory,
    pub flow: Flow,
    pub builder: FunctionBuilder<'a>,
    /// The function that is being made.
    pub own: FuncRef,
    pub table: Option<Table>,
    pub pure: Option<Pure>,
    pub signatures: FxHashMap<(usize, CallConv), SigRef>,
    pub retained: FxHashSet<Value>,
    #[allow(clippy::vec_box, reason = "the code holds the address of each")]
    pub exits: Vec<Box<Exit>>,
    pub common_exit: Option<Block>,
    /// The slots of each fresh object.
    pub fresh_objects: Vec<Vec<Operand>>,
    pub facts: Facts,
    pub proofs: FxHashMap<ir::Value, Proof>,
    /// How many instructions have been inlined.
    pub inlined: usize,
    /// Where a call of C leaves the references that must outlast it.
    pub keepers: Vec<ir::StackSlot>,
    /// The instruction that is being translated, what is known before it, and its [`Translator::miss`].
    pub point: Point,
    pub state: State,
    pub miss: Option<Block>,
}

/// What a function needs for as long as it may run.
pub struct Needs {
    pub retained: Vec<Value>,
    #[allow(clippy::vec_box, reason = "the code holds the address of each")]
    pub exits: Vec<Box<Exit>>,
    /// The words of its table, in order.
    pub links: Vec<u64>,
    /// Present if it has yet to be shown to be a pure callback.
    pub pure: Option<Pure>,
}

/// Builds the function; or gives `None` if it has changed the hints.
pub fn translate(
    thread: &mut Thread,
    job: Job<'_>,
    mut builder: FunctionBuilder<'_>,
    Symbols { own, table }: Symbols,
    target: TargetFrontendConfig,
    memory: &mut Memory,
) -> Option<Needs> {
    let entry = builder.create_block();
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    let (parameters, template) = (builder.block_params(entry).to_vec(), job.template);
    let (analysis, first_site) = (memory.analysis(template), template.site(0));
    let frame = Rc::new(Frame {
        template,
        analysis,
        base: 0,
        path: Vec::new(),
        parent: None,
        caller: None,
        first_site,
    });
    let mut translator = Translator {
        thread,
        job,
        memory,
        flow: Flow::default(),
        builder,
        own,
        table: table.map(|start| Table { start, places: FxHashMap::default() }),
        pure: None,
        signatures: FxHashMap::default(),
        retained: FxHashSet::default(),
        exits: Vec::new(),
        common_exit: None,
        fresh_objects: Vec::new(),
        facts: Facts::default(),
        proofs: FxHashMap::default(),
        inlined: 0,
        keepers: Vec::new(),
        point: frame.at(0),
        state: State { is_sure: job.lease.is_some(), ..State::default() },
        miss: None,
    };
    match job.start {
        Start::Call => translator.enter(&parameters),
        Start::Loop(label) => translator.take_over(parameters[0], label),
        Start::Pure(function) => translator.enter_purely(function, &parameters),
        Start::Callback(function) => translator.adapt_callback(function, &parameters),
    }
    while translator.find_work() {
        translator.straight_line();
    }
    translator.finish_exits();
    let Translator { mut builder, flow, retained, exits, table, pure, .. } = translator;
    builder.seal_all_blocks();
    builder.finalize(target);
    let mut links = Vec::from_iter(table.into_iter().flat_map(|table| table.places));
    links.sort_unstable_by_key(|&(_, place)| place);
    let links = links.into_iter().map(|(word, _)| word).collect();
    (!flow.is_stale).then(|| Needs { retained: retained.into_iter().collect(), exits, links, pure })
}

impl Translator<'_> {
    pub fn locate(&mut self, point: Point) {
        self.builder.set_srcloc(SourceLoc::new(point.site().0));
        self.point = point;
    }

    /// Starts the outermost frame at `label`.
    pub fn start(&mut self, closure: ir::Value, registers: &[Operand], label: Label) {
        let (frame, template) = (self.point.frame.clone(), self.job.template);
        let closure = self.stand_in(template).unwrap_or(Operand::Closure(closure, template.value()));
        self.start_frame(&frame, closure, registers);
        self.jump(frame.at(label));
    }

    /// Starts at a loop, with the registers that the interpreter left in the buffer.
    fn take_over(&mut self, closure: ir::Value, label: Label) {
        let (buffer, frame) = (self.load_thread(I64, layout::thread::ARGUMENTS), self.point.frame.clone());
        let mut registers = vec![Operand::DEAD; frame.template.procedure.register_count.into()];
        for register in frame.analysis.liveness.live_before(label).map(usize::from) {
            registers[register] = Operand::Word(self.load(I64, buffer, register * WORD), None);
        }
        self.start(closure, &registers, label);
    }

    /// Chooses a clause. If none fits, or the safe point needs attention, the interpreter takes the call.
    fn enter(&mut self, parameters: &[ir::Value]) {
        let (interpreter, needs_attention) = (self.cold_block(), self.needs_attention());
        self.when(needs_attention, interpreter);
        self.count_call(parameters);
        let (count, template) = (self.builder.ins().ireduce(I32, parameters[1]), self.job.template);
        for &clause in &template.procedure.clauses {
            let condition = if clause.rest { IntCC::UnsignedGreaterThanOrEqual } else { IntCC::Equal };
            let fits = self.builder.ins().icmp_imm_u(condition, count, i64::from(clause.required));
            let next = self.builder.create_block();
            self.unless(fits, next);
            self.locate(self.point.frame.at(clause.start));
            let arguments = self.take_arguments(clause, count, &parameters[2..]);
            self.start(parameters[0], &arguments, clause.start);
            self.builder.switch_to_block(next);
        }
        self.builder.ins().jump(interpreter, &[]);
        self.builder.switch_to_block(interpreter);
        let entry = self.entry_address(Entry::interpreter());
        self.jump_to_entry(entry, parameters);
    }

    fn take_arguments(
        &mut self,
        clause: Clause,
        count: ir::Value,
        in_registers: &[ir::Value],
    ) -> Vec<Operand> {
        let required = usize::from(clause.required);
        let argument = |position: usize| {
            in_registers.get(position).copied().unwrap_or_else(|| {
                let buffer = self.load_thread(I64, layout::thread::ARGUMENTS);
                self.load(I64, buffer, position * WORD)
            })
        };
        let mut words: Vec<ir::Value> = (0..required).map(argument).collect();
        if clause.rest {
            let some = self.builder.create_block();
            let empty = |this: &mut Self| {
                let is_empty = this.builder.ins().icmp_imm_u(IntCC::Equal, count, required as i64);
                this.unless(is_empty, some);
                this.constant(Value::NULL)
            };
            words.push(self.or_else(some, empty, |this| {
                let buffer = this.load_thread(I64, layout::thread::ARGUMENTS);
                (required..REGISTER_ARGUMENTS)
                    .for_each(|position| this.store(in_registers[position], buffer, position * WORD));
                let count = this.builder.ins().uextend(I64, count);
                let arguments = [Operand::integer(required), Operand::fixnum(this.tag(count))];
                this.call_leaf(&services::REST_LIST, &arguments)
            }));
        }
        words.into_iter().map(|word| Operand::Word(word, None)).collect()
    }

    /// Translates from the current point until control leaves, or comes to where other paths join it.
    fn straight_line(&mut self) {
        while self.instruction() {
            self.locate(self.point.next());
            if self.point.is_merge() {
                return self.jump(self.point.clone());
            } else if self.is_pruned() {
                let block = self.cold_block();
                self.builder.ins().jump(block, &[]);
                return self.exit(block, Reason::Unreached, &self.state.clone());
            }
        }
    }

    /// Translates the current instruction, and says whether control goes straight on to the next.
    pub fn instruction(&mut self) -> bool {
        if let Some(call) = self.overridden_call() {
            return self.call_in_earnest(call);
        }
        let (frame, instruction) = (self.point.frame.clone(), self.point.instruction());
        let template = frame.template;
        let constant = |index: u32| Operand::Constant(template.constants.as_slice()[index as usize]);
        let result = match instruction {
            Instruction::Move { from, .. } => self.get(from),
            Instruction::Constant { index, .. } => constant(index),
            Instruction::Global { index, .. } => self.global(template.globals[index as usize]),
            Instruction::Captured { index, .. } => self.captured(index),
            Instruction::CurrentClosure { .. } => self.closure(),
            Instruction::Closure { index, .. } => self.make_closure(index),
            Instruction::MakeBox { from, .. } => self.fresh(TypeId::BOX, vec![self.get(from)]),
            Instruction::Unbox { cell, .. } => self.part(self.get(cell), TypeId::BOX, VariableBox::CONTENT),
            Instruction::Unary { operation, operand, .. } => self.unary(operation, self.get(operand)),
            Instruction::Binary { operation, left, right, .. } => {
                self.binary(operation, self.get(left), self.get(right))
            }
            Instruction::Ternary { operation, first, .. } => {
                self.ternary(operation, [first, first + 1, first + 2].map(|register| self.get(register)))
            }
            Instruction::Call { callee, count, .. } | Instruction::TailCall { callee, count } => {
                let is_tail = !instruction.falls_through();
                match self.call(self.get(callee), self.range(callee + 1, count), is_tail) {
                    Some(result) if !is_tail => result,
                    result => {
                        result.into_iter().for_each(|result| self.give(result));
                        return false;
                    }
                }
            }
            Instruction::JumpIfFalse { test, target } => {
                return self.branch(self.get(test), false, frame.at(target));
            }
            Instruction::JumpIfTrue { test, target } => {
                return self.branch(self.get(test), true, frame.at(target));
            }
            _ => {
                self.effect(instruction);
                return instruction.falls_through();
            }
        };
        instruction.writes().for_each(|register| self.set(register, result));
        true
    }

    /// Translates an instruction that makes no single value.
    fn effect(&mut self, instruction: Instruction) {
        let template = self.point.frame.template;
        match instruction {
            Instruction::SetGlobal { from, index } => {
                self.set_global(template.globals[index as usize], self.get(from))
            }
            Instruction::DefineGlobal { from, index } => {
                self.define_global(template.globals[index as usize], self.get(from))
            }
            Instruction::SetCaptured { closure, index, from } => {
                self.set_part(closure, Closure::CAPTURES + usize::from(index), from)
            }
            Instruction::SetBox { cell, from } => self.set_part(cell, VariableBox::CONTENT, from),
            Instruction::CheckAssigned { value, name } => {
                let [value] = self.realized([self.get(value)]);
                let (word, name) =
                    (self.word(value), Operand::Constant(template.constants.as_slice()[name as usize]));
                let is_unassigned = self.compare(IntCC::Equal, word, Value::UNBOUND);
                self.rarely(is_unassigned, |this| _ = this.service(&services::UNASSIGNED, &[name]));
            }
            Instruction::Jump { target } => self.jump(self.point.frame.at(target)),
            Instruction::Return { from } => self.give(self.get(from)),
            Instruction::Receive { to, from, count, rest } => {
                let values = self.receive(self.get(from), count.into(), rest);
                (to..).zip(values).for_each(|(register, value)| self.set(register, value));
            }
            // A loop has its safe point on the way back, and a debugger steps only in the interpreter.
            _ => {}
        }
    }

    fn captured(&mut self, index: u16) -> Operand {
        match self.closure().constant().and_then(Value::to::<Closure>) {
            Some(closure) => Operand::Constant(closure.captures()[usize::from(index)]),
            None => self.part(self.closure(), TypeId::CLOSURE, Closure::CAPTURES + usize::from(index)),
        }
    }

    fn make_closure(&mut self, index: u32) -> Operand {
        let template = self.point.frame.template;
        let mut slots = vec![Operand::Constant(template.children.as_slice()[index as usize])];
        for &capture in &template.procedure.procedures[index as usize].captures {
            slots.push(match capture {
                Capture::Register(register) => self.get(register),
                Capture::Captured(index) => self.captured(index),
                Capture::CurrentClosure => self.closure(),
                Capture::Later => Operand::DEAD,
            });
        }
        self.fresh(TypeId::CLOSURE, slots)
    }

    fn set_part(&mut self, object: Register, slot: usize, from: Register) {
        let [object, value] = self.realized([self.get(object), self.get(from)]);
        let word = self.word(object);
        let address = self.payload(word);
        self.set_slot(address, slot, value);
    }

    /// The first `count` values that `result` stands for and, if `rest`, a list of the others.
    fn receive(&mut self, result: Operand, count: usize, rest: bool) -> Vec<Operand> {
        if let Some(mut values) =
            self.spread(result).filter(|values| values.len() == count || rest && values.len() > count)
        {
            let others = values.split_off(count);
            values.extend(rest.then(|| self.fresh_list(&others)));
            return values;
        }
        let [result] = self.realized([result]);
        let arguments = [result, Operand::integer(count), Operand::boolean(rest)];
        let as_they_are = |this: &mut Self| {
            let word = this.as_typed(result, TypeId::VALUES);
            let length = this.slot(word, Vector::LENGTH);
            let fits = this.compare(IntCC::Equal, length, Value::fixnum(count as i64));
            this.require(fits);
            Operand::Word(word, None)
        };
        let values = if rest || count == 1 {
            self.call_value(Operand::Constant(services::RECEIVE.value()), arguments.to_vec())
        } else {
            self.attempt(as_they_are, |this| this.service(&services::RECEIVE, &arguments))
        };
        (0..count + usize::from(rest))
            .map(|position| self.part(values, TypeId::VECTOR, Vector::ELEMENTS + position))
            .collect()
    }

    /// The values that `result` stands for, if those are known.
    pub fn spread(&self, result: Operand) -> Option<Vec<Operand>> {
        match result.known_type()? {
            TypeId::VALUES => self.fresh_elements(result, TypeId::VALUES).map(<[_]>::to_vec),
            _ => Some(vec![result]),
        }
    }
}
