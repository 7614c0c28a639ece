//! Std's types, derived conversions and serde. The collector runs at every chance.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Debug;
use std::num::{NonZeroU16, NonZeroU64};
use std::path::PathBuf;
use std::time::Duration;

use esh::{Capability, Context, ErrorKind, FromScheme, Interpreter, IntoScheme, Pair, Serde, Symbol, Value};
use serde::{Deserialize, Serialize};

fn interpreter() -> Interpreter {
    Interpreter::builder().collector_stress(NonZeroU64::MIN).allow(Capability::C).build()
}

/// `value` is written as `text`, and comes back the same.
#[track_caller]
fn round_trip<T: FromScheme + IntoScheme + Clone + PartialEq + Debug>(
    scheme: &mut Context,
    value: T,
    text: &str,
) {
    let converted = scheme.value(value.clone()).unwrap();
    assert_eq!(scheme.write(&converted).unwrap(), text);
    assert_eq!(scheme.convert::<T>(&converted).unwrap(), value);
}

#[track_caller]
fn refusal<T: FromScheme + Debug>(scheme: &mut Context, text: &str) -> String {
    scheme.eval::<T>(text).unwrap_err().message().to_owned()
}

#[test]
fn std_types_convert_both_ways() {
    let scheme = &mut interpreter();
    round_trip(scheme, (i128::MIN, u128::MAX), &format!("({} {})", i128::MIN, u128::MAX));
    round_trip(scheme, (i64::MIN, u64::MAX, -1_i8), "(-9223372036854775808 18446744073709551615 -1)");
    round_trip(scheme, vec![1_u8, 255], "#u8(1 255)");
    round_trip(scheme, [0.5_f32, f32::INFINITY], "(0.5 +inf.0)");
    round_trip(
        scheme,
        BTreeMap::from([("a".to_owned(), vec![1]), ("b".to_owned(), vec![])]),
        r#"(("a" 1) ("b"))"#,
    );
    round_trip(scheme, BTreeSet::from(['a', 'b']), r"(#\a #\b)");
    round_trip(scheme, Pair(Symbol("key".to_owned()), Box::new(PathBuf::from("/a b"))), r#"(key . "/a b")"#);
    round_trip(scheme, Duration::from_millis(1500), "1.5");
    for truth in [None, Some(false), Some(true)] {
        let value = scheme.value(truth).unwrap();
        assert_eq!(scheme.convert::<Option<bool>>(&value).unwrap(), truth);
    }
    let map: HashMap<String, i32> = scheme.eval("'((a . 1) (b . 2) (a . 3))").unwrap();
    assert_eq!(map, HashMap::from([("a".into(), 1), ("b".into(), 2)]));
}

#[test]
fn what_does_not_fit_is_refused_with_its_place() {
    let scheme = &mut interpreter();
    assert_eq!(
        refusal::<Vec<Vec<u8>>>(scheme, "'(() (1 -1))"),
        "element 2: element 2: expected an integer from 0 to 255, got -1"
    );
    assert_eq!(refusal::<f32>(scheme, "1e39"), "expected a number in the range of f32, got 1.0e+39");
    assert!(refusal::<f64>(scheme, "(expt 10 400)").starts_with("expected a number in the range of f64"));
    assert_eq!(refusal::<NonZeroU16>(scheme, "0"), "expected an integer other than zero, got 0");
    assert_eq!(refusal::<Duration>(scheme, "-1"), "expected a number of seconds, got -1");
    assert_eq!(refusal::<[i32; 2]>(scheme, "'(1)"), "expected 2 elements, got (1)");
    assert_eq!(refusal::<(i32, i32)>(scheme, "1"), "expected 2 values or elements, got 1");
    assert_eq!(refusal::<Vec<i32>>(scheme, "'#0=(1 . #0#)"), "expected a list or a vector, got #0=(1 . #0#)");
    assert_eq!(refusal::<HashMap<String, i32>>(scheme, "'((a . x))"), "a: expected an exact integer, got x");
}

#[derive(Clone, Debug, PartialEq, FromScheme, IntoScheme)]
struct Window {
    title: String,
    size: Size,
    #[esh(name = "full?", default)]
    is_full: bool,
    on_close: Option<Shape>,
    #[esh(skip)]
    frames: u32,
}

#[derive(Clone, Debug, PartialEq, FromScheme, IntoScheme)]
struct Size(u32, u32);

#[derive(Clone, Debug, PartialEq, FromScheme, IntoScheme)]
struct Wrapper<T>(T);

#[derive(Clone, Debug, PartialEq, FromScheme, IntoScheme, Serialize, Deserialize)]
enum Shape {
    TinyDot,
    Circle(f64),
    Line(i32, i32),
    Box { width: i32, height: i32 },
    Group(Vec<Shape>),
}

#[test]
fn derived_types_convert_both_ways() {
    let scheme = &mut interpreter();
    let window = Window { title: "a".into(), size: Size(3, 4), is_full: false, on_close: None, frames: 0 };
    round_trip(scheme, window.clone(), r#"#<window title: "a" size: (3 4) full?: #f on-close: #f>"#);
    round_trip(scheme, Wrapper(7), "7");
    let shapes =
        vec![Shape::TinyDot, Shape::Circle(1.5), Shape::Line(1, 2), Shape::Box { width: 3, height: 4 }];
    round_trip(
        scheme,
        Shape::Group(shapes),
        "(group (tiny-dot (circle 1.5) (line 1 2) (box (width . 3) (height . 4))))",
    );

    let record = r#"(define-record-type w (w title size) w? (title title) (size size)) (w "a" #(3 4))"#;
    for text in [r#"'((title . "a") (size 3 4))"#, r#"'(#:size (3 4) #:title "a")"#, record] {
        assert_eq!(scheme.eval::<Window>(text).unwrap(), window);
    }
    scheme.define("one", window.clone()).unwrap();
    scheme.define("other", window).unwrap();
    assert_eq!(
        scheme.eval::<(String, bool)>("(values (.title one) (equal? one other))").unwrap(),
        ("a".into(), true)
    );
    assert!(refusal::<()>(scheme, "(set! (.title one) \"b\")").contains("cannot be changed"));

    #[derive(Debug, PartialEq, FromScheme)]
    struct Time {
        tv_sec: i64,
        tv_usec: i64,
    }
    assert_eq!(
        scheme.eval::<Time>(r#"(c-new "struct timeval" 1 2)"#).unwrap(),
        Time { tv_sec: 1, tv_usec: 2 }
    );
}

#[test]
fn derived_types_say_what_is_wrong() {
    let scheme = &mut interpreter();
    assert_eq!(refusal::<Window>(scheme, "'((size 3 4))"), "the field title is missing");
    assert_eq!(
        refusal::<Window>(scheme, "'((titel . 1))"),
        "expected one of the fields title, size, full?, on-close, got titel"
    );
    assert_eq!(
        refusal::<Window>(scheme, r#"'(#:title "" #:size (1 x))"#),
        "size: element 2: expected an exact integer, got x"
    );
    assert_eq!(refusal::<Window>(scheme, "5"), "expected an association list or a record, got 5");
    assert!(refusal::<Shape>(scheme, "'square").starts_with("expected one of the variants tiny-dot, circle"));
    assert!(scheme.eval::<Shape>("'(tiny-dot 1)").is_err());
    let mut scheme = Interpreter::new();
    assert_eq!(scheme.eval::<Shape>("'#0=(group (#0#))").unwrap_err().kind(), ErrorKind::Limit);
    assert!(refusal::<Serde<Shape>>(&mut scheme, "'#0=(group (#0#))").contains("circular"));
}

#[test]
fn a_conversion_of_the_hosts_may_run_scheme_and_collect() {
    struct Forced(String);
    impl FromScheme for Forced {
        fn from_scheme(value: &Value, context: &mut Context) -> esh::Result<Self> {
            context.collect_garbage()?;
            context.call(value, ()).map(Self)
        }
    }
    impl IntoScheme for Forced {
        fn into_scheme(self, context: &mut Context) -> esh::Result<Value> {
            context.collect_garbage()?;
            context.call("string-upcase", (self.0,))
        }
    }
    let scheme = &mut interpreter();
    let forced: Vec<(Forced, Forced)> =
        scheme.eval(r#"(map (lambda (s) (list (lambda () s) (lambda () "z"))) '("a" "b" "c"))"#).unwrap();
    let list: Value = scheme.call("list", forced).unwrap();
    assert_eq!(scheme.write(&list).unwrap(), r#"(("A" "Z") ("B" "Z") ("C" "Z"))"#);
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    listen_port: u16,
    verbose: Option<bool>,
    name: Option<String>,
    shapes: Vec<Shape>,
    limits: BTreeMap<String, (u8, f64)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Any {
    Truth(bool),
    Integer(i64),
    Real(f64),
    Text(String),
    List(Vec<Any>),
    Map(BTreeMap<String, Any>),
}

#[test]
fn serde_converts_both_ways() {
    let scheme = &mut interpreter();
    let settings = Settings {
        listen_port: 80,
        verbose: Some(false),
        name: None,
        shapes: vec![
            Shape::TinyDot,
            Shape::Circle(1.0),
            Shape::Line(1, 2),
            Shape::Box { width: 3, height: 4 },
        ],
        limits: BTreeMap::from([("low".into(), (1, 0.5))]),
    };
    let text = "((listen_port . 80) (verbose . #f) (name . #f) \
                (shapes TinyDot (Circle 1.0) (Line 1 2) (Box (width . 3) (height . 4))) (limits (low 1 0.5)))";
    round_trip(scheme, Serde(settings.clone()), text);
    let unset = scheme.value(Serde(Settings { verbose: None, ..settings.clone() })).unwrap();
    assert_eq!(scheme.convert::<Serde<Settings>>(&unset).unwrap().0.verbose, None);
    let lispy = "'(#:listen-port 80 #:verbose #f #:limits ((\"low\" 1 1/2))
                   #:shapes #(tiny-dot (circle 1) (line 1 2) (box #:width 3 #:height 4)))";
    assert_eq!(scheme.eval::<Serde<Settings>>(lispy).unwrap().0, settings);

    let lists = Any::List(vec![Any::List(vec![Any::Text("a".into()), Any::Integer(-1)])]);
    let any = Any::Map(BTreeMap::from([
        ("a".into(), lists),
        ("b".into(), Any::Real(0.5)),
        ("c".into(), Any::Truth(false)),
    ]));
    round_trip(scheme, Serde(any), r#"((a ("a" -1)) (b . 0.5) (c . #f))"#);

    assert_eq!(
        refusal::<Serde<Settings>>(scheme, "'((listen-port . 70000))"),
        "listen-port: expected an integer from 0 to 65535, got 70000"
    );
    assert!(refusal::<Serde<Settings>>(scheme, "'((port . 1))").starts_with("unknown field `port`"));
    assert_eq!(
        refusal::<Serde<Any>>(scheme, "(list car)"),
        "element 1: expected plain data, got #<primitive car>"
    );
}
