//! A script reaches nothing outside its interpreter until the host allows it, by any way round.

use std::fs;

use esh::{Capability, Engine, ErrorKind, Interpreter};

const ALL_BUT_C: [Capability; 5] =
    [Capability::Environment, Capability::Exit, Capability::Files, Capability::Input, Capability::Threads];

#[test]
fn each_capability_is_needed_and_is_enough() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("seven.scm");
    fs::write(&file, "7").unwrap();
    let uses = [
        (Capability::Environment, "(get-environment-variable \"HOME\")".to_owned()),
        (Capability::Environment, "(get-environment-variables)".to_owned()),
        (Capability::Exit, "(exit)".to_owned()),
        (Capability::Exit, "(emergency-exit)".to_owned()),
        (Capability::Files, format!("(file-exists? {file:?})")),
        (Capability::Files, format!("(call-with-input-file {file:?} read)")),
        (Capability::Files, format!("(load {file:?})")),
        (Capability::Files, format!("(include {file:?})")),
        (
            Capability::Files,
            format!(
                "(let ((name {:?})) (close-port (open-output-file name)) (delete-file name))",
                folder.path().join("new")
            ),
        ),
        (Capability::Threads, "(thread-join! (thread-start! (make-thread list)))".to_owned()),
        (Capability::C, "(c-ref (c-new \"int\"))".to_owned()),
    ];
    let imports =
        "(scheme base) (scheme file) (scheme read) (scheme load) (scheme process-context) (srfi 18) (esh c)";
    for (needed, form) in uses {
        let ways = [
            format!("(import (srfi 18)) {form}"),
            format!("(eval '{form} (apply environment '({imports})))"),
            format!(
                "(define-library (way) (import {imports}) (export go) (begin (define (go) {form}))) (import (way)) (go)"
            ),
            format!("(import (srfi 18)) (let-syntax ((m (lambda (x) {form} 0))) (m))"),
        ];
        for way in ways {
            let others = ALL_BUT_C.into_iter().filter(|&other| other != needed);
            let mut denied = others
                .fold(Interpreter::builder().engine(Engine::Native), |builder, other| builder.allow(other))
                .build();
            let error = denied.eval::<()>(&way).unwrap_err();
            assert!(
                error.message().ends_with(&format!("has not allowed this interpreter to {needed}")),
                "{way}: {error}"
            );
            let outcome = Interpreter::builder().allow(needed).build().eval::<()>(&way);
            assert!(
                outcome.as_ref().err().is_none_or(|error| error.exit_status() == Some(0)),
                "{way}: {outcome:?}"
            );
        }
    }
}

#[test]
fn a_denial_is_an_ordinary_error_at_the_call() {
    let mut scheme = Interpreter::new();
    let error =
        scheme.eval::<()>("(import (scheme file)) (define open open-input-file)\n(open \"x\")").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Denied);
    assert_eq!(
        error.to_string(),
        "<eval>:2:1: open-input-file: the host has not allowed this interpreter to use files"
    );
    assert!(scheme.eval::<bool>("(guard (e (#t (eof-object? (read-char)))) (exit))").unwrap());
    for text in [
        "(import (esh core))",
        "%leave",
        "(import (esh libc))",
        "(import (esh shell))",
        "(c-inline \"int x;\")",
        "system",
        "c:system",
    ] {
        assert!(scheme.eval::<()>(text).is_err(), "{text}");
    }
}

#[test]
fn a_library_folder_can_be_included_from_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let libraries = folder.path().join("my libraries");
    fs::create_dir(&libraries).unwrap();
    fs::write(folder.path().join("secret.scm"), "(define seven 0)").unwrap();
    fs::write(libraries.join("body.scm"), "(define seven 7)").unwrap();
    std::os::unix::fs::symlink(folder.path().join("secret.scm"), libraries.join("link.scm")).unwrap();
    let mut scheme = Interpreter::builder().library_folder(&libraries).build();
    for (name, file, expected) in
        [("a", "body.scm", Some(7)), ("b", "../secret.scm", None), ("c", "link.scm", None)]
    {
        let text =
            format!("(define-library ({name}) (import (scheme base)) (export seven) (include {file:?}))");
        fs::write(libraries.join(format!("{name}.sld")), text).unwrap();
        assert_eq!(scheme.eval(&format!("(import ({name})) seven")).ok(), expected);
    }
}
