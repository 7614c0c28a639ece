//! The code that the generator emits, and the analyses over it.

use std::sync::Arc;

use esh_front::bytecode::{Clause, Instruction, Procedure};

use crate::session::Session;

fn top_level(text: &str) -> Arc<Procedure> {
    let mut session = Session::open();
    session.expand(text);
    session.procedures.pop().unwrap()
}

fn lambda(text: &str) -> Arc<Procedure> {
    top_level(text).procedures[0].clone()
}

/// The instructions of `procedure` alone, on one line.
fn code(procedure: &Procedure) -> String {
    let listing = procedure.to_string();
    let lines = listing.lines().take_while(|line| !line.is_empty());
    lines.filter_map(|line| Some(line.trim_start().split_once("  ")?.1)).collect::<Vec<_>>().join("; ")
}

#[track_caller]
fn check(text: &str, expected: &str) {
    assert_eq!(code(&lambda(text)), expected);
}

#[test]
fn operands_are_used_in_place_and_registers_again() {
    check("(lambda (a b) (let ((c a)) (+ (car c) b)))", "r2 = car r0; r2 = + r2 r1; return r2");
    check(
        "(lambda () (f (g)) (h))",
        "r0 = global f; r1 = global g; r1 = call r1; r0 = call r0 r1; r0 = global h; tail-call r0",
    );
}

#[test]
fn a_top_level_form_keeps_its_frame() {
    assert_eq!(code(&top_level("(f)")), "r0 = global f; r0 = call r0; return r0");
}

#[test]
fn tests_become_branches() {
    check(
        "(lambda (a b c) (if (and (not a) (or b c)) a b))",
        "jump 4 if r0; jump 3 if r1; jump 4 unless r2; return r0; return r1",
    );
    check("(lambda (a) (if #f (f) a))", "return r0");
}

#[test]
fn loop_variables_change_all_at_once() {
    check(
        "(lambda (x) (let next ((a x) (b x)) (next (car a) (cons b b))))",
        "r1 = r0; r2 = r0; loop; r1 = car r1; r2 = cons r2 r2; jump 2",
    );
    check(
        "(lambda (x) (let next ((a x) (b x)) (next (car a) (lambda () a))))",
        "r1 = r0; r2 = r0; loop; r3 = car r1; r2 = closure lambda r1; r1 = r3; jump 2",
    );
    check(
        "(lambda (x) (let next ((a x) (b x)) (next b a)))",
        "r1 = r0; r2 = r0; loop; r3 = r2; r2 = r1; r1 = r3; jump 2",
    );
}

#[test]
fn recursive_groups_are_tied_without_boxes() {
    let outer = lambda("(lambda () (define (a) (cons a b)) (define (b) a) a)");
    assert_eq!(code(&outer), "r0 = closure a later; r1 = closure b r0; set-captured r0 0 r1; return r0");
    assert_eq!(code(&outer.procedures[0]), "r0 = self; r1 = captured 0; r0 = cons r0 r1; return r0");
}

#[test]
fn clauses_and_values_land_in_the_first_free_registers() {
    let procedure = lambda("(case-lambda ((a) a) ((a . b) (let-values (((c . d) a)) d)))");
    assert_eq!(code(&procedure), "return r0; receive r0 into r2 . r3; return r3");
    let expected =
        [Clause { required: 1, rest: false, start: 0 }, Clause { required: 1, rest: true, start: 1 }];
    assert_eq!(procedure.clauses, expected);
}

#[test]
fn instructions_carry_places_and_variables_their_scopes() {
    let procedure = lambda("(define (f a)\n (when a\n  (set! a (car a))))");
    let place = |wanted: fn(&Instruction) -> bool| {
        procedure.spans[procedure.code.iter().position(wanted).unwrap()].as_ref().unwrap().to_string()
    };
    assert_eq!(place(|instruction| matches!(instruction, Instruction::Unary { .. })), "test:3:11");
    assert_eq!(place(|instruction| matches!(instruction, Instruction::Constant { .. })), "test:3:3");
    assert_eq!(procedure.spans.last().unwrap().as_ref().unwrap().to_string(), "test:2:2");

    let [variable] = &procedure.variables[..] else { panic!("only `a` has a name") };
    assert_eq!((variable.name.as_str(), variable.register, variable.boxed), ("a", 1, true));
    assert_eq!(variable.scope, 1..procedure.code.len() as u32);
}

#[test]
fn liveness_follows_loops_and_captures() {
    let procedure = lambda("(lambda (unused kept) (let next ((a 0)) (next (lambda () (kept a)))))");
    assert_eq!(code(&procedure), "r2 = 0; loop; r2 = closure lambda r1 r2; jump 1");
    let liveness = procedure.liveness();
    let live = |label| liveness.live_before(label).collect::<Vec<_>>();
    assert_eq!([live(0), live(1), live(3)], [vec![1], vec![1, 2], vec![1, 2]]);
    assert!(liveness.is_live_before(3, 1) && !liveness.is_live_before(3, 0));
}

#[test]
fn the_verifier_finds_broken_code() {
    use Instruction::*;
    for (code, problem) in [
        (vec![Return { from: 1 }], "a register is read before it is written"),
        (vec![Return { from: 2 }], "a register lies outside the frame"),
        (vec![Return { from: u16::MAX }], "a register lies outside the frame"),
        (vec![TailCall { callee: 0, count: 2 }], "a register lies outside the frame"),
        (vec![Loop], "control leaves the code"),
        (vec![Jump { target: 0 }], "only a jump to a loop may go backward"),
        (vec![Constant { to: 0, index: 0 }], "there is no such constant"),
        (vec![Closure { to: 0, index: 0 }], "there is no such procedure"),
        (vec![], "a clause lies outside the code or the frame"),
    ] {
        let clauses = vec![Clause { required: 1, rest: false, start: 0 }];
        let procedure = Procedure { code, clauses, register_count: 2, ..Procedure::default() };
        assert_eq!(procedure.verify().unwrap_err().problem, problem);
    }
}
