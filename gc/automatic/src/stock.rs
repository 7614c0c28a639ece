//! Each thread's stock of ready objects, which lets most small allocations go without the lock.
//!
//! The stock is a `malloc` block, so it keeps its objects alive as any other would. A thread may therefore be
//! stopped anywhere in here, and what it leaves behind when it ends is simply garbage.

use std::alloc::Layout;
use std::cell::Cell;
use std::ptr::NonNull;

use esh_gc::{Format, manual};

use crate::heap::Heap;

/// Sizes are stocked in steps of the alignment that all objects have.
const STEP_BYTES: usize = 16;
const STEP_COUNT: usize = 16;

/// More take the lock less often, and strand more memory in each thread.
const OBJECTS_PER_SHELF: usize = 63;

/// Objects of one format and size, from `next` to the end or the first gap.
struct Shelf {
    next: Cell<usize>,
    objects: [Cell<Option<NonNull<u8>>>; OBJECTS_PER_SHELF],
}

/// For objects without pointers and with them. All zeros is an empty stock.
type Shelves = [[Shelf; STEP_COUNT]; 2];

struct Stock(Option<NonNull<Shelves>>);

thread_local! {
    static STOCK: Stock = Stock(manual::SCANNED.allocate_zeroed(Layout::new::<Shelves>()).map(NonNull::cast));
}

impl Drop for Stock {
    fn drop(&mut self) {
        // SAFETY: The block is this thread's, which is ending.
        self.0.into_iter().for_each(|shelves| unsafe { manual::SCANNED.free(shelves.cast()) });
    }
}

/// Gives `None` if such objects are not stocked, or memory has run out.
#[inline]
pub(crate) fn take(format: Format, layout: Layout) -> Option<NonNull<u8>> {
    let step = layout.size() / STEP_BYTES;
    if step >= STEP_COUNT || layout.align() > STEP_BYTES || format == Format::Tagged {
        return None;
    }
    // SAFETY: The block lives until the thread-local is dropped, which is not during this call.
    let shelves = unsafe { STOCK.try_with(|stock| stock.0).ok()??.as_ref() };
    let shelf = &shelves[usize::from(format == Format::Conservative)][step];
    shelf.take().or_else(|| shelf.refill_and_take(format, step))
}

impl Shelf {
    #[inline]
    fn take(&self) -> Option<NonNull<u8>> {
        let object = self.objects.get(self.next.get())?.take()?;
        self.next.update(|next| next + 1);
        Some(object)
    }

    #[cold]
    fn refill_and_take(&self, format: Format, step: usize) -> Option<NonNull<u8>> {
        // The collector adds a byte, for a pointer just past the end.
        let layout = Layout::array::<u8>((step + 1) * STEP_BYTES - 1).ok()?;
        let mut heap = Heap::lock();
        let first = heap.allocate(format, layout)?;
        self.objects.iter().for_each(|slot| slot.set(heap.allocate_without_collecting(format, layout)));
        self.next.set(0);
        Some(first)
    }
}
