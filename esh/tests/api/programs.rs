//! Seeded random programs of closures, loops, assignments, lists, values and continuations. Each must give what it
//! gives unoptimized in the interpreter under every engine, warm or cold, and under collector stress.

use std::num::NonZeroU64;

use esh::{Engine, Interpreter};
use fastrand::Rng;

/// More calls than it takes to become native code.
pub const WARMTH: u32 = 16_000;

/// What is in scope. Every variable holds a number and every procedure takes two, so that few programs fail.
#[derive(Clone, Default)]
struct Scope {
    variables: Vec<String>,
    procedures: Vec<String>,
}

struct Writer {
    random: Rng,
    names: u32,
}

impl Writer {
    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn pick(&mut self, names: &[String]) -> String {
        self.random.choice(names).unwrap().clone()
    }

    fn with<const COUNT: usize>(&mut self, scope: &Scope) -> ([String; COUNT], Scope) {
        let names = [(); COUNT].map(|()| self.name("v"));
        (names.clone(), Scope { variables: [&scope.variables[..], &names].concat(), ..scope.clone() })
    }

    fn number(&mut self, scope: &Scope, depth: u32) -> String {
        if depth == 0 {
            return if self.random.u8(..4) == 0 {
                self.random.i8(-3..9).to_string()
            } else {
                self.pick(&scope.variables)
            };
        }
        let ([x, y], inner) = self.with(scope);
        let (f, g, kind) = (self.name("f"), self.name("g"), self.random.u8(..20));
        let callers =
            Scope { procedures: [&scope.procedures[..], std::slice::from_ref(&f)].concat(), ..scope.clone() };
        let [a, b, inside, user] = [scope, scope, &inner, &callers].map(|scope| {
            let depth = if self.random.bool() { depth - 1 } else { self.random.u32(..depth) };
            self.number(scope, depth)
        });
        let (variable, procedure) = (self.pick(&scope.variables), self.pick(&scope.procedures));
        match kind {
            0 => format!("(+ {a} {b})"),
            1 => format!("(if (< {a} {variable}) {b} (- {variable}))"),
            2 => format!("(let (({x} {a}) ({y} {b})) {inside})"),
            3 => format!("(begin (set! {variable} {a}) (+ {b} {variable}))"),
            4 | 5 => format!("({procedure} {a} {b})"),
            6 => format!("(let () (define ({f} {x} {y}) {inside}) (+ {user} ({f} {a} 1)))"),
            7 => format!("(let (({f} #f)) (set! {f} (lambda ({x} {y}) {inside})) ({f} {user} {a}))"),
            8 => format!(
                "(let () (define ({g} n {x} {y}) (if (= n 0) {x} ({g} (- n 1) {inside} {x}))) (- ({g} 2 {a} {b})))"
            ),
            9 => format!(
                "(let {g} ((n 2) ({x} {a})) (let (({y} n)) (if (= n 0) {inside} (+ {y} ({g} (- n 1) {variable})))))"
            ),
            10 => format!(
                "(letrec (({f} (lambda (n {x} {y}) (if (= n 0) {inside} (+ 1 ({g} n {y}))))) \
                 ({g} (lambda (n z) ({f} (- n 1) z {a})))) ({g} 2 {b}))"
            ),
            11 => format!(
                "(let-values ((({x} {y}) (if (< {variable} 2) (values {a} 1) (values 2.5 {b})))) {inside})"
            ),
            12 => format!("(apply (lambda ({x} . more) (let (({y} (car more))) {inside})) (list {a} {b}))"),
            13 => format!(
                "(let ((cell (cons {a} 0))) (when (< {variable} 3) (set-cdr! cell {b})) (+ (car cell) (cdr cell)))"
            ),
            14 => format!("(apply + (map (lambda ({x} {y}) {inside}) (list {a} 2) (list 1 {b})))"),
            15 => format!("(call/cc (lambda (leave) (+ {a} (if (< {variable} 1) (leave {b}) 1))))"),
            16 => format!(
                "(let ((again #f) (turns 0)) (let* ((cell (list {a})) ({x} (call/cc (lambda (k) (set! again k) 1))) ({y} (car cell))) \
                 (set-car! cell {inside}) (set! turns (+ turns 1)) (if (< turns 2) (again 2) (car cell))))"
            ),
            17 => format!("((lambda* ({x} #:key ({y} 4)) {inside}) {a} #:{y} {b})"),
            18 => format!("(vector-ref (vector {a} {b}) (if (< {variable} 2) 0 1))"),
            _ => format!("(twice (lambda ({x} {y}) {inside}) {a})"),
        }
    }
}

#[test]
fn random_programs_agree_however_they_are_run() {
    for seed in 0..std::env::var("ESH_TEST_SEEDS").map_or(3, |count| count.parse().unwrap()) {
        let start = |engine: Engine, stress: u64| {
            let builder = Interpreter::builder().engine(engine);
            let mut scheme =
                NonZeroU64::new(stress).into_iter().fold(builder, esh::Builder::collector_stress).build();
            scheme.eval::<()>(include_str!("engines.scm")).unwrap();
            scheme
        };
        let mut judge = start(Engine::Interpreter, 0);
        judge
            .with_thread(|thread| {
                thread.with_expander(|expander| expander.set_debugging(true));
                Ok(())
            })
            .unwrap();
        let ways = [
            (Engine::Interpreter, 0, 20),
            (Engine::Auto, 0, WARMTH),
            (Engine::Native, 0, 0),
            (Engine::Native, 7, 0),
        ];
        let mut ways = ways.map(|(engine, stress, warmth)| (start(engine, stress), warmth));
        let mut writer = Writer { random: Rng::with_seed(seed), names: 0 };
        let scope =
            Scope { variables: vec!["a".into(), "b".into()], procedures: vec!["max".into(), "-".into()] };
        for _ in 0..40 {
            let body = writer.number(&scope, 4);
            let trials = "'((0 0) (5 -1) (2.5 1) (1 0.5) (2305843009213693951 7) (1/2 3) (x 1))";
            let program = |warmth: u32| format!("(results (lambda (a b) {body}) {warmth} '(1 4) {trials})");
            let expected: String = judge.eval(&program(0)).unwrap();
            assert!(!expected.starts_with("(failed"), "seed {seed}: {body}");
            for (scheme, warmth) in &mut ways {
                assert_eq!(
                    scheme.eval::<String>(&program(*warmth)).unwrap(),
                    expected,
                    "seed {seed}: {body}"
                );
            }
        }
    }
}
