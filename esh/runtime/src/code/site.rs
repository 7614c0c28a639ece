//! Sites: 32-bit names for the instructions of all loaded code, small enough to travel with every call.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use esh_front::bytecode::{Label, Procedure};

/// One instruction of one template. The default is no place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Site(pub u32);

/// The ranges of sites that are in use, by their first.
#[derive(Default)]
pub struct Sites(BTreeMap<Site, (u32, Weak<Procedure>)>);

impl Sites {
    /// Gives each instruction of `procedure` a site, and returns the first.
    pub(super) fn add(&mut self, procedure: &Arc<Procedure>) -> Option<Site> {
        let length = procedure.code.len() as u32;
        let end_of = |(first, (length, _)): (&Site, &(u32, _))| first.0 + length;
        let fits = |&first: &u32| {
            first.checked_add(length).is_some_and(|end| self.0.range(Site(first)..Site(end)).next().is_none())
        };
        // After the last range, until the numbers run out; then in the first gap that dead code left.
        let candidates =
            self.0.last_key_value().map(end_of).into_iter().chain([1]).chain(self.0.iter().map(end_of));
        let first = Site({ candidates }.find(fits)?);
        self.0.insert(first, (length, Arc::downgrade(procedure)));
        Some(first)
    }

    /// The procedure and instruction of a site.
    pub(crate) fn find(&self, site: Site) -> Option<(Arc<Procedure>, Label)> {
        let (first, (length, procedure)) = self.0.range(..=site).next_back()?;
        let label = site.0 - first.0;
        procedure.upgrade().filter(|_| label < *length).map(|procedure| (procedure, label))
    }

    /// Frees the sites of code that has been collected.
    pub(crate) fn sweep(&mut self) {
        self.0.retain(|_, (_, procedure)| procedure.strong_count() > 0);
    }
}
