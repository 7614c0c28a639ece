//! Bytecode files, and the cache of libraries.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::DirEntryExt;

use super::{ESH, Folder, run};

pub const OUTPUT: &str = "(6 2 3 4 2 1 literal 7)(1 -2.5 3/4 1+2i 123456789012345678901234567890 #\\λ \"text\" #:key #u8(1) #(a (b . c)))";

/// A script and two libraries, with all kinds of macro.
pub fn project() -> Folder {
    let folder = Folder::new();
    folder.write("shapes.sld", include_str!("compiled/shapes.sld"));
    folder.write("area.scm", include_str!("compiled/area.scm"));
    folder.write("user.sld", include_str!("compiled/user.sld"));
    folder.write("main.scm", include_str!("compiled/main.scm"));
    folder
}

fn edit(folder: &Folder, name: &str, old: &str, new: &str) {
    let text = fs::read_to_string(folder.path(name)).unwrap();
    assert!(text.contains(old));
    folder.write(name, text.replace(old, new));
}

/// What the script prints, and whether a library was expanded for that, which gives the cache a new file.
fn run_main(folder: &Folder) -> (String, bool) {
    let files = || -> BTreeSet<_> {
        let entries = fs::read_dir(folder.path("cache/bytecode")).into_iter().flatten().map(Result::unwrap);
        entries.map(|entry| (entry.file_name(), entry.ino())).collect()
    };
    let before = files();
    (folder.esh(&["main.scm"]).succeeds(), files() != before)
}

#[test]
fn libraries_are_cached_until_anything_under_them_changes() {
    let folder = project();
    assert_eq!(run_main(&folder), (OUTPUT.to_owned(), true));
    assert_eq!(run_main(&folder), (OUTPUT.to_owned(), false));
    edit(&folder, "area.scm", "(* ", "(+ ");
    assert_eq!(run_main(&folder), (OUTPUT.replacen('6', "5", 1), true));
    edit(&folder, "shapes.sld", "step ... step ...", "step ...");
    assert!(run_main(&folder).0.starts_with("(5 1 2 3 "));
    assert!(!run_main(&folder).1);

    for entry in fs::read_dir(folder.path("cache/bytecode")).unwrap() {
        let path = entry.unwrap().path();
        let bytes = fs::read(&path).unwrap();
        fs::write(path, &bytes[..bytes.len() - 9]).unwrap();
    }
    assert!(run_main(&folder).1);
    edit(&folder, "area.scm", "(+ ", "(if) (+ ");
    folder.esh(&["main.scm"]).fails(70, "area.scm:1:18");
}

#[test]
fn the_cache_follows_headers_and_the_library_path() {
    let folder = Folder::new();
    folder.write("size.h", "#define SMALL 1\n");
    folder.write(
        "lib.sld",
        r#"(define-library (lib) (export size extra) (import (scheme base) (esh c))
             (cond-expand ((library (more)) (import (more))) (else (begin (define extra 'none))))
             (begin (c-include "size.h")
                    (c-inline "int puts(const char *); __attribute__((constructor)) void hello(void) { puts(\"hello\"); }")
                    (define size SMALL)))"#,
    );
    let show = || folder.esh(&["-p", "(import (lib)) (list size extra)"]).succeeds();
    assert_eq!([show(), show()], ["hello\n(1 none)\n"; 2]);
    folder.write("size.h", "#define SMALL 22\n");
    assert_eq!([show(), show()], ["hello\n(22 none)\n"; 2]);
    folder.write(
        "more.sld",
        "(define-library (more) (export extra) (import (scheme base)) (begin (define extra 'some)))",
    );
    assert_eq!([show(), show()], ["hello\n(22 some)\n"; 2]);
}

#[test]
fn what_a_macro_took_from_outside_is_not_cached() {
    let folder = Folder::new();
    folder.write(
        "lib.sld",
        r#"(define-library (lib) (export text) (import (scheme base) (scheme file) (esh))
             (begin (define-syntax slurp (lambda (form) (call-with-input-file "data" read-line)))
                    (define text (slurp))))"#,
    );
    for text in ["one", "two"] {
        folder.write("data", text);
        assert_eq!(folder.esh(&["-e", "(import (lib)) (display text)"]).succeeds(), text);
    }
}

#[test]
fn a_macro_that_keeps_count_gives_the_same_in_every_run() {
    for counter in [
        "(define n 0) (define-syntax (next form) (set! n (+ n 1)) n)",
        "(define n (list 0)) (define (bump) (set-car! n (+ (car n) 1)) (car n)) (define-syntax (next form) (bump))",
        "(define-syntax next (let ((n 0)) (lambda (form) (set! n (+ n 1)) n)))",
    ] {
        let folder = Folder::new();
        let imports = "(scheme base) (esh)";
        folder.write(
            "ids.sld",
            format!("(define-library (ids) (export next) (import {imports}) (begin {counter}))"),
        );
        folder.write(
            "a.sld",
            format!("(define-library (a) (export a) (import {imports} (ids)) (begin (define a (next))))"),
        );
        for _ in 0..2 {
            assert_eq!(folder.esh(&["-p", "(import (ids) (a)) (list a (next))"]).succeeds(), "(1 2)\n");
        }
    }
}

#[test]
fn bytecode_stands_in_for_its_source() {
    let folder = project();
    let written = folder
        .esh(&["-p", r#"(compile-file '("shapes.sld" "user.sld" "main.scm") "out" "lists")"#])
        .succeeds();
    assert_eq!(written, "(out/shapes.eshb out/user.eshb out/main.eshb)\n");
    assert_eq!(folder.esh(&["-A", "out", "-e", r#"(load "out/main.eshb")"#]).succeeds(), OUTPUT);
    folder.remove(&["shapes.sld", "user.sld", "area.scm"]);
    assert_eq!(folder.esh(&["out/main.eshb"]).succeeds(), OUTPUT);
    assert_eq!(folder.esh(&["-A", "out", "main.scm"]).succeeds(), OUTPUT);
    folder
        .esh(&["-A", "out", "-e", "(import (shapes)) (area (make-point 1 'y))"])
        .fails(70, "(* (point-x p) (point-y p))");

    let listing = fs::read_to_string(folder.path("lists/shapes.lst")).unwrap();
    for line in [
        "Imports: (srfi 1)",
        "Library (shapes)",
        "Defines: area make-point",
        "Integrated: *",
        "Uses from esh:",
        "procedure area",
    ] {
        assert!(listing.contains(line), "{line} is not in {listing}");
    }
}

#[test]
fn a_loaded_file_leaves_its_macros_and_keeps_its_hidden_variables_apart() {
    let folder = Folder::new();
    folder.write("a.scm", "(define-record-type a (make-a) a?) (define-syntax one (syntax-rules () ((_) 1)))");
    folder.write(
        "b.scm",
        "(define-record-type a (make-b) b?) (define-syntax two (lambda (form) (helper))) (define (helper) 2) (display (two))",
    );
    let forms = r#"(for-each load (compile-file '("a.scm" "b.scm"))) (define old (make-a)) (define old? a?) (load "a.eshb")"#;
    let check = "(list (one) (two) (old? old) (a? old) (b? (make-a)) (b? (make-b)))";
    assert_eq!(folder.esh(&["-e", forms, "-p", check]).succeeds(), "2(1 2 #t #f #f #t)\n");

    folder.write("c.scm", r#"(load "a.scm") (display (one))"#);
    folder.eshc(&["--bytecode", "c.scm"]).succeeds();
    assert_eq!(folder.esh(&["c.eshb"]).succeeds(), "1");
}

#[test]
fn bytecode_beside_its_source_is_used_while_it_is_fresh() {
    let folder = project();
    folder.eshc(&["--bytecode", "user.sld"]).succeeds();
    folder.esh(&["-e", "(import (shapes))"]).succeeds();
    assert_eq!(run_main(&folder), (OUTPUT.to_owned(), false));
    edit(&folder, "user.sld", "(twice (next!))", "(twice (next!)) 0");
    assert_eq!(run_main(&folder), (OUTPUT.replacen('2', "0", 1), true));

    folder.remove(&["user.sld"]);
    assert_eq!(run_main(&folder).0, OUTPUT);
    edit(&folder, "area.scm", "(* ", "(+ ");
    folder.esh(&["main.scm"]).fails(70, "user.eshb was compiled against another version of (shapes)");
}

#[test]
fn unusable_bytecode_is_refused_with_the_cause() {
    let folder = Folder::new();
    folder.write("lib.sld", "(define-library (lib) (export x) (import (scheme base)) (begin (define x 1)))");
    folder.write("script.scm", "(display 2)");
    folder.esh(&["-e", r#"(compile-file '("lib.sld" "script.scm"))"#]).succeeds();
    for (file, source, forms, output) in [
        ("lib.eshb", "lib.sld", "(import (lib)) (display x)", "1"),
        ("script.eshb", "script.scm", r#"(load "script.eshb")"#, "2"),
    ] {
        let good = fs::read(folder.path(file)).unwrap();
        let try_with = |bytes: &[u8]| {
            folder.write(file, bytes);
            folder.esh(&["-e", forms])
        };
        let other_version = [&good[..8], b"9.9.9\0\0\0", &good[16..]].concat();
        assert_eq!(try_with(&other_version).succeeds(), output);
        try_with(&good[..good.len() - 1]).fails(70, "is damaged: its checksum does not match");
        folder.remove(&[source]);
        try_with(&other_version).fails(70, "was compiled by esh 9.9.9");
        try_with(&good[..20]).fails(70, "is damaged: it is cut short");
        try_with(b"").fails(70, "is not a bytecode file");
    }
}

#[test]
fn compile_file_loses_nothing() {
    let folder = Folder::new();
    folder.write("a/x.scm", "1");
    folder.write("b/x.scm", "(if)");
    let compile =
        |operands: &str| run(&mut folder.command(ESH, &["-e", &format!("(compile-file {operands})")]), "");
    compile(r#"'("a/x.scm" "b/x.scm") "out""#).fails(70, "would be compiled to one file");
    compile(r#""b/x.scm""#).fails(70, "b/x.scm:1:1");
    compile(r#""absent.scm""#).fails(70, "cannot read absent.scm");
    compile("5").fails(70, "the name of a file");
    compile(r#""a/x.scm""#).succeeds();
    compile(r#""a/x.eshb""#).fails(70, "would be overwritten");
    assert!(!folder.path("b/x.eshb").exists() && !folder.path("out").exists());
}

#[test]
fn a_library_gives_the_same_from_a_cold_and_a_warm_cache() {
    let folder = Folder::new();
    let library = |name: &str, body: &str| {
        let imports = "(import (scheme base) (scheme eval) (scheme repl) (esh))";
        folder.write(
            &format!("{name}.sld"),
            format!("(define-library ({name}) (export m) {imports} (begin {body}))"),
        );
    };
    library("early", "(define n 1) (define-syntax m (let ((v n)) (lambda (x) v))) (set! n 2)");
    library("evals", "(define-syntax (ask x) (eval 'setting (interaction-environment))) (define m (ask))");
    library("reads", "(define-syntax (ask x) (read-line)) (define m (ask))");
    for setting in ["1", "2"] {
        assert_eq!(folder.esh(&["-p", "(import (early)) (m)"]).succeeds(), "1\n");
        let script = format!("(define setting {setting}) (import (evals)) m");
        assert_eq!(folder.esh(&["-p", &script]).succeeds().trim(), setting);
        let mut esh = folder.command(crate::ESH, &["-p", "(import (reads)) m"]);
        assert_eq!(crate::run(&mut esh, setting).succeeds().trim(), setting);
    }
}

#[test]
fn the_cache_follows_what_is_read_and_not_just_what_is_written() {
    let folder = Folder::new();
    let quoting = "(define-library (quoting) (export m) (import (scheme base))
                     (begin (define-syntax m (syntax-rules () ((_) 'ABC)))))";
    folder.write(
        "user.sld",
        "(define-library (user) (export v) (import (scheme base) (quoting)) (begin (define v (m))))",
    );
    for (directive, expected) in [("", "ABC\n"), ("#!fold-case\n", "abc\n")] {
        folder.write("quoting.sld", format!("{directive}{quoting}"));
        assert_eq!(folder.esh(&["-p", "(import (user)) v"]).succeeds(), expected);
    }
}

#[test]
fn a_library_that_fails_does_not_lose_those_after_it() {
    let script = "(define-library (bad) (export) (import (scheme base)) (begin (error \"boom\")))
                  (define-library (good) (export g) (import (scheme base)) (begin (define g 1)))
                  (guard (error (#t #f)) (eval '(import (bad) (good)) (interaction-environment)))
                  (import (good))
                  g";
    assert_eq!(Folder::new().esh(&["-p", script]).succeeds(), "1\n");
}
