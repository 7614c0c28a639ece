//! What the compiler makes of a file that it carries as source, when a macro does otherwise than it will at run time.

use super::deferral::{libraries, run_bare};
use super::{Folder, IX, run};

/// Two lines, after which `(late FORM...)` is its forms when the file runs, and fails when it is compiled.
const LATE: &str = r#"(define ready #f) (set! ready #t)
(define-syntax (late form) (if ready (datum->syntax form `(begin #t ,@(cdr (syntax->datum form)))) (error "too" 'early)))
"#;

#[test]
fn what_stands_below_a_macro_that_fails_when_compiled_is_packed() {
    let folder = libraries();
    folder.write("glued.h", "enum { GLUED = 3 };");
    run(&mut folder.command(IX, &["glued.h"]), "").succeeds();
    folder.write("size.h", "#define SIZE (2 * BASE)\n");
    folder.write("part.scm", "(define part 4)");
    folder.write(
        "late.sld",
        r#"(define-library (late) (export first size) (import (scheme base) (esh) (esh c) (registry))
             (begin (define-syntax (define-first form) (datum->syntax form `(define first ',(car (noted)))))
                    (define-first)
                    (c-inline "enum { BASE = 10 };") (c-include "size.h") (define size SIZE)))"#,
    );
    folder.write(
        "app.scm",
        r#"(import (registry)) (add! 'a)
           (define-syntax (checked form) (if (null? (noted)) (exit 3) 1))
           (define one (checked))
           (import (late) (glued))
           (c-inline "enum { BASE = 1 };") (c-include "size.h") (include "part.scm")
           (write (list one SIZE GLUED part first size (cond-expand ((library (helpers)) 'yes) (else 'no))))"#,
    );
    let output = "(1 2 3 4 a 20 yes)";
    assert_eq!(folder.esh(&["app.scm"]).succeeds(), output);
    folder.eshc(&["--bytecode", "app.scm"]).succeeds();
    folder.eshc(&["app.scm"]).succeeds();
    folder.remove(&["app.scm", "part.scm"]);
    assert_eq!(folder.esh(&["app.eshb"]).succeeds(), output);
    folder.remove(&["glued.h", "glued.glue", "size.h", "late.sld", "registry.sld", "helpers.sld"]);
    assert_eq!(run_bare(&folder, "./app", &[]), output);
}

#[test]
fn a_deferred_file_reports_a_missing_header_at_once_and_bad_syntax_when_it_runs() {
    let folder = libraries();
    folder.write("app.scm", r#"(import (registry)) (note a) (c-include "absent.h")"#);
    folder.eshc(&["--bytecode", "app.scm"]).fails(70, "absent.h");
    folder.write("app.scm", "(import (registry)) (note a)\n(if)");
    folder.eshc(&["--bytecode", "app.scm"]).succeeds();
    folder.remove(&["app.scm"]);
    folder.esh(&["app.eshb"]).fails(70, "app.scm:2:1");
}

#[test]
fn what_stands_beside_and_inside_a_macro_that_fails_is_packed() {
    let folder = libraries();
    folder.write("one.scm", "1");
    folder.write("two.scm", "2");
    let forms = r#"(late (c-inline "int three(void) { return 3; }") (import (helpers)))
                   (define (main) (late) (let () (include "two.scm")))
                   (write (list (late) (include "one.scm") (main) (three) (suffixed 'a)
                                (cond-expand ((library (registry)) 'yes) (else 'no))
                                (late (cond-expand ((library (absent)) 'yes) (else 'no)))))"#;
    folder.write("app.scm", format!("{LATE}{forms}"));
    folder.eshc(&["app.scm"]).succeeds();
    folder.remove(&["app.scm", "one.scm", "two.scm", "helpers.sld", "registry.sld"]);
    assert_eq!(run_bare(&folder, "./app", &[]), "(#t 1 2 3 a-x yes no)");
}

#[test]
fn the_compiler_says_why_it_carries_a_file_and_what_it_has_passed_over() {
    let folder = libraries();
    folder.write("app.scm", format!("{LATE}(list (late) ())"));
    assert_eq!(
        folder.eshc(&["app.scm"]).errors,
        "eshc: app.scm is carried as source, since the macro at app.scm:3:7 depends on `ready`, which may be assigned\n\
         eshc: passed over app.scm:3:7: too early (at app.scm:2:100)\n\
         eshc: passed over app.scm:3:14: () is not an expression: the empty list is written '()\n"
    );
    folder.write("user.sld", "(define-library (user) (import (scheme base) (registry))\n(begin (note a)))");
    folder.write("app.scm", "(import (user))");
    folder.eshc(&["app.scm"]).fails(0, "user.sld:2:8 depends on `all`");
}

#[test]
fn a_program_does_not_guess_at_a_library_that_the_compiler_was_not_asked_about() {
    let folder = libraries();
    folder.write(
        "app.scm",
        "(define name 'absent) (set! name 'helpers)
         (define-syntax (ask form) (datum->syntax form `(cond-expand ((library (,name)) 'yes) (else 'no))))
         (display (ask))",
    );
    folder.eshc(&["app.scm"]).succeeds();
    assert_eq!(run_bare(&folder, "./app", &[]), "yes");
    folder.remove(&["helpers.sld"]);
    run(&mut folder.command("./app", &[]), "").fails(70, "not known whether there is a library (helpers)");
}

#[test]
fn a_function_is_not_given_to_c_with_another_type_than_its_header_has() {
    let folder = Folder::new();
    folder.write(
        "half.scm",
        r#"(define type "int") (set! type "double")
           (define-syntax (export-half form)
             (datum->syntax form `(define-c-export ,(string-append type " half(" type ")") (lambda (x) (/ x 2)))))
           (export-half)"#,
    );
    folder.write("main.c", "#include \"half.h\"\nint main(void) { return half(8); }");
    folder.eshc(&["--shared", "half.scm"]).succeeds();
    run(&mut folder.command("cc", &["main.c", "-L.", "-lhalf", "-Wl,-rpath,.", "-o", "main"]), "").succeeds();
    run(&mut folder.command("./main", &[]), "")
        .fails(70, r#"half is declared as "double half(double)", but C was given "int half(int)""#);
}

#[test]
fn a_function_is_not_given_to_c_with_a_type_that_has_changed_its_meaning() {
    let folder = Folder::new();
    let script = r#"(define type "int") (set! type "TYPE")
        (define-syntax (declare-number form) (datum->syntax form `(c-inline ,(string-append "typedef " type " number;"))))
        (declare-number)
        (define-c-export "number half(number)" (lambda (x) (/ x 2)))
        (display (c:half 8))"#;
    folder.write("app.scm", script.replace("TYPE", "int"));
    folder.eshc(&["app.scm"]).succeeds();
    assert_eq!(run_bare(&folder, "./app", &[]), "4");
    folder.write("app.scm", script.replace("TYPE", "double"));
    folder.eshc(&["app.scm"]).succeeds();
    run(&mut folder.command("./app", &[]), "").fails(70, "half is declared with number, from a header");
}

#[test]
fn a_library_that_fails_is_run_once_and_is_an_error_outside_a_rehearsal() {
    let folder = Folder::new();
    for (failure, complaint) in [("(car 5)", "user.sld:2:1"), ("(exit 2)", "it exits with status 2")] {
        let library = "(define-library (user) (export one) (import (scheme base) (scheme process-context) (scheme write) (esh))";
        folder.write(
            "user.sld",
            format!("{library} (begin (display 'ran)\n{failure} (define-syntax (one form) 1)))"),
        );
        folder.write("app.scm", "(import (user))\n(one) (one)");
        let outcome = folder.eshc(&["app.scm"]);
        assert!(outcome.output == "ran" && outcome.errors.contains("app.scm:2:1"), "{}", outcome.errors);
        outcome.fails(70, complaint);
        folder.write("app.scm", format!("{LATE}(late) (import (user)) (one) (one) (one)"));
        assert_eq!(folder.eshc(&["app.scm"]).succeeds(), "ran");
    }
}

#[test]
fn a_library_exports_what_a_macro_that_fails_would_have_defined() {
    let folder = libraries();
    folder.write(
        "user.sld",
        "(define-library (user) (export a) (import (scheme base) (esh) (registry))
           (begin (define-syntax (define-first form) (datum->syntax form `(define ,(car (noted)) 42))) (define-first)))",
    );
    folder.write("other.sld", "(define-library (other) (export (rename a b)) (import (user)))");
    folder.write(
        "app.scm",
        "(import (registry)) (add! 'a) (import (only (user) a) (rename (other) (b c))) (write (list a c))",
    );
    folder.eshc(&["app.scm"]).succeeds();
    folder.eshc(&["--bytecode", "user.sld"]).succeeds();
    folder.remove(&["user.sld"]);
    folder.eshc(&["app.scm", "-o", "again"]).succeeds();
    folder.eshc(&["--bytecode", "app.scm"]).succeeds();
    assert_eq!(folder.esh(&["app.eshb"]).succeeds(), "(42 42)");
    folder.remove(&["user.eshb", "other.sld", "registry.sld"]);
    for program in ["./app", "./again"] {
        assert_eq!(run_bare(&folder, program, &[]), "(42 42)");
    }
}
