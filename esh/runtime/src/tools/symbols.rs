//! Names for addresses in machine code. The loader knows what a library exports, and its file may know the rest.

use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::mem;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSymbol, SymbolKind};
use rustc_hash::FxHashMap;

use crate::c::Address;

/// What the loader says of an address.
struct Loaded {
    path: PathBuf,
    base: Address,
    exported: Option<String>,
}

fn loaded(address: Address) -> Option<Loaded> {
    // SAFETY: `dladdr` takes any address, and fills in C strings that last while the library is loaded.
    unsafe {
        let mut found: libc::Dl_info = mem::zeroed();
        (libc::dladdr(address as *const _, &mut found) != 0).then(|| Loaded {
            path: OsStr::from_bytes(CStr::from_ptr(found.dli_fname).to_bytes()).into(),
            base: found.dli_fbase as Address,
            exported: found
                .dli_sname
                .as_ref()
                .map(|name| CStr::from_ptr(name).to_string_lossy().into_owned()),
        })
    }
}

/// The path of the library that holds `address`.
pub fn library_at(address: Address) -> Option<PathBuf> {
    loaded(address).map(|loaded| loaded.path)
}

/// The functions of a file, by their distance from its start in memory.
fn functions(path: &Path) -> Option<Vec<(Range<u64>, String)>> {
    // SAFETY: the file of a loaded library is already mapped, so nothing may change it.
    let bytes = unsafe { Mmap::map(&File::open(path).ok()?) }.ok()?;
    let file = ElfFile64::<Endianness>::parse(&*bytes).ok()?;
    let functions = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text);
    let entries = functions.filter_map(|symbol| {
        Some((symbol.address()..symbol.address().checked_add(symbol.size())?, symbol.name().ok()?.to_owned()))
    });
    let mut entries: Vec<_> = entries.filter(|(range, _)| !range.is_empty()).collect();
    entries.sort_by_key(|(range, _)| range.start);
    Some(entries)
}

/// The symbol tables that have been read.
#[derive(Default)]
pub struct Symbols(FxHashMap<Address, Vec<(Range<u64>, String)>>);

impl Symbols {
    /// The function, if that is known, and the library that `address` is in, unless that is this program.
    pub(super) fn in_c(&mut self, address: Address) -> Option<(Option<String>, String)> {
        let own = loaded(library_at as *const () as Address)?.base;
        let Loaded { path, base, exported } = loaded(address).filter(|library| library.base != own)?;
        // The code of a glue is loaded through a descriptor, whose number has been reused by now.
        if path.starts_with("/proc/self/fd") {
            return Some((exported, "compiled C".to_owned()));
        }
        let library = path.file_name()?.to_string_lossy().into_owned();
        Some((exported.or_else(|| Some(self.function(&path, base, address)?.1)), library))
    }

    /// The start and the symbol of the function of this program that `address` is in.
    pub(super) fn in_program(&mut self, address: Address) -> Option<(Address, String)> {
        self.function(Path::new("/proc/self/exe"), loaded(library_at as *const () as Address)?.base, address)
    }

    fn function(&mut self, path: &Path, base: Address, address: Address) -> Option<(Address, String)> {
        let table = self.0.entry(base).or_insert_with(|| functions(path).unwrap_or_default());
        let offset = address.checked_sub(base)? as u64;
        let (range, name) = table[..table.partition_point(|(range, _)| range.start <= offset)].last()?;
        range.contains(&offset).then(|| (base + range.start as Address, name.clone()))
    }

    /// A line of a backtrace for each of C's among these return addresses, without repeats.
    pub fn describe(&mut self, return_addresses: &[Address]) -> Vec<String> {
        let describe = |(function, library): (Option<String>, String)| {
            format!("C: {}", function.map_or(library.clone(), |function| format!("{function} in {library}")))
        };
        let found = return_addresses.iter().filter_map(|address| self.in_c(address.checked_sub(1)?));
        let mut lines: Vec<String> = found.map(describe).collect();
        lines.dedup();
        lines
    }
}
