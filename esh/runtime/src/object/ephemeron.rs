//! Ephemerons: a key that is not kept alive, and a datum that is kept only for as long as the key lives.
//!
//! The collector takes an ephemeron for an object without references. After marking, those with a live key
//! have their data marked until no more turn up, and the others are broken.

use esh_gc::{Depth, Format, Marker};
use rustc_hash::FxHashMap;

use super::{slots, view};
use crate::{Result, Thread, TypeId, Value};

view!(
    /// An ephemeron. Once it is broken, all its slots hold `#f`.
    Ephemeron, EPHEMERON, "an ephemeron"
);
slots!(Ephemeron {
    0 KEY: key, set_key;
    1 DATUM: datum, set_datum;
    // The address of the key's object as a fixnum, or #t if the key is no collected object.
    2 WATCHED: watched, set_watched;
});

impl Ephemeron {
    /// Whether its key has been collected.
    pub fn is_broken(self) -> bool {
        !self.watched().is_true()
    }

    fn is_live_with_its_key(self, marker: &Marker) -> bool {
        marker.is_marked(self.0.payload())
            && self.watched().to().is_none_or(|key: usize| marker.is_marked(key))
    }
}

/// The unbroken ephemerons of a runtime.
#[derive(Default)]
pub(crate) struct Ephemerons {
    /// Those whose data the collection in progress has not marked; between collections, the young.
    waiting: Vec<Ephemeron>,
    /// The others. Their keys and data are old and never change, so a minor collection passes them by.
    settled: Vec<Ephemeron>,
    /// The setters that programs have given to procedures, each as the datum of its procedure.
    pub setters: FxHashMap<Value, Ephemeron>,
}

impl Ephemerons {
    /// Starts a collection.
    pub fn mark_roots(&mut self, marker: &mut Marker) {
        if marker.depth() != Depth::Minor {
            self.settled.append(&mut self.waiting);
            std::mem::swap(&mut self.settled, &mut self.waiting);
        }
        self.setters.values().for_each(|ephemeron| marker.mark_word(ephemeron.0.bits() as usize));
    }

    /// Finishes marking, through the data of ephemerons. Each round goes the other way, so a chain that was
    /// made from either end takes few.
    pub fn finish_marking(&mut self, marker: &mut Marker) {
        marker.finish();
        loop {
            let count = self.settled.len();
            self.settled.extend(self.waiting.extract_if(.., |ephemeron| {
                let is_settled = ephemeron.is_live_with_its_key(marker);
                if is_settled {
                    marker.mark_word(ephemeron.datum().bits() as usize);
                    marker.finish();
                }
                is_settled
            }));
            if self.settled.len() == count {
                return;
            }
            self.waiting.reverse();
        }
    }

    /// Breaks those that a finished marking left waiting.
    pub fn sweep(&mut self) {
        for ephemeron in self.waiting.drain(..) {
            ephemeron.set_key(Value::FALSE);
            ephemeron.set_datum(Value::FALSE);
            ephemeron.set_watched(Value::FALSE);
        }
        self.setters.retain(|_, ephemeron| !ephemeron.is_broken());
    }
}

impl Thread {
    /// A fresh ephemeron.
    pub(crate) fn ephemeron(&mut self, key: Value, datum: Value) -> Result<Ephemeron> {
        let runtime = self.runtime();
        let is_collected = key.bits() & Value::TAG_MASK == Value::TYPED_TAG
            && runtime.collector.extent(key.payload()).is_some();
        let watched = if is_collected { Value::fixnum(key.payload() as i64) } else { Value::TRUE };
        let ephemeron =
            Ephemeron(self.allocate_typed(TypeId::EPHEMERON, Format::PointerFree, &[key, datum, watched])?);
        runtime.ephemerons.lock().waiting.push(ephemeron);
        Ok(ephemeron)
    }
}
