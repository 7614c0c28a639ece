//! Rust values as Scheme objects: their members, their loans and their collection.

use std::num::NonZeroU64;
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use esh::{Capability, Context, Interpreter, Object, Trace, Tracer, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Object)]
struct Point {
    pub x: f64,
    pub y: f64,
}

#[esh::methods]
impl Point {
    fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }

    fn origin() -> Self {
        Self::default()
    }

    fn plus(self, other: &Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }

    #[esh(name = "move!")]
    fn move_by(&mut self, step: Point) {
        *self = self.plus(&step);
    }

    fn absorb(&mut self, other: &Self) {
        self.move_by(*other);
    }
}

#[derive(Default, Object)]
struct Player {
    name: String,
    pub hit_points: u8,
    #[esh(read_only)]
    pub home: Point,
    pub position: Point,
    pub trail: Vec<Point>,
    pub on_hit: Option<Value>,
    #[esh(skip)]
    pub token: Arc<()>,
}

#[esh::methods]
impl Player {
    fn name(&self) -> &str {
        &self.name
    }

    fn set_name(&mut self, name: &str) {
        self.name = name.to_uppercase();
    }

    fn is_alive(&self) -> bool {
        self.hit_points > 0
    }

    fn hit(&mut self, context: &mut Context) -> esh::Result<()> {
        self.hit_points -= 1;
        self.on_hit.iter().try_for_each(|handler| context.call(handler, ()))
    }

    #[esh(call)]
    fn greet(&self, greeting: String) -> String {
        format!("{greeting}, {}", self.name)
    }
}

fn interpreter() -> Interpreter {
    let mut scheme =
        Interpreter::builder().collector_stress(NonZeroU64::MIN).allow(Capability::Threads).build();
    scheme.define_type::<Point>().unwrap();
    scheme.define("player", Player { hit_points: 2, ..Player::default() }).unwrap();
    scheme
}

#[track_caller]
fn shown(scheme: &mut Context, text: &str) -> String {
    scheme
        .eval::<Value>(text)
        .map_or_else(|error| error.message().to_owned(), |value| scheme.write(&value).unwrap())
}

#[test]
fn fields_and_methods_work_as_those_of_any_type() {
    let scheme = &mut interpreter();
    assert_eq!(
        shown(
            scheme,
            "(set! (.name player) \"al\") (list (player \"hi\") (.name player) (.alive? player) player)"
        ),
        r#"("hi, AL" "AL" #t #<player>)"#
    );
    assert_eq!(shown(scheme, "(.plus (make-point 1 2) (point-origin))"), "#<Point { x: 1.0, y: 2.0 }>");
    assert_eq!(
        shown(
            scheme,
            "(list (equal? (make-point 0 0) (point-origin)) (equal? (point-origin) player) (point? player))"
        ),
        "(#t #f #f)"
    );
    assert_eq!(
        shown(
            scheme,
            "(define-method (+ (a <point>) (b <point>)) (.plus a b)) (.y (+ (make-point 1 2) (make-point 3 4)))"
        ),
        "6.0"
    );
    assert_eq!(
        shown(scheme, "(set! (.hit-points player) 256)"),
        ".hit-points: argument 2: expected an integer from 0 to 255, got 256"
    );
    assert_eq!(
        shown(scheme, "(.plus (point-origin) player)"),
        ".plus: argument 2: expected an object of type point, got #<player>"
    );
    assert_eq!(shown(scheme, "(set! (.alive? player) #f)"), ".alive?: the host does not let this be changed");
    assert!(shown(scheme, "(.token player)").contains("no field token"));
    assert!(scheme.eval::<()>("(make <point>)").is_err());
}

#[test]
fn a_field_that_is_an_object_is_a_view() {
    let scheme = &mut interpreter();
    let text = "(set! (.position.x player) 5)
                (set! (.trail player) (list (make-point 1 1) (make-point 2 2)))
                (for-each (lambda (point) (.move! point (.position player))) (.trail player))
                (define last (cadr (.trail player)))
                (map .x (.trail player))";
    assert_eq!(shown(scheme, text), "(6.0 7.0)");
    assert!(shown(scheme, "(set! (.home.x player) 1)").contains("can only be read"));
    assert!(shown(scheme, "(set! (.trail player) '()) (.x last)").contains("no longer"));
    assert_eq!(
        shown(scheme, "(define place (.position player)) (set! player #f) (collect-garbage) (.x place)"),
        "5.0"
    );
}

#[test]
fn what_would_break_rusts_rules_is_an_error() {
    let scheme = &mut interpreter();
    assert_eq!(
        shown(scheme, "(define p (make-point 1 1)) (.absorb p p)"),
        ".absorb: this point is being changed by a call in progress"
    );
    assert!(
        shown(scheme, "(set! (.on-hit player) (lambda () (.name player))) (.hit player)")
            .contains("is being changed")
    );
    assert_eq!(shown(scheme, "(.move! p p) (.x p)"), "2.0");

    let point: Value = scheme.get("p").unwrap();
    scheme.with_mut(&point, |point: &mut Point| point.y = 9.0).unwrap();
    assert_eq!(scheme.take::<Point>(&point).unwrap(), Point::new(2.0, 9.0));
    assert_eq!(shown(scheme, "(.x p)"), ".x: this point has been taken back by the host");
}

#[test]
fn a_loan_ends_with_its_call_or_scope() {
    let (scheme, mut player) = (&mut interpreter(), Player::default());
    scheme
        .eval::<()>("(define kept #f) (define (update p n) (set! kept (.position p)) (set! (.x kept) n))")
        .unwrap();
    scheme.call::<()>("update", (&mut player, 3)).unwrap();
    assert_eq!(player.position.x, 3.0);
    assert_eq!(shown(scheme, "(.x kept)"), ".x: this point was lent for a call or scope that has ended");
    assert!(scheme.call::<()>("update", (&player, 4)).unwrap_err().message().contains("only for reading"));

    let panicked = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        scheme.scope(|scope| {
            let lent = scope.lend_mut(&mut player).unwrap();
            assert!(scope.take::<Player>(&lent).is_err());
            scope.define("lent", lent).unwrap();
            let elsewhere =
                "(import (srfi 18)) (thread-join! (thread-start! (make-thread (lambda () (.name lent)))))";
            assert!(shown(scope, elsewhere).contains("only on the thread"));
            scope.eval::<()>("(update lent 5)").unwrap();
            std::panic::resume_unwind(Box::new(7));
        })
    }));
    assert_eq!((panicked.unwrap_err().downcast_ref(), player.position.x), (Some(&7), 5.0));
    assert!(shown(scheme, "(.name lent)").contains("has ended"));
}

#[test]
fn cycles_through_objects_are_collected() {
    let (mut scheme, token) = (Interpreter::new(), Arc::new(()));
    let share = token.clone();
    scheme.define_function("player", move || Player { token: share.clone(), ..Player::default() });
    let text = "(define (cycle n) (let ((p (player))) (set! (.on-hit p) (lambda () (cons n p))) p))
                (define kept (cycle 7))
                (do ((i 0 (+ i 1))) ((= i 1000)) (cycle i))";
    scheme.eval::<()>(text).unwrap();
    let held: Value = scheme.eval("(.on-hit (cycle 8))").unwrap();
    scheme.collect_garbage().unwrap();
    // The stack is scanned conservatively, so a few may stay.
    assert!((4..20).contains(&Arc::strong_count(&token)), "{}", Arc::strong_count(&token));
    assert_eq!(scheme.eval::<i32>("(car ((.on-hit kept)))").unwrap(), 7);
    assert_eq!(scheme.call::<esh::Pair<i32, Value>>(&held, ()).unwrap().0, 8);
    drop(scheme);
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn a_wrong_trace_or_a_panicking_drop_does_no_harm() {
    struct Liar(Arc<Mutex<Value>>);
    impl Object for Liar {
        const NAME: &str = "liar";
    }
    impl Trace for Liar {
        fn trace(&self, tracer: &mut Tracer) {
            self.0.trace(tracer);
        }
    }
    impl Drop for Liar {
        fn drop(&mut self) {
            std::panic::resume_unwind(Box::new(()));
        }
    }
    let mut scheme = Interpreter::new();
    let values: Vec<Value> = scheme.eval("(map list (make-list 100 1))").unwrap();
    let shared = Vec::from_iter(values.into_iter().map(Mutex::new).map(Arc::new));
    shared.iter().for_each(|share| drop(scheme.object(Liar(share.clone())).unwrap()));
    scheme.collect_garbage().unwrap();
    let write =
        |share: &Arc<Mutex<Value>>| scheme.write(&share.lock().unwrap()).map_err(|error| error.to_string());
    let outcomes: Vec<_> = shared.iter().map(write).collect();
    assert!(outcomes.iter().any(Result::is_err));
    assert!(outcomes.iter().all(|outcome| {
        outcome.as_ref().map_or_else(|error| error.contains("was collected"), |text| text == "(1)")
    }));
}

#[test]
fn an_object_that_is_not_send_stays_on_its_thread() {
    #[derive(Object)]
    struct Counted<T> {
        pub count: u32,
        _share: Rc<T>,
    }
    let (mut scheme, share) = (interpreter(), Rc::new(()));
    scheme.define("counted", Counted { count: 1, _share: share.clone() }).unwrap();
    let text = "(import (srfi 18)) (define (elsewhere f) (thread-join! (thread-start! (make-thread f))))
                (list (.count counted) (elsewhere (lambda () (.hit-points player))))";
    assert_eq!(shown(&mut scheme, text), "(1 2)");
    assert!(shown(&mut scheme, "(elsewhere (lambda () (.count counted)))").contains("only on the thread"));
    drop(scheme);
    assert_eq!(Rc::strong_count(&share), 1);
}
