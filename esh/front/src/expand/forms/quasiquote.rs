//! `quasiquote`. Only the parts that lead to an `unquote` are built at run time; the rest is literal.

use crate::Syntax;
use crate::error::Result;
use crate::expand::{Builder, Expansion, Special, Use};
use crate::syntax::Shape;
use crate::tree::Expression;

enum Element {
    Literal,
    Value(Expression),
    Spliced(Expression),
}

impl Expansion<'_> {
    pub(in crate::expand) fn quasiquote(&mut self, form: Use) -> Result<Expression> {
        let [template] = form.exactly()?;
        self.fuel.spend(template.size().into(), template)?;
        match self.template(template, 0)? {
            Some(expression) => Ok(expression),
            None => self.quotation(template),
        }
    }

    /// The code that builds `template`, inside `level` further quasiquotes, unless it is a literal.
    fn template(&mut self, template: &Syntax, level: u32) -> Result<Option<Expression>> {
        let built = self.nested(template, |this| match template.shape() {
            Shape::Identifier(_) | Shape::Atom(_) => Ok(None),
            Shape::Vector(items) => {
                let list = this.list_template(template, items, level, None)?;
                Ok(list.map(|list| this.call_built_in("list->vector", [list])))
            }
            Shape::Dotted(items, tail) => this.list_template(template, items, level, Some(tail)),
            Shape::List(items) => match this.escape(items) {
                Some(Special::Unquote) if level == 0 => this.expression(&items[1]).map(Some),
                Some(Special::UnquoteSplicing) if level == 0 => {
                    Err(template.error(",@ must stand in a list"))
                }
                Some(Special::Quasiquote) => this.list_template(template, items, level + 1, None),
                Some(_) => this.list_template(template, items, level - 1, None),
                None => {
                    // The reader makes `(a unquote b)` of `(a . ,b)`.
                    let (front, back) = items.split_at(items.len().saturating_sub(2));
                    match this.escape(back) {
                        Some(_) => this.list_template(
                            template,
                            front,
                            level,
                            Some(&Builder(template).dotted(back, None)),
                        ),
                        None => this.list_template(template, items, level, None),
                    }
                }
            },
        })?;
        Ok(built.map(|expression| expression.at(template.span())))
    }

    /// Which of the three forms that change the level `items` make up, if any.
    fn escape(&mut self, items: &[Syntax]) -> Option<Special> {
        let [head, _] = items else { return None };
        [Special::Unquote, Special::UnquoteSplicing, Special::Quasiquote]
            .into_iter()
            .find(|&form| self.is(head, form))
    }

    /// The code that builds `(items ... . tail)`, unless that is a literal.
    fn list_template(
        &mut self,
        whole: &Syntax,
        items: &[Syntax],
        level: u32,
        tail: Option<&Syntax>,
    ) -> Result<Option<Expression>> {
        let mut elements: Vec<_> =
            items.iter().map(|item| self.element(item, level)).collect::<Result<_>>()?;
        let mut list = match tail.map_or(Ok(None), |tail| self.template(tail, level))? {
            Some(list) => list,
            None => {
                while elements.pop_if(|last| matches!(last, Element::Literal)).is_some() {}
                if elements.is_empty() {
                    return Ok(None);
                }
                self.quotation(&Builder(whole).dotted(&items[elements.len()..], tail))?
            }
        };
        for (element, item) in elements.into_iter().zip(items).rev() {
            let (joiner, front) = match element {
                Element::Literal => ("cons", self.quotation(item)?),
                Element::Value(value) => ("cons", value),
                Element::Spliced(values) => ("append", values),
            };
            list = self.call_built_in(joiner, [front, list]).at(item.span());
        }
        Ok(Some(list))
    }

    fn element(&mut self, item: &Syntax, level: u32) -> Result<Element> {
        match item.as_list() {
            Some([head, values]) if level == 0 && self.is(head, Special::UnquoteSplicing) => {
                self.expression(values).map(Element::Spliced)
            }
            _ => Ok(self.template(item, level)?.map_or(Element::Literal, Element::Value)),
        }
    }
}
