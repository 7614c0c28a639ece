//! Arithmetic where fixnums become bignums and doubles become boxed, judged by Rust's own.

use esh::{Engine, Interpreter, Value};
use fastrand::Rng;

use crate::seeds;

fn engines() -> [Interpreter; 3] {
    [Engine::Interpreter, Engine::Auto, Engine::Native]
        .map(|engine| Interpreter::builder().engine(engine).build())
}

/// A procedure of two arguments that has become hot on `usual` ones.
fn warmed(scheme: &mut Interpreter, body: &str, usual: &str) -> Value {
    scheme
        .eval(&format!("(do ((f (lambda (a b) {body})) (i 0 (+ i 1))) ((= i 6000) f) (f {usual}))"))
        .unwrap()
}

/// An integer near a power of two that matters: for products, doubles, fixnums or machine words.
fn integer(random: &mut Rng) -> i64 {
    let power = [0, 1, 30, 31, 32, 53, 60, 61, 62, 63][random.usize(..10)];
    let near = ((1i128 << power) + random.i128(-2..=2)) * if random.bool() { 1 } else { -1 };
    near.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

/// A double near an edge of the immediate range, of the whole range, or of neither.
fn real(random: &mut Rng) -> f64 {
    let exponent: u64 =
        [0, 1, 255, 256, 767, 768, 769, 1023, 1278, 1279, 1280, 1791, 1792, 2046][random.usize(..14)];
    let fraction = [0, 1, (1 << 52) - 1, random.u64(..1 << 52)][random.usize(..4)];
    f64::from_bits(u64::from(random.bool()) << 63 | exponent << 52 | fraction)
}

#[test]
fn integers_are_exact_across_the_fixnum_boundary() {
    type Judge = fn(i128, i128) -> Option<i128>;
    let operations: [(&str, Judge); 11] = [
        ("(+ a b)", i128::checked_add),
        ("(- a b)", i128::checked_sub),
        ("(* a b)", i128::checked_mul),
        ("(- a)", |a, _| Some(-a)),
        ("(abs a)", |a, _| Some(a.abs())),
        ("(quotient a b)", i128::checked_div),
        ("(remainder a b)", i128::checked_rem),
        ("(modulo a b)", |a, b| (a.checked_rem(b)? + b).checked_rem(b)),
        ("(bitwise-xor a b)", |a, b| Some(a ^ b)),
        ("(if (< a b) 1 0)", |a, b| Some((a < b).into())),
        ("(if (= a (inexact b)) 1 0)", |a, b| Some((a == b as f64 as i128).into())),
    ];
    for mut scheme in engines() {
        for (body, judge) in operations {
            // The result must also be the one form of its number, or `eqv?` would not find it.
            let checked = format!(
                "(let* ((n {body}) (text (number->string n))) (and (eqv? n (string->number text)) text))"
            );
            let procedure = warmed(&mut scheme, &checked, "7 2");
            for (seed, mut random) in seeds() {
                for (a, b) in (0..500).map(|_| (integer(&mut random), integer(&mut random))) {
                    let result = scheme.call::<String>(&procedure, (a, b)).ok();
                    assert_eq!(
                        result,
                        judge(a.into(), b.into()).map(|n| n.to_string()),
                        "seed {seed}: {body} of {a} and {b}"
                    );
                }
            }
        }
    }
}

#[test]
fn doubles_keep_their_bits_across_the_boxing_boundary() {
    type Judge = fn(f64, f64) -> f64;
    let operations: [(&str, Judge); 7] = [
        ("(+ a b)", |a, b| a + b),
        ("(car (list (* a b)))", |a, b| a * b),
        ("(/ a b)", |a, b| a / b),
        ("(- (* a 2.0) b)", |a, b| a * 2.0 - b),
        ("(if (<= a b) a b)", |a, b| if a <= b { a } else { b }),
        ("(if (eqv? (* a 1.0) a) (- a) b)", |a, _| -a),
        ("(string->number (number->string a))", |a, _| a),
    ];
    for mut scheme in engines() {
        for (body, judge) in operations {
            let procedure = warmed(&mut scheme, body, "1.5 2.5");
            for (seed, mut random) in seeds() {
                for (a, b) in (0..500).map(|_| (real(&mut random), real(&mut random))) {
                    let (result, right) = (scheme.call::<f64>(&procedure, (a, b)).unwrap(), judge(a, b));
                    let agree = result.to_bits() == right.to_bits() || result.is_nan() && right.is_nan();
                    assert!(agree, "seed {seed}: {body} of {a:e} and {b:e} gave {result:e}");
                }
            }
        }
    }
}
