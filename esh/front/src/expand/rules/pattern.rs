//! Patterns, and matching forms against them.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Vocabulary;
use crate::error::Result;
use crate::expand::{Builder, Special};
use crate::syntax::{Identifier, Shape};
use crate::{Datum, Syntax};

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::expand) enum Pattern {
    Anything,
    /// Binds the variable with this index.
    Variable(usize),
    Literal(Identifier),
    Atom(Datum),
    /// Without a pattern for its tail, the list must be proper.
    List(Elements, Option<Box<Pattern>>),
    Vector(Elements),
}

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::expand) struct Elements {
    /// The patterns that match one element each.
    single: Vec<Pattern>,
    repeated: Option<Box<Repetition>>,
}

/// A pattern that an ellipsis follows.
#[derive(Clone, Serialize, Deserialize)]
struct Repetition {
    /// How many single patterns come before it.
    position: usize,
    pattern: Pattern,
    /// The indexes of the variables in it.
    variables: Range<usize>,
}

#[derive(Clone)]
pub(in crate::expand) struct PatternVariable {
    /// Its number, in the order of the text.
    pub index: usize,
    /// The repetitions around it, the outermost first, each known by the index of its first variable.
    pub path: Vec<usize>,
}

pub(in crate::expand) type PatternVariables = FxHashMap<Identifier, PatternVariable>;

/// What a variable matched: a form, inside as many sequences as there are repetitions around the variable.
#[derive(Clone)]
pub(in crate::expand) enum Match {
    Form(Syntax),
    Sequence(Arc<[Match]>),
}

impl Default for Match {
    fn default() -> Self {
        Self::Sequence(Arc::default())
    }
}

impl Pattern {
    pub fn new(
        form: &Syntax,
        path: &[usize],
        vocabulary: &Vocabulary,
        variables: &mut PatternVariables,
    ) -> Result<Self> {
        Ok(match form.shape() {
            Shape::Identifier(literal) if vocabulary.literals.contains(&literal) => {
                Self::Literal(literal.clone())
            }
            Shape::Identifier(_) if vocabulary.is_ellipsis(form) => {
                return Err(form.error("an ellipsis must follow a pattern, and only one in each list"));
            }
            Shape::Identifier(name) if vocabulary.spells(name, Special::Underscore) => Self::Anything,
            Shape::Identifier(name) => {
                let index = variables.len();
                if variables.insert(name.clone(), PatternVariable { index, path: path.to_vec() }).is_some() {
                    return Err(form.error(format!("`{form}` appears twice in this pattern")));
                }
                Self::Variable(index)
            }
            Shape::Atom(datum) => Self::Atom(datum.clone()),
            Shape::List(items) => Self::list(items, None, path, vocabulary, variables)?,
            Shape::Dotted(items, tail) => Self::list(items, Some(tail), path, vocabulary, variables)?,
            Shape::Vector(items) => Self::Vector(Elements::new(items, path, vocabulary, variables)?),
        })
    }

    pub fn list(
        items: &[Syntax],
        tail: Option<&Syntax>,
        path: &[usize],
        vocabulary: &Vocabulary,
        variables: &mut PatternVariables,
    ) -> Result<Self> {
        let elements = Elements::new(items, path, vocabulary, variables)?;
        let tail = tail.map(|tail| Self::new(tail, path, vocabulary, variables)).transpose()?;
        Ok(Self::List(elements, tail.map(Box::new)))
    }
}

impl Elements {
    fn new(
        items: &[Syntax],
        path: &[usize],
        vocabulary: &Vocabulary,
        variables: &mut PatternVariables,
    ) -> Result<Self> {
        let mut elements = Self { single: Vec::new(), repeated: None };
        let mut items = items.iter().peekable();
        while let Some(item) = items.next() {
            if elements.repeated.is_none() && items.next_if(|next| vocabulary.is_ellipsis(next)).is_some() {
                let first = variables.len();
                let pattern = Pattern::new(item, &[path, &[first]].concat(), vocabulary, variables)?;
                let repetition = Repetition {
                    position: elements.single.len(),
                    pattern,
                    variables: first..variables.len(),
                };
                elements.repeated = Some(Box::new(repetition));
            } else {
                elements.single.push(Pattern::new(item, path, vocabulary, variables)?);
            }
        }
        Ok(elements)
    }
}

/// One attempt to match one rule.
pub(in crate::expand) struct Matcher<'a> {
    /// Whether a literal of the pattern has the meaning of an identifier of the form.
    is_same: &'a mut dyn FnMut(&Identifier, &Identifier) -> bool,
    matches: Vec<Match>,
}

impl<'a> Matcher<'a> {
    pub fn new(is_same: &'a mut dyn FnMut(&Identifier, &Identifier) -> bool, variable_count: usize) -> Self {
        Self { is_same, matches: vec![Match::default(); variable_count] }
    }

    /// What each variable matched, by index.
    pub fn into_matches(self) -> Vec<Match> {
        self.matches
    }

    /// Matches a list pattern against `(items ... . end)`, which is a suffix of `whole`.
    pub fn matches_spine(
        &mut self,
        pattern: &Pattern,
        whole: &Syntax,
        items: &[Syntax],
        end: Option<&Syntax>,
    ) -> bool {
        match pattern {
            Pattern::List(elements, None) => end.is_none() && self.matches_elements(elements, items),
            Pattern::List(elements, Some(tail)) => {
                let count = if elements.repeated.is_some() { items.len() } else { elements.single.len() };
                items.split_at_checked(count).is_some_and(|(front, back)| {
                    self.matches_elements(elements, front)
                        && self.matches(tail, &Builder(whole).dotted(back, end))
                })
            }
            _ => false,
        }
    }

    pub fn matches(&mut self, pattern: &Pattern, form: &Syntax) -> bool {
        match (pattern, form.shape()) {
            (Pattern::Anything, _) => true,
            (Pattern::Variable(index), _) => {
                self.matches[*index] = Match::Form(form.clone());
                true
            }
            (Pattern::Literal(literal), Shape::Identifier(found)) => (self.is_same)(literal, found),
            (Pattern::Atom(wanted), Shape::Atom(found)) => wanted == found,
            (Pattern::Vector(elements), Shape::Vector(items)) => self.matches_elements(elements, items),
            (Pattern::List(..), _) => {
                let (items, end) = form.spine();
                self.matches_spine(pattern, form, items, end)
            }
            _ => false,
        }
    }

    fn matches_elements(&mut self, elements: &Elements, items: &[Syntax]) -> bool {
        let Some(spare) = items.len().checked_sub(elements.single.len()) else { return false };
        let Some(repetition) = &elements.repeated else {
            return spare == 0 && self.matches_each(&elements.single, items);
        };
        let (before, after) = elements.single.split_at(repetition.position);
        let (repeated, rest) = items[before.len()..].split_at(spare);
        self.matches_each(before, items)
            && self.matches_each(after, rest)
            && self.matches_repeated(repetition, repeated)
    }

    fn matches_each(&mut self, patterns: &[Pattern], items: &[Syntax]) -> bool {
        patterns.iter().zip(items).all(|(pattern, item)| self.matches(pattern, item))
    }

    fn matches_repeated(&mut self, repetition: &Repetition, items: &[Syntax]) -> bool {
        let mut sequences = vec![Vec::new(); repetition.variables.len()];
        for item in items {
            if !self.matches(&repetition.pattern, item) {
                return false;
            }
            for (sequence, latest) in
                sequences.iter_mut().zip(&mut self.matches[repetition.variables.clone()])
            {
                sequence.push(std::mem::take(latest));
            }
        }
        let sequences = sequences.into_iter().map(|sequence| Match::Sequence(sequence.into()));
        self.matches.splice(repetition.variables.clone(), sequences);
        true
    }
}
