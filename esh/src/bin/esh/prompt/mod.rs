//! The prompt. The debugger is the same prompt, run on top of a program that has stopped.
//!
//! So a session has *levels*, each a run of the built-in `%prompt`, which asks here for the next program and
//! tells of its result or error. A program is given up by a continuation of its level, like any other escape: its
//! extents are closed, and C's frames get to return.

mod brackets;
mod commands;
mod complete;
mod debugger;
mod describe;
mod editor;
mod input;
mod stepping;

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::io::{self, IsTerminal};
use std::rc::Rc;

use esh_front::bytecode::Home;
use esh_front::{Datum, EnvironmentId, Explanation, Reader, Source, Syntax};
use esh_runtime::c::recover_from_faults;
use esh_runtime::engine::Unwinding;
use esh_runtime::printer::Style;
use esh_runtime::tools::{Local, Profiler, lay_out, take_interrupt};
use esh_runtime::{Arity, Result, Thread, Value};

use self::commands::{Failure, Flow};
use self::debugger::Stop;
use self::input::{Input, Line, complain, say, terminal_width};
use self::stepping::Stepper;

/// What the names of the sources that were typed start with.
const INPUT_NAME: &str = "<input ";
/// How much of a result a terminal is shown.
const MAX_RESULT_CHARACTERS: usize = 4000;

pub struct Session {
    input: RefCell<Input>,
    /// Whether a person is typing.
    is_interactive: bool,
    /// Whether `--debug` was given.
    is_debugging: bool,
    /// The outermost first. A script under `--debug` runs below them all.
    levels: RefCell<Vec<Rc<Level>>>,
    stepper: Stepper,
    inputs: Cell<usize>,
    results: Cell<usize>,
    /// What an empty line does in the debugger: the last command, if that was a step.
    repeated: RefCell<String>,
}

struct Level {
    /// The program that it is on top of.
    stop: Option<Stop>,
    /// The age that its own frames are younger than.
    age: usize,
    /// The continuation that goes back to its prompt, which `%prompt` keeps alive.
    give_up: Cell<Value>,
    /// The forms that have been read and not run.
    pending: RefCell<VecDeque<Syntax>>,
    running: RefCell<Running>,
    profiler: RefCell<Option<Profiler>>,
}

/// What is needed to deal with the result of the form that a level is running.
#[derive(Default)]
struct Running {
    /// The variables that it is evaluated among, if it names any.
    locals: Option<Vec<Local>>,
    /// The name that it is to define, if it could not for being among those.
    defines: Option<String>,
    /// The name that it starts with.
    head: Option<String>,
}

/// Where a name that is typed is looked up.
#[derive(Clone)]
struct Scope {
    environment: EnvironmentId,
    locals: Vec<String>,
}

impl Level {
    fn locals(&self) -> Vec<Local> {
        self.stop.as_ref().and_then(|stop| stop.frame()?.locals()).unwrap_or_default()
    }

    fn scope(&self, thread: &Thread) -> Scope {
        let debugging = self.stop.as_ref().and_then(|stop| stop.frame()?.procedure.debugging.as_ref());
        let environment = debugging.map_or(thread.top_level().0, |debugging| debugging.environment);
        Scope { environment, locals: self.locals().iter().map(|local| local.name.to_string()).collect() }
    }
}

fn mentions(datum: &Datum, names: &[String]) -> bool {
    match datum {
        Datum::Symbol(name) => names.iter().any(|own| own == name.as_str()),
        Datum::List(items) | Datum::Vector(items) => items.iter().any(|item| mentions(item, names)),
        Datum::Dotted(items, tail) => items.iter().chain([&**tail]).any(|item| mentions(item, names)),
        _ => false,
    }
}

impl Session {
    /// Takes charge of `thread`.
    ///
    /// # Safety
    /// The thread must last as long as the process.
    pub unsafe fn start(thread: &mut Thread, is_debugging: bool) -> &'static Self {
        let is_interactive = io::stdin().is_terminal();
        let session = Box::leak(Box::new(Self {
            input: RefCell::new(Input::new(is_interactive)),
            is_interactive,
            is_debugging,
            levels: RefCell::default(),
            stepper: Stepper::default(),
            inputs: Cell::new(0),
            results: Cell::new(0),
            repeated: RefCell::default(),
        }));
        let session: &'static Self = session;
        thread.supervise(Box::leak(Box::new(session)));
        if is_interactive || is_debugging {
            thread.with_expander(|expander| expander.set_debugging(true));
            // SAFETY: the caller's promise.
            unsafe { thread.catch_interrupts() };
        }
        session
    }

    /// Reads and evaluates until the input ends or the program exits.
    pub fn converse(&'static self, thread: &mut Thread) -> Result<()> {
        if self.is_interactive {
            say(&format!(
                "esh {}. Type ,help for the commands, and Ctrl-D to leave.",
                env!("CARGO_PKG_VERSION")
            ));
            recover_from_faults();
        }
        // A few errors pass every handler, such as a stack overflow in the handler of one.
        while let Err(error) = self.run_level(thread, None) {
            match thread.settle(error) {
                Unwinding::Failure(condition) if !self.input.borrow().is_broken() => {
                    self.report(thread, condition, &[])
                }
                reason => return Err(thread.unsettle(reason)),
            }
        }
        Ok(())
    }

    /// Runs a prompt, until it is left by a command or the end of the input.
    fn run_level(&'static self, thread: &mut Thread, stop: Option<Stop>) -> Result<()> {
        let level = Rc::new(Level {
            age: &raw const stop as usize,
            stop,
            give_up: Cell::new(Value::FALSE),
            pending: RefCell::default(),
            running: RefCell::default(),
            profiler: RefCell::default(),
        });
        let procedures = [Self::next, Self::show, Self::handle].map(|method| self.procedure(thread, method));
        self.levels.borrow_mut().push(level);
        let outcome = thread.call_built_in("%prompt", &procedures);
        self.levels.borrow_mut().pop();
        outcome.map(drop)
    }

    /// A method as a procedure of one argument.
    fn procedure(
        &'static self,
        thread: &mut Thread,
        method: fn(&'static Self, &mut Thread, Value) -> Result<Value>,
    ) -> Value {
        let body = move |thread: &mut Thread, arguments: &[Value]| {
            method(self, thread, arguments[0]).map_err(|error| error.verbatim())
        };
        thread.host_function("the prompt", Arity::new(1, false), Box::new(body))
    }

    fn level(&self) -> Option<Rc<Level>> {
        self.levels.borrow().last().cloned()
    }

    /// The next program to run, or `#f` to leave the level.
    fn next(&'static self, thread: &mut Thread, give_up: Value) -> Result<Value> {
        let level = self.level().expect("a prompt has its level");
        level.give_up.set(give_up);
        loop {
            let form = level.pending.borrow_mut().pop_front();
            if let Some(form) = form {
                self.adjust_engine(thread);
                return Ok(prepare(thread, &level, form));
            }
            self.stepper.run();
            let (prompt, scope) = (self.prompt(), level.scope(thread));
            let line = self.input.borrow_mut().read(thread, &prompt, scope)?;
            take_interrupt();
            let text = match line {
                Line::Text(text) if text.trim().is_empty() && level.stop.is_some() => self.repeated.take(),
                Line::Text(text) => text,
                Line::Cancelled => continue,
                Line::End => {
                    // Nobody is left to answer at a breakpoint.
                    if !self.is_interactive {
                        self.stepper.remove(None);
                    }
                    return Ok(Value::FALSE);
                }
            };
            self.repeated.take();
            let flow = match text.trim_start().strip_prefix(',') {
                Some(command) => commands::run(self, thread, &level, command),
                None => self.queue(&level, &text),
            };
            match flow {
                Ok(Flow::Stay) => {}
                Ok(Flow::Leave) => return Ok(Value::FALSE),
                Err(Failure::Refused(message)) => complain(&message),
                Err(Failure::Runtime(error)) => return Err(error),
            }
        }
    }

    fn prompt(&self) -> String {
        match self.levels.borrow().iter().filter(|level| level.stop.is_some()).count() {
            0 => "esh> ".to_owned(),
            1 => "debug> ".to_owned(),
            depth => format!("debug {depth}> "),
        }
    }

    fn read_forms(&self, text: &str) -> Result<Vec<Syntax>> {
        self.inputs.update(|count| count + usize::from(!text.trim().is_empty()));
        let source = Source::new(&format!("{INPUT_NAME}{}>", self.inputs.get()), None, text);
        Ok(Reader::new(source).remaining_forms()?)
    }

    /// Has the level evaluate the forms of `text`.
    fn queue(&self, level: &Level, text: &str) -> commands::Outcome {
        level.pending.borrow_mut().extend(self.read_forms(text)?);
        Ok(Flow::Stay)
    }

    /// Names and prints the values that a form gave.
    fn show(&'static self, thread: &mut Thread, results: Value) -> Result<Value> {
        let level = self.level().expect("a prompt has its level");
        self.stepper.run();
        finish_profile(thread, &level);
        let (Running { locals, defines, head }, environment) =
            (level.running.take(), level.scope(thread).environment);
        let mut values = results.elements()?;
        if let (Some(locals), &[outcome]) = (&locals, &values[..]) {
            let (result, refused) = thread.leave_scope(locals, outcome);
            refused
                .iter()
                .for_each(|local| complain(&format!("{} cannot be changed in this frame.", local.name)));
            values = result.spread().to_vec();
        }
        if let (Some(name), &[value]) = (defines, &values[..]) {
            thread.define_in(environment, &name, value);
            return Ok(Value::UNSPECIFIED);
        }
        let callee = match head.and_then(|head| thread.explain(environment, &head)) {
            Some(Explanation::Variable(name)) if matches!(name.home, Home::Foreign(_)) => {
                thread.value_named(&name).ok()
            }
            _ => None,
        };
        for (position, &value) in values.iter().enumerate().filter(|(_, value)| **value != Value::UNSPECIFIED)
        {
            let enumerator =
                callee.filter(|_| position == 0).and_then(|callee| thread.result_name(callee, value));
            self.print(thread, environment, value, enumerator)?;
        }
        std::hint::black_box(results);
        Ok(Value::UNSPECIFIED)
    }

    fn print(
        &self,
        thread: &mut Thread,
        environment: EnvironmentId,
        value: Value,
        remark: Option<String>,
    ) -> Result<()> {
        self.results.update(|count| count + 1);
        let name = format!("${}", self.results.get());
        for environment in [thread.top_level().0, environment] {
            [&name, "$"].into_iter().for_each(|name| thread.define_in(environment, name, value));
        }
        let text = thread.shown(value, Style::Write)?;
        if !self.is_interactive {
            say(&text);
            return Ok(());
        }
        thread.end_line()?;
        let text = match text.char_indices().nth(MAX_RESULT_CHARACTERS) {
            Some((end, _)) => format!("{}... ; (write {name}) prints it all", &text[..end]),
            None => lay_out(&text, name.len() + 3, terminal_width()),
        };
        say(&format!("{name} = {text}{}", remark.map(|remark| format!(" ; {remark}")).unwrap_or_default()));
        Ok(())
    }

    /// Keeps all code in the interpreter for as long as a tool needs to see it run.
    fn adjust_engine(&self, thread: &Thread) {
        thread.suspend_native_code(
            self.is_debugging || self.stepper.is_watching() || thread.runtime().tools.traces_c(),
        );
    }
}

/// The program for `form`, in the level's selected frame.
fn prepare(thread: &mut Thread, level: &Level, form: Syntax) -> Value {
    let Scope { environment, locals: names } = level.scope(thread);
    let head = form.as_list().and(form.first_identifier()).map(Syntax::to_string);
    let (defines, expression) = match (head.as_deref(), form.as_list()) {
        (Some("define"), Some([_, name, value])) if name.is_identifier() => {
            (Some(name.to_string()), Some(value))
        }
        (Some(head), _) if head.starts_with("define") || head == "import" => (None, None),
        _ => (None, Some(&form)),
    };
    let (running, form) =
        match expression.filter(|expression| !names.is_empty() && mentions(&expression.to_datum(), &names)) {
            Some(expression) => {
                let locals = level.locals();
                let form = thread.in_scope(&locals, expression);
                (Running { locals: Some(locals), defines, head }, form)
            }
            None => (Running { head, ..Running::default() }, form),
        };
    level.running.replace(running);
    thread.program_of(environment, form)
}

fn finish_profile(thread: &Thread, level: &Level) {
    if let Some(profiler) = level.profiler.take() {
        say(crate::profile::table(&profiler.finish(thread.runtime())).trim_end());
    }
}
