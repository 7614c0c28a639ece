//! Direct calls of C functions, by the same plan that the runtime gives libffi.
//!
//! Each argument converts inline if it is of the usual kind, and through the runtime if not. Only when that
//! refuses it too, for `&out` or for an error, does the call miss and go the general way.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I32, I64};
use cranelift_codegen::ir::{self, Block, InstBuilder, MemFlagsData};
use esh_runtime::c::abi::{Passing, Plan, Register, Return, STACK_ALIGNMENT, WORD_BYTES};
use esh_runtime::c::{
    C_ARGUMENT, CFunction, Destination, Form, Function, HANDED_OVER_ENTRIES, Kind, Parameter, PointerCache,
    Type,
};
use esh_runtime::engine::layout::thread as layout;
use esh_runtime::object::{Bytevector, Owned, Text};
use esh_runtime::{TypeId, Value};

use crate::c_data::{C_MEMORY, machine_type};
use crate::crossing::Arguments;
use crate::emit::WORD;
use crate::operand::Operand;
use crate::translate::Translator;

/// Copying more than this inline would only make the code long.
const MAX_STACK_WORDS: usize = 64;

impl Translator<'_> {
    pub fn call_c(&mut self, callee: Owned<CFunction>, arguments: &[Operand]) -> Option<Operand> {
        let (address, function) = callee.direct()?;
        let plan = function.plan().ok()?;
        let is_simple = |ty: Type| {
            machine_type(ty).is_some() || matches!(ty.kind, Kind::Record(_)) && ty.size() > Some(0)
        };
        let result_type = match function.result.kind {
            Kind::Void => None,
            Kind::Record(_)
                if !matches!(plan.result, Return::X87(_))
                    && function.result.alignment() <= 16
                    && is_simple(function.result) =>
            {
                Some(self.immediate_type(
                    self.thread.runtime().c_types.unqualified(function.result),
                    Form::Single,
                )?)
            }
            _ => machine_type(function.result).map(|_| None)?,
        };
        let is_direct = !function.variadic
            && arguments.len() == function.parameters.len()
            && plan.usage.stack_words <= MAX_STACK_WORDS
            && plan.usage.stack_alignment <= STACK_ALIGNMENT
            && plan.va_lists.is_empty()
            && function.parameters.iter().all(|parameter| is_simple(parameter.ty))
            && !arguments.contains(&Operand::Constant(Value::OUT));
        if !is_direct {
            return None;
        }
        self.instead_of_calling(callee.value(), arguments, |this| {
            let mut placed = this.place_arguments(callee, function, plan, arguments);
            let allocate = |this: &mut Self| {
                this.allocate(function.result.format(), function.result.size().unwrap_or(0))
            };
            let in_memory = (plan.result == Return::Memory).then(|| allocate(this));
            if let Some(cell) = in_memory {
                placed.integers[0] = cell;
            }
            let held: Vec<Operand> =
                arguments.iter().copied().chain(in_memory.map(|cell| Operand::Word(cell, None))).collect();
            let results = this.cross(callee.value(), address, placed, &held, &result_types(function, plan));
            let is_whole = results.len() == function.result.size().unwrap_or(0).div_ceil(WORD_BYTES);
            if let Some(id) =
                result_type.filter(|_| is_whole && this.may_exit() && !function.result.is_class())
            {
                return this.fresh(id, results.into_iter().map(|raw| Operand::Word(raw, None)).collect());
            }
            let record = result_type.map(|id| (id, in_memory.unwrap_or_else(|| allocate(this))));
            match (record, plan.result, results.first()) {
                (Some((id, cell)), result, _) => {
                    let used = if let Return::Registers(registers) = result { registers } else { [None; 2] };
                    let words = (0..).zip(used).filter(|(_, register)| register.is_some());
                    words
                        .zip(results)
                        .for_each(|((word, _), result)| this.store(result, cell, word * WORD_BYTES));
                    Operand::Word(this.typed(id, cell), Some(id))
                }
                (None, _, Some(&raw)) => this.operand_of_c(function.result, raw),
                (None, _, None) => Operand::Constant(Value::UNSPECIFIED),
            }
        })
    }

    fn place_arguments(
        &mut self,
        callee: Owned<CFunction>,
        function: &Function,
        plan: &Plan,
        arguments: &[Operand],
    ) -> Arguments {
        let (usage, zero) = (plan.usage, self.integer(0));
        let mut placed = Arguments {
            integers: vec![zero; usage.leading_integers()],
            sses: vec![zero; usage.sses],
            stack: vec![zero; usage.stack_words],
            addresses: Vec::new(),
        };
        // The interpreter fills no cache, but has seen the type of the first pointer.
        let mut seen = self.point.feedback().receiver_type();
        for (position, (parameter, &operand)) in function.parameters.iter().zip(arguments).enumerate() {
            let is_pointer = matches!(parameter.ty.kind, Kind::Pointer(_) | Kind::Record(_));
            if let Some(id) = operand.known_type().or(seen.take_if(|_| is_pointer)) {
                self.thread.expect_argument(&callee.pointer_caches[position], parameter.ty, id);
            }
            let converted =
                if operand.is_fresh() { zero } else { self.argument(callee, position, parameter, operand) };
            placed.addresses.extend((is_pointer && !operand.is_fresh()).then_some(converted));
            let size = parameter.ty.size().unwrap_or(0);
            let word = |this: &mut Self, index: usize, is_sse: bool| match parameter.ty.kind {
                _ if let Some(raw) = this.fresh_word(operand, index) => raw,
                Kind::Record(_) if is_sse && size >= (index + 1) * WORD_BYTES => {
                    this.builder.ins().load(F64, C_MEMORY, converted, (index * WORD_BYTES) as i32)
                }
                Kind::Record(_) => this.load_bytes(
                    converted,
                    index * WORD_BYTES,
                    (size - index * WORD_BYTES).min(WORD_BYTES),
                ),
                _ => converted,
            };
            match plan.parameters[position] {
                Passing::Stack(start) => {
                    for index in 0..size.div_ceil(WORD_BYTES) {
                        let word = word(self, index, false);
                        placed.stack[start + index] = self.in_bank(word, false);
                    }
                }
                Passing::Registers(registers) => {
                    for (index, register) in registers
                        .into_iter()
                        .enumerate()
                        .filter_map(|(index, register)| Some((index, register?)))
                    {
                        let word = word(self, index, matches!(register, Register::Sse(_)));
                        match register {
                            Register::Integer(number) => placed.integers[number] = word,
                            Register::Sse(number) => placed.sses[number] = self.in_bank(word, true),
                        }
                    }
                }
            }
        }
        placed
    }

    /// The same bits, as a type that goes in a vector register or as one that does not.
    pub fn in_bank(&mut self, value: ir::Value, is_sse: bool) -> ir::Value {
        match (self.builder.func.dfg.value_type(value), is_sse) {
            (I64, true) => self.builder.ins().bitcast(F64, MemFlagsData::new(), value),
            (ty, false) if ty.is_float() => {
                self.builder.ins().bitcast(ty.as_int(), MemFlagsData::new(), value)
            }
            _ => value,
        }
    }

    /// Up to a word of a record. No byte past them is read, as the record may end its page.
    fn load_bytes(&mut self, address: ir::Value, offset: usize, bytes: usize) -> ir::Value {
        let first = 1 << bytes.ilog2();
        let ty = ir::Type::int_with_byte_size(first as u16).unwrap_or(I64);
        let loaded = self.builder.ins().load(ty, C_MEMORY, address, offset as i32);
        let low = if ty == I64 { loaded } else { self.builder.ins().uextend(I64, loaded) };
        if first == bytes {
            return low;
        }
        let high = self.load_bytes(address, offset + first, bytes - first);
        let high = self.builder.ins().ishl_imm_u(high, 8 * first as i64);
        self.builder.ins().bor(low, high)
    }

    /// An argument as a C number or pointer, or as the address of a record.
    fn argument(
        &mut self,
        callee: Owned<CFunction>,
        position: usize,
        parameter: &Parameter,
        operand: Operand,
    ) -> ir::Value {
        let (cache, &Parameter { ty, nonnull, .. }) = (&callee.pointer_caches[position], parameter);
        let usual = |this: &mut Self, otherwise: Block| match ty.kind {
            Kind::Scalar(scalar) => this.number_for_c(scalar, operand, otherwise),
            Kind::Pointer(_) if operand == Operand::Constant(Value::FALSE) && !nonnull => this.integer(0),
            // Only the runtime compares an argument's bounds with the parameter's.
            Kind::Pointer(_) if parameter.needs_room() => {
                let never = this.integer(0);
                this.unless(never, otherwise);
                never
            }
            Kind::Pointer(pointee) => {
                this.pointer_argument(Destination { ty, pointee }, cache, operand, otherwise)
            }
            _ => {
                let forms = [Form::Single, Form::Foreign];
                this.first_case(&forms, cache, operand, otherwise, |this, _, word| this.payload(word))
            }
        };
        if self.may_exit()
            && matches!(ty.kind, Kind::Scalar(scalar) if scalar.is_integer() && scalar.size() < 8)
        {
            let miss = self.miss();
            return usual(self, miss);
        }
        self.mostly(usual, |this| {
            let arguments = [
                Operand::Constant(callee.value()),
                Operand::Constant(Value::fixnum(position as i64)),
                operand,
            ];
            let converted = this.service(&C_ARGUMENT, &arguments);
            let converted = this.truth(Operand::Word(converted, None));
            this.require(converted);
            let raw =
                this.load_thread(machine_type(ty).filter(|ty| ty.is_float()).unwrap_or(I64), layout::C_WORD);
            // The conversion may have made a copy, which nothing else refers to.
            if matches!(ty.kind, Kind::Pointer(_)) {
                this.keep(position, raw);
            }
            raw
        })
    }

    /// A pointer that needs neither a check of its type nor handing over, since it has had them before.
    fn pointer_argument(
        &mut self,
        destination: Destination,
        cache: &PointerCache,
        operand: Operand,
        otherwise: Block,
    ) -> ir::Value {
        let forms = [Form::Foreign, Form::Single, Form::Boxed];
        let pointer = |this: &mut Self, otherwise: Block| {
            this.first_case(&forms, cache, operand, otherwise, |this, form, word| {
                let payload = this.payload(word);
                if form != Form::Foreign {
                    this.unless_handed_over(word, payload, otherwise);
                }
                if form == Form::Boxed { this.load(I64, payload, Form::ADDRESS * WORD) } else { payload }
            })
        };
        let bytes_of = |this: &mut Self, bytevector: ir::Value| {
            let start = this.payload(bytevector);
            this.builder.ins().iadd_imm_s(start, Bytevector::DATA_OFFSET as i64)
        };
        let text = |this: &mut Self, word: ir::Value| {
            let lent = this.slot(word, Text::LENT);
            let is_lent = this.truth(Operand::Word(lent, None));
            this.unless(is_lent, otherwise);
            bytes_of(this, lent)
        };
        let bytes = |this: &mut Self, word: ir::Value| {
            let payload = this.payload(word);
            this.unless_handed_over(word, payload, otherwise);
            bytes_of(this, word)
        };
        let bytes_or_pointer = |this: &mut Self| match destination.takes_bytes() {
            true => this.by_type(operand, TypeId::BYTEVECTOR, bytes, |this| pointer(this, otherwise)),
            false => pointer(this, otherwise),
        };
        match destination.borrows_text() {
            true => self.by_type(operand, TypeId::STRING, text, bytes_or_pointer),
            false => bytes_or_pointer(self),
        }
    }

    /// The result of `then` on the operand's reference if it is of type `id`, and else that of `other`.
    fn by_type(
        &mut self,
        operand: Operand,
        id: TypeId,
        then: impl FnOnce(&mut Self, ir::Value) -> ir::Value,
        other: impl FnOnce(&mut Self) -> ir::Value,
    ) -> ir::Value {
        let word = self.word(operand);
        match operand.known_type() {
            Some(known) if known == id => then(self, word),
            Some(_) => other(self),
            None => {
                let (is_it, elsewhere) = (self.has_type(word, id), self.next_block());
                self.or_else(
                    elsewhere,
                    |this| {
                        this.unless(is_it, elsewhere);
                        then(this, word)
                    },
                    other,
                )
            }
        }
    }

    /// What `take` makes of a pointer of a type that the parameter has accepted in one of these forms. The type that is
    /// expected comes first, and needs no look at the cache.
    fn first_case(
        &mut self,
        forms: &[Form],
        cache: &PointerCache,
        operand: Operand,
        otherwise: Block,
        take: impl Fn(&mut Self, Form, ir::Value) -> ir::Value,
    ) -> ir::Value {
        let (word, done) = (self.word(operand), self.next_block());
        let is_likely = |form: &Form| match operand.known_type() {
            Some(id) => cache[*form as usize].get() == id.word(),
            None => cache[*form as usize].get() <= u16::MAX.into(),
        };
        let expected = forms.iter().copied().find(is_likely);
        if let Some(form) = expected.filter(|_| operand.known_type().is_some()) {
            return take(self, form, word);
        }
        let result = self.builder.append_block_param(done, I64);
        for (form, is_expected) in
            expected.map(|form| (form, true)).into_iter().chain(forms.iter().map(|&form| (form, false)))
        {
            let (applies, next) = if is_expected {
                let type_word = self.type_word(word);
                (
                    self.builder.ins().icmp_imm_u(
                        IntCC::Equal,
                        type_word,
                        i64::from(cache[form as usize].get()),
                    ),
                    self.cold_block(),
                )
            } else {
                (self.is_cached(cache, form, word), self.next_block())
            };
            self.unless(applies, next);
            let taken = take(self, form, word);
            self.builder.ins().jump(done, &[taken.into()]);
            self.builder.switch_to_block(next);
        }
        self.builder.ins().jump(otherwise, &[]);
        self.builder.switch_to_block(done);
        result
    }

    fn is_cached(&mut self, cache: &PointerCache, form: Form, word: ir::Value) -> ir::Value {
        let (place, type_word) = (self.address(&cache[form as usize]), self.type_word(word));
        let cached = self.load(I32, place, 0);
        self.builder.ins().icmp(IntCC::Equal, cached, type_word)
    }

    fn unless_handed_over(&mut self, word: ir::Value, payload: ir::Value, otherwise: Block) {
        let granule = self.builder.ins().ushr_imm_u(payload, 4);
        let index = self.builder.ins().band_imm_u(granule, HANDED_OVER_ENTRIES as i64 - 1);
        let (offset, thread) =
            (self.builder.ins().imul_imm_s(index, WORD as i64), self.builder.ins().get_pinned_reg(I64));
        let place = self.builder.ins().iadd(thread, offset);
        let remembered = self.load(I64, place, layout::HANDED_OVER);
        let is_handed_over = self.builder.ins().icmp(IntCC::Equal, remembered, word);
        self.unless(is_handed_over, otherwise);
    }
}

fn result_types(function: &Function, plan: &Plan) -> Vec<ir::Type> {
    match (machine_type(function.result), plan.result) {
        (Some(ty), _) => vec![ty],
        (None, Return::Registers(registers)) => registers
            .into_iter()
            .flatten()
            .map(|register| if matches!(register, Register::Sse(_)) { F64 } else { I64 })
            .collect(),
        (None, _) => Vec::new(),
    }
}
