//! Exits from native code: making the interpreter's frames of what one native frame has computed.

use std::sync::Arc;

use esh_front::bytecode::{Label, Register};
use esh_gc::Format;
use esh_macros::primitive;

use super::integrated::note;
use super::{Count, Entry, Lease};
use crate::code::Feedback;
use crate::object::{Closure, Vector};
use crate::{Result, Thread, TypeId, Value};

/// How many calls or turns the interpreter keeps a frame for, at least, before its loops become native again.
const RESPITE: u32 = 200;

/// One way out of a piece of native code.
pub struct Exit {
    pub lease: Arc<Lease>,
    pub reason: Reason,
    /// The innermost first. It goes on at its label, and each other one when the call there has returned.
    pub frames: Vec<ExitFrame>,
    /// The type and slots of each object that has yet to be allocated. One refers only to those before it.
    pub objects: Vec<(TypeId, Vec<Source>)>,
}

/// Why native code leaves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    /// The fast path of an instruction did not apply.
    WrongGuess,
    /// The instruction had never run, and was not compiled.
    Unreached,
    BrokenLease,
}

/// A frame that is to be interpreted.
pub struct ExitFrame {
    pub closure: Source,
    pub label: Label,
    /// The live ones.
    pub registers: Vec<(Register, Source)>,
}

/// Where a value is. Most are a word of the thread's buffer.
#[derive(Clone, Copy)]
pub enum Source {
    Constant(Value),
    Word(usize),
    /// An unboxed double.
    Real(usize),
    /// A boolean in the first byte.
    Test(usize),
    /// One of the exit's objects.
    Object(usize),
}

/// A frame on its way to the interpreter, as a vector: these elements, and then its registers.
pub(super) mod resumed {
    pub const CLOSURE: usize = 0;
    pub const LABEL: usize = 1;
    /// The frame that it has called, or `#f`.
    pub const INNER: usize = 2;
    pub const REGISTERS: usize = 3;
}

impl Thread {
    fn value_at(&mut self, source: Source, objects: &[Value]) -> Value {
        // SAFETY: the exit stored a word at each position that it names.
        let word = |position: usize| unsafe { self.arguments.add(position).read() };
        match source {
            Source::Constant(value) => value,
            Source::Word(position) => word(position),
            Source::Real(position) => self.real(f64::from_bits(word(position).bits())),
            Source::Test(position) => Value::boolean(word(position).bits().to_ne_bytes()[0] != 0),
            Source::Object(position) => objects[position],
        }
    }
}

/// Has the interpreter go on where native code has left by the [`Exit`] at `address`, which passes for a fixnum.
#[primitive("%exit")]
fn exit(thread: &mut Thread, address: Value) -> Result<Value> {
    // SAFETY: only native code calls this, with one of its own exits, which live as long as it does.
    let exit = unsafe { &*(address.bits() as *const Exit) };
    let mut objects = Vec::new();
    for (id, sources) in &exit.objects {
        let slots: Vec<Value> = sources.iter().map(|&source| thread.value_at(source, &objects)).collect();
        objects.push(thread.allocate_typed(*id, Format::Tagged, &slots)?);
    }
    let (mut closure, mut inner) = (Value::FALSE, Value::FALSE);
    for frame in &exit.frames {
        closure = thread.value_at(frame.closure, &objects);
        let template = closure.expect::<Closure>()?.template();
        template.has_resumed.set(true);
        template
            .coolness
            .set(template.coolness.get().max(RESPITE.min(thread.runtime().engine.initial_coolness())));
        if exit.reason == Reason::WrongGuess && !inner.is_true() {
            note(&template.feedback[frame.label as usize], Feedback::EXITED);
        }
        let length = resumed::REGISTERS + usize::from(template.procedure.register_count);
        let vector: Vector = thread.make_vector(length, Value::UNSPECIFIED)?;
        let facts = [
            (resumed::CLOSURE, closure),
            (resumed::LABEL, Value::fixnum(frame.label.into())),
            (resumed::INNER, inner),
        ];
        facts.into_iter().for_each(|(position, value)| _ = vector.set(position, value));
        for &(register, source) in &frame.registers {
            vector.set(resumed::REGISTERS + usize::from(register), thread.value_at(source, &objects));
        }
        inner = vector.value();
    }
    exit.lease.strain();
    let result = thread.hand_back(Entry::interpreter(), closure, &[inner], Default::default());
    thread.hand_back.count = Count::RESUME;
    Ok(result)
}
