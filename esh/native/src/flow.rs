//! Control flow: carrying what is known of the registers along jumps, and leaving for the interpreter.
//!
//! Code is translated in the order of its labels, so the edges into a label are mostly all known when it is
//! reached, and it assumes what they agree on. An edge that arrives later, as a loop's does, may bring
//! something else. Then the assumption is weakened in the [`Hints`] and the translation starts over.

use std::collections::BTreeMap;

use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{self, Block, BlockArg, InstBuilder};
use cranelift_codegen::isa::CallConv;
use esh_front::bytecode::{Label, Register};
use esh_runtime::code::Feedback;
use esh_runtime::engine::{Count, Entry, layout};
use esh_runtime::{TypeId, Value};
use rustc_hash::FxHashMap;

use crate::emit::WORD;
use crate::operand::{Operand, Shape};
use crate::translate::Translator;

/// What earlier attempts have learned that a register should be assumed to hold at a label.
pub type Hints = FxHashMap<(Label, Register), Shape>;

/// A jump that is waiting for its target: an empty block, and the registers there.
struct Edge {
    block: Block,
    registers: Vec<Operand>,
}

/// A label that has been translated, with the live registers that its block takes.
struct Head {
    block: Block,
    shapes: Vec<(Register, Shape)>,
}

#[derive(Default)]
pub struct Flow {
    waiting: BTreeMap<Label, Vec<Edge>>,
    heads: FxHashMap<Label, Head>,
    /// Whether the hints have changed, so that this attempt is void.
    pub is_stale: bool,
}

impl Translator<'_> {
    /// A block that leads to `target` with the registers as they are now.
    pub fn edge(&mut self, target: Label) -> Block {
        let block = self.builder.create_block();
        self.flow.waiting.entry(target).or_default().push(Edge { block, registers: self.registers.clone() });
        block
    }

    pub fn jump(&mut self, target: Label) {
        let block = self.edge(target);
        self.builder.ins().jump(block, &[]);
    }

    /// Settles the edges that are waiting, until one leads to code that has yet to be translated.
    pub fn next_label(&mut self) -> Option<Label> {
        while let Some((label, mut edges)) = self.flow.waiting.pop_first() {
            self.locate(label);
            if !self.is_merge[label as usize]
                && let Some(Edge { block, registers }) = edges.pop()
            {
                self.builder.switch_to_block(block);
                self.registers = registers;
                return Some(label);
            }
            let known = self.flow.heads.remove(&label);
            let is_late = known.is_some();
            let head = known.unwrap_or_else(|| self.head(label, &edges));
            for edge in edges {
                if is_late {
                    self.reconsider(label, &head, &edge.registers);
                }
                self.connect(label, &head, edge);
            }
            if !is_late {
                self.open(&head);
            }
            self.flow.heads.insert(label, head);
            if !is_late {
                return Some(label);
            }
        }
        None
    }

    fn head(&mut self, label: Label, edges: &[Edge]) -> Head {
        let shape_of = |register: Register| {
            let arriving = edges.iter().map(|edge| edge.registers[usize::from(register)].shape());
            let shape = match self.hints.get(&(label, register)) {
                // An unknown value can be checked on its way in.
                Some(&hint) if self.can_insist(label, hint) => {
                    arriving.filter(|&shape| shape != Shape::Any).fold(hint, Shape::join)
                }
                hint => arriving.chain(hint.copied()).reduce(Shape::join).unwrap_or(Shape::Any),
            };
            (register, shape)
        };
        Head {
            shapes: self.liveness.live_before(label).map(shape_of).collect(),
            block: self.builder.create_block(),
        }
    }

    fn can_insist(&self, label: Label, shape: Shape) -> bool {
        matches!(shape, Shape::Typed(TypeId::FIXNUM | TypeId::FLONUM)) && self.may_exit(label)
    }

    /// Changes the hints if a late edge brings less than was assumed, or a number that a loop could keep
    /// unchecked and unboxed if it insisted on one.
    fn reconsider(&mut self, label: Label, head: &Head, registers: &[Operand]) {
        for &(register, assumed) in &head.shapes {
            let arriving = registers[usize::from(register)].shape();
            let is_opportunity = assumed == Shape::Any
                && self.can_insist(label, arriving)
                && !self.hints.contains_key(&(label, register));
            let better = if is_opportunity { arriving } else { assumed.join(arriving) };
            if better != assumed {
                self.hints.insert((label, register), better);
                self.flow.is_stale = true;
            }
        }
    }

    fn connect(&mut self, label: Label, head: &Head, edge: Edge) {
        self.builder.switch_to_block(edge.block);
        self.registers = edge.registers;
        let before = self.registers.clone();
        let mut arguments: Vec<BlockArg> = Vec::new();
        for &(register, shape) in &head.shapes {
            let operand = self.get(register);
            arguments.extend(match shape {
                Shape::Constant(_) | Shape::Own => None,
                Shape::Typed(TypeId::FLONUM) => Some(self.as_real(operand).into()),
                Shape::Typed(id) => Some(self.as_typed(operand, id).into()),
                Shape::Any => Some::<BlockArg>(self.word(operand).into()),
            });
        }
        self.builder.ins().jump(head.block, &arguments);
        if let Some(miss) = self.miss.take() {
            self.exit(miss, label, &before);
        }
    }

    fn open(&mut self, head: &Head) {
        self.registers.fill(Operand::DEAD);
        for &(register, shape) in &head.shapes {
            let mut parameter = |ty: ir::Type| self.builder.append_block_param(head.block, ty);
            self.registers[usize::from(register)] = match shape {
                Shape::Constant(value) => Operand::Constant(value),
                Shape::Own => Operand::Own,
                Shape::Typed(TypeId::FLONUM) => Operand::Real(parameter(F64), None),
                Shape::Typed(id) => Operand::Word(parameter(I64), Some(id)),
                Shape::Any => Operand::Word(parameter(I64), None),
            };
        }
        self.builder.switch_to_block(head.block);
    }

    /// Whether the instruction at `label` may leave for the interpreter when its guess is wrong.
    pub fn may_exit(&self, label: Label) -> bool {
        self.job.speculate && self.feedback(label).flags & (Feedback::IRREGULAR | Feedback::EXITED) == 0
    }

    /// Fills `block` with code that has the interpreter go on from `label`, with these registers.
    fn exit(&mut self, block: Block, label: Label, registers: &[Operand]) {
        self.builder.switch_to_block(block);
        let buffer = self.load_thread(I64, layout::thread::ARGUMENTS);
        for register in self.liveness.live_before(label).map(usize::from) {
            let word = self.word(registers[register]);
            self.store(word, buffer, register * WORD);
        }
        let parameters =
            [self.word(Operand::Own), self.integer(Count::resume(self.job.template.site(label)).0)];
        self.interpret(&parameters);
    }

    /// Tail-calls the interpreter.
    pub fn interpret(&mut self, parameters: &[ir::Value]) {
        let signature = self.partial_signature(parameters.len(), CallConv::Tail);
        let interpreter = self.integer(Entry::interpreter().0 as u64);
        self.builder.ins().return_call_indirect(signature, interpreter, parameters);
    }

    /// Where the fast path of the current instruction goes when it does not apply. It must not have had any
    /// effect by then.
    pub fn miss(&mut self) -> Block {
        let block = self.miss.unwrap_or_else(|| self.cold_block());
        *self.miss.insert(block)
    }

    pub fn require(&mut self, condition: ir::Value) {
        let miss = self.miss();
        self.unless(condition, miss);
    }

    /// The result of `fast`. If that misses, the code exits, or else rejoins with the result of `slow`.
    pub fn attempt(
        &mut self,
        may_exit: bool,
        fast: impl FnOnce(&mut Self) -> Operand,
        slow: impl FnOnce(&mut Self) -> ir::Value,
    ) -> Operand {
        let before = self.registers.clone();
        let result = fast(self);
        let Some(miss) = self.miss.take() else { return result };
        if may_exit && self.may_exit(self.label) {
            let next = self.builder.create_block();
            self.builder.ins().jump(next, &[]);
            self.exit(miss, self.label, &before);
            self.builder.switch_to_block(next);
            return result;
        }
        self.registers = before;
        let Operand::Test(truth) = result else {
            return Operand::Word(self.or_else(miss, |this| this.word(result), slow), None);
        };
        Operand::Test(self.or_else(
            miss,
            |_| truth,
            |this| {
                let word = slow(this);
                this.truth(Operand::Word(word, None))
            },
        ))
    }

    /// The reference of an operand that is required to be of type `id`, which is not a double's.
    pub fn as_typed(&mut self, operand: Operand, id: TypeId) -> ir::Value {
        let word = self.word(operand);
        if operand.known_type() != Some(id) {
            let matches = self.has_type(word, id);
            self.require(matches);
            self.refine(operand, Operand::Word(word, Some(id)));
        }
        word
    }

    /// The double that an operand is required to be.
    pub fn as_real(&mut self, operand: Operand) -> ir::Value {
        match (operand, operand.constant().and_then(Value::as_flonum)) {
            (Operand::Real(real, _), _) => real,
            (_, Some(real)) => self.builder.ins().f64const(real),
            _ => {
                let (word, miss) = (self.word(operand), self.miss());
                let real = self.unbox(word, miss);
                self.refine(operand, Operand::Real(real, Some(word)));
                real
            }
        }
    }

    fn refine(&mut self, from: Operand, to: Operand) {
        if matches!(from, Operand::Word(_, None)) {
            self.registers
                .iter_mut()
                .filter(|register| **register == from)
                .for_each(|register| *register = to);
        }
    }
}
