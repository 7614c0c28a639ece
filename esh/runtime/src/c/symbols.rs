//! Gives names to addresses in the dynamic linker's eyes, by loading a library that has nothing but symbols.

use std::io;

use object::elf::{self, Dyn64, FileHeader64, Ident, ProgramHeader64, Sym64};
use object::pod::{bytes_of, bytes_of_slice};
use object::{I64, LittleEndian, U16, U32, U64};

use super::{Address, load_library_image};

type Order = LittleEndian;

/// Makes `symbols` known to `dlsym`, and to libraries that bind them from now on. Earlier definitions still win.
pub fn publish_symbols(symbols: &[(&str, Address)]) -> io::Result<()> {
    load_library_image(&library(symbols), libc::RTLD_GLOBAL).map(drop)
}

/// The file header, the segments, the dynamic table, the symbols, their hash table, and their names.
fn library(symbols: &[(&str, Address)]) -> Vec<u8> {
    let order = LittleEndian;
    let (mut names, mut table) = (vec![0], vec![Sym64::<Order>::default()]);
    // The hash table is two counts, then the first symbol of each bucket, then the next one after each symbol.
    let count = symbols.len() + 1;
    let (mut buckets, mut chains) = (vec![0u32; count], vec![0]);
    for (index, &(name, address)) in (1..).zip(symbols) {
        table.push(Sym64 {
            st_name: U32::new(order, names.len() as u32),
            st_info: elf::SymbolInfo::new(elf::STB_GLOBAL, elf::STT_NOTYPE),
            st_shndx: U16::new(order, elf::SHN_ABS),
            st_value: U64::new(order, address as u64),
            ..Sym64::default()
        });
        names.extend(name.bytes().chain([0]));
        chains.push(std::mem::replace(&mut buckets[elf::hash(name.as_bytes()) as usize % count], index));
    }
    let hash = [vec![count as u32; 2], buckets, chains].concat();

    let dynamic_at = size_of::<FileHeader64<Order>>() + size_of::<[ProgramHeader64<Order>; 3]>();
    let table_at = dynamic_at + size_of::<[Dyn64<Order>; 6]>();
    let hash_at = table_at + size_of_val(&*table);
    let names_at = hash_at + size_of_val(&*hash);
    let dynamic = [
        (elf::DT_SYMTAB, table_at),
        (elf::DT_SYMENT, size_of::<Sym64<Order>>()),
        (elf::DT_HASH, hash_at),
        (elf::DT_STRTAB, names_at),
        (elf::DT_STRSZ, names.len()),
        (elf::DT_NULL, 0),
    ];
    let dynamic = dynamic
        .map(|(tag, value)| Dyn64 { d_tag: I64::new(order, tag), d_val: U64::new(order, value as u64) });
    // Without the last, the loader would make the stack executable.
    let segments = [
        segment(elf::PT_LOAD, 0, names_at + names.len(), 4096),
        segment(elf::PT_DYNAMIC, dynamic_at, table_at - dynamic_at, 8),
        segment(elf::PT_GNU_STACK, 0, 0, 16),
    ];
    let header = file_header(segments.len());
    [
        bytes_of(&header),
        bytes_of_slice(&segments),
        bytes_of_slice(&dynamic),
        bytes_of_slice(&table),
        bytes_of_slice(&hash),
        &names,
    ]
    .concat()
}

fn segment(kind: elf::ProgramType, start: usize, bytes: usize, alignment: usize) -> ProgramHeader64<Order> {
    let word = |number: usize| U64::new(LittleEndian, number as u64);
    ProgramHeader64 {
        p_type: U32::new(LittleEndian, kind),
        p_flags: U32::new(LittleEndian, elf::PF_R | elf::PF_W),
        p_offset: word(start),
        p_vaddr: word(start),
        p_paddr: word(start),
        p_filesz: word(bytes),
        p_memsz: word(bytes),
        p_align: word(alignment),
    }
}

fn file_header(segment_count: usize) -> FileHeader64<Order> {
    let (order, own_bytes) = (LittleEndian, size_of::<FileHeader64<Order>>());
    FileHeader64 {
        e_ident: Ident {
            magic: elf::ELFMAG,
            class: elf::ELFCLASS64,
            data: elf::ELFDATA2LSB,
            version: elf::EV_CURRENT,
            os_abi: elf::ELFOSABI_NONE,
            abi_version: 0,
            padding: [0; 7],
        },
        e_type: U16::new(order, elf::ET_DYN),
        e_machine: U16::new(order, elf::EM_X86_64),
        e_version: U32::new(order, 1),
        e_entry: U64::default(),
        e_phoff: U64::new(order, own_bytes as u64),
        e_shoff: U64::default(),
        e_flags: U32::default(),
        e_ehsize: U16::new(order, own_bytes as u16),
        e_phentsize: U16::new(order, size_of::<ProgramHeader64<Order>>() as u16),
        e_phnum: U16::new(order, segment_count as u16),
        e_shentsize: U16::default(),
        e_shnum: U16::default(),
        e_shstrndx: U16::default(),
    }
}
