//! Fast paths: what they require, what happens when that fails, and what is learned when it holds.

use cranelift_codegen::ir::{self, Block, InstBuilder};
use esh_runtime::engine::Reason;
use esh_runtime::{TypeId, Value};

use crate::operand::Operand;
use crate::translate::Translator;

/// What the outcome of a test proves: that `word` is of type `id`, if the test's truth is `when`.
#[derive(Clone, Copy)]
pub struct Proof {
    pub when: bool,
    pub word: ir::Value,
    pub id: TypeId,
}

impl Translator<'_> {
    /// Where the fast path of the current instruction goes when it does not apply. It must not have had any
    /// effect by then.
    pub fn miss(&mut self) -> Block {
        let block = self.miss.unwrap_or_else(|| self.cold_block());
        *self.miss.insert(block)
    }

    pub fn require(&mut self, condition: ir::Value) {
        if !self.surely_holds(condition) {
            let miss = self.miss();
            self.unless(condition, miss);
        }
    }

    /// The result of `fast`. If that misses, the code exits, or else rejoins with the result of `slow`. Neither
    /// may use a fresh object.
    pub fn attempt(
        &mut self,
        fast: impl FnOnce(&mut Self) -> Operand,
        slow: impl FnOnce(&mut Self) -> ir::Value,
    ) -> Operand {
        if self.may_exit() {
            return self.guess(fast);
        }
        self.realize_all();
        let before = self.state.clone();
        let result = fast(self);
        let Some(miss) = self.miss.take() else { return result };
        self.state = before;
        self.state.is_sure = false;
        let Operand::Test(truth) = result else {
            return Operand::Word(self.or_else(miss, |this| this.word(result), slow), None);
        };
        let decide = |this: &mut Self| {
            let word = slow(this);
            this.truth(Operand::Word(word, None))
        };
        Operand::Test(self.or_else(miss, |_| truth, decide))
    }

    /// The result of `fast`, which exits if it misses. The instruction must be one that may.
    pub fn guess<T>(&mut self, fast: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.state.clone();
        let result = fast(self);
        if let Some(miss) = self.miss.take() {
            let next = self.next_block();
            self.builder.ins().jump(next, &[]);
            self.exit(miss, Reason::WrongGuess, &before);
            self.builder.switch_to_block(next);
        }
        result
    }

    /// The reference of an operand that is required to be of type `id`, which is not a double's.
    pub fn as_typed(&mut self, operand: Operand, id: TypeId) -> ir::Value {
        let word = self.word(operand);
        if operand.known_type() != Some(id) {
            let matches = self.has_type(word, id);
            self.require(matches);
            self.refine(word, Operand::Word(word, Some(id)));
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
                self.refine(word, Operand::Real(real, Some(word)));
                real
            }
        }
    }

    /// Takes in what follows from the byte `test` having this truth.
    pub fn learn(&mut self, test: ir::Value, truth: bool) {
        if let Some(&Proof { word, id, .. }) = self.proofs.get(&test).filter(|proof| proof.when == truth) {
            self.refine(word, Operand::Word(word, Some(id)));
        }
    }

    /// Puts `known` in the registers that hold `word` and know nothing of it.
    pub fn refine(&mut self, word: ir::Value, known: Operand) {
        let unknown =
            self.state.registers.iter_mut().filter(|register| **register == Operand::Word(word, None));
        unknown.for_each(|register| *register = known);
    }
}
