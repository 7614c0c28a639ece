//! What all threads of one interpreter share. Nothing here is process-wide: dropping a runtime frees its
//! heap, types, symbols and code.
//!
//! No thread comes to a safe point while it holds one of the plain locks here, so a collection can take them all.

use std::sync::{Arc, OnceLock, Weak};

use esh_front::{EnvironmentId, Expander};
use esh_gc::Collector;
use parking_lot::{Mutex, ReentrantMutex};
use rustc_hash::FxHashMap;

use crate::c::{CTypes, Callbacks, Handles, Modules, Owners, Signals};
use crate::code::{EmbeddedValues, Globals, Sites};
use crate::condition::Condition;
use crate::dispatch::{Extensions, Kernel};
use crate::embedding::{Embedding, Terms};
use crate::engine::precompiled::Offer;
use crate::engine::{Compiler, Engine, NativeCode, Unwinding};
use crate::object::{Ephemerons, Owned, OwnedObjects, SymbolTable};
use crate::threads::World;
use crate::tools::Tools;
use crate::{HeapOptions, Host, Thread, Value};

/// The choices that are fixed when a runtime is made.
pub struct Options {
    /// The embedding program.
    pub host: Box<dyn Host>,
    /// Tells the user of a failure that no code will get to see: in a finalizer, a main loop or a thread of C's.
    pub report: fn(&mut Thread, Unwinding),
    /// When code becomes native.
    pub engine: Engine,
    /// The native back end. Without one, everything is interpreted.
    pub compiler: Option<Box<dyn Compiler>>,
    /// Whether `malloc` is the collector's, so that what C holds can be found.
    pub scans_c_memory: bool,
    /// The settings of the collector.
    pub heap: HeapOptions,
    /// What `(command-line)` gives.
    pub command_line: Vec<String>,
    /// What scripts may reach and use up.
    pub terms: Terms,
}

/// The shared state of one interpreter.
pub struct Runtime {
    // First, so that these are dropped while the heap that they lie in is still mapped.
    pub(crate) owned: Mutex<OwnedObjects>,
    pub(crate) embedding: Embedding,
    pub(crate) world: World,
    /// The types and methods.
    pub kernel: Kernel,
    pub(crate) extensions: Extensions,
    /// The C types that have been used.
    pub c_types: CTypes,
    pub(crate) modules: Modules,
    pub(crate) cxx: crate::c::cxx::State,
    pub(crate) callbacks: Mutex<Callbacks>,
    pub(crate) handles: Mutex<Handles>,
    pub(crate) owners: Owners,
    pub(crate) signals: Signals,
    /// The errors that have ended threads which nothing has joined.
    pub(crate) unjoined: Mutex<Vec<Owned<Condition>>>,
    pub(crate) symbols: Mutex<SymbolTable>,
    pub(crate) globals: Globals,
    pub(crate) sites: Mutex<Sites>,
    pub(crate) expander: Mutex<Expander>,
    /// Held for the whole of an expansion, also while a transformer runs.
    pub(crate) expanding: ReentrantMutex<()>,
    pub(crate) embedded: Mutex<EmbeddedValues>,
    pub(crate) ephemerons: Mutex<Ephemerons>,
    /// What is being traced or recorded.
    pub tools: Tools,
    pub(crate) top_level: EnvironmentId,
    pub(crate) claims: crate::code::Claims,
    pub(crate) native: Mutex<NativeCode>,
    /// By the keys of their procedures. A library may make its offer while the back end is at work.
    pub(crate) offers: Mutex<FxHashMap<u64, Offer>>,
    /// Values that are kept alive, each with the number of times that it was pinned.
    pub(crate) pins: Mutex<FxHashMap<Value, usize>>,
    pub(crate) host: Box<dyn Host>,
    pub(crate) report: fn(&mut Thread, Unwinding),
    /// Standard input, output and error, each pinned when it is first used.
    pub(crate) standard_ports: [OnceLock<Value>; 3],
    this: Weak<Self>,
    pub(crate) engine: Engine,
    /// See [`Options::scans_c_memory`].
    pub scans_c_memory: bool,
    pub(crate) command_line: Vec<String>,
    pub(crate) collector: Arc<Collector>,
}

const _: () = {
    const fn is_shareable<T: Send + Sync>() {}
    is_shareable::<Runtime>();
};

impl Runtime {
    pub(crate) fn new(options: Options, this: Weak<Self>) -> Self {
        let mut expander = Expander::new(esh_library::IMAGE);
        Self {
            owned: Mutex::default(),
            embedding: Embedding::new(options.terms),
            world: World::default(),
            owners: Owners::default(),
            unjoined: Mutex::default(),
            claims: Default::default(),
            signals: Signals::default(),
            expanding: ReentrantMutex::default(),
            report: options.report,
            standard_ports: Default::default(),
            this,
            tools: Tools::default(),
            kernel: Kernel::new(),
            extensions: Extensions::default(),
            c_types: CTypes::default(),
            modules: Modules::default(),
            cxx: Default::default(),
            callbacks: Mutex::default(),
            handles: Mutex::default(),
            symbols: Mutex::default(),
            globals: Globals::default(),
            sites: Mutex::default(),
            embedded: Mutex::default(),
            ephemerons: Mutex::default(),
            top_level: expander.open_environment(),
            expander: Mutex::new(expander),
            engine: if options.compiler.is_some() { options.engine } else { Engine::Interpreter },
            native: Mutex::new(NativeCode::new(options.compiler)),
            offers: Mutex::default(),
            pins: Mutex::default(),
            host: options.host,
            scans_c_memory: options.scans_c_memory,
            command_line: options.command_line,
            collector: options.heap.collector(),
        }
    }

    /// The runtime, for whoever must know when it is gone.
    pub fn weak(&self) -> &Weak<Self> {
        &self.this
    }

    /// Keeps `value` alive until it is unpinned as many times.
    pub fn pin(&self, value: Value) {
        *self.pins.lock().entry(value).or_default() += 1;
    }

    /// Undoes one [`Runtime::pin`]; false if `value` was not pinned.
    pub fn unpin(&self, value: Value) -> bool {
        let mut pins = self.pins.lock();
        let Some(count) = pins.get_mut(&value) else { return false };
        *count -= 1;
        if *count == 0 {
            pins.remove(&value);
        }
        true
    }
}
