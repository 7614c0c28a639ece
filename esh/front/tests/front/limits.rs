//! Both sides of each limit, and macros that never stop.

use esh_front::MAX_NESTING;

use crate::session::{Session, read};

fn on_large_stack(test: fn()) {
    std::thread::Builder::new().stack_size(1 << 30).spawn(test).unwrap().join().unwrap();
}

#[test]
fn forms_nest_up_to_the_limit() {
    on_large_stack(|| {
        let nested = |depth: u32| format!("{}x{}", "(f ".repeat(depth as usize), ")".repeat(depth as usize));
        assert_eq!(Session::open().expand(&nested(MAX_NESTING)), nested(MAX_NESTING));
        assert_eq!(
            read(&nested(MAX_NESTING + 1)).unwrap_err().message,
            "data is nested more than 10000 deep"
        );
        assert!(read(&"#;".repeat(100_000)).unwrap_err().message.contains("nested"));
    });
}

#[test]
fn long_forms_are_not_deep_ones() {
    on_large_stack(|| {
        let count = 2 * MAX_NESTING as usize;
        let clauses = format!("(cond {})", "(a 1)".repeat(count));
        assert_eq!(Session::open().expand(&clauses).matches("(if").count(), count);
    });
}

#[test]
fn a_frame_has_a_limited_number_of_registers() {
    let call = |count| Session::open().after("generate", &format!("(f {})", "1 ".repeat(count)));
    assert!(call(65_533).unwrap().starts_with("procedure lambda, frame of 65534"));
    assert_eq!(
        call(65_534).unwrap_err().to_string(),
        "test:1:1: this procedure holds more than 65534 values at once"
    );
}

#[test]
fn runaway_macros_are_refused() {
    on_large_stack(|| {
        for rule in [
            "((_ x) (m x))",
            "((_ x) (f (m x)))",
            "((_ x) (m (x x)))",
            "((_ x) (m (x)))",
            "((_ x ...) (m x ... x ...))",
        ] {
            let message =
                Session::open().refusal(&format!("(define-syntax m (syntax-rules () {rule}))\n(m 1)"));
            assert!(message.starts_with("test:2:1: ") && message.contains("may never stop"), "{message}");
        }
    });
}

#[test]
fn a_file_that_includes_itself_is_refused() {
    on_large_stack(|| {
        let mut session = Session::open().with_files(&[("app/self.scm", "(include \"self.scm\")")]);
        assert!(session.refusal("(include \"self.scm\")").contains("may never stop"));
    });
}
