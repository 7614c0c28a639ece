//! The table of callbacks, and how long each lives: until a full collection finds its trampoline's address
//! neither in Scheme nor in C.

use std::ptr;

use esh_gc::{Depth, Marker};
use esh_kernel::Trampolines;
use rustc_hash::{FxHashMap, FxHashSet};

use super::standby::{Adapter, NO_ADAPTER};
use super::va_list::takes_rest;
use super::x86_64::callback_entry::{esh_callback_entry, esh_pure_callback_entry, restart_of_pure_callback};
use super::{Address, Function, Interned};
use crate::{Error, ErrorKind, Racy, Result, Runtime, Thread, Value};

/// A procedure that C can call.
#[derive(Clone, Copy)]
pub(super) struct Callback {
    pub procedure: Value,
    pub function: Interned<Function>,
    pub on_failure: OnFailure,
    pub runtime: &'static Runtime,
    pub trampoline: Address,
    pub adapter: &'static Adapter,
}

/// What happens to C if a callback's procedure does not return.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct OnFailure {
    /// What it gets; zero if this is absent.
    pub result: Option<Value>,
    /// Whether its frames are jumped over instead, where Scheme has called it.
    pub jumps: bool,
}

impl Callback {
    fn key(&self) -> Key {
        (self.procedure, self.function, self.on_failure)
    }

    fn mark(&self, marker: &mut Marker) {
        self.on_failure
            .result
            .into_iter()
            .chain([self.procedure])
            .for_each(|value| marker.mark_word(value.bits() as usize));
    }
}

type Key = (Value, Interned<Function>, OnFailure);

/// What a trampoline's slot points to.
#[repr(C)]
pub(super) struct Target {
    pub callback: Callback,
    /// Its [pure](super::pure) code, or else where that starts over.
    pub pure_entry: Racy<usize>,
}

struct Entry {
    target: Box<Target>,
    /// When it was made, if it has been asked for only once.
    only_use: Option<u64>,
    is_permanent: bool,
    /// How often it has yet to run as an exit handler, if it is known to be one.
    calls_at_exit: Option<u32>,
    is_reached: bool,
}

/// The callbacks of a runtime. A procedure has one for each signature, so C can compare their addresses.
#[derive(Default)]
pub(crate) struct Callbacks {
    trampolines: Option<Trampolines>,
    by_address: FxHashMap<Address, Entry>,
    by_key: FxHashMap<Key, Address>,
    /// Those made since the last collection, some of which may have been freed.
    young: Vec<Address>,
    /// Those that have pure code.
    pure: FxHashSet<Address>,
    serial: u64,
}

impl Callbacks {
    /// About what a callback takes outside the heap, with its trampoline and its entries in the tables.
    const BYTES_EACH: usize = 256;

    pub(super) fn get(&self, trampoline: Address) -> Option<Callback> {
        self.by_address.get(&trampoline).map(|entry| entry.target.callback)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.by_address.is_empty()
    }

    /// Keeps the callback at `address` until it has run as an exit handler once more, and says whether there is one.
    pub(super) fn expect_call_at_exit(&mut self, address: Address) -> bool {
        self.by_address.get_mut(&address).map(|entry| *entry.calls_at_exit.get_or_insert(0) += 1).is_some()
    }

    pub(super) fn note_call_at_exit(&mut self, address: Address) {
        let count = self.by_address.get_mut(&address).and_then(|entry| entry.calls_at_exit.as_mut());
        count.into_iter().for_each(|count| *count = count.saturating_sub(1));
    }

    /// A number that no callback made so far has reached.
    pub(super) fn serial(&self) -> u64 {
        self.serial
    }

    /// Frees the callback at `address`, if it was made for one call that began at `serial`.
    pub(super) fn release_if_only_used_since(&mut self, address: Address, serial: u64) {
        if self.by_address.get(&address).is_some_and(|entry| entry.only_use >= Some(serial)) {
            self.release(address);
        }
    }

    /// Frees the callback at `address`, or all that call `procedure`, and says whether there were any.
    pub(super) fn release_any(&mut self, address: Option<Address>, procedure: Value) -> bool {
        let all = || {
            self.by_key.iter().filter(|(key, _)| key.0 == procedure).map(|(_, &address)| address).collect()
        };
        let addresses: Vec<Address> =
            address.map_or_else(all, |address| Vec::from_iter(self.get(address).map(|_| address)));
        addresses.iter().for_each(|&address| self.release(address));
        !addresses.is_empty()
    }

    fn release(&mut self, address: Address) {
        if let (Some(entry), Some(trampolines)) = (self.by_address.remove(&address), &mut self.trampolines) {
            self.by_key.remove(&entry.target.callback.key());
            self.pure.remove(&address);
            trampolines.free(address, esh_callback_entry);
        }
    }

    /// Has calls of `callback` go to `code` first, unless it has been freed meanwhile.
    pub(super) fn make_pure(&mut self, callback: &Callback, code: crate::engine::Entry) {
        let entry = self
            .by_address
            .get(&callback.trampoline)
            .filter(|entry| entry.target.callback.key() == callback.key());
        if let (Some(Entry { target, .. }), Some(trampolines)) = (entry, &mut self.trampolines) {
            target.pure_entry.set(code.0);
            self.pure.insert(callback.trampoline);
            trampolines.point(
                callback.trampoline,
                ptr::from_ref(&**target) as usize,
                esh_pure_callback_entry,
            );
        }
    }

    /// Sends the next call of every callback the general way, where it can be refused.
    pub(super) fn make_all_impure(&mut self) {
        let entries = self.pure.drain().filter_map(|address| self.by_address.get(&address));
        entries.for_each(|entry| entry.target.pure_entry.set(restart_of_pure_callback().0));
    }

    /// Marks the callbacks that this collection cannot free. It must come before all other marking.
    pub(crate) fn mark_roots(&mut self, marker: &mut Marker, is_pinned: impl Fn(Value) -> bool) {
        let may_free = marker.depth() == Depth::Full && !self.by_address.is_empty();
        if let Some(trampolines) = self.trampolines.as_ref().filter(|_| may_free) {
            marker.watch(trampolines.range());
        }
        // Watching lowers the depth if some thread will not stop.
        let (is_full, young) = (marker.depth() == Depth::Full, self.young.drain(..));
        if marker.depth() == Depth::Minor {
            return young
                .filter_map(|address| self.by_address.get(&address))
                .for_each(|entry| entry.target.callback.mark(marker));
        }
        for entry in self.by_address.values_mut() {
            let is_awaited = entry.calls_at_exit.map_or(entry.is_permanent, |count| count > 0);
            entry.is_reached = !is_full || is_awaited || is_pinned(entry.target.callback.procedure);
            if entry.is_reached {
                entry.target.callback.mark(marker);
            }
        }
    }

    /// Keeps them all, whatever has been found of their addresses.
    pub(crate) fn mark_all(&mut self, marker: &mut Marker) {
        for entry in self.by_address.values_mut() {
            entry.is_reached = true;
            entry.target.callback.mark(marker);
        }
    }

    /// Finishes marking, through each callback whose address turns up. `finish` marks all else
    /// that the marks so far lead to.
    pub(crate) fn finish_marking(&mut self, marker: &mut Marker, mut finish: impl FnMut(&mut Marker)) {
        loop {
            finish(marker);
            let seen = marker.take_watched();
            if seen.is_empty() {
                break;
            }
            for address in seen {
                if let Some(entry) = self.by_address.get_mut(&address).filter(|entry| !entry.is_reached) {
                    entry.is_reached = true;
                    entry.target.callback.mark(marker);
                }
            }
        }
    }

    /// Frees the callbacks that a finished full marking did not reach.
    pub(crate) fn sweep(&mut self) {
        let dead: Vec<Address> = self
            .by_address
            .iter()
            .filter(|(_, entry)| !entry.is_reached)
            .map(|(&address, _)| address)
            .collect();
        dead.into_iter().for_each(|address| self.release(address));
    }
}

impl Runtime {
    /// Keeps the callback or collected object at `address` for as long as the runtime lives.
    pub(super) fn keep_forever(&self, address: Address) {
        match self.callbacks.lock().by_address.get_mut(&address) {
            Some(entry) => entry.is_permanent = true,
            // The collector follows a payload whatever the type word is.
            None if self.collector.extent(address).is_some() => {
                self.pin(Value::typed(crate::TypeId::MARKER, address))
            }
            None => {}
        }
    }
}

impl Thread {
    /// The address at which C can call `procedure` as a `function`.
    pub(super) fn callback(
        &mut self,
        procedure: Value,
        function: Interned<Function>,
        on_failure: impl Into<Option<OnFailure>>,
    ) -> Result<Address> {
        let plan = function.get().plan()?;
        let (runtime, on_failure) = (self.runtime(), on_failure.into().unwrap_or_default());
        runtime.world.share();
        let mut table = self.runtime().callbacks.lock();
        let table = &mut *table;
        if let Some(entry) = table
            .by_key
            .get(&(procedure, function, on_failure))
            .and_then(|address| table.by_address.get_mut(address))
        {
            entry.only_use = None;
            return Ok(entry.target.callback.trampoline);
        }
        let failure = |error| Error::system(ErrorKind::Limit, "cannot make a callback", &error);
        let trampolines = match &mut table.trampolines {
            Some(trampolines) => trampolines,
            none => none.insert(Trampolines::new().map_err(failure)?),
        };
        let is_plain = on_failure == OnFailure::default() && !takes_rest(&function, procedure);
        let adapter = if is_plain { &plan.adapter } else { &NO_ADAPTER };
        let callback = Callback { procedure, function, on_failure, runtime, trampoline: 0, adapter };
        let mut target = Box::new(Target { callback, pure_entry: Racy::new(restart_of_pure_callback().0) });
        let address =
            trampolines.allocate(ptr::from_ref(&*target) as Address, esh_callback_entry).map_err(failure)?;
        target.callback.trampoline = address;
        table.by_key.insert(callback.key(), address);
        table.by_address.insert(
            address,
            Entry {
                target,
                only_use: Some(table.serial),
                is_permanent: false,
                calls_at_exit: None,
                is_reached: true,
            },
        );
        table.young.push(address);
        table.serial += 1;
        self.note_external(Callbacks::BYTES_EACH);
        Ok(address)
    }
}
