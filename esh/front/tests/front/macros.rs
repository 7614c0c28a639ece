//! `syntax-rules`: patterns, templates and hygiene.

use crate::session::{Session, check_expansions, check_refusals};

#[test]
fn patterns_fill_templates() {
    for (rules, operands, result) in [
        ("() ((_ a ... b c) '(c b a ...))", "1 2 3 4", "'(4 3 1 2)"),
        ("() ((_ a . b) '(b . a))", "1 2 3", "'((2 3) . 1)"),
        ("() ((_ (a ... . b) ...) '(b ...))", "(1 . 2) (3) 4", "'(2 () 4)"),
        ("() ((_ #(a b ...)) '#(b ... a))", "#(1 2 3)", "#(2 3 1)"),
        ("() ((_ (a ...) ...) '(a ... ...))", "(1 2) () (3)", "'(1 2 3)"),
        ("() ((_ (a b ...) ...) '(((a b) ...) ...))", "(1 2 3) (4 5)", "'(((1 2) (1 3)) ((4 5)))"),
        ("() ((_ (a ...) (b ...)) '((a b ...) ...))", "(1 2) (3 4 5)", "'((1 3 4 5) (2 3 4 5))"),
        ("() ((_ (a b) ...) '((a b ...) ...))", "(1 2) (3 4)", "'((1 2 4) (3 2 4))"),
        ("() ((_ a) '((... ...) (... (a ...))))", "1", "'(... (1 ...))"),
        ("::: () ((_ a :::) '(a ::: ...))", "1 2", "'(1 2 ...)"),
        ("(...) ((_ a ...) 'literal) ((_ a b) 'other)", "1 2", "'other"),
        ("(_) ((_ _) 'literal) ((_ a) 'other)", "1", "'other"),
        ("() ((_ _ _) '_)", "1 2", "'_"),
        ("() ((_ 1 \"a\") 'first) ((_ 1.0 \"a\") 'second)", "1.0 \"a\"", "'second"),
        ("(in) ((_ in) 'literal) ((_ a) 'other)", "in", "'literal"),
    ] {
        let text = format!("(define-syntax m (syntax-rules {rules})) (m {operands})");
        assert_eq!(Session::open().expand(&text), result, "{text}");
    }
}

#[test]
fn macros_neither_capture_nor_are_captured() {
    check_expansions(&[
        (
            "(define-syntax m (syntax-rules () ((_ e) (let ((t 1)) (if t e)))))
             (let ((t 2) (if 3)) (m t))",
            "(let ((t 2) (if 3)) (let ((t.2 1)) (if t.2 t #<unspecified>)))",
        ),
        (
            "(let ((x 1)) (let-syntax ((m (syntax-rules () ((_) x)))) (let ((x 2)) (m))))",
            "(let ((x 1)) (let ((x.2 2)) x))",
        ),
        ("(let-syntax ((m (syntax-rules () ((_) (m))))) (m))", "(m)"),
        ("(letrec-syntax ((m (syntax-rules () ((_) (n)))) (n (syntax-rules () ((_) 1)))) (m))", "1"),
        (
            "(let () (define-syntax m (syntax-rules () ((_) later))) (define (f) (m)) (define later 1) f)",
            "(letrec ((f (lambda () later)) (later 1)) f)",
        ),
        (
            "(define-syntax m (syntax-rules (in) ((_ in) 'literal) ((_ a) 'other))) (let ((in 1)) (m in))",
            "(let ((in 1)) 'other)",
        ),
        (
            "(let ((... 1)) (let-syntax ((m (syntax-rules () ((_ a ...) 'two) ((_ . a) 'any)))) (m 1 2 3)))",
            "(let ((... 1)) 'any)",
        ),
        ("(define-syntax choose if) (choose 1 2 3)", "(if 1 2 3)"),
    ]);
}

#[test]
fn a_definition_that_a_macro_introduces_is_its_own() {
    let mut session = Session::open();
    session.expand(
        "(define-syntax hide
           (syntax-rules ()
             ((_ reveal) (begin (define secret 1) (define-syntax reveal (syntax-rules () ((_) secret)))))))
         (hide first) (hide second)",
    );
    assert_eq!(session.expand("(list secret (first) (second))"), "(list secret secret #1 secret #3)");
}

#[test]
fn bad_rules_are_refused_where_they_are_defined() {
    check_refusals(&[
        ("(define-syntax m (syntax-rules () ((_ a a) 1)))", "1:41: `a` appears twice"),
        (
            "(define-syntax m (syntax-rules () ((_ a ... b ...) 1)))",
            "1:47: an ellipsis must follow a pattern",
        ),
        ("(define-syntax m (syntax-rules () ((_ a ...) a)))", "1:46: `a` needs as many ellipses"),
        ("(define-syntax m (syntax-rules () ((_ a) (a ...))))", "1:43: nothing here repeats"),
        ("(define-syntax m (syntax-rules () ((_) (... a b))))", "1:41: an ellipsis must follow a template"),
        ("(define-syntax m (syntax-rules () (a 1)))", "1:36: a pattern must be a list"),
        ("(define-syntax m (lambda (form) 1))", "1:18: here a macro must be defined by `syntax-rules`"),
    ]);
}

#[test]
fn errors_inside_expansions_point_at_the_use() {
    check_refusals(&[
        ("\n (when)", "2:2: malformed `when`: expected (when test body ...)"),
        ("(define-syntax m (syntax-rules () ((_) (if))))\n (m)", "2:2: malformed `if`"),
        ("(define-syntax m (syntax-rules () ((_ a) (syntax-error \"bad:\" a))))\n (m (x))", "2:2: bad: (x)"),
        (
            "(define-syntax m (syntax-rules () ((_ (a ...) (b ...)) '((a b) ...))))\n (m (1) ())",
            "2:2: this macro pairs up sequences",
        ),
    ]);
}
