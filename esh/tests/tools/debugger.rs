//! Stopping, looking, changing and going on.

use crate::terminal::Terminal;
use crate::{assert_has, esh, folder, piped};

const SHOP: &str = "\
(import (scheme base) (scheme write))
(define (price item)
  ;; Each letter costs ten.
  (let ((size (string-length item)))
    (* size 10)))
(define (total items discount)
  (let loop ((items items) (sum 0))
    (if (null? items)
        (- sum discount)
        (loop (cdr items) (+ sum (price (car items)))))))
(define (report factor)
  (display (map (lambda (n) (* n factor)) '(1 2)))
  (display factor))
(display (total '(\"ab\" \"cde\") 5))
(report 2)
";

fn debug(script: &str, commands: &str) -> (Option<i32>, String) {
    piped(esh(&folder(&[("shop.scm", script)]), &["--debug", "shop.scm"]), commands)
}

#[test]
fn a_breakpoint_stops_and_a_changed_variable_counts() {
    let folder = folder(&[("shop.scm", SHOP)]);
    let mut terminal = Terminal::start(esh(&folder, &["--debug", "shop.scm"]), "xterm");
    terminal.enter(",break shop.scm:5").enter(",continue").expect("#0 shop.scm:5:5 in price");
    terminal.enter(",locals").expect("item = \"ab\"\nsize = 2").enter("(set! siz\t 100)");
    terminal.enter(",up").expect("#1 shop.scm:10:34 in total").enter("(set! discount (* 2 discount))");
    terminal.enter(",delete 1").enter(",continue").expect("1020(2 4)2");
    assert_eq!(terminal.status(), Some(0));
}

#[test]
fn a_restart_supplies_what_was_missing() {
    let folder = folder(&[]);
    let mut terminal = Terminal::start(esh(&folder, &[]), "xterm");
    terminal
        .enter("(define (area r) (* tau r r)) (list (area 2) (area 3))")
        .expect("unbound variable: tau")
        .expect("1  use-value");
    terminal.enter(",continue").expect("only ,restart").enter(",restart 1").expect("needs one value");
    terminal.enter(",restart 1 (+ r 1)").expect("unbound variable: tau");
    terminal.enter(",restart store-value 10").expect("$1 = (12 90)").enter("tau").expect("$2 = 10");
    terminal
        .enter("(with-simple-restart 'skip \"Do without.\" (lambda () (area 'x)))")
        .expect("skip  Do without.");
    terminal.enter("(area \"y\")").expect("debug 2> ").enter(",abort").enter(",restart skip").expect("esh> ");
}

#[test]
fn an_error_in_a_callback_stops_above_the_c_frames() {
    let folder = folder(&[]);
    let mut terminal = Terminal::start(esh(&folder, &[]), "xterm");
    terminal.enter("(c-inline \"int each(int (*f)(int)) { int sum = f(1); return sum + f(2); }\")");
    terminal.enter(
        "(define (inverse n) (quotient 6 (- n (if (= n 1) one 0)))) (define (sum label) (each inverse))",
    );
    terminal.enter("(sum 'first)").expect("unbound variable: one");
    terminal.enter(",backtrace").expect("in inverse\n     C: ").expect("in sum");
    terminal.enter(",up").enter("label").expect("$1 = first").enter(",restart use-value 0").expect("$2 = 9");
    terminal.enter("(sum 'second)").expect("debug> ").begin("\x04").enter("(+ 1 2)").expect("$3 = 3");
}

#[test]
fn a_procedure_that_is_native_still_stops_at_its_breakpoint() {
    let folder = folder(&[]);
    let mut terminal = Terminal::start(esh(&folder, &[]), "xterm");
    terminal
        .enter("(define (fib n) (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2))))) (fib 22) fib")
        .expect("native-procedure");
    terminal
        .enter(",break fib")
        .enter("(fib 9)")
        .expect("breakpoint 1\n")
        .enter("(set! n 10)")
        .enter(",delete");
    terminal
        .enter(",continue")
        .expect("$3 = 55")
        .enter("(fib 22) fib")
        .expect("$5 = #<native-procedure fib>");
}

#[test]
fn step_next_and_finish_go_by_expressions() {
    let (status, printed) =
        debug(SHOP, ",b total\n,c\n,n\n,s\n,s\n,s\n,s\n,s\n,s\n,f\n,n\n,n\n,n\n,n\n,n\n,n\n");
    let places: Vec<_> = printed.lines().filter_map(|line| line.strip_prefix("#0 shop.scm:")).collect();
    let expected = [
        "8:9 in total",
        "10:9 in total",
        "10:15 in total",
        "10:27 in total",
        "10:34 in total",
        "10:41 in total",
        "4:15 in price",
        "5:5 in price",
        "10:34 in total",
        "8:9 in total",
        "10:9 in total",
        "8:9 in total",
        "9:9 in total",
        "14:10",
        "15:1",
    ];
    assert_eq!((status, places), (Some(0), expected.into()), "{printed}");
    assert_has(&printed, &["returned 20", "returned 45", "45\n", "(2 4)2"]);
}

#[test]
fn a_line_stops_once_a_pass_or_at_the_next_with_code() {
    let stops = |line: usize| {
        let printed = debug(SHOP, &format!(",b shop.scm:{line}\n{}", ",c\n".repeat(9))).1;
        Vec::from_iter(
            printed
                .lines()
                .filter_map(|line| Some(line.strip_prefix("#0 shop.scm:")?.split(' ').next()?.to_owned())),
        )
    };
    assert_eq!(stops(10), ["10:9", "10:9"]);
    assert_eq!(stops(3), ["4:15", "4:15"]);
    assert_eq!(stops(12), ["12:3", "12:29", "12:29"]);
}

#[test]
fn a_captured_variable_changes_for_all_who_see_it() {
    let printed =
        debug(SHOP, ",b shop.scm:12\n,c\n,c\n,delete\n(define old factor)\n(set! factor (+ old 5))\n,c\n").1;
    assert!(printed.ends_with("(7 14)7"), "{printed}");
}

#[test]
fn a_script_that_is_given_up_fails_and_closes_its_extents() {
    let script = "(define (size text) (strlen text))\n(dynamic-wind values (lambda () (size 5) 1) (lambda () (display 'closed)))";
    let (status, printed) = debug(script, ",c\n,locals\n(set! text 1)\n");
    assert_has(&printed, &["error: strlen", "text = 5", "text cannot be changed", "closed"]);
    assert_eq!(status, Some(70));
}

#[test]
fn debuggable_code_keeps_its_tail_calls_and_folds_its_recursion() {
    let script = "(define (even n) (if (= n 0) (deep 500) (odd (- n 1))))\n(define (odd n) (even (- n 1)))\n\
                  (define (deep n) (if (= n 0) (raise 'bottom) (+ 1 (deep (- n 1)))))\n(even 1000)";
    let printed = debug(script, ",c\n,bt\n,frame 250\nn\n").1;
    assert_has(
        &printed,
        &[
            "(500 times)\n  shop.scm:4:1",
            "#0 shop.scm:3:51 in deep\n     ... and so on, up to #499\n  #500 shop.scm:4:1\n",
            "\n251\n",
        ],
    );
}

#[test]
fn the_collector_may_run_at_any_point_of_a_session() {
    let folder = folder(&[("shop.scm", SHOP)]);
    let mut command = esh(&folder, &["--debug", "shop.scm"]);
    command.env("ESH_GC_STRESS", "1");
    let printed = piped(
        command,
        ",b price\n,c\n(set! item (make-string 9))\n(price 1)\n,c\n,r 1 \"x\"\n,delete\n,f\n,l\n,c\n",
    )
    .1;
    assert_has(&printed, &["debugger", "\n10\n", "returned 90", "items = (\"ab\" \"cde\")", "115(2 4)2"]);
}
