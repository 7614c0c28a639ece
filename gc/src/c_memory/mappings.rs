//! All the memory that the program has mapped, for a collection that frees `malloc` blocks or has set some aside.
//!
//! A pointer to such a block can be anywhere: in an interpreter's arenas, in the loader's own pages, in the
//! cached stack of a thread that has ended. So every private page that has ever been written is a root, but
//! for the collector's own. A page that is still as its file has it, or was never touched, holds no pointer.

use std::ops::Range;

use super::readable::is_readable;
use crate::kernel::{self, File, SYSTEM_PAGE_BYTES};
use crate::mapped_vec::MappedVec;
use crate::mapping;

/// What the pages are read for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Leaks,
    /// This leaves out machine code, where a pointer is aligned only by chance, and the initial stack. What is in use of that
    /// is read as any thread's frames are, and the rest has only stale words.
    Parts,
}

/// The readable ranges outside `stacks`, or `None` if they cannot be listed. The threads are stopped.
pub(super) fn written_ranges(stacks: &[Range<usize>], purpose: Purpose) -> Option<MappedVec<Range<usize>>> {
    let mut ranges = MappedVec::new();
    ranges.push(0..0)?;
    loop {
        // The list is a mapping too. If it moves, what the kernel has said is out of date.
        let place = ranges.as_ptr();
        list(stacks, purpose, &mut ranges)?;
        if ranges.as_ptr() == place {
            return Some(ranges);
        }
        ranges.retain(|range| range.is_empty());
    }
}

fn list(stacks: &[Range<usize>], purpose: Purpose, ranges: &mut MappedVec<Range<usize>>) -> Option<()> {
    let mut pages = PageMap::open();
    let (mut skipped_end, mut next_stack, mut is_complete) = (0, 0..0, true);
    // The files of the process as a whole are empty once its main thread has ended.
    File::open(format_args!("/proc/thread-self/maps"))?.for_each_line(|line| {
        let Some(area) = Area::parse(line) else { return is_complete = false };
        let is_wanted = area.may_hold_pointers && (purpose == Purpose::Leaks || !area.is_code_or_stack);
        let mut page = if is_wanted { area.addresses.start } else { area.addresses.end };
        loop {
            page = page.max(skipped_end);
            if page >= area.addresses.end {
                break;
            }
            if page >= next_stack.end {
                let later = stacks.iter().filter(|stack| stack.end > page).min_by_key(|stack| stack.start);
                next_stack = later.cloned().unwrap_or(usize::MAX..usize::MAX);
            }
            if next_stack.contains(&page) {
                skipped_end = next_stack.end & !(SYSTEM_PAGE_BYTES - 1);
            } else if pages.may_be_written(page, &area) && is_readable(page) {
                // SAFETY: The page is readable.
                match unsafe { mapping::own_bytes_at(page) } {
                    Some(bytes) => skipped_end = (page + bytes) & !(SYSTEM_PAGE_BYTES - 1),
                    None => is_complete &= add_page(ranges, page).is_some(),
                }
            }
            page += SYSTEM_PAGE_BYTES;
        }
    })?;
    is_complete.then_some(())
}

fn add_page(ranges: &mut MappedVec<Range<usize>>, page: usize) -> Option<()> {
    match ranges.last_mut().filter(|last| last.end == page) {
        Some(last) => last.end += SYSTEM_PAGE_BYTES,
        None => ranges.push(page..page + SYSTEM_PAGE_BYTES)?,
    }
    Some(())
}

/// A line of `maps`.
struct Area {
    addresses: Range<usize>,
    may_hold_pointers: bool,
    is_shared: bool,
    is_code_or_stack: bool,
}

impl Area {
    fn parse(line: &[u8]) -> Option<Self> {
        let mut fields = kernel::fields(line);
        let mut bounds = fields.next()?.split(|&byte| byte == b'-').map(|bound| kernel::parse(bound, 16));
        let (addresses, access) = (bounds.next()??..bounds.next()??, fields.next()?);
        let name = fields.nth(3).unwrap_or_default();
        let (is_shared, is_kernels) = (access.ends_with(b"s"), name.starts_with(b"[v"));
        // Other shared memory is a file or a device, which reading could disturb.
        let is_memory = !is_shared || name == b"/dev/zero" || name.starts_with(b"/memfd:");
        Some(Self {
            addresses,
            may_hold_pointers: access.starts_with(b"r") && is_memory && !is_kernels,
            is_shared,
            is_code_or_stack: access.starts_with(b"r-x") || name == b"[stack]",
        })
    }
}

/// The kernel's word on each page, read a window at a time. A process that has changed its user is denied it.
struct PageMap {
    file: Option<File>,
    entries: [[u8; 8]; 256],
    /// The numbers of the pages that `entries` describes.
    window: Range<usize>,
}

impl PageMap {
    fn open() -> Self {
        Self {
            file: File::open(format_args!("/proc/thread-self/pagemap")),
            entries: [[0; 8]; _],
            window: 0..0,
        }
    }

    fn may_be_written(&mut self, page: usize, area: &Area) -> bool {
        const PRESENT: u64 = 1 << 63;
        const SWAPPED: u64 = 1 << 62;
        const OF_FILE: u64 = 1 << 61;

        // A shared page has content even while this process's page table lacks it.
        area.is_shared
            || self
                .entry(page / SYSTEM_PAGE_BYTES)
                .is_none_or(|entry| entry & (PRESENT | SWAPPED) != 0 && entry & OF_FILE == 0)
    }

    fn entry(&mut self, number: usize) -> Option<u64> {
        if !self.window.contains(&number) {
            let bytes = self.file.as_ref()?.read_at(number * 8, self.entries.as_flattened_mut())?;
            self.window = number..number + bytes / 8;
        }
        self.window.contains(&number).then(|| u64::from_ne_bytes(self.entries[number - self.window.start]))
    }
}
