//! Records that C has returned in registers. Such a one is a [fresh](crate::fresh) object whose slots are its raw
//! words, so reading its numbers and passing it on by value allocate nothing.

use std::any::Any;

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData};
use esh_runtime::c::{CField, CFunction, Kind};
use esh_runtime::object::Owned;
use esh_runtime::primitives::accessor::Accessor;

use crate::c_data::machine_type;
use crate::emit::WORD;
use crate::operand::Operand;
use crate::translate::Translator;

impl Translator<'_> {
    /// The raw word at `index` of a fresh record.
    pub fn fresh_word(&self, record: Operand, index: usize) -> Option<ir::Value> {
        self.fresh_slots(record, record.known_type()?)?.get(index)?.reference()
    }

    /// The field that `accessor` reads, if it is a number in a fresh record.
    pub fn fresh_field(&mut self, accessor: Owned<Accessor>, arguments: &[Operand]) -> Option<Operand> {
        let (&[selector], &[record @ Operand::Fresh(_, id)]) = (&*accessor.path, arguments) else {
            return None;
        };
        let member: &dyn Any =
            &**self.thread.method_of(id, selector).filter(|_| accessor.setter.is_true())?;
        let &CField(field) = member.downcast_ref()?;
        let is_number = matches!(field.ty.kind, Kind::Scalar(_)) && field.width_bits.is_none();
        let (index, shift) = (field.offset_bits / (8 * WORD), field.offset_bits % (8 * WORD));
        let machine = machine_type(field.ty)
            .filter(|machine| is_number && shift + machine.bits() as usize <= 8 * WORD)?;
        let mut raw = self.fresh_word(record, index)?;
        if self.builder.func.dfg.value_type(raw) != machine {
            raw = self.in_bank(raw, false);
            raw = self.builder.ins().ushr_imm_u(raw, shift as i64);
            if machine.as_int() != I64 {
                raw = self.builder.ins().ireduce(machine.as_int(), raw);
            }
            if machine.is_float() {
                raw = self.builder.ins().bitcast(machine, MemFlagsData::new(), raw);
            }
        }
        Some(self.operand_of_c(field.ty, raw))
    }

    /// Realizes the arguments of a call of C, unless all that are fresh are records that it takes by value.
    pub fn realize_but_records(&mut self, callee: Owned<CFunction>, arguments: &mut [Operand]) {
        let parameters = callee.direct().map_or(&[][..], |(_, function)| &function.parameters);
        let can_stay = |(position, argument): (usize, &Operand)| {
            let Operand::Fresh(_, id) = *argument else { return true };
            let types = self.thread.pointer_metaobject(id).zip(parameters.get(position));
            types.is_some_and(|(own, parameter)| parameter.ty.is_compatible(&own.pointee))
        };
        if !self.may_exit() || !arguments.iter().enumerate().all(can_stay) {
            self.realize(arguments);
        }
    }
}
