//! Writing serde's data as Scheme's.

use esh_runtime::object::Text;
use esh_runtime::{Thread, Value as Raw};
use serde::{Serialize, ser};

use super::{Error, Result, is_optional_boolean};
use crate::Symbol;
use crate::convert::data::ListBuilder;
use crate::convert::{into_scheme, none};

pub(super) fn write<T: Serialize + ?Sized>(thread: &mut Thread, value: &T) -> Result<Raw> {
    value.serialize(Writer { thread, none: none(is_optional_boolean::<T>()) })
}

struct Writer<'a> {
    thread: &'a mut Thread,
    /// What `None` is.
    none: Raw,
}

/// A list on its way, of elements or of entries.
struct List<'a> {
    thread: &'a mut Thread,
    list: ListBuilder,
    key: Raw,
}

impl<'a> Writer<'a> {
    fn list(self, tag: Option<&str>) -> Result<List<'a>> {
        let mut list = ListBuilder::default();
        if let Some(tag) = tag {
            let tag = into_scheme(self.thread, Symbol(tag))?;
            list.push(self.thread, tag);
        }
        Ok(List { thread: self.thread, list, key: Raw::FALSE })
    }
}

macro_rules! scalars {
    ($($serialize:ident $rust:ty,)*) => {$(
        fn $serialize(self, value: $rust) -> Result<Raw> {
            Ok(into_scheme(self.thread, value)?)
        }
    )*};
}

impl<'a> ser::Serializer for Writer<'a> {
    type Ok = Raw;
    type Error = Error;
    type SerializeSeq = List<'a>;
    type SerializeTuple = List<'a>;
    type SerializeTupleStruct = List<'a>;
    type SerializeTupleVariant = List<'a>;
    type SerializeMap = List<'a>;
    type SerializeStruct = List<'a>;
    type SerializeStructVariant = List<'a>;

    scalars! {
        serialize_bool bool, serialize_char char, serialize_str &str, serialize_bytes &[u8],
        serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64, serialize_i128 i128,
        serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64, serialize_u128 u128,
        serialize_f32 f32, serialize_f64 f64,
    }

    fn serialize_none(self) -> Result<Raw> {
        Ok(self.none)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Raw> {
        write(self.thread, value)
    }

    fn serialize_unit(self) -> Result<Raw> {
        Ok(Raw::UNSPECIFIED)
    }

    fn serialize_unit_struct(self, _: &str) -> Result<Raw> {
        Ok(Raw::UNSPECIFIED)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, tag: &str) -> Result<Raw> {
        Ok(into_scheme(self.thread, Symbol(tag))?)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result<Raw> {
        write(self.thread, value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        tag: &str,
        value: &T,
    ) -> Result<Raw> {
        let mut list = self.list(Some(tag))?;
        list.add(value).map(|()| list.list.finish())
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<List<'a>> {
        self.list(None)
    }

    fn serialize_tuple(self, _: usize) -> Result<List<'a>> {
        self.list(None)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<List<'a>> {
        self.list(None)
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, tag: &str, _: usize) -> Result<List<'a>> {
        self.list(Some(tag))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<List<'a>> {
        self.list(None)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<List<'a>> {
        self.list(None)
    }

    fn serialize_struct_variant(self, _: &str, _: u32, tag: &str, _: usize) -> Result<List<'a>> {
        self.list(Some(tag))
    }
}

impl List<'_> {
    fn add<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        let element = write(self.thread, value)?;
        self.list.push(self.thread, element);
        Ok(())
    }

    /// A key that is a string becomes a symbol, as a field's name does, so that `assq` finds either.
    fn add_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        self.key = write(self.thread, key)?;
        if let Some(text) = self.key.to::<Text>() {
            let name = text.as_str(self.thread)?;
            self.key = self.thread.intern(name)?.value();
        }
        Ok(())
    }

    fn add_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        let value = write(self.thread, value)?;
        let entry = self.thread.cons(self.key, value);
        self.list.push(self.thread, entry);
        Ok(())
    }

    fn add_field<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Result<()> {
        self.key = self.thread.intern(name)?.value();
        self.add_value(value)
    }
}

macro_rules! compounds {
    ($($compound:ident { $($method:ident($($name:ident)?) = $add:ident),+ })*) => {$(
        impl ser::$compound for List<'_> {
            type Ok = Raw;
            type Error = Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Result<()> {
                self.$add($($name,)? value)
            })+

            fn end(self) -> Result<Raw> {
                Ok(self.list.finish())
            }
        }
    )*};
}

compounds! {
    SerializeSeq { serialize_element() = add }
    SerializeTuple { serialize_element() = add }
    SerializeTupleStruct { serialize_field() = add }
    SerializeTupleVariant { serialize_field() = add }
    SerializeMap { serialize_key() = add_key, serialize_value() = add_value }
    SerializeStruct { serialize_field(name) = add_field }
    SerializeStructVariant { serialize_field(name) = add_field }
}
