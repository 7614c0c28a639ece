//! `lambda*`: optional and keyword parameters, as in Guile.
//!
//! It becomes a `lambda` with a rest list, which `%options` sorts into a vector: an element for each optional
//! and keyword parameter, and then the rest. Where no argument was given, the element is the signature.

use crate::error::Result;
use crate::expand::{Builder, Use, identifier};
use crate::syntax::Shape;
use crate::{Datum, Number, Syntax};

/// The parts of a parameter list, in the order that they must come.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Section {
    #[default]
    Required,
    Optional,
    Key,
    OtherKeys,
    Rest,
}

#[derive(Default)]
struct Parameters<'a> {
    required: Vec<Syntax>,
    /// The optional parameters and then those of `keywords`, each with its default.
    options: Vec<(&'a Syntax, Option<&'a Syntax>)>,
    keywords: Vec<Syntax>,
    takes_keywords: bool,
    allows_other_keys: bool,
    rest: Option<&'a Syntax>,
}

/// The `lambda` that `form` stands for.
pub(in crate::expand) fn lambda_with_options(form: Use) -> Result<Syntax> {
    let ((list, body), builder) = (form.first_and_rest()?, Builder(form.form));
    let Parameters { required, options, keywords, takes_keywords, allows_other_keys, rest } =
        parameters(form, list)?;
    if options.is_empty() && !takes_keywords {
        return Ok(builder.form("lambda", [&[builder.dotted(&required, rest)], body].concat()));
    }
    let atom = |datum: Datum| builder.node(Shape::Atom(datum));
    let count = |count: usize| atom(Datum::Number(Number::Integer(count.into())));
    let [others, absent, sorted, given] =
        ["others", "absent", "sorted", "given"].map(|name| builder.identifier(name));
    let signature = [
        count(required.len()),
        count(options.len() - keywords.len()),
        if takes_keywords { builder.node(Shape::Vector(keywords)) } else { atom(Datum::Boolean(false)) },
        atom(Datum::Boolean(allows_other_keys)),
        atom(Datum::Boolean(rest.is_some())),
    ];
    let sorting = builder.form("%options", [others.clone(), absent.clone()]);
    let element = |index: usize| builder.form("vector-ref", [sorted.clone(), count(index)]);
    let mut bindings = vec![
        builder.list([absent.clone(), builder.node(Shape::Vector(signature.into()))]),
        builder.list([sorted.clone(), sorting]),
    ];
    for (index, &(name, default)) in options.iter().enumerate() {
        let is_absent = builder.form("eq?", [given.clone(), absent.clone()]);
        let default = default.cloned().unwrap_or_else(|| atom(Datum::Boolean(false)));
        bindings.push(builder.list([given.clone(), element(index)]));
        bindings.push(builder.list([name.clone(), builder.form("if", [is_absent, default, given.clone()])]));
    }
    bindings.extend(rest.map(|rest| builder.list([rest.clone(), element(options.len())])));
    let body = builder.form("let*", [&[builder.list(bindings)], body].concat());
    Ok(builder.form("lambda", [builder.dotted(&required, Some(&others)), body]))
}

fn parameters<'a>(form: Use, list: &'a Syntax) -> Result<Parameters<'a>> {
    let (items, rest) = list.spine();
    let (mut found, mut section) = (Parameters { rest, ..Parameters::default() }, Section::Required);
    for item in items {
        let next = match item.as_atom() {
            Some(Datum::Keyword(word)) => match word.as_str() {
                "optional" => Section::Optional,
                "key" => Section::Key,
                "allow-other-keys" if section == Section::Key => Section::OtherKeys,
                "rest" if rest.is_none() => Section::Rest,
                _ => Section::Required,
            },
            _ if found.add(section, item)? => continue,
            _ => Section::Required,
        };
        if next <= section {
            return Err(form.special.malformed(item));
        }
        found.takes_keywords |= next == Section::Key;
        found.allows_other_keys |= next == Section::OtherKeys;
        section = next;
    }
    if section == Section::Rest && found.rest.is_none() {
        return Err(form.special.malformed(list));
    }
    let names: Vec<_> =
        found.required.iter().chain(found.options.iter().map(|(name, _)| *name)).chain(found.rest).collect();
    for (position, name) in names.iter().enumerate() {
        identifier(name)?;
        if names[..position].iter().any(|earlier| earlier.would_capture(name)) {
            return Err(name.error(format!("`{name}` is bound twice in this scope")));
        }
    }
    Ok(found)
}

impl<'a> Parameters<'a> {
    /// Takes `item` as a parameter of `section`, if it can be one.
    fn add(&mut self, section: Section, item: &'a Syntax) -> Result<bool> {
        let (name, default, keyword) = match (section, item.as_list()) {
            (_, None) => (item, None, None),
            (Section::Optional | Section::Key, Some([name, default])) => (name, Some(default), None),
            (Section::Key, Some([name, default, keyword]))
                if matches!(keyword.as_atom(), Some(Datum::Keyword(_))) =>
            {
                (name, Some(default), Some(keyword))
            }
            _ => return Ok(false),
        };
        match section {
            Section::Required => self.required.push(name.clone()),
            Section::Optional | Section::Key => self.options.push((name, default)),
            Section::Rest if self.rest.is_none() => self.rest = Some(name),
            Section::OtherKeys | Section::Rest => return Ok(false),
        }
        if section == Section::Key {
            let own = Builder(name).node(Shape::Atom(Datum::Keyword(identifier(name)?.name.clone())));
            self.keywords.push(keyword.cloned().unwrap_or(own));
        }
        Ok(true)
    }
}
