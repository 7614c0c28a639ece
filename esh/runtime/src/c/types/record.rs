//! The members of structs and unions, by position and by name.

use super::{Field, Kind, Record, Type};
use crate::Result;
use crate::c::module::Module;
use crate::c::{Interned, macros};

impl Interned<Record> {
    /// Whether it is a union.
    pub fn is_union(self) -> bool {
        self.description.is_union
    }

    /// Its name in C's syntax, and whether its members are known.
    pub(in crate::c) fn identity(self) -> (&'static str, bool) {
        (&self.0.description.spelling, self.description.layout.is_some())
    }

    /// The members, in order; none if the type is incomplete.
    pub fn fields(self) -> Result<&'static [Field]> {
        let record: &'static Record = self.0;
        if let Some(fields) = record.fields.get() {
            return Ok(fields);
        }
        let described = record.description.layout.iter().flat_map(|layout| &layout.fields);
        let fields = described.map(|field| {
            let (name, ty) = (field.name.as_deref(), record.module.ty(field.ty)?);
            Ok(Field { name, ty, offset_bits: field.offset_bits as usize, width_bits: field.width_bits })
        });
        let fields: Vec<Field> = fields.collect::<Result<_>>()?;
        Ok(record.fields.get_or_init(|| fields))
    }

    /// The member called `name`, or the one that a macro of that name stands for.
    pub fn field(self, name: &str) -> Result<Option<Field>> {
        match self.declared_field(name)? {
            None if let Some(class) = self.class() => Ok(class.fixed_field(name)),
            None => macros::aliased_field(self, name),
            found => Ok(found),
        }
    }

    /// libc hides some members behind underscores unless a feature macro is set. The record is one type either
    /// way, so it answers to both spellings.
    pub(in crate::c) fn declared_field(self, name: &str) -> Result<Option<Field>> {
        match self.find_field(&|own| own == name)? {
            None => self.find_field(&|own| own.trim_start_matches("__") == name.trim_start_matches("__")),
            found => Ok(found),
        }
    }

    pub(in crate::c) fn module(self) -> &'static Module {
        self.module
    }

    pub(in crate::c) fn ty(self) -> Type {
        self.module.types().plain(Kind::Record(self))
    }

    /// The path that the macro `name` stands for, in the header of this record or else in another.
    pub(in crate::c) fn path_named(self, name: &str) -> Result<Option<Vec<esh_glue::Step>>> {
        self.module.path_named(name)
    }

    /// It also looks inside anonymous members. A trailing array of no more than one element is given no
    /// length, since C programs use those for data that follows the record.
    fn find_field(self, is_wanted: &dyn Fn(&str) -> bool) -> Result<Option<Field>> {
        let fields = self.fields()?;
        for (position, field) in fields.iter().enumerate() {
            match (field.name, field.ty.kind) {
                (Some(own), Kind::Array(element, Some(0 | 1)))
                    if is_wanted(own) && position + 1 == fields.len() =>
                {
                    return Ok(Some(Field {
                        ty: self.module.types().plain(Kind::Array(element, None)),
                        ..*field
                    }));
                }
                (Some(own), _) if is_wanted(own) => return Ok(Some(*field)),
                (None, Kind::Record(inner)) => {
                    if let Some(found) = inner.find_field(is_wanted)? {
                        return Ok(Some(Field {
                            offset_bits: field.offset_bits + found.offset_bits,
                            ..found
                        }));
                    }
                }
                _ => {}
            }
        }
        Ok(None)
    }
}
