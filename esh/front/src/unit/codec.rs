//! Encodes and decodes parts, with the tables that make them short and relocatable.
//!
//! Bytecode and syntax derive their encodings, and serde has no way to hand tables down to them. So the tables
//! are lent to the thread for the length of one call. Without any, as in the image, each thing stands for itself.
//!
//! A symbol or a shared object is spelled out where it first occurs in a unit, and numbered from then on.

use std::any::Any;
use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{mem, ptr};

use postcard::de_flavors::{Flavor, Slice};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::{Unit, digest};
use crate::bytecode::{GlobalName, Home};
use crate::syntax::Mark;
use crate::{EnvironmentId, Foreign, Source, Span, Symbol};

/// Several times the stack that decoding the deepest legal form takes.
const MAX_STACK_BYTES: usize = 64 << 20;

type Object = Arc<dyn Any + Send + Sync>;

/// What a slot stands for in the interpreter that writes a unit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Environment(EnvironmentId),
    Foreign(u32),
}

/// What it stands for in one that reads it.
pub(super) enum Slot {
    /// A top level, and the marks that its definitions have.
    Environment(EnvironmentId, Vec<Mark>),
    Foreign(Foreign),
}

#[derive(Default)]
pub(super) struct Numbering {
    pub places: Vec<Place>,
    /// The top levels that the unit itself holds.
    pub own: FxHashSet<EnvironmentId>,
    symbols: FxHashMap<Symbol, u32>,
    /// By address. The object is held so that no other gets that.
    objects: FxHashMap<usize, (u32, Object)>,
    /// The sources that have been referred to, whose texts the unit must carry.
    pub sources: Vec<Arc<Source>>,
}

#[derive(Default)]
pub(super) struct Tables {
    /// The unit that is being read.
    pub unit: Option<Unit>,
    pub slots: Vec<Slot>,
    /// The top level that is being loaded into, and a number that sets this load's hidden variables apart.
    pub top_level: Option<(EnvironmentId, u32)>,
    /// The folder that the source was in, and the one that it is in now.
    pub moved: Option<(PathBuf, PathBuf)>,
    symbols: Vec<Symbol>,
    objects: Vec<Object>,
}

// They are empty between uses. Having no destructors, they also serve the exit handlers, which run after those.
thread_local! {
    static WRITING: ManuallyDrop<RefCell<Option<Numbering>>> = const { ManuallyDrop::new(RefCell::new(None)) };
    static READING: ManuallyDrop<RefCell<Option<Tables>>> = const { ManuallyDrop::new(RefCell::new(None)) };
}

impl Numbering {
    /// Appends `value` to `bytes`; `None` if something in it has no stored form.
    pub fn encode(&mut self, value: &impl Serialize, bytes: Vec<u8>) -> Option<Vec<u8>> {
        WRITING.with(|cell| cell.replace(Some(mem::take(self))));
        let bytes = postcard::to_extend(value, bytes);
        *self = WRITING.with(|cell| cell.take())?;
        bytes.ok()
    }

    pub fn slot(&mut self, place: Place) -> u32 {
        let position = self.places.iter().position(|&other| other == place);
        position.unwrap_or_else(|| {
            self.places.push(place);
            self.places.len() - 1
        }) as u32
    }
}

impl Tables {
    /// The value in `bytes`; `None` if they are malformed.
    pub fn decode<T: DeserializeOwned>(&mut self, bytes: &[u8]) -> Option<T> {
        READING.with(|cell| cell.replace(Some(mem::take(self))));
        let input =
            Shallow { bytes: Slice::new(bytes), floor: stack_position().saturating_sub(MAX_STACK_BYTES) };
        let value = T::deserialize(&mut postcard::Deserializer::from_flavor(input));
        *self = READING.with(|cell| cell.take())?;
        value.ok()
    }

    /// Where `path` is, now that the source may have moved.
    pub fn relocated(&self, path: &Path) -> PathBuf {
        let moved = self.moved.as_ref().and_then(|(from, to)| Some(to.join(path.strip_prefix(from).ok()?)));
        moved.unwrap_or_else(|| path.to_owned())
    }
}

/// Input that ends when the decoder has recursed too deeply.
struct Shallow<'de> {
    bytes: Slice<'de>,
    floor: usize,
}

#[inline(always)]
fn stack_position() -> usize {
    let local = 0u8;
    ptr::from_ref(&local).addr()
}

impl<'de> Flavor<'de> for Shallow<'de> {
    type Remainder = &'de [u8];
    type Source = &'de [u8];

    #[inline]
    fn pop(&mut self) -> postcard::Result<u8> {
        if stack_position() < self.floor {
            Err(postcard::Error::DeserializeBadEncoding)
        } else {
            self.bytes.pop()
        }
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        self.bytes.size_hint()
    }

    #[inline]
    fn try_take_n(&mut self, count: usize) -> postcard::Result<&'de [u8]> {
        self.bytes.try_take_n(count)
    }

    fn finalize(self) -> postcard::Result<Self::Remainder> {
        self.bytes.finalize()
    }
}

pub(super) fn writing<T>(ask: impl FnOnce(&mut Numbering) -> T) -> Option<T> {
    WRITING.with(|numbering| numbering.borrow_mut().as_mut().map(ask))
}

pub(super) fn reading<T>(ask: impl FnOnce(&mut Tables) -> T) -> Option<T> {
    READING.with(|tables| tables.borrow_mut().as_mut().map(ask))
}

pub(crate) fn sound<T, E: de::Error>(value: Option<T>) -> Result<T, E> {
    value.ok_or_else(|| E::custom("malformed"))
}

pub(crate) fn unstorable<E: ser::Error>() -> E {
    E::custom("unstorable")
}

#[derive(Serialize, Deserialize)]
enum Shared<T> {
    Known(u32),
    New(T),
}

/// Encodes an object whose identity matters, by what `describe` says of it the first time.
pub(crate) fn write_shared<T: Any + Send + Sync, Stored: Serialize, S: Serializer>(
    object: &Arc<T>,
    describe: impl FnOnce() -> Stored,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let address = Arc::as_ptr(object).addr();
    let known = writing(|numbering| numbering.objects.get(&address).map(|&(number, _)| number));
    if let Some(number) = known.ok_or_else(unstorable)? {
        return Shared::<Stored>::Known(number).serialize(serializer);
    }
    let written = Shared::New(describe()).serialize(serializer);
    writing(|numbering| numbering.objects.insert(address, (numbering.objects.len() as u32, object.clone())));
    written
}

/// Decodes what [`write_shared`] wrote.
pub(crate) fn read_shared<'de, T: Any + Send + Sync, Stored: Deserialize<'de>, D: Deserializer<'de>>(
    build: impl FnOnce(Stored) -> Option<Arc<T>>,
    deserializer: D,
) -> Result<Arc<T>, D::Error> {
    sound(match Shared::deserialize(deserializer)? {
        Shared::Known(number) => {
            reading(|tables| tables.objects.get(number as usize)?.clone().downcast().ok()).flatten()
        }
        Shared::New(stored) => {
            build(stored).inspect(|object| _ = reading(|tables| tables.objects.push(object.clone())))
        }
    })
}

impl Serialize for Symbol {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let known = writing(|Numbering { symbols, .. }| {
            let known = symbols.get(self).copied();
            known.or_else(|| symbols.insert(self.clone(), symbols.len() as u32))
        });
        known.flatten().map_or(Shared::New(self.as_str()), Shared::Known).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Symbol {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Shared::<&str>::deserialize(deserializer)? {
            Shared::Known(number) => {
                sound(reading(|tables| tables.symbols.get(number as usize).cloned()).flatten())
            }
            Shared::New(text) => {
                let symbol = Self::from(text);
                reading(|tables| tables.symbols.push(symbol.clone()));
                Ok(symbol)
            }
        }
    }
}

impl Serialize for EnvironmentId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        writing(|numbering| numbering.slot(Place::Environment(*self))).unwrap_or(self.0).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for EnvironmentId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let slot = u32::deserialize(deserializer)?;
        let found = reading(|tables| match tables.slots.get(slot as usize)? {
            Slot::Environment(id, _) => Some(*id),
            Slot::Foreign(_) => None,
        });
        sound(found.unwrap_or(Some(Self(slot))))
    }
}

impl Serialize for Foreign {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        writing(|numbering| numbering.slot(Place::Foreign(self.id)))
            .ok_or_else(unstorable)?
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Foreign {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let slot = u32::deserialize(deserializer)?;
        let found = reading(|tables| match tables.slots.get(slot as usize)? {
            Slot::Foreign(foreign) => Some(foreign.clone()),
            Slot::Environment(..) => None,
        });
        sound(found.flatten())
    }
}

/// A [`Home`], where a header is a `Module`.
#[derive(Serialize, Deserialize)]
enum StoredHome<Module> {
    Primitive,
    Accessor,
    BuiltIn,
    Environment(EnvironmentId),
    Foreign(Module),
}

impl Serialize for GlobalName {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let home = match self.home {
            Home::Primitive => StoredHome::Primitive,
            Home::Accessor => StoredHome::Accessor,
            Home::BuiltIn => StoredHome::BuiltIn,
            Home::Environment(number) => StoredHome::Environment(EnvironmentId(number)),
            Home::Foreign(id) => StoredHome::Foreign(
                writing(|numbering| numbering.slot(Place::Foreign(id))).ok_or_else(unstorable)?,
            ),
        };
        (home, &self.name).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for GlobalName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (home, mut name) = <(StoredHome<Foreign>, Symbol)>::deserialize(deserializer)?;
        let home = match home {
            StoredHome::Primitive => Home::Primitive,
            StoredHome::Accessor => Home::Accessor,
            StoredHome::BuiltIn => Home::BuiltIn,
            StoredHome::Foreign(foreign) => Home::Foreign(foreign.id),
            StoredHome::Environment(id) => {
                // The top level may have hidden variables of its own, or from another load.
                if let Some(Some((top_level, load))) = reading(|tables| tables.top_level)
                    && id == top_level
                    && name.as_str().contains(" #")
                {
                    name = format!("{name}.{load}").into();
                }
                Home::Environment(id.0)
            }
        };
        Ok(Self { home, name })
    }
}

/// A source, whose text is among the attachments of the unit.
#[derive(Clone, Debug)]
pub(crate) struct SharedSource(pub Arc<Source>);

impl Serialize for SharedSource {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let describe = || {
            writing(|numbering| numbering.sources.push(self.0.clone()));
            (self.0.name(), self.0.path(), digest(self.0.text()))
        };
        write_shared(&self.0, describe, serializer)
    }
}

impl<'de> Deserialize<'de> for SharedSource {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let build = |(name, path, digest): (&str, Option<&Path>, u64)| {
            let text = reading(|tables| tables.unit.as_ref()?.attached_text(digest))??;
            let moved = reading(|tables| path.map(|path| tables.relocated(path)))?;
            let name = moved.as_ref().map_or(name.to_owned(), |path| path.display().to_string());
            Some(Source::verbatim(name, moved, text))
        };
        read_shared(build, deserializer).map(Self)
    }
}

impl Serialize for Span {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (SharedSource(self.source.clone()), self.start, self.end - self.start).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (SharedSource(source), start, length) = <(_, u32, u32)>::deserialize(deserializer)?;
        sound(Self::checked(source, start, length))
    }
}

/// For a field that a unit stores, and that the image leaves at its default.
pub(crate) mod only_in_units {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<T: Serialize + Default, S: Serializer>(
        value: &T,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        super::writing(|_| value).unwrap_or(&T::default()).serialize(serializer)
    }

    pub fn deserialize<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<T, D::Error> {
        T::deserialize(deserializer)
    }
}
