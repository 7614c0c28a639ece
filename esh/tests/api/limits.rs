//! Limits and interrupts hold under every engine, whatever the script does, and leave the interpreter usable.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use esh::{Builder, Capability, Context, Engine, ErrorKind, Interpreter, Value};

const MEGABYTE: usize = 1 << 20;

/// Ways in which a script might try to outlast a limit that `(trouble)` runs into.
const EVASIONS: &[&str] = &[
    "(trouble)",
    "(let retry () (guard (e (#t (retry))) (trouble)))",
    "(call/cc (lambda (k) (with-exception-handler k trouble)))",
    "(call/cc (lambda (k) (dynamic-wind list trouble (lambda () (escaped) (k 1)))))",
    "(let retry () (swallow trouble) (retry))",
    "(guard (e (#t 0)) (through trouble))",
    "(let-syntax ((m (lambda (form) (guard (e (#t 0)) (trouble))))) (m))",
];

#[track_caller]
fn check(builder: impl Fn() -> Builder, kind: ErrorKind, troubles: &[&str], evasions: &[&str]) {
    for engine in [Engine::Interpreter, Engine::Native] {
        let (mut scheme, has_escaped) = (builder().engine(engine).build(), Arc::new(AtomicBool::new(false)));
        let flag = has_escaped.clone();
        scheme.define_function("escaped", move || flag.store(true, Ordering::Relaxed));
        scheme
            .define_function("through", |context: &mut Context, thunk: Value| context.call::<()>(&thunk, ()));
        scheme.define_function("swallow", |context: &mut Context, thunk: Value| {
            context.call::<()>(&thunk, ()).is_ok()
        });
        for (trouble, evasion) in
            troubles.iter().flat_map(|trouble| evasions.iter().map(move |evasion| (trouble, evasion)))
        {
            let outcome =
                scheme.eval::<()>(&format!("(import (srfi 18)) (define (trouble) {trouble}) {evasion}"));
            assert_eq!(
                outcome.map_err(|error| error.kind()),
                Err(kind),
                "{engine:?}: {trouble} in {evasion}"
            );
        }
        assert!(!has_escaped.load(Ordering::Relaxed));
        scheme.set_time_limit(None);
        assert_eq!(
            scheme.eval::<i32>("(guard (e (#t e)) (raise (length (make-list 1000 0))))").unwrap(),
            1000
        );
    }
}

/// Data of forty pairs that prints as a million million.
const SHARED: &str = "(do ((i 0 (+ i 1)) (x 0 (cons x x))) ((= i 40) x))";

#[test]
fn time_is_limited() {
    let builder = || {
        Interpreter::builder()
            .time_limit(Duration::from_millis(30))
            .allow(Capability::Threads)
            .output(std::io::sink())
    };
    check(builder, ErrorKind::TimeLimit, &["(let loop () (loop))"], EVASIONS);
    let troubles = [
        "(trouble)",
        "(let ((k (call/cc values))) (k k))",
        "(thread-sleep! 1000)",
        "(let ((m (make-mutex))) (mutex-lock! m) (mutex-lock! m))",
        "(expt 7 50000000)",
        "(do ((n 3 (* n n))) (#f))",
        &format!("(write {SHARED})"),
        "(thread-join! (thread-start! (make-thread (lambda () (let loop () (loop))))))",
    ];
    check(builder, ErrorKind::TimeLimit, &troubles, &EVASIONS[1..2]);
}

#[test]
fn a_thread_ends_by_the_deadline_of_the_call_that_started_it() {
    let mut scheme = Interpreter::builder().allow(Capability::Threads).build();
    scheme.eval::<()>("(import (srfi 18)) (define (spawn) (thread-start! (make-thread (lambda () (let loop () (loop))))))").unwrap();
    scheme.set_time_limit(Some(Duration::from_millis(300)));
    let thread: Value = scheme.call("spawn", ()).unwrap();
    scheme.set_time_limit(None);
    assert!(scheme.call::<()>("thread-join!", (thread,)).unwrap_err().message().contains("more time"));
}

#[test]
fn memory_is_limited() {
    let builder = || Interpreter::builder().memory_limit(2 * MEGABYTE);
    check(
        builder,
        ErrorKind::MemoryLimit,
        &["(do ((all '() (cons (make-vector 30) all))) (#f))", "(make-vector 10000000)"],
        EVASIONS,
    );
    let troubles = [
        "(+ 1 (trouble))",
        "(make-list 1000000000)",
        "(make-string 100000000)",
        "(do ((s \"x\" (string-append s s))) (#f))",
        "(apply append (make-list 10000 (make-list 10000 0)))",
        "(expt 7 50000000)",
        "(let ((port (open-output-string))) (do () (#f) (write-string (make-string 1000) port)))",
        &format!("(write {SHARED} (open-output-string))"),
    ];
    check(builder, ErrorKind::MemoryLimit, &troubles, &EVASIONS[1..2]);
}

#[test]
fn only_live_memory_counts_and_a_script_over_the_limit_can_let_go() {
    let mut scheme = Interpreter::builder().memory_limit(4 * MEGABYTE).build();
    scheme
        .eval::<()>(
            "(define kept (make-bytevector 3000000)) (do ((i 0 (+ i 1))) ((= i 5000)) (make-vector 1000))",
        )
        .unwrap();
    let grow = "(do () (#f) (set! kept (cons (make-vector 100) kept)))";
    for _ in 0..50 {
        assert_eq!(scheme.eval::<()>(grow).unwrap_err().kind(), ErrorKind::MemoryLimit);
    }
    scheme.define("kept", false).unwrap();
    scheme.eval::<()>("(set! kept (make-bytevector 2000000)) (length (make-list 1000 0))").unwrap();
    assert_eq!(scheme.eval::<()>(grow).unwrap_err().kind(), ErrorKind::MemoryLimit);
    scheme.eval::<()>("(set! kept #f)").unwrap();
    scheme.eval::<()>("(length (make-list 100000 0))").unwrap();
}

#[test]
fn a_copy_for_the_host_counts_as_memory() {
    let mut scheme = Interpreter::builder().memory_limit(4 * MEGABYTE).build();
    let error = scheme.eval::<Vec<String>>("(make-list 10000 (make-string 1000000))").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::MemoryLimit);
}

#[test]
fn depth_is_limited() {
    let builder = || Interpreter::builder().stack_limit(MEGABYTE);
    check(builder, ErrorKind::StackLimit, &["(+ 1 (trouble))", "(through trouble)"], EVASIONS);
    let depth = "(let down ((n 20)) (if (= n 0) 0 (+ 1 (down (- n 1)))))";
    assert_eq!(builder().build().eval::<i32>(depth).unwrap(), 20);
}

#[test]
fn an_interrupt_stops_what_is_running_and_nothing_later() {
    let (started, starts) = mpsc::channel();
    let mut scheme = Interpreter::builder().engine(Engine::Native).build();
    scheme.define_function("started", move || started.send(()).unwrap());
    let interrupter = scheme.interrupter();
    interrupter.interrupt();
    assert_eq!(scheme.eval::<i32>("(apply + '(1 2))").unwrap(), 3);
    let watcher = std::thread::spawn(move || starts.iter().for_each(|()| interrupter.interrupt()));
    for text in ["(let loop () (loop))", "(thread-sleep! 1000)"] {
        let text = format!("(import (srfi 18))\n(guard (e (#t 0)) (started) {text})");
        assert_eq!(scheme.eval::<()>(&text).unwrap_err().kind(), ErrorKind::Interrupted);
    }
    drop(scheme);
    watcher.join().unwrap();
}
