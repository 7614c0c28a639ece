//! The stored forms of syntax, marks and macros.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::codec::{Slot, read_shared, reading, sound, unstorable, write_shared, writing};
use crate::bytecode::{GlobalName, Procedure};
use crate::expand::{CompiledPattern, CompiledTemplate, Macro, Transformer};
use crate::syntax::{Mark, Shape, Site};
use crate::{EnvironmentId, MAX_NESTING, Opaque, Syntax};

/// A form is stored without its place, since what a macro makes has the place of the macro's use.
impl Serialize for Syntax {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.shape(), self.label()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Syntax {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (shape, label) = <(Shape, Option<u32>)>::deserialize(deserializer)?;
        let form = match shape {
            Shape::Dotted(items, tail) => Self::dotted(items, tail, None),
            Shape::Atom(datum) => Self::from_datum(&datum),
            shape => Self::new(shape, None),
        };
        sound(Some(label.into_iter().fold(form, Self::labelled)).filter(|form| form.height() <= MAX_NESTING))
    }
}

#[derive(Serialize, Deserialize)]
enum StoredMark {
    New(Site, Option<Mark>),
    Twin(Mark, Site, Option<Mark>),
    /// A mark that definitions of another file have, so that only that very mark can reach them.
    OfDefinitions(EnvironmentId, usize),
}

impl Serialize for Mark {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let describe = || match self.0.defined.get() {
            Some(&(id, position)) if writing(|numbering| numbering.own.contains(&id)) == Some(false) => {
                StoredMark::OfDefinitions(id, position)
            }
            _ if let Some(first) = &self.0.twin => StoredMark::Twin(first.clone(), self.site(), self.inner()),
            _ => StoredMark::New(self.site(), self.inner()),
        };
        write_shared(&self.0, describe, serializer)
    }
}

impl<'de> Deserialize<'de> for Mark {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let build = |stored| match stored {
            StoredMark::New(site, inner) => Some(Self::new(site, inner).0),
            StoredMark::Twin(first, site, inner) => Some(first.twin(site, inner).0),
            StoredMark::OfDefinitions(wanted, position) => reading(|tables| {
                tables.slots.iter().find_map(|slot| match slot {
                    Slot::Environment(id, marks) if *id == wanted => Some(marks.get(position)?.0.clone()),
                    _ => None,
                })
            })?,
        };
        read_shared(build, deserializer).map(Self)
    }
}

/// A macro of a top level, which is the same object under all its names.
pub(super) struct SharedMacro(pub Arc<Macro>);

impl Serialize for SharedMacro {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write_shared(&self.0, || (&self.0.specification, self.0.site), serializer)
    }
}

impl<'de> Deserialize<'de> for SharedMacro {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let build = |(specification, site)| Macro::new(specification, site, &|_| false).ok().map(Arc::new);
        read_shared(build, deserializer).map(Self)
    }
}

/// The same for a macro that is a procedure. Its code runs when the macro is first used.
pub(super) struct SharedTransformer(pub Arc<Transformer>);

impl Serialize for SharedTransformer {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write_shared(
            &self.0,
            || (&self.0.code, self.0.environment, self.0.is_variable, self.0.digest),
            serializer,
        )
    }
}

impl<'de> Deserialize<'de> for SharedTransformer {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let build = |(code, environment, is_variable, digest): (Arc<Procedure>, _, _, _)| {
            code.verify_top_level().ok()?;
            Some(Arc::new(Transformer {
                code,
                environment,
                is_variable,
                digest,
                procedure: Default::default(),
            }))
        };
        read_shared(build, deserializer).map(Self)
    }
}

/// The opaque constants that the expander itself puts into code. Any other is a value of one interpreter.
#[derive(Serialize, Deserialize)]
enum StoredOpaque<'a> {
    Pattern(Cow<'a, CompiledPattern>),
    Template(Cow<'a, CompiledTemplate>),
    Global(GlobalName),
}

impl Serialize for Opaque {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored = (self.get().map(Cow::Borrowed).map(StoredOpaque::Pattern))
            .or_else(|| self.get().map(Cow::Borrowed).map(StoredOpaque::Template))
            .or_else(|| self.get().cloned().map(StoredOpaque::Global));
        stored.ok_or_else(unstorable)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Opaque {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(match StoredOpaque::deserialize(deserializer)? {
            StoredOpaque::Pattern(pattern) => Self::new(pattern.into_owned()),
            StoredOpaque::Template(template) => Self::new(template.into_owned()),
            StoredOpaque::Global(global) => Self::new(global),
        })
    }
}
