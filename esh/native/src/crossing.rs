//! The moment of a call of C: what the runtime's crossing does for libffi, inline.
//!
//! While C runs, the thread is away, and another may collect without seeing its registers. So the references that
//! are live are stored in the frame, and the function saves every register of its callers'.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self, AbiParam, InstBuilder, Signature, TrapCode};
use cranelift_codegen::isa::CallConv;
use esh_runtime::c::{Address, MOST_PASSED};
use esh_runtime::engine::layout::thread as layout;
use esh_runtime::engine::services;
use esh_runtime::{TypeId, Value};

use crate::operand::Operand;
use crate::translate::Translator;

/// The arguments of a call, by where they go.
pub struct Arguments {
    pub integers: Vec<ir::Value>,
    pub sses: Vec<ir::Value>,
    pub stack: Vec<ir::Value>,
    /// Those of them that are pointers.
    pub addresses: Vec<ir::Value>,
}

impl Translator<'_> {
    /// Calls the C function `callee`, which is at `address`. `held` has its arguments as Scheme knows them.
    pub fn cross(
        &mut self,
        callee: Value,
        address: Address,
        arguments: Arguments,
        held: &[Operand],
        results: &[ir::Type],
    ) -> Vec<ir::Value> {
        let mut references = Vec::new();
        let live = self.point.live_positions().map(|position| self.state.registers[position]);
        held.iter().copied().chain(live).for_each(|operand| self.find_references(operand, &mut references));
        (held.len()..).zip(references).for_each(|(position, word)| self.keep(position, word));
        self.note_passed(callee, &arguments.addresses[..arguments.addresses.len().min(MOST_PASSED)]);

        let values = [arguments.integers, arguments.sses, arguments.stack].concat();
        let params =
            values.iter().map(|&value| AbiParam::new(self.builder.func.dfg.value_type(value))).collect();
        let returns = results.iter().copied().map(AbiParam::new).collect();
        let signature =
            self.builder.import_signature(Signature { params, returns, call_conv: CallConv::SystemV });
        let target = self.address(address as *const ());
        self.go_away(callee);
        let call = self.builder.ins().call_indirect(signature, target, &values);
        self.come_back();
        (self.state.is_sure, self.state.has_polled) = (false, true);
        self.builder.inst_results(call).to_vec()
    }

    /// Stores a word in the frame. The first positions are for what the arguments are converted to.
    pub fn keep(&mut self, position: usize, word: ir::Value) {
        while self.keepers.len() <= position {
            let slot = self.word_slot();
            self.keepers.push(slot);
        }
        self.store_in_slot(self.keepers[position], word);
    }

    fn find_references(&self, operand: Operand, found: &mut Vec<ir::Value>) {
        match operand {
            Operand::Fresh(index, _) => {
                self.fresh_objects[index].iter().for_each(|&slot| self.find_references(slot, found))
            }
            Operand::Word(_, Some(id)) if id <= TypeId::CHAR => {}
            _ => found.extend(operand.reference().filter(|word| !found.contains(word))),
        }
    }

    fn note_passed(&mut self, callee: Value, addresses: &[ir::Value]) {
        if !addresses.is_empty() {
            let thread = self.builder.ins().get_pinned_reg(I64);
            let (callee, count) = (self.constant(callee), self.integer(addresses.len() as u64));
            let places = addresses.iter().copied().zip((layout::PASSED..).step_by(size_of::<Address>()));
            for (value, field) in places.chain([(callee, layout::PASSED_TO), (count, layout::PASSED_COUNT)]) {
                self.store(value, thread, field);
            }
        }
    }

    fn go_away(&mut self, callee: Value) {
        let (thread, site) = (
            self.builder.ins().get_pinned_reg(I64),
            self.builder.ins().iconst(I32, i64::from(self.point.site().0)),
        );
        let (frame, callee) = (self.builder.ins().get_frame_pointer(I64), self.constant(callee));
        for (value, field) in
            [(frame, layout::CALLER_FRAME), (site, layout::CALLER_SITE), (callee, layout::C_FUNCTION)]
        {
            self.store(value, thread, field);
        }
        let (location, errno) =
            (self.load(I64, thread, layout::ERRNO_LOCATION), self.load(I32, thread, layout::ERRNO));
        self.store(errno, location, 0);
        let stack_pointer = self.builder.ins().get_stack_pointer(I64);
        self.store(stack_pointer, thread, layout::AWAY_AT);
    }

    /// This is a safe point, and where an escape out of a callback goes on.
    fn come_back(&mut self) {
        let thread = self.builder.ins().get_pinned_reg(I64);
        let (away_at, running) = (self.load(I64, thread, layout::AWAY_AT), self.integer(0));
        self.store(running, thread, layout::AWAY_AT);
        let location = self.load(I64, thread, layout::ERRNO_LOCATION);
        let (errno, none) = (self.load(I32, location, 0), self.constant(Value::FALSE));
        self.store(errno, thread, layout::ERRNO);
        self.store(none, thread, layout::C_FUNCTION);

        let (slowly, done) = (self.cold_block(), self.next_block());
        let stack_pointer = self.builder.ins().get_stack_pointer(I64);
        let has_called_back = self.builder.ins().icmp(IntCC::NotEqual, away_at, stack_pointer);
        self.when(has_called_back, slowly);
        let needs_attention = self.is_attention_due(thread);
        self.builder.ins().brif(needs_attention, slowly, &[], done, &[]);
        self.builder.switch_to_block(slowly);
        let stack_pointer = self.builder.ins().get_stack_pointer(I64);
        self.save_all_registers(stack_pointer);
        self.service(&services::BACK_FROM_C, &[Operand::fixnum(stack_pointer)]);
        self.builder.ins().jump(done, &[]);
        self.builder.switch_to_block(done);
    }

    /// Makes the prologue save them, by a call that preserves none. It is made if `never_zero` is zero.
    fn save_all_registers(&mut self, never_zero: ir::Value) {
        let (never, next) = (self.cold_block(), self.next_block());
        self.builder.ins().brif(never_zero, next, &[], never, &[]);
        self.builder.switch_to_block(never);
        let signature = self.builder.import_signature(Signature::new(CallConv::Winch));
        self.builder.ins().call_indirect(signature, never_zero, &[]);
        self.builder.ins().trap(TrapCode::unwrap_user(1));
        self.builder.switch_to_block(next);
    }
}
