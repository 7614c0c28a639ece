//! Classes, methods and metaobjects from Rust.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use esh::{Class, Context, Interpreter, Metaobject, Method, Result, Value, Values, View};

fn written(scheme: &mut Context, text: &str) -> String {
    let value: Value = scheme.eval(text).unwrap();
    scheme.write(&value).unwrap()
}

#[test]
fn rust_and_scheme_share_classes_and_methods() -> Result<()> {
    let mut scheme = Interpreter::new();
    let shape = scheme.define_class(Class::new("<shape>").slot("name"))?;
    let round = scheme.define_class(Class::new("<round>").parent(&shape))?;
    scheme.define_method("kind", &[&shape], |_: Value| vec!["shape"])?;
    let around = scheme.function("kind", |context: &mut Context, next: Value, this: Value| {
        context.call::<Vec<String>>(&next, (this,)).map(|kinds| [vec!["round".to_owned()], kinds].concat())
    })?;
    let kind = scheme.selector("kind")?;
    scheme.add_method(&kind, Method::new([round], around).with_next())?;
    scheme.eval::<()>(
        "(define-class <ball> (<round>)) (define-method (kind (x <ball>)) (cons \"ball\" (next-method)))",
    )?;
    assert_eq!(written(&mut scheme, "(kind (make <ball>))"), r#"("ball" "round" "shape")"#);

    let (ball, name): (Value, _) = (scheme.get("<ball>")?, scheme.value("red")?);
    let instance = scheme.instance(&ball, &[("name", &name)])?;
    assert_eq!((scheme.type_of(&instance)?, scheme.is_a(&instance, &shape)?), (ball, true));
    assert_eq!(scheme.write(&instance)?, r#"#<ball name: "red">"#);
    assert!(
        scheme.class(Class::new("<bad>").parent(&name)).unwrap_err().message().contains("inherited from")
    );
    Ok(())
}

#[test]
fn operators_accessors_and_calls_take_rust_methods() -> Result<()> {
    let mut scheme = Interpreter::new();
    scheme.define_method("*", &["<string>", "<integer>"], |text: &str, count: usize| text.repeat(count))?;
    scheme.define_method(".upper", &["<string>"], |text: &str| text.to_uppercase())?;
    scheme.define_method("length", &["<string>"], |text: &str| text.len())?;
    scheme.define_method("pause", &["<string>"], |text: String| text)?;
    let (call, string) = (scheme.selector("call-object")?, scheme.built_in("<string>")?);
    let join =
        scheme.function("join", |between: String, Values(parts): Values<String>| parts.join(&between))?;
    scheme.add_method(&call, Method::new([string.clone()], join).with_rest())?;
    let text = r#"(list (* "ab" 2 2) (.upper "a") (length "abc") (length '(1)) ("-" "a" "b"))"#;
    assert_eq!(written(&mut scheme, text), r#"("abababab" "A" 3 1 "a-b")"#);

    let stored = Arc::new(AtomicI64::new(0));
    let place = stored.clone();
    let store =
        scheme.function("store", move |_: String, value: i64| place.store(value, Ordering::Relaxed))?;
    let (getter, top) = (scheme.selector("setting")?, scheme.built_in("<top>")?);
    let setter = scheme.setter_selector(&getter)?;
    scheme.add_method(&setter, Method::new([string, top], store))?;
    scheme.eval::<()>(r#"(set! (setting "volume") 11)"#)?;
    assert_eq!(stored.load(Ordering::Relaxed), 11);
    assert!(scheme.built_in("%record-ref").is_err() && scheme.built_in("no-such-thing").is_err());
    Ok(())
}

#[test]
fn a_metaobject_answers_until_it_is_invalidated() -> Result<()> {
    /// Answers `.x` and the like with a serial number, and has each class inherit from its parameters too.
    struct Counting(AtomicI64);
    impl Metaobject for Counting {
        fn lookup(&self, context: &mut Context, _: &Value, selector: &str) -> Result<Option<Value>> {
            let Some(name) = selector.strip_prefix('.') else { return Ok(None) };
            let answer = format!("{name} {}", self.0.fetch_add(1, Ordering::Relaxed));
            context.function(selector, move |_: Value| answer.clone()).map(Some)
        }
        fn ancestors(
            &self,
            _: &mut Context,
            parents: &[Value],
            parameters: &[Value],
        ) -> Result<Option<Vec<Value>>> {
            Ok((!parameters.is_empty()).then(|| [parameters, parents].concat()))
        }
    }
    let mut scheme = Interpreter::new();
    let metaobject = scheme.metaobject(Counting(AtomicI64::new(0)))?;
    scheme.define_class(Class::new("<proxy>").metaobject(&metaobject))?;
    scheme.eval::<()>("(define p (make <proxy>)) (define-generic other) (define-class <mixin> ())")?;
    assert_eq!(written(&mut scheme, "(list (.x p) (.x p) (.y p))"), r#"("x 0" "x 0" "y 1")"#);
    scheme.invalidate_methods()?;
    assert_eq!(scheme.eval::<String>("(.x p)")?, "x 2");
    assert!(scheme.eval::<Value>("(other p)").unwrap_err().message().contains("no applicable method"));
    assert!(scheme.eval::<bool>("(subtype? (specialize-class <proxy> <mixin>) <mixin>)")?);
    Ok(())
}

#[test]
fn a_view_tells_plain_data_from_the_rest() -> Result<()> {
    let mut scheme = Interpreter::new();
    let values: Vec<Value> = scheme.eval(r#"(list #f 1 1.0 "s" 's #u8(1) (if #f #f) 1/2 (expt 2 64))"#)?;
    let views: Vec<View> = values.iter().map(|value| scheme.view(value)).collect::<Result<_>>()?;
    use View::*;
    assert_eq!(
        views,
        [
            Boolean(false),
            Integer(1),
            Real(1.0),
            String("s".into()),
            Symbol("s".into()),
            Bytes(vec![1]),
            Unspecified,
            Other,
            Other
        ]
    );
    Ok(())
}
