//! The integrated primitives: type tests, pairs, vectors, bytevectors and records.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, Block, InstBuilder, MemFlagsData};
use esh_front::bytecode::{Binary, Ternary, Unary};
use esh_runtime::engine::Integrated;
use esh_runtime::object::{Bytevector, Pair, Vector};
use esh_runtime::{TypeId, Value};

use crate::emit::WORD;
use crate::operand::Operand;
use crate::translate::Translator;

impl Translator<'_> {
    pub fn unary(&mut self, operation: Unary, operand: Operand) -> Operand {
        let slow = |this: &mut Self| this.service(operation.primitive(), &[operand]);
        let read = |id: TypeId, slot: usize, result: Option<TypeId>| {
            move |this: &mut Self| {
                let object = this.as_typed(operand, id);
                Operand::Word(this.slot(object, slot), result)
            }
        };
        match operation {
            Unary::Not => {
                let truth = self.truth(operand);
                Operand::Test(self.builder.ins().icmp_imm_u(IntCC::Equal, truth, 0))
            }
            Unary::IsNull => self.identical(operand, Operand::Constant(Value::NULL)),
            Unary::IsPair => self.is_of_type(operand, TypeId::PAIR),
            Unary::IsSymbol => self.is_of_type(operand, TypeId::SYMBOL),
            Unary::IsString => self.is_of_type(operand, TypeId::STRING),
            Unary::IsVector => self.is_of_type(operand, TypeId::VECTOR),
            Unary::IsChar => self.is_of_type(operand, TypeId::CHAR),
            Unary::IsExactInteger => {
                let [is_small, is_large] = [TypeId::FIXNUM, TypeId::BIGNUM].map(|id| {
                    let test = self.is_of_type(operand, id);
                    self.truth(test)
                });
                Operand::Test(self.builder.ins().bor(is_small, is_large))
            }
            Unary::IsZero => {
                self.arithmetic(Binary::Equal, operand, Operand::Constant(Value::fixnum(0)), slow)
            }
            Unary::Inexact => self.inexact(operand, slow),
            Unary::Car => self.attempt(true, read(TypeId::PAIR, Pair::CAR, None), slow),
            Unary::Cdr => self.attempt(true, read(TypeId::PAIR, Pair::CDR, None), slow),
            Unary::VectorLength => {
                self.attempt(true, read(TypeId::VECTOR, Vector::LENGTH, Some(TypeId::FIXNUM)), slow)
            }
        }
    }

    pub fn binary(&mut self, operation: Binary, left: Operand, right: Operand) -> Operand {
        let slow = |this: &mut Self| this.service(operation.primitive(), &[left, right]);
        let write = |slot: usize| move |this: &mut Self| this.set_part_of(left, TypeId::PAIR, slot, right);
        match operation {
            Binary::Eq => self.identical(left, right),
            Binary::Eqv => self.equivalent(left, right, slow),
            Binary::Cons => self.object(TypeId::PAIR, &[left, right]),
            Binary::SetCar => self.attempt(true, write(Pair::CAR), slow),
            Binary::SetCdr => self.attempt(true, write(Pair::CDR), slow),
            Binary::VectorRef => {
                let read = |this: &mut Self| {
                    let address = this.vector_element(left, right);
                    Operand::Word(this.load(I64, address, Vector::ELEMENTS * WORD), None)
                };
                self.attempt(true, read, slow)
            }
            Binary::BytevectorRef => {
                let read = |this: &mut Self| {
                    let address = this.bytevector_element(left, right);
                    let byte = this.builder.ins().uload8(
                        I64,
                        MemFlagsData::trusted(),
                        address,
                        Bytevector::DATA_OFFSET as i32,
                    );
                    Operand::fixnum(this.tag(byte))
                };
                self.attempt(true, read, slow)
            }
            Binary::IsRecord => match record_type(right) {
                Some(id) => self.is_of_type(left, id),
                None => self.attempt(false, |this| Operand::Test(this.has_dynamic_type(left, right)), slow),
            },
            _ => self.arithmetic(operation, left, right, slow),
        }
    }

    pub fn ternary(&mut self, operation: Ternary, operands: [Operand; 3]) -> Operand {
        let [object, key, value] = operands;
        let slow = |this: &mut Self| this.service(operation.primitive(), &operands);
        let fast = |this: &mut Self| match operation {
            Ternary::VectorSet => {
                let (address, vector) = (this.vector_element(object, key), this.word(object));
                let start = this.payload(vector);
                this.set_slot_within(start, address, Vector::ELEMENTS, value)
            }
            Ternary::BytevectorSet => {
                let (address, byte) =
                    (this.bytevector_element(object, key), this.as_typed(value, TypeId::FIXNUM));
                let fits = this.compare(IntCC::UnsignedLessThanOrEqual, byte, Value::fixnum(u8::MAX.into()));
                this.require(fits);
                let byte = this.untag(byte);
                this.builder.ins().istore8(
                    MemFlagsData::trusted(),
                    byte,
                    address,
                    Bytevector::DATA_OFFSET as i32,
                );
                Operand::Constant(Value::UNSPECIFIED)
            }
            Ternary::RecordRef => {
                let address = this.record_field(object, key, value);
                Operand::Word(this.load(I64, address, 0), None)
            }
        };
        self.attempt(true, fast, slow)
    }

    /// Writes a slot of an object that is required to be of type `id`.
    pub fn set_part_of(&mut self, object: Operand, id: TypeId, slot: usize, value: Operand) -> Operand {
        let word = self.as_typed(object, id);
        let address = self.payload(word);
        self.set_slot(address, slot, value)
    }

    /// The address of the field at `position`, in a record that is required to be of type `ty`.
    pub fn record_field(&mut self, record: Operand, ty: Operand, position: Operand) -> ir::Value {
        let word = match record_type(ty) {
            Some(id) => self.as_typed(record, id),
            None => {
                let matches = self.has_dynamic_type(record, ty);
                self.require(matches);
                self.word(record)
            }
        };
        let position = self.word(position);
        self.slot_address(word, position)
    }

    /// Compares a type word with a type that is known only at run time. It misses for a wide object.
    fn has_dynamic_type(&mut self, object: Operand, ty: Operand) -> ir::Value {
        let (word, ty, miss) = (self.word(object), self.word(ty), self.miss());
        let is_wide = self.has_type(word, TypeId::WIDE);
        self.when(is_wide, miss);
        let (actual, wanted) = (self.builder.ins().band_imm_u(word, i64::from(u16::MAX)), self.payload(ty));
        self.builder.ins().icmp(IntCC::Equal, actual, wanted)
    }

    fn is_of_type(&mut self, operand: Operand, id: TypeId) -> Operand {
        if let Some(known) = operand.known_type() {
            return Operand::Constant(Value::boolean(known == id));
        }
        let word = self.word(operand);
        Operand::Test(self.has_type(word, id))
    }

    fn identical(&mut self, left: Operand, right: Operand) -> Operand {
        let (left, right) = (self.word(left), self.word(right));
        Operand::Test(self.builder.ins().icmp(IntCC::Equal, left, right))
    }

    fn equivalent(
        &mut self,
        left: Operand,
        right: Operand,
        slow: impl FnOnce(&mut Self) -> ir::Value,
    ) -> Operand {
        if [left, right]
            .iter()
            .any(|operand| operand.known_type().is_some_and(|id| id < TypeId::FIRST_WITH_OWN_EQV))
        {
            return self.identical(left, right);
        }
        let (left, right) = (self.word(left), self.word(right));
        let by_identity = |this: &mut Self, ask: Block| {
            let (is_same, is_fixnum, type_word) = (
                this.builder.ins().icmp(IntCC::Equal, left, right),
                this.has_type(left, TypeId::FIXNUM),
                this.type_word(left),
            );
            let is_plain = this.builder.ins().icmp_imm_u(
                IntCC::UnsignedLessThan,
                type_word,
                i64::from(TypeId::FIRST_WITH_OWN_EQV.word()),
            );
            // An immediate double may pass for plain, and rightly: it too is equivalent only to itself.
            let is_decided = this.builder.ins().bor(is_same, is_fixnum);
            let is_decided = this.builder.ins().bor(is_decided, is_plain);
            this.unless(is_decided, ask);
            is_same
        };
        Operand::Test(self.mostly(by_identity, |this| {
            let answer = slow(this);
            this.truth(Operand::Word(answer, None))
        }))
    }

    /// Requires a sequence of type `id` and an index into it, and gives their references.
    fn indexed(
        &mut self,
        sequence: Operand,
        id: TypeId,
        length_slot: usize,
        index: Operand,
    ) -> (ir::Value, ir::Value) {
        let (sequence, index) = (self.as_typed(sequence, id), self.as_typed(index, TypeId::FIXNUM));
        let length = self.slot(sequence, length_slot);
        let is_inside = self.builder.ins().icmp(IntCC::UnsignedLessThan, index, length);
        self.require(is_inside);
        (sequence, index)
    }

    /// The address of an element, less the vector's header.
    fn vector_element(&mut self, vector: Operand, index: Operand) -> ir::Value {
        let (vector, index) = self.indexed(vector, TypeId::VECTOR, Vector::LENGTH, index);
        self.slot_address(vector, index)
    }

    /// The address of a byte, less the bytevector's header.
    fn bytevector_element(&mut self, bytevector: Operand, index: Operand) -> ir::Value {
        let (bytevector, index) = self.indexed(bytevector, TypeId::BYTEVECTOR, Bytevector::LENGTH, index);
        let (address, offset) = (self.payload(bytevector), self.untag(index));
        self.builder.ins().iadd(address, offset)
    }

    fn slot_address(&mut self, object: ir::Value, fixnum: ir::Value) -> ir::Value {
        let (address, offset) = (
            self.payload(object),
            self.builder.ins().ishl_imm_u(fixnum, i64::from(WORD.ilog2() - Value::FIXNUM_SHIFT)),
        );
        self.builder.ins().iadd(address, offset)
    }
}

/// The type that an operand is known to name, if that has a type word.
pub fn record_type(ty: Operand) -> Option<TypeId> {
    ty.constant()?.to::<TypeId>().filter(|id| id.fits_word())
}
