//! A cell that threads may race on. A reader gets some value that was written whole, and sees all that its
//! writer did before; an update can be lost.

use std::cell::UnsafeCell;
use std::mem::transmute_copy;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64};

/// A `Cell` for a type of one, four or eight bytes, aligned to its size and without padding. Native code reads
/// and writes it as a plain `T`.
#[derive(Default)]
#[repr(transparent)]
pub struct Racy<T>(UnsafeCell<T>);

// SAFETY: every access is atomic.
unsafe impl<T: Send> Sync for Racy<T> {}

impl<T: Copy> Racy<T> {
    /// A cell that holds `value`.
    pub const fn new(value: T) -> Self {
        const { assert!(matches!(size_of::<T>(), 1 | 4 | 8) && size_of::<T>() == align_of::<T>()) };
        Self(UnsafeCell::new(value))
    }

    /// The content.
    #[inline(always)]
    pub fn get(&self) -> T {
        let place = self.0.get();
        // SAFETY: the atomic has the size and alignment of a `T`, and holds the bytes of one.
        unsafe {
            match size_of::<T>() {
                1 => transmute_copy(&AtomicU8::from_ptr(place.cast()).load(Acquire)),
                4 => transmute_copy(&AtomicU32::from_ptr(place.cast()).load(Acquire)),
                _ => transmute_copy(&AtomicU64::from_ptr(place.cast()).load(Acquire)),
            }
        }
    }

    /// Replaces the content.
    #[inline(always)]
    pub fn set(&self, value: T) {
        let place = self.0.get();
        // SAFETY: as in `get`.
        unsafe {
            match size_of::<T>() {
                1 => AtomicU8::from_ptr(place.cast()).store(transmute_copy(&value), Release),
                4 => AtomicU32::from_ptr(place.cast()).store(transmute_copy(&value), Release),
                _ => AtomicU64::from_ptr(place.cast()).store(transmute_copy(&value), Release),
            }
        }
    }

    /// Reads, and then writes what `change` makes of that.
    #[inline(always)]
    pub fn update(&self, change: impl FnOnce(T) -> T) {
        self.set(change(self.get()));
    }

    /// Reads, and then writes `value`.
    #[inline]
    pub fn replace(&self, value: T) -> T {
        let old = self.get();
        self.set(value);
        old
    }
}
