//! Conditions with a kind and fields of a program's own choosing, as a library's errors need.

use esh_macros::primitive;

use super::Condition;
use crate::object::{Keyword, Owned, Symbol};
use crate::{Error, ErrorKind, Result, Thread, Value};

/// The kinds that predicates and hosts know. Under any other name a condition is a plain error to them.
const KNOWN_KINDS: [ErrorKind; 6] = [
    ErrorKind::Read,
    ErrorKind::Type,
    ErrorKind::Range,
    ErrorKind::File,
    ErrorKind::System,
    ErrorKind::Limit,
];

impl Condition {
    pub(super) fn own_fields(&self) -> impl Iterator<Item = (Keyword, Value)> {
        let mut items = self.own_fields.pairs().map(|pair| pair.car());
        std::iter::from_fn(move || Some((items.next()?.to()?, items.next()?)))
    }

    pub(super) fn own_field(&self, name: &str) -> Option<Value> {
        self.own_fields().find(|(key, _)| key.name() == name).map(|(_, value)| value)
    }
}

/// An error object to raise, with a list of irritants and then a keyword and a value for each field. `#:kind` is
/// a symbol, and `#:errno` an integer or `#f`.
#[primitive("make-condition")]
fn make_condition(
    thread: &mut Thread,
    message: Value,
    irritants: Value,
    fields: &[Value],
) -> Result<Owned<Condition>> {
    irritants.elements()?;
    let own_fields = thread.list(fields);
    if fields.chunks(2).any(|field| field.len() < 2 || field[0].to::<Keyword>().is_none()) {
        return Err(Error::wrong_type("a keyword and a value for each field", own_fields));
    }
    let mut condition = Condition { own_fields, ..thread.condition(ErrorKind::General, message, irritants) };
    if let Some(kind) = condition.own_field("kind") {
        let name = kind.expect::<Symbol>()?.name();
        condition.kind =
            KNOWN_KINDS.into_iter().find(|kind| kind.name() == name).unwrap_or(ErrorKind::General);
    }
    if let Some(errno) = condition.own_field("errno").filter(|errno| errno.is_true()) {
        let number = errno.to::<i64>().and_then(|number| number.try_into().ok());
        condition.errno = Some(number.ok_or_else(|| Error::wrong_type("an int as #:errno", errno))?);
    }
    Ok(thread.own(condition))
}
