//! Re-entrant continuations on the machine stack.
//!
//! Frames hold nothing that must be dropped and nothing that `set!` changes, so a copy of them, put back at
//! the same addresses, runs again correctly. The copying is lazy:
//!
//! - `call/cc` copies nothing. It makes the frames below it a *resident* segment, and replaces its return
//!   address with the *barrier*. They cannot change until control returns through that.
//! - The barrier splits a few frames off the youngest segment, saves them, moves itself to their caller's
//!   return address, and lets them run. A saved segment comes back a few frames at a time in the same way.
//! - A resident segment is saved whole only when other frames are about to overwrite it.
//!
//! So capturing and escaping take constant time, and no frame is saved twice without running in between.

use std::ops::RangeInclusive;
use std::{iter, ptr};

use esh_gc::Format;
use esh_macros::primitive;

use super::x86_64::{Link, Preserved, address, esh_return_barrier, esh_return_to_preserver, esh_throw_entry};
use super::{Entry, Stretch};
use crate::code::Site;
use crate::dispatch::CALL;
use crate::object::{Owned, Resident};
use crate::thread::DynamicState;
use crate::{Error, ErrorKind, Result, Thread, TypeId, Value};

/// How many bytes of frames the barrier lets run at a time. It starts with one frame, since the next capture is often
/// near, and takes twice as much each time that control returns through it, so that a long return stops seldom.
const INSTALMENT_BYTES: RangeInclusive<usize> = 16..=2048;

/// A continuation that is this close to the reserve of the stack may still need that.
const RESERVE_MARGIN_BYTES: usize = 256;

/// Consecutive frames of one stretch. It is a conservatively scanned object, as is its copy.
#[derive(Clone, Copy)]
pub(super) struct Segment {
    /// The stack pointer of the youngest frame.
    start: usize,
    /// The start of the parent, or the base of the stretch.
    end: usize,
    /// The youngest frame, and where it goes on.
    pub(super) link: Link,
    /// The copy of the word at `start`; null while the segment is resident.
    saved: *mut u8,
    /// The segment that the oldest frame returns into.
    pub(super) parent: *mut Segment,
    /// The next resident segment up the stack.
    next_resident: *mut Segment,
}

impl Segment {
    /// Whether a stack address is in this segment.
    pub(super) fn holds(&self, stack_address: usize) -> bool {
        (self.start..self.end).contains(&stack_address)
    }

    /// Where the content of a stack address in this segment is now.
    pub(super) fn locate<T>(&self, stack_address: usize) -> *mut T {
        if self.saved.is_null() {
            stack_address as *mut T
        } else {
            self.saved.wrapping_add(stack_address - self.start).cast()
        }
    }
}

/// What `call/cc` gives.
pub(super) struct Continuation {
    pub(super) preserved: Preserved,
    /// Copies of what the segment says of its youngest frame, for the stub.
    pub(super) frame: usize,
    pub(super) start: usize,
    segment: *mut Segment,
    /// The identity of its stretch.
    stretch: Value,
    dynamic: DynamicState,
}

// SAFETY: it never changes, and its segment is used only by the thread whose stretch it names.
unsafe impl Send for Continuation {}
// SAFETY: as above.
unsafe impl Sync for Continuation {}

impl Resident for Continuation {
    const TYPE: TypeId = TypeId::CONTINUATION;
    const EXPECTED: &str = "a continuation";
}

impl Thread {
    fn new_segment(&mut self, segment: Segment) -> *mut Segment {
        let cell = self.allocate_small(Format::Conservative, size_of::<Segment>()) as *mut Segment;
        // SAFETY: the cell was just allocated for a segment.
        unsafe { cell.write(segment) };
        cell
    }

    /// Saves the resident segments that start below `limit`, so that frames can run there.
    #[inline]
    fn evict(&mut self, limit: usize) {
        let stretch = self.stretch();
        // SAFETY: the stretch keeps its resident segments alive.
        while let Some(segment) = unsafe { stretch.resident.as_mut() }.filter(|segment| segment.start < limit)
        {
            let bytes = segment.end - segment.start;
            segment.saved = self.allocate_small(Format::Conservative, bytes) as *mut u8;
            // SAFETY: the segment was resident, so the stack holds it, and the copy was allocated for it.
            unsafe { segment.saved.copy_from_nonoverlapping(segment.start as *const u8, bytes) };
            stretch.resident = std::mem::replace(&mut segment.next_resident, ptr::null_mut());
        }
    }

    /// Moves all but the youngest frames of `segment` to a new parent.
    fn split(&mut self, segment: &mut Segment) {
        let Link { mut frame, mut return_address } = segment.link;
        let instalment =
            (2 * self.stretch().instalment).clamp(*INSTALMENT_BYTES.start(), *INSTALMENT_BYTES.end());
        self.stretch().instalment = instalment;
        while frame + size_of::<Link>() < segment.end {
            let (start, place) = (frame + size_of::<Link>(), segment.locate::<Link>(frame));
            // SAFETY: `frame` is a frame pointer in this segment, whose frames are linked in order.
            let link = unsafe { &mut *place };
            // The barrier loses registers, so it cannot come between native code and the stub that preserves them.
            if start - segment.start >= instalment && return_address != address(esh_return_to_preserver) {
                let saved = if segment.saved.is_null() { ptr::null_mut() } else { segment.locate(start) };
                let rest = self.new_segment(Segment { start, link: *link, saved, ..*segment });
                link.return_address = address(esh_return_barrier);
                (segment.end, segment.parent) = (start, rest);
                segment.next_resident = if saved.is_null() { rest } else { ptr::null_mut() };
                return;
            }
            Link { frame, return_address } = *link;
        }
    }

    /// The stretches that have not returned, innermost first.
    pub(super) fn stretches(&self) -> impl Iterator<Item = &Stretch> {
        // SAFETY: each stretch outlives those inside it.
        iter::successors(unsafe { self.stretch.as_ref() }, |stretch| unsafe { stretch.outer.as_ref() })
    }
}

/// Makes the youngest frames of the current link ready to run, and gives the address where they go on.
/// The barrier calls this with the stack pointer below them.
pub(super) unsafe extern "C" fn reinstate(thread: &mut Thread) -> usize {
    let stretch = thread.stretch();
    // SAFETY: the barrier is a return address only while the stretch has a link, which it keeps alive.
    let segment = unsafe { &mut *stretch.link };
    if segment.start < segment.end {
        let was_saved = !segment.saved.is_null();
        thread.split(segment);
        let Segment { start, end, saved, .. } = *segment;
        thread.evict(end);
        if was_saved {
            // SAFETY: that part of the stack is above this frame, and whatever lived there is now saved.
            unsafe { (start as *mut u8).copy_from_nonoverlapping(saved, end - start) };
        }
    }
    // SAFETY: as above. Eviction may have reached the same segment through the list of residents.
    let segment = unsafe { &*stretch.link };
    stretch.link = segment.parent;
    segment.link.return_address
}

/// Calls `receiver` with the current continuation.
#[primitive("call-with-current-continuation")]
fn call_with_current_continuation(thread: &mut Thread, receiver: Value) -> Result<Value> {
    if !thread.is_procedure(receiver) {
        thread.note_unusual_chance();
        return Err(Error::wrong_argument(0, "a procedure", receiver));
    }
    let (stretch, frame) = (thread.stretch(), thread.caller.frame);
    // SAFETY: a primitive's caller is the dispatch stub, whose frame has this layout.
    let (link, preserved) =
        unsafe { (&mut *(frame as *mut Link), (frame as *const Preserved).sub(1).read()) };
    let start = frame + size_of::<Link>();
    // In tail position of an earlier capture there are no new frames, so a loop through here stays flat.
    if link.return_address != address(esh_return_barrier) {
        // SAFETY: the stretch keeps its link alive.
        let end = unsafe { stretch.link.as_ref() }.map_or(stretch.base, |parent| parent.start);
        let mut segment = Segment {
            start,
            end,
            link: *link,
            saved: ptr::null_mut(),
            parent: stretch.link,
            next_resident: ptr::null_mut(),
        };
        if start < end {
            segment.next_resident = stretch.resident;
        }
        stretch.link = thread.new_segment(segment);
        if start < end {
            stretch.resident = stretch.link;
        }
        link.return_address = address(esh_return_barrier);
    }
    stretch.instalment = 0;
    if !stretch.identity.is_true() {
        stretch.identity = thread.cons(Value::FALSE, Value::FALSE);
    }
    let continuation = Continuation {
        preserved,
        frame: link.frame,
        start,
        segment: stretch.link,
        stretch: stretch.identity,
        dynamic: thread.roots.dynamic,
    };
    let continuation = thread.own(continuation).value();
    thread.tail_call(receiver, &[continuation])
}

pub(super) fn call_continuation(thread: &mut Thread, callee: Value, arguments: &[Value]) -> Result<Value> {
    let continuation: Owned<Continuation> = callee.expect()?;
    let result = if let &[value] = arguments { value } else { thread.values(arguments)? };
    let distance = thread.stretches().position(|stretch| stretch.identity == continuation.stretch);
    match distance {
        None => Err(Error::new(
            ErrorKind::General,
            "cannot re-enter this continuation: the C or host call that it was captured in has returned, or is another thread's",
        )),
        Some(0)
            if continuation.dynamic.winders == thread.roots.dynamic.winders && !thread.needs_attention() =>
        {
            Ok(throw(thread, continuation, result))
        }
        // Going by way of Scheme runs the winders, and passes a safe point.
        Some(0) => thread.tail_call_core("%wind-and-throw", &[callee, result, continuation.dynamic.winders]),
        Some(_) => {
            let escape = thread.cons(callee, result);
            thread.tail_call_core("%abandon", &[escape])
        }
    }
}

/// Returns `result` to a continuation of the current stretch, whose winders are the current ones.
#[primitive("%throw")]
fn throw(thread: &mut Thread, continuation: Owned<Continuation>, result: Value) -> Value {
    thread.evict(continuation.start);
    (thread.stretch().link, thread.stretch().instalment) = (continuation.segment, 0);
    thread.roots.dynamic = continuation.dynamic;
    if let Some(stack) = &mut thread.stack {
        let in_reserve =
            continuation.start < stack.ordinary_limit() + RESERVE_MARGIN_BYTES && stack.in_reserve;
        if std::mem::replace(&mut stack.in_reserve, in_reserve) != in_reserve {
            thread.request_attention();
        }
    }
    thread.hand_back(Entry(address(esh_throw_entry)), continuation.value(), &[result], Site::default())
}

pub(super) fn install(thread: &mut Thread) {
    thread.define_method(TypeId::CONTINUATION, CALL, call_continuation);
}
