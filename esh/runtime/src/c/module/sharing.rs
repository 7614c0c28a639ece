//! Gives the imports of one scope, and the macros that are compiled for them, one copy of each file's state.
//!
//! Each of them compiles the files above it again, and leaves their symbols to the loader, under a version for each
//! file. Before the code is loaded, that version is rewritten to name one copy: that of the import which has the
//! file already, or else a fresh one. So two scopes or two interpreters never meet.

use std::borrow::Cow;
use std::sync::atomic::{AtomicU64, Ordering};

use esh_glue::Share;

use super::Module;

/// The copy of each file that a module's code uses.
pub(super) struct Copies(Vec<(Share, u64)>);

impl Copies {
    /// The shared library `image`, with the versions of these copies.
    pub fn stamp<'a>(&self, image: &'a [u8]) -> Cow<'a, [u8]> {
        let mut image = Cow::Borrowed(image);
        for (share, copy) in &self.0 {
            let (blank, stamped) = (share.version(0), share.version(*copy));
            let mut end = 0;
            while let Some(gap) = image[end..].windows(blank.len()).position(|own| own == blank.as_bytes()) {
                end += gap + blank.len();
                image.to_mut()[end - blank.len()..end].copy_from_slice(stamped.as_bytes());
            }
        }
        image
    }
}

impl Module {
    /// Loads the code that this module borrows from, and numbers the other copies.
    pub(super) fn choose_copies(&self) -> Result<Copies, String> {
        let choose = |share: Share| {
            let lent = self.lender(share).map(Module::lend).transpose()?;
            let lent = lent.and_then(|copies| copies.0.iter().find(|(own, _)| own.key == share.key));
            Ok((share, lent.map_or_else(fresh_copy, |&(_, copy)| copy)))
        };
        let shares = self.glue().shares().map_err(|error| error.to_string())?;
        shares.into_iter().map(choose).collect::<Result<_, _>>().map(Copies)
    }

    /// Whether this module, which was compiled from the sources of `original`, found other state in them.
    pub(in crate::c) fn departs_from(&self, original: &Module) -> bool {
        original.glue().code().is_ok_and(|code| !code.library.is_empty())
            && self.glue().shares().into_iter().flatten().any(|share| self.lender(share).is_none())
    }

    fn lender(&self, share: Share) -> Option<&'static Module> {
        let has =
            |module: &&Module| module.glue().shares().into_iter().flatten().any(|own| own.key == share.key);
        self.earlier.iter().rev().copied().filter(|_| share.is_borrowed).find(has)
    }
}

/// A number that no copy has. A process may hold esh twice, so it starts from the address of the counter.
fn fresh_copy() -> u64 {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    ((&raw const COUNT).addr() as u64).rotate_left(16) + COUNT.fetch_add(1, Ordering::Relaxed)
}
