//! Calls. A callee that is known now, or has always been the same, is called directly or replaced by what it does.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, InstBuilder};
use cranelift_codegen::isa::CallConv;
use esh_runtime::c::cxx;
use esh_runtime::code::Site;
use esh_runtime::engine::{Entry, REGISTER_ARGUMENTS, Start, layout};
use esh_runtime::object::{Closure, Owned};
use esh_runtime::primitives::accessor::Accessor;
use esh_runtime::primitives::record::RecordField;
use esh_runtime::{Primitive, TypeId, Value};

use crate::operand::Operand;
use crate::translate::Translator;

impl Translator<'_> {
    /// The result of the current instruction's call; or nothing, if control has gone elsewhere.
    pub fn call(&mut self, callee: Operand, arguments: Vec<Operand>, is_tail: bool) -> Option<Operand> {
        let callee = self.expect_callee(callee);
        let callee = self.expect_method(callee, &arguments).unwrap_or(callee);
        let (callee, mut arguments) = self.applied(callee, &arguments).unwrap_or((callee, arguments));
        if let Some(result) = self.open_code(callee, &mut arguments) {
            return Some(result);
        }
        let template = self.template_of(callee).and_then(Value::to);
        if template.and_then(|template| self.inline(template, callee, &arguments, is_tail)).is_some() {
            return None;
        } else if !is_tail || self.point.frame.caller.is_some() {
            return Some(self.call_value(callee, arguments));
        }
        self.tail_call(callee, arguments, self.point.site());
        None
    }

    /// Replaces the native frame with a call.
    pub fn tail_call(&mut self, callee: Operand, mut operands: Vec<Operand>, site: Site) {
        operands.insert(0, callee);
        self.realize(&mut operands);
        let parameters = self.call_parameters(operands[0], &operands[1..], site);
        let entry = self.entry(operands[0]);
        self.jump_to_entry(entry, &parameters);
    }

    pub fn jump_to_entry(&mut self, entry: ir::Value, parameters: &[ir::Value]) {
        let signature = self.partial_signature(parameters.len(), CallConv::Tail);
        self.builder.ins().return_call_indirect(signature, entry, parameters);
    }

    /// Really calls `callee`.
    pub fn call_value(&mut self, callee: Operand, mut operands: Vec<Operand>) -> Operand {
        operands.insert(0, callee);
        self.realize_with_all(&mut operands);
        let callee = operands[0];
        // Native code is entered with its lease intact, so a procedure can call itself directly only if it is.
        let is_own = callee.template() == Some(self.job.template.value())
            && matches!(self.job.start, Start::Call)
            && (self.state.is_sure || self.job.lease.is_none());
        let result = if is_own {
            let mut parameters = self.call_parameters(callee, &operands[1..], Site::default());
            parameters.resize(2 + REGISTER_ARGUMENTS, parameters[1]);
            let call = self.builder.ins().call(self.own, &parameters);
            self.builder.inst_results(call)[0]
        } else {
            self.call_entry(callee, &operands[1..])
        };
        self.state.is_sure = false;
        self.state.has_polled |= callee.known_type() == Some(TypeId::CLOSURE);
        Operand::Word(result, None)
    }

    pub fn call_entry(&mut self, callee: Operand, arguments: &[Operand]) -> ir::Value {
        let parameters = self.call_parameters(callee, arguments, Site::default());
        let (signature, entry) =
            (self.partial_signature(parameters.len(), CallConv::Tail), self.entry(callee));
        let call = self.builder.ins().call_indirect(signature, entry, &parameters);
        self.builder.inst_results(call)[0]
    }

    /// Calls a primitive that is a leaf, which gives [`Value::UNBOUND`] if it fails.
    pub fn call_leaf(&mut self, primitive: &'static Primitive, arguments: &[Operand]) -> ir::Value {
        let mut parameters =
            vec![self.builder.ins().get_pinned_reg(I64), self.integer(arguments.len() as u64)];
        parameters.extend(arguments.iter().map(|&argument| self.word(argument)));
        let leaf = primitive.leaf.expect("the primitive is a leaf");
        let (signature, address) =
            (self.partial_signature(parameters.len(), CallConv::SystemV), self.address(leaf as *const ()));
        let call = self.builder.ins().call_indirect(signature, address, &parameters);
        self.builder.inst_results(call)[0]
    }

    /// Requires an unknown callee to be what the call has always had, if it has.
    fn expect_callee(&mut self, callee: Operand) -> Operand {
        let seen = self.point.frame.template.callee(self.point.label).filter(|_| self.may_exit());
        let (Operand::Word(word, _), Some(seen)) = (callee, seen) else { return callee };
        let known = self.guess(|this| {
            let (actual, known) = if seen.is(TypeId::TEMPLATE) {
                this.as_typed(callee, TypeId::CLOSURE);
                (this.slot(word, Closure::TEMPLATE), Operand::Closure(word, seen))
            } else {
                (word, Operand::Constant(seen))
            };
            let is_same = this.compare(IntCC::Equal, actual, seen);
            this.require(is_same);
            known
        });
        let holders = self.state.registers.iter_mut().filter(|register| register.reference() == Some(word));
        holders.filter(|_| seen.is(TypeId::TEMPLATE)).for_each(|register| *register = known);
        known
    }

    /// The address that a call of `callee` jumps to.
    fn entry(&mut self, callee: Operand) -> ir::Value {
        let of_template = |this: &mut Self, template: ir::Value| {
            let address = this.payload(template);
            this.load(I64, address, layout::template::ENTRY)
        };
        if let Some(template) = callee.template() {
            let template = self.constant(template);
            return of_template(self, template);
        }
        let word = self.word(callee);
        let of_closure = |this: &mut Self| {
            let template = this.slot(word, Closure::TEMPLATE);
            of_template(this, template)
        };
        let of_other = |this: &mut Self| this.entry_address(Entry::dispatch());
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

    /// The result of a call that needs no call of Scheme's. If there is none, all that has happened is that
    /// arguments may have been realized.
    fn open_code(&mut self, callee: Operand, arguments: &mut [Operand]) -> Option<Operand> {
        let callee = callee.constant().filter(|callee| !callee.is(TypeId::CLOSURE))?;
        if let Some(result) =
            callee.to().and_then(|primitive| self.structural_primitive(primitive, arguments))
        {
            return Some(result);
        }
        if let Some(field) = callee.to().and_then(|accessor| self.fresh_field(accessor, arguments)) {
            return Some(field);
        } else if let Some(function) = callee.to() {
            self.realize_but_records(function, arguments);
            return self.call_c(function, arguments);
        }
        self.realize(arguments);
        match callee.type_id() {
            TypeId::PRIMITIVE => self.inline_primitive(callee.to()?, arguments),
            TypeId::ACCESSOR => self.inline_accessor(callee.to()?, arguments),
            TypeId::C_MACRO => self.inline_macro(callee, arguments),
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
        Some(self.attempt(fast, |this| this.call_preserving(Operand::Constant(callee), arguments)))
    }

    /// The type that an argument is known to have, or last had.
    pub fn receiver_type(&self, receiver: Operand) -> Option<TypeId> {
        receiver.known_type().or(self.point.feedback().receiver_type())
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
