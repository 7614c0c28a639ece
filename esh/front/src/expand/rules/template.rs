//! Templates, and building forms from them.
//!
//! A variable from inside `n` repetitions is stepped through by `n` of the ellipses around its use, and
//! stays the same under any others. Those are the innermost, unless it stands beside a variable from
//! deeper inside its own repetition, as `a` does in `((a b) ...) ...`; then it keeps in step with that
//! one. Each use records its ellipses, so an instance only needs to know which turn each is at.

use serde::{Deserialize, Serialize};

use super::pattern::{Match, PatternVariable, PatternVariables};
use super::{Vocabulary, spelling};
use crate::error::Result;
use crate::expand::{Builder, Fuel, NODE_COST};
use crate::syntax::{Identifier, Mark, Shape, Site};
use crate::unit::codec::only_in_units;
use crate::{Datum, Span, Syntax};

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::expand) enum Template {
    Variable(Reference),
    /// An identifier that the macro introduces.
    Identifier(Identifier),
    Atom(Datum),
    /// A number, and the place that tells how it was spelled.
    Number(Datum, #[serde(with = "only_in_units")] Option<Span>),
    List(Vec<Template>, Option<Box<Template>>),
    Vector(Vec<Template>),
    /// A form with a datum label.
    Labelled(u32, Box<Template>),
    /// An element that an ellipsis follows, with the uses in it that this ellipsis steps through.
    Repetition(Box<Template>, Vec<Reference>),
}

/// A use of a pattern variable.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(in crate::expand) struct Reference {
    index: usize,
    /// How many of the ellipses around it, counted from outside, come before those that step through it.
    skipped: usize,
    /// How many step through it.
    depth: usize,
}

impl Template {
    pub fn new(form: &Syntax, vocabulary: &Vocabulary, variables: &PatternVariables) -> Result<Self> {
        Compiler { vocabulary, variables, is_escaped: false, ellipses: Vec::new(), repeated: None }
            .template(form)
    }
}

struct Compiler<'a> {
    vocabulary: &'a Vocabulary<'a>,
    variables: &'a PatternVariables,
    /// Whether this is inside `(... template)`, where an ellipsis is an identifier like any other.
    is_escaped: bool,
    /// For each ellipsis around the current form, the uses found so far that it steps through.
    ellipses: Vec<Vec<Reference>>,
    /// The element that the innermost ellipsis follows.
    repeated: Option<Syntax>,
}

impl Compiler<'_> {
    fn is_ellipsis(&self, form: &Syntax) -> bool {
        !self.is_escaped && self.vocabulary.is_ellipsis(form)
    }

    fn template(&mut self, form: &Syntax) -> Result<Template> {
        let template = self.unlabelled(form)?;
        // Each turn of an ellipsis makes another datum, and one label cannot stand for them all.
        Ok(match form.label().filter(|_| self.ellipses.is_empty()) {
            Some(label) => Template::Labelled(label, Box::new(template)),
            None => template,
        })
    }

    fn unlabelled(&mut self, form: &Syntax) -> Result<Template> {
        Ok(match form.shape() {
            Shape::Identifier(_) if self.is_ellipsis(form) => {
                return Err(form.error("an ellipsis must follow a template"));
            }
            Shape::Identifier(identifier) => match self.variables.get(identifier) {
                Some(variable) => Template::Variable(self.reference(variable, form)?),
                None => Template::Identifier(identifier.clone()),
            },
            Shape::Atom(datum) if spelling(form).is_some() => {
                Template::Number(datum.clone(), form.span().cloned())
            }
            Shape::Atom(datum) => Template::Atom(datum.clone()),
            Shape::List(items) if items.len() == 2 && self.is_ellipsis(&items[0]) => {
                self.is_escaped = true;
                let template = self.template(&items[1])?;
                self.is_escaped = false;
                template
            }
            Shape::List(items) => Template::List(self.elements(items)?, None),
            Shape::Dotted(items, tail) => {
                Template::List(self.elements(items)?, Some(Box::new(self.template(tail)?)))
            }
            Shape::Vector(items) => Template::Vector(self.elements(items)?),
        })
    }

    fn reference(&mut self, variable: &PatternVariable, form: &Syntax) -> Result<Reference> {
        let (around, depth) = (self.ellipses.len(), variable.path.len());
        let too_few = || form.error(format!("`{form}` needs as many ellipses as in its pattern"));
        let mut skipped = around.checked_sub(depth).ok_or_else(too_few)?;
        if let Some(repeated) = self.repeated.as_ref().filter(|_| skipped > 0 && depth > 0) {
            skipped = self.fewest_skipped(repeated, around, &variable.path).unwrap_or(skipped);
        }
        let reference = Reference { index: variable.index, skipped, depth };
        self.ellipses[skipped..][..depth].iter_mut().for_each(|stepped| stepped.push(reference));
        Ok(reference)
    }

    /// The fewest ellipses skipped by a variable in `form` that comes from the repetition at `path`.
    fn fewest_skipped(&self, form: &Syntax, around: usize, path: &[usize]) -> Option<usize> {
        let (items, tail) = match form.shape() {
            Shape::Identifier(identifier) => {
                let variable = self.variables.get(identifier).filter(|other| other.path.starts_with(path))?;
                return around.checked_sub(variable.path.len());
            }
            Shape::Atom(_) => return None,
            Shape::Vector(items) => (&items[..], None),
            Shape::List(_) | Shape::Dotted(..) => form.spine(),
        };
        let parts = self.with_ellipsis_counts(items).into_iter().chain(tail.map(|tail| (tail, 0)));
        parts.filter_map(|(part, count)| self.fewest_skipped(part, around + count, path)).min()
    }

    /// Each element of a list, with the number of ellipses that follow it.
    fn with_ellipsis_counts<'a>(&self, items: &'a [Syntax]) -> Vec<(&'a Syntax, usize)> {
        items.chunk_by(|_, next| self.is_ellipsis(next)).map(|run| (&run[0], run.len() - 1)).collect()
    }

    fn elements(&mut self, items: &[Syntax]) -> Result<Vec<Template>> {
        let elements = self.with_ellipsis_counts(items).into_iter();
        elements
            .map(|(item, count)| if count == 0 { self.template(item) } else { self.repetition(item, count) })
            .collect()
    }

    fn repetition(&mut self, item: &Syntax, count: usize) -> Result<Template> {
        let (around, outer) = (self.ellipses.len(), self.repeated.replace(item.clone()));
        self.ellipses.resize(around + count, Vec::new());
        let template = self.template(item)?;
        self.repeated = outer;
        self.ellipses.drain(around..).try_rfold(template, |template, stepped| {
            if stepped.is_empty() {
                return Err(item.error("nothing here repeats in the pattern, so no ellipsis may follow it"));
            }
            Ok(Template::Repetition(Box::new(template), stepped))
        })
    }
}

/// One use of a template. All that it makes, but for numbers, has the place of the macro's use.
pub(in crate::expand) struct Instance<'a> {
    matches: &'a [Match],
    site: Site,
    form: &'a Syntax,
    fuel: &'a mut Fuel,
    /// The turn that each ellipsis around the current template is at, the outermost first.
    turns: Vec<usize>,
    /// This step's mark, once for each site of a template and each mark that its identifiers had before.
    marks: &'a mut Vec<Mark>,
}

impl<'a> Instance<'a> {
    pub fn new(
        matches: &'a [Match],
        site: Site,
        form: &'a Syntax,
        fuel: &'a mut Fuel,
        marks: &'a mut Vec<Mark>,
    ) -> Self {
        Self { matches, site, form, fuel, turns: Vec::new(), marks }
    }

    pub fn build(&mut self, template: &Template) -> Result<Syntax> {
        let shape = match template {
            Template::Variable(reference) => match self.current(*reference) {
                Match::Form(form) => return Ok(form.clone()),
                Match::Sequence(_) => unreachable!("a use is under as many ellipses as its variable"),
            },
            Template::Identifier(identifier) => Shape::Identifier(self.marked(identifier)),
            Template::Number(datum, Some(span)) => {
                self.fuel.spend(NODE_COST, self.form)?;
                return Ok(Syntax::new(Shape::Atom(datum.clone()), Some(span.clone())));
            }
            Template::Atom(datum) | Template::Number(datum, None) => Shape::Atom(datum.clone()),
            Template::List(elements, None) => Shape::List(self.build_all(elements)?),
            Template::List(elements, Some(tail)) => {
                let (items, tail) = (self.build_all(elements)?, self.build(tail)?);
                self.fuel.spend(tail.spine().0.len() as u64, self.form)?;
                return Ok(Syntax::dotted(items, tail, self.form.span().cloned()));
            }
            Template::Vector(elements) => Shape::Vector(self.build_all(elements)?),
            Template::Labelled(label, inner) => return Ok(self.build(inner)?.labelled(*label)),
            Template::Repetition(..) => unreachable!("a repetition is always an element"),
        };
        self.fuel.spend(NODE_COST, self.form)?;
        Ok(Builder(self.form).node(shape))
    }

    fn build_all(&mut self, elements: &[Template]) -> Result<Vec<Syntax>> {
        let mut items = Vec::with_capacity(elements.len());
        elements.iter().try_for_each(|element| self.append(element, &mut items))?;
        Ok(items)
    }

    fn append(&mut self, element: &Template, items: &mut Vec<Syntax>) -> Result<()> {
        self.fuel.spend(1, self.form)?;
        let Template::Repetition(repeated, stepped) = element else {
            return self.build(element).map(|item| items.push(item));
        };
        let length = |reference: &Reference| match self.current(*reference) {
            Match::Sequence(matches) => matches.len(),
            Match::Form(_) => unreachable!("an ellipsis steps only through sequences"),
        };
        let count = length(&stepped[0]);
        if stepped.iter().any(|reference| length(reference) != count) {
            return Err(self.form.error("this macro pairs up sequences, but here their lengths differ"));
        }
        for turn in 0..count {
            self.turns.push(turn);
            self.append(repeated, items)?;
            self.turns.pop();
        }
        Ok(())
    }

    /// What is left of a variable's match after the turns taken so far.
    fn current(&self, Reference { index, skipped, depth }: Reference) -> &'a Match {
        self.turns[skipped..].iter().take(depth).fold(&self.matches[index], |found, &turn| match found {
            Match::Sequence(matches) => &matches[turn],
            Match::Form(_) => unreachable!("an ellipsis steps only through sequences"),
        })
    }

    fn marked(&mut self, identifier: &Identifier) -> Identifier {
        let (site, inner) = (self.site, &identifier.mark);
        let mut alike = self.marks.iter().filter(|mark| mark.inner() == *inner);
        let first = alike.clone().next();
        let known = alike
            .find(|mark| mark.site() == site && Mark::are_identical(mark.inner().as_ref(), inner.as_ref()));
        let mark = match (known, first) {
            (Some(known), _) => known.clone(),
            (None, Some(first)) => self.marks.push_mut(first.twin(site, inner.clone())).clone(),
            (None, None) => self.marks.push_mut(Mark::new(site, inner.clone())).clone(),
        };
        Identifier { name: identifier.name.clone(), mark: Some(mark) }
    }
}
