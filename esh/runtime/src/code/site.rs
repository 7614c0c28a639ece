//! Sites: 32-bit names for the instructions of all loaded code, small enough to travel with every call.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use esh_front::bytecode::{Label, Procedure};

/// One instruction of one template. The default is no place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Site(pub u32);

/// The sites of one procedure, as it is loaded or as native code has it inlined somewhere.
struct Run {
    length: u32,
    procedure: Weak<Procedure>,
    inlining: Option<Inlining>,
}

#[derive(Clone, Copy)]
pub(super) struct Inlining {
    /// The first site of the procedure itself.
    pub original: Site,
    /// The call that its result goes to, unless that is not in the same native frame.
    pub caller: Option<Site>,
}

/// The ranges of sites that are in use, by their first.
#[derive(Default)]
pub struct Sites(BTreeMap<Site, Run>);

impl Sites {
    /// Gives each instruction of `procedure` a site, and returns the first.
    pub(super) fn add(&mut self, procedure: &Arc<Procedure>, inlining: Option<Inlining>) -> Option<Site> {
        let length = procedure.code.len() as u32;
        let end_of = |(first, run): (&Site, &Run)| first.0 + run.length;
        let fits = |&first: &u32| {
            first.checked_add(length).is_some_and(|end| self.0.range(Site(first)..Site(end)).next().is_none())
        };
        // After the last range, until the numbers run out; then in the first gap that dead code left.
        let candidates =
            self.0.last_key_value().map(end_of).into_iter().chain([1]).chain(self.0.iter().map(end_of));
        let first = Site({ candidates }.find(fits)?);
        self.0.insert(first, Run { length, procedure: Arc::downgrade(procedure), inlining });
        Some(first)
    }

    /// The procedure and instruction of a site.
    pub(crate) fn find(&self, site: Site) -> Option<(Arc<Procedure>, Label)> {
        let (first, Run { length, procedure, .. }) = self.0.range(..=site).next_back()?;
        let label = site.0 - first.0;
        procedure.upgrade().filter(|_| label < *length).map(|procedure| (procedure, label))
    }

    /// The sites that an interpreter's frames would be at in place of `site`, the innermost first.
    pub(crate) fn with_callers(&self, site: Site) -> impl Iterator<Item = Site> {
        let mut next = Some(site);
        std::iter::from_fn(move || {
            let site = next.take()?;
            let Some((first, Run { inlining: Some(inlining), .. })) = self.0.range(..=site).next_back()
            else {
                return Some(site);
            };
            next = inlining.caller;
            Some(Site(inlining.original.0 + (site.0 - first.0)))
        })
    }

    /// Frees the sites of code that has been collected.
    pub(crate) fn sweep(&mut self) {
        self.0.retain(|_, run| run.procedure.strong_count() > 0);
    }
}
