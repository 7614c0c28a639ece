//! The passes between the expander and the generator. Each does one job on the core tree, in place.

mod bind_direct_calls;
mod box_assigned;
mod components;
mod convert_closures;
mod fix_letrec;
mod integrate_primitives;
mod recognize_loops;

use std::fmt;

pub(crate) use integrate_primitives::is_integrated;

use crate::bytecode::Procedure;
use crate::error::Result;
use crate::generate::generate_top_level;
use crate::tree::Expression;

type Pass = fn(&mut Expression);

/// In order. Loops are found among the groups that letrec fixing makes, and that pass adds assignments,
/// so it comes before both loops and boxes. Closures are converted last, when variables no longer move.
const PASSES: [(&str, Pass); 6] = [
    ("bind-direct-calls", bind_direct_calls::run),
    ("fix-letrec", fix_letrec::run),
    ("recognize-loops", recognize_loops::run),
    ("box-assigned", box_assigned::run),
    ("integrate-primitives", integrate_primitives::run),
    ("convert-closures", convert_closures::run),
];

/// Is shown the name of each step and its result: `expand`, each pass, and then `generate`.
pub type Observer<'a> = dyn FnMut(&'static str, &dyn fmt::Display) + 'a;

/// Compiles an expression without free local variables to a procedure of no arguments.
pub(crate) fn compile(mut expression: Expression, observe: &mut Observer) -> Result<Procedure> {
    observe("expand", &expression);
    for (name, pass) in PASSES {
        pass(&mut expression);
        observe(name, &expression);
    }
    let procedure = generate_top_level(expression)?;
    debug_assert_eq!(procedure.verify(), Ok(()), "{procedure}");
    observe("generate", &procedure);
    Ok(procedure)
}
