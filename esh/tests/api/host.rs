use std::cell::{Cell, RefCell};
use std::num::NonZeroU64;
use std::rc::Rc;

use esh::{Context, Error, ErrorKind, Importer, Interpreter, Location, Value};

#[test]
fn values_convert_both_ways_and_never_silently() {
    let mut scheme = Interpreter::new();
    scheme.define("table", vec![vec![Some(u64::MAX), None], vec![]]).unwrap();
    assert_eq!(scheme.get::<Vec<Vec<Option<u64>>>>("table").unwrap(), [vec![Some(u64::MAX), None], vec![]]);
    assert_eq!(scheme.eval::<Vec<char>>(r"#(#\a #\λ)").unwrap(), ['a', 'λ']);
    assert_eq!(scheme.eval::<f64>("1/4").unwrap(), 0.25);
    assert_eq!(scheme.eval::<u8>("256").unwrap_err().message(), "expected an integer from 0 to 255, got 256");
    assert_eq!(scheme.eval::<i32>("2.0").unwrap_err().kind(), ErrorKind::Type);
    assert_eq!(scheme.get::<Value>("absent").unwrap_err().kind(), ErrorKind::Unbound);
    assert_eq!(scheme.get::<Value>("if").unwrap_err().kind(), ErrorKind::Unbound);
}

#[test]
fn an_error_has_its_place_and_leaves_the_interpreter_usable() {
    fn can_be_shared(_: &(impl Send + Sync)) {}
    let mut scheme = Interpreter::new();
    let error =
        scheme.eval_named::<()>("rules.scm", "(define kept 1)\n  (vector-ref (vector) kept)").unwrap_err();
    can_be_shared(&error);
    assert_eq!(error.location(), Some(Location { file: "rules.scm".into(), line: 2, column: 3 }));
    assert_eq!(error.to_string(), "rules.scm:2:3: vector-ref: index 1 is out of range for length 0");
    assert_eq!(scheme.eval::<()>("(exit 3)").unwrap_err().exit_status(), Some(3));
    assert_eq!(scheme.eval::<()>("(let loop () (+ 1 (loop)))").unwrap_err().kind(), ErrorKind::Limit);
    assert_eq!(scheme.eval::<i32>("kept").unwrap(), 1);
}

#[test]
fn a_function_fails_in_ways_that_scheme_can_catch() {
    let mut scheme = Interpreter::new();
    scheme.define_function("parse", |text: String| text.parse::<i32>());
    scheme.define_function("refuse", || Err::<(), _>(Error::new("not today")));
    scheme.define_function("crash", |index: usize| [1, 2][index]);
    let mut message = |call: &str| {
        scheme.eval::<String>(&format!("(guard (e (#t (error-object-message e))) {call})")).unwrap()
    };
    assert_eq!(message("(parse \"x\")"), "parse: invalid digit found in string");
    assert_eq!(message("(parse 1)"), "parse: argument 1: expected a string, got");
    assert_eq!(message("(parse)"), "parse: expected 1 argument, got 0");
    assert_eq!(message("(refuse)"), "refuse: not today");
    assert!(message("(crash 2)").starts_with("Rust code panicked: index out of bounds"));
}

#[test]
fn raised_objects_and_escapes_pass_through_a_function_and_run_its_destructors() {
    struct Counted(Rc<Cell<u32>>);
    impl Drop for Counted {
        fn drop(&mut self) {
            self.0.set(self.0.get() + 1);
        }
    }
    let (mut scheme, drops) = (Interpreter::new(), Rc::new(Cell::new(0)));
    let counter = drops.clone();
    scheme.define_function("through", move |context: &mut Context, thunk: Value| {
        let _guard = Counted(counter.clone());
        context.call::<Value>(&thunk, ())
    });
    scheme.define_function("swallow", |context: &mut Context, thunk: Value| {
        context.call::<()>(&thunk, ()).is_err()
    });
    assert_eq!(scheme.eval::<i32>("(guard (e (#t e)) (through (lambda () (raise 7))))").unwrap(), 7);
    assert_eq!(scheme.eval::<i32>("(call/cc (lambda (k) (through (lambda () (k 8))) 0))").unwrap(), 8);
    assert_eq!(scheme.eval::<()>("(through (lambda () (exit 9)))").unwrap_err().exit_status(), Some(9));
    assert_eq!(drops.get(), 3);
    assert!(scheme.eval::<bool>("(guard (e (#t #f)) (swallow (lambda () (raise 1))))").unwrap());
}

#[test]
fn handles_keep_their_values_and_stay_with_their_interpreter() {
    let mut scheme = Interpreter::builder().collector_stress(NonZeroU64::MIN).build();
    let kept = Rc::new(RefCell::new(Vec::new()));
    let sink = kept.clone();
    scheme.define_function("keep", move |value: Value| sink.borrow_mut().push(value));
    scheme
        .eval::<()>("(do ((i 0 (+ i 1))) ((= i 50)) (keep (list i (number->string i)))) (collect-garbage)")
        .unwrap();
    let last = kept.borrow()[49].clone();
    kept.borrow_mut().clear();
    scheme.eval::<()>("(collect-garbage)").unwrap();
    assert_eq!(scheme.write(&last).unwrap(), "(49 \"49\")");
    assert_eq!(
        Interpreter::new().write(&last).unwrap_err().message(),
        "the value belongs to another interpreter"
    );
    drop(scheme);
    assert_eq!(Rc::strong_count(&kept), 1);
}

#[test]
fn interpreters_are_apart_and_run_on_any_thread() {
    let threads = [1, 2, 3, 4].map(|number: i64| {
        std::thread::spawn(move || {
            let mut scheme = Interpreter::new();
            scheme.define("number", number).unwrap();
            scheme.define_function("elsewhere", || Interpreter::new().eval::<Value>("number").is_err());
            scheme.eval::<i64>("(do ((i 0 (+ i 1)) (all '() (cons number all))) ((= i 500000) (and (elsewhere) (apply + all))))").unwrap()
        })
    });
    assert_eq!(threads.map(|thread| thread.join().unwrap()), [500_000, 1_000_000, 1_500_000, 2_000_000]);
}

#[test]
fn c_is_out_of_reach_until_it_is_allowed() {
    let mut scheme = Interpreter::new();
    assert_eq!(scheme.eval::<i32>("(getpid)").unwrap_err().kind(), ErrorKind::Unbound);
    assert!(scheme.eval::<()>("(c-include \"zlib.h\")").unwrap_err().message().contains("not allowed"));

    let mut scheme = Interpreter::builder()
        .allow_c()
        .importer(Importer::new("/nonexistent/ix".into(), Vec::new()))
        .build();
    assert_eq!(scheme.eval::<u32>("(getpid)").unwrap(), std::process::id());
    assert!(scheme.eval::<()>("(c-include \"zlib.h\")").unwrap_err().message().contains("/nonexistent/ix"));
}

#[test]
fn an_error_in_a_callback_comes_back_to_the_host() {
    let mut scheme = Interpreter::builder().allow_c().build();
    scheme
        .eval::<()>(
            "(define numbers (c-array \"int\" '(3 1 2))) (define (at p) (c-ref (c-cast \"int *\" p)))",
        )
        .unwrap();
    assert_eq!(
        scheme.eval::<()>("(qsort numbers 3 4 (lambda (a b) (error \"no order\")))").unwrap_err().message(),
        "no order"
    );
    let sort =
        "(qsort numbers 3 4 (lambda (a b) (collect-garbage) (- (at a) (at b)))) (c-array->list numbers)";
    assert_eq!(scheme.eval::<Vec<i32>>(sort).unwrap(), [1, 2, 3]);
}
