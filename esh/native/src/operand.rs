//! What the translator knows of each register.

use cranelift_codegen::ir;
use esh_runtime::{TypeId, Value};

/// The content of a register at one point in the code.
#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    /// A value that is known now.
    Constant(Value),
    /// The running closure.
    Own,
    /// A reference, and its type if that has been checked. That is never a double's.
    Word(ir::Value, Option<TypeId>),
    /// An unboxed double, and the reference that it came from if there is one.
    Real(ir::Value, Option<ir::Value>),
    /// A boolean, as a byte that is 0 or 1.
    Test(ir::Value),
}

impl Operand {
    /// What fills a register that nothing will read.
    pub const DEAD: Self = Self::Constant(Value::UNSPECIFIED);

    pub fn fixnum(word: ir::Value) -> Self {
        Self::Word(word, Some(TypeId::FIXNUM))
    }

    pub fn shape(self) -> Shape {
        match self {
            Self::Constant(value) => Shape::Constant(value),
            Self::Own => Shape::Own,
            Self::Word(_, id) => id.map_or(Shape::Any, Shape::Typed),
            Self::Real(..) => Shape::Typed(TypeId::FLONUM),
            Self::Test(_) => Shape::Typed(TypeId::BOOLEAN),
        }
    }

    pub fn known_type(self) -> Option<TypeId> {
        self.shape().known_type()
    }

    pub fn constant(self) -> Option<Value> {
        if let Self::Constant(value) = self { Some(value) } else { None }
    }
}

/// What is true of a register on every path to a label. A double is passed there unboxed.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Constant(Value),
    Own,
    Typed(TypeId),
    Any,
}

impl Shape {
    fn known_type(self) -> Option<TypeId> {
        match self {
            Self::Constant(value) => Some(value.type_id()).filter(|id| id.fits_word()),
            Self::Own => Some(TypeId::CLOSURE),
            Self::Typed(id) => Some(id),
            Self::Any => None,
        }
    }

    /// The most that is true of both.
    pub fn join(self, other: Self) -> Self {
        match (self.known_type(), other.known_type()) {
            _ if self == other => self,
            (Some(left), Some(right)) if left == right => Self::Typed(left),
            _ => Self::Any,
        }
    }
}
