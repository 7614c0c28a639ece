//! Which global a free name stands for: late binding, built-in names, C names and accessors.

use esh_front::bytecode::Home;
use esh_front::{HeaderRequest, Inherited, is_program};

use crate::session::*;

#[test]
fn a_primitive_is_integrated_for_good_only_where_it_cannot_be_redefined() {
    check_after(
        "integrate-primitives",
        &[
            ("(list (car a) (square b) car (car))", "(list [provisional car a] (square b) car (car))"),
            ("(define (car x) x) (car a)", "(car a)"),
            ("(import (only (scheme base) car)) (cadr (car a))", "[provisional cadr [car a]]"),
            (
                "(import (scheme base)) (list (car a) (square b))",
                "(primitive:list [car a] (built-in:square b))",
            ),
        ],
    );
}

#[test]
fn a_declared_name_is_the_files_own_above_its_definition() {
    let mut session = Session::open();
    let forms = read("(begin (define (car x) x)) (define when 1) (define-record-type t (cons) not (a cadr))")
        .unwrap();
    session.expander.declare(session.environment, &forms);
    assert_eq!(session.expand("(when (car (cons (not (cadr a)))))"), "(when (car (cons (not (cadr a)))))");
    assert_eq!(session.inherited_global("car"), Some(global(Home::Primitive, "car")));
}

#[test]
fn scheme_wins_over_headers_and_headers_over_libc() {
    let mut session = Session::open();
    let generation = session.expander.import_generation();
    session.expand("(c-include \"square strlen early\") (c-include \"strlen\")");
    assert_ne!(session.expander.import_generation(), generation);
    for (name, home, there) in [
        ("square", Home::BuiltIn, "square"),
        ("squared", Home::BuiltIn, "square"),
        ("write", Home::Primitive, "write"),
        ("c:square", Home::Foreign(1), "square"),
        ("early", Home::Foreign(1), "early"),
        ("strlen", Home::Foreign(2), "strlen"),
        ("c:write", Home::Foreign(LIBC), "write"),
        (".a.b", Home::Accessor, "a.b"),
    ] {
        assert_eq!(session.inherited_global(name), Some(global(home, there)), "{name}");
    }
    for name in ["unknown", "when", "..a", ".a.", "%record"] {
        assert_eq!(session.inherited(name), None, "{name}");
    }
}

#[test]
fn libc_variables_are_assigned_only_on_purpose() {
    let mut session = Session::open();
    let assignable = |session: &mut Session, name| session.inherited(name).unwrap().assignable;
    assert!(!assignable(&mut session, "optind"));
    assert!(assignable(&mut session, "c:optind") && assignable(&mut session, "errno"));
    session.expand("(import (esh libc headers))");
    assert!(assignable(&mut session, "optind"));
}

#[test]
fn a_closed_environment_sees_only_imports_and_accessors() {
    let mut session = Session::closed();
    assert_eq!(session.expand("(if (car a))"), "(if (car a))");
    assert_eq!((session.inherited("car"), session.inherited("strlen")), (None, None));
    assert_eq!(session.inherited_global(".x"), Some(global(Home::Accessor, "x")));
    session.expander.add_foreign(session.environment, foreign(7, "a"));
    assert_eq!(
        session.inherited("a"),
        Some(Inherited { global: global(Home::Foreign(7), "a"), assignable: true })
    );
}

#[test]
fn c_include_hands_its_options_to_the_host() {
    let mut session = Session::open();
    session.expand(
        r#"(c-include "a.h")
           (c-include "b.h" #:link "m" #:flags ("-DX" "-DY") #:pkg '("p") #:link (list "z"))"#,
    );
    let strings = |items: &[&str]| items.iter().map(|item| item.to_string()).collect();
    let expected = HeaderRequest {
        header: "b.h".into(),
        links: strings(&["m", "z"]),
        packages: strings(&["p"]),
        flags: strings(&["-DX", "-DY"]),
        base: Some("app".into()),
        earlier: vec![1],
        ..HeaderRequest::default()
    };
    assert_eq!(session.host.requests[1], expected);
    check_refusals(&[
        ("\n(c-include \"missing.h\")", "2:1: no such header"),
        ("(c-include \"a.h\" #:link)", "1:18: #:link needs a value"),
        ("(c-include \"a.h\" #:link name)", "1:25: expected a literal string"),
        ("(c-include \"a.h\" #:lib \"m\")", "1:18: malformed `c-include`"),
    ]);
}

#[test]
fn the_host_can_look_names_up_and_define_them() {
    let Session { mut expander, environment, mut host, .. } = Session::open();
    let own = |name| global(Home::Environment(environment.0), name);
    assert_eq!(expander.lookup(environment, "strlen", &mut host), Some(own("strlen")));
    assert_eq!(expander.lookup(environment, "when", &mut host), None);
    assert_eq!(expander.lookup(environment, "mine", &mut host), None);
    assert_eq!(expander.define(environment, "mine"), own("mine"));
    assert_eq!(expander.lookup(environment, "mine", &mut host), Some(own("mine")));
}

#[test]
fn the_image_keeps_unassigned_procedures_apart_from_its_body() {
    let mut session = Session::open();
    let body = session.expander.built_in_body().unwrap();
    assert_eq!(body.globals, [global(Home::BuiltIn, "counter"), global(Home::BuiltIn, "replaced")]);
    assert!(session.expander.built_in_procedure(&global(Home::BuiltIn, "replaced")).is_none());

    let square = session.expander.built_in_procedure(&global(Home::BuiltIn, "square")).unwrap();
    assert_eq!(
        square.to_string(),
        "procedure square, frame of 2\n  clause of 1\n    0  r1 = * r0 r0\n    1  return r1\n"
    );
    assert!(IMAGE.primitives.contains("*") && IMAGE.primitives.contains("write"));
    assert!(!IMAGE.primitives.contains("square") && !IMAGE.primitives.contains("if"));
}

#[test]
fn a_program_starts_by_importing_a_standard_library() {
    let starts_program = |text| is_program(&read(text).unwrap()[0]);
    assert!(starts_program("(import (zlib) (only (scheme base) car))"));
    assert!(!starts_program("(import (zlib))") && !starts_program("(list (scheme base))"));
}
