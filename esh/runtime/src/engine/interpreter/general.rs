//! Every instruction in full, with the feedback that native code and the shortcuts go by.

use esh_front::bytecode::{Capture, Instruction, Label, Outcome, Provisional, Register};
use esh_gc::Format;

use super::{Activation, Next, element, is_hot, shortcut};
use crate::code::{Feedback, Site, State, Template};
use crate::engine::Entry;
use crate::engine::integrated::{self, Integrated, note};
use crate::engine::scrub::scrub_below;
use crate::engine::services::{
    APPLY, GLOBAL_DEFINE, GLOBAL_REF, GLOBAL_SET, POLL, RECEIVE, STEP, UNASSIGNED,
};
use crate::engine::tier::COMPILE;
use crate::object::{Closure, Values, VariableBox, Vector};
use crate::{TypeId, Value};

impl Activation<'_> {
    /// Runs the instruction at `label`.
    #[inline(never)]
    pub(super) fn step(self, label: Label) -> Next {
        // SAFETY: verified code never runs off its end, and there is feedback for each instruction.
        let feedback = unsafe { self.template.feedback.get_unchecked(label as usize) };
        let seen = feedback.get();
        if seen.visits < Feedback::WARM {
            feedback.set(Feedback { visits: seen.visits + 1, ..seen });
        }
        if seen.visits + 1 != Feedback::WARM {
            return self.perform(label);
        }
        shortcut::choose(self.template, label);
        let next = self.perform(label);
        // The frames that the shortcut calls will lie where these were, and need not write over what is left of them.
        scrub_below();
        next
    }

    #[inline(never)]
    fn perform(mut self, label: Label) -> Next {
        let template = self.template;
        // SAFETY: as in `step`.
        let (instruction, feedback) = unsafe {
            (
                *template.procedure.code.get_unchecked(label as usize),
                template.feedback.get_unchecked(label as usize),
            )
        };
        let seen = feedback.get();
        if let Some(call) = template.overridden_at(label) {
            return self.call_in_earnest(call);
        }
        match instruction {
            Instruction::Move { to, from } => self.set(to, self.get(from)),
            Instruction::Constant { to, index } => self.set(to, element(template.constants, index)),
            Instruction::Global { to, index } => {
                let value = self.global_value(label, index);
                self.set(to, value);
            }
            Instruction::SetGlobal { from, index } => match self.global(index) {
                global if global.state() == State::Assigned => global.value.set(self.get(from)),
                global => {
                    let [template, place] = self.place(label);
                    self.service(label, &GLOBAL_SET, [global.operand(), self.get(from), template, place]);
                }
            },
            Instruction::DefineGlobal { from, index } => {
                self.service(label, &GLOBAL_DEFINE, [self.global(index).operand(), self.get(from)]);
            }
            Instruction::Captured { to, index } => {
                let value = self.captured(index);
                self.set(to, value);
            }
            Instruction::CurrentClosure { to } => {
                let closure = self.closure();
                self.set(to, closure);
            }
            Instruction::Closure { to, index } => self.make_closure(to, index),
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
            Instruction::Jump { target } => return Ok(target),
            Instruction::JumpIfFalse { test, target } if !self.get(test).is_true() => return Ok(target),
            Instruction::JumpIfTrue { test, target } if self.get(test).is_true() => return Ok(target),
            Instruction::JumpIfFalse { .. } | Instruction::JumpIfTrue { .. } => {}
            Instruction::Loop => return self.begin_turn(label),
            Instruction::Step(_) => {
                let closure = self.closure();
                self.service(label, &STEP, [closure, Value::fixnum(label.into())]);
            }
            Instruction::Call { to, callee, count } => {
                let (callee, arguments) = self.operands(label, callee, count);
                let result = self.call(label, Entry::of(callee), callee, arguments);
                self.set(to, result);
            }
            Instruction::TailCall { callee, count } => {
                let (callee, arguments) = self.operands(label, callee, count);
                return Err(self.thread.hand_back(
                    Entry::of(callee),
                    callee,
                    arguments,
                    template.site(label),
                ));
            }
            Instruction::Return { from } => return Err(self.get(from)),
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
        if feedback.get().flags != seen.flags && seen.visits == Feedback::WARM {
            shortcut::choose(template, label);
        }
        Ok(label + 1)
    }

    #[inline(always)]
    fn global_value(&mut self, label: Label, index: u32) -> Value {
        let global = self.global(index);
        match global.value() {
            Value::UNBOUND => {
                let [template, place] = self.place(label);
                self.service(label, &GLOBAL_REF, [global.operand(), template, place])
            }
            value => value,
        }
    }

    /// An instruction, as the services of variables take it.
    fn place(&mut self, label: Label) -> [Value; 2] {
        // SAFETY: a frame's closure has its template in this slot.
        [unsafe { self.closure().slot(Closure::TEMPLATE) }, Value::fixnum(label.into())]
    }

    /// Calls a variable that has been overridden since its operations were compiled.
    #[cold]
    fn call_in_earnest(&mut self, call: Provisional) -> Next {
        let (procedure, callee) = (&self.template.procedure, self.global_value(call.first, call.global));
        let list = call.arguments(procedure).rfold(Value::NULL, |rest, register| {
            let argument = self.get(register);
            self.thread.cons(argument, rest)
        });
        let outcome = call.outcome(procedure);
        if let Some(Outcome::Returned) = outcome {
            let site = self.template.site(call.first);
            return Err(self.thread.hand_back(Entry::dispatch(), APPLY.value(), &[callee, list], site));
        }
        let result = self.service(call.first, &APPLY, [callee, list]);
        match outcome {
            Some(Outcome::Stored(to)) => self.set(to, result),
            Some(Outcome::Tested { when, target }) if result.is_true() == when => return Ok(target),
            _ => {}
        }
        Ok(call.last + 1)
    }

    fn begin_turn(&mut self, label: Label) -> Next {
        if self.thread.needs_attention() {
            self.service(label, &POLL, []);
        }
        let closure = self.closure();
        if is_hot(self.template)
            && let Some(entry) = self.service(label, &COMPILE, [closure, Value::fixnum(label.into())]).to()
        {
            let registers = self.range(0, self.template.procedure.register_count);
            return Err(self.thread.hand_back(Entry(entry), closure, registers, Site::default()));
        }
        Ok(label + 1)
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

    /// The callee and arguments of a call. It notes the callee, and what any but a closure is applied to.
    fn operands<'v>(&self, label: Label, callee: Register, count: u16) -> (Value, &'v [Value]) {
        let (template, callee, arguments) = (self.template, self.get(callee), self.range(callee + 1, count));
        let identity = match callee.type_id() {
            // SAFETY: every closure has this slot.
            TypeId::CLOSURE => unsafe { callee.slot(Closure::TEMPLATE) },
            TypeId::PRIMITIVE | TypeId::ACCESSOR | TypeId::C_FUNCTION => callee,
            _ => Template::ANY_CALLEE,
        };
        match element(template.callees, label) {
            Template::NO_CALLEE => _ = template.callees.set(label as usize, identity),
            seen if seen != identity && seen != Template::ANY_CALLEE => {
                template.callees.set(label as usize, Template::ANY_CALLEE);
                shortcut::choose(template, label);
            }
            _ => {}
        }
        if !callee.is(TypeId::CLOSURE) {
            let feedback = &template.feedback[label as usize];
            let receiver = arguments.iter().find(|argument| argument.type_id() > TypeId::WIDE);
            if let Some(receiver) = receiver
                .map(|receiver| receiver.bits() as u16)
                .filter(|&word| word != feedback.get().receiver)
            {
                feedback.update(|feedback| Feedback { receiver, ..feedback });
            }
            let kinds = [
                (Feedback::LEFT_FIXNUM, Feedback::LEFT_FLONUM),
                (Feedback::RIGHT_FIXNUM, Feedback::RIGHT_FLONUM),
            ];
            for (argument, (fixnum, flonum)) in arguments.iter().zip(kinds) {
                let kind = match argument.type_id() {
                    TypeId::FIXNUM => fixnum,
                    TypeId::FLONUM => flonum,
                    _ => fixnum | flonum,
                };
                note(feedback, kind);
            }
        }
        (callee, arguments)
    }

    pub(super) fn make_closure(&mut self, to: Register, index: u32) {
        let children = self.template.children;
        let captures = &self.template.procedure.procedures[index as usize].captures;
        let bytes = (Closure::CAPTURES + captures.len()) * size_of::<Value>();
        let slots = self.thread.allocate_small(Format::Tagged, bytes) as *mut Value;
        let values = captures.iter().map(|capture| match *capture {
            Capture::Register(register) => self.get(register),
            Capture::Captured(index) => self.captured(index),
            Capture::CurrentClosure => self.closure(),
            Capture::Later => Value::UNSPECIFIED,
        });
        // SAFETY: the cell was just allocated with room for the template and the captures.
        unsafe {
            slots.add(Closure::TEMPLATE).write(element(children, index));
            values
                .enumerate()
                .for_each(|(position, value)| slots.add(Closure::CAPTURES + position).write(value));
        }
        self.set(to, Value::typed(TypeId::CLOSURE, slots as usize));
    }
}
