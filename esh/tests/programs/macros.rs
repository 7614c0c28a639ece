//! Macros against the C compiler, and glue that has to do without one.

use std::fmt::Write;
use std::{env, fs, thread};

use fastrand::Rng;

use crate::{ESH, Folder, IX, run};

const TYPES: [&str; 15] = [
    "_Bool",
    "char",
    "unsigned char",
    "short",
    "unsigned short",
    "int",
    "unsigned",
    "long",
    "unsigned long",
    "long long",
    "__int128",
    "unsigned __int128",
    "float",
    "double",
    "long double",
];
const OPERATORS: &str = "+ - * / % << >> < > <= >= == != & ^ | && ||";
const LITERALS: &str =
    r"0 1 3 017 31u 2L 5UL 7LL 0x80000000 2147483648 0xffffffffffffffff 'a' '\377' 0.5 0.1f 0.1L 0x1.8p1";
/// C gives each the type that a macro gives it in Scheme.
const ARGUMENTS: &str = "0 1 -1 6 -9 200 70000 4294967296 -4294967297 2.5 -0.75";
const BUILTINS: &str = "bswap16 bswap32 bswap64 popcount popcountl";
const MACROS: usize = 400;

fn pick<'a>(random: &mut Rng, words: &'a str) -> &'a str {
    random.choice(words.split(' ').collect::<Vec<_>>()).unwrap()
}

fn expression(random: &mut Rng, depth: usize) -> String {
    if depth == 0 {
        let words = if random.bool() { LITERALS } else { "(a) (b) (r)->narrow (r)->negative (r)->byte" };
        return pick(random, words).to_owned();
    }
    let [x, y, z] = [(); 3].map(|()| {
        let lower = random.usize(..depth);
        expression(random, lower)
    });
    let (ty, operator, other) =
        (random.choice(TYPES).unwrap(), pick(random, OPERATORS), pick(random, OPERATORS));
    match random.u8(..10) {
        0 => format!("({ty}){x}"),
        1 => format!("({} {x})", pick(random, "- + ~ !")),
        2 => format!("({x} ? {y} : {z})"),
        3 => format!("sizeof({x} + {y})"),
        4 => {
            format!("({{ {ty} v{depth} = {x}; v{depth} {}= {y}; v{depth}; }})", pick(random, "+ - * / & >>"))
        }
        5 => format!("__builtin_{}({x})", pick(random, BUILTINS)),
        6 | 7 => format!("({x} {operator} {y} {other} {z})"),
        _ => format!("({x} {operator} {y})"),
    }
}

#[test]
fn random_macros_compute_the_same_in_native_code() {
    let is_integral = |text: &String| {
        ["(r)", ".", "float", "double", "128", "size", "({", "__"].iter().all(|part| !text.contains(part))
    };
    for seed in 0..env::var("ESH_TEST_SEEDS").map_or(1, |seeds| seeds.parse().unwrap()) {
        let (folder, mut random) = (Folder::new(), Rng::with_seed(seed));
        let (mut header, mut script) = (String::new(), "(c-include \"random.h\")\n".to_owned());
        for number in 0..MACROS {
            let body = std::iter::repeat_with(|| expression(&mut random, 3)).find(is_integral).unwrap();
            let (a, b) = (pick(&mut random, ARGUMENTS), pick(&mut random, ARGUMENTS));
            writeln!(header, "#define M{number}(a, b) ({body} + 0)").unwrap();
            writeln!(script, "(write (guard (problem (#t 'refused)) (M{number} {a} {b}))) (newline)")
                .unwrap();
        }
        folder.write("random.h", &header);
        folder.write("random.scm", script);
        let [interpreted, native] = ["--engine=interp", "--engine=native"]
            .map(|engine| folder.esh(&[engine, "random.scm"]).succeeds());
        assert_eq!(native.lines().count(), MACROS);
        for ((expected, result), definition) in interpreted.lines().zip(native.lines()).zip(header.lines()) {
            assert_eq!(result, expected, "seed {seed}: {definition}");
        }
    }
}

/// Where esh refuses, C is undefined or does not compile, so only the other results are compared.
#[test]
fn random_macros_compute_as_the_compiler_does() {
    for seed in 0..env::var("ESH_TEST_SEEDS").map_or(2, |seeds| seeds.parse().unwrap()) {
        let (folder, mut random) = (Folder::new(), Rng::with_seed(seed));
        let mut header =
            "struct fields { unsigned narrow : 5; int negative : 7; unsigned char byte; };\n".to_owned();
        let mut script =
            "(c-include \"random.h\") (define r (c-new \"struct fields\" 21 -3 250))\n".to_owned();
        let mut calls = Vec::new();
        for number in 0..MACROS {
            let (a, b) = (pick(&mut random, ARGUMENTS), pick(&mut random, ARGUMENTS));
            writeln!(header, "#define M{number}(a, b, r) ({} + 0)", expression(&mut random, 3)).unwrap();
            writeln!(script, "(write (guard (problem (#t 'refused)) (M{number} {a} {b} r))) (newline)")
                .unwrap();
            calls.push(format!("M{number}({a}, {b}, &r)"));
        }
        folder.write("random.h", &header);
        folder.write("random.scm", script);
        let results = folder.esh(&["random.scm"]).succeeds();
        let mut computed: Vec<_> =
            calls.iter().zip(results.lines()).filter(|(_, result)| *result != "refused").collect();

        // A branch that is not taken may hold what does not compile, such as `0.5 % 2`.
        let compile = |computed: &[(&String, &str)]| {
            folder.write(
                "calls.inc",
                computed.iter().map(|(call, _)| format!("SHOW({call});\n")).collect::<String>(),
            );
            folder.write("judge.c", include_str!("judge.c"));
            run(&mut folder.command("cc", &["-w", "judge.c", "-o", "judge"]), "").errors
        };
        let (errors, mut line) = (compile(&computed), 0);
        computed.retain(|_| {
            line += 1;
            !errors.contains(&format!("calls.inc:{line}:"))
        });
        assert_eq!(compile(&computed), "");
        let expected = run(&mut folder.command("./judge", &[]), "").succeeds();
        assert!(computed.len() > MACROS / 2 && computed.len() == expected.lines().count());
        for ((call, result), expected) in computed.iter().zip(expected.lines()) {
            let real =
                |text: &str| text.replace("inf.0", "inf").replace("nan.0", "nan").parse::<f64>().unwrap();
            let agrees = match expected.strip_prefix("real ") {
                Some(expected) => {
                    result.contains(['.', 'e'])
                        && (real(result) == real(expected)
                            || real(result).is_nan() && real(expected).is_nan())
                }
                None => *result == expected,
            };
            let definition =
                header.lines().find(|line| line.contains(call.split_inclusive('(').next().unwrap()));
            assert!(agrees, "seed {seed}: {call} is {expected}, not {result}\n{}", definition.unwrap());
        }
    }
}

#[test]
fn glue_needs_a_compiler_only_for_a_macro_that_was_not_instantiated() {
    let folder = Folder::new();
    folder.write(
        "tools.h",
        "static inline int next(void) { static int count; return ++count; }
         #define LOAD(pointer) __atomic_load_n(pointer, __ATOMIC_RELAXED)
         #define TWICE(x) (2 * (x))",
    );
    run(&mut folder.command(IX, &["tools.h", "--instantiate", "LOAD(int *)"]), "").succeeds();
    let bare = |forms: &str| {
        run(folder.command(ESH, &["-p", &format!("(import (tools)) {forms}")]).env("PATH", ""), "")
    };
    bare("(LOAD (c-new \"long\" 1))").fails(70, "ix --instantiate 'LOAD(long *)'");
    assert_eq!(folder.esh(&["-p", "(import (tools)) (LOAD (c-new \"short\" 5))"]).succeeds(), "5\n");
    fs::remove_file(folder.0.path().join("tools.h")).unwrap();
    assert_eq!(bare("(list (next) (next) (TWICE 4) (LOAD (c-new \"int\" 7)))").succeeds(), "(1 2 8 7)\n");
}

#[test]
fn each_use_of_an_instantiated_macro_has_its_own_statics_without_a_compiler() {
    for header in ["tally.h", "tally.hpp"] {
        let folder = Folder::new();
        folder.write(
            header,
            "static int total;
             __attribute__((constructor)) static void start(void) { total += 100; }
             #define TALLY(x) ({ static int sum; total += x; sum += x; sum + 0; })",
        );
        run(&mut folder.command(IX, &[header, "--instantiate", "TALLY(int)"]), "").succeeds();
        let forms = "(import (tally)) (list (map TALLY '(1 2)) (map TALLY '(10 20)) (TALLY 5) total)";
        let printed = run(folder.command(ESH, &["-p", forms]).env("PATH", ""), "").succeeds();
        assert_eq!(printed, "((1 3) (10 30) 5 138)\n");
    }
}

#[test]
fn uses_of_macros_with_statics_are_limited() {
    let forms = r##"(c-inline "#define N() ({ static int n; ++n; })") (define (first) (N)) (first)
        (define (use) (eval '(N) (interaction-environment)))
        (do ((i 0 (+ i 1))) ((= i 4096)) (use))
        (display (first))
        (guard (e (#t (display (error-object-message e)))) (use))
        (first)"##;
    let printed = Folder::new().esh(&["-p", forms]).succeeds();
    assert!(printed.starts_with('2') && printed.ends_with("3\n"), "{printed}");
    assert!(printed.contains("the limit of 4096"), "{printed}");
}

#[test]
fn a_use_of_a_macro_with_statics_follows_its_name() {
    let forms = r##"(c-inline "#define N() ({ static int n; ++n; })") (define (f) (N)) (display (list (f) (f)))
        (eval '(c-inline "#define N() ({ static int n = 10; ++n; })") (interaction-environment))
        (display (list (f) (f)))
        (eval '(define (N) 'own) (interaction-environment)) (f)"##;
    assert_eq!(Folder::new().esh(&["-p", forms]).succeeds(), "(1 2)(11 12)own\n");
}

#[test]
fn code_above_the_import_of_a_macro_with_statics_has_its_own_uses() {
    let folder = Folder::new();
    folder.write("tick.h", "#define TICK() ({ static int ticks; ++ticks; })");
    run(&mut folder.command(IX, &["tick.h"]), "").succeeds();
    folder.write("users.scm", "(define (a) (TICK))\n(define (b) (TICK))\n");
    folder.write("importer.scm", "(import (tick))\n");
    let script = "(load \"users.scm\")\n(load \"importer.scm\")\n(display (list (a) (a) (b)))\n";
    folder.write("main.scm", script);
    // The second run has the cache.
    for _ in 0..2 {
        assert_eq!(folder.esh(&["main.scm"]).succeeds(), "(1 2 1)");
    }
    assert!(run(&mut folder.command(ESH, &[]), script).succeeds().contains("(1 2 1)"));

    let mut scheme =
        esh::Interpreter::builder().allow(esh::Capability::C).library_folder(folder.0.path()).build();
    scheme.eval::<()>("(define (a) (TICK)) (import (tick)) (a) (a) (a)").unwrap();
    assert_eq!([(); 2].map(|()| scheme.call::<i32>("TICK", ()).unwrap()), [1, 2]);
    assert_eq!(scheme.eval::<i32>("(a)").unwrap(), 4);
}

#[test]
fn a_thread_local_variable_is_that_of_the_thread_which_uses_it() {
    let folder = Folder::new();
    folder.write("ticket.h", "extern _Thread_local int ticket; int read_ticket(void);");
    folder.write("ticket.c", "_Thread_local int ticket = 1; int read_ticket(void) { return ticket; }");
    run(&mut folder.command("cc", &["-shared", "-fPIC", "ticket.c", "-o", "libticket.so"]), "").succeeds();
    run(&mut folder.command(IX, &["ticket.h", "-l", "./libticket.so"]), "").succeeds();
    let add = |amount: i32| {
        let mut scheme =
            esh::Interpreter::builder().allow(esh::Capability::C).library_folder(folder.0.path()).build();
        scheme
            .eval::<i32>(&format!("(import (ticket)) (set! ticket (+ ticket {amount})) (read_ticket)"))
            .unwrap()
    };
    assert_eq!(add(10), 11);
    assert_eq!(thread::scope(|scope| scope.spawn(|| add(100)).join().unwrap()), 101);
}

#[test]
fn a_compiled_macro_has_the_state_of_its_own_glue_or_is_refused() {
    let folder = Folder::new();
    let header = "static int level;\n#define LEVEL(order) __atomic_load_n(&level, order)\n";
    folder.write("level.h", header);
    run(&mut folder.command(IX, &["level.h"]), "").succeeds();
    assert_eq!(folder.esh(&["-p", "(import (level)) (set! level 3) (LEVEL 0)"]).succeeds(), "3\n");
    folder.write("level.h", header.replace("int level", "unsigned level"));
    folder.esh(&["-p", "(import (level)) (LEVEL 0)"]).fails(70, "its header has changed");
}

#[test]
fn a_compiled_macro_that_uses_no_state_outlasts_a_change_to_its_header() {
    let folder = Folder::new();
    let header = "static const int table[] = {1, 2, 3};\nstatic int unrelated;\n\
                  #define AT(i) __atomic_load_n(&table[i], 0)\n";
    folder.write("table.h", header);
    run(&mut folder.command(IX, &["table.h"]), "").succeeds();
    folder.write("table.h", format!("/* A comment. */\n{header}"));
    assert_eq!(folder.esh(&["-p", "(import (table)) (AT 1)"]).succeeds(), "2\n");
}
