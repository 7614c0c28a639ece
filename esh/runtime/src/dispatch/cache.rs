//! The cache of a generic function: a hash table on the type of the first argument, which [machine
//! code](super::x86_64) searches without leaving the caller's registers.
//!
//! It is a vector of a mask, a count of lines, and a chain of lines for each value of the mask. A line never
//! changes, and is published by one store, so readers need no lock.

use esh_macros::primitive;

use super::Generic;
use crate::engine::REGISTER_ARGUMENTS;
use crate::object::{Vector, slots, view};
use crate::{Result, Thread, TypeId, Value};

/// The element of the table that holds the number of chains less one.
pub(super) const MASK: usize = 0;
const LINES: usize = 1;
/// The element that holds the first chain.
pub(super) const CHAINS: usize = 2;

const LEAST_CHAINS: usize = 4;
/// A larger mask would reach past the type word.
const MOST_CHAINS: usize = 1 << 14;
/// A table is doubled when it has this many lines for each chain, and at its largest is emptied.
const LINES_PER_CHAIN: usize = 2;

view!(
    /// What to call for one number of arguments with one list of types.
    Line, MARKER, "a line of a cache"
);
slots!(Line {
    // The bare number of arguments, or one that no call has if type words cannot tell whether the line applies.
    0 QUICK_COUNT: quick_count;
    // For each argument in a register, 16 bits that select those which tell its type, and what those must be.
    1 MASKS: masks;
    2 WORDS: words;
    3 PROCEDURE: procedure;
    4 NEXT: next;
    5 COUNT: count;
    // A vector of the types of as many arguments as the methods look at.
    6 TYPES: types;
    7 HAS_METHOD: has_method;
});

impl Line {
    fn type_values<'a>(self) -> &'a [Value] {
        self.types().to().map_or(&[], Vector::as_slice)
    }
}

/// A call that native code may count on, for as long as the generic function has this stamp.
pub struct Guess {
    /// What [`Generic::stamp`] was.
    pub stamp: Value,
    /// The types that the first arguments must have. Each fits a type word.
    pub types: Vec<TypeId>,
    /// What to call.
    pub procedure: Value,
}

/// The mask that selects the bits which tell that a value is of this type, and those bits.
fn signature(id: TypeId) -> (u64, u64) {
    match id {
        TypeId::FIXNUM => (Value::TAG_MASK, 0),
        TypeId::FLONUM => (1, 1),
        _ => (u16::MAX.into(), id.word().into()),
    }
}

impl Generic {
    fn table(self) -> Vector {
        self.cache().to().expect("a generic function is made with its cache")
    }

    /// The element that holds the chain for these arguments. Those with no type word share the first.
    fn chain(table: Vector, arguments: &[Value]) -> usize {
        let id = arguments
            .first()
            .map(|first| first.type_id())
            .filter(|id| !matches!(*id, TypeId::FIXNUM | TypeId::FLONUM));
        CHAINS + (id.map_or(0, |id| id.0 as usize) & (table.as_slice().len() - CHAINS - 1))
    }

    fn lines_from(first: Value) -> impl Iterator<Item = Line> {
        std::iter::successors(first.to(), |line: &Line| line.next().to())
    }

    /// The line for these arguments.
    #[inline]
    pub(super) fn line(self, arguments: &[Value]) -> Option<Line> {
        let table = self.table();
        Self::lines_from(table.as_slice()[Self::chain(table, arguments)]).find(|line| {
            line.count() == Value::fixnum(arguments.len() as i64)
                && line
                    .type_values()
                    .iter()
                    .zip(arguments)
                    .all(|(&ty, argument)| ty == argument.type_id().value())
        })
    }

    /// The only way that calls with `count` arguments have gone, or those of them with one of type `seen`.
    pub fn guess(self, count: usize, seen: Option<TypeId>) -> Option<Guess> {
        let stamp = self.stamp();
        let mut lines = self.table().as_slice()[CHAINS..]
            .iter()
            .flat_map(|&first| Self::lines_from(first))
            .filter(|line| {
                let first_made =
                    line.type_values().iter().find(|&&ty| TypeId::from_value_unchecked(ty) > TypeId::WIDE);
                line.quick_count().bits() == count as u64 && first_made.copied() == seen.map(TypeId::value)
            });
        let line = lines.next().filter(|_| lines.next().is_none())?;
        let types = line.type_values().iter().map(|&ty| TypeId::from_value_unchecked(ty)).collect();
        Some(Guess { stamp, types, procedure: line.procedure() })
    }

    pub(super) fn clear_cache(self, thread: &mut Thread) -> Result<()> {
        self.replace_cache(thread, LEAST_CHAINS)
    }

    fn replace_cache(self, thread: &mut Thread, chains: usize) -> Result<()> {
        let table = thread.make_vector(CHAINS + chains, Value::FALSE)?;
        table.set(MASK, Value::fixnum(chains as i64 - 1));
        table.set(LINES, Value::fixnum(0));
        self.set_cache(table.value());
        Ok(())
    }
}

/// Has calls like the one with `arguments` go to `procedure`, unless the methods have changed since `stamp`.
#[primitive("%remember!")]
fn remember(
    thread: &mut Thread,
    generic: Generic,
    stamp: Value,
    arguments: Value,
    procedure: Value,
    has_method: bool,
) -> Result<()> {
    let arguments = arguments.elements()?;
    let _turn = thread.runtime().extensions.changing.lock();
    if generic.stamp() != stamp || generic.line(&arguments).is_some() {
        return Ok(());
    }
    let held = |table: Vector| table.as_slice()[LINES].to::<usize>().unwrap_or_default();
    let chains = generic.table().as_slice().len() - CHAINS;
    if held(generic.table()) >= LINES_PER_CHAIN * chains {
        generic.replace_cache(thread, MOST_CHAINS.min(2 * chains))?;
    }

    // The first argument always counts, since a metaobject may have had a say.
    let specialized =
        generic.each_method().filter_map(|method| method.types().rposition(|ty| ty != TypeId::TOP));
    let types = Vec::from_iter(
        arguments.iter().take(specialized.max().unwrap_or(0) + 1).map(|argument| argument.type_id()),
    );
    let is_quick = types.len() <= REGISTER_ARGUMENTS && types.iter().all(|id| id.fits_word());
    let (masks, words) = types
        .iter()
        .rev()
        .map(|&id| signature(id))
        .fold((0, 0), |(masks, words), (mask, word)| (masks << 16 | mask, words << 16 | word));
    let [quick_count, masks, words] =
        [if is_quick { arguments.len() as u64 } else { u64::MAX }, masks, words].map(Value::from_bits);
    let types = thread.vector(&Vec::from_iter(types.into_iter().map(TypeId::value)))?.value();

    let table = generic.table();
    let chain = Generic::chain(table, &arguments);
    let (next, count) = (table.as_slice()[chain], Value::fixnum(arguments.len() as i64));
    table.set(
        chain,
        thread.object(
            TypeId::MARKER,
            [quick_count, masks, words, procedure, next, count, types, Value::boolean(has_method)],
        ),
    );
    table.set(LINES, Value::fixnum(held(table) as i64 + 1));
    Ok(())
}
