//! Direct calls of C++. The runtime has chosen an overload for the types that a call has seen, so the code checks
//! those types, finds the address of each object, and calls the thunk like any function of C.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{self, InstBuilder};
use esh_gc::Format;
use esh_runtime::c::cxx::{Callee, Direct, Key, Method, Outcome, Pass, enumeration_from, is_twin_of};
use esh_runtime::c::{ByValue, Form, IS_LENT_OFFSET, IS_RELEASED_OFFSET, Kind, LEND, Type};
use esh_runtime::object::Owned;
use esh_runtime::primitives::accessor::Accessor;
use esh_runtime::{TypeId, Value};

use crate::c_data::{C_MEMORY, machine_type};
use crate::emit::WORD;
use crate::operand::Operand;
use crate::translate::Translator;

impl Translator<'_> {
    /// A call of `procedure`, which stands for the overloads of `callee`.
    pub fn call_cxx(&mut self, procedure: Value, callee: &Callee, arguments: &[Operand]) -> Option<Operand> {
        let seen = self.point.feedback().receiver_type();
        let fits = |(key, operand): (&Key, &Operand)| match (key, operand.constant()) {
            (Key::ByValue(_), Some(value)) => Key::of(value) == Some(*key),
            _ => operand.known_type().is_none_or(|id| id == key.type_id()),
        };
        let is_likely = |keys: &[Key]| {
            let first_object = keys.iter().map(|key| key.type_id()).find(|&id| id > TypeId::WIDE);
            keys.iter().zip(arguments).all(fits) && seen.is_none_or(|id| first_object == Some(id))
        };
        let direct = callee.direct(arguments.len(), is_likely)?;
        let (types, (_, signature)) = (&self.thread.runtime().c_types, direct.function.direct()?);
        let is_simple = |ty: Type| machine_type(ty).is_some();
        let is_direct = signature.parameters.iter().all(|parameter| is_simple(parameter.ty))
            && (signature.result.kind == Kind::Void || is_simple(signature.result))
            && direct.keys.iter().all(|key| key.type_id().fits_word())
            && direct
                .keys
                .iter()
                .all(|&key| !matches!(key, Key::ByValue(_)) || self.number_in(key).is_some());
        let opaque = self.immediate_type(types.plain(Kind::Void), Form::Foreign).filter(|_| is_direct)?;
        let is_owned = direct.keys.first().is_some_and(|key| self.form_of(*key) == Some(Form::Owned));
        let result_type = match direct.outcome {
            Outcome::Borrowed(pointee) if is_owned => Some(self.immediate_type(pointee, Form::Owned)?),
            Outcome::Made(ty) => Some(self.immediate_type(types.unqualified(ty), Form::Single)?),
            Outcome::Loaded(ty) => machine_type(ty).map(|_| None)?,
            _ => None,
        };
        self.instead_of_calling(procedure, arguments, |this| {
            let mut passed = this.thunk_arguments(&direct, arguments, opaque);
            let cell = if let Outcome::Made(ty) = direct.outcome {
                Some(this.allocate(ty.format(), ty.size().unwrap_or(0)))
            } else {
                None
            };
            if let Some(cell) = cell {
                passed.extend([
                    Operand::Word(this.typed(opaque, cell), Some(opaque)),
                    Operand::Constant(Value::FALSE),
                ]);
            }
            // What C refuses is for the thunk's own slow path, since the choice of overload holds.
            let miss = this.miss.take();
            let result = this.call_c(direct.function, &passed);
            let result = result.unwrap_or_else(|| {
                Operand::Word(this.call_preserving(Operand::Constant(direct.function.value()), &passed), None)
            });
            this.miss = miss;
            match (direct.outcome, result_type, cell) {
                (_, Some(id), Some(cell)) => Operand::Word(this.typed(id, cell), Some(id)),
                (_, Some(id), None) => this.borrowed(result, arguments[0], id),
                (Outcome::Loaded(ty), ..) => {
                    let pointer = this.word(result);
                    let address = this.payload(pointer);
                    let raw = this.builder.ins().load(machine_type(ty).unwrap_or(I64), C_MEMORY, address, 0);
                    this.operand_of_c(ty, raw)
                }
                _ => result,
            }
        })
    }

    /// What `%enumerator-for` gives, where the function is known, or the method for the type that the call has seen.
    pub fn inline_enumerator(&mut self, primitive: Value, arguments: &[Operand]) -> Option<Operand> {
        let &[value, twin, callee, object] = arguments else { return None };
        let (callee, known) = (callee.constant()?, twin.constant()?);
        if !known.is_true() || matches!(callee.type_id(), TypeId::CLOSURE | TypeId::C_FUNCTION) {
            return Some(value);
        }
        // A twin that a type stands for has to be made.
        let typed = value.constant().filter(|_| !known.is(TypeId::C_TYPE));
        let typed = typed.map(|own| if is_twin_of(self.thread, known, own) { twin } else { value });
        let choose = |callee: &Callee| if callee.minds(known) { typed } else { Some(value) };
        let Some(accessor) = callee.to::<Owned<Accessor>>() else { return callee.to().and_then(choose) };
        let (&[selector], id) = (&*accessor.path, self.receiver_type(object)?) else { return None };
        let member: &dyn std::any::Any = &**self.thread.method_of(id, selector)?;
        let chosen = choose(member.downcast_ref::<Method>()?.known_callee()?)?;
        self.instead_of_calling(primitive, arguments, |this| {
            this.as_typed(object, id);
            chosen
        })
    }

    /// What `%result-enumeration` gives, in the same cases.
    pub fn inline_enumeration(&mut self, primitive: Value, arguments: &[Operand]) -> Option<Operand> {
        let &[source, object] = arguments else { return None };
        let source = source.constant()?;
        let id = self.receiver_type(object).filter(|_| source.is(TypeId::ACCESSOR));
        let enumeration = Operand::Constant(enumeration_from(self.thread, source, id)?);
        let Some(id) = id else { return Some(enumeration) };
        self.instead_of_calling(primitive, arguments, |this| {
            this.as_typed(object, id);
            enumeration
        })
    }

    /// The type of the pointer in a `c-by-value` that has this key, and of the number there, if that is simple to load.
    fn number_in(&self, key: Key) -> Option<(TypeId, Type, ir::Type)> {
        let Key::ByValue(id) = key else { return None };
        let pointer =
            self.thread.pointer_metaobject(id).filter(|ty| ty.form == Form::Single && id.fits_word())?;
        Some((id, pointer.pointee, machine_type(pointer.pointee)?))
    }

    fn form_of(&self, key: Key) -> Option<Form> {
        self.thread.pointer_metaobject(key.type_id()).map(|ty| ty.form)
    }

    /// Requires each argument to be of its type, and gives what the thunk takes for it.
    fn thunk_arguments(&mut self, direct: &Direct, arguments: &[Operand], opaque: TypeId) -> Vec<Operand> {
        let checked: Vec<_> = direct
            .keys
            .iter()
            .zip(arguments)
            .map(|(&key, &operand)| (key, self.keyed(operand, key)))
            .collect();
        let pass = |(&pass, &(key, operand)): (&Pass, &(Key, Operand))| {
            let (Pass::Base(offset) | Pass::Lent(offset)) = pass else { return operand };
            let address = self.object_address(operand, self.form_of(key));
            if pass == Pass::Lent(offset) {
                self.lend(operand, self.form_of(key));
            }
            let address = self.builder.ins().iadd_imm_s(address, offset as i64);
            self.keep_in_frame(operand);
            Operand::Word(self.typed(opaque, address), Some(opaque))
        };
        direct.passes.iter().zip(&checked[checked.len() - direct.passes.len()..]).map(pass).collect()
    }

    /// Has the runtime note that C++ may keep `pointer`, unless its owner says that it has.
    fn lend(&mut self, pointer: Operand, form: Option<Form>) {
        let by_runtime = |this: &mut Self| _ = this.service(&LEND, &[pointer]);
        if form != Some(Form::Owned) {
            return by_runtime(self);
        }
        let word = self.word(pointer);
        let is_lent = self.flag_of_owner(word, IS_LENT_OFFSET);
        let is_fresh = self.builder.ins().icmp_imm_s(IntCC::Equal, is_lent, 0);
        self.rarely(is_fresh, by_runtime);
    }

    fn flag_of_owner(&mut self, pointer: ir::Value, offset: usize) -> ir::Value {
        let owner = self.slot(pointer, Form::OWNER);
        let owner = self.payload(owner);
        self.load(I8, owner, offset)
    }

    /// Keeps an object and its owner alive for as long as the thunk may run, on whichever path it is called.
    fn keep_in_frame(&mut self, pointer: Operand) {
        let (slot, word) = (self.word_slot(), self.word(pointer));
        self.store_in_slot(slot, word);
    }

    fn keyed(&mut self, operand: Operand, key: Key) -> Operand {
        if key == Key::Of(TypeId::FLONUM) {
            return Operand::Real(self.as_real(operand), None);
        }
        let word = self.as_typed(operand, key.type_id());
        if let Some((id, ty, machine_type)) = self.number_in(key) {
            let pointer = Operand::Word(self.slot(word, ByValue::POINTER), None);
            let pointer = self.as_typed(pointer, id);
            let address = self.payload(pointer);
            let raw = self.builder.ins().load(machine_type, C_MEMORY, address, 0);
            return self.operand_of_c(ty, raw);
        }
        let holds = match key {
            Key::Int | Key::Long => {
                let integer = self.untag(word);
                let shifted = self.builder.ins().iadd_imm_s(integer, -i64::from(i32::MIN));
                let condition =
                    if key == Key::Int { IntCC::UnsignedLessThanOrEqual } else { IntCC::UnsignedGreaterThan };
                Some(self.builder.ins().icmp_imm_u(condition, shifted, i64::from(u32::MAX)))
            }
            Key::False => Some(self.compare(IntCC::Equal, word, Value::FALSE)),
            Key::ByValue(_) | Key::Of(_) => None,
        };
        holds.into_iter().for_each(|holds| self.require(holds));
        if operand.constant().is_some() { operand } else { Operand::Word(word, Some(key.type_id())) }
    }

    /// The address in a pointer of this form, which is required not to have been released.
    fn object_address(&mut self, pointer: Operand, form: Option<Form>) -> ir::Value {
        let word = self.word(pointer);
        let payload = self.payload(word);
        if form == Some(Form::Owned) {
            let (is_released, miss) = (self.flag_of_owner(word, IS_RELEASED_OFFSET), self.miss());
            self.when(is_released, miss);
        }
        if matches!(form, Some(Form::Owned | Form::Boxed)) {
            self.load(I64, payload, Form::ADDRESS * WORD)
        } else {
            payload
        }
    }

    /// The pointer `result`, as one of the type `id` that has the owner of `receiver`.
    fn borrowed(&mut self, result: Operand, receiver: Operand, id: TypeId) -> Operand {
        let (result, receiver) = (self.word(result), self.word(receiver));
        let boxed = |this: &mut Self, other| {
            // NULL and a pointer that is too wide to be an address need no owner.
            let foreign = this
                .thread
                .pointer_metaobject(id)
                .map(|ty| this.thread.pointer_type(ty.pointee, Form::Foreign));
            let is_address = this.has_type(result, foreign.unwrap_or(id));
            this.unless(is_address, other);
            let (cell, receiver) =
                (this.allocate(Format::Conservative, (Form::OWNER + 1) * WORD), this.payload(receiver));
            let (address, owner) = (this.payload(result), this.load(I64, receiver, Form::OWNER * WORD));
            let (zero, end) = (this.integer(0), this.integer(u64::MAX));
            for (word, slot) in [
                (address, Form::ADDRESS),
                (zero, Form::START),
                (end, Form::END),
                (zero, Form::IS_EXACT),
                (owner, Form::OWNER),
            ] {
                this.store(word, cell, slot * WORD);
            }
            this.typed(id, cell)
        };
        Operand::Word(self.mostly(boxed, |_| result), None)
    }
}
