//! Calls into C through libffi.
//!
//! The plan has already put each argument in its registers or stack words, so libffi is told only of
//! integers and doubles, in the order that makes it load exactly those.

use std::ffi::c_void;
use std::{hint, iter, mem, ptr};

use esh_glue::Scalar;
use libffi::middle::{Cif, Type as Ffi};
use smallvec::SmallVec;

use super::abi::{Interface, Passing, Register, Return, STACK_ALIGNMENT, Usage, WORD_BYTES};
use super::cast::whole_bounds;
use super::convert::sequence;
use super::place::Place;
use super::pointer::Pointer;
use super::x86_64::{Registers, realigned};
use super::{Address, Function, Kind, Parameter, Type};
use crate::object::{slots, view};
use crate::{Arity, Error, ErrorKind, Result, Thread, TypeId, Value};

view!(
    /// What `c-by-value` gives: a pointer whose object is to be passed to `...` in its place.
    ByValue, C_BY_VALUE, "an argument by value"
);
slots!(ByValue {
    0 POINTER: pointer;
});

/// The arguments of one call, in their places.
#[derive(Default)]
pub(super) struct Arguments {
    registers: Registers,
    stack: SmallVec<[u64; 16]>,
    /// The objects that stand in for `&out`.
    outputs: SmallVec<[Place; 2]>,
}

impl Arguments {
    /// The addresses and other words that go in integer registers, and then on the stack.
    pub(super) fn words(&self) -> impl Iterator<Item = u64> {
        self.registers.integers.iter().chain(&self.stack).copied()
    }

    fn put(&mut self, passing: Passing, bytes: &[u8]) {
        let words = bytes.chunks(WORD_BYTES).map(|chunk| {
            let mut word = [0; WORD_BYTES];
            word[..chunk.len()].copy_from_slice(chunk);
            u64::from_le_bytes(word)
        });
        match passing {
            Passing::Registers(registers) => {
                iter::zip(registers, words).for_each(|(register, word)| {
                    register.into_iter().for_each(|register| *self.registers.at(register) = word)
                });
            }
            Passing::Stack(start) => {
                self.stack.resize(start, 0);
                self.stack.extend(words);
            }
        }
    }

    /// Puts an argument that is not an aggregate. An integer fills its whole register.
    #[inline]
    fn put_scalar(&mut self, passing: Passing, ty: Type, bits: u128) {
        match passing {
            Passing::Registers([Some(register), None]) => *self.registers.at(register) = bits as u64,
            _ => self.put(passing, &bits.to_le_bytes()[..ty.size().unwrap_or(0).max(WORD_BYTES)]),
        }
    }
}

impl Parameter {
    /// Whether its declared bound says how much C will use. For `const char name[32]` it is only the most.
    pub fn needs_room(&self) -> bool {
        let is_text = |pointee: Type| pointee.is_const && pointee.kind == Kind::Scalar(Scalar::Char);
        self.bound > Some(1) && !matches!(self.ty.kind, Kind::Pointer(pointee) if is_text(pointee))
    }
}

/// The call method of function pointers.
pub(super) fn call_pointer(thread: &mut Thread, callee: Value, values: &[Value]) -> Result<Value> {
    let pointer = thread.dereference(callee)?;
    let Kind::Function(function) = pointer.pointee.kind else {
        return Err(Error::wrong_type("a function pointer", callee));
    };
    let result = thread.call_c(callee, pointer.address, &function, values, |_, _| {});
    result.map_err(|error| error.within(thread.type_name(callee)))
}

impl Thread {
    /// Calls the C function at `address`. `after` sees the arguments when it has returned.
    pub(super) fn call_c(
        &mut self,
        callee: Value,
        address: Address,
        function: &Function,
        values: &[Value],
        after: impl FnOnce(&mut Self, &Arguments),
    ) -> Result<Value> {
        let traced = self.begin_crossing(false, callee, values);
        let result = self.make_c_call(callee, address, function, values, after);
        traced.into_iter().for_each(|traced| self.end_crossing(traced, &result, function.result));
        result
    }

    #[inline(always)]
    fn make_c_call(
        &mut self,
        callee: Value,
        mut address: Address,
        function: &Function,
        values: &[Value],
        after: impl FnOnce(&mut Self, &Arguments),
    ) -> Result<Value> {
        Arity::new(function.parameters.len(), function.variadic).check(values.len())?;
        let plan = function.plan()?;
        let releases = self.begin_release_by_hand(callee, values)?;
        let mut arguments = Arguments::default();
        let mut usage = plan.usage;
        for (position, &value) in values.iter().enumerate() {
            let parameter = function.parameters.get(position);
            let outcome = match parameter {
                Some(parameter) => match plan.va_lists.iter().find(|(at, _)| *at == position) {
                    Some(&(_, cursor)) => self.copy_va_list(cursor, value),
                    None => Ok(value),
                }
                .and_then(|value| self.pass(&mut arguments, parameter, plan.parameters[position], value)),
                None => self.pass_variadic(&mut arguments, &mut usage, value),
            };
            outcome.map_err(|error| {
                let name = parameter.and_then(|parameter| parameter.name.as_ref());
                let name = name.map_or(String::new(), |name| format!(" ({name})"));
                error.about(format_args!("argument {}{name}", position + 1)).at_argument(position)
            })?;
        }
        let in_memory = (plan.result == Return::Memory)
            .then(|| self.allocate_c(self.runtime().c_types.unqualified(function.result), 1))
            .transpose()?;
        if let Some(result) = in_memory {
            arguments.registers.integers[0] = result.address as u64;
        }
        if usage.stack_alignment > STACK_ALIGNMENT {
            let leading;
            (address, leading) = realigned(address, usage.stack_words * WORD_BYTES, usage.stack_alignment);
            arguments.stack.insert_from_slice(0, &leading);
            usage.stack_words += leading.len();
        }

        let variadic_interface =
            (values.len() > function.parameters.len()).then(|| interface(usage, plan.result));
        let interface = variadic_interface
            .as_ref()
            .unwrap_or_else(|| plan.interface.get_or_init(|| interface(usage, plan.result)));
        releases.into_iter().for_each(|release| self.finish_release_by_hand(release));
        let returned = self.cross(callee, address, interface, &arguments, usage);
        // An owner lives for as long as a call on its pointer does.
        hint::black_box(values);
        after(self, &arguments);
        if self.roots.unwinding.is_true() {
            return Err(Error::unwind());
        } else if self.needs_attention() {
            self.pause_for_ender();
        }

        let result = match (in_memory, plan.result) {
            (Some(result), _) => Some(self.pack(result)?),
            _ if function.result.kind == Kind::Void => None,
            (_, result) => {
                // libffi packs the registers together, so put back a first word that is all padding.
                let words = if matches!(result, Return::Registers([None, _])) {
                    [0, returned[0], 0, 0]
                } else {
                    returned
                };
                if function.result.kind == Kind::Scalar(Scalar::LongDouble) {
                    self.boundary.long_result = u128::from(words[1]) << 64 | u128::from(words[0]);
                }
                // SAFETY: the words hold the result, which is at most that large.
                Some(unsafe { self.load_copy(function.result, words.as_ptr() as Address) }?)
            }
        };
        if arguments.outputs.is_empty() {
            return Ok(result.unwrap_or(Value::UNSPECIFIED));
        }
        let outputs = arguments.outputs.iter().map(|output| output.load(self));
        let results: Vec<Value> = result.map(Ok).into_iter().chain(outputs).collect::<Result<_>>()?;
        self.values(&results)
    }

    fn cross(
        &mut self,
        callee: Value,
        address: Address,
        interface: &Interface,
        arguments: &Arguments,
        usage: Usage,
    ) -> [u64; 4] {
        #[repr(align(16))]
        struct Aligned([u64; 4]);
        let Arguments { registers, stack, .. } = arguments;
        let words = registers.integers[..usage.leading_integers()]
            .iter()
            .chain(&registers.sses[..usage.sses])
            .chain(stack);
        let mut pointers: SmallVec<[*mut c_void; 16]> =
            words.map(|word| ptr::from_ref(word).cast_mut().cast()).collect();
        let mut returned = Aligned([0; 4]);
        let outer = mem::replace(&mut self.boundary.function, callee);
        self.boundary.passed.note(callee, arguments.words().map(|word| word as Address));
        let words = [
            interface.0.as_raw_ptr() as usize,
            address,
            &raw mut returned as usize,
            pointers.as_mut_ptr() as usize,
        ];
        // SAFETY: the header says that a function of this signature is at `address`, the interface has one
        // type for each pointer, and no result is over 32 bytes.
        unsafe { self.cross_with(libffi::raw::ffi_call as *const () as Address, words) };
        self.boundary.function = outer;
        returned.0
    }

    #[inline]
    fn pass(
        &mut self,
        arguments: &mut Arguments,
        parameter: &Parameter,
        passing: Passing,
        value: Value,
    ) -> Result<()> {
        let bits = match parameter.ty.kind {
            Kind::Record(_) => {
                return self.pass_object(
                    arguments,
                    parameter.ty,
                    passing,
                    self.record_address(parameter.ty, value)?,
                );
            }
            Kind::Scalar(Scalar::ComplexLongDouble) => {
                let image = self.scalar_image(parameter.ty, value)?;
                return self.pass_object(arguments, parameter.ty, passing, image.as_ptr() as Address);
            }
            Kind::Pointer(pointee) if value == Value::OUT => {
                let output = self.output(pointee, parameter.bound)?;
                arguments.outputs.push(output);
                self.hand_over(output.address) as u128
            }
            _ => self.argument_bits(parameter, value)?,
        };
        arguments.put_scalar(passing, parameter.ty, bits);
        Ok(())
    }

    /// The bits of an argument that is a number or a pointer.
    #[inline]
    pub(super) fn argument_bits(&mut self, parameter: &Parameter, value: Value) -> Result<u128> {
        match self.scalar_bits(parameter.ty, value)? {
            0 if parameter.nonnull && matches!(parameter.ty.kind, Kind::Pointer(_)) => {
                Err(Error::wrong_type(&format!("{} that is not NULL", parameter.ty), value))
            }
            bits if bits != 0 && parameter.needs_room() => self.check_room(parameter, value).map(|()| bits),
            bits => Ok(bits),
        }
    }

    /// Refuses an argument that is known to be shorter than its parameter's declared bound.
    fn check_room(&mut self, parameter: &Parameter, value: Value) -> Result<()> {
        let (Kind::Pointer(pointee), Some(bound)) = (parameter.ty.kind, parameter.bound) else {
            return Ok(());
        };
        let room = match self.unpack(value) {
            Some(pointer) => Pointer { pointee, bounds: whole_bounds(self, pointer), ..pointer }.capacity(),
            // A list or vector is passed with a zero after it.
            None => self
                .array_length_for(pointee, value)?
                .map(|length| length + usize::from(sequence(value).is_some())),
        };
        match room {
            Some(room) if room < bound => {
                Err(Error::wrong_type(&format!("room for {}", pointee.declare(&format!("[{bound}]"))), value))
            }
            _ => Ok(()),
        }
    }

    fn pass_object(
        &self,
        arguments: &mut Arguments,
        ty: Type,
        passing: Passing,
        address: Address,
    ) -> Result<()> {
        // SAFETY: the address is that of an object of this type, within its pointer's bounds.
        arguments.put(passing, unsafe { std::slice::from_raw_parts(address as *const u8, ty.known_size()?) });
        Ok(())
    }

    /// A fresh object for `&out`.
    pub(super) fn output(&mut self, pointee: Type, bound: Option<usize>) -> Result<Place> {
        let types = &self.runtime().c_types;
        if pointee.size().is_none() || pointee.is_byte() && bound.is_none() || bound == Some(0) {
            let message = format!(
                "&out cannot tell how much room {} needs; pass a bytevector or a c-array",
                pointee.declare("*")
            );
            return Err(Error::new(ErrorKind::Type, message));
        }
        let pointee = types.unqualified(pointee);
        self.allocate_c(bound.map_or(pointee, |length| types.plain(Kind::Array(pointee, Some(length)))), 1)?
            .element(0)
    }

    /// Passes an argument to `...`, as the type that its value suggests.
    fn pass_variadic(&mut self, arguments: &mut Arguments, usage: &mut Usage, value: Value) -> Result<()> {
        let types = &self.runtime().c_types;
        let scalar = |scalar: Scalar| types.plain(Kind::Scalar(scalar));
        let ty = match value.type_id() {
            TypeId::FIXNUM | TypeId::CHAR => scalar(Scalar::Long),
            TypeId::BIGNUM => {
                scalar(if value.to::<i64>().is_some() { Scalar::Long } else { Scalar::UnsignedLong })
            }
            TypeId::FLONUM | TypeId::RATIO => scalar(Scalar::Double),
            TypeId::STRING => types.plain(Kind::Pointer(scalar(Scalar::Char))),
            TypeId::OUT => {
                return Err(Error::new(
                    ErrorKind::Type,
                    "&out cannot tell what ... expects; pass a c-new object",
                ));
            }
            TypeId::C_BY_VALUE => {
                let place = self.dereference(value.expect::<ByValue>()?.pointer())?.element(0)?;
                // C promotes what is narrower than `int` or `double`, which loading it does too.
                if matches!(place.ty.kind, Kind::Scalar(_)) && place.ty.size() < Some(WORD_BYTES) {
                    let promoted = place.load(self)?;
                    return self.pass_variadic(
                        arguments,
                        usage,
                        promoted.to().map_or(promoted, |truth: bool| Value::fixnum(truth.into())),
                    );
                }
                return self.pass_object(arguments, place.ty, usage.pass(place.ty)?, place.address);
            }
            _ if value == Value::TRUE || value.is_number() || sequence(value).is_some() => {
                let advice = "for another type, use (c-by-value (c-new TYPE x)) or c-array";
                return Err(Error::wrong_type(
                    &format!("an integer, a real or a pointer for ... ({advice})"),
                    value,
                ));
            }
            _ => types.plain(Kind::Pointer(types.plain(Kind::Void))),
        };
        let bits = self.scalar_bits(ty, value)?;
        arguments.put_scalar(usage.pass(ty)?, ty, bits);
        Ok(())
    }
}

/// The description for libffi. On this ABI it also serves a variadic function, as `%al` is always set.
fn interface(usage: Usage, result: Return) -> Interface {
    let integers = |count: usize| iter::repeat_with(Ffi::u64).take(count);
    let doubles = iter::repeat_with(Ffi::f64).take(usage.sses);
    let parameters: Vec<Ffi> =
        integers(usage.leading_integers()).chain(doubles).chain(integers(usage.stack_words)).collect();
    let of =
        |register: Register| if matches!(register, Register::Integer(_)) { Ffi::u64() } else { Ffi::f64() };
    let result = match result {
        Return::Registers([None, None]) | Return::Memory => Ffi::void(),
        Return::Registers([Some(only), None] | [None, Some(only)]) => of(only),
        Return::Registers([Some(first), Some(second)]) => Ffi::structure([of(first), of(second)]),
        Return::X87(1) => Ffi::longdouble(),
        Return::X87(_) => Ffi::complex_longdouble(),
    };
    Interface(Cif::new(parameters, result))
}
