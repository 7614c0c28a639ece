//! Handles: Scheme objects as `void *`. A handle is the address of a collected box, so it lives as long as
//! anything else that C was given.

use esh_gc::Marker;
use esh_macros::primitive;
use rustc_hash::FxHashMap;

use super::{Address, Kind};
use crate::object::VariableBox;
use crate::{Error, Result, Runtime, Thread, TypeId, Value};

/// The live handles of a runtime, by the object that each stands for. The table keeps none alive.
#[derive(Default)]
pub(crate) struct Handles {
    by_object: FxHashMap<Value, Address>,
    by_address: FxHashMap<Address, VariableBox>,
}

impl Handles {
    pub(crate) fn values(&self) -> impl Iterator<Item = Value> {
        self.by_object.keys().copied()
    }

    /// Forgets the handles that a finished marking did not reach. Only a full one can miss any.
    pub(crate) fn sweep(&mut self, marker: &Marker) {
        self.by_object.retain(|_, address| marker.is_marked(*address));
        self.by_address.retain(|address, _| marker.is_marked(*address));
    }
}

impl Runtime {
    /// Forgets the handle at `address`, and says whether there was one.
    pub(super) fn release_handle(&self, address: Address) -> bool {
        let mut handles = self.handles.lock();
        let Some(cell) = handles.by_address.remove(&address) else { return false };
        handles.by_object.remove(&cell.content());
        cell.set_content(Value::FALSE);
        self.unpin(cell.value());
        true
    }
}

/// A `void *` that stands for `object`. The same object gives the same pointer.
#[primitive("c-handle")]
fn c_handle(thread: &mut Thread, object: Value) -> Result<Value> {
    let runtime = thread.runtime();
    let mut handles = runtime.handles.lock();
    let address = match handles.by_object.get(&object) {
        Some(&address) => address,
        None => {
            let cell = thread.object(TypeId::BOX, [object]);
            if !runtime.scans_c_memory {
                runtime.pin(cell);
            }
            handles.by_object.insert(object, cell.payload());
            handles.by_address.insert(cell.payload(), cell.expect()?);
            thread.hand_over(cell.payload())
        }
    };
    thread.foreign_pointer(address, runtime.c_types.plain(Kind::Void))
}

/// The object that a handle stands for.
#[primitive("c-handle-ref")]
fn c_handle_ref(thread: &Thread, pointer: Value) -> Result<Value> {
    let handles = thread.runtime().handles.lock();
    let cell = thread.unpack(pointer).and_then(|pointer| handles.by_address.get(&pointer.address));
    cell.map(|cell| cell.content()).ok_or_else(|| Error::wrong_type("a pointer that c-handle gave", pointer))
}
