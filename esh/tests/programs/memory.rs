//! The heap's limit, and the collection of `malloc` blocks.

use super::{ESH, Folder, run};

const HOARD: &str = "(define (hoard) (let more ((all '())) (more (cons (make-vector 10 0) all))))
    (define (outcome thunk) (guard (problem (#t (error-object-message problem))) (thunk)))";
const FULL: &str = "out of memory: the heap has reached its limit\n";
const PEAK_MEGABYTES: &str =
    "(let-values (((status usage) (getrusage RUSAGE_SELF &out))) (quotient (.ru_maxrss usage) 1024))";

fn limited(forms: &str) -> super::Outcome {
    Folder::new().esh(&["--heap-limit=32", "-e", HOARD, "-p", forms])
}

#[test]
fn outgrowing_the_limit_is_an_error_that_a_program_survives() {
    assert_eq!(limited("(outcome hoard) (outcome hoard) (outcome hoard)").succeeds(), FULL);
    assert_eq!(limited("(outcome hoard) (length (make-list 1000000))").succeeds(), "1000000\n");
    limited("(hoard)").fails(70, FULL);
    Folder::new().esh(&["--heap-limit=much", "-p", "1"]).fails(2, "megabytes");
}

#[test]
fn a_primitive_that_overshoots_the_limit_gives_the_same_error() {
    assert_eq!(
        limited("(outcome (lambda () (let more ((all '(1))) (more (append all all)))))").succeeds(),
        FULL
    );
    limited("(let more ((text \"a\")) (more (string-append text text)))").fails(70, "out of memory");
}

#[test]
fn a_program_that_ignores_the_error_is_stopped() {
    let forms = "(define all '())
        (let again () (outcome (lambda () (let more () (set! all (cons 0 all)) (more)))) (again))";
    limited(forms).fails(70, FULL);
}

#[test]
fn garbage_makes_way_for_a_large_object() {
    let forms = "(define big #f)
        (do ((i 0 (+ i 1))) ((= i 20) 'done) (set! big #f) (set! big (make-bytevector 14000000 1)) (make-list 100))";
    assert_eq!(limited(forms).succeeds(), "done\n");
}

#[test]
fn a_limit_on_address_space_gives_the_same_error() {
    let script = "ulimit -v 1600000 && exec \"$ESH\" -e \"$0\" -p '(outcome hoard)'";
    assert_eq!(run(&mut Folder::new().command("sh", &["-c", script, HOARD]), "").succeeds(), FULL);
}

#[test]
fn leaked_blocks_are_freed_only_on_request() {
    let folder = Folder::new();
    let forms = "(define kept (strdup \"kept\"))
        (define port (open-input-file \"/dev/zero\"))
        (do ((i 0 (+ i 1))) ((= i 30000)) (memset (malloc 10000) 1 10000))
        (assert (and (equal? (c-string kept) \"kept\") (eqv? (read-char port) #\\null)))
        (assert (= (snprintf #f 0 \"%d\" 42) 2))";
    let arguments = ["-e", forms, "-p", PEAK_MEGABYTES];
    let peak = |outcome: super::Outcome| outcome.succeeds().trim().parse::<usize>().unwrap();
    assert!(peak(folder.esh(&arguments)) > 250);
    assert!(peak(folder.esh(&[&["--collect-malloc"], &arguments[..]].concat())) < 100);
    assert!(peak(run(folder.command(ESH, &arguments).env("ESH_COLLECT_MALLOC", "1"), "")) < 100);
}

#[test]
fn leaks_are_collected_while_c_keeps_control() {
    let forms = r#"(c-inline "
        #include <stdlib.h>
        #include <unistd.h>
        void *volatile latest;
        void litter(void) {
          for (int i = 0; i < 100000; i++) {
            latest = malloc(3000);
            if (i % 1000 == 0) usleep(5000);
          }
        }")
        (litter)
        ;; A safe point after the call would account for one.
        (> (cdr (assq 'full-collections (gc-stats))) 1)"#;
    assert_eq!(Folder::new().esh(&["--collect-malloc", "-p", forms]).succeeds(), "#t\n");
}
