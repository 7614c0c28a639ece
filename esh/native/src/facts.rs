//! What is known of a machine word from how it was made, which spares taking it apart or checking its range.

use std::ops::RangeInclusive;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{self, InstBuilder};
use esh_runtime::{TypeId, Value};
use rustc_hash::FxHashMap;

use crate::translate::Translator;

/// What a word was made from is computed before it, and so is at hand wherever the word is.
#[derive(Default)]
pub struct Facts {
    /// The payload of a reference, or the integer of a fixnum.
    contents: FxHashMap<ir::Value, ir::Value>,
    /// The values that an untagged integer or a fixnum can have.
    ranges: FxHashMap<ir::Value, RangeInclusive<i64>>,
}

impl Translator<'_> {
    pub fn payload(&mut self, word: ir::Value) -> ir::Value {
        let known = self.facts.contents.get(&word).copied();
        known.unwrap_or_else(|| self.builder.ins().ushr_imm_u(word, i64::from(Value::PAYLOAD_SHIFT)))
    }

    /// A reference whose payload is known to fit.
    pub fn typed(&mut self, id: TypeId, payload: ir::Value) -> ir::Value {
        let shifted = self.builder.ins().ishl_imm_u(payload, i64::from(Value::PAYLOAD_SHIFT));
        let word = self.builder.ins().bor_imm_u(shifted, i64::from(id.word()));
        self.note_payload(word, payload);
        word
    }

    pub fn note_payload(&mut self, word: ir::Value, payload: ir::Value) {
        self.facts.contents.insert(word, payload);
    }

    pub fn untag(&mut self, fixnum: ir::Value) -> ir::Value {
        let known = self.facts.contents.get(&fixnum).copied();
        let integer =
            known.unwrap_or_else(|| self.builder.ins().sshr_imm_u(fixnum, i64::from(Value::FIXNUM_SHIFT)));
        self.range_of(fixnum).into_iter().for_each(|range| self.note_range(integer, range));
        integer
    }

    /// The fixnum of an integer that is known to fit.
    pub fn tag(&mut self, integer: ir::Value) -> ir::Value {
        let fixnum = self.builder.ins().ishl_imm_u(integer, i64::from(Value::FIXNUM_SHIFT));
        self.facts.contents.insert(fixnum, integer);
        self.range_of(integer).into_iter().for_each(|range| self.note_range(fixnum, range));
        fixnum
    }

    /// Notes what holds of a word wherever it is used.
    pub fn note_range(&mut self, word: ir::Value, range: RangeInclusive<i64>) {
        self.facts.ranges.insert(word, range);
    }

    pub fn range_of(&self, word: ir::Value) -> Option<RangeInclusive<i64>> {
        self.facts.ranges.get(&word).cloned()
    }

    /// Whether an untagged integer is in this range.
    pub fn is_between(&mut self, integer: ir::Value, min: i64, max: i64) -> ir::Value {
        if self.range_of(integer).is_some_and(|range| min <= *range.start() && *range.end() <= max) {
            return self.builder.ins().iconst(I8, 1);
        } else if (min, max) == (i32::MIN.into(), i32::MAX.into()) {
            let low = self.builder.ins().ireduce(I32, integer);
            let extended = self.builder.ins().sextend(I64, low);
            return self.builder.ins().icmp(IntCC::Equal, extended, integer);
        }
        let above_min = self.builder.ins().iadd_imm_s(integer, min.wrapping_neg());
        self.builder.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, above_min, max.wrapping_sub(min))
    }

    /// Whether a condition is a constant that is not zero.
    pub fn surely_holds(&self, condition: ir::Value) -> bool {
        let graph = &self.builder.func.dfg;
        let definition = graph.value_def(condition).inst().map(|instruction| graph.insts[instruction]);
        matches!(definition, Some(ir::InstructionData::UnaryImm { imm, .. }) if imm.bits() != 0)
    }
}
