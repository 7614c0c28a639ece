//! Leaving for the interpreter. The code only stores what it has computed in the thread's buffer. A table says
//! how the runtime is to make frames of that, so an exit adds little to compile.

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, Block, InstBuilder};
use esh_runtime::code::{Feedback, Site};
use esh_runtime::engine::{Count, Engine, Entry, Exit, ExitFrame, Lease, Reason, Source, layout, services};

use crate::emit::WORD;
use crate::frame::Point;
use crate::operand::{Operand, State};
use crate::translate::Translator;

/// An exit in the making.
#[derive(Default)]
struct Description {
    stored: Vec<ir::Value>,
    /// The fresh objects that it needs, in the order of [`Exit::objects`].
    fresh: Vec<usize>,
    objects: Vec<(esh_runtime::TypeId, Vec<Source>)>,
}

impl Translator<'_> {
    /// Whether the current instruction may leave for the interpreter when its guess is wrong.
    pub fn may_exit(&self) -> bool {
        self.may_guess() && self.point.feedback().flags & Feedback::IRREGULAR == 0
    }

    /// The same for a guess that is not the common case.
    pub fn may_guess(&self) -> bool {
        self.job.lease.is_some() && self.point.feedback().flags & Feedback::EXITED == 0
    }

    /// Whether the interpreter has watched the procedure, and never came to the current instruction.
    pub fn is_unreached(&self) -> bool {
        self.job.engine == Engine::Auto && self.job.lease.is_some() && self.point.feedback().visits == 0
    }

    /// Whether the current instruction is left to the interpreter.
    pub fn is_pruned(&self) -> bool {
        self.job.prunes && self.is_unreached()
    }

    pub fn is_broken(&mut self, lease: &Lease) -> ir::Value {
        let place = self.address(lease.flag());
        self.builder.ins().atomic_load(ir::types::I8, ir::MemFlagsData::trusted(), place)
    }

    /// Leaves unless the lease still holds.
    pub fn check_lease(&mut self) {
        if std::mem::replace(&mut self.state.is_sure, true) {
            return;
        }
        let Some(lease) = self.job.lease else { return self.check_overrides() };
        let (is_broken, broken, next) = (self.is_broken(lease), self.cold_block(), self.next_block());
        self.builder.ins().brif(is_broken, broken, &[], next, &[]);
        self.exit(broken, Reason::BrokenLease, &self.state.clone());
        self.builder.switch_to_block(next);
    }

    /// Does `leave`, which does not come back, if `condition` holds.
    pub fn leave_if(&mut self, condition: ir::Value, leave: impl FnOnce(&mut Self)) {
        let (cold, next, state) = (self.cold_block(), self.next_block(), self.state.clone());
        self.builder.ins().brif(condition, cold, &[], next, &[]);
        self.builder.switch_to_block(cold);
        leave(self);
        self.state = state;
        self.builder.switch_to_block(next);
    }

    /// Has the interpreter go on from the current point. This needs no table, and so serves code that has no lease.
    pub fn hand_over(&mut self) {
        self.realize_all();
        let point = self.point.clone();
        let live = Vec::from_iter(point.frame.analysis.liveness.live_before(point.label));
        let words = Vec::from_iter(live.iter().map(|&register| self.word(self.get(register))));
        let buffer = self.load_thread(I64, layout::thread::ARGUMENTS);
        live.into_iter()
            .zip(words)
            .for_each(|(register, word)| self.store(word, buffer, usize::from(register) * WORD));
        let arguments = vec![self.closure(), Operand::integer(point.label as usize)];
        self.tail_call(Operand::Constant(services::HAND_OVER.value()), arguments, Site::default());
    }

    /// Fills `block` with code that has the interpreter go on from the current point, in `state`.
    pub fn exit(&mut self, block: Block, reason: Reason, state: &State) {
        self.builder.switch_to_block(block);
        let mut description = Description::default();
        let points = std::iter::successors(Some(self.point.clone()), |point| point.frame.caller.clone());
        let describe = |(depth, point): (usize, Point)| {
            let frame = &point.frame;
            let live = frame.analysis.liveness.live_before(point.label + u32::from(depth > 0));
            let mut source = |position: usize| self.source(state.registers[position], &mut description);
            ExitFrame {
                closure: source(frame.base),
                label: point.label,
                registers: live.map(|register| (register, source(frame.position(register)))).collect(),
            }
        };
        let frames = points.enumerate().map(describe).collect();
        let buffer = self.load_thread(I64, layout::thread::ARGUMENTS);
        for (position, &value) in description.stored.iter().enumerate() {
            self.store(value, buffer, position * WORD);
        }
        let lease = self.job.lease.expect("only code with a lease has exits").clone();
        let exit = Box::new(Exit { lease, reason, frames, objects: description.objects });
        let address = self.address(&*exit);
        self.exits.push(exit);
        let common = self.common_exit.unwrap_or_else(|| self.cold_block());
        self.builder.ins().jump(*self.common_exit.insert(common), &[address.into()]);
    }

    /// Fills the block that all exits end in.
    pub fn finish_exits(&mut self) {
        let Some(block) = self.common_exit else { return };
        let exit = self.builder.append_block_param(block, I64);
        self.builder.switch_to_block(block);
        let (callee, count) =
            (self.constant(services::EXIT.value()), self.integer(Count::new(1, Site::default()).0));
        let entry = self.entry_address(Entry::dispatch());
        self.jump_to_entry(entry, &[callee, count, exit]);
    }

    fn source(&mut self, operand: Operand, description: &mut Description) -> Source {
        let mut stored = |value: ir::Value| {
            description.stored.iter().position(|&other| other == value).unwrap_or_else(|| {
                description.stored.push(value);
                description.stored.len() - 1
            })
        };
        match operand {
            Operand::Constant(value) => {
                self.retained.insert(value);
                Source::Constant(value)
            }
            Operand::Real(real, _) => Source::Real(stored(real)),
            Operand::Word(word, _) | Operand::Closure(word, _) => Source::Word(stored(word)),
            Operand::Test(truth) => Source::Test(stored(truth)),
            Operand::Fresh(index, id) => Source::Object(
                description.fresh.iter().position(|&other| other == index).unwrap_or_else(|| {
                    let slots = self.fresh_objects[index]
                        .clone()
                        .into_iter()
                        .map(|slot| self.source(slot, description))
                        .collect();
                    description.objects.push((id, slots));
                    description.fresh.push(index);
                    description.fresh.len() - 1
                }),
            ),
        }
    }
}
