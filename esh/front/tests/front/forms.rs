//! What the special forms expand to, and how they refuse what is malformed.

use crate::session::{check_after, check_expansions, check_refusals};

#[test]
fn binding_forms_scope_their_variables() {
    check_expansions(&[
        ("(let ((x 1)) (let ((x x) (y x)) x))", "(let ((x 1)) (let ((x.2 x) (y x)) x.2))"),
        ("(let* ((x 1) (x x)) x)", "(let ((x 1) (x.2 x)) x.2)"),
        (
            "(let ((f 1)) (let f ((x f)) (f x)))",
            "(let ((f 1)) (letrec ((f.2 (lambda (x) (f.2 x)))) (f.2 f)))",
        ),
        (
            "(let ((a 1)) (let-values (((a . b) a) (c a)) a))",
            "(let ((a 1)) (receive (a.2 . b) a (receive (. c) a a.2)))",
        ),
        ("(let*-values (((a) 1) ((a) a)) a)", "(receive (a) 1 (receive (a.2) a a.2))"),
        ("(case-lambda ((a) a) ((a . b) b))", "(lambda (a) a (a.2 . b) b)"),
        ("(let ((if 1)) (if 2))", "(let ((if 1)) (if 2))"),
    ]);
}

#[test]
fn definitions_in_a_body_are_a_letrec() {
    check_expansions(&[
        (
            "(lambda (a) (begin (define a b)) (f) (define-values (b) 1) a b)",
            "(lambda (a) (letrec ((a.2 b) (_ (f)) ((b) 1)) (begin a.2 b)))",
        ),
        ("(define ((f a) . b) a)", "(define f (lambda (a) (lambda (. b) a)))"),
        ("(define-values (a . b) (f))", "(receive (%1 . %2) (f) (begin (define a %1) (define b %2)))"),
    ]);
}

#[test]
fn conditionals_become_if_and_or() {
    check_expansions(&[
        ("(list (and) (or) (and a b) (or a b))", "(list #t #f (if a b #f) (or a b))"),
        ("(cond (a) (b => f) (c 1) (else 2))", "(or a (let ((%1 b)) (if %1 (f %1) (if c 1 2))))"),
        ("(let ((=> 1)) (cond (a => 2) (else 3)))", "(let ((=> 1)) (if a (begin => 2) 3))"),
        (
            "(case k ((1 a) 2) (else => f))",
            "(let ((%1 k)) (if (or (primitive:eqv? %1 1) (primitive:eqv? %1 'a)) 2 (f %1)))",
        ),
        ("(cond-expand ((and esh (not (library (none)))) 1) (else 2))", "1"),
        ("(cond-expand ((or other (library (none))) 1) ((library (scheme base)) 2))", "2"),
    ]);
}

#[test]
fn quasiquote_builds_only_what_it_must() {
    check_after(
        "integrate-primitives",
        &[
            ("`(a #(b) . c)", "'(a #(b) . c)"),
            ("`(a ,b c d)", "[cons 'a [cons b '(c d)]]"),
            ("`(,@a . ,b)", "(primitive:append a b)"),
            ("`#(,a)", "(primitive:list->vector [cons a '()])"),
            ("``,a", "'(quasiquote (unquote a))"),
            ("``,,a", "[cons 'quasiquote [cons [cons 'unquote [cons a '()]] '()]]"),
            ("(let ((unquote 1)) `,a)", "(let ((unquote 1)) '(unquote a))"),
        ],
    );
}

#[test]
fn records_reach_their_type_through_a_hidden_variable() {
    check_after(
        "integrate-primitives",
        &[(
            "(let () (define-record-type t (t b) t? (a get) (b get-b set-b!)) 0)",
            "(let ((t (primitive:%make-record-type 't '(a b)))) \
         (fix ((t.2 (lambda (b) (primitive:%record t #f b)))) \
         (fix ((t? (lambda (record) [%record? record t]))) \
         (fix ((get (lambda (record.2) [%record-ref record.2 t 0]))) \
         (fix ((get-b (lambda (record.3) [%record-ref record.3 t 1]))) \
         (fix ((set-b! (lambda (record.4 value) (primitive:%record-set! record.4 t 1 value)))) 0))))))",
        )],
    );
}

#[test]
fn places_and_checked_calls_use_their_hooks() {
    check_expansions(&[
        ("(set! (.x p) 1)", "((primitive:setter .x) p 1)"),
        ("(c-check (f a))", "(let ((%1 f) (%2 a)) (primitive:%c-check 'f (lambda () (%1 %2))))"),
        ("(c-check (if a b c))", "(primitive:%c-check #f (lambda () (if a b c)))"),
    ]);
}

#[test]
fn malformed_forms_are_refused_at_their_place() {
    check_refusals(&[
        ("(f (if))", "1:4: malformed `if`: expected (if TEST CONSEQUENT [ALTERNATIVE])"),
        ("(let ((a 1) (b)) a)", "1:13: malformed `let`"),
        ("(let loop ())", "1:1: malformed `let`"),
        ("(quote . a)", "1:1: malformed `quote`"),
        ("(define a 1 2)", "1:1: malformed `define`"),
        ("(lambda (a 1) a)", "1:12: expected an identifier, not 1"),
        ("(lambda (a a) a)", "1:12: `a` is bound twice"),
        ("(lambda () (define a 1))", "1:1: a body must end with an expression"),
        ("(if a (define b 1))", "1:7: a definition cannot stand where an expression must"),
        ("(let () (import (a)) 1)", "1:9: `import` belongs at the top level"),
        ("(f when)", "1:4: `when` is syntax, not a variable"),
        ("(else)", "1:1: `else` has no meaning here"),
        ("()", "1:1: () is not an expression"),
        ("(f . a)", "1:1: a call cannot have a dot"),
        ("(cond (else 1) (a 2))", "1:16: no clause may follow"),
        ("(cond (a => f g))", "1:7: one procedure must follow"),
        ("`,@a", "1:2: ,@ must stand in a list"),
        ("(define-record-type t (make b) t? (a get))", "1:29: there is no field `b`"),
        ("(define-record-type t #f #f (a) (a))", "1:34: there are two fields called `a`"),
        ("(cond-expand ((nor a) 1))", "1:15: a requirement is"),
    ]);
}
