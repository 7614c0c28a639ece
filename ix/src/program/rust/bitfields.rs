//! Corrects bindgen's getters of bitfields, which read a negative value as a positive one.

use quote::{ToTokens, format_ident};
use syn::{ImplItem, ImplItemFn, Item, ReturnType, parse_quote};

/// Has each getter extend the sign. A typedef may hide whether there is one, so a trait tells.
pub fn extend_signs(items: &mut Vec<Item>) {
    let mut is_needed = false;
    for item in items.iter_mut() {
        let Item::Impl(block) = item else { continue };
        for member in &mut block.items {
            if let ImplItem::Fn(getter) = member
                && let (Some(width), ReturnType::Type(_, result)) = (width(getter), &getter.sig.output)
            {
                let body = &getter.block.stmts;
                getter.block = parse_quote!({ <#result as __BindgenBits>::extended(#(#body)*, #width) });
                is_needed = true;
            }
        }
    }
    if is_needed {
        let signed = ["i8", "i16", "i32", "i64", "i128", "isize"].map(|name| format_ident!("{name}"));
        let others = ["bool", "u8", "u16", "u32", "u64", "u128", "usize"].map(|name| format_ident!("{name}"));
        let helpers: syn::File = parse_quote! {
            pub trait __BindgenBits: Sized {
                fn extended(self, _width: u32) -> Self { self }
            }
            #(impl __BindgenBits for #others {})*
            #(impl __BindgenBits for #signed {
                fn extended(self, width: u32) -> Self { self << (Self::BITS - width) >> (Self::BITS - width) }
            })*
        };
        items.extend(helpers.items);
    }
}

/// How many bits it reads, if it calls something like `get_const::<0usize, 3u8>`.
fn width(getter: &ImplItemFn) -> Option<u32> {
    let text = getter.block.to_token_stream().to_string();
    let (_, arguments) = text.split_once("get_const :: <")?;
    arguments.split([',', '>']).nth(1)?.trim().strip_suffix("u8")?.parse().ok()
}
