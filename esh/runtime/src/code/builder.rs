//! Makes values of what the reader reads and the expander quotes, cycles included.

use esh_front::{Builder, Built, Datum, Span};
use rustc_hash::FxHashMap;

use crate::object::Vector;
use crate::{Error, ErrorKind, Result, Thread, TypeId, Value};

/// The builder of one datum.
pub(crate) struct ValueBuilder<'a> {
    thread: &'a mut Thread,
    /// A list of all that the parser holds, if another thread could collect while that waits for input.
    parsed: Option<Value>,
    labels: FxHashMap<u32, Value>,
    /// The slots that stand in for a labelled datum: each with its object and its label.
    holes: Vec<(Value, usize, u32)>,
}

/// The payloads of markers from here on are labels.
const FIRST_HOLE: usize = 1 << 32;

impl<'a> ValueBuilder<'a> {
    pub fn new(thread: &'a mut Thread) -> Self {
        Self {
            parsed: thread.runtime().world.is_shared().then_some(Value::NULL),
            thread,
            labels: FxHashMap::default(),
            holes: Vec::new(),
        }
    }

    /// Gives `whole`, with each reference to a label replaced by its datum.
    pub fn finish(mut self, whole: Value) -> Result<Value> {
        let holder = self.thread.cons(whole, Value::NULL);
        self.note_holes(holder, 0, &[whole]);
        for (object, slot, label) in self.holes {
            let missing =
                || Error::new(ErrorKind::Syntax, "a datum label is used outside the literal that has it");
            // SAFETY: `note_holes` was given this slot of this object.
            unsafe { object.set_slot(slot, *self.labels.get(&label).ok_or_else(missing)?) };
        }
        Ok(holder.expect::<crate::object::Pair>()?.car())
    }

    pub(super) fn build(&mut self, datum: &Datum) -> Result<Value> {
        let mut all =
            |items: &[Datum]| items.iter().map(|item| self.build(item)).collect::<Result<Vec<Value>>>();
        Ok(match datum {
            Datum::Boolean(truth) => Value::boolean(*truth),
            Datum::Number(number) => self.thread.number(number)?,
            Datum::Char(character) => Value::character(*character),
            Datum::String(text) => self.thread.string(text)?.value(),
            Datum::Symbol(name) => self.thread.intern(name.as_str())?.value(),
            Datum::Keyword(name) => self.thread.intern(name.as_str())?.keyword().value(),
            Datum::Bytevector(bytes) => self.thread.bytevector(bytes)?.value(),
            Datum::Vector(items) => all(items).and_then(|items| self.vector_of(&items))?,
            Datum::List(items) => all(items).map(|items| self.list_of(&items, Value::NULL))?,
            Datum::Dotted(items, tail) => {
                let (items, tail) = (all(items)?, self.build(tail)?);
                self.list_of(&items, tail)
            }
            Datum::Labelled(label, datum) => self.build(datum).map(|value| self.label(*label, value))?,
            Datum::Reference(label) => Value::typed(TypeId::MARKER, FIRST_HOLE + *label as usize),
            Datum::Opaque(object) => self.thread.value_of_opaque(object),
        })
    }

    fn list_of(&mut self, items: &[Value], tail: Value) -> Value {
        items.iter().rfold(tail, |rest, &item| {
            let pair = self.thread.cons(item, rest);
            self.note_holes(pair, 0, &[item, rest]);
            pair
        })
    }

    fn vector_of(&mut self, items: &[Value]) -> Result<Value> {
        let vector = self.thread.vector(items)?.value();
        self.note_holes(vector, Vector::ELEMENTS, items);
        Ok(vector)
    }

    fn keep(&mut self, made: Result<Value>) -> Built<Value> {
        let value = made.map_err(|_| "there is no memory for this datum".to_owned())?;
        self.parsed = self.parsed.map(|earlier| self.thread.cons(value, earlier));
        Ok(value)
    }

    fn note_holes(&mut self, object: Value, first_slot: usize, contents: &[Value]) {
        let holes = (first_slot..).zip(contents).filter(|(_, content)| content.is(TypeId::MARKER));
        self.holes.extend(holes.map(|(slot, hole)| (object, slot, (hole.payload() - FIRST_HOLE) as u32)));
    }
}

impl Builder for ValueBuilder<'_> {
    type Node = Value;

    const MAX_DEPTH: usize = usize::MAX;

    fn atom(&mut self, datum: Datum, _: Option<Span>) -> Built<Value> {
        let atom = self.build(&datum);
        self.keep(atom)
    }

    fn list(&mut self, items: Vec<Value>, tail: Option<Value>, _: Option<Span>) -> Built<Value> {
        let list = self.list_of(&items, tail.unwrap_or(Value::NULL));
        self.keep(Ok(list))
    }

    fn vector(&mut self, items: Vec<Value>, _: Option<Span>) -> Built<Value> {
        let vector = self.vector_of(&items);
        self.keep(vector)
    }

    fn label(&mut self, label: u32, value: Value) -> Value {
        self.labels.insert(label, value);
        value
    }
}

impl Thread {
    /// A fresh copy of `datum` in the heap.
    pub fn value_of(&mut self, datum: &Datum) -> Result<Value> {
        let mut builder = ValueBuilder::new(self);
        builder.build(datum).and_then(|value| builder.finish(value))
    }
}
