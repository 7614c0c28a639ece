//! Defining, finding, importing and instantiating libraries.

use esh_front::bytecode::Home;

use crate::session::*;

const FILES: &[(&str, &str)] = &[
    (
        "tools/counter.sld",
        r#"(define-library (tools counter)
             (include-library-declarations "exports.scm")
             (cond-expand (esh (import (scheme base))) (else (import (nothing))))
             (include-ci "counter.scm"))"#,
    ),
    ("tools/exports.scm", "(export count (rename increment! bump!))"),
    (
        "tools/counter.scm",
        "(DEFINE COUNT 0) (define-syntax increment! (syntax-rules () ((_) (set! count 1))))",
    ),
    (
        "user.sld",
        "(define-library (user) (import (scheme base) (tools counter)) (begin (define used count)))",
    ),
    ("hen.sld", "(define-library (hen) (import (egg)))"),
    ("egg.sld", "(define-library (egg) (import (hen)))"),
    ("wrong.sld", "(define-library (other))"),
    ("app/part.scm", "(define part 1)"),
];

fn session() -> Session {
    let mut session = Session::open().with_files(FILES);
    session.expand("0");
    session.procedures.clear();
    session
}

/// The first global of each procedure handed out so far that has one.
fn first_globals(session: &Session) -> Vec<String> {
    session
        .procedures
        .iter()
        .filter_map(|procedure| Some(procedure.globals.first()?.name.to_string()))
        .collect()
}

#[test]
fn a_body_is_handed_out_once_and_after_those_it_needs() {
    let mut session = session();
    session.expand("(import (user)) (import (tools counter) (user))");
    assert_eq!(session.procedures.len(), 4);
    assert_eq!(session.procedures[1].globals[1].name.as_str(), "used");
    assert_eq!(session.procedures[0].globals[0], session.procedures[1].globals[0]);
}

#[test]
fn a_failed_form_instantiates_nothing() {
    let mut session = session();
    session.refusal("(import (tools counter) (absent))");
    session.expand("1");
    assert!(first_globals(&session).is_empty());
    session.refusal("(begin (import (tools counter)) (if))");
    session.expand("(import (tools counter))");
    assert_eq!(first_globals(&session), ["count"]);
}

#[test]
fn only_its_own_macros_may_assign_a_librarys_variable() {
    let mut session = session();
    assert_eq!(session.expand("(import (tools counter)) (bump!)"), "(set! count 1)");
    assert_ne!(session.procedures.last().unwrap().globals[0].home, Home::Environment(session.environment.0));
    assert_eq!(session.refusal("(set! count 1)"), "test:1:7: `count` is imported, so it cannot be assigned");
}

#[test]
fn import_sets_nest() {
    let mut session = Session::closed();
    let text = "(import (rename (prefix (except (only (scheme base) car cons list if) list) s:)
                                (s:car s:cons) (s:cons s:car)))
                (s:if (s:car) (s:cons) (s:list car))";
    assert_eq!(session.expand(text), "(if (primitive:cons) (primitive:car) (s:list car))");
}

#[test]
fn glue_and_exported_c_names_are_inherited() {
    let mut session = Session::closed();
    session.expand("(import (prefix (only (zlib) crc32) z:))");
    assert_eq!(session.inherited_global("z:crc32"), Some(global(Home::Foreign(GLUE), "crc32")));
    assert_eq!((session.inherited("crc32"), session.inherited("z:adler32")), (None, None));

    let mut session = Session::open();
    let text = "(define-library (wrap) (import (scheme base)) (export (rename shown open))
                  (begin (c-include \"shown hidden\")))
                (import (wrap)) (open)";
    assert_eq!(session.expand(text), "(open)");
    assert_eq!(session.inherited_global("open"), Some(global(Home::Foreign(1), "shown")));
    assert_eq!(session.inherited("hidden"), None);
}

#[test]
fn literals_match_across_libraries() {
    let text = "(define-library (m) (import (scheme base)) (export m)
                  (begin (define-syntax m (syntax-rules (in list) ((_ in list) 'matched)))))
                (import (m)) (m in list)";
    assert_eq!(Session::open().expand(text), "'matched");
}

#[test]
fn include_starts_at_the_including_file() {
    assert_eq!(session().expand("(let () (include \"part.scm\") part)"), "(letrec ((part 1)) part)");
    assert_eq!(session().refusal("(include \"gone.scm\")"), "test:1:10: no app/gone.scm");
}

#[test]
fn a_cycle_is_reported_each_time() {
    let mut session = session();
    for _ in 0..2 {
        let expected = "egg.sld:1:31: libraries import each other: (hen) imports (egg) imports (hen)";
        assert_eq!(session.refusal("(import (hen))"), expected);
    }
}

#[test]
fn bad_libraries_and_imports_are_refused() {
    assert_eq!(session().refusal("(import (wrong))"), "test:1:9: wrong.sld does not define (wrong)");
    check_refusals(&[
        ("(import (srfi 999))", "1:9: there is no library (srfi 999)"),
        ("(import (esh core))", "1:9: there is no library (esh core)"),
        ("(import zlib)", "1:9: a library name is a list"),
        ("(import (only (zlib) inflate))", "1:22: (zlib) does not export `inflate`"),
        ("(import (prefix (zlib)))", "1:9: expected a library name, or only"),
        ("(define-library (a) (export b))", "1:29: `b` is exported, but neither defined nor imported"),
        ("(define-library (a) (define b 1))", "1:21: a library holds export"),
        (
            "(define-library (a) (import (scheme base))\n(export car (rename cons car)))",
            "2:13: two different things are exported as `car`",
        ),
    ]);
}
