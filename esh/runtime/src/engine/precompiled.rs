//! Native code that `eshc` has made, and how it is bound to the procedures that it was made of.
//!
//! Such code lies in a file, so it holds no address. It reads each from a *table*, which is filled when its
//! procedure is loaded. It guesses nothing, and counts calls and turns in the table's first word. When it gets hot it
//! gives way to the interpreter, which watches the procedure for the just-in-time compiler.

use std::ops::Range;
use std::{iter, ptr};

use esh_front::bytecode::Label;
use esh_glue::Scalar;
use serde::{Deserialize, Serialize};

use super::{Code, Count, Engine, Entry, layout};
use crate::c::Kind;
use crate::code::Template;
use crate::object::{Closure, Owned};
use crate::{Primitive, Runtime, Thread, Value};

/// After this many calls or turns, guessing is likely to win back the time that it takes to watch and compile.
const HOT_COUNT: u64 = 20_000;

/// What a word of a table stands for. The numbers are positions in the procedure's own lists.
#[derive(Clone, Serialize, Deserialize)]
pub enum Link {
    /// The procedure's template.
    Template,
    /// That of an inner procedure.
    Child(usize),
    /// A constant.
    Constant(usize),
    /// The template of a constant that is a lifted procedure.
    Lifted(usize),
    /// The cell of a variable.
    Global(usize),
    /// The [`Count`] of a call with no arguments at the first instruction.
    FirstSite,
    /// A primitive, as a value.
    Primitive(String),
    /// Its [`crate::Leaf`].
    Leaf(String),
    /// [`Entry::interpreter`].
    Interpreter,
    /// [`Entry::dispatch`].
    Dispatch,
    /// [`Entry::preserving_dispatch`].
    PreservingDispatch,
    /// C's type `double`.
    Double,
}

impl Link {
    /// The links that are the same for all procedures.
    pub fn common() -> impl Iterator<Item = Self> {
        let names = Primitive::all().iter().map(|primitive| primitive.name);
        let primitives = names.flat_map(|name| [Self::Primitive(name.into()), Self::Leaf(name.into())]);
        primitives.chain([Self::Interpreter, Self::Dispatch, Self::PreservingDispatch, Self::Double])
    }

    /// The other links that code for `template` may have.
    pub fn own(template: &Template) -> impl Iterator<Item = Self> {
        let procedure = &template.procedure;
        let constants =
            (0..procedure.constants.len()).flat_map(|index| [Self::Constant(index), Self::Lifted(index)]);
        let children = (0..procedure.procedures.len()).map(Self::Child);
        let globals = (0..procedure.globals.len()).map(Self::Global);
        constants.chain(children).chain(globals).chain([Self::Template, Self::FirstSite])
    }

    /// What it is for `template` in this process.
    pub fn word(&self, thread: &Thread, template: Owned<Template>) -> Option<u64> {
        let constant = |index: usize| template.constants.as_slice().get(index);
        Some(match self {
            Self::Template => template.value().bits(),
            Self::Child(index) => template.children.as_slice().get(*index)?.bits(),
            Self::Constant(index) => constant(*index)?.bits(),
            Self::Lifted(index) => constant(*index)?.to::<Closure>()?.owned_template().ok()?.value().bits(),
            Self::Global(index) => template.globals.get(*index)?.operand().bits(),
            Self::FirstSite => Count::new(0, template.first_site).0,
            Self::Primitive(name) => Primitive::named(name)?.value().bits(),
            Self::Leaf(name) => Primitive::named(name)?.leaf? as usize as u64,
            Self::Interpreter => Entry::interpreter().0 as u64,
            Self::Dispatch => Entry::dispatch().0 as u64,
            Self::PreservingDispatch => Entry::preserving_dispatch().0 as u64,
            Self::Double => thread.runtime().c_types.plain(Kind::Scalar(Scalar::Double)).value().bits(),
        })
    }
}

/// The native code of one procedure.
#[derive(Serialize, Deserialize)]
pub struct Routine {
    /// The position of the procedure in the [`family`] of its top-level form.
    pub position: usize,
    /// Its place in the code.
    pub code: Range<usize>,
    /// The word at which its table starts. That holds the count, and then the links.
    pub table: usize,
    /// What its table stands for.
    pub links: Vec<Link>,
    /// The instruction of each range of its bytes, in order.
    pub labels: Vec<(Range<u32>, Label)>,
}

/// What a file says of its native code.
#[derive(Serialize, Deserialize)]
pub struct Catalog {
    layout: Vec<usize>,
    /// The routines of each top-level form or library, by the key of its procedure.
    pub parts: Vec<(u64, Vec<Routine>)>,
}

impl Default for Catalog {
    fn default() -> Self {
        Self { layout: layout::summary(), parts: Vec::new() }
    }
}

impl Catalog {
    /// The argument for [`Runtime::offer_native_code`].
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("a catalog is plain data")
    }
}

/// Routines that are waiting for their procedures, and the addresses of their file's code and tables.
pub(crate) struct Offer {
    routines: Vec<Routine>,
    code: usize,
    tables: usize,
}

/// A template and all those inside it, each before its own.
pub fn family(root: Owned<Template>) -> impl Iterator<Item = Owned<Template>> {
    let mut waiting = vec![root];
    iter::from_fn(move || {
        let template = waiting.pop()?;
        waiting.extend(
            template.children.as_slice().iter().rev().copied().filter_map(Value::to::<Owned<Template>>),
        );
        Some(template)
    })
}

impl Runtime {
    /// Has the procedures in `catalog` start as native code, unless that was made for a runtime of another layout.
    ///
    /// # Safety
    /// The code and the tables that it describes must stay at these addresses, and be offered to no other runtime.
    pub unsafe fn offer_native_code(&self, catalog: &[u8], code: usize, tables: usize) {
        let catalog = postcard::from_bytes::<Catalog>(catalog).ok();
        let parts =
            catalog.filter(|catalog| catalog.layout == layout::summary()).map(|catalog| catalog.parts);
        let offers =
            parts.into_iter().flatten().map(|(key, routines)| (key, Offer { routines, code, tables }));
        self.offers.lock().extend(offers);
    }
}

impl Thread {
    /// Gives a top-level form that has just been loaded, and the procedures inside it, any code on offer.
    pub(crate) fn take_up_offer(&self, root: Owned<Template>) {
        let runtime = self.runtime();
        let Some(offer) = root.procedure.key.and_then(|key| runtime.offers.lock().remove(&key)) else {
            return;
        };
        let (templates, mut native) = (Vec::from_iter(family(root)), runtime.native.lock());
        let count = if runtime.engine == Engine::Interpreter { i64::MAX as u64 } else { HOT_COUNT };
        for Routine { position, code, table, links, labels } in offer.routines {
            let Some(&template) = templates.get(position).filter(|_| !native.is_suspended) else { continue };
            let words = links.iter().map(|link| link.word(self, template));
            let Some(words) = iter::once(Some(count)).chain(words).collect::<Option<Vec<u64>>>() else {
                continue;
            };
            let place = ptr::with_exposed_provenance_mut::<u64>(offer.tables);
            // SAFETY: whoever made the offer promised that the table is there, and nothing has run its code yet.
            unsafe { place.add(table).copy_from_nonoverlapping(words.as_ptr(), words.len()) };
            let end = native.tables.entry(offer.tables).or_default();
            *end = (*end).max(offer.tables + (table + words.len()) * size_of::<u64>());
            let sites = labels.into_iter().map(|(range, label)| (range, template.site(label))).collect();
            let entry = Entry(offer.code + code.start);
            native.add(Code {
                entry,
                bytes: code.len(),
                sites,
                retained: vec![template.value()],
                exits: Vec::new(),
            });
            template.entry.set(entry);
        }
    }
}
