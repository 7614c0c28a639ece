//! Traces: of the procedures that `trace` names, and of every crossing between Scheme and C.
//!
//! A call is one line, written before it is made, and its result another. What happens in between is indented.

use std::sync::atomic::Ordering;
use std::{io, ptr};

use esh_macros::primitive;

use super::Tools;
use crate::c::Type;
use crate::code::Global;
use crate::object::{Closure, Symbol};
use crate::primitives::port::write_to_standard_error;
use crate::threads::blocking;
use crate::{Error, ErrorKind, Result, Thread, Value};

/// Past this depth a number stands for the indentation.
const MAX_INDENTATION: usize = 20;

/// A variable that holds a tracer in place of its procedure. Both are pinned.
pub(super) struct Traced {
    global: &'static Global,
    procedure: Value,
    tracer: Value,
}

/// A crossing whose start has been logged.
#[derive(Clone, Copy)]
pub(crate) struct Crossing {
    depth: usize,
    errno: i32,
}

impl Tools {
    /// Whether crossings are being logged.
    #[inline]
    pub fn traces_c(&self) -> bool {
        self.traces_c.load(Ordering::Relaxed)
    }

    /// Starts or stops that. Native code crosses by itself, so it must be suspended meanwhile.
    pub fn set_traces_c(&self, traces_c: bool) {
        self.traces_c.store(traces_c, Ordering::Relaxed);
    }
}

fn indentation(depth: usize) -> String {
    if depth > MAX_INDENTATION {
        format!("{}[{depth}] ", "  ".repeat(MAX_INDENTATION))
    } else {
        "  ".repeat(depth)
    }
}

impl Thread {
    fn spaced(&mut self, values: &[Value]) -> String {
        let shown = values.iter().filter(|&&value| value != Value::UNSPECIFIED);
        shown.map(|&value| format!(" {}", self.to_brief_text(value))).collect()
    }

    fn call_line(&mut self, depth: usize, name: &str, arguments: &[Value]) -> String {
        format!("{}-> ({name}{})", indentation(depth), self.spaced(arguments))
    }

    fn result_line(&mut self, depth: usize, result: Value) -> String {
        format!("{}<-{}", indentation(depth), self.spaced(result.spread()))
    }

    /// Logs a call of a C function, or C's call of a procedure, if crossings are being logged.
    #[inline]
    pub(crate) fn begin_crossing(
        &mut self,
        is_callback: bool,
        callee: Value,
        arguments: &[Value],
    ) -> Option<Crossing> {
        self.runtime().tools.traces_c().then(|| self.log_call(is_callback, callee, arguments))
    }

    #[cold]
    fn log_call(&mut self, is_callback: bool, callee: Value, arguments: &[Value]) -> Crossing {
        let name = match callee.to::<Closure>().map(|closure| &closure.template().procedure.name) {
            Some(name) => name.as_ref().map_or("lambda".to_owned(), ToString::to_string),
            None => crate::c::name_of(callee).unwrap_or_else(|| self.to_brief_text(callee)),
        };
        // Each callback in progress is two crossings deep, this one aside.
        let depth = (2 * self.boundary.interrupted.len()).saturating_sub(is_callback.into());
        // Another thread may collect while the line is written.
        let kept = self.list(arguments);
        log(&(self.call_line(depth, &name, arguments) + if is_callback { " ; callback" } else { "" }));
        std::hint::black_box(kept);
        Crossing { depth, errno: self.boundary.errno }
    }

    /// Logs its result, whose C type is `ty`, and `errno` if that has changed.
    #[cold]
    pub(crate) fn end_crossing(
        &mut self,
        Crossing { depth, errno }: Crossing,
        result: &Result<Value>,
        ty: Type,
    ) {
        // The values of an error are no roots, so this must not be a safe point.
        let Ok(result) = *result else {
            let _ = write_to_standard_error(&format!("{}<- ; no result\n", indentation(depth)));
            return;
        };
        let mut line = self.result_line(depth, result);
        line.extend(self.runtime().enumerator(ty, result).map(|name| format!(" ; {name}")));
        if ![0, errno].contains(&self.boundary.errno) {
            let error = io::Error::from_raw_os_error(self.boundary.errno);
            line += &format!(" ; errno: {}", crate::system_reason(&error));
        }
        log(&line);
    }
}

fn log(line: &str) {
    // A trace that cannot be written is no reason to stop the program.
    let _ = blocking(|| write_to_standard_error(&format!("{line}\n")));
}

/// The line for a call of a traced procedure.
#[primitive("%call-line")]
fn call_line(thread: &mut Thread, depth: usize, name: Symbol, arguments: Value) -> Result<String> {
    Ok(thread.call_line(depth, name.name(), &arguments.elements()?) + "\n")
}

/// The line for its result.
#[primitive("%result-line")]
fn result_line(thread: &mut Thread, depth: usize, results: Value) -> Result<String> {
    let result = thread.values(&results.elements()?)?;
    Ok(thread.result_line(depth, result) + "\n")
}

/// Puts `tracer` in the variable `name`, which `reference` reads; or for `#f`, puts its procedure back.
#[primitive("%set-tracer!")]
fn set_tracer(thread: &mut Thread, name: Value, reference: Closure, tracer: Value) -> Result<()> {
    let (runtime, who) = (thread.runtime(), if tracer.is_true() { "trace" } else { "untrace" });
    let global = match *reference.template().globals {
        [global] if name.to::<Symbol>().is_some() && !global.is_constant() => global,
        _ => {
            let message = "expected a top-level variable other than an imported primitive, got";
            return Err(Error::new(ErrorKind::Type, message).with(name).within(who));
        }
    };
    let procedure = thread.global_value(global)?;
    let mut table = runtime.tools.traced.lock();
    let earlier =
        table.iter().position(|traced| ptr::eq(traced.global, global) && traced.tracer == procedure);
    match (earlier, tracer.is_true()) {
        (None, true) => {
            [procedure, tracer].into_iter().for_each(|value| runtime.pin(value));
            table.push(Traced { global, procedure, tracer });
            global.define(tracer);
        }
        (Some(position), false) => {
            let Traced { procedure, tracer, .. } = table.swap_remove(position);
            global.define(procedure);
            [procedure, tracer].into_iter().for_each(|value| _ = runtime.unpin(value));
        }
        (None, false) | (Some(_), true) => {}
    }
    Ok(())
}
