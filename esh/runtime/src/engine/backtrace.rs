//! Walks the stack by its frame pointers, through barriers, saved segments and outer stretches.

use esh_front::{Span, Symbol};

use super::interpreter::Header;
use super::x86_64::{Link, address, esh_return_barrier, esh_return_from_stretch, esh_return_to_interpreter};
use super::{Caller, Stretch};
use crate::Thread;
use crate::code::Site;

/// How many of the user's calls a backtrace lists. It bounds what raising an error costs at any depth.
const MAX_FRAMES: usize = 32;
/// How many frames are looked at to find them, past built-in procedures and repeats.
const MAX_STEPS: usize = 1000;

/// A call in the user's code that was in progress.
#[derive(Clone, Debug)]
pub struct Frame {
    /// The procedure that made the call; none for a top-level form or a nameless `lambda`.
    pub procedure: Option<Symbol>,
    /// The call.
    pub span: Span,
    /// How many times in a row it appears.
    pub repeats: usize,
}

impl Thread {
    /// The calls that led to the Rust or C code that is running, innermost first, and whether that is all.
    pub fn backtrace(&self) -> (Vec<Frame>, bool) {
        let mut sites = Vec::new();
        let mut caller = self.caller;
        for stretch in self.stretches() {
            self.walk(stretch, caller, &mut sites, MAX_STEPS);
            caller = stretch.caller;
        }
        let table = self.runtime().sites.lock();
        let mut frames = sites.chunk_by(|left, right| left == right).filter_map(|run| {
            let (procedure, label) = table.find(run[0])?;
            let span = procedure.spans.get(label as usize)?.clone()?;
            Some(Frame { procedure: procedure.name.clone(), span, repeats: run.len() })
        });
        let listed = frames.by_ref().take(MAX_FRAMES).collect();
        (listed, frames.next().is_none() && sites.len() < MAX_STEPS)
    }

    /// The instruction that called the Rust code that is running.
    pub(crate) fn calling_site(&self) -> Option<Site> {
        let mut sites = Vec::new();
        self.walk(self.stretches().next()?, self.caller, &mut sites, 2);
        sites.into_iter().find(|&site| site != Site::default())
    }

    fn walk(&self, stretch: &Stretch, caller: Caller, sites: &mut Vec<Site>, limit: usize) {
        if caller.frame == 0 || sites.len() >= limit {
            return;
        }
        sites.push(caller.site);
        let native = self.runtime().native.lock();
        let (mut frame, mut segment, mut next_segment) = (caller.frame, None, stretch.link);
        while sites.len() < limit {
            let locate = |segment: Option<&super::continuation::Segment>, place: usize| {
                segment.map_or(place as *mut u8, |segment| segment.locate(place))
            };
            // SAFETY: `frame` is a frame pointer of this stretch, in the running frames or in `segment`.
            let mut link = unsafe { locate(segment, frame).cast::<Link>().read() };
            if link.return_address == address(esh_return_barrier) {
                // SAFETY: a barrier stands for the next segment, which the stretch keeps alive.
                let next = unsafe { &*next_segment };
                (link, segment, next_segment) = (next.link, Some(next), next.parent);
            }
            frame = link.frame;
            if link.return_address == address(esh_return_from_stretch) {
                return;
            } else if link.return_address == address(esh_return_to_interpreter) {
                // SAFETY: an interpreted frame has its header just below its frame pointer.
                sites.push(
                    unsafe { locate(segment, frame - size_of::<Header>()).cast::<Header>().read() }.site,
                );
            } else {
                sites.extend(native.site_before(link.return_address));
            }
        }
    }
}
