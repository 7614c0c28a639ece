//! Dropping an interpreter frees its data and code. The test has a process to itself, so that it can be measured.

use std::fs;
use std::time::Duration;

use esh::{Engine, Interpreter, Object, Value};

#[derive(Object)]
struct Holder {
    pub held: Option<Value>,
    _ballast: Vec<u8>,
}

/// The kilobytes that are resident, and the number of mappings.
fn footprint() -> (usize, usize) {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let resident = status.split_whitespace().skip_while(|&word| word != "VmRSS:").nth(1).unwrap();
    (resident.parse().unwrap(), fs::read_to_string("/proc/self/maps").unwrap().lines().count())
}

fn make_and_drop(number: usize) {
    let engine = if number.is_multiple_of(50) { Engine::Native } else { Engine::Auto };
    let mut scheme = Interpreter::builder().engine(engine).time_limit(Duration::from_secs(3600)).build();
    scheme.define("holder", Holder { held: None, _ballast: vec![1; 4096] }).unwrap();
    scheme.define_function("number", move || number);
    let text =
        "(set! (.held holder) (cons holder (make-vector 1000 (number)))) (vector-ref (cdr (.held holder)) 9)";
    let result = match number % 10 {
        1 => futures_lite::future::block_on(scheme.eval_async::<usize>(text)),
        _ => scheme.eval(text),
    };
    assert_eq!(result.unwrap(), number);
}

#[test]
fn ten_thousand_interpreters_leave_nothing_behind() {
    (0..500).for_each(make_and_drop);
    let before = footprint();
    (0..10_000).for_each(make_and_drop);
    let after = footprint();
    println!("resident kilobytes and mappings: {before:?}, then {after:?}");
    assert!(after.0 < before.0 + 1000 && after.1 < before.1 + 10, "{before:?}, then {after:?}");
}
