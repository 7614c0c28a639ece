//! Macros that stand for a field, such as `st_mtime` for `st_mtim.tv_sec`.
//!
//! One whose path stays within the record is a field like any other. One that goes through a pointer, as
//! `h_addr` does, has no offset, and is followed at each use.

use esh_glue::Step;

use crate::c::place::Place;
use crate::c::{Field, Interned, Kind, Record};
use crate::dispatch::Member;
use crate::{Result, Thread, Value};

/// The field that the macro `name` stands for in `record`.
pub(in crate::c) fn aliased_field(record: Interned<Record>, name: &str) -> Result<Option<Field>> {
    let Some(path) = record.path_named(name)? else { return Ok(None) };
    let mut reached = Field { name: None, ty: record.ty(), offset_bits: 0, width_bits: None };
    for step in path {
        let next = match (step, reached.ty.kind) {
            (Step::Field(name), Kind::Record(record)) => record.declared_field(&name)?,
            (Step::Index(index), Kind::Array(ty, length))
                if length.is_none_or(|length| (index as usize) < length) =>
            {
                Some(Field {
                    ty,
                    offset_bits: ty.known_size()?.saturating_mul(8 * index as usize),
                    ..reached
                })
            }
            _ => None,
        };
        let Some(next) = next else { return Ok(None) };
        reached = Field { offset_bits: reached.offset_bits.saturating_add(next.offset_bits), ..next };
    }
    Ok(Some(reached))
}

/// A macro whose path leaves its record.
pub(in crate::c) struct IndirectMember(Vec<Step>);

impl IndirectMember {
    pub fn find(record: Interned<Record>, name: &str) -> Option<Self> {
        let path = record.declared_field(name).ok()?.is_none().then(|| record.path_named(name).ok()?)??;
        let starts_here =
            matches!(path.first()?, Step::Field(first) if record.declared_field(first).ok()?.is_some());
        (starts_here && aliased_field(record, name).ok()?.is_none()).then_some(Self(path))
    }

    /// Where it leads from `record`.
    pub fn place(&self, thread: &mut Thread, record: Place) -> Result<Place> {
        self.0.iter().try_fold(record, |place, step| {
            let step = match step {
                Step::Field(name) => thread.intern(name)?.value(),
                Step::Index(index) => Value::fixnum((*index).into()),
            };
            place.step(thread, step)
        })
    }

    fn place_in(&self, thread: &mut Thread, object: Value) -> Result<Place> {
        self.place(thread, thread.dereference(object)?.element(0)?)
    }
}

impl Member for IndirectMember {
    fn get(&self, thread: &mut Thread, object: Value) -> Result<Value> {
        self.place_in(thread, object)?.load(thread)
    }

    fn set(&self, thread: &mut Thread, object: Value, value: Value) -> Result<()> {
        self.place_in(thread, object)?.assign(thread, value)
    }
}
