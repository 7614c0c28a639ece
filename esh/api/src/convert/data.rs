//! The shapes of Scheme data that Rust's compound types are read from. Std's collections, derived conversions and
//! serde all read through these, and so accept the same things.

use esh_runtime::object::{Bytevector, Keyword, ListIter, Pair, Symbol, Text, Values, Vector};
use esh_runtime::primitives::record::RecordType;
use esh_runtime::{Error, ErrorKind, Result, Thread, Value as Raw};

/// Makes a list from its first element on.
#[derive(Default)]
pub(crate) struct ListBuilder {
    first: Option<Pair>,
    last: Option<Pair>,
}

impl ListBuilder {
    pub fn push(&mut self, thread: &mut Thread, element: Raw) {
        let pair = thread.cons(element, Raw::NULL);
        self.last.inspect(|last| last.set_cdr(pair));
        self.last = pair.to();
        self.first = self.first.or(self.last);
    }

    pub fn finish(self) -> Raw {
        self.first.map_or(Raw::NULL, Pair::value)
    }
}

/// The elements of a list, a vector, a bytevector or multiple values.
pub(crate) struct Elements {
    source: Source,
    position: usize,
    length: usize,
}

enum Source {
    List(ListIter),
    Slots(&'static [Raw]),
    Bytes(Bytevector),
}

impl Elements {
    pub fn of(value: Raw) -> Result<Self> {
        let slots = value.to().map(Vector::as_slice).or_else(|| value.to().map(Values::as_slice));
        let (source, length) = match (slots, value.to::<Bytevector>()) {
            (Some(slots), _) => (Source::Slots(slots), slots.len()),
            (_, Some(bytes)) => (Source::Bytes(bytes), bytes.length()),
            _ => (Source::List(value.pairs()), length_of(value, "a list or a vector")?),
        };
        Ok(Self { source, position: 0, length })
    }

    pub fn exactly(value: Raw, count: usize) -> Result<Self> {
        let plural = if count == 1 { "" } else { "s" };
        let elements = Self::of(value).ok().filter(|elements| elements.length == count);
        elements.ok_or_else(|| Error::wrong_type(&format!("{count} value{plural} or element{plural}"), value))
    }

    /// How many are left.
    pub fn len(&self) -> usize {
        self.length - self.position
    }

    /// What `convert` makes of the next, which there must be.
    pub fn convert_next<T>(
        &mut self,
        thread: &mut Thread,
        convert: impl FnOnce(&mut Thread, Raw) -> Result<T>,
    ) -> Result<T> {
        let element = match &mut self.source {
            Source::List(pairs) => pairs.next().map(Pair::car),
            Source::Slots(slots) => slots.get(self.position).copied(),
            Source::Bytes(bytes) => bytes.as_slice().get(self.position).map(|&byte| Raw::fixnum(byte.into())),
        };
        self.position += 1;
        convert(thread, element.ok_or_else(changed)?)
            .map_err(|error| error.about(format_args!("element {}", self.position)))
    }
}

fn length_of(list: Raw, expected: &str) -> Result<usize> {
    let mut pairs = list.pairs();
    let length = pairs.by_ref().count();
    if pairs.rest() == Raw::NULL { Ok(length) } else { Err(Error::wrong_type(expected, list)) }
}

fn changed() -> Error {
    Error::new(ErrorKind::General, "the list was changed while it was being converted")
}

/// The keys and values of an association list, of a list like `(#:key value ...)`, or of anything with fields.
pub(crate) struct Entries {
    pairs: ListIter,
    has_keywords: bool,
    count: usize,
}

impl Entries {
    const EXPECTED: &str = "an association list or a record";

    /// A record knows its fields. Anything else that has some, such as a C struct, is asked for these `names`.
    pub fn of(thread: &mut Thread, value: Raw, names: &[&str]) -> Result<Self> {
        let list = if value == Raw::NULL || value.to::<Pair>().is_some() {
            value
        } else {
            Self::fields(thread, value, names)?
        };
        let has_keywords = list.pairs().next().is_some_and(|first| first.car().to::<Keyword>().is_some());
        match length_of(list, Self::EXPECTED)? {
            length if !has_keywords => Ok(Self { pairs: list.pairs(), has_keywords, count: length }),
            length if length % 2 == 0 => Ok(Self { pairs: list.pairs(), has_keywords, count: length / 2 }),
            _ => Err(Error::wrong_type("a value after each keyword", list)),
        }
    }

    fn fields(thread: &mut Thread, value: Raw, names: &[&str]) -> Result<Raw> {
        let kernel = &thread.runtime().kernel;
        let record_type = kernel.descriptor(value.type_id()).metaobject::<RecordType>();
        let names: Vec<String> = match record_type {
            Some(record_type) => record_type.fields.iter().map(ToString::to_string).collect(),
            None => names.iter().map(ToString::to_string).collect(),
        };
        let mut list = ListBuilder::default();
        for name in names {
            let spellings = [name.clone(), name.replace('-', "_"), name.replace('_', "-")];
            if let Some(member) =
                spellings.iter().find_map(|name| thread.method(value, kernel.member_selector(name)))
            {
                let (content, key) = (member.get(thread, value)?, thread.intern(&name)?.value());
                let entry = thread.cons(key, content);
                list.push(thread, entry);
            }
        }
        Some(list.finish())
            .filter(|&list| list != Raw::NULL || record_type.is_some())
            .ok_or_else(|| Error::wrong_type(Self::EXPECTED, value))
    }

    /// How many are left.
    pub fn len(&self) -> usize {
        self.count
    }

    pub fn next(&mut self) -> Result<Option<(Raw, Raw)>> {
        let Some(count) = self.count.checked_sub(1) else { return Ok(None) };
        self.count = count;
        let mut next = || self.pairs.next().map(Pair::car).ok_or_else(changed);
        let element = next()?;
        if self.has_keywords {
            return Ok(Some((element.expect::<Keyword>()?.value(), next()?)));
        }
        let entry: Pair =
            element.to().ok_or_else(|| Error::wrong_type("a pair of a key and a value", element))?;
        Ok(Some((entry.car(), entry.cdr())))
    }
}

/// The name that `key` is, if it is a symbol, a keyword or a string.
pub(crate) fn name_of(thread: &mut Thread, key: Raw) -> Result<Option<String>> {
    let text = key.to::<Text>().map(|text| text.as_str(thread)).transpose()?;
    let name = text.or(key.to().map(Symbol::name)).or(key.to().map(Keyword::name));
    name.map(|name| thread.copying(name.len(), |_| Ok(name.to_owned()))).transpose()
}

/// Where `name` is among `names`. A hyphen may stand for an underscore, and the other way round.
pub(crate) fn position_of(name: &str, names: &[&str]) -> Option<usize> {
    let is_alike = |known: &&str| known.replace('_', "-") == name.replace('_', "-");
    names.iter().position(|known| *known == name).or_else(|| names.iter().position(is_alike))
}

/// The tag of an enum's variant and the list of what follows it: either `tag` alone, or `(tag part ...)`.
pub(crate) fn variant(value: Raw) -> (Raw, Raw) {
    value.to::<Pair>().map_or((value, Raw::NULL), |pair| (pair.car(), pair.cdr()))
}
