//! How each local variable is used.

use rustc_hash::FxHashMap;

use crate::tree::{Expression, Kind, Variable};

#[derive(Default)]
pub(super) struct Uses {
    pub references: usize,
    pub assignments: usize,
    /// The number of arguments of each reference that is called.
    pub calls: Vec<usize>,
}

pub(super) struct Census(FxHashMap<Variable, Uses>);

static UNUSED: Uses = Uses { references: 0, assignments: 0, calls: Vec::new() };

impl Census {
    pub fn of(expression: &mut Expression) -> Self {
        let mut all = FxHashMap::<Variable, Uses>::default();
        expression.walk(&mut |expression| match &expression.kind {
            Kind::Local(variable) => all.entry(variable.clone()).or_default().references += 1,
            Kind::SetLocal(variable) => all.entry(variable.clone()).or_default().assignments += 1,
            _ if let Some((callee, count)) = local_call(expression) => {
                all.entry(callee.clone()).or_default().calls.push(count)
            }
            _ => {}
        });
        Self(all)
    }

    pub fn uses(&self, variable: &Variable) -> &Uses {
        self.0.get(variable).unwrap_or(&UNUSED)
    }

    /// Whether nothing is done with `variable` but to call it, with a number of arguments that passes `accepts`.
    pub fn is_only_called(&self, variable: &Variable, accepts: impl Fn(usize) -> bool) -> bool {
        let Uses { references, calls, .. } = self.uses(variable);
        calls.len() == *references && calls.iter().all(|&count| accepts(count))
    }
}

/// The callee and the number of arguments, if `expression` calls a local variable.
pub(super) fn local_call(expression: &Expression) -> Option<(&Variable, usize)> {
    match (&expression.kind, &expression.parts[..]) {
        (Kind::Call, [Expression { kind: Kind::Local(callee), .. }, arguments @ ..]) => {
            Some((callee, arguments.len()))
        }
        _ => None,
    }
}
