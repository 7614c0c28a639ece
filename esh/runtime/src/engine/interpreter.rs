//! The bytecode interpreter. One activation of [`interpret`] is one Scheme frame.
//!
//! Continuations copy these activations and drop them without notice, so nothing here may own a value that
//! needs dropping, or panic. Whatever can fail is left to a primitive, called like any other procedure.
//! Registers, constants and captures are indexed unchecked: the front end's verifier covers them.

use std::slice;

use esh_front::bytecode::{Capture, Clause, Instruction, Label, Register};
use esh_gc::Format;

use super::integrated::{self, Integrated, note};
use super::services::{GLOBAL_DEFINE, GLOBAL_REF, GLOBAL_SET, POLL, RECEIVE, STEP, UNASSIGNED, WRONG_COUNT};
use super::tier::COMPILE;
use super::x86_64::esh_call_from_interpreter;
use super::{Count, Entry, REGISTER_ARGUMENTS};
use crate::code::{Feedback, Site, State, Template};
use crate::object::{Closure, Values, VariableBox, Vector};
use crate::{Primitive, Thread, TypeId, Value};

/// What lies between an interpreted frame's registers and its frame pointer.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Header {
    /// Keeps the template alive.
    pub(super) closure: Value,
    /// The instruction that is making a call.
    pub(super) site: Site,
}

/// The stack that a frame of `registers` registers takes below its frame pointer.
pub(crate) fn frame_bytes(registers: u16) -> usize {
    (usize::from(registers).max(REGISTER_ARGUMENTS) * size_of::<Value>() + size_of::<Header>())
        .next_multiple_of(16)
}

struct Activation<'a> {
    thread: &'a mut Thread,
    closure: Value,
    template: &'a Template,
    registers: *mut Value,
    frame: usize,
}

/// Runs a closure in the frame that the stub made, whose first registers hold the first arguments.
pub(super) unsafe extern "C" fn interpret(
    closure: Closure,
    count: Count,
    registers: *mut Value,
    frame: usize,
    thread: &mut Thread,
) -> Value {
    let template = closure.template();
    let mut activation = Activation { thread, closure: closure.value(), template, registers, frame };
    *activation.header() = Header { closure: closure.value(), site: count.site() };
    match activation.start(count) {
        Ok(label) => activation.run(label),
        Err(result) => result,
    }
}

impl Activation<'_> {
    /// Takes the arguments and gives the first instruction; or the result, if none is to be interpreted.
    #[inline(always)]
    fn start(&mut self, count: Count) -> Result<Label, Value> {
        let template = self.template;
        let label = match template.procedure.clauses.first() {
            Some(&Clause { required, rest: false, start })
                if usize::from(required) == count.arguments()
                    && count.arguments() <= REGISTER_ARGUMENTS
                    && !self.is_hot() =>
            {
                start
            }
            _ => Activation { thread: self.thread, ..*self }.start_slowly(count)?,
        };
        if self.thread.needs_attention() {
            self.service(label, &POLL, []);
        }
        Ok(label)
    }

    #[inline(never)]
    fn start_slowly(mut self, count: Count) -> Result<Label, Value> {
        let template = self.template;
        if count.is_resume() {
            let label = count.site().0 - template.first_site.0;
            self.thread.note_exit(template, label);
            // SAFETY: native code left its live registers in the buffer, at their own positions.
            unsafe {
                self.registers
                    .copy_from_nonoverlapping(self.thread.arguments, template.procedure.register_count.into())
            };
            return Ok(label);
        }
        let accepts = |clause: &&Clause| {
            crate::Arity::new(clause.required.into(), clause.rest).accepts(count.arguments())
        };
        let Some(clause) = template.procedure.clauses.iter().find(accepts) else {
            let arguments = [self.closure, Value::fixnum(count.arguments() as i64)];
            return Err(self.thread.hand_back(
                Entry::dispatch(),
                WRONG_COUNT.value(),
                &arguments,
                count.site(),
            ));
        };
        // Native code comes here at a safe point that needs attention, and must not be sent straight back.
        let native = (self.is_hot() && template.entry.get() == Entry::interpreter())
            .then(|| self.service(clause.start, &COMPILE, [self.closure]).to::<usize>());
        // SAFETY: the stub put the register arguments in the first registers.
        let arguments = unsafe { self.thread.gather(self.registers, count.arguments()) };
        if let Some(Some(entry)) = native {
            return Err(self.thread.hand_back(Entry(entry), self.closure, arguments, count.site()));
        }
        let (required, others) = arguments.split_at(clause.required.into());
        for (register, &argument) in (0..).zip(required) {
            self.set(register, argument);
        }
        if clause.rest {
            let list = self.thread.list(others);
            self.set(clause.required, list);
        }
        Ok(clause.start)
    }

    #[inline(always)]
    fn run(&mut self, start: Label) -> Value {
        let template = self.template;
        let code = template.procedure.code.as_ptr();
        let mut next = start;
        loop {
            let label = next;
            next += 1;
            // SAFETY: verified code never runs off its end, and there is feedback for each instruction.
            let (instruction, feedback) =
                unsafe { (&*code.add(label as usize), template.feedback.get_unchecked(label as usize)) };
            match *instruction {
                Instruction::Move { to, from } => self.set(to, self.get(from)),
                Instruction::Constant { to, index } => self.set(to, element(template.constants, index)),
                Instruction::Global { to, index } => {
                    let global = self.global(index);
                    let value = match global.value() {
                        Value::UNBOUND => self.service(label, &GLOBAL_REF, [global.operand()]),
                        value => value,
                    };
                    self.set(to, value);
                }
                Instruction::SetGlobal { from, index } => match self.global(index) {
                    global if global.state() == State::Assigned => global.value.set(self.get(from)),
                    global => _ = self.service(label, &GLOBAL_SET, [global.operand(), self.get(from)]),
                },
                Instruction::DefineGlobal { from, index } => {
                    self.service(label, &GLOBAL_DEFINE, [self.global(index).operand(), self.get(from)]);
                }
                Instruction::Captured { to, index } => self.set(to, self.captured(index)),
                Instruction::CurrentClosure { to } => self.set(to, self.closure),
                Instruction::Closure { to, index } => {
                    let closure = self.make_closure(index);
                    self.set(to, closure);
                }
                // SAFETY: the compiler applies this only to a closure that it just made with this capture.
                Instruction::SetCaptured { closure, index, from } => unsafe {
                    self.get(closure).set_slot(Closure::CAPTURES + usize::from(index), self.get(from));
                },
                Instruction::MakeBox { to, from } => {
                    let cell = self.thread.object(TypeId::BOX, [self.get(from)]);
                    self.set(to, cell);
                }
                Instruction::Unbox { to, cell } => {
                    // SAFETY: the compiler applies this only to what `MakeBox` made.
                    self.set(to, unsafe { self.get(cell).slot(VariableBox::CONTENT) })
                }
                // SAFETY: as for `Unbox`.
                Instruction::SetBox { cell, from } => unsafe {
                    self.get(cell).set_slot(VariableBox::CONTENT, self.get(from))
                },
                Instruction::CheckAssigned { value, name } => {
                    if self.get(value) == Value::UNBOUND {
                        self.service(label, &UNASSIGNED, [element(template.constants, name)]);
                    }
                }
                Instruction::Jump { target } => next = target,
                Instruction::JumpIfFalse { test, target } if !self.get(test).is_true() => next = target,
                Instruction::JumpIfTrue { test, target } if self.get(test).is_true() => next = target,
                Instruction::JumpIfFalse { .. } | Instruction::JumpIfTrue { .. } => {}
                Instruction::Loop => {
                    if self.thread.needs_attention() {
                        self.service(label, &POLL, []);
                    }
                    if self.is_hot()
                        && let Some(entry) =
                            self.service(label, &COMPILE, [self.closure, Value::fixnum(label.into())]).to()
                    {
                        let registers = self.range(0, template.procedure.register_count);
                        return self.thread.hand_back(Entry(entry), self.closure, registers, Site::default());
                    }
                }
                Instruction::Call { to, callee, count } => {
                    let (callee, arguments) = self.operands(callee, count, feedback);
                    self.thread.spill(arguments, REGISTER_ARGUMENTS);
                    let result = self.call(label, callee, arguments.as_ptr(), arguments.len());
                    self.set(to, result);
                }
                Instruction::TailCall { callee, count } => {
                    let (callee, arguments) = self.operands(callee, count, feedback);
                    return self.thread.hand_back(Entry::of(callee), callee, arguments, template.site(label));
                }
                Instruction::Return { from } => return self.get(from),
                Instruction::Step(_) => {
                    _ = self.service(label, &STEP, [self.closure, Value::fixnum(label.into())])
                }
                Instruction::Receive { to, from, count, rest } => {
                    let result = self.get(from);
                    let values = match result.to::<Values>().map(Values::as_slice) {
                        Some(values) if !rest && values.len() == count.into() => values,
                        _ => {
                            let vector = self.service(
                                label,
                                &RECEIVE,
                                [result, Value::fixnum(count.into()), Value::boolean(rest)],
                            );
                            vector.to().map_or(&[][..], Vector::as_slice)
                        }
                    };
                    (to..).zip(values).for_each(|(register, &value)| self.set(register, value));
                }
                Instruction::Unary { operation, to, operand } => {
                    let operand = self.get(operand);
                    let result = integrated::unary(self.thread, operation, operand, feedback);
                    self.finish(label, operation, to, result, [operand]);
                }
                Instruction::Binary { operation, to, left, right } => {
                    let (left, right) = (self.get(left), self.get(right));
                    let result = integrated::binary(self.thread, operation, left, right, feedback);
                    self.finish(label, operation, to, result, [left, right]);
                }
                Instruction::Ternary { operation, to, first } => {
                    let operands = [self.get(first), self.get(first + 1), self.get(first + 2)];
                    self.finish(label, operation, to, integrated::ternary(operation, operands), operands);
                }
            }
        }
    }

    /// Stores the result of an integrated primitive, which is asked for it if the common case gave none.
    #[inline(always)]
    fn finish<const N: usize>(
        &mut self,
        label: Label,
        operation: impl Integrated,
        to: Register,
        result: Option<Value>,
        operands: [Value; N],
    ) {
        let result = match result {
            Some(result) => result,
            None => {
                note(&self.template.feedback[label as usize], Feedback::IRREGULAR);
                self.service(label, operation.primitive(), operands)
            }
        };
        self.set(to, result);
    }

    /// The callee and arguments of a call. What a primitive or an accessor is applied to is noted.
    #[inline(always)]
    fn operands<'v>(
        &self,
        callee: Register,
        count: u16,
        feedback: &crate::Racy<Feedback>,
    ) -> (Value, &'v [Value]) {
        let (callee, arguments) = (self.get(callee), self.range(callee + 1, count));
        if !callee.is(TypeId::CLOSURE)
            && let Some(receiver) = arguments.iter().find(|argument| argument.type_id() > TypeId::WIDE)
        {
            feedback.update(|feedback| Feedback { receiver: receiver.bits() as u16, ..feedback });
        }
        (callee, arguments)
    }

    #[inline(always)]
    fn call(&mut self, label: Label, callee: Value, arguments: *const Value, count: usize) -> Value {
        self.header().site = self.template.site(label);
        let count = Count::new(count, Site::default());
        // SAFETY: the arguments are on the stack with at least a header and a link after them, so four words
        // can be read there, and those past the fourth are in the buffer.
        unsafe {
            esh_call_from_interpreter(callee, count, arguments, Entry::of(callee), self.frame, self.thread)
        }
    }

    #[inline(always)]
    fn service<const N: usize>(
        &mut self,
        label: Label,
        primitive: &'static Primitive,
        operands: [Value; N],
    ) -> Value {
        #[cold]
        #[inline(never)]
        fn call(
            thread: &mut Thread,
            frame: usize,
            callee: Value,
            count: usize,
            first: Value,
            second: Value,
            third: Value,
        ) -> Value {
            let arguments: [Value; REGISTER_ARGUMENTS] = [first, second, third, Value::FALSE];
            let count = Count::new(count, Site::default());
            // SAFETY: there are four words of arguments, and `frame` is the running frame.
            unsafe {
                esh_call_from_interpreter(callee, count, arguments.as_ptr(), Entry::dispatch(), frame, thread)
            }
        }
        self.header().site = self.template.site(label);
        let operand = |position: usize| operands.get(position).copied().unwrap_or(Value::FALSE);
        call(self.thread, self.frame, primitive.value(), N, operand(0), operand(1), operand(2))
    }

    /// Counts a call or a turn of a loop, and says whether native code is due.
    #[inline(always)]
    fn is_hot(&self) -> bool {
        let cooler = self.template.coolness.get().checked_sub(1);
        cooler.map(|coolness| self.template.coolness.set(coolness)).is_none()
    }

    #[inline(always)]
    fn make_closure(&mut self, index: u32) -> Value {
        let captures = &self.template.procedure.procedures[index as usize].captures;
        let bytes = (Closure::CAPTURES + captures.len()) * size_of::<Value>();
        let slots = self.thread.allocate_small(Format::Tagged, bytes) as *mut Value;
        let values = captures.iter().map(|capture| match *capture {
            Capture::Register(register) => self.get(register),
            Capture::Captured(index) => self.captured(index),
            Capture::CurrentClosure => self.closure,
            Capture::Later => Value::UNSPECIFIED,
        });
        // SAFETY: the cell was just allocated with room for the template and the captures.
        unsafe {
            slots.add(Closure::TEMPLATE).write(element(self.template.children, index));
            values
                .enumerate()
                .for_each(|(position, value)| slots.add(Closure::CAPTURES + position).write(value));
        }
        Value::typed(TypeId::CLOSURE, slots as usize)
    }

    #[inline(always)]
    fn header(&mut self) -> &mut Header {
        // SAFETY: `frame_bytes` leaves room for the header below the frame pointer.
        unsafe { &mut *(self.frame as *mut Header).sub(1) }
    }

    #[inline(always)]
    fn global(&self, index: u32) -> &'static crate::code::Global {
        // SAFETY: verified code names only the globals that its procedure lists.
        unsafe { self.template.globals.get_unchecked(index as usize) }
    }

    #[inline(always)]
    fn captured(&self, index: u16) -> Value {
        // SAFETY: verified code reads only the captures that its procedure lists.
        unsafe { self.closure.slot(Closure::CAPTURES + usize::from(index)) }
    }

    #[inline(always)]
    fn range<'v>(&self, first: Register, count: u16) -> &'v [Value] {
        // SAFETY: verified code names only registers of its frame, and the slice is used before they change.
        unsafe { slice::from_raw_parts(self.registers.add(first.into()), count.into()) }
    }

    #[inline(always)]
    fn get(&self, register: Register) -> Value {
        // SAFETY: verified code names only registers of its frame.
        unsafe { self.registers.add(register.into()).read() }
    }

    #[inline(always)]
    fn set(&mut self, register: Register, value: Value) {
        // SAFETY: verified code names only registers of its frame.
        unsafe { self.registers.add(register.into()).write(value) }
    }
}

#[inline(always)]
fn element(table: Vector, index: u32) -> Value {
    // SAFETY: verified code names only the constants and procedures that it has.
    unsafe { *table.as_slice().get_unchecked(index as usize) }
}
