//! Top-level variables. One that has never been assigned is assumed to stay as it is, under the code's lease.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{Block, InstBuilder};
use esh_runtime::code::{Global, State};
use esh_runtime::engine::{layout, services};
use esh_runtime::{TypeId, Value};

use crate::operand::Operand;
use crate::translate::Translator;

impl Translator<'_> {
    pub fn global(&mut self, global: &'static Global) -> Operand {
        // Another process has the same primitives, but nothing else is known of it.
        if self.table.is_none() || global.is_primitive() {
            // A name that cannot be resolved is reported when the code gets to it.
            let _ = self.thread.resolve(global);
        }
        let is_known = self.table.is_none() || global.value().is(TypeId::PRIMITIVE);
        if global.is_constant() && global.value() != Value::UNBOUND && is_known {
            return Operand::Constant(global.value());
        }
        let read = |this: &mut Self| {
            let cell = this.address(global);
            this.load(I64, cell, layout::global::VALUE)
        };
        // Code keeps its constants alive for good, which data must not be once its variable has changed.
        let is_lasting = |value: Value| {
            value.is_number()
                || value.type_id() <= TypeId::KEYWORD
                || matches!(value.type_id(), TypeId::TYPE | TypeId::C_TYPE | TypeId::OUT)
                || self.thread.is_procedure(value)
        };
        if let Some(value) =
            self.job.lease.filter(|_| is_lasting(global.value())).and_then(|lease| global.assume(lease))
        {
            self.check_lease();
            return Operand::Constant(value);
        }
        if global.state() != State::Undefined {
            return Operand::Word(read(self), None);
        }
        let bound = |this: &mut Self| {
            let word = read(this);
            let is_bound = this.compare(IntCC::NotEqual, word, Value::UNBOUND);
            this.require(is_bound);
            Operand::Word(word, None)
        };
        self.attempt(bound, |this| {
            let cell = Operand::fixnum(this.address(global));
            let [template, label] = this.place();
            this.service(&services::GLOBAL_REF, &[cell, template, label])
        })
    }

    pub fn set_global(&mut self, global: &'static Global, value: Operand) {
        let [value] = self.realized([value]);
        let (cell, word) = (self.address(global), self.word(value));
        if global.state() == State::Assigned {
            return self.store(word, cell, layout::global::VALUE);
        }
        self.realize_all();
        let store = |this: &mut Self, first_time: Block| {
            let state = this.load(I8, cell, layout::global::STATE);
            let is_assigned = this.builder.ins().icmp_imm_u(IntCC::Equal, state, State::Assigned as i64);
            this.unless(is_assigned, first_time);
            this.store(word, cell, layout::global::VALUE);
            word
        };
        let [template, label] = self.place();
        let arguments = [Operand::fixnum(cell), Operand::Word(word, None), template, label];
        self.mostly(store, |this| this.service(&services::GLOBAL_SET, &arguments));
        self.state.is_sure = false;
    }

    /// The current instruction, as the services of variables take it. Inlining it makes no other.
    fn place(&self) -> [Operand; 2] {
        [self.point.frame.template.value(), Value::fixnum(self.point.label.into())].map(Operand::Constant)
    }

    pub fn define_global(&mut self, global: &'static Global, value: Operand) {
        let [value] = self.realized([value]);
        let cell = Operand::fixnum(self.address(global));
        self.service(&services::GLOBAL_DEFINE, &[cell, value]);
        self.state.is_sure = false;
    }
}
