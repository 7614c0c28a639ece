//! `define-record-type`, as definitions over the runtime's record primitives.
//!
//! The procedures reach the type through a hidden variable. They therefore go on working when the
//! type's name is redefined, and the constructor may have that same name.

use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::expand::{Builder, Use, identifier};
use crate::syntax::{Identifier, Shape};
use crate::{Datum, Number, Syntax};

/// The definitions that `form` stands for. As in SRFI 99, `#f` may stand for the constructor or the
/// predicate, and a bare name for a constructor of all fields.
pub(in crate::expand) fn record_definitions(form: Use) -> Result<Vec<Syntax>> {
    let [name, constructor, predicate, fields @ ..] = form.operands else { return Err(form.malformed()) };
    let fields: Vec<_> = fields.iter().map(|field| form.clause(field)).collect::<Result<_>>()?;
    let builder = Builder(form.form);
    let mut record =
        Record { hidden: builder.identifier(identifier(name)?.name.clone()), indexes: FxHashMap::default() };
    for (index, (field, _)) in fields.iter().enumerate() {
        if record.indexes.insert(identifier(field)?, index).is_some() {
            return Err(field.error(format!("there are two fields called `{field}`")));
        }
    }

    let field_names: Vec<_> = fields.iter().map(|(field, _)| (*field).clone()).collect();
    let facts = [name.clone(), builder.list(field_names.clone())].map(|fact| builder.form("quote", [fact]));
    let mut definitions =
        vec![builder.form("define", [record.hidden.clone(), builder.form("%make-record-type", facts)])];
    let constructor = match constructor.shape() {
        Shape::Atom(Datum::Boolean(false)) => None,
        Shape::Identifier(_) => Some((constructor, &field_names[..])),
        _ => Some(form.clause(constructor)?),
    };
    if constructor.is_none_or(|(constructor, _)| constructor.as_identifier() != name.as_identifier()) {
        definitions.push(builder.form("define", [name.clone(), record.hidden.clone()]));
    }
    if let Some((constructor, arguments)) = constructor {
        definitions.push(record.constructor(constructor, arguments)?);
    }
    if predicate.as_atom() != Some(&Datum::Boolean(false)) {
        definitions.push(record.procedure(predicate, "%record?", None, None)?);
    }
    for (index, (field, procedures)) in fields.into_iter().enumerate() {
        if procedures.len() > 2 {
            return Err(form.special.malformed(field));
        }
        for (name, (primitive, value)) in
            procedures.iter().zip([("%record-ref", None), ("%record-set!", Some("value"))])
        {
            definitions.push(record.procedure(name, primitive, Some(index), value)?);
        }
    }
    Ok(definitions)
}

struct Record<'a> {
    /// The variable that holds the type.
    hidden: Syntax,
    indexes: FxHashMap<&'a Identifier, usize>,
}

impl Record<'_> {
    /// Defines `name` to make a record from the fields in `arguments`, with `#f` in the others.
    fn constructor(&self, name: &Syntax, arguments: &[Syntax]) -> Result<Syntax> {
        identifier(name)?;
        let builder = Builder(name);
        let mut values = vec![None; self.indexes.len()];
        let mut header = vec![name.clone()];
        for argument in arguments {
            let field = identifier(argument)?;
            let index = self
                .indexes
                .get(field)
                .ok_or_else(|| argument.error(format!("there is no field `{argument}`")))?;
            let parameter = builder.identifier(field.name.clone());
            if values[*index].replace(parameter.clone()).is_some() {
                return Err(argument.error(format!("the constructor takes `{argument}` twice")));
            }
            header.push(parameter);
        }
        let absent = || builder.node(Shape::Atom(Datum::Boolean(false)));
        let operands = std::iter::once(self.hidden.clone())
            .chain(values.into_iter().map(|value| value.unwrap_or_else(absent)));
        Ok(builder.form("define", [builder.list(header), builder.form("%record", operands)]))
    }

    /// Defines `name` to apply `primitive` to a record and the type, and then to any `index` and `value`.
    fn procedure(
        &self,
        name: &Syntax,
        primitive: &str,
        index: Option<usize>,
        value: Option<&str>,
    ) -> Result<Syntax> {
        identifier(name)?;
        let builder = Builder(name);
        let (record, value) = (builder.identifier("record"), value.map(|value| builder.identifier(value)));
        let index =
            index.map(|index| builder.node(Shape::Atom(Datum::Number(Number::Integer(index.into())))));
        let header = builder.list([name.clone(), record.clone()].into_iter().chain(value.clone()));
        let operands = [record, self.hidden.clone()].into_iter().chain(index).chain(value);
        Ok(builder.form("define", [header, builder.form(primitive, operands)]))
    }
}
