//! Line tables, in DWARF 4, by which debuggers and profilers find the source of an image's code.

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gimli::write::{
    Address, AttributeValue, DwarfUnit, EndianVec, LineProgram, LineString, RelocateWriter, Relocation,
    RelocationTarget, Sections,
};
use gimli::{Encoding, Format, LineEncoding, LittleEndian};

use crate::{Image, Kind, Section, Target};

/// Where a function's code comes from, from one of its bytes on.
pub struct Line {
    /// That byte, counted from the function's first.
    pub offset: usize,
    /// The source file.
    pub file: PathBuf,
    /// The line in that, from 1.
    pub number: usize,
}

#[derive(Clone)]
struct Writer(EndianVec<LittleEndian>, Vec<Relocation>);

impl RelocateWriter for Writer {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.0
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.0
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.1.push(relocation);
    }
}

fn in_code(offset: usize) -> Address {
    Address::Symbol { symbol: 0, addend: offset as i64 }
}

fn bytes(path: &Path) -> Vec<u8> {
    path.as_os_str().as_bytes().to_vec()
}

impl Image {
    /// Describes the functions that have lines, as compiled from `source` in `folder`.
    pub fn add_line_tables(&mut self, source: &Path, folder: &Path) -> io::Result<()> {
        let functions = Vec::from_iter(self.functions.iter().filter(|function| !function.lines.is_empty()));
        let (Some(first), Some(last)) = (functions.first(), functions.last()) else { return Ok(()) };
        let encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };
        let (mut dwarf, text) = (DwarfUnit::new(encoding), |path: &Path| LineString::String(bytes(path)));
        let mut program =
            LineProgram::new(encoding, LineEncoding::default(), text(folder), None, text(source), None);
        let mut describe = |tag: Option<gimli::DwTag>, name: Vec<u8>, start: usize, end: usize| {
            let root = dwarf.unit.root();
            let id = tag.map_or(root, |tag| dwarf.unit.add(root, tag));
            let entry = dwarf.unit.get_mut(id);
            entry.set(gimli::DW_AT_name, AttributeValue::String(name));
            entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(in_code(start)));
            entry.set(gimli::DW_AT_high_pc, AttributeValue::Udata((end - start) as u64));
        };
        describe(None, bytes(source), first.range.start, last.range.end);
        for function in functions {
            describe(
                Some(gimli::DW_TAG_subprogram),
                function.name.clone().into(),
                function.range.start,
                function.range.end,
            );
            program.begin_sequence(Some(in_code(function.range.start)));
            for line in &function.lines {
                let file = program.add_file(text(&line.file), program.default_directory(), None);
                let row = program.row();
                (row.address_offset, row.file, row.line) = (line.offset as u64, file, line.number as u64);
                program.generate_row();
            }
            program.end_sequence(function.range.len() as u64);
        }
        let root = dwarf.unit.root();
        dwarf.unit.get_mut(root).set(gimli::DW_AT_comp_dir, AttributeValue::String(bytes(folder)));
        dwarf.unit.line_program = program;

        let mut sections = Sections::new(Writer(EndianVec::new(LittleEndian), Vec::new()));
        dwarf.write(&mut sections).map_err(io::Error::other)?;
        sections.for_each(|id, Writer(content, relocations)| {
            let section = Section::Debug(id.name());
            if !content.slice().is_empty() {
                self.append(section, content.slice(), 1);
            }
            for &Relocation { offset, size, target, addend, .. } in relocations {
                let kind = if size == 8 { Kind::Absolute64 } else { Kind::Absolute32 };
                let target = match target {
                    RelocationTarget::Symbol(_) => Section::Code,
                    RelocationTarget::Section(other) => Section::Debug(other.name()),
                };
                self.relocate(section, offset, kind, Target::Inside(target, addend));
            }
            Ok(())
        })
    }
}
