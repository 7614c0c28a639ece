//! Syntax objects, and the primitives behind `syntax-case`.

use std::fmt::{self, Write};

use esh_front::{Datum, MAX_NESTING, Opaque, Syntax};
use esh_macros::primitive;

use crate::dispatch::PRINT;
use crate::object::{Owned, Text};
use crate::printer::Style;
use crate::{Error, ErrorKind, FromValue, IntoValue, Result, Thread, TypeId, Value};

/// A syntax object that is an identifier.
struct Identifier(Syntax);

impl FromValue for Identifier {
    const EXPECTED: &str = "an identifier";

    fn from_value(value: Value) -> Option<Self> {
        value.to::<Owned<Opaque>>()?.get::<Syntax>().filter(|form| form.is_identifier()).cloned().map(Self)
    }
}

impl IntoValue for Syntax {
    fn into_value(self, thread: &mut Thread) -> Result<Value> {
        thread.value_of(&self.to_syntax_object())
    }
}

impl Thread {
    /// The form that data and syntax objects make up, with its symbols in the context of an identifier.
    pub(super) fn syntax_of(&mut self, value: Value, context: Option<&Syntax>) -> Result<Syntax> {
        let form = Syntax::from_datum_in(&self.datum_of(value)?, context, None);
        let too_deep =
            || Error::new(ErrorKind::Syntax, format!("the form is nested over {MAX_NESTING} deep"));
        Some(form).filter(|form| form.height() <= MAX_NESTING).ok_or_else(too_deep)
    }

    /// A syntax error at the first of `forms` that has a place, or else at the macro that is in use.
    fn syntax_error(&self, message: String, forms: &[&Syntax]) -> Error {
        let expander = self.runtime().expander.lock();
        let span = forms.iter().copied().chain(expander.current_use()).find_map(Syntax::span).cloned();
        Error::from(esh_front::Error::new(esh_front::ErrorKind::Syntax, message, span)).verbatim()
    }
}

/// Whether `object` is a syntax object that is a name.
#[primitive("identifier?")]
fn is_identifier(object: Value) -> bool {
    object.to::<Identifier>().is_some()
}

/// Whether a binding of one identifier would capture the other.
#[primitive("bound-identifier=?")]
fn are_bound_alike(left: Identifier, right: Identifier) -> bool {
    left.0.would_capture(&right.0)
}

/// Whether the identifiers would refer to one binding in the result of the macro.
#[primitive("free-identifier=?")]
fn are_free_alike(thread: &Thread, left: Identifier, right: Identifier) -> bool {
    thread.runtime().expander.lock().have_same_meaning(&left.0, &right.0)
}

/// `datum` as syntax whose names mean what they would in the place of `context`.
#[primitive("datum->syntax")]
fn datum_to_syntax(thread: &mut Thread, context: Value, datum: Value) -> Result<Syntax> {
    let whole = thread.syntax_of(context, None)?;
    let identifier = whole.first_identifier();
    if identifier.is_none() && context.is_true() {
        return Err(Error::wrong_argument(0, Identifier::EXPECTED, context));
    }
    thread.syntax_of(datum, identifier)
}

/// What `syntax` spells, as plain data.
#[primitive("syntax->datum")]
fn syntax_to_datum(thread: &mut Thread, syntax: Value) -> Result<Value> {
    let datum: Datum = thread.syntax_of(syntax, None)?.to_datum();
    thread.value_of(&datum)
}

/// A list of as many fresh identifiers as `list` has elements.
#[primitive("generate-temporaries")]
fn generate_temporaries(thread: &mut Thread, list: Value) -> Result<Value> {
    let count = thread.syntax_of(list, None)?.as_list().map(<[_]>::len);
    let temporaries = (0..count.ok_or_else(|| Error::wrong_argument(0, "a list", list))?)
        .map(|_| Syntax::temporary().into_value(thread));
    let temporaries: Vec<Value> = temporaries.collect::<Result<_>>()?;
    Ok(thread.list(&temporaries))
}

/// Raises a syntax error at `subform`, or else at `form`. If `who` is `#f`, it is the name that `form` starts with.
#[primitive("syntax-violation")]
fn syntax_violation(
    thread: &mut Thread,
    who: Value,
    message: Text,
    form: Value,
    subform: Option<Value>,
) -> Result<()> {
    let form = thread.syntax_of(form, None)?;
    let subform = subform
        .filter(|subform| subform.is_true())
        .map(|subform| thread.syntax_of(subform, None))
        .transpose()?;
    let culprit = subform.as_ref().unwrap_or(&form);
    let who = if who.is_true() {
        Some(thread.to_text(who, Style::Display))
    } else {
        form.first_identifier().map(Syntax::brief)
    };
    let prefix = who.map_or(String::new(), |who| who + ": ");
    let message = format!("{prefix}{}: {}", message.as_str(thread)?, culprit.brief());
    Err(thread.syntax_error(message, &[culprit, &form]))
}

/// What the variables of a compiled pattern match in `input`, or `#f`.
#[primitive("%syntax-match")]
fn syntax_match(thread: &mut Thread, pattern: Owned<Opaque>, input: Value) -> Result<Option<Owned<Opaque>>> {
    let form = thread.syntax_of(input, None)?;
    let matches = thread.runtime().expander.lock().match_pattern(&pattern, &form);
    Ok(matches.map(|matches| thread.own(matches)))
}

/// Complains that no clause of a `syntax-case` takes `input`.
#[primitive("%syntax-mismatch")]
fn syntax_mismatch(thread: &mut Thread, input: Value) -> Result<()> {
    let form = thread.syntax_of(input, None)?;
    Err(thread.syntax_error(format!("no pattern matches {}", form.brief()), &[&form]))
}

/// The syntax that a compiled template stands for, given the matches of each of its variables.
#[primitive("%syntax")]
fn syntax(thread: &Thread, template: Owned<Opaque>, sources: &[Value]) -> Result<Syntax> {
    let sources = sources.iter().map(|source| Ok(Opaque::clone(&*source.expect::<Owned<Opaque>>()?)));
    let form =
        thread.runtime().expander.lock().fill_template(&template, &sources.collect::<Result<Vec<_>>>()?);
    form.map_err(|error| thread.syntax_error(error.message, &[]))
}

pub(crate) fn install(thread: &mut Thread) {
    thread.define_method(TypeId::SYNTAX, PRINT, |printer, value| {
        let object: Owned<Opaque> = value.to().ok_or(fmt::Error)?;
        write!(printer, "#<syntax {}>", object.get::<Syntax>().ok_or(fmt::Error)?.brief())
    });
}
