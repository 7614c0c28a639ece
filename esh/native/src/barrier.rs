//! Stores into existing objects: the twin of the runtime's `Value::set_slot`, with the collector's write barrier.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I8;
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData};
use esh_gc::{BARRIER_ALIGNMENT, CARD_DIRTY, CARD_SHIFT};
use esh_runtime::{TypeId, Value};

use crate::emit::WORD;
use crate::operand::Operand;
use crate::translate::Translator;

/// The types whose values refer to no object.
const IMMEDIATES: [TypeId; 5] =
    [TypeId::FIXNUM, TypeId::BOOLEAN, TypeId::CHAR, TypeId::NULL, TypeId::UNSPECIFIED];

impl Translator<'_> {
    /// Stores at `slot` words past `address`, which is in an object that is smaller than [`BARRIER_ALIGNMENT`].
    pub fn set_slot(&mut self, address: ir::Value, slot: usize, value: Operand) -> Operand {
        self.set_slot_within(address, address, slot, value)
    }

    /// The same in an object of any size, which begins at `start`.
    pub fn set_slot_within(
        &mut self,
        start: ir::Value,
        address: ir::Value,
        slot: usize,
        value: Operand,
    ) -> Operand {
        let word = self.word(value);
        self.store(word, address, slot * WORD);
        if !value.known_type().is_some_and(|id| IMMEDIATES.contains(&id)) {
            // A number would dirty its card for nothing, and have the next collection scan that.
            let next = self.builder.create_block();
            let tag = self.builder.ins().band_imm_u(word, Value::TAG_MASK as i64);
            let is_typed = self.builder.ins().icmp_imm_u(IntCC::Equal, tag, Value::TYPED_TAG as i64);
            self.unless(is_typed, next);
            let place = self.builder.ins().iadd_imm_s(address, (slot * WORD) as i64);
            self.dirty_card(start, place);
            self.builder.ins().jump(next, &[]);
            self.builder.switch_to_block(next);
        }
        Operand::Constant(Value::UNSPECIFIED)
    }

    /// Does what [`esh_gc::write_barrier`] does.
    fn dirty_card(&mut self, start: ir::Value, place: ir::Value) {
        let base = self.builder.ins().band_imm_s(start, -(BARRIER_ALIGNMENT as i64));
        let offset = self.builder.ins().isub(place, base);
        let index = self.builder.ins().ushr_imm_u(offset, i64::from(CARD_SHIFT));
        let above_card = self.builder.ins().isub(base, index);
        let dirty = self.builder.ins().iconst(I8, i64::from(CARD_DIRTY));
        self.builder.ins().store(MemFlagsData::trusted(), dirty, above_card, -1);
    }
}
