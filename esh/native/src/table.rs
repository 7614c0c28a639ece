//! What code that is compiled ahead of time does in place of holding addresses, and of knowing how hot it is.
//!
//! See [`esh_runtime::engine::precompiled`].

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, GlobalValue, InstBuilder, MemFlagsData};
use esh_runtime::code::Site;
use esh_runtime::engine::{Count, Entry, layout};
use rustc_hash::FxHashMap;

use crate::emit::WORD;
use crate::translate::Translator;

/// The table of the function that is being made.
pub struct Table {
    pub start: GlobalValue,
    /// The place of each word, as it is in this process.
    pub places: FxHashMap<u64, usize>,
}

impl Translator<'_> {
    /// A word that differs from one process to another.
    pub fn link(&mut self, word: u64) -> ir::Value {
        let Some(table) = &mut self.table else { return self.integer(word) };
        let next = table.places.len() + 1;
        let (place, start) =
            (*table.places.entry(word).or_insert(next), self.builder.ins().symbol_value(I64, table.start));
        self.load(I64, start, place * WORD)
    }

    /// The [`Count`] for a call.
    pub fn count(&mut self, arguments: usize, site: Site) -> ir::Value {
        let count = Count::new(arguments, site).0;
        if self.table.is_none() || site == Site::default() {
            return self.integer(count);
        }
        let first = Count::new(0, self.job.template.site(0)).0;
        let base = self.link(first);
        self.builder.ins().iadd_imm_s(base, (count - first) as i64)
    }

    /// Counts a call or a turn, and does `leave` if that makes the code hot.
    fn when_hot(&mut self, leave: impl FnOnce(&mut Self)) {
        let Some(table) = &self.table else { return };
        let start = self.builder.ins().symbol_value(I64, table.start);
        let before = self.load(I64, start, 0);
        let after = self.builder.ins().iadd_imm_s(before, -1);
        self.store(after, start, 0);
        let is_hot = self.builder.ins().icmp_imm_s(IntCC::SignedLessThan, after, 0);
        self.leave_if(is_hot, leave);
    }

    /// Counts a call with these parameters. Hot code takes itself out of its template, and passes the call on.
    pub fn count_call(&mut self, parameters: &[ir::Value]) {
        self.when_hot(|this| {
            let template = this.constant(this.job.template.value());
            let template = this.payload(template);
            let place = this.builder.ins().iadd_imm_s(template, layout::template::ENTRY as i64);
            let (own, interpreter) =
                (this.builder.ins().func_addr(I64, this.own), this.entry_address(Entry::interpreter()));
            this.builder.ins().atomic_cas(MemFlagsData::trusted(), place, own, interpreter);
            let entry = this.load(I64, place, 0);
            this.jump_to_entry(entry, parameters);
        });
    }

    /// Counts a turn of the loop that starts at the current point. Hot code hands its frame to the interpreter.
    pub fn count_turn(&mut self) {
        self.when_hot(Self::hand_over);
    }
}
