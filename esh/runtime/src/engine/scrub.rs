//! Clears the arguments that interpreted frames have passed on.
//!
//! A caller's registers keep its arguments for as long as the call lasts. If one is the head of a stream that the
//! callee walks, the scan of the stack would keep every cell. Variables are left alone, used again or not, since
//! a program may well count on one to keep an owner.

use std::ptr;

use esh_front::bytecode::{Instruction, Register};
use rustc_hash::FxHashMap;

use super::Activation;
use crate::code::{Site, Template};
use crate::object::Closure;
use crate::{Thread, Value};

/// The registers that only carried arguments to the call at `site`.
fn spent_arguments(template: &Template, site: Site) -> Vec<Register> {
    let (procedure, label) = (&template.procedure, site.0 - template.first_site.0);
    // A frame is also at its first instruction while it waits for a safe point, before that has begun.
    let has_begun = procedure.clauses.iter().all(|clause| clause.start != label);
    match procedure.code[label as usize] {
        Instruction::Call { callee, count: count @ 1.., .. }
            if has_begun && procedure.debugging.is_none() =>
        {
            let liveness = procedure.liveness();
            (callee + 1..=callee + count)
                .filter(|&register| !liveness.is_live_before(label + 1, register))
                .collect()
        }
        _ => Vec::new(),
    }
}

impl Thread {
    /// Does that to the frames of the current stretch. The caller is a primitive.
    pub(super) fn scrub_frames(&mut self) {
        let (current, mut known) = (self.stretch as usize, FxHashMap::default());
        self.walk(self.caller, &mut |activation| match activation {
            Activation::Interpreted(frame) => {
                let Some(closure) = frame.closure.to::<Closure>() else { return false };
                let spent = known
                    .entry(frame.site.0)
                    .or_insert_with(|| spent_arguments(closure.template(), frame.site));
                for &register in &*spent {
                    // SAFETY: the frame has this register, and will not read it before it writes it.
                    unsafe { ptr::write(frame.registers(closure).add(register.into()), Value::UNSPECIFIED) };
                }
                true
            }
            Activation::Native { .. } => true,
            Activation::Leaving { stretch, .. } => stretch == current,
            Activation::Foreign { .. } => false,
        });
    }
}
