//! How well a value suits a parameter, by C++'s ranks of conversion. What Scheme allows beyond C++ ranks below all
//! of C++'s standard conversions, and what would lose part of a value does not suit at all.

use esh_glue::Scalar;
use esh_glue::cxx::{Mode, Role, Trait};

use super::class::{Class, Route};
use super::overload::Slot;
use super::primitives::Moved;
use crate::c::call::ByValue;
use crate::c::convert::sequence;
use crate::c::wide::Encoding;
use crate::c::{Destination, Kind, Type};
use crate::object::Pair;
use crate::{Thread, TypeId, Value};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tier {
    Exact,
    Promotion,
    Conversion,
    /// One that only Scheme has, such as from an integer to an enumeration.
    Loose,
    /// By a constructor.
    User,
}

use Tier::*;

/// The lesser is the better: by its tier, then by the distance to a base or among the types for a string, and then
/// by how it binds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank(pub Tier, pub usize, pub u8);

impl From<Tier> for Rank {
    fn from(tier: Tier) -> Self {
        Self(tier, 0, 0)
    }
}

/// What a value is to C++.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Argument {
    Number(Type),
    /// A `bool`, or else NULL.
    False,
    Text,
    Bytes,
    /// A pointer, which also stands for what it points to.
    Pointer {
        pointee: Type,
        is_moved: bool,
    },
    /// A list, a pair or a vector.
    Sequence,
    Procedure,
    Out,
    Other,
}

impl Argument {
    pub fn of(thread: &Thread, value: Value) -> Self {
        let number = |scalar| Self::Number(thread.runtime().c_types.plain(Kind::Scalar(scalar)));
        let pointee = |value| thread.unpack(value).map(|pointer| pointer.pointee);
        match value.type_id() {
            TypeId::FIXNUM if value.to::<i64>().is_some_and(|integer| i32::try_from(integer).is_ok()) => {
                number(Scalar::Int)
            }
            TypeId::FIXNUM | TypeId::BIGNUM => {
                number(if value.to::<i64>().is_some() { Scalar::Long } else { Scalar::UnsignedLong })
            }
            TypeId::FLONUM | TypeId::RATIO => number(Scalar::Double),
            TypeId::COMPLEX => number(Scalar::ComplexDouble),
            TypeId::CHAR => number(Scalar::Char),
            TypeId::BOOLEAN if value.is_true() => number(Scalar::Bool),
            TypeId::BOOLEAN => Self::False,
            TypeId::STRING => Self::Text,
            TypeId::BYTEVECTOR => Self::Bytes,
            TypeId::NULL | TypeId::PAIR | TypeId::VECTOR => Self::Sequence,
            TypeId::OUT => Self::Out,
            _ if let Some(ty) = value.to::<ByValue>().and_then(|marked| pointee(marked.pointer())) => {
                match ty.kind {
                    Kind::Scalar(_) => Self::Number(thread.runtime().c_types.unqualified(ty)),
                    _ => Self::Other,
                }
            }
            _ if let Some(pointee) = pointee(Moved::strip(value)) => {
                Self::Pointer { pointee, is_moved: value.is(TypeId::CXX_MOVED) }
            }
            _ if thread.is_procedure(value) => Self::Procedure,
            _ => Self::Other,
        }
    }

    pub fn class(self) -> Option<&'static Class> {
        if let Self::Pointer { pointee, .. } = self { pointee.class() } else { None }
    }
}

/// The rank of `value` for `slot`. With `converts`, a constructor may help.
pub(super) fn rank(thread: &Thread, value: Value, slot: Slot, converts: bool) -> Option<Rank> {
    let argument = Argument::of(thread, value);
    match (argument, slot.target()) {
        _ if slot.mode == Mode::Null => (argument == Argument::False).then_some(Promotion.into()),
        (Argument::Out, Some(target)) => {
            (!target.is_const && !slot.takes_temporary()).then_some(Exact.into())
        }
        (Argument::Pointer { pointee, is_moved }, Some(_))
            if let Some(rank) = of_pointer(pointee, is_moved, slot) =>
        {
            Some(rank)
        }
        (_, Some(target)) if slot.is_reference() || slot.is_object() => {
            let class = target.class();
            let temporary =
                || of_temporary(thread, value, class.filter(|_| slot.takes_temporary())?, converts);
            let Rank(tier, distance, _) =
                temporary().or_else(|| converts.then(|| of_wrapped(argument, slot)).flatten())?;
            Some(Rank(tier, distance, u8::from(slot.mode != Mode::RvalueReference)))
        }
        (_, Some(pointee)) => as_pointer(thread, value, argument, Destination { ty: slot.ty, pointee }),
        (Argument::Number(ty), None) => of_number(ty, slot.ty),
        (Argument::False, None) => {
            of_number(thread.runtime().c_types.plain(Kind::Scalar(Scalar::Bool)), slot.ty)
        }
        _ => None,
    }
}

fn of_number(from: Type, to: Type) -> Option<Rank> {
    let (Kind::Scalar(source), Kind::Scalar(target)) = (from.kind, to.kind) else { return None };
    let is_promoted = match target {
        Scalar::Int => {
            source.is_integer() && (source.size() < 4 || from.enumeration().is_some() && source.size() == 4)
        }
        Scalar::Double => source == Scalar::Float,
        _ => false,
    };
    let tier = match (from.enumeration(), to.enumeration()) {
        (own, wanted) if own == wanted && source == target => Exact,
        (Some(_), Some(_)) => return None,
        // An enumeration of another size than `int` has said what it is based on, and is promoted to that first.
        (Some(_), None) if source == target && source.size() != 4 => return Some(Promotion.into()),
        (Some(_), None) if is_promoted => return Some(Rank(Promotion, 1, 0)),
        (None, Some(_)) => source.is_integer().then_some(Loose)?,
        _ if source == Scalar::Bool => to.is_named_boolean().then_some(Promotion)?,
        _ if target == Scalar::Bool
            || target.is_integer() && !source.is_integer()
            || source.is_complex() && !target.is_complex() =>
        {
            return None;
        }
        _ if is_promoted => Promotion,
        _ => Conversion,
    };
    Some(tier.into())
}

/// For a pointer that is passed as it is, or as its base. A reference comes before a pointer.
fn of_pointer(pointee: Type, is_moved: bool, slot: Slot) -> Option<Rank> {
    let (target, is_pointer) = (slot.target()?, !slot.is_reference() && !slot.is_object());
    if pointee.is_const && !target.is_const && !slot.is_object() && matches!(pointee.kind, Kind::Record(_)) {
        return None;
    }
    let (tier, distance) = match (Route::between(pointee, target), pointee.kind, target.kind) {
        (Some(route), ..) => (if route.length() == 0 { Exact } else { Conversion }, route.length()),
        (_, from, to) if target.is_compatible(&pointee) => {
            (if from == to || !target.is_byte() { Exact } else { Loose }, 0)
        }
        (_, _, Kind::Array(element, _)) if element.is_compatible(&pointee) => (Exact, 0),
        (_, _, Kind::Void) if is_pointer => (Conversion, usize::MAX),
        _ if is_pointer
            && !pointee.is_class()
            && (Destination { ty: slot.ty, pointee: target }).accepts(pointee) =>
        {
            (Loose, 0)
        }
        _ => return None,
    };
    let changes_const = u8::from(target.is_const != pointee.is_const);
    Some(match (slot.mode, is_moved) {
        (Mode::RvalueReference, true) => Rank(tier, distance, 0),
        // Scheme cannot tell a temporary from a variable.
        (Mode::RvalueReference, false) => Rank(Loose, distance, 0),
        (_, true) if !slot.takes_temporary() => return None,
        _ if is_pointer => Rank(tier, distance, 2 + changes_const),
        _ => Rank(tier, distance, if slot.is_object() { 1 } else { changes_const }),
    })
}

/// For what C converts to a pointer.
fn as_pointer(thread: &Thread, value: Value, argument: Argument, destination: Destination) -> Option<Rank> {
    let pointee = destination.pointee;
    match argument {
        Argument::False => Some(Conversion.into()),
        Argument::Text if pointee.kind == Kind::Scalar(Scalar::Char) => {
            Some(Rank(if pointee.is_const { Exact } else { Conversion }, 2, 0))
        }
        Argument::Text => {
            (destination.takes_bytes() || Encoding::of(pointee).is_some()).then_some(Loose.into())
        }
        Argument::Bytes => destination.takes_bytes().then_some(Rank(Conversion, 0, pointee.is_const.into())),
        Argument::Procedure => matches!(pointee.kind, Kind::Function(_)).then_some(Promotion.into()),
        Argument::Sequence if pointee.size().is_some() && pointee.is_trivial() => {
            of_elements(value, |first| rank(thread, first, Slot::value(pointee), false))
                .map(|Rank(tier, ..)| Rank(Loose, tier as usize, 0))
        }
        _ => None,
    }
}

/// A list or a vector ranks as its first element does.
fn of_elements(value: Value, rank: impl FnOnce(Value) -> Option<Rank>) -> Option<Rank> {
    sequence(value)?.first().map_or(Some(Exact.into()), |&first| rank(first))
}

/// For a smart pointer that is passed as what it points to.
pub(super) fn of_wrapped(argument: Argument, slot: Slot) -> Option<Rank> {
    let (Role::Unique(inner) | Role::Shared(inner)) = argument.class()?.role else { return None };
    of_pointer(inner, false, slot).map(|Rank(_, distance, _)| Rank(User, distance, 0))
}

fn of_temporary(thread: &Thread, value: Value, class: &Class, converts: bool) -> Option<Rank> {
    of_role(thread, value, class, converts).or_else(|| {
        let converters = (converts && class.role == Role::None).then(|| class.converters().ok())??;
        converters.suits(thread, &[value]).then_some(User.into())
    })
}

/// For a value that one of the standard library's classes stands for.
pub(super) fn of_role(thread: &Thread, value: Value, class: &Class, converts: bool) -> Option<Rank> {
    let element = |value: Value, ty: Type| rank(thread, value, Slot::value(ty), converts);
    let pair = |value: Value, first: Type, second: Type| {
        let pair = value.to::<Pair>()?;
        Some(element(pair.car(), first)?.max(element(pair.cdr(), second)?))
    };
    let as_text = |pointee: Type| {
        pointee.kind == Kind::Scalar(Scalar::Char) || pointee.class().is_some_and(Class::is_text)
    };
    match (&class.role, Argument::of(thread, value)) {
        (&Role::Text { is_view, .. }, Argument::Text | Argument::Bytes) => {
            Some(Rank(Exact, is_view.into(), 0))
        }
        (&Role::Text { is_view, .. }, Argument::Pointer { pointee, .. }) if as_text(pointee) => {
            Some(Rank(User, is_view.into(), 0))
        }
        (&Role::Collection(ty), Argument::Sequence) => of_elements(value, |first| element(first, ty)),
        (&Role::Collection(ty), Argument::Bytes) if ty.is_byte() => Some(Promotion.into()),
        (&Role::Map(key, item), Argument::Sequence) => of_elements(value, |first| pair(first, key, item)),
        (&Role::Pair(first, second), Argument::Sequence) => pair(value, first, second),
        (&Role::Optional(ty), argument) => {
            element(value, ty).map(|_| User.into()).or((argument == Argument::False).then_some(User.into()))
        }
        (Role::Unique(_) | Role::Shared(_) | Role::Function(_), Argument::False) => Some(User.into()),
        (&Role::Unique(ty) | &Role::Shared(ty), Argument::Pointer { pointee, .. })
            if ty.is_const || !pointee.is_const =>
        {
            Route::between(pointee, ty).map(|route| Rank(User, route.length(), 0))
        }
        (Role::Function(_), Argument::Procedure) => Some(Exact.into()),
        (Role::Function(_), Argument::Pointer { pointee, .. })
            if thread.is_procedure(value) && !pointee.is_compatible(&class.ty()) =>
        {
            Some(User.into())
        }
        _ => None,
    }
}

/// Whether the compiler may know of a conversion where [`rank`] finds none: a template, or a conversion function.
pub(super) fn is_hopeful(thread: &Thread, value: Value, slot: Slot) -> bool {
    let source = Argument::of(thread, value).class();
    let is_conversion = |name: &str| name.starts_with("operator ");
    let has_template = |class: &Class| match class.role {
        Role::None => {
            class.is_generic() || class.converters().is_ok_and(|converters| converters.has_templates(1))
        }
        Role::Unique(_) | Role::Shared(_) | Role::Optional(_) | Role::Pair(..) => {
            source.is_some_and(Class::is_generic)
        }
        _ => false,
    };
    source.is_some_and(|class| class.is(Trait::UnknownBase) || class.has_member_that(&is_conversion))
        || slot.takes_temporary() && slot.ty.class().is_some_and(has_template)
}

/// Whether `value` is an enumerator for which `slot` comes before an `int` if its enumeration is scoped, or says that it
/// is based on `unsigned`. Only the compiler knows those.
pub(super) fn may_suit_enumerator(thread: &Thread, value: Value, slot: Slot) -> bool {
    let Argument::Number(ty) = Argument::of(thread, value) else { return false };
    ty.enumeration().is_some()
        && (slot.ty.is_class() || slot.ty.kind == ty.kind && ty.kind == Kind::Scalar(Scalar::UnsignedInt))
}
