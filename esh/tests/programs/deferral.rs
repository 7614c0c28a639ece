//! Which files are expanded ahead of time, and that those which are not still do what their sources do.

use std::fs;

use super::{ESH, ESHC, Folder, run};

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

pub fn libraries() -> Folder {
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
pub fn run_bare(folder: &Folder, program: &str, arguments: &[&str]) -> String {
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

const STAMP: &str = r#"(define-library (stamp) (export version) (import (scheme base) (scheme file) (scheme read) (esh))
  (begin (define-syntax (embed form) (with-input-from-file "version.txt" read))
         (define version (embed))))"#;

#[test]
fn a_macro_sees_the_files_clock_and_environment_of_the_compiler() {
    let folder = Folder::new();
    folder.write("version.txt", "5");
    folder.write("stamp.sld", STAMP);
    folder.write(
        "app.scm",
        r#"(import (stamp))
           (define-syntax (embed form) (call-with-input-file "version.txt" read-line))
           (define-syntax once (let ((text (call-with-input-file "version.txt" read-line))) (lambda (form) text)))
           (define-syntax (builder form) (get-environment-variable "BUILDER"))
           (define-syntax (now form) (current-second))
           (define started (current-second))
           (write (list version (embed) (once) (builder) (< (now) started)))"#,
    );
    let outcome = run(folder.command(ESHC, &["app.scm"]).env("BUILDER", "me"), "");
    assert_eq!((outcome.status, &*outcome.errors), (Some(0), ""));
    folder.remove(&["version.txt"]);
    assert_eq!(run_bare(&folder, "./app", &[]), r#"(5 "5" "5" "me" #t)"#);
}

#[test]
fn the_cache_keeps_nothing_that_a_macro_has_made_of_a_file() {
    let folder = Folder::new();
    folder.write("stamp.sld", STAMP);
    folder.write(
        "user.sld",
        "(define-library (user) (export seen) (import (scheme base) (esh) (stamp))
           (begin (define-syntax (peek form) version) (define seen (peek))))",
    );
    for version in ["1", "2", "2", "1"] {
        folder.write("version.txt", version);
        let output = folder.esh(&["-p", "(import (user) (stamp)) (list version seen)"]).succeeds();
        assert_eq!(output, format!("({version} {version})\n"));
    }
}

#[test]
fn a_mistake_in_a_self_contained_macro_is_a_compile_error() {
    let folder = Folder::new();
    folder.write("app.scm", "(define-syntax (size form)\n  (lenght form))\n(size)");
    folder.eshc(&["app.scm"]).fails(70, "unbound variable: lenght\n --> app.scm:2:4");
}

#[test]
fn a_definition_of_several_values_runs_once_for_a_macro() {
    let folder = Folder::new();
    let forms = r#"(define-values (a b) (begin (display "ran ") (values 1 2))) (define-syntax (sum form) (+ a b)) (sum)"#;
    for script in [forms.to_owned(), format!("(begin {forms})")] {
        folder.write("app.scm", &script);
        assert_eq!(folder.eshc(&["--bytecode", "app.scm"]).succeeds(), "ran ");
    }
}
