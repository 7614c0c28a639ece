//! Async functions, and evaluations as futures.

use std::num::NonZeroU64;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Poll, Waker};
use std::thread;
use std::time::Duration;

use esh::{Capability, Context, Engine, ErrorKind, Evaluation, Interpreter, Local, Value};
use futures_lite::future::{self, block_on, yield_now};

fn poll<T>(evaluation: &mut Evaluation<T>) -> Poll<esh::Result<T>> {
    Pin::new(evaluation).poll(&mut std::task::Context::from_waker(Waker::noop()))
}

async fn later(value: Value) -> Value {
    yield_now().await;
    value
}

fn interpreter(builder: esh::Builder) -> Interpreter {
    let mut scheme = builder.build();
    scheme.define_function("later", later);
    scheme.define_function("never", future::pending::<()>);
    scheme
}

#[test]
fn evaluations_take_turns_and_keep_their_data_while_they_wait() {
    let mut scheme = interpreter(Interpreter::builder().collector_stress(NonZeroU64::MIN));
    let text = "(define log '())
                (define (count name) (map (lambda (n) (let ((kept (list name n))) (later n) (set! log (cons name log)) kept)) '(1 2)))";
    scheme.eval::<()>(text).unwrap();
    let both = future::zip(
        scheme.call_async::<Vec<(char, i32)>>("count", ('a',)),
        scheme.eval_async::<Vec<(char, i32)>>(r"(count #\b)"),
    );
    let (first, second) = block_on(both);
    assert_eq!((first.unwrap(), second.unwrap()), (vec![('a', 1), ('a', 2)], vec![('b', 1), ('b', 2)]));
    assert_eq!(scheme.eval::<usize>("(length log)").unwrap(), 4);
}

#[test]
fn an_evaluation_can_be_polled_on_a_new_thread_each_time() {
    let scheme = interpreter(Interpreter::builder().engine(Engine::Native).allow(Capability::C));
    let text = "(let ((again #f) (sum 0))
                  (set! sum (+ (later (call/cc (lambda (k) (set! again k) 1))) sum))
                  (close -1)
                  (collect-garbage)
                  (if (< sum 20) (again 1) (guard (e (#t (list e errno))) (raise (later sum)))))";
    let mut evaluation = scheme.eval_async::<(i32, i32)>(text);
    let result = loop {
        if let Poll::Ready(result) =
            thread::scope(|scope| scope.spawn(|| poll(&mut evaluation)).join().unwrap())
        {
            break result;
        }
    };
    assert_eq!(result.unwrap(), (20, libc::EBADF));
}

#[test]
fn an_async_function_can_fail_panic_and_call_back() {
    let mut scheme = interpreter(Interpreter::builder());
    scheme.define_function("parse", async |text: String| text.parse::<i32>());
    scheme.define_function("crash", async |index: usize| [1][index]);
    scheme.define_function("plus-one", |context: &mut Context, thunk: Value| {
        let evaluation = context.call_async::<i32>(&thunk, ());
        async { evaluation.await.map(|number| number + 1) }
    });
    let share = Rc::new(5);
    scheme.define_function(
        "local",
        Local(move || {
            let share = share.clone();
            async move { (yield_now().await, *share).1 }
        }),
    );
    let run = |text: &str| block_on(scheme.eval_async::<i32>(text));
    assert!(run("(parse \"x\")").unwrap_err().downcast_ref::<std::num::ParseIntError>().is_some());
    assert_eq!(run("(guard (e (#t 2)) (crash 1))").unwrap(), 2);
    assert_eq!(run("(plus-one (lambda () (plus-one (lambda () (later (local))))))").unwrap(), 7);
    assert_eq!(run("(guard (e (#t e)) (plus-one (lambda () (raise 9))))").unwrap(), 9);
}

#[test]
fn waiting_where_it_cannot_be_done_is_an_error() {
    let mut scheme = interpreter(Interpreter::builder());
    scheme.define_function("through", |context: &mut Context, thunk: Value| context.call::<()>(&thunk, ()));
    assert!(scheme.eval::<()>("(later 1)").unwrap_err().message().contains("only under `eval_async`"));
    assert!(
        block_on(scheme.eval_async::<()>("(through never)"))
            .unwrap_err()
            .message()
            .contains("cannot wait under")
    );
}

#[test]
fn dropping_an_evaluation_cancels_it_whether_it_waits_or_computes() {
    let (mut scheme, token) = (interpreter(Interpreter::builder()), Arc::new(()));
    let share = Arc::downgrade(&token);
    scheme.define_function("hold", move || {
        let share = share.upgrade();
        async move {
            future::pending::<()>().await;
            drop(share)
        }
    });
    scheme.eval::<()>("(import (srfi 18)) (define state #f)").unwrap();
    for body in ["(hold)", "(let loop () (loop))", "(thread-sleep! 1000)"] {
        let mut evaluation =
            scheme.eval_async::<()>(&format!("(guard (e (#t #f)) (set! state 1) {body}) (set! state 2)"));
        while scheme.get::<Option<i32>>("state").unwrap().is_none()
            || body == "(hold)" && Arc::strong_count(&token) == 1
        {
            assert!(poll(&mut evaluation).is_pending());
        }
        drop(evaluation);
        assert_eq!(Arc::strong_count(&token), 1);
        assert_eq!(scheme.eval::<i32>("(let ((last state)) (set! state #f) last)").unwrap(), 1);
    }
}

#[test]
fn an_evaluation_waits_for_a_library_that_another_is_running_until_that_is_cancelled() {
    let library = "(define-library (slow) (export state) (import (scheme base) (scheme eval) (scheme repl))
                     (begin (define state 1) (eval '(pause) (interaction-environment)) (set! state 2)))";
    let mut scheme = interpreter(Interpreter::builder());
    scheme
        .eval::<()>(&format!(
            "{library} (define runs 0) (define (pause) (set! runs (+ runs 1)) (when (= runs 1) (never)))"
        ))
        .unwrap();
    let [mut first, mut second] =
        [(); 2].map(|()| scheme.eval_async::<(i32, i32)>("(import (slow)) (values state runs)"));
    while scheme.get::<i32>("runs").unwrap() == 0 {
        assert!(poll(&mut first).is_pending());
    }
    assert!(poll(&mut second).is_pending());
    drop(first);
    assert_eq!(block_on(second).unwrap(), (2, 2));
}

#[test]
fn a_wait_ends_at_the_time_limit_an_interrupt_or_the_end_of_the_interpreter() {
    let mut scheme = interpreter(Interpreter::builder().time_limit(Duration::from_millis(20)));
    assert_eq!(block_on(scheme.eval_async::<()>("(never)")).unwrap_err().kind(), ErrorKind::TimeLimit);
    scheme.set_time_limit(None);
    let (started, starts) = std::sync::mpsc::channel();
    scheme.define_function("started", move || started.send(()).unwrap());
    let [first, second, third] = [(); 3].map(|()| scheme.eval_async::<()>("(started) (never)"));
    let failure = |evaluation| block_on::<esh::Result<()>>(evaluation).unwrap_err().to_string();
    let waiter = thread::spawn(move || [first, second].map(failure));
    starts.recv().unwrap();
    scheme.interrupter().interrupt();
    starts.recv().unwrap();
    drop(scheme);
    let ([interrupted, dropped], unstarted) = (waiter.join().unwrap(), failure(third));
    assert!(interrupted.contains("interrupted"), "{interrupted}");
    assert!(dropped.contains("terminated"), "{dropped}");
    assert!(unstarted.contains("dropped"), "{unstarted}");
}
