//! The `#[esh(...)]` attribute.

use heck::ToKebabCase;
use syn::ext::IdentExt;
use syn::{Attribute, Ident, LitStr, Result};

/// What the attributes of an item say.
pub struct Options {
    /// Its name in Scheme.
    pub name: String,
    pub is_renamed: bool,
    flags: Vec<String>,
}

impl Options {
    /// The options of what is called `ident`, which may have a name and these `flags`.
    pub fn of(ident: &Ident, attributes: &[Attribute], flags: &[&str]) -> Result<Self> {
        let mut options =
            Self { name: ident.unraw().to_string().to_kebab_case(), is_renamed: false, flags: Vec::new() };
        for attribute in attributes.iter().filter(|attribute| is_ours(attribute)) {
            attribute.parse_nested_meta(|meta| {
                match flags.iter().find(|flag| meta.path.is_ident(flag)) {
                    Some(flag) => options.flags.push(flag.to_string()),
                    None if meta.path.is_ident("name") => {
                        (options.name, options.is_renamed) = (meta.value()?.parse::<LitStr>()?.value(), true);
                    }
                    None => {
                        return Err(meta.error(format!(
                            "the options here are: {}",
                            [&["name"], flags].concat().join(", ")
                        )));
                    }
                }
                Ok(())
            })?;
        }
        Ok(options)
    }

    pub fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|given| given == flag)
    }
}

pub fn is_ours(attribute: &Attribute) -> bool {
    attribute.path().is_ident("esh")
}
