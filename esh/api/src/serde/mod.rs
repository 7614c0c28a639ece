//! Serde's data model as Scheme data, in both directions.

mod de;
mod ser;

use std::any::type_name;
use std::fmt;

use esh_runtime::{ErrorKind, Result as RawResult, Thread, Value as Raw};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::convert::{Seal, by_way_of_from_raw, by_way_of_into_raw};
use crate::{FromScheme, IntoScheme};

/// Converts a type through its `Serialize` and `Deserialize`.
///
/// Structs and maps are association lists, sequences and tuples are lists, and a variant is `name` or
/// `(name part ...)`. Records, vectors and `(#:key value ...)` are read too, and a hyphen for an underscore.
///
/// ```
/// #[derive(serde::Deserialize)]
/// struct Server {
///     ports: Vec<u16>,
///     max_clients: Option<u32>,
/// }
///
/// let esh::Serde(server): esh::Serde<Server> = esh::Interpreter::new().eval("`((ports 80 443) (max-clients . ,(* 8 8)))")?;
/// assert_eq!((server.ports, server.max_clients), (vec![80, 443], Some(64)));
/// # Ok::<(), esh::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Serde<T>(pub T);

impl<T: DeserializeOwned> FromScheme for Serde<T> {
    by_way_of_from_raw!();

    fn from_raw(value: Raw, thread: &mut Thread, _: Seal) -> RawResult<Self> {
        de::read(thread, value, std::marker::PhantomData).map(Self)
    }
}

impl<T: Serialize> IntoScheme for Serde<T> {
    by_way_of_into_raw!();

    fn into_raw(self, thread: &mut Thread, _: Seal) -> RawResult<Raw> {
        ser::write(thread, &self.0).map_err(|error| error.0)
    }
}

/// Whether `T` is an `Option<bool>`, or a reference to one, for which `#f` must be `Some(false)`. Serde tells a
/// format nothing of what an option holds, and gives it only one try.
fn is_optional_boolean<T: ?Sized>() -> bool {
    type_name::<T>().trim_start_matches('&') == type_name::<Option<bool>>()
}

/// The runtime's error, with the traits that serde asks for.
#[derive(Debug)]
struct Error(esh_runtime::Error);

type Result<T> = std::result::Result<T, Error>;

impl From<esh_runtime::Error> for Error {
    fn from(error: esh_runtime::Error) -> Self {
        Self(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0.complaint().map_or("Scheme raised an object", |(_, message)| message))
    }
}

impl std::error::Error for Error {}

impl serde::de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(esh_runtime::Error::new(ErrorKind::Type, message.to_string()))
    }
}

impl serde::ser::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        serde::de::Error::custom(message)
    }
}
