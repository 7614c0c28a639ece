//! Arithmetic and comparison on fixnums and doubles.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::F64;
use cranelift_codegen::ir::{self, InstBuilder};
use esh_front::bytecode::Binary;
use esh_runtime::code::Feedback;
use esh_runtime::{Primitive, TypeId, Value};

use crate::operand::Operand;
use crate::translate::Translator;

/// The kinds of number that have fast paths.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Fixnum,
    Flonum,
}

pub fn conditions(operation: Binary) -> Option<(IntCC, FloatCC)> {
    Some(match operation {
        Binary::Equal => (IntCC::Equal, FloatCC::Equal),
        Binary::Less => (IntCC::SignedLessThan, FloatCC::LessThan),
        Binary::Greater => (IntCC::SignedGreaterThan, FloatCC::GreaterThan),
        Binary::LessOrEqual => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
        Binary::GreaterOrEqual => (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual),
        _ => return None,
    })
}

fn takes_reals(operation: Binary) -> bool {
    conditions(operation).is_some()
        || matches!(operation, Binary::Add | Binary::Subtract | Binary::Multiply | Binary::Divide)
}

impl Translator<'_> {
    /// `primitive` is what a call with `operands` means, which is `operation` on `left` and `right` if those are
    /// fixnums or doubles.
    pub fn arithmetic(
        &mut self,
        operation: Binary,
        [left, right]: [Operand; 2],
        primitive: &'static Primitive,
        operands: &[Operand],
    ) -> Operand {
        let kinds = (self.left_kind(left), self.right_kind(right));
        let slow = |this: &mut Self| this.service(primitive, operands);
        match kinds {
            _ if self.is_hopeless()
                || kinds == (Some(Kind::Fixnum), Some(Kind::Fixnum)) && operation == Binary::Divide =>
            {
                let result = self.leaf_primitive(primitive, operands);
                result.unwrap_or_else(|| {
                    self.call_value(Operand::Constant(primitive.value()), operands.to_vec())
                })
            }
            _ if kinds == (Some(Kind::Fixnum), Some(Kind::Fixnum)) || !takes_reals(operation) => {
                self.attempt(|this| this.on_fixnums(operation, left, right), slow)
            }
            (Some(Kind::Flonum), _) | (_, Some(Kind::Flonum)) => {
                self.attempt(|this| this.on_reals(operation, (left, kinds.0), (right, kinds.1)), slow)
            }
            _ => self.attempt(|this| this.on_either(operation, left, right), slow),
        }
    }

    /// Whether the current instruction has seen only operands that have no fast path.
    fn is_hopeless(&self) -> bool {
        self.point.feedback().flags & !Feedback::EXITED == Feedback::IRREGULAR
    }

    /// `(inexact operand)`.
    pub fn inexact(&mut self, operand: Operand, slow: impl FnOnce(&mut Self) -> ir::Value) -> Operand {
        let kind = self.left_kind(operand);
        self.attempt(|this| Operand::Real(this.coerce(operand, kind, |_, _| {}), None), slow)
    }

    pub fn left_kind(&self, operand: Operand) -> Option<Kind> {
        self.kind(operand, Feedback::LEFT_FIXNUM, Feedback::LEFT_FLONUM)
    }

    pub fn right_kind(&self, operand: Operand) -> Option<Kind> {
        self.kind(operand, Feedback::RIGHT_FIXNUM, Feedback::RIGHT_FLONUM)
    }

    /// The kind that an operand is known to be, or has always been.
    fn kind(&self, operand: Operand, fixnum: u8, flonum: u8) -> Option<Kind> {
        let seen = if self.may_exit() { self.point.feedback().flags & (fixnum | flonum) } else { 0 };
        match operand.known_type() {
            Some(TypeId::FIXNUM) => Some(Kind::Fixnum),
            Some(TypeId::FLONUM) => Some(Kind::Flonum),
            _ if seen == fixnum => Some(Kind::Fixnum),
            _ if seen == flonum => Some(Kind::Flonum),
            _ => None,
        }
    }

    fn on_either(&mut self, operation: Binary, left: Operand, right: Operand) -> Operand {
        let (left_word, right_word) = (self.word(left), self.word(right));
        let both = self.builder.ins().bor(left_word, right_word);
        let are_fixnums = self.has_type(both, TypeId::FIXNUM);
        if operation == Binary::Divide {
            let miss = self.miss();
            self.when(are_fixnums, miss);
            return self.on_reals(operation, (left, None), (right, None));
        }
        let finish = |this: &mut Self, result: Operand| {
            if let Operand::Test(truth) = result { truth } else { this.word(result) }
        };
        let reals = self.builder.create_block();
        let fixnums = |this: &mut Self| {
            this.unless(are_fixnums, reals);
            let result = this.on_fixnums(operation, Operand::fixnum(left_word), Operand::fixnum(right_word));
            finish(this, result)
        };
        let result = self.or_else(reals, fixnums, |this| {
            let result = this.on_reals(operation, (left, None), (right, None));
            finish(this, result)
        });
        if conditions(operation).is_some() { Operand::Test(result) } else { Operand::Word(result, None) }
    }

    /// Most operations work on the tagged words as they are.
    pub fn on_fixnums(&mut self, operation: Binary, left: Operand, right: Operand) -> Operand {
        let constant = right.constant().and_then(Value::as_fixnum);
        let (left, right) = (self.as_typed(left, TypeId::FIXNUM), self.as_typed(right, TypeId::FIXNUM));
        if let Some((condition, _)) = conditions(operation) {
            return Operand::Test(self.builder.ins().icmp(condition, left, right));
        }
        if let Some(result) = self.within_range(operation, left, right) {
            return Operand::fixnum(result);
        } else if let Some(result) =
            constant.and_then(|constant| self.with_constant(operation, left, constant))
        {
            return Operand::fixnum(result);
        } else if matches!(operation, Binary::Quotient | Binary::Remainder | Binary::Modulo) {
            self.require(right);
        }
        let (result, overflowed) = match operation {
            Binary::Add => self.builder.ins().sadd_overflow(left, right),
            Binary::Subtract => self.builder.ins().ssub_overflow(left, right),
            Binary::Multiply => {
                let factor = self.untag(right);
                self.builder.ins().smul_overflow(left, factor)
            }
            Binary::Quotient => {
                let (quotient, one) = (self.builder.ins().sdiv(left, right), self.constant(Value::fixnum(1)));
                self.builder.ins().smul_overflow(quotient, one)
            }
            Binary::Remainder => return Operand::fixnum(self.builder.ins().srem(left, right)),
            Binary::Modulo => return Operand::fixnum(self.modulo(left, right)),
            Binary::BitwiseAnd => return Operand::fixnum(self.builder.ins().band(left, right)),
            Binary::BitwiseIor => return Operand::fixnum(self.builder.ins().bor(left, right)),
            Binary::BitwiseXor => return Operand::fixnum(self.builder.ins().bxor(left, right)),
            _ => unreachable!("{operation:?} is not an operation on fixnums"),
        };
        let miss = self.miss();
        self.when(overflowed, miss);
        Operand::fixnum(result)
    }

    /// An operation whose result is known to be small, with no check for overflow.
    fn within_range(&mut self, operation: Binary, left: ir::Value, right: ir::Value) -> Option<ir::Value> {
        let ranges = [left, right].map(|word| self.range_of(word).map(|range| range.into_inner()));
        let (result, min, max) = match (operation, ranges) {
            (Binary::BitwiseAnd, [Some((0.., max)), _] | [_, Some((0.., max))]) => {
                (self.builder.ins().band(left, right), 0, max)
            }
            (Binary::Add | Binary::Subtract | Binary::Multiply, [Some((a, b)), Some((c, d))]) => {
                let apply = match operation {
                    Binary::Add => i64::checked_add,
                    Binary::Subtract => i64::checked_sub,
                    _ => i64::checked_mul,
                };
                let corners = [apply(a, c)?, apply(a, d)?, apply(b, c)?, apply(b, d)?];
                let (min, max) = (corners.into_iter().min()?, corners.into_iter().max()?);
                Value::try_fixnum(min).and(Value::try_fixnum(max))?;
                let result = match operation {
                    Binary::Add => self.builder.ins().iadd(left, right),
                    Binary::Subtract => self.builder.ins().isub(left, right),
                    _ => {
                        let factor = self.untag(right);
                        self.builder.ins().imul(left, factor)
                    }
                };
                (result, min, max)
            }
            _ => return None,
        };
        self.note_range(result, min..=max);
        Some(result)
    }

    /// The operations that are cheaper when their second operand is known.
    fn with_constant(&mut self, operation: Binary, left: ir::Value, constant: i64) -> Option<ir::Value> {
        let tagged = Value::fixnum(constant).bits() as i64;
        Some(match operation {
            // Cranelift tests the overflow flag only by way of a register, so comparing is shorter.
            Binary::Add | Binary::Subtract if constant != Value::FIXNUM_MIN => {
                let step = if operation == Binary::Add { tagged } else { -tagged };
                let (condition, limit) = match step {
                    ..0 => (IntCC::SignedGreaterThanOrEqual, i64::MIN - step),
                    0.. => (IntCC::SignedLessThanOrEqual, i64::MAX - step),
                };
                let has_room = self.builder.ins().icmp_imm_s(condition, left, limit);
                self.require(has_room);
                self.builder.ins().iadd_imm_s(left, step)
            }
            Binary::Quotient if constant > 0 => {
                let quotient = self.builder.ins().sdiv_imm_s(left, tagged);
                self.tag(quotient)
            }
            Binary::Modulo if constant > 0 && constant.count_ones() == 1 => {
                self.builder.ins().band_imm_s(left, tagged - 1)
            }
            _ => return None,
        })
    }

    /// The remainder, moved to the divisor's side of zero.
    fn modulo(&mut self, left: ir::Value, right: ir::Value) -> ir::Value {
        let remainder = self.builder.ins().srem(left, right);
        let signs = self.builder.ins().bxor(remainder, right);
        let differ = self.builder.ins().sshr_imm_u(signs, 63);
        let correction = self.builder.ins().band(differ, right);
        let corrected = self.builder.ins().iadd(remainder, correction);
        self.builder.ins().select(remainder, corrected, remainder)
    }

    /// At least one operand is a double.
    fn on_reals(
        &mut self,
        operation: Binary,
        left: (Operand, Option<Kind>),
        right: (Operand, Option<Kind>),
    ) -> Operand {
        // Comparisons are exact, so a fixnum must be one that a double holds.
        let check_exact = |this: &mut Self, integer: ir::Value| {
            if conditions(operation).is_some() {
                let shifted = this.builder.ins().iadd_imm_s(integer, 1 << f64::MANTISSA_DIGITS);
                let fits = this.builder.ins().icmp_imm_u(
                    IntCC::UnsignedLessThanOrEqual,
                    shifted,
                    2 << f64::MANTISSA_DIGITS,
                );
                this.require(fits);
            }
        };
        let left = self.coerce(left.0, left.1, check_exact);
        let right = self.coerce(right.0, right.1, |this, integer| {
            if operation == Binary::Divide { this.require(integer) } else { check_exact(this, integer) }
        });
        let instruction = self.builder.ins();
        let real = match (operation, conditions(operation)) {
            (_, Some((_, condition))) => return Operand::Test(instruction.fcmp(condition, left, right)),
            (Binary::Add, _) => instruction.fadd(left, right),
            (Binary::Subtract, _) => instruction.fsub(left, right),
            (Binary::Multiply, _) => instruction.fmul(left, right),
            (Binary::Divide, _) => instruction.fdiv(left, right),
            _ => unreachable!("{operation:?} is not an operation on doubles"),
        };
        Operand::Real(real, None)
    }

    /// An operand as a double. `check` may require something of it if it is a fixnum.
    fn coerce(
        &mut self,
        operand: Operand,
        kind: Option<Kind>,
        check: impl FnOnce(&mut Self, ir::Value),
    ) -> ir::Value {
        let convert = |this: &mut Self, fixnum: ir::Value| {
            let integer = this.untag(fixnum);
            check(this, integer);
            this.builder.ins().fcvt_from_sint(F64, integer)
        };
        match kind {
            Some(Kind::Flonum) => self.as_real(operand),
            Some(Kind::Fixnum) => {
                let fixnum = self.as_typed(operand, TypeId::FIXNUM);
                convert(self, fixnum)
            }
            None => {
                let (word, other, miss) = (self.word(operand), self.builder.create_block(), self.miss());
                self.or_else(
                    other,
                    |this| this.unbox(word, other),
                    |this| {
                        let is_fixnum = this.has_type(word, TypeId::FIXNUM);
                        this.unless(is_fixnum, miss);
                        convert(this, word)
                    },
                )
            }
        }
    }
}
