//! What is true of a register on every path to a label, and how it is passed there.

use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{self, Block, BlockArg};
use esh_runtime::{TypeId, Value};

use crate::operand::Operand;
use crate::translate::Translator;

#[derive(Clone, PartialEq)]
pub enum Shape {
    /// It is the same on every path, and so need not be passed.
    Same(Operand),
    /// A closure of this template.
    Closure(Value),
    /// A value of this type. A double is passed unboxed.
    Typed(TypeId),
    /// Multiple values, which have no identity, and are passed one by one.
    Values(Vec<Shape>),
    Any,
}

impl Shape {
    fn known_type(&self) -> Option<TypeId> {
        match *self {
            Self::Same(operand) => operand.known_type(),
            Self::Closure(_) => Some(TypeId::CLOSURE),
            Self::Typed(id) => Some(id),
            Self::Values(_) => Some(TypeId::VALUES),
            Self::Any => None,
        }
    }

    /// Whether it has a fresh object stay unallocated.
    pub fn keeps_fresh(&self) -> bool {
        matches!(self, Self::Same(_) | Self::Values(_))
    }
}

impl Translator<'_> {
    /// The most that is true of all values that are of `shape` or like `operand`.
    pub fn join(&self, shape: &Shape, operand: Operand) -> Shape {
        let values = |operand: Operand| self.fresh_slots(operand, TypeId::VALUES);
        let join_all = |shapes: &[Shape], slots: &[Operand]| {
            Shape::Values(shapes.iter().zip(slots).map(|(shape, &slot)| self.join(shape, slot)).collect())
        };
        match (shape, values(operand)) {
            (&Shape::Same(same), _) if same == operand => Shape::Same(same),
            (&Shape::Same(same), _)
                if let Some(word) = same.reference().filter(|&word| operand.reference() == Some(word)) =>
            {
                let id =
                    same.known_type().filter(|&id| id != TypeId::FLONUM && operand.known_type() == Some(id));
                Shape::Same(Operand::Word(word, id))
            }
            (&Shape::Same(same), Some(slots))
                if let Some(others) = values(same).filter(|others| others.len() == slots.len()) =>
            {
                join_all(&Vec::from_iter(others.iter().copied().map(Shape::Same)), slots)
            }
            (Shape::Values(shapes), Some(slots)) if shapes.len() == slots.len() => join_all(shapes, slots),
            _ => match (self.loosened(shape), self.loosened(&Shape::Same(operand))) {
                (left, right) if left == right => left,
                (left, right) if left.known_type() == right.known_type() => {
                    left.known_type().map_or(Shape::Any, Shape::Typed)
                }
                _ => Shape::Any,
            },
        }
    }

    /// A shape that other values can have too, and that still means the same in the next attempt.
    pub fn loosened(&self, shape: &Shape) -> Shape {
        match *shape {
            Shape::Same(operand) if let Some(template) = self.template_of(operand) => {
                Shape::Closure(template)
            }
            Shape::Closure(template) => Shape::Closure(template),
            _ => shape.known_type().map_or(Shape::Any, Shape::Typed),
        }
    }

    /// Adds what a block takes for an operand of `shape`. The operand's type is required if it is not known.
    pub fn pass(&mut self, shape: &Shape, operand: Operand, arguments: &mut Vec<BlockArg>) {
        match shape {
            Shape::Same(_) => {}
            Shape::Typed(TypeId::FLONUM) => arguments.push(self.as_real(operand).into()),
            &Shape::Typed(id) => arguments.push(self.as_typed(operand, id).into()),
            Shape::Closure(_) | Shape::Any => arguments.push(self.word(operand).into()),
            Shape::Values(shapes) => {
                let slots = self.fresh_slots(operand, TypeId::VALUES).unwrap_or_default().to_vec();
                shapes.iter().zip(slots).for_each(|(shape, slot)| self.pass(shape, slot, arguments));
            }
        }
    }

    /// Gives `block` the parameters for what [`Translator::pass`] passes, and makes an operand of them.
    pub fn take(&mut self, shape: &Shape, block: Block) -> Operand {
        let mut parameter = |ty: ir::Type| self.builder.append_block_param(block, ty);
        match *shape {
            Shape::Same(operand) => operand,
            Shape::Closure(template) => Operand::Closure(parameter(I64), template),
            Shape::Typed(TypeId::FLONUM) => Operand::Real(parameter(F64), None),
            Shape::Typed(id) => Operand::Word(parameter(I64), Some(id)),
            Shape::Any => Operand::Word(parameter(I64), None),
            Shape::Values(ref shapes) => {
                let slots = shapes.iter().map(|shape| self.take(shape, block)).collect();
                self.fresh(TypeId::VALUES, slots)
            }
        }
    }
}
