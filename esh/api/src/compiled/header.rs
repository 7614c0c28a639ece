//! What `eshc` puts before a unit in a program, a shared library or an object file.

use std::{mem, ptr, slice};

use bytes::Bytes;
use esh_front::unit::Unit;
use esh_runtime::Runtime;

/// The key under which a unit carries the catalog of its native code.
pub const NATIVE_CODE: u64 = 1;

/// The start of compiled Scheme among the constants of an ELF file. Its unit follows it.
#[repr(C)]
pub struct Header {
    magic: [u8; 16],
    unit_bytes: u64,
    /// The distance from the end of this field to the native code.
    code: i32,
    /// The same to its writable words: the address of each function for C, and then the native code's table.
    table: i32,
}

const MAGIC: [u8; 16] = *b"\x7fesh object 1\0\0\0";

impl Header {
    /// Where the distance to the code goes.
    pub const CODE_AT: usize = mem::offset_of!(Self, code);
    /// Where the distance to the table goes.
    pub const TABLE_AT: usize = mem::offset_of!(Self, table);

    /// The bytes of a header and `unit`, with the distances still to be filled in.
    pub fn before(unit: &[u8]) -> Vec<u8> {
        [&MAGIC[..], &unit.len().to_le_bytes(), &[0; 8], unit].concat()
    }

    /// The unit in the bytes of a file that has one.
    pub(super) fn find_unit(file: Bytes) -> Option<Bytes> {
        memchr::memmem::find_iter(&file, &MAGIC).find_map(|start| {
            let length = u64::from_le_bytes(*file.get(start + MAGIC.len()..)?.first_chunk()?);
            let unit = file.get(start + size_of::<Self>()..)?.get(..length as usize)?;
            Unit::is_bytecode(unit).then(|| file.slice_ref(unit))
        })
    }

    /// The header that is loaded at `address`.
    ///
    /// # Safety
    /// `eshc` must have made what is there, and it must stay loaded.
    pub(super) unsafe fn at(address: usize) -> &'static Self {
        // SAFETY: the caller's promise.
        unsafe { &*ptr::with_exposed_provenance(address) }
    }

    pub(super) fn address(&self) -> usize {
        ptr::from_ref(self).addr()
    }

    pub(super) fn unit(&'static self) -> Bytes {
        let start = ptr::with_exposed_provenance(self.address() + size_of::<Self>());
        // SAFETY: a header is only ever reached by `at`, and so has its unit after it.
        Bytes::from_static(unsafe { slice::from_raw_parts(start, self.unit_bytes as usize) })
    }

    pub(super) fn table(&self) -> usize {
        self.reach(Self::TABLE_AT, self.table)
    }

    /// Has `runtime` run the native code that goes with `unit`, which is this header's. No other may be given it.
    pub(super) fn offer_native_code(&self, unit: &Unit, runtime: &Runtime) {
        let tables = self.table() + unit.exports().len() * size_of::<usize>();
        if let Some(catalog) = unit.carried(NATIVE_CODE) {
            // SAFETY: `eshc` has put the code and the tables there, and what has a header stays loaded.
            unsafe { runtime.offer_native_code(&catalog, self.reach(Self::CODE_AT, self.code), tables) };
        }
    }

    fn reach(&self, field: usize, distance: i32) -> usize {
        (self.address() + field + size_of::<i32>()).wrapping_add_signed(distance as isize)
    }
}
