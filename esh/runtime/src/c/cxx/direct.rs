//! The calls that native code can make without the runtime: those whose choice of overload is known, and whose
//! arguments and result need no more than C's.

use esh_glue::Scalar;
use esh_glue::cxx::Trait;

use super::callee::Callee;
use super::choice::{Choice, Key, Pass};
use super::member::Method;
use crate::TypeId;
use crate::c::{CFunction, Kind, Type};
use crate::object::Owned;

/// A thunk, and what to do around its call.
pub struct Direct {
    /// What each argument must be.
    pub keys: Vec<Key>,
    /// How each gets to the thunk. Any that are missing at the start are not passed.
    pub passes: Vec<Pass>,
    /// The thunk.
    pub function: Owned<CFunction>,
    /// What becomes of its result.
    pub outcome: Outcome,
}

/// What a thunk's result needs.
#[derive(Clone, Copy)]
pub enum Outcome {
    /// Nothing.
    Plain,
    /// It points to this type, and gets the owner of the receiver if that has one.
    Borrowed(Type),
    /// It is the address of the value, which is a number of this type.
    Loaded(Type),
    /// It is made in a fresh object of this type, whose address and a null pointer are the last arguments.
    Made(Type),
}

impl Callee {
    /// The direct call for the latest list of `count` argument types that it has seen and that passes a test.
    pub fn direct(&self, count: usize, passes: impl Fn(&[Key]) -> bool) -> Option<Direct> {
        let seen = self.choices.iter().filter(|(_, (keys, _))| keys.len() == count && passes(keys));
        let (_, (keys, choice)) = seen.last()?;
        let choice = choice.as_ref().filter(|choice| !choice.passes.contains(&Pass::Converted))?;
        let function = choice.overload.loaded(choice.passes.len())?;
        // Both booleans suit a `bool` best, and otherwise they are not alike.
        let slots = std::iter::repeat_n(None, choice.skipped)
            .chain(choice.overload.prototype.parameters.iter().map(Some));
        let keys = keys.iter().zip(slots).map(|(&key, slot)| match key.type_id() {
            TypeId::BOOLEAN if slot.is_some_and(|slot| slot.ty.kind == Kind::Scalar(Scalar::Bool)) => {
                Some(Key::Of(TypeId::BOOLEAN))
            }
            _ => (key != Key::Of(TypeId::BOOLEAN)).then_some(key),
        });
        Some(Direct {
            keys: keys.collect::<Option<_>>()?,
            passes: choice.passes.to_vec(),
            function,
            outcome: choice.outcome()?,
        })
    }
}

impl Choice {
    fn outcome(&self) -> Option<Outcome> {
        let (slot, has_receiver) = (self.overload.prototype.result, self.overload.description.has_receiver);
        // The runtime looks for the owner among the other arguments too.
        let may_borrow_argument = self
            .passes
            .iter()
            .skip(has_receiver.into())
            .any(|pass| !matches!(pass, Pass::Plain | Pass::Number));
        let is_simple =
            |ty: Type| ty.class().is_none_or(|class| class.is(Trait::Trivial) && !class.is(Trait::Borrows));
        match (slot.target(), slot.ty.kind) {
            (None, _) => Some(Outcome::Plain),
            _ if slot.is_object() => {
                (is_simple(slot.ty) && slot.ty.alignment() <= 16).then_some(Outcome::Made(slot.ty))
            }
            (_, Kind::Scalar(_)) => Some(Outcome::Loaded(slot.ty)),
            _ if may_borrow_argument => None,
            (_, kind)
                if slot.is_reference()
                    && (!matches!(kind, Kind::Record(_))
                        || slot.ty.class().is_some_and(|class| class.is_text() || class.is_bit())) =>
            {
                None
            }
            (Some(pointee), _) => {
                Some(if has_receiver { Outcome::Borrowed(pointee) } else { Outcome::Plain })
            }
        }
    }
}

impl Method {
    /// Its functions, once it has been called.
    pub fn known_callee(&self) -> Option<&'static Callee> {
        self.callee.get().copied()
    }
}
