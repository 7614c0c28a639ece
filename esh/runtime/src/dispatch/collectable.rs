//! Record types and classes that are collected, for programs that make them without end.
//!
//! A type word is no reference, so a type that has one must last. A program's first types get those. Later ones are
//! wide, and each has a *token* in the heap. The type as a value points to its token, and every wide object holds that
//! value, so the token dies when the type is out of reach, and takes the type with it.

use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{Kernel, Metaobject, TypeIndex};
use crate::object::{Owned, Resident};
use crate::{Thread, TypeId, Value};

/// How many of a program's types last. The other type words are left for C's types and the host's.
const MAX_LASTING: usize = 8192;
/// How many of one name do. More can only come from a definition that runs again and again.
const MAX_LASTING_OF_A_NAME: usize = 2048;
/// About what a type takes outside the heap.
const BYTES_EACH: usize = 512;

/// The address of each token in the process. A type must find its own with no runtime at hand.
static TOKENS: boxcar::Vec<AtomicUsize> = boxcar::Vec::new();
/// The positions there that are not in use.
static VACANT: Mutex<Vec<usize>> = Mutex::new(Vec::new());

/// Counts a program's lasting types.
#[derive(Default)]
pub(super) struct Census {
    all: usize,
    by_name: FxHashMap<Box<str>, usize>,
}

impl Census {
    fn admit(&mut self, name: &str) -> bool {
        let is_admitted = self.all < MAX_LASTING && self.by_name.get(name) < Some(&MAX_LASTING_OF_A_NAME);
        if is_admitted {
            self.all += 1;
            *self.by_name.entry(name.into()).or_default() += 1;
        }
        is_admitted
    }
}

struct Token {
    id: TypeId,
    kernel: &'static Kernel,
    _kept: Value,
}

impl Resident for Token {
    const TYPE: TypeId = TypeId::TYPE_TOKEN;
    const EXPECTED: &str = "the token of a type";
}

impl Drop for Token {
    fn drop(&mut self) {
        // SAFETY: no value of the type is left, nor the type as a value, and only those lead to its descriptor.
        unsafe { self.kernel.remove_type(self.id.into()) };
        VACANT.lock().push(position(self.id));
    }
}

fn position(id: TypeId) -> usize {
    (id.0 - TypeIndex::FIRST_REMOVABLE.0) as usize
}

#[cold]
pub(super) fn token_of(id: TypeId) -> usize {
    TOKENS[position(id)].load(Ordering::Acquire)
}

#[cold]
pub(super) fn type_of_token(address: usize) -> TypeId {
    Value::typed(Token::TYPE, address).to::<Owned<Token>>().map_or(TypeId::TOP, |token| token.id)
}

impl Thread {
    /// Makes a type for a program, which keeps `kept` alive. By the next safe point it must be held as a value.
    pub(crate) fn make_program_type(
        &mut self,
        name: &str,
        ancestors: &[TypeIndex],
        metaobject: Box<dyn Metaobject>,
        kept: Value,
    ) -> TypeId {
        let kernel = &self.runtime().kernel;
        if kernel.1.lock().admit(name) {
            self.runtime().pin(kept);
            return kernel.make_type_with_ancestors(name, ancestors, Some(metaobject)).into();
        }
        let position = VACANT.lock().pop().unwrap_or_else(|| TOKENS.push(AtomicUsize::new(0)));
        let id = TypeId::from(TypeIndex(TypeIndex::FIRST_REMOVABLE.0 + position as u32));
        kernel.insert_type(id.into(), name, ancestors, Some(metaobject));
        TOKENS[position]
            .store(self.own(Token { id, kernel, _kept: kept }).value().payload(), Ordering::Release);
        self.note_external(BYTES_EACH);
        id
    }
}
