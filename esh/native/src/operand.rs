//! What the translator knows of each register.

use cranelift_codegen::ir;
use esh_runtime::object::Closure;
use esh_runtime::{TypeId, Value};

/// The content of a register at one point in the code.
#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    /// A value that is known now.
    Constant(Value),
    /// A reference, and its type if that has been checked. That is never a double's.
    Word(ir::Value, Option<TypeId>),
    /// A closure of this template.
    Closure(ir::Value, Value),
    /// An unboxed double, and the reference that it came from if there is one.
    Real(ir::Value, Option<ir::Value>),
    /// A boolean, as a byte that is 0 or 1.
    Test(ir::Value),
    /// An object that has not been allocated, by its position among the [`crate::fresh`] ones.
    Fresh(usize, TypeId),
}

impl Operand {
    /// What fills a register that nothing will read.
    pub const DEAD: Self = Self::Constant(Value::UNSPECIFIED);

    pub fn fixnum(word: ir::Value) -> Self {
        Self::Word(word, Some(TypeId::FIXNUM))
    }

    pub fn integer(integer: usize) -> Self {
        Self::Constant(Value::fixnum(integer as i64))
    }

    pub fn boolean(truth: bool) -> Self {
        Self::Constant(Value::boolean(truth))
    }

    pub fn known_type(self) -> Option<TypeId> {
        match self {
            Self::Constant(value) => Some(value.type_id()).filter(|id| id.fits_word()),
            Self::Word(_, id) => id,
            Self::Closure(..) => Some(TypeId::CLOSURE),
            Self::Real(..) => Some(TypeId::FLONUM),
            Self::Test(_) => Some(TypeId::BOOLEAN),
            Self::Fresh(_, id) => Some(id),
        }
    }

    /// Whether a test takes it for true, if that is known.
    pub fn known_truth(self) -> Option<bool> {
        match self {
            Self::Constant(value) => Some(value.is_true()),
            _ => self.known_type().filter(|&id| id != TypeId::BOOLEAN).map(|_| true),
        }
    }

    /// The template of a closure that exists, if that is known.
    pub fn template(self) -> Option<Value> {
        match self {
            Self::Constant(value) => Some(value.to::<Closure>()?.owned_template().ok()?.value()),
            Self::Closure(_, template) => Some(template),
            _ => None,
        }
    }

    pub fn constant(self) -> Option<Value> {
        if let Self::Constant(value) = self { Some(value) } else { None }
    }

    /// Its reference, if the code has computed that.
    pub fn reference(self) -> Option<ir::Value> {
        match self {
            Self::Word(word, _) | Self::Closure(word, _) | Self::Real(_, Some(word)) => Some(word),
            _ => None,
        }
    }

    pub fn is_fresh(self) -> bool {
        matches!(self, Self::Fresh(..))
    }
}

/// What is known at one point in the code.
#[derive(Clone, Default)]
pub struct State {
    /// For each [`crate::frame::Frame`] from the outermost on, its closure and then its registers.
    pub registers: Vec<Operand>,
    /// Whether the lease was found to hold, and nothing has run since that could have broken it.
    pub is_sure: bool,
    /// Whether a safe point has been passed since the head of the last loop.
    pub has_polled: bool,
}
