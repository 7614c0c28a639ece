//! The attribute that declares a primitive of esh.

use proc_macro::TokenStream;
use proc_macro2::TokenStream as Tokens;
use quote::{format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Expr, FnArg, Ident, ItemFn, LitStr, Meta, Token, Type, parse_macro_input};

/// Makes a typed Rust function a Scheme primitive: `#[primitive("car", setter = "set-car!")]`.
///
/// The function may take the thread first. Its other parameters are, in this order, required ones,
/// `Option`s, and one `&[Value]` for the rest. Arity, argument checks and help text derive from that.
/// The descriptor is a static with the function's name in capitals.
///
/// `#[primitive("length", leaf)]` promises that it reaches no safe point, makes no tail call, and has had no
/// effect when it fails. The engines then call it directly, and again in the general way if it fails.
///
/// With `shortcut = function`, that function is tried first, and is the leaf. It takes the thread and the arguments as
/// they are, keeps the same promises, and gives `None` for all but the common cases.
#[proc_macro_attribute]
pub fn primitive(attribute: TokenStream, item: TokenStream) -> TokenStream {
    let Declaration { name, setter, is_leaf, shortcut } = parse_macro_input!(attribute);
    let function: ItemFn = parse_macro_input!(item);
    let rust_name = &function.sig.ident;
    let descriptor = format_ident!("{}", rust_name.to_string().to_uppercase());
    let documentation = function.attrs.iter().filter_map(documentation_line);
    let setter = setter.map_or(quote!(None), |setter| quote!(Some(#setter)));

    let (mut required, mut optional, mut rest) = (0usize, 0usize, false);
    let (mut arguments, mut usage): (Vec<Tokens>, _) = (Vec::new(), format!("({}", name.value()));
    for input in &function.sig.inputs {
        let position = required + optional;
        usage += &parameter(input);
        arguments.push(match role(input) {
            Role::Thread => quote!(thread),
            Role::Required => {
                required += 1;
                quote!(crate::convert::argument(arguments, #position)?)
            }
            Role::Optional => {
                optional += 1;
                quote!(crate::convert::optional_argument(arguments, #position)?)
            }
            Role::Rest => {
                rest = true;
                quote!(arguments.get(#position..).unwrap_or_default())
            }
        });
    }

    let body = quote! {{
        let result = #rust_name(#(#arguments),*);
        crate::IntoValue::into_value(result, thread)
    }};
    let (body, quick) = match &shortcut {
        Some(shortcut) => (
            quote!(match #shortcut(thread, arguments) { Some(result) => Ok(result), None => #body }),
            quote!(#shortcut(thread, arguments)),
        ),
        None => (body.clone(), quote!((|| #body)().ok())),
    };
    let count = if optional == 0 && !rest { quote!(#required) } else { quote!(count) };
    let leaf = quote! {{
        #[allow(unused_variables, clippy::redundant_closure_call)]
        extern "C" fn leaf(thread: &mut crate::Thread, count: usize, a: crate::Value, b: crate::Value, c: crate::Value, d: crate::Value) -> crate::Value {
            let arguments = &[a, b, c, d][..#count];
            crate::primitive::as_leaf(|| #quick)
        }
        Some(leaf)
    }};
    let leaf = if is_leaf || shortcut.is_some() { leaf } else { quote!(None) };

    quote! {
        #function

        #[doc = concat!("The descriptor of `", #name, "`.")]
        pub static #descriptor: crate::Primitive = crate::Primitive {
            name: #name,
            path: concat!(module_path!(), "::", stringify!(#rust_name)),
            documentation: concat!(#usage, ")\n", #(#documentation, "\n"),*),
            arity: crate::Arity { required: #required, optional: #optional, rest: #rest },
            setter: #setter,
            function: |thread, arguments| #body,
            leaf: #leaf,
        };

        const _: () = {
            #[linkme::distributed_slice(crate::primitive::PRIMITIVES)]
            static ENTRY: &crate::Primitive = &#descriptor;
        };
    }
    .into()
}

struct Declaration {
    name: LitStr,
    setter: Option<LitStr>,
    is_leaf: bool,
    shortcut: Option<Expr>,
}

impl Parse for Declaration {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let mut declaration = Self { name: input.parse()?, setter: None, is_leaf: false, shortcut: None };
        while input.parse::<Option<Token![,]>>()?.is_some() {
            let key: Ident = input.parse()?;
            match key.to_string().as_str() {
                "leaf" => declaration.is_leaf = true,
                "shortcut" => {
                    declaration.shortcut = Some(input.parse::<Token![=]>().and_then(|_| input.parse())?)
                }
                "setter" => {
                    declaration.setter = Some(input.parse::<Token![=]>().and_then(|_| input.parse())?)
                }
                _ => return Err(syn::Error::new(key.span(), "there is no such option")),
            }
        }
        Ok(declaration)
    }
}

enum Role {
    Thread,
    Required,
    Optional,
    Rest,
}

fn role(input: &FnArg) -> Role {
    let FnArg::Typed(parameter) = input else { return Role::Thread };
    match &*parameter.ty {
        Type::Reference(reference) if matches!(*reference.elem, Type::Slice(_)) => Role::Rest,
        Type::Reference(reference) if reference.lifetime.is_none() => Role::Thread,
        Type::Path(path) if path.path.segments[0].ident == "Option" => Role::Optional,
        _ => Role::Required,
    }
}

/// How a parameter appears in the help, after a space.
fn parameter(input: &FnArg) -> String {
    let name = match input {
        FnArg::Typed(typed) if let syn::Pat::Ident(pattern) = &*typed.pat => {
            pattern.ident.to_string().replace('_', "-")
        }
        _ => "object".to_owned(),
    };
    match role(input) {
        Role::Thread => String::new(),
        Role::Required => format!(" {name}"),
        Role::Optional => format!(" [{name}]"),
        Role::Rest => format!(" . {name}"),
    }
}

fn documentation_line(attribute: &syn::Attribute) -> Option<&Expr> {
    match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => Some(&pair.value),
        _ => None,
    }
}
