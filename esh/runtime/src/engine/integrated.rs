//! The common cases of integrated primitives. `None` means that the primitive must decide.

use esh_front::bytecode::{Binary, Ternary, Unary};
use once_cell::sync::Lazy;

use super::arithmetic::arithmetic;
use crate::code::Feedback;
use crate::object::{Bytevector, Pair, Vector};
use crate::primitives::record;
use crate::{Primitive, Racy, Thread, TypeId, Value};

/// An operation of the bytecode.
pub trait Integrated: Copy {
    /// The primitive that it stands for.
    fn primitive(self) -> &'static Primitive;
}

macro_rules! integrated {
    ($($family:ident),*) => {$(
        impl Integrated for $family {
            fn primitive(self) -> &'static Primitive {
                static TABLE: Lazy<Vec<&Primitive>> = Lazy::new(|| {
                    let find = |operation: &$family| Primitive::named(operation.name());
                    $family::ALL.iter().map(find).collect::<Option<_>>().expect("every operation has its primitive")
                });
                TABLE[self as usize]
            }
        }
    )*};
}

integrated!(Unary, Binary, Ternary);

#[inline(always)]
pub(super) fn note(feedback: &Racy<Feedback>, flags: u8) {
    // Threads that run the same code would fight over the cache line if each wrote to it.
    let seen = feedback.get();
    if seen.flags & flags != flags {
        feedback.set(Feedback { flags: seen.flags | flags, ..seen });
    }
}

#[inline(always)]
pub(super) fn unary(
    thread: &mut Thread,
    operation: Unary,
    operand: Value,
    feedback: &Racy<Feedback>,
) -> Option<Value> {
    let mut with_zero = |operation: Binary| binary(thread, operation, operand, Value::fixnum(0), feedback);
    Some(match operation {
        Unary::Not => Value::boolean(!operand.is_true()),
        Unary::IsNull => Value::boolean(operand == Value::NULL),
        Unary::IsPair => Value::boolean(operand.is(TypeId::PAIR)),
        Unary::IsSymbol => Value::boolean(operand.is(TypeId::SYMBOL)),
        Unary::IsString => Value::boolean(operand.is(TypeId::STRING)),
        Unary::IsVector => Value::boolean(operand.is(TypeId::VECTOR)),
        Unary::IsChar => Value::boolean(operand.is(TypeId::CHAR)),
        Unary::IsExactInteger => Value::boolean(operand.as_fixnum().is_some() || operand.is(TypeId::BIGNUM)),
        Unary::IsZero => with_zero(Binary::Equal)?,
        Unary::Car => operand.to::<Pair>()?.car(),
        Unary::Cdr => operand.to::<Pair>()?.cdr(),
        Unary::VectorLength => Value::fixnum(operand.to::<Vector>()?.as_slice().len() as i64),
        Unary::Inexact => {
            let integer = operand.as_fixnum();
            note(feedback, if integer.is_some() { Feedback::LEFT_FIXNUM } else { Feedback::LEFT_FLONUM });
            thread.real(integer.map(|integer| integer as f64).or(operand.as_flonum())?)
        }
    })
}

#[inline(always)]
pub(super) fn binary(
    thread: &mut Thread,
    operation: Binary,
    left: Value,
    right: Value,
    feedback: &Racy<Feedback>,
) -> Option<Value> {
    // Naming each operation lets the compiler make a copy of `arithmetic` for it alone.
    macro_rules! specialized {
        ($($name:ident)|*; $($pattern:pat => $result:expr,)*) => {
            match operation {
                $(Binary::$name => {
                    let (result, kinds) = arithmetic(thread, Binary::$name, left, right)?;
                    note(feedback, kinds);
                    result
                })*
                $($pattern => $result,)*
            }
        };
    }
    Some(specialized! {
        Add | Subtract | Multiply | Divide | Quotient | Remainder | Modulo | BitwiseAnd | BitwiseIor | BitwiseXor
            | Equal | Less | Greater | LessOrEqual | GreaterOrEqual;
        Binary::Eq => Value::boolean(left == right),
        Binary::Eqv => Value::boolean(thread.is_eqv(left, right)),
        Binary::Cons => thread.cons(left, right),
        Binary::SetCar => left.to::<Pair>().map(|pair| pair.set_car(right)).map(|()| Value::UNSPECIFIED)?,
        Binary::SetCdr => left.to::<Pair>().map(|pair| pair.set_cdr(right)).map(|()| Value::UNSPECIFIED)?,
        Binary::VectorRef => *left.to::<Vector>()?.as_slice().get(right.to::<usize>()?)?,
        Binary::BytevectorRef => Value::fixnum((*left.to::<Bytevector>()?.as_slice().get(right.to::<usize>()?)?).into()),
        Binary::IsRecord => Value::boolean(left.type_id().value() == right),
    })
}

#[inline(always)]
pub(super) fn ternary(operation: Ternary, [object, key, value]: [Value; 3]) -> Option<Value> {
    match operation {
        Ternary::VectorSet => object.to::<Vector>()?.set(key.to()?, value)?,
        Ternary::BytevectorSet => {
            *object.to::<Bytevector>()?.as_mut_slice().get_mut(key.to::<usize>()?)? = value.to()?
        }
        Ternary::RecordRef => return record::field(object, key.to()?, value.to()?),
    }
    Some(Value::UNSPECIFIED)
}
