//! Arithmetic and comparison on fixnums and doubles.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::F64;
use cranelift_codegen::ir::{self, InstBuilder};
use esh_front::bytecode::Binary;
use esh_runtime::code::Feedback;
use esh_runtime::{TypeId, Value};

use crate::operand::Operand;
use crate::translate::Translator;

/// The kinds of number that have fast paths.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Fixnum,
    Flonum,
}

fn conditions(operation: Binary) -> Option<(IntCC, FloatCC)> {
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
    /// `slow` calls the primitive.
    pub fn arithmetic(
        &mut self,
        operation: Binary,
        left: Operand,
        right: Operand,
        slow: impl FnOnce(&mut Self) -> ir::Value,
    ) -> Operand {
        let kinds = (
            self.kind(left, Feedback::LEFT_FIXNUM, Feedback::LEFT_FLONUM),
            self.kind(right, Feedback::RIGHT_FIXNUM, Feedback::RIGHT_FLONUM),
        );
        match kinds {
            (Some(Kind::Fixnum), Some(Kind::Fixnum)) if operation == Binary::Divide => {
                Operand::Word(slow(self), None)
            }
            (Some(Kind::Fixnum), Some(Kind::Fixnum)) => {
                self.attempt(true, |this| this.on_fixnums(operation, left, right), slow)
            }
            _ if !takes_reals(operation) => {
                self.attempt(false, |this| this.on_fixnums(operation, left, right), slow)
            }
            (Some(Kind::Flonum), _) | (_, Some(Kind::Flonum)) => {
                let is_guessed = kinds.0.is_some() && kinds.1.is_some();
                self.attempt(
                    is_guessed,
                    |this| this.on_reals(operation, (left, kinds.0), (right, kinds.1)),
                    slow,
                )
            }
            _ => self.attempt(false, |this| this.on_either(operation, left, right), slow),
        }
    }

    /// `(inexact operand)`.
    pub fn inexact(&mut self, operand: Operand, slow: impl FnOnce(&mut Self) -> ir::Value) -> Operand {
        let kind = self.kind(operand, Feedback::LEFT_FIXNUM, Feedback::LEFT_FLONUM);
        self.attempt(kind.is_some(), |this| Operand::Real(this.coerce(operand, kind, |_, _| {}), None), slow)
    }

    /// `(- operand)`, which is not `(- 0 operand)` for a zero.
    pub fn negate(&mut self, operand: Operand, slow: impl FnOnce(&mut Self) -> ir::Value) -> Operand {
        self.arithmetic(Binary::Multiply, operand, Operand::Constant(Value::fixnum(-1)), slow)
    }

    /// The kind that an operand is known to be, or has always been.
    fn kind(&self, operand: Operand, fixnum: u16, flonum: u16) -> Option<Kind> {
        let seen =
            if self.may_exit(self.label) { self.feedback(self.label).flags & (fixnum | flonum) } else { 0 };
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
    fn on_fixnums(&mut self, operation: Binary, left: Operand, right: Operand) -> Operand {
        let (left, right) = (self.as_typed(left, TypeId::FIXNUM), self.as_typed(right, TypeId::FIXNUM));
        if let Some((condition, _)) = conditions(operation) {
            return Operand::Test(self.builder.ins().icmp(condition, left, right));
        }
        if matches!(operation, Binary::Quotient | Binary::Remainder | Binary::Modulo) {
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
