//! A template is a procedure's bytecode, linked into one runtime. All closures of one `lambda` share it,
//! and call through its entry, so one store moves them all between the interpreter and native code.

use std::sync::Arc;

use esh_front::bytecode::{Constant, Label, Procedure};
use parking_lot::Mutex;

use super::{Global, Site};
use crate::engine::{self, Entry};
use crate::object::{Owned, Resident, Vector};
use crate::{Error, ErrorKind, Racy, Result, Thread, TypeId, Value};

/// The loaded form of a [`Procedure`].
pub struct Template {
    /// The machine code that a call jumps to.
    pub(crate) entry: Racy<Entry>,
    /// The stack that the interpreter's stub sets aside for a frame.
    pub(crate) frame_bytes: usize,
    /// How many more calls and turns of a loop make it hot.
    pub(crate) coolness: Racy<u32>,
    /// The bytecode.
    pub procedure: Arc<Procedure>,
    /// The values of its constants.
    pub constants: Vector,
    /// The templates of its inner procedures.
    pub children: Vector,
    /// The variables that it names.
    pub globals: Box<[&'static Global]>,
    /// What the interpreter has seen at each instruction.
    pub feedback: Box<[Racy<Feedback>]>,
    pub(crate) first_site: Site,
    /// Native code that takes over at a loop.
    pub(crate) loop_entries: Mutex<Vec<(Label, Entry)>>,
    /// How many times its native code has been thrown away.
    pub(crate) setbacks: Racy<u32>,
}

impl Resident for Template {
    const TYPE: TypeId = TypeId::TEMPLATE;
    const EXPECTED: &str = "a template";

    /// The bytecode, its spans and its tables.
    fn outside_bytes(&self) -> usize {
        512 + 48 * self.feedback.len()
    }
}

impl Template {
    /// Whether `site` is one of its instructions.
    pub(crate) fn has_site(&self, site: Site) -> bool {
        (site.0.wrapping_sub(self.first_site.0) as usize) < self.feedback.len()
    }

    /// The site of an instruction.
    #[inline]
    pub fn site(&self, label: Label) -> Site {
        Site(self.first_site.0 + label)
    }
}

/// What has happened at one instruction. It only ever grows, so recompiling must come to an end.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(4))]
pub struct Feedback {
    /// A union of the constants below.
    pub flags: u16,
    /// At a call of anything but a closure, the last type word of its first argument that is not built in.
    pub receiver: u16,
}

impl Feedback {
    /// The first operand was a fixnum.
    pub const LEFT_FIXNUM: u16 = 1;
    /// The first operand was a double.
    pub const LEFT_FLONUM: u16 = 2;
    /// The second operand was a fixnum.
    pub const RIGHT_FIXNUM: u16 = 4;
    /// The second operand was a double.
    pub const RIGHT_FLONUM: u16 = 8;
    /// The common case did not apply, so native code should not count on it.
    pub const IRREGULAR: u16 = 16;
    /// Native code counted on something here and was wrong.
    pub const EXITED: u16 = 32;

    /// The type of [`Feedback::receiver`], if there has been one.
    pub fn receiver_type(self) -> Option<TypeId> {
        Some(TypeId::from_word(self.receiver.into())).filter(|&id| id > TypeId::WIDE)
    }
}

impl Thread {
    /// Links a procedure that captures nothing, and makes a closure of it.
    pub(crate) fn load_closure(&mut self, procedure: Arc<Procedure>) -> Result<Value> {
        let template = self.load(procedure)?.value();
        Ok(self.object(TypeId::CLOSURE, [template]))
    }

    /// The same for a top-level form. It runs once, so only a loop in it is worth native code.
    pub(crate) fn load_step(&mut self, procedure: Arc<Procedure>) -> Result<Value> {
        let template = self.load(procedure)?;
        template.coolness.set(template.coolness.get().max(1));
        Ok(self.object(TypeId::CLOSURE, [template.value()]))
    }

    fn load(&mut self, procedure: Arc<Procedure>) -> Result<Owned<Template>> {
        let runtime = self.runtime();
        let constants = procedure.constants.iter().map(|constant| match constant {
            Constant::Datum(datum) => self.value_of(datum),
            Constant::Unspecified => Ok(Value::UNSPECIFIED),
            Constant::Unassigned => Ok(Value::UNBOUND),
        });
        let constants: Vec<Value> = constants.collect::<Result<_>>()?;
        let children = procedure.procedures.iter().map(|child| Ok(self.load(child.clone())?.value()));
        let children: Vec<Value> = children.collect::<Result<_>>()?;
        let first_site = runtime.sites.lock().add(&procedure);
        let template = Template {
            entry: Racy::new(Entry::interpreter()),
            frame_bytes: engine::frame_bytes(procedure.register_count),
            coolness: Racy::new(runtime.engine.initial_coolness()),
            constants: self.vector(&constants)?,
            children: self.vector(&children)?,
            globals: procedure.globals.iter().map(|name| runtime.globals.get(name)).collect(),
            feedback: procedure.code.iter().map(|_| Racy::new(Feedback::default())).collect(),
            first_site: first_site.ok_or_else(|| Error::new(ErrorKind::Limit, "too much code is loaded"))?,
            loop_entries: Mutex::default(),
            setbacks: Racy::new(0),
            procedure,
        };
        self.note_external(template.outside_bytes());
        Ok(self.own(template))
    }
}
