//! Arithmetic and comparison on what is not a number.
//!
//! A program's methods come first, then the kernel's for the left operand's type, then those for the right's. Longer
//! calls are made of binary ones, and `>`, `<=` and `>=` of `<` and `=`, unless they have methods of their own.

use esh_front::{EXTENSIBLE, OPERATOR_COUNT};

use super::Selector;
use super::extension::Extensible;
use super::generic::no_method;
use super::operations::{FIRST_OPERATOR, built_in};
use crate::{Arity, IntoValue, Primitive, Result, Thread, Value};

/// Applies an operator to one or two operands, which are in the order of the call; `None` declines them.
pub type OperatorMethod = fn(&mut Thread, Operator, &[Value]) -> Result<Option<Value>>;

/// An operator that types can join. These are in the order of [`EXTENSIBLE`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is what it is called")]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Equal,
    Less,
    Greater,
    LessOrEqual,
    GreaterOrEqual,
}

use Operator::*;

impl Operator {
    /// Every operator.
    pub const ALL: [Self; OPERATOR_COUNT] =
        [Add, Subtract, Multiply, Divide, Equal, Less, Greater, LessOrEqual, GreaterOrEqual];

    /// The selector under which the kernel has its methods.
    pub const fn selector(self) -> Selector<OperatorMethod> {
        built_in(FIRST_OPERATOR + self as u8)
    }

    /// Its name in Scheme.
    pub fn name(self) -> &'static str {
        EXTENSIBLE[self as usize]
    }

    pub(super) fn of(primitive: Extensible) -> Option<Self> {
        Self::ALL.get(primitive.0).copied()
    }

    fn extensible(self) -> Extensible {
        Extensible(self as usize)
    }

    fn is_comparison(self) -> bool {
        self as usize >= Equal as usize
    }

    #[inline]
    fn is_built_in_for(self, operands: &[Value]) -> bool {
        let is_ordered = self.is_comparison() && self != Equal;
        operands.iter().all(|operand| if is_ordered { operand.is_real() } else { operand.is_number() })
    }

    /// Whether there is any point in looking for a method.
    fn is_extended(self, thread: &mut Thread, operands: &[Value]) -> bool {
        thread.note_unusual_chance();
        let has_method = |operator: Self, thread: &mut Thread| {
            thread.extension(operator.extensible()).is_some()
                || operands.iter().any(|&operand| {
                    thread.method(operand, operator.selector()).is_some()
                        || thread.extension_for(operator.extensible(), &[operand]).is_some()
                })
        };
        has_method(self, thread)
            || matches!(self, Greater | LessOrEqual | GreaterOrEqual) && has_method(Less, thread)
    }

    /// The result for one or two operands, if anything takes them.
    fn try_apply(self, thread: &mut Thread, operands: &[Value]) -> Result<Option<Value>> {
        match thread.extension_for(self.extensible(), operands).filter(|_| !self.is_built_in_for(operands)) {
            Some(generic) => thread.call(generic.value(), operands).map(Some),
            None => self.try_built_in(thread, operands),
        }
    }

    /// The same without the program's methods for this operator.
    fn try_built_in(self, thread: &mut Thread, operands: &[Value]) -> Result<Option<Value>> {
        if self.is_built_in_for(operands) {
            let primitive = Primitive::named(self.name()).expect("each operator is a primitive");
            return primitive
                .arity
                .check(operands.len())
                .and_then(|()| (primitive.function)(thread, operands))
                .map(Some);
        }
        for (position, &operand) in operands.iter().enumerate() {
            let is_repeat = position == 1 && operand.type_id() == operands[0].type_id();
            if let Some(method) = thread.method(operand, self.selector()).filter(|_| !is_repeat)
                && let Some(result) = method(thread, self, operands)?
            {
                return Ok(Some(result));
            }
        }
        match (self, operands) {
            (Greater, &[left, right]) => Less.try_apply(thread, &[right, left]),
            (LessOrEqual, &[left, right]) | (GreaterOrEqual, &[right, left]) => at_most(thread, left, right),
            // The sum or product of one term is that term, for whatever can be added or multiplied.
            (Add | Multiply, &[only]) => {
                let is_term = thread.extension_for(self.extensible(), &[only, only]).is_some()
                    || thread.method(only, self.selector()).is_some();
                Ok(is_term.then_some(only))
            }
            _ => Ok(None),
        }
    }

    fn apply(self, thread: &mut Thread, operands: &[Value]) -> Result<Value> {
        self.try_apply(thread, operands)?.ok_or_else(|| no_method(thread, "applicable", operands))
    }

    /// What is left to do after the last of a program's methods.
    pub(super) fn apply_built_in(self, thread: &mut Thread, operands: &[Value]) -> Result<Value> {
        Arity { required: 1, optional: 1, rest: false }.check(operands.len())?;
        self.try_built_in(thread, operands)?.ok_or_else(|| no_method(thread, "applicable", operands))
    }

    fn fold(self, thread: &mut Thread, operands: &[Value]) -> Result<Value> {
        if self.is_comparison() {
            // Native code counts on a boolean.
            for pair in operands.windows(2) {
                if !self.apply(thread, pair)?.is_true() {
                    return Ok(Value::FALSE);
                }
            }
            return Ok(Value::TRUE);
        }
        let last: &[Value] = match *operands {
            [first, ref middle @ .., last] => {
                &[middle.iter().try_fold(first, |left, &right| self.apply(thread, &[left, right]))?, last]
            }
            _ => operands,
        };
        match thread.extension_for(self.extensible(), last).filter(|_| !self.is_built_in_for(last)) {
            Some(generic) => {
                thread.tail_call(generic.line(last).map_or(generic.value(), |line| line.procedure()), last)
            }
            None => self.apply_built_in(thread, last),
        }
    }
}

/// `<=` from `<`. With a method for `=` too, the order may be a partial one.
fn at_most(thread: &mut Thread, left: Value, right: Value) -> Result<Option<Value>> {
    Ok(match Equal.try_apply(thread, &[left, right])? {
        Some(Value::FALSE) => Less.try_apply(thread, &[left, right])?,
        Some(equal) => Some(equal),
        None => Less.try_apply(thread, &[right, left])?.map(|greater| Value::boolean(!greater.is_true())),
    })
}

impl Thread {
    /// The body of an operator's primitive. If no method is in question, `on_numbers` computes or complains.
    #[inline]
    pub(crate) fn operate<T: IntoValue>(
        &mut self,
        operator: Operator,
        operands: &[Value],
        on_numbers: impl FnOnce(&[Value]) -> Result<T>,
    ) -> Result<Value> {
        if operator.is_built_in_for(operands) || !operator.is_extended(self, operands) {
            return on_numbers(operands).into_value(self);
        }
        operator.fold(self, operands)
    }
}
