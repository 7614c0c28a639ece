//! C's operators, on numbers, pointers and places.

use esh_glue::{Binary, Node, NodeIndex, Scalar, Unary, placeholder};

use super::arithmetic::{Number, compare};
use super::evaluate::Evaluation;
use super::operand::{Operand, misuse};
use crate::c::Kind;
use crate::c::place::Place;
use crate::c::pointer::Pointer;
use crate::c::primitives::is_true_in_c;
use crate::{Error, ErrorKind, Result, Value};

impl Evaluation<'_> {
    pub fn unary(&mut self, operator: Unary, index: NodeIndex) -> Result<Operand> {
        // `&*p` and `&p[i]` follow no pointer, so they keep its bounds and may be just past them.
        if let (Unary::Address, &Node::Unary(Unary::Dereference, pointer)) = (operator, self.node(index)) {
            return self.evaluate(pointer).and_then(|pointer| self.pointer(pointer)).map(Operand::Pointer);
        }
        let measures = matches!(operator, Unary::Size | Unary::Alignment);
        let operand = if measures { self.measured(index)? } else { self.evaluate(index)? };
        Ok(Operand::Number(match operator {
            Unary::Plus => self.number(operand)?.promoted(),
            Unary::Negate => self.number(operand)?.negated()?,
            Unary::Complement => {
                self.number(operand)?.combine(Binary::Xor, Number::Integer(Scalar::Int, -1))?
            }
            Unary::Not => Number::truth(!self.is_true(operand)?),
            Unary::Size => Number::size(self.size_of(operand)?),
            Unary::Alignment => Number::size(self.type_of(operand)?.alignment()),
            Unary::Dereference => {
                return self.pointer(operand).and_then(|pointer| self.follow(pointer)).map(Operand::Place);
            }
            Unary::Address => return self.address(operand),
        }))
    }

    /// An argument with exact bounds is measured as the array or the record that it stands for.
    fn size_of(&mut self, operand: Operand) -> Result<usize> {
        if let Operand::Scheme(_) = operand
            && let Operand::Pointer(pointer) = self.value(operand)?
            && let Some(bytes) = pointer.length().and(pointer.bytes())
        {
            return Ok(bytes);
        }
        self.type_of(operand)?.known_size()
    }

    fn follow(&mut self, pointer: Pointer) -> Result<Place> {
        if self.is_dry {
            return Ok(Place::foreign(pointer.address, pointer.pointee));
        }
        let outside = |_| {
            Error::new(
                ErrorKind::Range,
                format!("the {} that it would reach is out of bounds", pointer.pointee),
            )
        };
        pointer.element(0).map_err(outside)
    }

    fn address(&mut self, operand: Operand) -> Result<Operand> {
        match operand {
            Operand::Place(place) => {
                Ok(Operand::Pointer(Pointer { pointee: place.ty, ..place.pointer(self.thread)? }))
            }
            Operand::Scheme(_) => self.pointer(operand).map(Operand::Pointer),
            _ => Err(self.unexpected("something that has an address", operand)),
        }
    }

    /// A field of a record, or of the record that a pointer points to. An argument may name a path of them.
    pub fn member(&mut self, mut object: Operand, path: &str) -> Result<Place> {
        let mut names = path.split('.').peekable();
        loop {
            let record = match object {
                Operand::Place(place) if matches!(place.ty.kind, Kind::Record(_)) => place,
                _ => self.pointer(object).and_then(|pointer| self.follow(pointer))?,
            };
            let member = record.field(self.thread, names.next().unwrap_or_default())?;
            if names.peek().is_none() {
                return Ok(member);
            }
            object = Operand::Place(member);
        }
    }

    pub fn binary(&mut self, operator: Binary, left: Operand, right: Operand) -> Result<Operand> {
        // A procedure has no address before it has a type, but it is never NULL.
        let comparable = |this: &mut Self, operand| match operand {
            Operand::Scheme(value)
                if matches!(operator, Binary::Equal | Binary::NotEqual)
                    && this.is_procedure_or_list(value) =>
            {
                Ok(Operand::Number(Number::size(value.payload() | 1)))
            }
            _ => this.value(operand),
        };
        let address = |pointer: Pointer| Number::size(pointer.address);
        let number = match (comparable(self, left)?, operator, comparable(self, right)?) {
            (Operand::Number(left), _, Operand::Number(right)) => match left.combine(operator, right) {
                Err(_) if self.is_dry && matches!(operator, Binary::ShiftLeft | Binary::ShiftRight) => {
                    left.promoted()
                }
                Err(_) if self.is_dry => left.to(left.common_type(right))?,
                result => result?,
            },
            (Operand::Pointer(pointer), Binary::Add | Binary::Subtract, Operand::Number(count))
            | (Operand::Number(count), Binary::Add, Operand::Pointer(pointer)) => {
                let distance = (count.integer()? as usize).wrapping_mul(stride(pointer)?);
                let distance = if operator == Binary::Add { distance } else { distance.wrapping_neg() };
                return Ok(Operand::Pointer(Pointer {
                    address: pointer.address.wrapping_add(distance),
                    ..pointer
                }));
            }
            (Operand::Pointer(left), Binary::Subtract, Operand::Pointer(right)) => {
                let distance = left.address.wrapping_sub(right.address) as isize;
                Number::Integer(Scalar::Long, distance as i128 / stride(left)?.max(1) as i128)
            }
            _ if compare(operator, None).is_none() => {
                return self.number(left).and(self.number(right)).map(Operand::Number);
            }
            (Operand::Pointer(left), _, Operand::Pointer(right)) => {
                address(left).combine(operator, address(right))?
            }
            (Operand::Pointer(left), _, right) => address(left).combine(operator, self.number(right)?)?,
            (left, _, _) => self.number(left)?.combine(operator, address(self.pointer(right)?))?,
        };
        Ok(Operand::Number(number))
    }

    /// A comparison by the operator that an argument names: a symbol such as `<` or `!=`, or a procedure.
    pub fn compare(&mut self, position: usize, left: NodeIndex, right: NodeIndex) -> Result<Operand> {
        let left = self.evaluate(left).and_then(|left| self.settle(left))?;
        let (right, operator) = (self.evaluate(right)?, self.parameter(position)?);
        match operator {
            _ if self.is_dry => Ok(Operand::Number(Number::truth(true))),
            Operand::Scheme(procedure) if self.thread.is_procedure(procedure) => {
                let operands = [self.export(left)?, self.export(right)?];
                Ok(Operand::Number(Number::truth(is_true_in_c(self.thread.call(procedure, &operands)?))))
            }
            _ => match Binary::spelled(&self.spell(&placeholder(position))?)
                .filter(|&known| compare(known, None).is_some())
            {
                Some(known) => self.binary(known, left, right),
                None => Err(self.unexpected("a comparison, such as < or '!=", operator)),
            },
        }
    }

    /// The result has the type that both branches convert to, so the other is walked dry.
    pub fn conditional(
        &mut self,
        test: NodeIndex,
        consequent: Option<NodeIndex>,
        alternative: NodeIndex,
    ) -> Result<Operand> {
        let tested = self.evaluate(test).and_then(|tested| self.settle(tested))?;
        let (taken, other) = match (self.is_true(tested)?, consequent) {
            (true, None) => (tested, alternative),
            (true, Some(consequent)) => (self.evaluate(consequent)?, alternative),
            (false, _) => (self.evaluate(alternative)?, consequent.unwrap_or(test)),
        };
        let taken = self.settle(taken)?;
        let number = match taken {
            Operand::Number(number) => number,
            Operand::Scheme(value)
                if value != Value::FALSE
                    && let Some(number) = Number::of(value) =>
            {
                number
            }
            _ => return Ok(taken),
        };
        // What is wrong with a branch that is not taken, such as following an argument that is #f, is no error.
        Ok(match self.with_dryness(true, |this| this.evaluate(other).and_then(|other| this.value(other))) {
            Ok(Operand::Number(other)) => Operand::Number(number.to(number.common_type(other))?),
            Ok(Operand::Pointer(other)) if !number.is_true() => {
                self.placeholder(self.plain(Kind::Pointer(other.pointee)))
            }
            _ => Operand::Number(number),
        })
    }

    pub fn assign(
        &mut self,
        operator: Option<Binary>,
        place: NodeIndex,
        value: NodeIndex,
        gives_old: bool,
    ) -> Result<Operand> {
        let Operand::Place(place) = self.evaluate(place)? else {
            return Err(misuse("it assigns to something that is no place"));
        };
        let (mut new, mut old) = (self.evaluate(value)?, Operand::Void);
        if let Some(operator) = operator {
            old = self.value(Operand::Place(place))?;
            new = self.binary(operator, old, new)?;
        }
        if !self.is_dry {
            let value = self.stored_form(place, new)?;
            self.reachable(place)?.assign(self.thread, value)?;
        }
        if gives_old { Ok(old) } else { self.value(Operand::Place(place)) }
    }
}

/// The bytes from one element to the next. As in GNU C, `void` has one.
fn stride(pointer: Pointer) -> Result<usize> {
    if pointer.pointee.kind == Kind::Void { Ok(1) } else { pointer.pointee.known_size() }
}
