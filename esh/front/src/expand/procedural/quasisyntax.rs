//! `quasisyntax`, as a `syntax` template with a fresh pattern variable in each hole.

use crate::Syntax;
use crate::error::Result;
use crate::expand::{Builder, Expansion, Special, Use};
use crate::syntax::Shape;
use crate::tree::Expression;

/// `(pattern expression)` for each hole.
type Holes = Vec<Syntax>;

impl Expansion<'_> {
    pub(in crate::expand) fn quasisyntax(&mut self, form: Use) -> Result<Expression> {
        let ([template], builder, mut holes) = (form.exactly()?, Builder(form.form), Holes::new());
        self.fuel.spend(template.size().into(), template)?;
        let template = builder.form("syntax", [self.with_holes(template, 0, &mut holes)?]);
        self.expression(&builder.form("with-syntax", [builder.list(holes), template]))
    }

    /// `template`, inside `level` further quasisyntaxes, with its holes taken out.
    fn with_holes(&mut self, template: &Syntax, level: u32, holes: &mut Holes) -> Result<Syntax> {
        let builder = Builder(template);
        let (items, tail) = match template.shape() {
            Shape::Identifier(_) | Shape::Atom(_) => return Ok(template.clone()),
            Shape::Vector(items) => {
                return Ok(builder.node(Shape::Vector(self.all_with_holes(items, level, holes)?)));
            }
            Shape::List(_) | Shape::Dotted(..) => template.spine(),
        };
        let level = match (self.level_changer(items), items) {
            (Some(Special::Unsyntax), [_, expression]) if level == 0 => {
                return Ok(hole(expression, false, holes).remove(0));
            }
            (Some(Special::Quasisyntax), _) => level + 1,
            (Some(special), _) if level == 0 => {
                return Err(template.error(format!("this `{}` must stand in a list", special.name())));
            }
            (Some(_), _) => level - 1,
            (None, _) => level,
        };
        // The reader makes `(a unsyntax b)` of `(a . #,b)`.
        let (items, tail) = match items.split_at(items.len().saturating_sub(2)) {
            (front @ [_, ..], back) if tail.is_none() && self.level_changer(back).is_some() => {
                (front, Some(builder.dotted(back, None)))
            }
            _ => (items, tail.cloned()),
        };
        let items = self.all_with_holes(items, level, holes)?;
        let tail = tail.map(|tail| self.with_holes(&tail, level, holes)).transpose()?;
        Ok(builder.dotted(&items, tail.as_ref()))
    }

    fn all_with_holes(&mut self, items: &[Syntax], level: u32, holes: &mut Holes) -> Result<Vec<Syntax>> {
        let mut results = Vec::new();
        for item in items {
            match item.as_list().map(|parts| (self.level_changer(parts), parts)) {
                Some((Some(special @ (Special::Unsyntax | Special::UnsyntaxSplicing)), parts))
                    if level == 0 =>
                {
                    let is_spliced = special == Special::UnsyntaxSplicing;
                    results
                        .extend(parts[1..].iter().flat_map(|expression| hole(expression, is_spliced, holes)));
                }
                _ => results.push(self.with_holes(item, level, holes)?),
            }
        }
        Ok(results)
    }

    /// Which of the three forms that change the level `items` start with, if any.
    fn level_changer(&mut self, items: &[Syntax]) -> Option<Special> {
        let head = items.first()?;
        [Special::Unsyntax, Special::UnsyntaxSplicing, Special::Quasisyntax]
            .into_iter()
            .find(|&form| self.is(head, form))
    }
}

/// Notes a hole, and gives what stands for it in the template.
fn hole(expression: &Syntax, is_spliced: bool, holes: &mut Holes) -> Vec<Syntax> {
    let builder = Builder(expression);
    let mut parts = vec![builder.identifier("hole")];
    parts.extend(is_spliced.then(|| builder.identifier(Special::Ellipsis.name())));
    let pattern = if is_spliced { builder.list(parts.clone()) } else { parts[0].clone() };
    holes.push(builder.list([pattern, expression.clone()]));
    parts
}
