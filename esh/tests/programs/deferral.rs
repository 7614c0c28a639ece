//! Which files are expanded ahead of time, and that those which are not still do what their sources do.

use std::fs;

use super::{ESH, Folder, IX, run};

const REGISTRY: &str = "(define-library (registry) (export note noted add!) (import (scheme base) (esh))
  (begin (define all '())
         (define (add! name) (set! all (cons name all)))
         (define (noted) (reverse all))
         (define-syntax (note form) (add! (cadr (syntax->datum form))) (length all))))";

const HELPERS: &str = "(define-library (helpers) (export suffixed reserved? table peek bump! level)
  (import (scheme base) (esh))
  (begin (define (suffixed name) (string->symbol (string-append (symbol->string name) \"-x\")))
         (define (reserved? name) (memq name '(if else)))
         (define table (list 1))
         (define-syntax (peek form) (car table))
         (define n 1)
         (define-syntax increment! (syntax-rules () ((_ place) (set! place (+ place 1)))))
         (define-syntax bump! (syntax-rules () ((_) (increment! n))))
         (define-syntax (level form) n)))";

fn libraries() -> Folder {
    let folder = Folder::new();
    folder.write("registry.sld", REGISTRY);
    folder.write("helpers.sld", HELPERS);
    folder
}

/// Checks what `script` prints from source and from bytecode, and gives the listing.
#[track_caller]
fn listing_of(folder: &Folder, script: &str, output: &str) -> String {
    folder.write("app.scm", script);
    assert_eq!(folder.esh(&["app.scm"]).succeeds(), output, "{script}");
    folder.eshc(&["--bytecode", "app.scm", "--listing", "app.lst"]).succeeds();
    folder.remove(&["app.scm"]);
    assert_eq!(folder.esh(&["app.eshb"]).succeeds(), output, "{script}");
    fs::read_to_string(folder.path("app.lst")).unwrap()
}

/// Runs `program` where it can find no libclang, compiler or cache.
fn run_bare(folder: &Folder, program: &str, arguments: &[&str]) -> String {
    let mut command = folder.command(program, arguments);
    command.env("PATH", "").env("LIBCLANG_PATH", "/nonexistent").env("ESH_CACHE", folder.path("empty"));
    run(&mut command, "").succeeds()
}

#[test]
fn self_contained_macros_are_expanded_ahead_of_time() {
    let folder = libraries();
    for (script, output) in include_str!("compiled/self-contained.txt").split("\n\n").map(case) {
        let listing = listing_of(&folder, script, output);
        assert!(
            !listing.contains("Carried as source") && listing.contains("Bytecode"),
            "{script}\n{listing}"
        );
    }
}

#[test]
fn the_listing_says_why_a_file_is_carried_as_source() {
    let folder = libraries();
    folder.write(
        "block.scm",
        "(declare (block twice)) (define (helper x) (* 2 x)) (define-syntax twice (syntax-rules () ((_ x) (helper x))))",
    );
    for (rest, reason) in include_str!("compiled/stateful.txt").split("\n\n").map(case) {
        let (script, output) = case(rest);
        let listing = listing_of(&folder, script, output);
        assert!(
            listing.contains("Carried as source, since") && listing.contains(reason),
            "{script}\n{listing}"
        );
    }
}

/// Parts some lines from the last.
fn case(text: &str) -> (&str, &str) {
    text.trim_end().rsplit_once('\n').unwrap()
}

#[test]
fn libraries_and_a_program_share_a_registry_with_their_sources_gone() {
    let folder = libraries();
    folder.write("one.scm", "(define one (note one))");
    folder.write(
        "one.sld",
        r#"(define-library (one) (export one) (import (scheme base) (registry)) (include "one.scm"))"#,
    );
    folder.write(
        "two.sld",
        "(define-library (two) (export two) (import (scheme base) (srfi 1) (registry) (one))
           (begin (add! 'running) (define two (last (list one (note two))))))",
    );
    folder.write(
        "app.scm",
        "(import (registry)) (add! 'first) (import (two) (one))
         (write (list one two (note app) (noted) (eval '(begin (import (registry) (one)) (length (noted))))))",
    );
    let output = "(2 3 5 (first one two running app) 5)";
    for _ in 0..2 {
        assert_eq!(folder.esh(&["app.scm"]).succeeds(), output);
    }
    folder.eshc(&["app.scm"]).succeeds();
    assert_eq!(run_bare(&folder, "./app", &[]), output);
    folder.esh(&["-e", r#"(compile-file '("registry.sld" "one.sld" "two.sld" "app.scm") "out")"#]).succeeds();
    folder.remove(&["registry.sld", "one.sld", "one.scm", "two.sld", "app.scm"]);
    assert_eq!(run_bare(&folder, "./app", &[]), output);
    assert_eq!(run_bare(&folder, ESH, &["out/app.eshb"]), output);
    folder.write("again.scm", "(import (two) (registry)) (write (list two (noted)))");
    folder.eshc(&["-A", "out", "again.scm"]).succeeds();
    fs::remove_dir_all(folder.path("out")).unwrap();
    assert_eq!(run_bare(&folder, "./again", &[]), "(2 (one two running))");
}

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
fn a_deferred_file_gives_functions_to_c() {
    let folder = libraries();
    folder.write(
        "inner.sld",
        r#"(define-library (inner) (export) (import (scheme base) (esh c) (registry))
             (begin (define-c-export "int inner(void)" (lambda () (note inner)))))"#,
    );
    folder.write(
        "outer.scm",
        r#"(import (registry)) (add! 'code) (import (inner))
           (define-c-export "int outer(void)" (lambda () (note outer)))"#,
    );
    folder.write(
        "main.c",
        "#include <stdio.h>\n#include \"outer.h\"\nint main(void) { printf(\"%d %d\", inner(), outer()); }",
    );
    folder.eshc(&["--shared", "outer.scm"]).succeeds();
    folder.remove(&["outer.scm", "inner.sld", "registry.sld"]);
    run(&mut folder.command("cc", &["main.c", "-L.", "-louter", "-Wl,-rpath,.", "-o", "main"]), "")
        .succeeds();
    assert_eq!(run_bare(&folder, "./main", &[]), "2 3");
}

#[test]
fn compiling_a_deferred_library_leaves_no_copy_of_it_behind() {
    let folder = libraries();
    folder.write(
        "user.sld",
        "(define-library (user) (export n) (import (scheme base) (esh) (registry))
           (begin (define-syntax (count form) (length (noted))) (define n (count))))",
    );
    let forms = r#"(compile-file "user.sld") (import (registry)) (add! 'a) (import (user)) n"#;
    assert_eq!(folder.esh(&["-p", forms]).succeeds(), "1\n");
}

#[test]
fn a_macro_that_writes_to_a_redirected_port_does_so_in_every_run() {
    let folder = Folder::new();
    folder.write(
        "loud.sld",
        "(define-library (loud) (export) (import (scheme base) (esh))
           (begin (define-syntax (say form) (write-string \"said\") 0) (say)))",
    );
    let forms = "(define port (open-output-string))
                 (parameterize ((current-output-port port)) (eval '(import (loud))))
                 (get-output-string port)";
    for _ in 0..2 {
        assert_eq!(folder.esh(&["-p", forms]).succeeds(), "said\n");
    }
}

#[test]
fn a_deferred_shared_library_is_expanded_once_when_it_is_imported() {
    let folder = libraries();
    folder.write(
        "user.sld",
        "(define-library (user) (export n) (import (scheme base) (registry)) (begin (define n (note user))))",
    );
    folder.eshc(&["--shared", "user.sld"]).succeeds();
    folder.remove(&["user.sld"]);
    let script = "(import (registry)) (add! 'a) (import (user)) (list n (noted))";
    assert_eq!(folder.esh(&["-p", script]).succeeds(), "(2 (a user))\n");
    folder.remove(&["registry.sld"]);
    assert_eq!(folder.esh(&["-p", "(import (user) (registry)) (list n (noted))"]).succeeds(), "(1 (user))\n");
}
