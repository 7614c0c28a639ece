//! `Object` and `Trace`. What a field or a type can do is left to the probes of `esh::derived` to find.

use proc_macro2::TokenStream as Tokens;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Field, Fields, Result, Visibility, parse_quote};

use crate::data::{bounded, no_unions, pattern, variables};
use crate::options::Options;

fn probe(of: impl quote::ToTokens) -> Tokens {
    quote!(<::esh::derived::Probe<#of> as ::core::default::Default>::default())
}

pub fn trace(item: &DeriveInput) -> Result<Tokens> {
    let arm = |path: Tokens, fields: &Fields| {
        let (pattern, variables, probes) =
            (pattern(fields), variables(fields), fields.iter().map(|field| probe(&field.ty)));
        quote!(#path #pattern => { #(#probes.trace(#variables, tracer);)* })
    };
    let arms: Vec<Tokens> = match &item.data {
        Data::Struct(data) => vec![arm(quote!(Self), &data.fields)],
        Data::Enum(data) => data
            .variants
            .iter()
            .map(|syn::Variant { ident, fields, .. }| arm(quote!(Self::#ident), fields))
            .collect(),
        Data::Union(_) => return Err(no_unions(item)),
    };
    let (ident, (parameters, arguments, conditions)) = (&item.ident, item.generics.split_for_impl());
    Ok(quote! {
        #[automatically_derived]
        #[allow(unused_variables, unused_imports)]
        impl #parameters ::esh::Trace for #ident #arguments #conditions {
            fn trace(&self, tracer: &mut ::esh::Tracer) {
                use ::esh::derived::Fallback as _;
                match self { #(#arms)* }
            }
        }
    })
}

/// The statements that offer a field, if it is to be offered.
fn describe(field: &Field) -> Result<Tokens> {
    let Some(ident) = field.ident.as_ref().filter(|_| matches!(field.vis, Visibility::Public(_))) else {
        return Ok(quote!());
    };
    let options = Options::of(ident, &field.attrs, &["read_only", "skip"])?;
    let (name, probe, span) = (&options.name, probe(&field.ty), field.ty.span());
    Ok(if options.has("skip") {
        quote!()
    } else if options.has("read_only") {
        quote_spanned!(span=> #probe.field(members, #name, |object| &object.#ident, ::core::option::Option::None);)
    } else {
        quote_spanned! {span=>
            #probe.field(members, #name, |object| &object.#ident, ::core::option::Option::Some(|object| &mut object.#ident));
            #probe.setter(members, #name, |object| &mut object.#ident);
        }
    })
}

pub fn object(item: &DeriveInput) -> Result<Tokens> {
    let fields = if let Data::Struct(data) = &item.data { &data.fields } else { &Fields::Unit };
    let fields = fields.iter().map(describe).collect::<Result<Vec<_>>>()?;
    let (name, trace, probe) =
        (Options::of(&item.ident, &item.attrs, &[])?.name, trace(item)?, probe(quote!(Self)));

    let (ident, generics) = (&item.ident, bounded(item, quote!('static)));
    let (parameters, arguments, conditions) = generics.split_for_impl();
    let mut lending = generics.clone();
    lending.params.insert(0, parse_quote!('env));
    // The binder makes this a condition, where a plain bound that does not hold would be an error.
    let mut cloning = generics.clone();
    cloning.make_where_clause().predicates.push(parse_quote!(for<'any> Self: ::core::clone::Clone));
    let (lending_parameters, cloning_conditions) = (lending.split_for_impl().0, &cloning.where_clause);
    let loans = [(quote!(), quote!(lend)), (quote!(mut), quote!(lend_mut))].map(|(mutable, lend)| {
        quote! {
            #[automatically_derived]
            impl #lending_parameters ::esh::Argument<'env> for &'env #mutable #ident #arguments #conditions {
                fn pass(self, loans: &mut ::esh::derived::Loans<'env>, context: &mut ::esh::Context) -> ::esh::Result<::esh::Value> {
                    loans.#lend(self, context)
                }
            }
        }
    });
    Ok(quote! {
        #trace
        #(#loans)*

        #[automatically_derived]
        #[allow(unused_imports)]
        impl #parameters ::esh::Object for #ident #arguments #conditions {
            const NAME: &'static str = #name;

            fn describe(members: &mut ::esh::Members<Self>) {
                use ::esh::derived::{ByValue as _, Fallback as _, NoMethods as _};
                #probe.debug(members);
                #probe.display(members);
                #probe.equality(members);
                #(#fields)*
                Self::esh_methods(members);
            }
        }

        #[automatically_derived]
        #[allow(unused_imports)]
        impl #parameters ::esh::IntoScheme for #ident #arguments #conditions {
            fn into_scheme(self, context: &mut ::esh::Context) -> ::esh::Result<::esh::Value> {
                use ::esh::derived::Fallback as _;
                #probe.object(self, context)
            }
        }

        #[automatically_derived]
        impl #parameters ::esh::FromScheme for #ident #arguments #cloning_conditions {
            fn from_scheme(value: &::esh::Value, context: &mut ::esh::Context) -> ::esh::Result<Self> {
                context.with(value, <Self as ::core::clone::Clone>::clone)
            }
        }
    })
}
