//! Finds what each lambda captures.
//!
//! Closures are flat: one holds a copy of every variable that it, or a lambda inside it, uses from
//! outside. A procedure does not capture the variable that names it, since it has itself at hand.

use rustc_hash::FxHashSet;

use crate::tree::{Expression, Kind, Variable};

pub(super) fn run(expression: &mut Expression) {
    Frame::default().visit(expression);
}

/// The variables that `expression` uses and does not bind, in the order of their first uses.
pub(super) fn free_variables(expression: &mut Expression) -> Vec<Variable> {
    let mut frame = Frame::default();
    frame.visit(expression);
    frame.captures
}

#[derive(Default)]
struct Frame {
    /// The variables met so far that it binds or captures.
    known: FxHashSet<Variable>,
    /// Those that it captures, in the order of their first uses.
    captures: Vec<Variable>,
}

impl Frame {
    fn visit(&mut self, expression: &mut Expression) {
        match &mut expression.kind {
            Kind::Local(variable) => self.refer_to(variable),
            Kind::Let(variables) | Kind::Loop { variables, .. } => self.bind(&*variables),
            Kind::Receive(formals) => self.bind(&formals.variables),
            Kind::Fix(variables) => {
                self.bind(&*variables);
                for (variable, procedure) in variables.iter().zip(&mut expression.parts) {
                    if let Kind::Lambda(lambda) = &mut procedure.kind {
                        lambda.itself = Some(variable.clone());
                    }
                }
            }
            Kind::Lambda(lambda) => {
                let mut inner = Frame::default();
                inner
                    .bind(lambda.clauses.iter().flat_map(|formals| &formals.variables).chain(&lambda.itself));
                expression.parts.iter_mut().for_each(|body| inner.visit(body));
                inner.captures.iter().for_each(|variable| self.refer_to(variable));
                lambda.captures = inner.captures;
                return;
            }
            _ => {}
        }
        expression.parts.iter_mut().for_each(|part| self.visit(part));
    }

    fn bind<'a>(&mut self, variables: impl IntoIterator<Item = &'a Variable>) {
        self.known.extend(variables.into_iter().cloned());
    }

    fn refer_to(&mut self, variable: &Variable) {
        if self.known.insert(variable.clone()) {
            self.captures.push(variable.clone());
        }
    }
}
