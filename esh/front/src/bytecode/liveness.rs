//! Which registers hold a value that some later instruction may read.

use super::{Instruction, Label, Procedure, Register};

const WORD_BITS: usize = u64::BITS as usize;

/// The live registers at each instruction of one procedure.
pub struct Liveness {
    /// One bit set after another, in the order of the instructions.
    sets: Vec<u64>,
    words_per_set: usize,
}

impl Procedure {
    /// Computes which registers are live where. The code must pass [`Procedure::verify`].
    pub fn liveness(&self) -> Liveness {
        let words_per_set = usize::from(self.register_count).div_ceil(WORD_BITS);
        let mut liveness = Liveness { sets: vec![0; words_per_set * self.code.len()], words_per_set };
        // Only loops jump backward, so the number of sweeps follows their nesting.
        while liveness.sweep(self) {}
        liveness
    }
}

impl Liveness {
    /// The registers that are live just before the instruction at `label`, in rising order.
    pub fn live_before(&self, label: Label) -> impl Iterator<Item = Register> {
        self.set(label).iter().enumerate().flat_map(|(index, &word)| {
            let without_lowest = |&bits: &u64| Some(bits & bits.wrapping_sub(1));
            std::iter::successors(Some(word), without_lowest)
                .take_while(|&bits| bits != 0)
                .map(move |bits| (index * WORD_BITS) as Register + bits.trailing_zeros() as Register)
        })
    }

    /// Whether `register` is live just before the instruction at `label`.
    pub fn is_live_before(&self, label: Label, register: Register) -> bool {
        let (word, bit) = position(register);
        self.set(label)[word] & bit != 0
    }

    fn set(&self, label: Label) -> &[u64] {
        &self.sets[label as usize * self.words_per_set..][..self.words_per_set]
    }

    /// Updates each set from those of its successors, and tells whether that of a loop changed. No other set
    /// is read before the sweep has updated it.
    fn sweep(&mut self, procedure: &Procedure) -> bool {
        let mut changed = false;
        let mut live = vec![0; self.words_per_set];
        for (index, instruction) in procedure.code.iter().enumerate().rev() {
            live.fill(0);
            for successor in instruction.successors(index as Label) {
                live.iter_mut().zip(self.set(successor)).for_each(|(word, after)| *word |= after);
            }
            instruction.writes().map(position).for_each(|(word, bit)| live[word] &= !bit);
            instruction.reads(procedure).map(position).for_each(|(word, bit)| live[word] |= bit);
            let set = &mut self.sets[index * self.words_per_set..][..self.words_per_set];
            changed |= matches!(instruction, Instruction::Loop) && *set != live;
            set.copy_from_slice(&live);
        }
        changed
    }
}

fn position(register: Register) -> (usize, u64) {
    (usize::from(register) / WORD_BITS, 1 << (usize::from(register) % WORD_BITS))
}
