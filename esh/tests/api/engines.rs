//! Seeded random procedures must give the same results under every engine, and as calls of the primitives.

use esh::{Engine, Interpreter};
use fastrand::Rng;

const SMALL: &[&str] = &["0", "1", "-1", "2", "7", "-13", "1000"];
const REAL: &[&str] = &[
    "0.0",
    "-0.0",
    "0.5",
    "-2.5",
    "3.0",
    "1e-78",
    "3e77",
    "1e308",
    "+inf.0",
    "+nan.0",
    "9007199254740992.0",
];
const RARE: &[&str] =
    &["2305843009213693951", "-2305843009213693952", "2305843009213693952", "9007199254740993", "1/3", "'x"];
const ARITHMETIC: &[&str] = &["+", "-", "*", "/"];
const INTEGRAL: &[&str] = &["quotient", "remainder", "modulo", "bitwise-and", "bitwise-ior", "bitwise-xor"];
const TESTS: &[&str] = &["=", "<", ">", "<=", ">=", "eqv?"];

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

/// An expression over `a`, `b` and `c`. Each operator is marked, to be written plainly or behind a call.
fn expression(random: &mut Rng, depth: u32) -> String {
    let kind = if depth == 0 { random.u32(..4) } else { random.u32(2..16) };
    let mut inner = || expression(random, depth - 1);
    match kind {
        0..3 => pick(random, &["a", "b", "c"]).into(),
        3 => {
            let literals = [SMALL, SMALL, REAL, RARE][random.usize(..4)];
            pick(random, literals).into()
        }
        4..9 => format!("(«{2}» {0} {1})", inner(), inner(), pick(random, ARITHMETIC)),
        9 => format!("(«{2}» {0} {1})", inner(), inner(), pick(random, INTEGRAL)),
        10 => format!("(«{1}» {0})", inner(), pick(random, &["-", "inexact"])),
        11 | 12 => {
            format!("(if («{4}» {0} {1}) {2} {3})", inner(), inner(), inner(), inner(), pick(random, TESTS))
        }
        13 => format!("(let ((a {}) (b a)) (if («zero?» b) c {}))", inner(), inner()),
        14 => format!("(«car» («cons» {} (lambda () b)))", inner()),
        _ => format!("(do ((i 0 (+ i 1)) (a {} {}) (b c b)) ((= i 2) a))", inner(), inner()),
    }
}

#[test]
fn the_engines_agree() {
    let seeds = std::env::var("ESH_TEST_SEEDS").map_or(3, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let mut random = Rng::with_seed(seed);
        let mut engines = [Engine::Interpreter, Engine::Auto, Engine::Native]
            .map(|engine| Interpreter::builder().engine(engine).build());
        for scheme in &mut engines {
            scheme.eval::<()>(include_str!("engines.scm")).unwrap();
        }
        for _ in 0..100 {
            let body = expression(&mut random, 3);
            let usual = [(); 3].map(|()| pick(&mut random, &["5", "-3", "1.5"])).join(" ");
            let trials: Vec<String> = (0..40)
                .map(|_| {
                    [(); 3]
                        .map(|()| {
                            let values = [SMALL, REAL, RARE][random.usize(..3)];
                            pick(&mut random, values)
                        })
                        .join(" ")
                })
                .map(|arguments| format!("(list {arguments})"))
                .collect();
            let program = |open: &str, close: &str, warmth: u32| {
                let body = body.replace('«', open).replace('»', close);
                format!(
                    "(results (lambda (a b c) {body}) {warmth} (list {usual}) (list {}))",
                    trials.join(" ")
                )
            };
            let expected: String = engines[0].eval(&program("(values ", ")", 0)).unwrap();
            for (scheme, warmth) in engines.iter_mut().zip([0, crate::programs::WARMTH, 0]) {
                assert_eq!(
                    scheme.eval::<String>(&program("", "", warmth)).unwrap(),
                    expected,
                    "seed {seed}: {body}"
                );
            }
        }
    }
}
