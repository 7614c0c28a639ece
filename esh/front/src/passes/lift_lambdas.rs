//! Makes local procedures that are only ever called need no closure, by passing them what they would capture.
//!
//! The procedures of a recursive group take the same extra arguments, before their own and in the same order, so those
//! stay in their registers from one call to the next. If they would not fit the registers, a group shares one vector of
//! them in place of a closure each. A lone procedure then keeps its closure, which is such a vector already.

use rustc_hash::{FxHashMap, FxHashSet};

use super::census::{Census, local_call};
use super::convert_closures::free_variables;
use crate::bytecode::{Binary, GlobalName, Home, REGISTER_ARGUMENTS};
use crate::tree::{Expression, Formals, Kind, Lambda, Operation, Variable};
use crate::{Datum, Number};

/// A larger group is likely a whole program, which makes its closures once.
const MAX_SHARED: usize = 16;

pub(super) fn run(expression: &mut Expression) {
    Lifter { census: Census::of(expression), extras: FxHashMap::default(), homes: FxHashMap::default() }
        .visit(expression);
    // What the search for free variables has noted no longer holds.
    expression.walk(&mut |expression| {
        if let Kind::Lambda(lambda) = &mut expression.kind {
            (lambda.itself, lambda.captures) = (None, Vec::new());
        }
    });
}

struct Lifter {
    census: Census,
    /// What each lifted procedure must be passed.
    extras: FxHashMap<Variable, Vec<Variable>>,
    /// Where the innermost lifted procedure has the variables from outside: in a parameter, or in an element of one.
    homes: FxHashMap<Variable, (Variable, Option<usize>)>,
}

impl Lifter {
    fn visit(&mut self, expression: &mut Expression) {
        match &expression.kind {
            Kind::Local(variable) => {
                let place = self.reach(variable);
                return expression.rewrite(|_| place);
            }
            Kind::Fix(group) => {
                let group = group.clone();
                if let Some((free, is_shared)) = self.plan(&group, &mut expression.parts[..group.len()]) {
                    return self.lift(group, free, is_shared, expression);
                }
            }
            _ if let Some((callee, extras)) =
                local_call(expression).and_then(|(callee, _)| self.extras.get_key_value(callee)) =>
            {
                let head = Vec::from_iter(
                    [Kind::Static(callee.clone()).with([])]
                        .into_iter()
                        .chain(extras.iter().map(Expression::local)),
                );
                expression.parts.splice(..1, head);
            }
            _ => {}
        }
        expression.parts.iter_mut().for_each(|part| self.visit(part));
    }

    fn reach(&self, variable: &Variable) -> Expression {
        match self.homes.get(variable) {
            None => Expression::local(variable),
            Some((parameter, None)) => Expression::local(parameter),
            Some((vector, Some(index))) => {
                let index = Expression::literal(Datum::Number(Number::Integer((*index).into())));
                Kind::Operation(Operation::Binary(Binary::VectorRef)).with([Expression::local(vector), index])
            }
        }
    }

    /// The variables from outside that a group needs and whether they go in a vector, if it is worth lifting.
    fn plan(&self, group: &[Variable], procedures: &mut [Expression]) -> Option<(Vec<Variable>, bool)> {
        let mut widest = 0;
        for (variable, procedure) in group.iter().zip(&mut *procedures) {
            let clauses = &lambda(procedure).clauses;
            let accepts = |count: usize| clauses.iter().any(|formals| formals.accepts(count));
            self.census.is_only_called(variable, accepts).then_some(())?;
            widest = clauses.iter().map(|formals| formals.variables.len()).fold(widest, usize::max);
        }
        let mut seen = FxHashSet::from_iter(group.iter().cloned());
        let free = procedures.iter_mut().flat_map(free_variables);
        let needed = free.flat_map(|variable| self.extras.get(&variable).cloned().unwrap_or(vec![variable]));
        let free = Vec::from_iter(needed.filter(|variable| seen.insert(variable.clone())));
        let is_shared = free.len() > REGISTER_ARGUMENTS.saturating_sub(widest);
        let is_worth_sharing =
            group.len() > 1 && widest < REGISTER_ARGUMENTS && free.len().max(group.len()) <= MAX_SHARED;
        (!is_shared || is_worth_sharing).then_some((free, is_shared))
    }

    fn lift(&mut self, group: Vec<Variable>, free: Vec<Variable>, is_shared: bool, fix: &mut Expression) {
        let extras = if is_shared { vec![Variable::temporary()] } else { free.clone() };
        self.extras.extend(group.iter().map(|variable| (variable.clone(), extras.clone())));
        let (body, procedures) = fix.parts.split_last_mut().expect("a fix has a body");
        let outer = std::mem::take(&mut self.homes);
        for procedure in procedures {
            for clause in 0..procedure.parts.len() {
                let parameters = Vec::from_iter(extras.iter().map(|_| Variable::temporary()));
                self.homes = extras
                    .iter()
                    .cloned()
                    .zip(parameters.iter().map(|parameter| (parameter.clone(), None)))
                    .collect();
                let elements = free.iter().filter(|_| is_shared).enumerate();
                self.homes.extend(
                    elements
                        .map(|(index, variable)| (variable.clone(), (parameters[0].clone(), Some(index)))),
                );
                self.visit(&mut procedure.parts[clause]);
                let Formals { variables, .. } = &mut lambda(procedure).clauses[clause];
                variables.splice(..0, parameters);
            }
        }
        self.homes = outer;
        self.visit(body);
        if is_shared {
            let maker = Kind::Global(GlobalName { home: Home::Primitive, name: "vector".into() }).with([]);
            let vector =
                Vec::from_iter([maker].into_iter().chain(free.iter().map(|variable| self.reach(variable))));
            body.rewrite(|body| Expression::bind(extras, vec![Kind::Call.with(vector)], body));
        }
        fix.kind = Kind::Lifted(group);
    }
}

fn lambda(procedure: &mut Expression) -> &mut Lambda {
    let Kind::Lambda(lambda) = &mut procedure.kind else { unreachable!("a fix binds lambdas") };
    lambda
}
