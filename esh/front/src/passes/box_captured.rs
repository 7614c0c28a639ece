//! Boxes each named variable that a closure captures, so that a debugger changes it for all who see it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::box_assigned::{assigned_variables, box_variables};
use crate::tree::{Expression, Kind, Variable};

pub(super) fn run(expression: &mut Expression) {
    let mut search = Search { depths: FxHashMap::default(), found: assigned_variables(expression) };
    search.visit(expression, 0);
    box_variables(expression, &search.found);
}

struct Search {
    /// For each variable that could be boxed, how many lambdas are around its binding.
    depths: FxHashMap<Variable, u32>,
    found: FxHashSet<Variable>,
}

impl Search {
    fn visit(&mut self, expression: &Expression, depth: u32) {
        let depth = depth + u32::from(matches!(expression.kind, Kind::Lambda(_)));
        match &expression.kind {
            Kind::Local(variable) if self.depths.get(variable).is_some_and(|&own| own < depth) => {
                self.found.insert(variable.clone());
            }
            Kind::Let(variables) | Kind::Loop { variables, .. } => self.bind(variables, depth),
            Kind::Receive(formals) => self.bind(&formals.variables, depth),
            Kind::Lambda(lambda) => {
                lambda.clauses.iter().for_each(|formals| self.bind(&formals.variables, depth))
            }
            _ => {}
        }
        expression.parts.iter().for_each(|part| self.visit(part, depth));
    }

    fn bind(&mut self, variables: &[Variable], depth: u32) {
        let named = variables.iter().filter(|variable| variable.name().is_some());
        self.depths.extend(named.map(|variable| (variable.clone(), depth)));
    }
}
