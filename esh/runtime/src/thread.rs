//! The state of one thread of Scheme. Native code keeps its address in the pinned register, and reaches
//! the fields named in [`crate::engine::layout`].

use std::ptr;
use std::rc::Rc;
use std::sync::atomic::AtomicUsize;

use esh_gc::Allocator;

use crate::c::Boundary;
use crate::dispatch::MethodCache;
use crate::engine::{Caller, HandBack, Stack, Stretch};
use crate::{Options, Runtime, Value};

/// One thread of an interpreter. It stays at one address, and on the system thread that made it.
pub struct Thread {
    /// Code takes the slow way at a safe point when the stack pointer is below this. Raising it to the top
    /// of memory is how a collection, a signal or an escape out of a callback asks for attention.
    pub(crate) stack_limit: AtomicUsize,
    /// Where a call puts its arguments past the fourth, at their own positions. It is not a root: each
    /// callee takes its arguments out before it reaches a safe point.
    pub(crate) arguments: *mut Value,
    /// The result of a call that preserves every register.
    pub(crate) result: Value,
    pub(crate) hand_back: HandBack,
    /// The call of Rust or C code that is in progress.
    pub(crate) caller: Caller,
    pub(crate) boundary: Boundary,
    pub(crate) allocator: Allocator,
    pub(crate) roots: Roots,
    /// The innermost run of Scheme frames.
    pub(crate) stretch: *mut Stretch,
    /// The stack, while the thread is running.
    pub(crate) stack: Option<Stack>,
    pub(crate) method_cache: MethodCache,
    runtime: Rc<Runtime>,
}

/// The values that a thread keeps alive.
#[derive(Clone, Copy)]
pub(crate) struct Roots {
    pub dynamic: DynamicState,
    /// Why control is leaving through Rust or C frames, as [`crate::engine::Unwinding`] packs it; or `#f`.
    pub unwinding: Value,
    /// The unwinding that a host was last told of, which it may yet pass on; or `#f`.
    pub parked: Value,
    /// Standard input, output and error; `#f` until first used.
    pub standard_ports: [Value; 3],
}

/// The dynamic environment, which a continuation restores. Each part is a list, innermost first.
#[derive(Clone, Copy)]
pub(crate) struct DynamicState {
    /// What `dynamic-wind` has entered.
    pub winders: Value,
    /// The exception handlers.
    pub handlers: Value,
    /// Pairs of a parameter and its value.
    pub parameters: Value,
}

impl Thread {
    /// Makes a runtime and its first thread.
    pub fn new(options: Options) -> Box<Self> {
        let runtime = Rc::new(Runtime::new(options));
        let dynamic = DynamicState { winders: Value::NULL, handlers: Value::NULL, parameters: Value::NULL };
        let mut thread = Box::new(Self {
            stack_limit: AtomicUsize::new(0),
            arguments: ptr::null_mut(),
            result: Value::FALSE,
            hand_back: HandBack::default(),
            caller: Caller::default(),
            boundary: Boundary::new(),
            allocator: Allocator::new(runtime.collector.clone()),
            roots: Roots {
                dynamic,
                unwinding: Value::FALSE,
                parked: Value::FALSE,
                standard_ports: [Value::FALSE; 3],
            },
            stretch: ptr::null_mut(),
            stack: None,
            method_cache: MethodCache::new(),
            runtime,
        });
        for install in [
            crate::primitive::install,
            crate::engine::install,
            crate::code::install,
            crate::condition::install,
            crate::printer::install,
            crate::primitives::install,
            crate::c::install,
        ] {
            install(&mut thread);
        }
        thread
    }

    /// The runtime. Like a value, the reference must not be kept once the runtime is dropped.
    #[inline]
    pub fn runtime<'a>(&self) -> &'a Runtime {
        // SAFETY: the thread keeps the runtime alive, and callers use it only while they have a thread.
        unsafe { &*Rc::as_ptr(&self.runtime) }
    }

    /// The runtime, for a handle that must know when it is gone.
    pub fn shared_runtime(&self) -> &Rc<Runtime> {
        &self.runtime
    }
}
