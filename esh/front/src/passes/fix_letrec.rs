//! Splits each `letrec*` into plain bindings and groups of procedures, with as few assignments as it can.
//!
//! A step depends on the steps whose variables it mentions. One that is not a procedure may have
//! effects, so it also depends on the last such step before it. The strongly connected components of
//! that graph are bound one inside the other. Only a value that is part of a cycle needs an assignment,
//! and only the references inside that cycle need to check that it has happened.

use rustc_hash::{FxHashMap, FxHashSet};

use super::box_assigned::assigned_variables;
use super::components::components;
use crate::bytecode::Constant;
use crate::tree::{Expression, Kind, Target, Variable, split_last};

pub(super) fn run(expression: &mut Expression) {
    let assigned = assigned_variables(expression);
    Fixer { assigned, owners: FxHashMap::default(), mentions: Vec::new() }.visit(expression);
}

struct Fixer {
    assigned: FxHashSet<Variable>,
    /// For each variable of a `letrec*` whose steps are being visited, its index in `mentions` and its step.
    owners: FxHashMap<Variable, (usize, usize)>,
    /// For each such `letrec*`, the steps that the one being visited has mentioned so far.
    mentions: Vec<Vec<usize>>,
}

struct Step {
    target: Target,
    value: Expression,
    /// Whether it binds a variable that is never assigned to a lambda.
    is_procedure: bool,
}

impl Fixer {
    fn visit(&mut self, expression: &mut Expression) {
        match &mut expression.kind {
            Kind::Letrec(targets) => {
                let targets = std::mem::take(targets);
                return expression.rewrite(|letrec| self.fix(targets, letrec.parts));
            }
            Kind::Local(variable) | Kind::SetLocal(variable) => {
                if let Some(&(letrec, step)) = self.owners.get(variable) {
                    self.mentions[letrec].push(step);
                }
            }
            _ => {}
        }
        expression.parts.iter_mut().for_each(|part| self.visit(part));
    }

    fn fix(&mut self, targets: Vec<Target>, parts: Vec<Expression>) -> Expression {
        let (mut values, mut body) = split_last(parts);
        let mut edges = self.visit_steps(&targets, &mut values);
        self.visit(&mut body);

        let mut steps = Vec::new();
        let mut last_effect = None;
        for (index, (target, value)) in targets.into_iter().zip(values).enumerate() {
            let is_procedure = matches!(value.kind, Kind::Lambda(_))
                && matches!(&target, Target::Variable(variable) if !self.assigned.contains(variable));
            if !is_procedure {
                edges[index].extend(last_effect.replace(index));
            }
            steps.push(Some(Step { target, value, is_procedure }));
        }
        components(&edges).into_iter().rfold(body, |body, component| {
            let is_cycle = component.len() > 1 || edges[component[0]].contains(&component[0]);
            let members = component.into_iter().filter_map(|index| steps[index].take());
            if is_cycle { bind_cycle(members.collect(), body) } else { members.rfold(body, bind_step) }
        })
    }

    /// Fixes what is inside each step, and lists the steps that each mentions.
    fn visit_steps(&mut self, targets: &[Target], values: &mut [Expression]) -> Vec<Vec<usize>> {
        let letrec = self.mentions.len();
        for (step, target) in targets.iter().enumerate() {
            self.owners.extend(target.variables().iter().map(|variable| (variable.clone(), (letrec, step))));
        }
        let mut edges = Vec::new();
        for value in values {
            self.mentions.push(Vec::new());
            self.visit(value);
            edges.extend(self.mentions.pop());
        }
        for variable in targets.iter().flat_map(Target::variables) {
            self.owners.remove(variable);
        }
        edges
    }
}

fn bind_step(body: Expression, Step { target, value, is_procedure }: Step) -> Expression {
    let span = value.span.clone();
    let kind = match target {
        Target::Variable(variable) if is_procedure => Kind::Fix(vec![variable]),
        Target::Variable(variable) => Kind::Let(vec![variable]),
        Target::Values(formals) => Kind::Receive(formals),
        Target::Nowhere => Kind::Sequence,
    };
    kind.with([value, body]).at(span.as_ref())
}

/// Binds the values to a marker, then ties the procedures, and then assigns the values in order.
fn bind_cycle(mut steps: Vec<Step>, body: Expression) -> Expression {
    let values = steps.iter().filter(|step| !step.is_procedure);
    let late: Vec<_> = values.flat_map(|step| step.target.variables()).cloned().collect();
    if !late.is_empty() {
        let late = late.iter().collect();
        steps.iter_mut().for_each(|step| check_references(&mut step.value, &late));
    }
    let (mut procedures, mut lambdas, mut assignments) = (Vec::new(), Vec::new(), Vec::new());
    for Step { target, value, is_procedure } in steps {
        match target {
            Target::Variable(variable) if is_procedure => {
                procedures.push(variable);
                lambdas.push(value);
            }
            Target::Variable(variable) => assignments.push(Kind::SetLocal(variable).with([value])),
            Target::Values(formals) => assignments.push(Expression::spread(formals, value, Kind::SetLocal)),
            Target::Nowhere => assignments.push(value),
        }
    }
    assignments.push(body);
    let mut body = Expression::sequence(assignments);
    if !procedures.is_empty() {
        body = Kind::Fix(procedures).around(lambdas, body);
    }
    let markers = late.iter().map(|_| Kind::Constant(Constant::Unassigned).with([])).collect();
    Expression::bind(late, markers, body)
}

fn check_references(expression: &mut Expression, late: &FxHashSet<&Variable>) {
    expression.walk(&mut |expression| {
        if let Kind::Local(variable) = &expression.kind
            && late.contains(variable)
            && let Some(name) = variable.name().cloned()
        {
            expression.rewrite(|reference| Kind::CheckAssigned(name).with([reference]));
        }
    });
}
