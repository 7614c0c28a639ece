//! An image as a part of a copy of a finished program.
//!
//! Nothing of the program moves. Its last segment grows by the image's zeros, and the code and constants follow in
//! a segment of their own. That takes the place of the one for notes in the table, which has no room for more.

use std::collections::BTreeMap;
use std::io;

use object::build::elf::{Builder, SectionData, SectionId};
use object::elf;

use crate::{ALIGNMENT, Image, Kind, Relocation, Section, Target};

const PAGE_BYTES: u64 = 4096;
const BUILD_ID: &[u8] = b".note.gnu.build-id";

fn unfit(lack: &str) -> io::Error {
    io::Error::other(format!("the program to be copied has no {lack}"))
}

impl Image {
    /// A copy of `program` with the image in it. The distance to `entry` goes into the 8 bytes of its section
    /// `anchor`, and `identity` into its build ID, by which debuggers and profilers tell programs apart.
    pub fn into_program(
        mut self,
        program: &[u8],
        anchor: &str,
        entry: Target,
        identity: u64,
    ) -> io::Result<Vec<u8>> {
        let mut file = Builder::read(program).map_err(io::Error::other)?;
        let places = self.place(&mut file)?;
        let address = |target: &Target| match target {
            Target::Inside(section, offset) => Ok(places[section].1 as i64 + offset),
            Target::External(name) => Err(unfit(name)),
        };
        for Relocation { section, offset, kind, target } in &self.relocations {
            let (target, own) = (address(target)?, places[section].1 as i64 + *offset as i64);
            let bytes = match kind {
                Kind::Absolute32 => &target.to_le_bytes()[..4],
                Kind::Absolute64 => &target.to_le_bytes()[..],
                Kind::Relative => &(target - own - 4).to_le_bytes()[..4],
                Kind::RelativeIndirect => return Err(unfit("table of addresses for an image")),
            };
            self.sections.entry(*section).or_default()[*offset..][..bytes.len()].copy_from_slice(bytes);
        }
        let entry = address(&entry)?;
        for (section, bytes) in self.sections.into_iter().filter(|(section, _)| *section != Section::Zeros) {
            file.sections.get_mut(places[&section].0).data = SectionData::Data(bytes.into());
        }

        let anchor = file
            .sections
            .iter_mut()
            .find(|section| &*section.name == anchor.as_bytes())
            .ok_or_else(|| unfit(anchor))?;
        anchor.data = SectionData::Data((entry - anchor.sh_addr as i64).to_le_bytes().to_vec().into());
        for section in file.sections.iter_mut().filter(|section| &*section.name == BUILD_ID) {
            if let SectionData::Note(note) = &mut section.data {
                note.to_mut()
                    .iter_mut()
                    .rev()
                    .zip(identity.to_le_bytes())
                    .for_each(|(byte, change)| *byte ^= change);
            }
        }

        add_symbol_table(&mut file);
        for function in self.functions {
            let (symbol, (section, start)) = (file.symbols.add(), places[&Section::Code]);
            (symbol.name, symbol.section) = (function.name.into_bytes().into(), Some(section));
            (symbol.st_value, symbol.st_size) =
                (start + function.range.start as u64, function.range.len() as u64);
            symbol.set_st_info(elf::STB_LOCAL, elf::STT_FUNC);
        }
        let mut bytes = Vec::new();
        file.write(&mut bytes).map_err(io::Error::other)?;
        Ok(bytes)
    }

    /// Makes room for each section, and gives its address.
    fn place(&self, file: &mut Builder) -> io::Result<BTreeMap<Section, (SectionId, u64)>> {
        let length = |section| self.sections.get(&section).map_or(0, Vec::len) as u64;
        let last = file
            .segments
            .iter_mut()
            .filter(|segment| segment.is_load())
            .last()
            .ok_or_else(|| unfit("segment"))?;
        let zeros = file.sections.get_mut(*last.sections.last().ok_or_else(|| unfit("sections"))?);
        let start = (last.p_vaddr + last.p_memsz).next_multiple_of(ALIGNMENT);
        let SectionData::UninitializedData(bytes) = &mut zeros.data else {
            return Err(unfit("zeros at its end"));
        };
        *bytes = start + length(Section::Zeros) - zeros.sh_addr;
        (zeros.sh_size, last.p_memsz) = (*bytes, zeros.sh_addr + *bytes - last.p_vaddr);
        let mut places = BTreeMap::from([(Section::Zeros, (zeros.id(), start))]);

        file.segments
            .iter_mut()
            .find(|segment| segment.p_type == elf::PT_NOTE)
            .ok_or_else(|| unfit("notes"))?
            .delete = true;
        file.sections.iter_mut().for_each(|section| section.delete |= section.name.starts_with(b".debug_"));
        let segment = file.segments.add_load_segment(elf::PF_R | elf::PF_X, PAGE_BYTES);
        // It starts on a page of its own in the file too, since tools take the end of the last for a part of the zeros.
        segment.p_offset = segment.p_offset.next_multiple_of(PAGE_BYTES);
        segment.p_vaddr = segment.p_vaddr.next_multiple_of(PAGE_BYTES);
        segment.p_paddr = segment.p_vaddr;
        for &kind in self.sections.keys().filter(|&&kind| kind != Section::Zeros) {
            let section = file.sections.add();
            (section.sh_type, section.sh_size, section.sh_addralign) = (elf::SHT_PROGBITS, length(kind), 1);
            let (name, flags) = match kind {
                Section::Code => (".esh.text", elf::SHF_ALLOC | elf::SHF_EXECINSTR),
                Section::Constants => (".esh.rodata", elf::SHF_ALLOC),
                Section::Debug(name) => (name, section.sh_flags),
                _ => return Err(unfit("place for an image's data")),
            };
            (section.name, section.sh_flags) = (name.into(), flags);
            if section.is_alloc() {
                section.sh_addralign = ALIGNMENT;
                segment.append_section(section);
            }
            places.insert(kind, (section.id(), section.sh_addr));
        }
        Ok(places)
    }
}

/// Gives a program that has been stripped a table of symbols again.
fn add_symbol_table(file: &mut Builder) {
    if file.sections.iter().all(|section| section.sh_type != elf::SHT_SYMTAB) {
        let tables = [
            (".symtab", elf::SHT_SYMTAB, SectionData::Symbol, 8),
            (".strtab", elf::SHT_STRTAB, SectionData::String, 1),
        ];
        for (name, kind, data, alignment) in tables {
            let section = file.sections.add();
            (section.name, section.sh_type, section.data, section.sh_addralign) =
                (name.into(), kind, data, alignment);
        }
    }
}
