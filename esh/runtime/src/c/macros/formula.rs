//! A macro with types, for native code: one that only computes with integers and reads through pointers.
//!
//! A formula gives what [`Evaluation`] gives, or else *misses* where that might not be a plain result.

use esh_glue::{Binary, MacroKind, Node, NodeIndex, PLACEHOLDER, Scalar, Unary};

use super::CMacro;
use super::arithmetic::{Number, compare};
use super::evaluate::Evaluation;
use super::operand::Operand;
use crate::c::{Kind, Type};
use crate::object::Owned;
use crate::{Thread, Value};

/// A larger macro is not worth its native code at each use.
const MAX_NODES: usize = 100;

/// An integer of at most 64 bits, an address, or as the whole macro also a real number that is read.
pub struct Formula {
    /// Its type.
    pub ty: Type,
    /// How it is computed.
    pub term: Term,
}

/// What a formula does.
pub enum Term {
    /// These bits, extended as its type is.
    Constant(i64),
    /// The argument at this position.
    Argument(usize),
    /// A cast.
    Converted(Box<Formula>),
    /// The operands have one type, unless it is a shift. It misses where C leaves the result undefined.
    Binary(Binary, Box<[Formula; 2]>),
    /// `?:`, whose branches have its type.
    Choice(Box<[Formula; 3]>),
    /// What is so many bytes past an address. It misses near NULL.
    Load(Box<Formula>, usize),
}

/// The formula of `callee` for arguments of these types, if it is a macro that has one. An argument that points to
/// exactly one object, as `is_bounded` says, is only followed.
pub fn formula(thread: &mut Thread, callee: Value, types: &[Type], is_bounded: bool) -> Option<Formula> {
    let definition = callee.to::<Owned<CMacro>>()?.0;
    let (MacroKind::Function { parameters, variadic: false }, nodes) =
        (&definition.description.kind, &definition.description.nodes)
    else {
        return None;
    };
    (parameters.len() == types.len()
        && parameters.iter().all(|parameter| !parameter.is_place)
        && nodes.len() <= MAX_NODES)
        .then_some(())?;
    Typing { evaluation: Evaluation::new(thread, definition, &[]), types, is_bounded }
        .value(nodes.len().checked_sub(1)? as NodeIndex)
}

struct Typing<'a> {
    evaluation: Evaluation<'a>,
    types: &'a [Type],
    is_bounded: bool,
}

fn is_word(scalar: Scalar) -> bool {
    scalar.is_integer() && scalar != Scalar::Bool && scalar.size() <= 8
}

impl Formula {
    /// A number of its type, if that is an integer's.
    fn sample(&self) -> Option<Number> {
        if let Kind::Scalar(scalar) = self.ty.kind {
            is_word(scalar).then_some(Number::Integer(scalar, 1))
        } else {
            None
        }
    }

    fn is_word(&self) -> bool {
        self.sample().is_some() || matches!(self.ty.kind, Kind::Pointer(_))
    }
}

impl Typing<'_> {
    fn of(&self, scalar: Scalar, term: Term) -> Formula {
        Formula { ty: self.evaluation.plain(Kind::Scalar(scalar)), term }
    }

    fn converted(&self, formula: Formula, scalar: Scalar) -> Formula {
        self.of(scalar, Term::Converted(formula.into()))
    }

    fn int(&self, integer: i64) -> Formula {
        self.of(Scalar::Int, Term::Constant(integer))
    }

    fn value(&mut self, index: NodeIndex) -> Option<Formula> {
        match *self.evaluation.node(index) {
            Node::Name(ref name) if name.contains(PLACEHOLDER) => None,
            Node::Integer(..) | Node::Name(_) => match self.evaluation.evaluate(index).ok()? {
                Operand::Number(Number::Integer(scalar, bits)) if is_word(scalar) => {
                    Some(self.of(scalar, Term::Constant(bits as i64)))
                }
                _ => None,
            },
            Node::Parameter(position) => {
                self.argument(position).filter(|argument| !self.is_bounded || argument.sample().is_some())
            }
            Node::Member(..) | Node::Unary(Unary::Dereference, _) => {
                let (address, offset, ty) = self.place(index)?;
                let loaded = Formula { ty, term: Term::Load(address.into(), offset) };
                (loaded.is_word() || matches!(ty.kind, Kind::Scalar(Scalar::Float | Scalar::Double)))
                    .then_some(loaded)
            }
            Node::Unary(operator, operand) => {
                let operand = self.value(operand)?;
                match operator {
                    Unary::Plus => {
                        self.binary(Binary::Add, self.int(0), operand).filter(|sum| sum.sample().is_some())
                    }
                    Unary::Negate => self.binary(Binary::Subtract, self.int(0), operand),
                    Unary::Complement => self.binary(Binary::Xor, operand, self.int(-1)),
                    Unary::Not => self.choice(operand, self.int(0), self.int(1)),
                    _ => None,
                }
            }
            Node::Binary(operator, left, right) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                self.binary(operator, left, right)
            }
            Node::And(left, right) | Node::Or(left, right) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                let right = self.choice(right, self.int(1), self.int(0))?;
                match self.evaluation.node(index) {
                    Node::And(..) => self.choice(left, right, self.int(0)),
                    _ => self.choice(left, self.int(1), right),
                }
            }
            Node::Conditional(test, Some(consequent), alternative) => {
                let (test, consequent, alternative) =
                    (self.value(test)?, self.value(consequent)?, self.value(alternative)?);
                self.choice(test, consequent, alternative)
            }
            Node::Cast { ty, value } => {
                let (ty, value) = (self.ty(ty)?, self.value(value)?);
                // An address that becomes an integer is handed over, which is for the runtime to do.
                let is_plain =
                    value.sample().is_some() || value.is_word() && matches!(ty.kind, Kind::Pointer(_));
                Some(Formula { ty, term: Term::Converted(value.into()) })
                    .filter(|cast| is_plain && cast.is_word())
            }
            _ => None,
        }
    }

    fn argument(&self, position: u32) -> Option<Formula> {
        Some(Formula { ty: *self.types.get(position as usize)?, term: Term::Argument(position as usize) })
    }

    fn ty(&mut self, index: NodeIndex) -> Option<Type> {
        match *self.evaluation.node(index) {
            Node::Type(ty) => self.evaluation.definition.module.ty(ty).ok(),
            Node::PointerTo(pointee) => {
                self.ty(pointee).map(|pointee| self.evaluation.plain(Kind::Pointer(pointee)))
            }
            _ => None,
        }
    }

    /// An address, an offset from that, and the type of what is there.
    fn place(&mut self, index: NodeIndex) -> Option<(Formula, usize, Type)> {
        match *self.evaluation.node(index) {
            Node::Unary(Unary::Dereference, pointer) => self.target(pointer),
            Node::Member(object, ref name) => {
                let (address, offset, ty) = match self.place(object) {
                    Some((address, offset, ty)) if let Kind::Pointer(pointee) = ty.kind => {
                        (Formula { ty, term: Term::Load(address.into(), offset) }, 0, pointee)
                    }
                    None if !matches!(self.evaluation.node(object), Node::Member(..)) => {
                        self.target(object)?
                    }
                    place => place?,
                };
                let (Kind::Record(record), false) = (ty.kind, ty.is_class()) else { return None };
                let field = record.field(name).ok()?.filter(|field| field.width_bits.is_none())?;
                Some((address, offset + field.offset_bits / 8, field.ty))
            }
            _ => None,
        }
    }

    fn target(&mut self, pointer: NodeIndex) -> Option<(Formula, usize, Type)> {
        let address = match *self.evaluation.node(pointer) {
            Node::Parameter(position) => self.argument(position)?,
            // `&p[i]`, as in `(&p[i])->field`.
            Node::Unary(Unary::Address, place)
                if let Node::Unary(Unary::Dereference, inner) = *self.evaluation.node(place) =>
            {
                self.value(inner)?
            }
            _ => self.value(pointer)?,
        };
        let Kind::Pointer(pointee) = address.ty.kind else { return None };
        Some((address, 0, pointee))
    }

    fn choice(&self, test: Formula, consequent: Formula, alternative: Formula) -> Option<Formula> {
        let common = consequent.sample()?.common_type(alternative.sample()?);
        let [consequent, alternative] =
            [consequent, alternative].map(|branch| self.converted(branch, common));
        test.is_word().then(|| self.of(common, Term::Choice([test, consequent, alternative].into())))
    }

    fn binary(&self, operator: Binary, left: Formula, right: Formula) -> Option<Formula> {
        if let (Kind::Pointer(pointee), Binary::Add, Some(_)) = (left.ty.kind, operator, right.sample()) {
            let (ty, stride) =
                (left.ty, self.of(Scalar::UnsignedLong, Term::Constant(pointee.size()? as i64)));
            let distance =
                self.binary(Binary::Multiply, self.converted(right, Scalar::UnsignedLong), stride)?;
            let sum = self.binary(Binary::Add, self.converted(left, Scalar::UnsignedLong), distance)?;
            return Some(Formula { ty, ..sum });
        }
        let samples = (left.sample()?, right.sample()?);
        let (common, right) = match operator {
            Binary::ShiftLeft | Binary::ShiftRight => (samples.0.promoted().ty(), right),
            _ => (samples.0.common_type(samples.1), self.converted(right, samples.0.common_type(samples.1))),
        };
        let result = if compare(operator, None).is_some() { Scalar::Int } else { common };
        Some(self.of(result, Term::Binary(operator, [self.converted(left, common), right].into())))
    }
}
