//! Gives the imports of one scope, and the macros that are compiled for them, one copy of each file's state.
//!
//! Each of them compiles the files above it again, and leaves their symbols to the loader, under a version for each
//! file. Before the code is loaded, that version is rewritten to name one copy: that of the import which has the
//! file already, or else a fresh one. So two scopes or two interpreters never meet. C++ has the
//! number in the names of its variables instead.

use std::borrow::Cow;
use std::sync::atomic::{AtomicU64, Ordering};

use esh_glue::{Reload, Share, Tenure, Wrapper, words};
use memchr::memmem;

use super::Module;

/// The copy of each file that a module's code uses.
pub(super) struct Copies(Vec<(Share, u64)>);

impl Copies {
    fn number(&self, key: u64) -> Option<u64> {
        self.0.iter().find(|(share, _)| share.key == key).map(|&(_, copy)| copy)
    }

    /// The shared library `image`, with the numbers of these copies.
    pub fn stamp<'a>(&self, image: &'a [u8], is_cxx: bool) -> Cow<'a, [u8]> {
        let spell = if is_cxx { Share::tag } else { Share::version };
        let mut stamped = Cow::Borrowed(image);
        for (share, copy) in &self.0 {
            let version = spell(*share, *copy);
            for start in memmem::find_iter(image, &spell(*share, 0)) {
                stamped.to_mut()[start..start + version.len()].copy_from_slice(version.as_bytes());
            }
        }
        stamped
    }
}

impl Module {
    pub(super) fn copies(&self) -> Result<&Copies, String> {
        self.copies.get_or_try_init(|| self.choose_copies())
    }

    /// Loads the code that this module borrows from, and numbers the other copies.
    fn choose_copies(&self) -> Result<Copies, String> {
        let choose = |share: Share| {
            let lent = self.lender(share).or_else(|| self.keeper(share)).map(Module::lend).transpose()?;
            Ok((share, lent.and_then(|copies| copies.number(share.key)).unwrap_or_else(fresh_copy)))
        };
        let shares = self.glue().shares().map_err(|error| error.to_string())?;
        shares.into_iter().map(choose).collect::<Result<_, _>>().map(Copies)
    }

    /// Whether `wrapper`, which was compiled from the sources of `original`, uses state that they did not have then.
    pub(in crate::c) fn departs_from(&self, original: &Module, wrapper: &Wrapper) -> bool {
        let mut keys = wrapper.needs.iter().filter_map(|need| Share::needed(need));
        original.glue().code().is_ok_and(|code| !code.library.is_empty())
            && keys.any(|key| self.earlier.iter().all(|module| module.tenure(key).is_none()))
    }

    /// Fails if this module's code has a second copy of the share with this key.
    pub(super) fn check_borrowed(&self, key: u64) -> Result<(), String> {
        let mut tenures = self.earlier.iter().rev().filter_map(|module| module.tenure(key));
        let owners = tenures.find(|&tenure| tenure != Tenure::Borrowed);
        if self.tenure(key).is_none() || owners == Some(Tenure::Withheld) {
            return Err(
                "it uses a static variable of an earlier text or header, which cannot be shared because \
                        some C here compiles only as it is written; drop static from that variable"
                    .to_owned(),
            );
        }
        Ok(())
    }

    fn lender(&self, share: Share) -> Option<&'static Module> {
        let has = |module: &&Module| module.tenure(share.key).is_some();
        self.earlier.iter().rev().copied().filter(|_| share.tenure == Tenure::Borrowed).find(has)
    }

    fn tenure(&self, key: u64) -> Option<Tenure> {
        self.glue().shares().into_iter().flatten().find(|own| own.key == key).map(|own| own.tenure)
    }

    /// A class that is imported again is the same class, with the methods that it had. So the variables that those
    /// may use must stay the same too, unless its code has some to itself.
    fn keeper(&self, share: Share) -> Option<&'static Module> {
        let is_shared = || self.glue().statics().is_ok_and(|own| !matches!(own.reload, Reload::Impossible));
        let modules = (self.is_cxx() && is_shared()).then(|| self.runtime.cxx_modules())?;
        modules
            .take_while(|&module| !std::ptr::eq(module, self))
            .find(|module| module.ties().iter().any(|tie| tie.key == share.key))
    }

    /// Whether the methods of the class with this `spelling` use the same variables here as in `other`. If they do not,
    /// the two must be different classes. One of the two may have more sources, and so know of more variables.
    pub(in crate::c) fn has_state_of(&self, other: &Module, spelling: &str) -> bool {
        let copy = |module: &Module, key: u64| module.copies().ok()?.number(key);
        let is_within = |one: &Module, another: &Module| {
            let mut ties = one.ties().iter().filter(|tie| words(spelling).any(|word| word == tie.class));
            ties.all(|tie| copy(one, tie.key) == copy(another, tie.key))
        };
        is_within(self, other) || is_within(other, self)
    }

    /// Whether `other` is or follows another import of the same source instead of this one, and so has other variables.
    pub(super) fn is_apart_from(&self, other: &Module) -> bool {
        let mut lineage = other.earlier.iter().copied().chain([other]);
        let source = |module: &Module| module.glue().recipe().unwrap_or_default().sources.pop();
        self.glue().shares().is_ok_and(|shares| !shares.is_empty())
            && !lineage.clone().any(|module| std::ptr::eq(module, self))
            && lineage.any(|module| module.request.is_some() && source(module) == source(self))
    }
}

/// A number that no copy has. A process may hold esh twice, so it starts from the address of the counter.
fn fresh_copy() -> u64 {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    ((&raw const COUNT).addr() as u64).rotate_left(16) + COUNT.fetch_add(1, Ordering::Relaxed)
}
