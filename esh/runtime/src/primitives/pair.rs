//! Pairs, and the compositions of `car` and `cdr`. Every one of them has a setter.

use esh_macros::primitive;

use crate::object::Pair;
use crate::{Error, Result, Thread, TypeId, Value};

/// Whether `object` is a pair.
#[primitive("pair?")]
fn is_pair(object: Value) -> bool {
    object.is(TypeId::PAIR)
}

/// A fresh pair.
#[primitive("cons")]
fn cons(thread: &mut Thread, car: Value, cdr: Value) -> Value {
    thread.cons(car, cdr)
}

/// The first part of a pair.
#[primitive("car", setter = "set-car!")]
fn car(pair: Pair) -> Value {
    pair.car()
}

/// The second part of a pair.
#[primitive("cdr", setter = "set-cdr!")]
fn cdr(pair: Pair) -> Value {
    pair.cdr()
}

/// Replaces the first part of a pair.
#[primitive("set-car!")]
fn set_car(pair: Pair, value: Value) {
    pair.set_car(value);
}

/// Replaces the second part of a pair.
#[primitive("set-cdr!")]
fn set_cdr(pair: Pair, value: Value) {
    pair.set_cdr(value);
}

/// The pair that holds the place that `name` spells, and the letter for its side of that pair.
#[inline]
fn place(name: &str, object: Value) -> Result<(Pair, u8)> {
    let letters = &name.as_bytes()[1..name.len() - 1];
    let inner =
        letters[1..].iter().rev().try_fold(object, |object, &letter| Some(side(object.to()?, letter)));
    let missing = || Error::wrong_type(&format!("a pair that has a {name}"), object).within(name);
    Ok((inner.and_then(Value::to).ok_or_else(missing)?, letters[0]))
}

#[inline]
fn side(pair: Pair, letter: u8) -> Value {
    if letter == b'a' { pair.car() } else { pair.cdr() }
}

macro_rules! compositions {
    ($($getter:ident = $name:literal, $setter:ident = $setter_name:literal;)*) => {$(
        /// Takes the `car` for each `a` in its name and the `cdr` for each `d`, from right to left.
        #[primitive($name, setter = $setter_name)]
        fn $getter(object: Value) -> Result<Value> {
            place($name, object).map(|(pair, letter)| side(pair, letter))
        }

        #[doc = concat!(" Replaces what `", $name, "` gives.")]
        #[primitive($setter_name)]
        fn $setter(object: Value, value: Value) -> Result<()> {
            let (pair, letter) = place($name, object)?;
            if letter == b'a' { pair.set_car(value) } else { pair.set_cdr(value) }
            Ok(())
        }
    )*};
}

compositions! {
    caar = "caar", set_caar = "%set-caar!";
    cadr = "cadr", set_cadr = "%set-cadr!";
    cdar = "cdar", set_cdar = "%set-cdar!";
    cddr = "cddr", set_cddr = "%set-cddr!";
    caaar = "caaar", set_caaar = "%set-caaar!";
    caadr = "caadr", set_caadr = "%set-caadr!";
    cadar = "cadar", set_cadar = "%set-cadar!";
    caddr = "caddr", set_caddr = "%set-caddr!";
    cdaar = "cdaar", set_cdaar = "%set-cdaar!";
    cdadr = "cdadr", set_cdadr = "%set-cdadr!";
    cddar = "cddar", set_cddar = "%set-cddar!";
    cdddr = "cdddr", set_cdddr = "%set-cdddr!";
    caaaar = "caaaar", set_caaaar = "%set-caaaar!";
    caaadr = "caaadr", set_caaadr = "%set-caaadr!";
    caadar = "caadar", set_caadar = "%set-caadar!";
    caaddr = "caaddr", set_caaddr = "%set-caaddr!";
    cadaar = "cadaar", set_cadaar = "%set-cadaar!";
    cadadr = "cadadr", set_cadadr = "%set-cadadr!";
    caddar = "caddar", set_caddar = "%set-caddar!";
    cadddr = "cadddr", set_cadddr = "%set-cadddr!";
    cdaaar = "cdaaar", set_cdaaar = "%set-cdaaar!";
    cdaadr = "cdaadr", set_cdaadr = "%set-cdaadr!";
    cdadar = "cdadar", set_cdadar = "%set-cdadar!";
    cdaddr = "cdaddr", set_cdaddr = "%set-cdaddr!";
    cddaar = "cddaar", set_cddaar = "%set-cddaar!";
    cddadr = "cddadr", set_cddadr = "%set-cddadr!";
    cdddar = "cdddar", set_cdddar = "%set-cdddar!";
    cddddr = "cddddr", set_cddddr = "%set-cddddr!";
}
