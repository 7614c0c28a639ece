//! glibc keeps every `FILE` in a list, and those of `popen` in a second one. So each is always pointed to, whether or not
//! any code will use it.

use std::ops::Range;
use std::{iter, mem};

use super::segments;
use crate::heap::WORD_BYTES;

const STREAM_BYTES: usize = 216;
/// Where a stream has `_chain`.
const CHAIN_OFFSET: usize = 104;
/// With that, `_prevchain`, which came with glibc 2.40, and the `next` of `struct _IO_proc_file`.
const LINK_OFFSETS: [usize; 3] = [CHAIN_OFFSET, 184, 232];

unsafe extern "C" {
    static mut _IO_list_all: usize;
    static mut stdin: usize;
    static mut stdout: usize;
    static mut stderr: usize;
}

/// The words by which glibc lists some streams. They are zero until this is dropped.
pub struct Unlisting(Vec<(*mut usize, usize)>);

impl Unlisting {
    /// Unlists the streams that are `chosen`, except the standard ones.
    ///
    /// # Safety
    ///
    /// The other threads are stopped, and this one uses no stream, until the result has been dropped.
    pub(crate) unsafe fn new(is_chosen: impl Fn(usize) -> bool) -> Self {
        // SAFETY: A stream is linked once it is filled in and unlinked before it is freed, and each kind has more after it
        // than the last offset needs. The segment is libc's data, and a word that points to a stream is not read-only.
        unsafe {
            let follow = |link: *const usize| Some(link.read_volatile()).filter(|&stream| stream != 0);
            let next = |stream: &usize| follow((stream + CHAIN_OFFSET) as *const usize);
            let all = Vec::from_iter(iter::successors(follow(&raw const _IO_list_all), next));
            let is_wanted = |stream: &usize| ![stdin, stdout, stderr].contains(stream) && is_chosen(*stream);
            let mut chosen = Vec::from_iter(all.iter().copied().filter(is_wanted));
            chosen.sort_unstable();
            let mut data: Range<usize> = 0..0;
            segments::for_each(|segment| {
                if !chosen.is_empty() && segment.contains(&(&raw const _IO_list_all).addr()) {
                    data = segment.start.next_multiple_of(WORD_BYTES)..segment.end / WORD_BYTES * WORD_BYTES;
                }
            });
            let is_link = |word: usize| {
                chosen[..chosen.partition_point(|&stream| stream <= word)]
                    .last()
                    .is_some_and(|stream| word < stream + STREAM_BYTES)
            };
            let fields = all.iter().flat_map(|stream| LINK_OFFSETS.map(|offset| stream + offset));
            let places = data.step_by(WORD_BYTES).chain(fields).map(|address| address as *mut usize);
            Self(
                places
                    .filter(|&place| is_link(*place))
                    .map(|place| (place, mem::take(&mut *place)))
                    .collect(),
            )
        }
    }
}

impl Drop for Unlisting {
    fn drop(&mut self) {
        // SAFETY: The threads are still stopped, so each word is where it was.
        self.0.iter().for_each(|&(place, link)| unsafe { *place = link });
    }
}
