//! An image as an object file.

use std::collections::BTreeMap;
use std::io;

use object::write::{self, Object, StandardSection, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationFlags, SectionFlags, SectionKind, SymbolFlags,
    SymbolKind, SymbolScope, elf,
};

use crate::{ALIGNMENT, Image, Kind, Relocation, Section, Target};

impl Image {
    /// The bytes of an object file, which can go into a program or a shared library.
    pub fn into_object(self) -> io::Result<Vec<u8>> {
        let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
        // Without this, the linker would make the stack executable.
        object.add_section(Vec::new(), b".note.GNU-stack".to_vec(), SectionKind::Other);
        let mut ids = BTreeMap::new();
        for (section, bytes) in self.sections {
            let (id, alignment) = match section {
                Section::Code => (object.section_id(StandardSection::Text), ALIGNMENT),
                Section::Constants => (object.section_id(StandardSection::ReadOnlyData), ALIGNMENT),
                Section::Zeros => (object.section_id(StandardSection::UninitializedData), ALIGNMENT),
                Section::Data => (object.section_id(StandardSection::Data), ALIGNMENT),
                Section::Constructors(priority) => {
                    let name = priority
                        .map_or(".init_array".to_owned(), |priority| format!(".init_array.{priority:05}"));
                    let id = object.add_section(Vec::new(), name.into(), SectionKind::Data);
                    object.section_mut(id).flags = SectionFlags::Elf {
                        sh_type: elf::SHT_INIT_ARRAY,
                        sh_flags: elf::SHF_ALLOC | elf::SHF_WRITE,
                    };
                    (id, 8)
                }
                Section::Debug(name) => (object.add_section(Vec::new(), name.into(), SectionKind::Debug), 1),
            };
            match section {
                Section::Zeros => _ = object.append_section_bss(id, bytes.len() as u64, alignment),
                _ => object.set_section_data(id, bytes, alignment),
            }
            ids.insert(section, id);
        }
        for function in self.functions {
            object.add_symbol(Symbol {
                value: function.range.start as u64,
                size: function.range.len() as u64,
                kind: SymbolKind::Text,
                scope: if function.is_global { SymbolScope::Dynamic } else { SymbolScope::Compilation },
                section: SymbolSection::Section(ids[&Section::Code]),
                ..undefined(function.name)
            });
        }
        for Relocation { section, offset, kind, target } in self.relocations {
            let (symbol, addend) = match target {
                Target::Inside(section, offset) => (object.section_symbol(ids[&section]), offset),
                Target::External(name) => (
                    object.symbol_id(name.as_bytes()).unwrap_or_else(|| object.add_symbol(undefined(name))),
                    0,
                ),
            };
            let (r_type, bias) = match kind {
                Kind::Absolute32 => (elf::R_X86_64_32, 0),
                Kind::Absolute64 => (elf::R_X86_64_64, 0),
                Kind::Relative => (elf::R_X86_64_PC32, 4),
                Kind::RelativeIndirect => (elf::R_X86_64_GOTPCREL, 4),
            };
            let relocation = write::Relocation {
                offset: offset as u64,
                symbol,
                addend: addend - bias,
                flags: RelocationFlags::Elf { r_type },
            };
            object.add_relocation(ids[&section], relocation).map_err(io::Error::other)?;
        }
        object.write().map_err(io::Error::other)
    }
}

fn undefined(name: String) -> Symbol {
    Symbol {
        name: name.into(),
        value: 0,
        size: 0,
        kind: SymbolKind::Unknown,
        scope: SymbolScope::Dynamic,
        weak: false,
        section: SymbolSection::Undefined,
        flags: SymbolFlags::None,
    }
}
