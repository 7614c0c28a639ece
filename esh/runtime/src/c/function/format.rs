//! Checks the arguments of a function like `printf` or `scanf` against its format, which C takes on trust.

use std::ops::RangeInclusive;

use esh_glue::{Format, Scalar};

use crate::c::call::ByValue;
use crate::c::{Function, IntegerRange, Kind, Type};
use crate::object::{Bytevector, Text};
use crate::{Error, ErrorKind, Result, Thread, Value};

/// What a conversion does with an argument.
#[derive(Clone, Copy)]
enum Need {
    Integer(Scalar),
    Character,
    Real(Scalar),
    /// A string with elements of this size.
    Text(usize),
    Address,
    /// A pointer to room for so many objects of a type. `None` stands for a pointer of any type.
    Room(Option<Scalar>, usize),
}

/// Reads a format from left to right.
struct Reader<'a> {
    rest: &'a [u8],
    /// The position of the argument that comes next, unless a conversion numbers its own.
    next: usize,
    /// Each argument that the current conversion takes.
    needs: Vec<(usize, Need)>,
}

pub(super) fn check(
    thread: &mut Thread,
    format: Format,
    function: &Function,
    values: &[Value],
) -> Result<()> {
    let Some(text) =
        values.get(format.position as usize).map(|&value| text_of(thread, value)).transpose()?.flatten()
    else {
        return Ok(());
    };
    let arguments = values.get(function.parameters.len()..).unwrap_or_default();
    let (mut reader, mut used) = (Reader { rest: text, next: 0, needs: Vec::new() }, 0);
    while let Some(start) = reader.rest.iter().position(|&byte| byte == b'%') {
        let whole = &reader.rest[start..];
        reader.rest = &whole[1..];
        let outcome = if format.scans { reader.scanning() } else { reader.printing() };
        let conversion = String::from_utf8_lossy(&whole[..whole.len() - reader.rest.len()]);
        outcome.map_err(|reason| Error::new(ErrorKind::Range, format!("{conversion} {reason}")))?;
        // The arguments in a `va_list` cannot be seen.
        for (position, need) in reader.needs.drain(..).filter(|_| function.variadic) {
            let missing = || Error::new(ErrorKind::Arity, format!("there is no argument for {conversion}"));
            let value = *arguments.get(position).ok_or_else(missing)?;
            if !need.is_met(thread, value) && !is_never_passed(thread, value) {
                let number = function.parameters.len() + position + 1;
                return Err(Error::wrong_type(&format!("{need} for {conversion}"), value)
                    .about(format_args!("argument {number}")));
            }
            used = used.max(position + 1);
        }
    }
    match arguments.get(used) {
        Some(&surplus) => Err(Error::new(ErrorKind::Arity, "the format has no conversion for").with(surplus)),
        None => Ok(()),
    }
}

/// Whether the call itself will refuse `value`, and say what to pass instead.
fn is_never_passed(thread: &Thread, value: Value) -> bool {
    value == Value::OUT
        || value.is_number() && value.to_real().is_none()
        || thread.is_procedure(value) && thread.c_address(value).is_none()
}

/// The format, unless it is of a type that the call itself will refuse.
fn text_of<'a>(thread: &mut Thread, value: Value) -> Result<Option<&'a [u8]>> {
    Ok(match value.to::<Text>() {
        Some(text) => Some(text.as_str(thread)?.as_bytes()),
        None => {
            let pointer = thread.dereference(value).ok();
            pointer
                .filter(|pointer| pointer.pointee.is_byte() || pointer.pointee.kind == Kind::Void)
                .map(|pointer| pointer.text())
        }
    })
}

type Outcome = std::result::Result<(), &'static str>;
const UNKNOWN: Outcome = Err("is not a conversion; write %% for a percent sign");

impl<'a> Reader<'a> {
    fn take_while(&mut self, set: &[u8]) -> &'a [u8] {
        let taken;
        (taken, self.rest) =
            self.rest.split_at(self.rest.iter().take_while(|byte| set.contains(byte)).count());
        taken
    }

    fn take(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn accept(&mut self, byte: u8) -> bool {
        self.rest.first() == Some(&byte) && self.take().is_some()
    }

    fn number(&mut self) -> Option<usize> {
        str::from_utf8(self.take_while(b"0123456789")).ok()?.parse().ok()
    }

    /// The position that `2$` gives, if that is what comes.
    fn numbered(&mut self) -> Option<usize> {
        let start = self.rest;
        let position = self.number().filter(|_| self.accept(b'$')).and_then(|number| number.checked_sub(1));
        if position.is_none() {
            self.rest = start;
        }
        position
    }

    fn need(&mut self, numbered: Option<usize>, need: Need) {
        self.needs.push((numbered.unwrap_or(self.next), need));
        self.next += usize::from(numbered.is_none());
    }

    fn width(&mut self) {
        if self.accept(b'*') {
            let numbered = self.numbered();
            self.need(numbered, Need::Integer(Scalar::Int));
        }
        self.number();
    }

    fn printing(&mut self) -> Outcome {
        let numbered = self.numbered();
        self.take_while(b"-+ #0'I");
        self.width();
        if self.accept(b'.') {
            self.width();
        }
        let need = match (self.take_while(b"hlqLjzZt"), self.take().unwrap_or(0)) {
            (_, b'%' | b'm') => return Ok(()),
            (_, b'n') => {
                return Err("is refused, since it writes through an argument; use the result instead");
            }
            (length, letter) if let Some(ty) = integer_type(length, letter) => Need::Integer(ty),
            (b"" | b"l", letter) if REALS.contains(&letter) => Need::Real(Scalar::Double),
            (b"L" | b"ll", letter) if REALS.contains(&letter) => Need::Real(Scalar::LongDouble),
            (b"", b'c') => Need::Character,
            (b"l", b'c') | (b"", b'C') => Need::Integer(Scalar::UnsignedInt),
            (b"", b's') => Need::Text(1),
            (b"l", b's') | (b"", b'S') => Need::Text(size_of::<libc::wchar_t>()),
            (b"", b'p') => Need::Address,
            _ => return UNKNOWN,
        };
        self.need(numbered, need);
        Ok(())
    }

    fn scanning(&mut self) -> Outcome {
        let numbered = self.numbered();
        let is_suppressed = self.take_while(b"*'I").contains(&b'*');
        let (width, allocates) = (self.number(), self.accept(b'm'));
        let (length, letter) = (self.take_while(b"hlqLjzZt"), self.take().unwrap_or(0));
        if letter == b'[' {
            self.accept(b'^');
            // The set's first character may be the bracket itself.
            let end =
                self.rest.iter().skip(1).position(|&byte| byte == b']').ok_or("has no closing bracket")?;
            self.rest = &self.rest[end + 2..];
        }
        let element =
            if length.is_empty() && !letter.is_ascii_uppercase() { Scalar::Char } else { Scalar::Int };
        let need = match (length, letter) {
            (_, b'%') => return Ok(()),
            // Here `%n` is one more pointer whose type is checked.
            _ if let Some(ty) = integer_type(length, if letter == b'n' { b'd' } else { letter }) => {
                Need::Room(Some(ty), 1)
            }
            (b"", _) if REALS.contains(&letter) => Need::Room(Some(Scalar::Float), 1),
            (b"l", _) if REALS.contains(&letter) => Need::Room(Some(Scalar::Double), 1),
            (b"L" | b"ll", _) if REALS.contains(&letter) => Need::Room(Some(Scalar::LongDouble), 1),
            (_, b'p') => Need::Room(None, 1),
            (_, b'c' | b'C' | b's' | b'S' | b'[') if allocates => Need::Room(None, 1),
            (_, b'c' | b'C') => Need::Room(Some(element), width.unwrap_or(1)),
            (_, b's' | b'S' | b'[') => Need::Room(Some(element), width.unwrap_or(0).saturating_add(1)),
            _ => return UNKNOWN,
        };
        if !is_suppressed {
            self.need(numbered, need);
        }
        Ok(())
    }
}

const REALS: &[u8] = b"aAeEfFgG";

fn integer_type(length: &[u8], letter: u8) -> Option<Scalar> {
    let (signed, unsigned) = match length {
        b"hh" => (Scalar::SignedChar, Scalar::UnsignedChar),
        b"h" => (Scalar::Short, Scalar::UnsignedShort),
        b"" => (Scalar::Int, Scalar::UnsignedInt),
        b"l" | b"j" | b"z" | b"Z" | b"t" => (Scalar::Long, Scalar::UnsignedLong),
        b"ll" | b"q" | b"L" => (Scalar::LongLong, Scalar::UnsignedLongLong),
        _ => return None,
    };
    match letter {
        b'd' | b'i' => Some(signed),
        b'u' | b'o' | b'x' | b'X' | b'b' | b'B' => Some(unsigned),
        _ => None,
    }
}

fn range_of(ty: Scalar) -> RangeInclusive<i128> {
    let range = IntegerRange::whole(ty);
    range.min()..=range.max() as i128
}

impl Need {
    fn is_met(self, thread: &mut Thread, value: Value) -> bool {
        if let Some(marked) = value.to::<ByValue>() {
            let Ok(place) = thread.dereference(marked.pointer()).and_then(|pointer| pointer.element(0))
            else {
                return false;
            };
            return match (self, place.ty.kind) {
                (Need::Real(Scalar::LongDouble), kind) => kind == Kind::Scalar(Scalar::LongDouble),
                (_, Kind::Scalar(_) | Kind::Pointer(_)) if place.ty.size() <= Some(size_of::<usize>()) => {
                    let loaded = place.load(thread).map(|value| match value.to::<bool>() {
                        Some(truth) if place.ty.kind == Kind::Scalar(Scalar::Bool) => {
                            Value::fixnum(truth.into())
                        }
                        _ => value,
                    });
                    loaded.is_ok_and(|loaded| self.is_met(thread, loaded))
                }
                _ => false,
            };
        }
        let small = value.as_fixnum().or(value.as_character().map(|character| character as i64));
        let integer = small.map(i128::from).or_else(|| i128::try_from(&value.as_integer()?).ok());
        let (pointer, is_string) = (thread.dereference(value).ok(), value.to::<Text>().is_some());
        match self {
            Need::Integer(ty) => integer.is_some_and(|integer| range_of(ty).contains(&integer)),
            Need::Character => {
                integer.is_some_and(|integer| (i8::MIN.into()..=u8::MAX.into()).contains(&integer))
            }
            Need::Real(ty) => {
                ty == Scalar::Double && value.as_integer().is_none() && value.to_real().is_some()
            }
            Need::Text(_) | Need::Address if value == Value::FALSE => true,
            Need::Text(size) => {
                is_string && size == 1
                    || pointer.is_some_and(|pointer| {
                        holds(pointer.pointee, |own| own.is_integer() && own.size() == size as u64)
                    })
            }
            Need::Address => {
                is_string || integer == Some(0) || pointer.is_some() || thread.c_address(value).is_some()
            }
            Need::Room(ty, count) => pointer.is_some_and(|pointer| {
                let is_of_type = match ty {
                    Some(ty) => holds(pointer.pointee, |own| {
                        own.size() == ty.size() && own.is_integer() == ty.is_integer() && !own.is_complex()
                    }),
                    None => matches!(pointer.pointee.kind, Kind::Pointer(_) | Kind::Void),
                };
                let bytes = count.saturating_mul(ty.map_or(size_of::<usize>(), |ty| ty.size() as usize));
                (is_of_type || value.to::<Bytevector>().is_some())
                    && !pointer.pointee.is_const
                    && pointer.bytes().is_none_or(|room| room >= bytes)
            }),
        }
    }
}

/// Whether `pointee` is `void`, or a number of a type that passes `test`.
fn holds(pointee: Type, test: impl Fn(Scalar) -> bool) -> bool {
    match pointee.kind {
        Kind::Scalar(scalar) => test(scalar),
        kind => kind == Kind::Void,
    }
}

impl std::fmt::Display for Need {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Need::Integer(ty) => write!(
                formatter,
                "{}, from {} to {},",
                ty.spelling(),
                range_of(ty).start(),
                range_of(ty).end()
            ),
            Need::Character => write!(formatter, "a character or a byte"),
            Need::Real(Scalar::Double) => write!(formatter, "an inexact real"),
            Need::Real(ty) => write!(formatter, "(c-by-value (c-new \"{}\" x))", ty.spelling()),
            Need::Text(1) => write!(formatter, "a string or a pointer to bytes"),
            Need::Text(_) => write!(formatter, "a pointer to wchar_t"),
            Need::Address => write!(formatter, "a pointer"),
            Need::Room(None, _) => write!(formatter, "a pointer to a pointer"),
            Need::Room(Some(ty), 1) => write!(formatter, "a pointer to {}", ty.spelling()),
            Need::Room(Some(ty), count) => write!(formatter, "room for {}[{count}]", ty.spelling()),
        }
    }
}
