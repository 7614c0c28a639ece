//! The writable segments of the program and its libraries.
//!
//! They are found through the list that the loader keeps for debuggers. `dl_iterate_phdr` would take a lock,
//! which a stopped thread may hold, and which the child of a `fork` may have inherited. A library that is
//! being unloaded can be listed yet unmapped, so nothing of it is read unchecked.

use std::ffi::{c_char, c_int};
use std::ops::Range;
use std::{iter, slice};

use libc::{Elf64_Ehdr, Elf64_Phdr};

use super::readable::{end_of_readable, is_readable};

/// The public start of `struct link_map`, from `<link.h>`.
#[repr(C)]
struct Object {
    bias: usize,
    name: *const c_char,
    dynamic_section: usize,
    next: *const Object,
}

/// The start of `struct r_debug`.
#[repr(C)]
struct Rendezvous {
    version: c_int,
    first: *const Object,
}

unsafe extern "C" {
    static _r_debug: Rendezvous;
}

/// The ranges may have unreadable parts.
///
/// # Safety
///
/// The other threads are stopped.
pub(super) unsafe fn for_each(mut visit: impl FnMut(Range<usize>)) {
    // SAFETY: The loader links an object when it is filled in, and unlinks it before it is freed.
    let objects = unsafe { iter::successors(_r_debug.first.as_ref(), |object| object.next.as_ref()) };
    for (index, object) in objects.enumerate() {
        let address = |header: &Elf64_Phdr| object.bias.wrapping_add(header.p_vaddr as usize);
        let is_own = |header| address(header) == object.dynamic_section;
        let headers = if index == 0 { program_headers() } else { library_headers(object.bias) };
        if headers.iter().filter(|header| header.p_type == libc::PT_DYNAMIC).any(is_own) {
            for header in headers {
                if header.p_type == libc::PT_LOAD && header.p_flags & libc::PF_W != 0 {
                    visit(address(header)..address(header) + header.p_memsz as usize);
                }
            }
        } else {
            // The library was linked for a fixed address. Linkers put its data after the dynamic section.
            visit(object.dynamic_section..end_of_readable(object.dynamic_section));
        }
    }
}

fn program_headers() -> &'static [Elf64_Phdr] {
    // SAFETY: `getauxval` has no preconditions.
    let [start, count] = [libc::AT_PHDR, libc::AT_PHNUM].map(|key| unsafe { libc::getauxval(key) } as usize);
    headers_at(start, count)
}

/// The headers of a library that was linked for address zero, and so starts at its bias.
fn library_headers(bias: usize) -> &'static [Elf64_Phdr] {
    // SAFETY: The page is readable, and a bias is a multiple of the page size.
    let file = is_readable(bias).then(|| unsafe { &*(bias as *const Elf64_Ehdr) });
    file.filter(|file| file.e_ident.starts_with(b"\x7fELF"))
        .map_or(&[], |file| headers_at(bias + file.e_phoff as usize, file.e_phnum.into()))
}

fn headers_at(start: usize, count: usize) -> &'static [Elf64_Phdr] {
    if is_readable(start) && is_readable(start + count * size_of::<Elf64_Phdr>() - 1) {
        // SAFETY: The headers are mapped, and no thread is running that could unmap them.
        unsafe { slice::from_raw_parts(start as *const Elf64_Phdr, count) }
    } else {
        &[]
    }
}
