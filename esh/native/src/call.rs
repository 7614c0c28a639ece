//! Calls. A callee that is known now is called directly, or replaced by what it does.

use std::ptr;

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, InstBuilder};
use cranelift_codegen::isa::CallConv;
use esh_front::bytecode::{Binary, Ternary, Unary};
use esh_runtime::c::cxx;
use esh_runtime::code::{Site, Template};
use esh_runtime::engine::{Entry, REGISTER_ARGUMENTS, layout};
use esh_runtime::object::{Closure, Owned};
use esh_runtime::primitives::accessor::{self, Accessor};
use esh_runtime::primitives::record::{self, RecordField};
use esh_runtime::{Primitive, TypeId, Value};

use crate::objects::record_type;
use crate::operand::Operand;
use crate::translate::Translator;

impl Translator<'_> {
    pub fn call(&mut self, callee: Operand, arguments: &[Operand]) -> Operand {
        if let Some(result) = self.inline(callee, arguments) {
            return result;
        }
        let mut parameters = self.call_parameters(callee, arguments, Site::default());
        let call = if self.is_own(callee) && self.job.start.is_none() {
            parameters.resize(2 + REGISTER_ARGUMENTS, parameters[1]);
            self.builder.ins().call(self.own, &parameters)
        } else {
            let (signature, entry) =
                (self.partial_signature(parameters.len(), CallConv::Tail), self.entry(callee, parameters[0]));
            self.builder.ins().call_indirect(signature, entry, &parameters)
        };
        Operand::Word(self.builder.inst_results(call)[0], None)
    }

    pub fn tail_call(&mut self, callee: Operand, arguments: &[Operand]) {
        if let Some(result) = self.inline(callee, arguments) {
            return self.give(result);
        }
        let accepts = |required: u16, rest: bool| {
            esh_runtime::Arity::new(required.into(), rest).accepts(arguments.len())
        };
        let clause = self.procedure.clauses.iter().find(|clause| accepts(clause.required, clause.rest));
        if let Some(clause) = clause.filter(|clause| !clause.rest && self.is_own(callee)) {
            self.safe_point();
            self.registers[..arguments.len()].copy_from_slice(arguments);
            return self.jump(clause.start);
        }
        let parameters = self.call_parameters(callee, arguments, self.job.template.site(self.label));
        let (signature, entry) =
            (self.partial_signature(parameters.len(), CallConv::Tail), self.entry(callee, parameters[0]));
        self.builder.ins().return_call_indirect(signature, entry, &parameters);
    }

    /// Whether calling `callee` is the same as calling the running closure.
    fn is_own(&self, callee: Operand) -> bool {
        let has_own_template = |closure: Closure| ptr::eq(closure.template(), &*self.job.template);
        callee == Operand::Own
            || self.is_interchangeable && callee.constant().and_then(Value::to).is_some_and(has_own_template)
    }

    /// The address that a call of `callee`, whose reference is `word`, jumps to.
    fn entry(&mut self, callee: Operand, word: ir::Value) -> ir::Value {
        let known: Option<&Template> = callee.constant().and_then(Value::to).map(Closure::template);
        if let Some(template) = known {
            let template = self.address(template);
            return self.load(I64, template, layout::template::ENTRY);
        }
        let of_closure = |this: &mut Self| {
            let template = this.slot(word, Closure::TEMPLATE);
            let template = this.payload(template);
            this.load(I64, template, layout::template::ENTRY)
        };
        let of_other = |this: &mut Self| this.integer(Entry::dispatch().0 as u64);
        match callee.known_type() {
            Some(TypeId::CLOSURE) => of_closure(self),
            Some(_) => of_other(self),
            None => self.mostly(
                |this, other| {
                    let is_closure = this.has_type(word, TypeId::CLOSURE);
                    this.unless(is_closure, other);
                    of_closure(this)
                },
                of_other,
            ),
        }
    }

    /// The result of a call that needs no call of Scheme's; `None` if nothing was emitted.
    fn inline(&mut self, callee: Operand, arguments: &[Operand]) -> Option<Operand> {
        let callee = callee.constant()?;
        match callee.type_id() {
            TypeId::PRIMITIVE => self.inline_primitive(callee.to()?, arguments),
            TypeId::ACCESSOR => self.inline_accessor(callee.to()?, arguments),
            TypeId::C_FUNCTION => self.call_c(callee.to()?, arguments),
            TypeId::CXX_FUNCTION => self.call_cxx(callee, callee.to()?, arguments),
            _ => None,
        }
    }

    /// The result of `fast`, or else of really calling `callee`.
    pub fn instead_of_calling(
        &mut self,
        callee: Value,
        arguments: &[Operand],
        fast: impl FnOnce(&mut Self) -> Operand,
    ) -> Option<Operand> {
        Some(self.attempt(true, fast, |this| this.call_preserving(Operand::Constant(callee), arguments)))
    }

    /// The type that an argument is known to have, or last had.
    pub fn receiver_type(&self, receiver: Operand) -> Option<TypeId> {
        receiver.known_type().or(self.feedback(self.label).receiver_type())
    }

    fn inline_primitive(&mut self, primitive: &'static Primitive, arguments: &[Operand]) -> Option<Operand> {
        let (name, is) = (primitive.name, |other: &Primitive| ptr::eq(primitive, other));
        match *arguments {
            [operand] if let Some(operation) = Unary::named(name) => Some(self.unary(operation, operand)),
            [left, right] if let Some(operation) = Binary::named(name) => {
                Some(self.binary(operation, left, right))
            }
            [object, key, value] if let Some(operation) = Ternary::named(name) => {
                Some(self.ternary(operation, [object, key, value]))
            }
            [operand] if Binary::named(name) == Some(Binary::Subtract) => {
                Some(self.negate(operand, |this| this.service(primitive, arguments)))
            }
            [Operand::Constant(getter)] if is(&accessor::SETTER) => {
                accessor::fixed_setter(self.thread, getter).map(Operand::Constant)
            }
            [ty, ref fields @ ..] if is(&record::RECORD) => Some(self.object(record_type(ty)?, fields)),
            [record, ty, position, value] if is(&record::RECORD_SET) => {
                self.instead_of_calling(primitive.value(), arguments, |this| {
                    let address = this.record_field(record, ty, position);
                    this.set_slot(address, 0, value)
                })
            }
            _ => self.inline_c_primitive(primitive, arguments),
        }
    }

    /// Caches the kernel's lookup of a member, for the type that the call has seen.
    fn inline_accessor(&mut self, accessor: Owned<Accessor>, arguments: &[Operand]) -> Option<Operand> {
        let (&[selector], &[object, ..]) = (&*accessor.path, arguments) else { return None };
        let id = self.receiver_type(object)?;
        let member: &dyn std::any::Any = &**self.thread.method_of(id, selector)?;
        let value = match (arguments, accessor.setter.is_true()) {
            (_, true) if let Some(method) = member.downcast_ref::<cxx::Method>() => {
                return self.call_cxx(accessor.value(), method.known_callee()?, arguments);
            }
            ([_], true) => None,
            (&[_, value], false) => Some(value),
            _ => return None,
        };
        let Some(&RecordField(position)) = member.downcast_ref() else {
            return self.inline_c_field(accessor.value(), id, member.downcast_ref()?, arguments);
        };
        self.instead_of_calling(accessor.value(), arguments, |this| match value {
            Some(value) => this.set_part_of(object, id, position, value),
            None => {
                let record = this.as_typed(object, id);
                Operand::Word(this.slot(record, position), None)
            }
        })
    }
}
