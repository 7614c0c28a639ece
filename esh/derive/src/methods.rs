//! `#[methods]`.

use proc_macro2::TokenStream as Tokens;
use quote::{format_ident, quote, quote_spanned};
use syn::{Error, FnArg, ImplItem, ItemImpl, Result, ReturnType, Signature, Type};

use crate::options::{Options, is_ours};

fn is_context(parameter: &Type) -> bool {
    let Type::Reference(reference) = parameter else { return false };
    matches!(&*reference.elem, Type::Path(path) if path.path.segments.last().is_some_and(|last| last.ident == "Context"))
}

/// A closure that calls the function, with any context before the object, and a result that borrows nothing.
fn closure(signature: &Signature) -> Result<Tokens> {
    let mut parameters = Vec::new();
    for (position, input) in signature.inputs.iter().enumerate() {
        let ty = match input {
            FnArg::Typed(parameter) => (*parameter.ty).clone(),
            FnArg::Receiver(receiver) => receiver_type(receiver),
        };
        if signature.asyncness.is_some() && matches!(ty, Type::Reference(_)) {
            let message =
                "an async function cannot borrow: copy what it needs, and return `impl Future + use<>`";
            return Err(Error::new_spanned(input, message));
        }
        parameters.push((format_ident!("argument_{position}"), ty));
    }
    let (function, arguments) = (&signature.ident, parameters.iter().map(|(name, _)| name));
    let mut call = quote!(Self::#function(#(#arguments),*));
    if matches!(&signature.output, ReturnType::Type(_, result) if matches!(**result, Type::Reference(_))) {
        call = quote!(::std::borrow::ToOwned::to_owned(#call));
    }
    parameters.sort_by_key(|(_, ty)| !is_context(ty));
    let (names, types): (Vec<_>, Vec<_>) = parameters.into_iter().unzip();
    Ok(quote!(|#(#names: #types),*| #call))
}

fn receiver_type(receiver: &syn::Receiver) -> Type {
    match &receiver.kind {
        syn::ReceiverKind::Reference(_, _, mutable) => syn::parse_quote!(&#mutable Self),
        syn::ReceiverKind::Typed(_, ty) => (**ty).clone(),
        _ => syn::parse_quote!(Self),
    }
}

/// The statements that offer a function.
fn describe(signature: &Signature, options: &Options) -> Result<Tokens> {
    let (closure, span) = (closure(signature)?, signature.ident.span());
    let test =
        options.name.strip_prefix("is-").filter(|_| !options.is_renamed).map(|quality| format!("{quality}?"));
    let name = test.as_ref().unwrap_or(&options.name);
    if signature.receiver().is_none() {
        let format = match &**name {
            _ if options.is_renamed => return Ok(quote_spanned!(span=> members.function(#name, #closure);)),
            "new" => "make-{}".to_owned(),
            _ => format!("{{}}-{name}"),
        };
        return Ok(
            quote_spanned!(span=> members.function(&::std::format!(#format, <Self as ::esh::Object>::NAME), #closure);),
        );
    } else if options.has("call") {
        return Ok(quote_spanned!(span=> members.call(#closure);));
    }
    let count = signature
        .inputs
        .iter()
        .filter(|input| !matches!(input, FnArg::Typed(parameter) if is_context(&parameter.ty)))
        .count();
    let field = name.strip_prefix("set-").filter(|_| count == 2).into_iter();
    Ok(quote_spanned! {span=>
        members.method(#name, #closure);
        #(members.setter(#field, #closure);)*
    })
}

pub fn methods(mut block: ItemImpl) -> Result<Tokens> {
    let mut statements = Vec::new();
    for item in &mut block.items {
        if let ImplItem::Fn(function) = item {
            let options = Options::of(&function.sig.ident, &function.attrs, &["call", "skip"])?;
            function.attrs.retain(|attribute| !is_ours(attribute));
            if !options.has("skip") {
                let conditions = function.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg"));
                let statement = describe(&function.sig, &options)?;
                statements.push(quote!(#(#conditions)* { #statement }));
            }
        }
    }
    let (ty, (parameters, _, conditions)) = (&block.self_ty, block.generics.split_for_impl());
    Ok(quote! {
        #block

        #[allow(clippy::redundant_closure)]
        impl #parameters #ty #conditions {
            #[doc(hidden)]
            pub fn esh_methods(members: &mut ::esh::Members<Self>) {
                #(#statements)*
            }
        }
    })
}
