//! Moves a local procedure that is a loop to the one call that enters it, where loops are recognized.

use rustc_hash::FxHashMap;

use super::census::{Census, local_call};
use super::recognize_loops::visit_tail_calls;
use crate::tree::{Expression, Kind, Variable};

pub(super) fn run(expression: &mut Expression) {
    Sinker { census: Census::of(expression), sinking: FxHashMap::default() }.visit(expression);
}

struct Sinker {
    census: Census,
    sinking: FxHashMap<Variable, Expression>,
}

impl Sinker {
    fn visit(&mut self, expression: &mut Expression) {
        if let (Kind::Fix(variables), [procedure, _]) = (&expression.kind, &mut expression.parts[..])
            && self.is_loop(&variables[0], procedure)
        {
            let label = variables[0].clone();
            self.visit(&mut expression.parts[0]);
            self.sinking.insert(label, expression.parts.remove(0));
            expression.rewrite(|mut fix| fix.parts.remove(0));
            return self.visit(expression);
        }
        expression.parts.iter_mut().for_each(|part| self.visit(part));
        if let Some((label, procedure)) =
            local_call(expression).and_then(|(callee, _)| self.sinking.remove_entry(callee))
        {
            expression.rewrite(|entry| Kind::Fix(vec![label]).with([procedure, entry]));
        }
    }

    fn is_loop(&self, label: &Variable, procedure: &mut Expression) -> bool {
        let Kind::Lambda(lambda) = &procedure.kind else { return false };
        if !self.census.is_only_called(label, |count| lambda.takes_exactly(count)) {
            return false;
        }
        let mut turns = 0;
        procedure.parts.iter_mut().for_each(|body| visit_tail_calls(body, label, &mut |_| turns += 1));
        turns > 0
            && self.census.uses(label).references == turns + 1
            && Census::of(procedure).uses(label).references == turns
    }
}
