//! The derive macros of esh's Rust API. Hosts get them from the `esh` crate, and all the code that they make is safe.
//!
//! Names become kebab-case, unless `#[esh(name = "...")]` gives another.

mod data;
mod methods;
mod object;
mod options;

use proc_macro::TokenStream;
use syn::parse_macro_input;

fn expand(outcome: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    outcome.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Reads a struct from a record, an association list, `(#:field value ...)` or a C struct; a tuple struct from a
/// list, or if it has one field as that; and an enum from `variant` or `(variant part ...)`.
///
/// A field may be left out if it is an `Option` or has `#[esh(default)]`. One with `#[esh(skip)]` always gets its
/// default. A key that is no field is an error.
#[proc_macro_derive(FromScheme, attributes(esh))]
pub fn derive_from_scheme(item: TokenStream) -> TokenStream {
    expand(data::from_scheme(&parse_macro_input!(item)))
}

/// Copies a struct to a record that cannot be changed, and the rest to what `FromScheme` reads.
#[proc_macro_derive(IntoScheme, attributes(esh))]
pub fn derive_into_scheme(item: TokenStream) -> TokenStream {
    expand(data::into_scheme(&parse_macro_input!(item)))
}

/// Lets Scheme hold values of the type, or be lent references to them.
///
/// `.field` reads and sets each `pub` field, unless it has `#[esh(skip)]` or `#[esh(read_only)]`. A field that is an
/// object, or an `Option`, `Vec` or array of them, is seen through views; any other is copied.
///
/// The type's `Display` or else its `Debug` prints it, and its `PartialEq` is `equal?`. If it is `Clone`, a
/// function can take it by value. This also derives `Trace`.
#[proc_macro_derive(Object, attributes(esh))]
pub fn derive_object(item: TokenStream) -> TokenStream {
    expand(object::object(&parse_macro_input!(item)))
}

/// Shows the collector each field whose type has `Trace`.
#[proc_macro_derive(Trace)]
pub fn derive_trace(item: TokenStream) -> TokenStream {
    expand(object::trace(&parse_macro_input!(item)))
}

/// Offers the functions of one `impl` block of a type that derives `Object`, but for those with `#[esh(skip)]`.
///
/// | In Rust | In Scheme |
/// |---|---|
/// | `fn heal(&mut self, ...)` | `(.heal player ...)` |
/// | `fn is_alive(&self)` | `(.alive? player)` |
/// | `fn set_name(&mut self, name)` | `(.set-name player name)`, and `(set! (.name player) name)` |
/// | `#[esh(call)] fn run(&self, ...)` | `(player ...)` |
/// | `fn new(...)` | `(make-player ...)`, after `define_type` |
/// | `fn parse(...)` | `(player-parse ...)`, after `define_type` |
///
/// A `&mut Context` may come first after `self`. A result that is a reference is copied.
#[proc_macro_attribute]
pub fn methods(_attribute: TokenStream, item: TokenStream) -> TokenStream {
    expand(methods::methods(parse_macro_input!(item)))
}
