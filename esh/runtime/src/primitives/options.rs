//! Sorts the optional and keyword arguments of a `lambda*`.

use esh_macros::primitive;

use crate::object::Vector;
use crate::{Arity, Error, ErrorKind, Result, Thread, TypeId, Value};

/// A vector of the argument for each optional parameter and each keyword, and then the list of those after the
/// optional ones. An element is `signature` itself where there is no argument.
///
/// `signature` is `#(required optional keywords allows-other-keys has-rest)`, with `#f` for no `#:key` at all.
#[primitive("%options")]
fn options(thread: &mut Thread, arguments: Value, signature: Vector) -> Result<Vector> {
    sort(thread, arguments, signature).map_err(|error| {
        let caller = thread.backtrace().0.into_iter().next().and_then(|frame| frame.procedure);
        error.within(caller.as_ref().map_or("lambda*", |name| name.as_str()))
    })
}

/// What `%options` gives.
pub fn sort(thread: &mut Thread, arguments: Value, signature: Vector) -> Result<Vector> {
    let &[required, optional, keywords, allows_others, has_rest] = signature.as_slice() else {
        return Err(Error::wrong_type("a signature", signature.value()));
    };
    let (required, optional): (usize, usize) = (required.expect()?, optional.expect()?);
    let keywords = keywords.to().map(Vector::as_slice);
    let sorted = thread.make_vector(optional + keywords.map_or(0, <[_]>::len) + 1, signature.value())?;

    let mut rest = arguments;
    let is_positional = |argument: Value| keywords.is_none() || !argument.is(TypeId::KEYWORD);
    for (index, pair) in (0..optional).zip(arguments.pairs().take_while(|pair| is_positional(pair.car()))) {
        sorted.set(index, pair.car());
        rest = pair.cdr();
    }
    sorted.set(sorted.as_slice().len() - 1, rest);
    let Some(keywords) = keywords else {
        let arity = Arity { required, optional, rest: has_rest.is_true() };
        return arity.check(required + arguments.pairs().count()).map(|()| sorted);
    };

    let mut others = rest.pairs().map(|pair| pair.car());
    while let Some(keyword) = others.next() {
        let refuse = |complaint: &str| Err(Error::new(ErrorKind::Arity, complaint).with(keyword));
        match keywords.iter().position(|&known| known == keyword) {
            None if !keyword.is(TypeId::KEYWORD) && has_rest.is_true() => {}
            None if !keyword.is(TypeId::KEYWORD) => return refuse("expected a keyword, got"),
            None if !allows_others.is_true() => return refuse("there is no parameter for the keyword"),
            position => match (others.next(), position) {
                (None, _) => return refuse("there is no value after"),
                (Some(value), Some(position)) => _ = sorted.set(optional + position, value),
                (Some(_), None) => {}
            },
        }
    }
    Ok(sorted)
}
