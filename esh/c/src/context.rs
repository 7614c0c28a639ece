//! `esh_context`: making an interpreter, and running code in it.

use std::ffi::{OsStr, c_uint};
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use esh::{Capability, Context, Engine, Error, Interpreter, Interrupter, Result, Value};
use parking_lot::ReentrantMutex;

use crate::value::Held;
use crate::{Array, Plain, Text, Texts, null};

/// In the order of the bits of `esh_options.allow`.
const CAPABILITIES: [Capability; 6] = [
    Capability::C,
    Capability::Environment,
    Capability::Exit,
    Capability::Files,
    Capability::Input,
    Capability::Threads,
];

/// An `esh_options`.
#[repr(C)]
pub struct Options {
    allow: c_uint,
    interpret_only: bool,
    time_limit_milliseconds: u64,
    memory_limit_bytes: usize,
    stack_limit_bytes: usize,
    library_folders: Texts,
}

/// An `esh_context`: the host's own, or one that is lent to the body of a procedure.
pub struct Access {
    /// Locked by the thread that is using it. That one may come back in, from C code that Scheme has called.
    context: ReentrantMutex<*mut Context>,
    interrupter: Interrupter,
    /// The interpreter, unless this is lent.
    owned: Option<Interpreter>,
}

impl Access {
    pub(crate) fn lent(context: &mut Context) -> Self {
        Self { interrupter: context.interrupter(), context: ReentrantMutex::new(context), owned: None }
    }
}

/// Does `work` with the context, and makes a value of any error.
pub(crate) fn attempt(access: Option<&Access>, work: impl FnOnce(&mut Context) -> Result<Plain>) -> Plain {
    let busy = || Error::new("another thread is using this context");
    let turn =
        access.ok_or_else(|| null("a context")).and_then(|access| access.context.try_lock().ok_or_else(busy));
    // SAFETY: the context outlives its access, and this thread has the turn. An outer use of it is waiting for C.
    turn.and_then(|context| work(unsafe { &mut **context })).unwrap_or_else(Plain::error)
}

/// The same for work that gives a Scheme value.
pub(crate) fn run(access: Option<&Access>, work: impl FnOnce(&mut Context) -> Result<Value>) -> Plain {
    attempt(access, |context| work(context).and_then(|value| Plain::from_scheme(context, value)))
}

/// The same for work that gives none.
pub(crate) fn perform(access: Option<&Access>, work: impl FnOnce(&mut Context) -> Result<()>) -> Plain {
    attempt(access, |context| work(context).map(|()| Plain::UNSPECIFIED))
}

fn path(text: &Text) -> Result<&OsStr> {
    text.bytes().map(OsStr::from_bytes)
}

#[unsafe(no_mangle)]
extern "C" fn esh_new(options: Option<&Options>) -> Box<Access> {
    let mut builder = Interpreter::builder();
    if let Some(options) = options {
        for (bit, capability) in CAPABILITIES.into_iter().enumerate() {
            if options.allow >> bit & 1 == 1 {
                builder = builder.allow(capability);
            }
        }
        if options.interpret_only {
            builder = builder.engine(Engine::Interpreter);
        }
        if options.time_limit_milliseconds > 0 {
            builder = builder.time_limit(Duration::from_millis(options.time_limit_milliseconds));
        }
        if options.memory_limit_bytes > 0 {
            builder = builder.memory_limit(options.memory_limit_bytes);
        }
        if options.stack_limit_bytes > 0 {
            builder = builder.stack_limit(options.stack_limit_bytes);
        }
        builder = options.library_folders.iter().flat_map(path).fold(builder, esh::Builder::library_folder);
    }
    // A context stays where it is when its interpreter moves.
    let mut interpreter = builder.build();
    let access = Access::lent(&mut interpreter);
    Box::new(Access { owned: Some(interpreter), ..access })
}

#[unsafe(no_mangle)]
extern "C" fn esh_free(access: *mut Access) {
    // SAFETY: C passes NULL or a context.
    let Some(context) = (unsafe { access.as_ref() }) else { return };
    assert!(context.owned.is_some() && !context.context.is_locked(), "esh_free: the interpreter is running");
    // SAFETY: `esh_new` made this box, and nothing is using it.
    drop(unsafe { Box::from_raw(access) });
}

#[unsafe(no_mangle)]
extern "C" fn esh_interrupt(access: Option<&Access>) {
    access.inspect(|access| access.interrupter.interrupt());
}

#[unsafe(no_mangle)]
extern "C" fn esh_eval(access: Option<&Access>, text: Text) -> Plain {
    run(access, |context| context.eval(text.get()?))
}

#[unsafe(no_mangle)]
extern "C" fn esh_run_file(access: Option<&Access>, file: Text) -> Plain {
    run(access, |context| context.run_file(path(&file)?))
}

#[unsafe(no_mangle)]
extern "C" fn esh_get(access: Option<&Access>, name: Text) -> Plain {
    run(access, |context| context.get(name.get()?))
}

#[unsafe(no_mangle)]
extern "C" fn esh_define(access: Option<&Access>, name: Text, value: Plain) -> Plain {
    perform(access, |context| value.to_scheme(context).and_then(|value| context.define(name.get()?, value)))
}

#[unsafe(no_mangle)]
extern "C" fn esh_call(
    access: Option<&Access>,
    procedure: Plain,
    count: usize,
    arguments: Array<Plain>,
) -> Plain {
    run(access, |context| {
        let (procedure, arguments) = (procedure.to_scheme(context)?, arguments.to_scheme(context, count)?);
        context.call(&procedure, arguments)
    })
}

#[unsafe(no_mangle)]
extern "C" fn esh_list(access: Option<&Access>, count: usize, items: Array<Plain>) -> Plain {
    run(access, |context| items.to_scheme(context, count).and_then(|items| context.value(items)))
}

#[unsafe(no_mangle)]
extern "C" fn esh_unpack(
    access: Option<&Access>,
    sequence: Plain,
    room: usize,
    elements: *mut Plain,
) -> Plain {
    attempt(access, |context| {
        if room > 0 && elements.is_null() {
            return Err(null("an array"));
        }
        let mut values: Vec<Value> =
            sequence.to_scheme(context).and_then(|sequence| context.convert(&sequence))?;
        let count = values.len();
        values.truncate(room);
        for (index, element) in Held::new(context, values)?.0.drain(..).enumerate() {
            // SAFETY: C has promised so much room.
            unsafe { elements.add(index).write(element) };
        }
        Ok(Plain::integer(count as i64))
    })
}

#[unsafe(no_mangle)]
extern "C" fn esh_display(access: Option<&Access>, value: Plain) -> Plain {
    attempt(access, |context| {
        value.to_scheme(context).and_then(|value| context.display(&value)).map(Plain::string)
    })
}

#[unsafe(no_mangle)]
extern "C" fn esh_write(access: Option<&Access>, value: Plain) -> Plain {
    attempt(access, |context| {
        value.to_scheme(context).and_then(|value| context.write(&value)).map(Plain::string)
    })
}
