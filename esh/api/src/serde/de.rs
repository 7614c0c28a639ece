//! Reading Scheme data as serde's.

use esh_runtime::object::{Keyword, Pair};
use esh_runtime::{Error as RawError, Result as RawResult, Thread, TypeId, Value as Raw};
use serde::de::{self, DeserializeSeed, IntoDeserializer, Visitor};

use super::{Error, Result, is_optional_boolean};
use crate::convert::data::{Elements, Entries, name_of, position_of, variant};
use crate::convert::{from_scheme, none};

/// What each part of the data is taken to cost in the host's memory, apart from its text.
const PART_BYTES: usize = 16;

pub(super) fn read<'de, S: DeserializeSeed<'de>>(
    thread: &mut Thread,
    value: Raw,
    seed: S,
) -> RawResult<S::Value> {
    thread.copying(PART_BYTES, |thread| {
        seed.deserialize(Reader { thread, value, names: &[] }).map_err(|error| error.0)
    })
}

struct Reader<'a> {
    thread: &'a mut Thread,
    value: Raw,
    /// If the value is a key or a tag, the names that it is likely one of.
    names: &'static [&'static str],
}

impl Reader<'_> {
    fn name(&mut self, expected: &str) -> Result<String> {
        Ok(name_of(self.thread, self.value)?.ok_or_else(|| RawError::wrong_type(expected, self.value))?)
    }

    /// Whether a type that takes anything is to take this list for a map: it has keywords, or its elements are all
    /// pairs that start with a symbol or are no lists.
    fn looks_like_map(&self) -> bool {
        let is_entry = |entry: Pair| {
            entry.car().is(TypeId::SYMBOL) || entry.cdr() != Raw::NULL && !entry.cdr().is(TypeId::PAIR)
        };
        let mut elements = self.value.pairs().map(Pair::car).peekable();
        elements.peek().is_some_and(|first| first.to::<Keyword>().is_some())
            || elements.all(|element| element.to().is_some_and(is_entry))
    }

    fn sequence<'de, V: Visitor<'de>>(self, elements: Elements, visitor: V) -> Result<V::Value> {
        let mut sequence = Sequence { thread: self.thread, elements };
        let result = visitor.visit_seq(&mut sequence)?;
        if sequence.elements.len() > 0 {
            Err(RawError::wrong_type("fewer elements", self.value).into())
        } else {
            Ok(result)
        }
    }
}

macro_rules! scalars {
    ($($deserialize:ident $visit:ident,)*) => {$(
        fn $deserialize<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            visitor.$visit(from_scheme(self.thread, self.value)?)
        }
    )*};
}

macro_rules! aliases {
    ($($alias:ident = $method:ident,)*) => {$(
        fn $alias<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            self.$method(visitor)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Reader<'_> {
    type Error = Error;

    scalars! {
        deserialize_bool visit_bool, deserialize_char visit_char, deserialize_byte_buf visit_byte_buf,
        deserialize_i8 visit_i8, deserialize_i16 visit_i16, deserialize_i32 visit_i32,
        deserialize_i64 visit_i64, deserialize_i128 visit_i128,
        deserialize_u8 visit_u8, deserialize_u16 visit_u16, deserialize_u32 visit_u32,
        deserialize_u64 visit_u64, deserialize_u128 visit_u128,
        deserialize_f32 visit_f32, deserialize_f64 visit_f64,
    }

    aliases! {
        deserialize_str = deserialize_string,
        deserialize_bytes = deserialize_byte_buf,
        deserialize_ignored_any = deserialize_unit,
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let integer = self.value.as_integer();
        match self.value.type_id() {
            _ if integer.as_ref().is_some_and(|integer| u64::try_from(integer).is_ok()) => {
                self.deserialize_u64(visitor)
            }
            _ if integer.as_ref().is_some_and(|integer| i64::try_from(integer).is_ok()) => {
                self.deserialize_i64(visitor)
            }
            TypeId::BIGNUM => self.deserialize_i128(visitor),
            TypeId::FLONUM | TypeId::RATIO => self.deserialize_f64(visitor),
            TypeId::BOOLEAN => self.deserialize_bool(visitor),
            TypeId::CHAR => self.deserialize_char(visitor),
            TypeId::UNSPECIFIED => self.deserialize_unit(visitor),
            TypeId::STRING | TypeId::SYMBOL | TypeId::KEYWORD => self.deserialize_string(visitor),
            TypeId::PAIR if self.looks_like_map() => self.deserialize_map(visitor),
            TypeId::NULL | TypeId::PAIR | TypeId::VECTOR | TypeId::BYTEVECTOR => {
                self.deserialize_seq(visitor)
            }
            _ if self.thread.record_fields(self.value).is_some() => self.deserialize_map(visitor),
            _ => Err(RawError::wrong_type("plain data", self.value).into()),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value> {
        visitor.visit_string(self.name("a string")?)
    }

    fn deserialize_identifier<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value> {
        let name = self.name("a name")?;
        visitor.visit_str(position_of(&name, self.names).map_or(&name, |position| self.names[position]))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let is_none = [Raw::UNSPECIFIED, none(is_optional_boolean::<V::Value>())].contains(&self.value);
        if is_none { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        let value = self.value;
        Ok(self.thread.copying(0, |thread| {
            visitor.visit_newtype_struct(Reader { thread, value, names: &[] }).map_err(|error| error.0)
        })?)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let elements = Elements::of(self.value)?;
        self.sequence(elements, visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
        let elements = Elements::exactly(self.value, length)?;
        self.sequence(elements, visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_tuple(length, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_struct("", &[], visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let entries = Entries::of(self.thread, self.value, names)?;
        visitor.visit_map(Map { thread: self.thread, entries, names, entry: (Raw::FALSE, Raw::FALSE) })
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_enum(Reader { names, ..self })
    }
}

struct Sequence<'a> {
    thread: &'a mut Thread,
    elements: Elements,
}

impl<'de> de::SeqAccess<'de> for Sequence<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let next = (self.elements.len() > 0)
            .then(|| self.elements.convert_next(self.thread, |thread, value| read(thread, value, seed)));
        Ok(next.transpose()?)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.elements.len())
    }
}

struct Map<'a> {
    thread: &'a mut Thread,
    entries: Entries,
    names: &'static [&'static str],
    entry: (Raw, Raw),
}

impl<'de> de::MapAccess<'de> for Map<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(entry) = self.entries.next()? else { return Ok(None) };
        self.entry = entry;
        let (value, names) = (entry.0, self.names);
        Ok(Some(self.thread.copying(PART_BYTES, |thread| {
            seed.deserialize(Reader { thread, value, names }).map_err(|error| error.0)
        })?))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let (key, value) = self.entry;
        Ok(read(self.thread, value, seed).map_err(|error| error.about(self.thread.to_brief_text(key)))?)
    }
}

impl<'de> de::EnumAccess<'de> for Reader<'_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self)> {
        let (tag, parts) = variant(self.value);
        let mut tag = Reader { thread: self.thread, value: tag, names: self.names };
        let name = tag.name("the name of a variant")?;
        // `FastForward` is also `fast-forward`.
        let letters = |name: &str| name.replace(['-', '_'], "").to_lowercase();
        let known = position_of(&name, self.names)
            .or_else(|| self.names.iter().position(|known| letters(known) == letters(&name)));
        let name = known.map_or(&*name, |position| self.names[position]);
        Ok((
            seed.deserialize(IntoDeserializer::<Error>::into_deserializer(name))?,
            Reader { value: parts, names: &[], ..self },
        ))
    }
}

impl<'de> de::VariantAccess<'de> for Reader<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<()> {
        Ok(Elements::exactly(self.value, 0).map(drop)?)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        Ok(Elements::exactly(self.value, 1)?
            .convert_next(self.thread, |thread, value| read(thread, value, seed))?)
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
        de::Deserializer::deserialize_tuple(self, length, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, names: &'static [&'static str], visitor: V) -> Result<V::Value> {
        de::Deserializer::deserialize_struct(self, "", names, visitor)
    }
}
