//! The passes between the expander and the generator. Each does one job on the core tree, in place.

mod bind_direct_calls;
mod bind_single_assignments;
mod box_assigned;
mod box_captured;
mod census;
pub mod components;
mod convert_closures;
mod fix_letrec;
mod fold_constants;
mod inline_procedures;
mod integrate_primitives;
mod lift_lambdas;
mod recognize_loops;
mod sink_loops;

use std::fmt;

pub(crate) use integrate_primitives::is_integrated;

use crate::EnvironmentId;
use crate::bytecode::Procedure;
use crate::error::Result;
use crate::generate::generate_top_level;
use crate::tree::Expression;

type Pass = fn(&mut Expression);

/// What code is compiled for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Speed,
    /// To be stopped and looked into, as code of this top level. Its frames and variables are as written.
    Debugging(EnvironmentId),
}

/// For which [`Purpose`] a pass runs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum When {
    Always,
    ForSpeed,
    ForDebugging,
}

/// In order. Loops are found among the groups that letrec fixing makes, and that pass adds assignments,
/// so it comes before both loops and boxes. After boxing no variable changes, so values may be copied and passed on.
/// Closures are converted last, when variables no longer move.
const PASSES: [(&str, Pass, When); 12] = [
    ("bind-direct-calls", bind_direct_calls::run, When::ForSpeed),
    ("bind-single-assignments", bind_single_assignments::run, When::ForSpeed),
    ("fix-letrec", fix_letrec::run, When::Always),
    ("sink-loops", sink_loops::run, When::ForSpeed),
    ("recognize-loops", recognize_loops::run, When::Always),
    ("box-captured", box_captured::run, When::ForDebugging),
    ("box-assigned", box_assigned::run, When::Always),
    ("integrate-primitives", integrate_primitives::run, When::Always),
    ("inline-procedures", inline_procedures::run, When::ForSpeed),
    ("fold-constants", fold_constants::run, When::ForSpeed),
    ("lift-lambdas", lift_lambdas::run, When::ForSpeed),
    ("convert-closures", convert_closures::run, When::Always),
];

/// Is shown the name of each step and its result: `expand`, each pass, and then `generate`.
pub type Observer<'a> = dyn FnMut(&'static str, &dyn fmt::Display) + 'a;

/// The names of the steps that an [`Observer`] may be shown, in order.
pub fn step_names() -> impl Iterator<Item = &'static str> {
    ["expand"].into_iter().chain(PASSES.map(|(name, ..)| name)).chain(["generate"])
}

/// Compiles an expression without free local variables to a procedure of no arguments.
pub(crate) fn compile(
    mut expression: Expression,
    purpose: Purpose,
    observe: &mut Observer,
) -> Result<Procedure> {
    observe("expand", &expression);
    let skipped = if purpose == Purpose::Speed { When::ForDebugging } else { When::ForSpeed };
    for (name, pass, _) in PASSES.into_iter().filter(|&(.., when)| when != skipped) {
        pass(&mut expression);
        observe(name, &expression);
    }
    let procedure = generate_top_level(expression, purpose)?;
    debug_assert_eq!(procedure.verify(), Ok(()), "{procedure}");
    observe("generate", &procedure);
    Ok(procedure)
}
