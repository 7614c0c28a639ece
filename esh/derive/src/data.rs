//! `FromScheme` and `IntoScheme`, for structs and enums that are copied.

use proc_macro2::TokenStream as Tokens;
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Error, Fields, Generics, Ident, Result, parse_quote};

use crate::options::Options;

/// The item's generics, with `bound` on each type parameter.
pub fn bounded(item: &DeriveInput, bound: Tokens) -> Generics {
    let mut generics = item.generics.clone();
    generics.type_params_mut().for_each(|parameter| parameter.bounds.push(parse_quote!(#bound)));
    generics
}

/// The variables that [`pattern`] binds.
pub fn variables(fields: &Fields) -> Vec<Ident> {
    (0..fields.len()).map(|position| format_ident!("field_{position}")).collect()
}

/// What follows the name of a struct or variant in a pattern or an expression with those variables.
pub fn pattern(fields: &Fields) -> Tokens {
    let (members, variables) = (fields.members(), variables(fields));
    quote!({ #(#members: #variables),* })
}

pub fn no_unions(item: &DeriveInput) -> Error {
    Error::new_spanned(&item.ident, "a union cannot be given to Scheme")
}

/// The variable and the options of each field, all of which must have names.
fn named(fields: &Fields) -> Result<Vec<(Ident, Options)>> {
    let named = fields
        .iter()
        .zip(variables(fields))
        .filter_map(|(field, variable)| Some((field.ident.as_ref()?, field, variable)));
    named
        .map(|(ident, field, variable)| {
            Ok((variable, Options::of(ident, &field.attrs, &["default", "skip"])?))
        })
        .collect()
}

/// Statements that bind the variables of `fields` from `value`. One field alone is that value if `is_transparent`.
fn read(fields: &Fields, is_transparent: bool) -> Result<Tokens> {
    let variables = variables(fields);
    if let Fields::Unnamed(_) = fields {
        return Ok(match &variables[..] {
            [only] if is_transparent => quote!(let #only = context.convert(value)?;),
            _ => quote!(let (#(#variables,)*) = context.convert(value)?;),
        });
    }
    let (skipped, kept): (Vec<_>, Vec<_>) =
        named(fields)?.into_iter().partition(|(_, options)| options.has("skip"));
    let (skipped, names) =
        (skipped.iter().map(|(variable, _)| variable), kept.iter().map(|(_, options)| &options.name));
    let reads = kept.iter().enumerate().map(|(position, (variable, options))| {
        let default = match options.has("default") {
            true => quote!(::core::option::Option::Some(::core::default::Default::default)),
            false => quote!(::core::option::Option::None),
        };
        quote!(let #variable = fields.get(context, #position, #default)?;)
    });
    Ok(quote! {
        let fields = ::esh::derived::Fields::of(value, context, &[#(#names),*])?;
        #(#reads)*
        #(let #skipped = ::core::default::Default::default();)*
    })
}

pub fn from_scheme(item: &DeriveInput) -> Result<Tokens> {
    let body = match &item.data {
        Data::Struct(data) => {
            let (read, pattern) = (read(&data.fields, true)?, pattern(&data.fields));
            quote!(#read ::core::result::Result::Ok(Self #pattern))
        }
        Data::Enum(data) => {
            let (mut names, mut arms) = (Vec::new(), Vec::new());
            for (position, variant) in data.variants.iter().enumerate() {
                let (ident, read, pattern) =
                    (&variant.ident, read(&variant.fields, false)?, pattern(&variant.fields));
                names.push(Options::of(ident, &variant.attrs, &[])?.name);
                arms.push(quote!(#position => { #read ::core::result::Result::Ok(Self::#ident #pattern) }));
            }
            quote! {
                let (position, ref value) = ::esh::derived::variant(value, context, &[#(#names),*])?;
                match position {
                    #(#arms)*
                    _ => ::core::unreachable!("the position is that of one of the names"),
                }
            }
        }
        Data::Union(_) => return Err(no_unions(item)),
    };
    let (ident, generics) = (&item.ident, bounded(item, quote!(::esh::FromScheme)));
    let (parameters, arguments, conditions) = generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        #[allow(unused_variables)]
        impl #parameters ::esh::FromScheme for #ident #arguments #conditions {
            fn from_scheme(value: &::esh::Value, context: &mut ::esh::Context) -> ::esh::Result<Self> {
                #body
            }
        }
    })
}

/// The names and the variables of the fields that Scheme gets.
fn shown(fields: &Fields) -> Result<(Vec<String>, Vec<Ident>)> {
    let shown = named(fields)?.into_iter().filter(|(_, options)| !options.has("skip"));
    Ok(shown.map(|(variable, options)| (options.name, variable)).unzip())
}

fn write_struct(item: &DeriveInput, fields: &Fields) -> Result<Tokens> {
    let name = Options::of(&item.ident, &item.attrs, &[])?.name;
    Ok(match (fields, &variables(fields)[..], shown(fields)?) {
        (Fields::Unnamed(_), [only], _) => quote!(context.value(#only)),
        (Fields::Unnamed(_), all, _) => quote!(context.value((#(#all,)*))),
        (_, _, (names, variables)) => quote! {{
            struct Key;
            let values = [#(context.value(#variables)?),*];
            ::esh::derived::record::<Key, _>(context, #name, [#(#names),*], values)
        }},
    })
}

fn write_variant(name: &str, fields: &Fields) -> Result<Tokens> {
    let parts = match (fields, variables(fields), shown(fields)?) {
        (Fields::Unit, ..) => return Ok(quote!(context.value(::esh::Symbol(#name)))),
        (Fields::Unnamed(_), variables, _) => quote!(#(context.value(#variables)?),*),
        (_, _, (names, variables)) => {
            quote!(#(context.value(::esh::Pair(::esh::Symbol(#names), #variables))?),*)
        }
    };
    Ok(quote! {{
        let list = [context.value(::esh::Symbol(#name))?, #parts];
        context.value(list)
    }})
}

pub fn into_scheme(item: &DeriveInput) -> Result<Tokens> {
    let arms = match &item.data {
        Data::Struct(data) => {
            let (pattern, write) = (pattern(&data.fields), write_struct(item, &data.fields)?);
            vec![quote!(Self #pattern => #write)]
        }
        Data::Enum(data) => {
            let arm = |variant: &syn::Variant| {
                let (ident, pattern) = (&variant.ident, pattern(&variant.fields));
                let write = write_variant(&Options::of(ident, &variant.attrs, &[])?.name, &variant.fields)?;
                Ok(quote!(Self::#ident #pattern => #write))
            };
            data.variants.iter().map(arm).collect::<Result<_>>()?
        }
        Data::Union(_) => return Err(no_unions(item)),
    };
    let (ident, generics) = (&item.ident, bounded(item, quote!(::esh::IntoScheme)));
    let (parameters, arguments, conditions) = generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        #[allow(unused_variables)]
        impl #parameters ::esh::IntoScheme for #ident #arguments #conditions {
            fn into_scheme(self, context: &mut ::esh::Context) -> ::esh::Result<::esh::Value> {
                match self { #(#arms,)* }
            }
        }
    })
}
