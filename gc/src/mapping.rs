//! Memory from the system. Every mapping of this crate is made here.
//!
//! Each begins with a header by which a scan of the address space can tell it from C's memory. Each is trimmed
//! to what it needs, so alignment costs no address space in a process that has a limit on that.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::{mem, ptr};

use crate::kernel::SYSTEM_PAGE_BYTES;

/// The header is the mapping's seal, and then its length. To another copy of this crate, it is C's memory.
fn seal_for(start: usize) -> usize {
    static BITS: usize = 0x9e37_79b9_7f4a_7c15;
    start ^ BITS ^ &raw const BITS as usize
}

/// The header has a cache line to itself, which leaves what follows aligned for anything.
const HEADER_BYTES: usize = 64;

/// Zeroed memory from `start` on, which is unmapped when this is dropped.
pub(crate) struct Mapping {
    pub start: usize,
    whole: Range<usize>,
}

/// The length of the mapping of this crate's that begins at `page`, if one does.
///
/// # Safety
///
/// The address is that of a readable system page.
pub(crate) unsafe fn own_bytes_at(page: usize) -> Option<usize> {
    // SAFETY: The caller promises that the page is readable.
    let [seal, length] = unsafe { (page as *const [usize; 2]).read_volatile() };
    (seal == seal_for(page)).then_some(length)
}

impl Mapping {
    /// Maps `bytes` at a multiple of 64.
    pub fn new(bytes: usize) -> Option<Self> {
        let length = Self::length_for(bytes)?;
        let memory = map(length)?;
        Some(Self { start: memory + HEADER_BYTES, whole: memory..memory + length })
            .inspect(Self::write_header)
    }

    /// Maps `bytes` at a multiple of `alignment`, and at least `bytes_below` below them. The first two are
    /// whole system pages.
    pub fn aligned(bytes: usize, alignment: usize, bytes_below: usize) -> Option<Self> {
        let bytes_below = Self::length_for(bytes_below)?;
        let length = bytes.checked_add(alignment)?.checked_add(bytes_below)?;
        let memory = map(length)?;
        let start = (memory + bytes_below).next_multiple_of(alignment);
        let whole = start - bytes_below..start + bytes;
        // SAFETY: These are the unused ends of what was just mapped.
        unsafe {
            unmap(memory..whole.start);
            unmap(whole.end..memory + length);
        }
        Some(Self { start, whole }).inspect(Self::write_header)
    }

    /// How much is mapped from `start` on.
    pub fn bytes(&self) -> usize {
        self.whole.end - self.start
    }

    fn length_for(bytes: usize) -> Option<usize> {
        bytes.checked_add(HEADER_BYTES)?.checked_next_multiple_of(SYSTEM_PAGE_BYTES)
    }

    fn write_header(&self) {
        let header = [seal_for(self.whole.start), self.whole.len()];
        // SAFETY: The mapping begins with room for this.
        unsafe { (self.whole.start as *mut [usize; 2]).write_volatile(header) };
    }

    /// Changes the size of what [`Self::new`] made, which may move it with its content.
    ///
    /// # Safety
    ///
    /// After success, the memory is reached only through the new `start`.
    pub unsafe fn resize(&mut self, bytes: usize) -> Option<()> {
        let (old, length) = (self.whole.start as *mut c_void, Self::length_for(bytes)?);
        // SAFETY: The range is this mapping, and the caller lets it move.
        let memory = checked(unsafe { libc::mremap(old, self.whole.len(), length, libc::MREMAP_MAYMOVE) })?;
        (self.start, self.whole) = (memory + HEADER_BYTES, memory..memory + length);
        self.write_header();
        Some(())
    }

    /// Moves the content to a larger mapping, without copying it, and becomes that mapping.
    ///
    /// # Safety
    ///
    /// Both have as many bytes below their `start`. After success, the memory is reached only through the new one.
    pub unsafe fn move_into(&mut self, destination: Self) -> Option<()> {
        // A failure may have unmapped it already, and another thread may then have got its addresses.
        let destination = mem::ManuallyDrop::new(destination);
        let (old, new) = (self.whole.clone(), destination.whole.clone());
        let flags = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
        // SAFETY: The ranges are these two mappings, and the caller lets the content move.
        checked(unsafe { libc::mremap(old.start as *mut c_void, old.len(), new.len(), flags, new.start) })?;
        (self.start, self.whole) = (destination.start, new);
        self.write_header();
        Some(())
    }

    /// Keeps the first `bytes`. What lies `gap_bytes` or more beyond them becomes another mapping, with only
    /// its header below its start, and the rest is unmapped.
    ///
    /// # Safety
    ///
    /// Both sizes are whole system pages, the gap is not empty, and nothing beyond `bytes` is in use.
    pub unsafe fn split_off(&mut self, bytes: usize, gap_bytes: usize) -> Option<Self> {
        let rest = self.start + bytes..self.whole.end;
        self.whole.end = rest.start;
        self.write_header();
        let start = rest.start + gap_bytes;
        let other = (start < rest.end).then(|| Self { start, whole: start - SYSTEM_PAGE_BYTES..rest.end });
        // SAFETY: The range is in neither mapping, and the caller does not use it.
        unsafe { unmap(rest.start..other.as_ref().map_or(rest.end, |other| other.whole.start)) };
        other.inspect(Self::write_header)
    }

    /// Gives the memory at `addresses` back to the system, after which it reads as zeros. This fails if the
    /// process has locked its memory.
    ///
    /// # Safety
    ///
    /// The range consists of whole system pages that are not in use.
    pub unsafe fn discard(&self, addresses: Range<usize>) -> Option<()> {
        // SAFETY: The caller promises that nothing depends on the content.
        unsafe { self.advise(addresses, libc::MADV_DONTNEED) }
    }

    /// A kernel without huge pages refuses, which costs only speed.
    pub fn prefer_huge_pages(&self, addresses: Range<usize>) {
        // SAFETY: This advice changes no content.
        unsafe { self.advise(addresses, libc::MADV_HUGEPAGE) };
    }

    /// Keeps the kernel from making huge pages, even where it does so unasked.
    pub fn refuse_huge_pages(&self, addresses: Range<usize>) {
        // SAFETY: This advice changes no content.
        unsafe { self.advise(addresses, libc::MADV_NOHUGEPAGE) };
    }

    /// Advice for a part would divide the mapping in the kernel's eyes, and it could no longer be moved.
    pub fn prefer_huge_pages_throughout(&self) {
        self.prefer_huge_pages(self.whole.clone());
    }

    /// # Safety
    ///
    /// The advice harms nothing that is in use.
    unsafe fn advise(&self, addresses: Range<usize>, advice: c_int) -> Option<()> {
        debug_assert!(self.whole.start <= addresses.start && addresses.end <= self.whole.end);
        // SAFETY: The range is in this mapping, and the caller vouches for the advice.
        (unsafe { libc::madvise(addresses.start as *mut c_void, addresses.len(), advice) } == 0).then_some(())
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: The holder of a mapping drops it only when nothing in it is in use.
        unsafe { unmap(self.whole.clone()) };
    }
}

fn map(length: usize) -> Option<usize> {
    let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: A mapping at an address of the system's choosing disturbs nothing.
    checked(unsafe { libc::mmap(ptr::null_mut(), length, access, flags, -1, 0) })
}

fn checked(memory: *mut c_void) -> Option<usize> {
    (memory != libc::MAP_FAILED).then_some(memory as usize)
}

/// # Safety
///
/// The range is the caller's, and is not used again.
unsafe fn unmap(addresses: Range<usize>) {
    if !addresses.is_empty() {
        // SAFETY: The caller gives up the range.
        unsafe { libc::munmap(addresses.start as *mut c_void, addresses.len()) };
    }
}
