//! Sorts bindgen's items into modules, so that no name of the header's changes what bindgen's own code means.
//!
//! Where a constant or a variable is in scope, a local of its name is taken for a pattern. And a type named `core` or
//! `Default` hides Rust's from the helpers that bindgen writes for bitfields and the like.

use std::io::Write;
use std::process::{Command, Stdio};
use std::{env, thread};

use quote::quote;
use syn::{ForeignItem, Item, Type};

/// The items as text, each reachable from the module that holds it.
pub fn arrange(items: Vec<Item>) -> String {
    let (helpers, others): (Vec<_>, Vec<_>) = items.into_iter().partition(is_helper);
    let (values, types): (Vec<_>, Vec<_>) = others.into_iter().partition(is_value);
    let modules = quote! {
        pub use self::{__helpers::*, __types::*, __values::*};
        mod __helpers { #(#helpers)* }
        mod __types { use super::__helpers::*; #(#types)* }
        mod __values { use super::{__helpers::*, __types::*}; #(#values)* }
    };
    // This is the one name of Rust's that bindgen leaves unqualified among the types.
    let text =
        format!("{modules}\n").replace("= Default :: default ()", "= ::std::default::Default::default()");
    formatted(&text).unwrap_or(text)
}

fn is_helper(item: &Item) -> bool {
    let name = match item {
        Item::Struct(record) => Some(&record.ident),
        Item::Trait(definition) => Some(&definition.ident),
        Item::Impl(block) if let Type::Path(ty) = &*block.self_ty => {
            ty.path.segments.last().map(|last| &last.ident)
        }
        _ => None,
    };
    let name = name.map(ToString::to_string).unwrap_or_default();
    name.starts_with("__Bindgen") || name == "__IncompleteArrayField"
}

fn is_value(item: &Item) -> bool {
    match item {
        // One without a name checks the layout of a type, private fields and all.
        Item::Const(constant) => constant.ident != "_",
        Item::ForeignMod(block) => block.items.iter().any(|item| matches!(item, ForeignItem::Static(_))),
        _ => false,
    }
}

/// What `rustfmt` makes of `text`, if it is installed.
fn formatted(text: &str) -> Option<String> {
    let mut command = Command::new(env::var_os("RUSTFMT").unwrap_or("rustfmt".into()));
    command.arg("--edition=2024").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().ok()?;
    let mut input = child.stdin.take()?;
    let output = thread::scope(|scope| {
        scope.spawn(move || input.write_all(text.as_bytes()));
        child.wait_with_output()
    });
    String::from_utf8(output.ok().filter(|output| output.status.success())?.stdout).ok()
}
