//! Initializers, with C's rules for designators and for braces that are left out.

use esh_glue::{Node, NodeIndex};

use super::Initializer;
use super::evaluate::Evaluation;
use super::operand::{Operand, misuse};
use crate::c::place::Place;
use crate::c::{Field, Interned, Kind, Record, Type};
use crate::object::Owned;
use crate::{Result, Thread, TypeId, Value};

/// A fresh object of type `ty` that `value` has initialized, if that is an initializer macro.
#[inline]
pub(in crate::c) fn initialized(thread: &mut Thread, ty: Type, value: Value) -> Result<Option<Place>> {
    value.to().map(|initializer| apply(thread, ty, initializer)).transpose()
}

fn apply(thread: &mut Thread, ty: Type, initializer: Owned<Initializer>) -> Result<Place> {
    let (definition, arguments) = (initializer.definition, initializer.arguments.elements()?);
    let mut evaluation = Evaluation::new(thread, definition, &arguments);
    evaluation.keep(initializer.value());
    let object = evaluation.root().and_then(|list| evaluation.object(ty, list));
    object.map_err(|error| error.about(&definition.name))
}

/// The aggregates that are being filled, from the outermost in, each with the position of its next part.
type Cursor = Vec<(Place, usize)>;

impl Evaluation<'_> {
    /// A fresh object with this first value, which also gives an array its length if it has none.
    pub fn object(&mut self, mut ty: Type, value: Operand) -> Result<Place> {
        if let Kind::Array(element, None) = ty.kind {
            ty = self
                .length_for(element, value)
                .map(|length| self.plain(Kind::Array(element, Some(length))))?;
        }
        let place = self.allocate(ty)?;
        if !self.is_dry {
            self.initialize(place, value)?;
        }
        Ok(place)
    }

    /// It fills an imaginary array without end, and sees how far that gets.
    fn length_for(&mut self, element: Type, value: Operand) -> Result<usize> {
        let Operand::List(list) = value else {
            return self.pointer(value)?.length().ok_or_else(|| misuse("an array has no length"));
        };
        let endless = Place::foreign(0, self.plain(Kind::Array(element, None)));
        self.with_dryness(true, |this| this.fill(endless, list))
    }

    fn initialize(&mut self, place: Place, value: Operand) -> Result<()> {
        match value {
            Operand::List(list) => self.fill(place, list).map(drop),
            _ if self.is_dry => Ok(()),
            _ => self.stored_form(place, value).and_then(|value| place.initialize(self.thread, value)),
        }
    }

    /// Gives how many of the parts of `whole` the list reaches.
    fn fill(&mut self, whole: Place, list: NodeIndex) -> Result<usize> {
        let Node::List(items) = self.node(list) else { return Ok(0) };
        let (mut cursor, mut reach): (Cursor, _) = (vec![(whole, 0)], 0);
        for (designators, item) in items {
            self.designate(&mut cursor, designators)?;
            self.spread(*item, |this, value| {
                let mut part = this.advance(&mut cursor)?;
                while !this.is_whole_value(part, value) {
                    cursor.push((part, 0));
                    part = this.advance(&mut cursor)?;
                }
                reach = reach.max(cursor[0].1);
                this.initialize(part, value)
            })?;
        }
        Ok(reach)
    }

    /// Whether `value` is for all of `place`, as opposed to its first part.
    fn is_whole_value(&mut self, place: Place, value: Operand) -> bool {
        match (place.ty.kind, value) {
            (_, Operand::List(_)) => true,
            (Kind::Array(element, _), Operand::Scheme(text)) => element.is_byte() && text.is(TypeId::STRING),
            (Kind::Array(element, _), Operand::Place(text)) => {
                matches!(element.kind, Kind::Scalar(_)) && matches!(text.ty.kind, Kind::Array(..))
            }
            (Kind::Record(_), Operand::Place(record)) => place.ty.is_compatible(&record.ty),
            (Kind::Record(_), Operand::Scheme(record)) => {
                self.thread.record_address(place.ty, record).is_ok()
            }
            (Kind::Array(..) | Kind::Record(_), _) => false,
            _ => true,
        }
    }

    /// The next part, after leaving the aggregates that are full.
    fn advance(&mut self, cursor: &mut Cursor) -> Result<Place> {
        let whole = cursor[0].0.ty;
        while let Some((aggregate, position)) = cursor.last_mut() {
            let part = match aggregate.ty.kind {
                Kind::Record(record) => {
                    members(record)?.nth(*position).map(|field| aggregate.member(self.thread, field))
                }
                Kind::Array(_, None) if !self.is_dry => None,
                Kind::Array(ty, length) if length.is_none_or(|length| *position < length) => {
                    let address = aggregate.address.wrapping_add(position.wrapping_mul(ty.known_size()?));
                    Some(Place { address, ty, ..*aggregate })
                }
                Kind::Array(..) => None,
                _ => (*position == 0).then_some(*aggregate),
            };
            if let Some(part) = part {
                let is_union = matches!(aggregate.ty.kind, Kind::Record(record) if record.is_union());
                *position = if is_union { usize::MAX } else { position.saturating_add(1) };
                return Ok(part);
            }
            cursor.pop();
        }
        Err(misuse(format!("there are too many values for {whole}")))
    }

    /// Moves the cursor to just before the part that the designators name.
    fn designate(&mut self, cursor: &mut Cursor, designators: &[NodeIndex]) -> Result<()> {
        for (depth, &designator) in designators.iter().enumerate() {
            if depth == 0 {
                cursor.truncate(1);
            } else {
                self.descend(cursor)?;
            }
            let last = cursor.len() - 1;
            match (cursor[last].0.ty.kind, self.node(designator)) {
                (Kind::Array(..), _) => cursor[last].1 = self.count(designator)?,
                (_, Node::Name(name)) => self.spell(name).and_then(|name| self.seek(cursor, &name))?,
                _ => return Err(misuse(format!("{} is no array", cursor[last].0.ty))),
            }
        }
        Ok(())
    }

    fn descend(&mut self, cursor: &mut Cursor) -> Result<()> {
        self.advance(cursor).map(|part| cursor.push((part, 0)))
    }

    /// Moves to just before a field of the innermost aggregate, by way of any anonymous members.
    fn seek(&mut self, cursor: &mut Cursor, name: &str) -> Result<()> {
        let last = cursor.len() - 1;
        let holder = cursor[last].0.ty;
        if let Kind::Record(record) = holder.kind {
            for (position, field) in members(record)?.enumerate() {
                cursor[last].1 = position;
                match (field.name, field.ty.kind) {
                    (Some(own), _) if own == name => return Ok(()),
                    (None, Kind::Record(inner)) if inner.field(name)?.is_some() => {
                        return self.descend(cursor).and_then(|()| self.seek(cursor, name));
                    }
                    _ => {}
                }
            }
        }
        Err(misuse(format!("there is no field {name} in {holder}")))
    }
}

/// The members that take a value, which padding does not.
fn members(record: Interned<Record>) -> Result<impl Iterator<Item = Field>> {
    Ok(record.fields()?.iter().copied().filter(|field| field.name.is_some() || field.width_bits.is_none()))
}
