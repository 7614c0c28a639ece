//! Clears the temporaries that interpreted frames are done with, and the dead words of the stack.
//!
//! A caller's registers keep its arguments for as long as the call lasts. If one is the head of a stream that the
//! callee walks, the scan of the stack would keep every cell. Variables are left alone, used again or not, since
//! a program may well count on one to keep an owner.

use std::{hint, ptr};

use esh_front::bytecode::{Instruction, Register};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Activation;
use crate::code::{Site, Template};
use crate::object::Closure;
use crate::{Thread, Value};

/// The registers that hold nothing of use during the call at `site`.
fn spent_registers(template: &Template, site: Site) -> Vec<Register> {
    let (procedure, label) = (&template.procedure, site.0 - template.first_site.0);
    // A frame is also at its first instruction while it waits for a safe point, before that has begun.
    let has_begun = procedure.clauses.iter().all(|clause| clause.start != label);
    if !has_begun || !matches!(procedure.code[label as usize], Instruction::Call { .. }) {
        return Vec::new();
    }
    let liveness = procedure.liveness();
    let in_scope = procedure.variables.iter().filter(|variable| variable.scope.contains(&label));
    let kept: FxHashSet<Register> =
        in_scope.map(|variable| variable.register).chain(liveness.live_before(label + 1)).collect();
    (0..procedure.register_count).filter(|register| !kept.contains(register)).collect()
}

impl Thread {
    /// Does that to the frames of the current stretch. The caller is a primitive.
    pub(crate) fn scrub_frames(&mut self) {
        let (current, mut known) = (self.stretch as usize, FxHashMap::default());
        self.walk(self.caller, &mut |activation| match activation {
            Activation::Interpreted(frame) => {
                let Some(closure) = frame.closure.to::<Closure>() else { return false };
                let spent = known
                    .entry(frame.site.0)
                    .or_insert_with(|| spent_registers(closure.template(), frame.site));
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

/// Zeroes the stack where the caller's next frames will be. The frames of a collection have slots that nothing
/// writes, and a loop polls at one depth, so a word that an earlier call left there would be found every time.
#[inline(never)]
pub(super) fn scrub_below() {
    hint::black_box(&mut [0_usize; 128]);
}
