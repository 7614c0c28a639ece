//! Notes the inputs of an expansion, and writes the parts of its unit as they are made.

use std::mem;

use rustc_hash::{FxHashMap, FxHashSet};

use super::codec::{Numbering, Place};
use super::file::{Head, PartHead};
use super::listing::Listing;
use super::part::{Part, Survey};
use super::{CExport, Event, Input, LibraryKey, Need, Original, Unit, digest};
use crate::bytecode::GlobalName;
use crate::error::Result;
use crate::world::{CORE, Library, Origin, World};
use crate::{EnvironmentId, Error, ErrorKind, Foreign, HeaderRequest, Host, Span, Syntax};

/// Notes what an expansion takes from outside, and may write its parts.
#[derive(Default)]
pub(crate) struct Recorder {
    pub inputs: Vec<Input>,
    /// The header or glue that each input gave, by its id.
    pub(super) linked: FxHashMap<u32, (usize, Foreign)>,
    /// Whether a library that was imported is volatile.
    pub is_volatile: bool,
    pub exports: Vec<CExport>,
    /// The values of the definitions that would have run by now, if the file were being run.
    pub unrun: FxHashMap<GlobalName, Syntax>,
    /// The variables that the code of macros mentions.
    pub wanted: FxHashSet<GlobalName>,
    /// What has happened outside libraries, in order.
    pub events: Vec<Event>,
    pub listing: Option<Listing>,
    pub(super) libraries: Vec<LibraryKey>,
    pub(super) writer: Option<Writer>,
}

pub(super) struct Writer {
    pub numbering: Numbering,
    /// How many slots the parts so far account for.
    described: usize,
    parts: Vec<PartHead>,
    pieces: Vec<u8>,
    /// Why there will be no unit. The expansion goes on, since it may be wanted for itself.
    failure: Option<Error>,
}

impl Recorder {
    /// One that writes a unit, whose forms belong to `top_level`.
    pub fn writing(top_level: EnvironmentId) -> Self {
        let mut numbering = Numbering::default();
        numbering.places = vec![Place::Environment(CORE), Place::Environment(top_level)];
        numbering.own.extend(Some(top_level).filter(|&id| id != CORE));
        let writer = Writer { described: 2, numbering, parts: Vec::new(), pieces: Vec::new(), failure: None };
        Self { writer: Some(writer), ..Self::default() }
    }

    pub fn is_writing(&self) -> bool {
        self.writer.is_some()
    }

    pub fn note_library(&mut self, library: &Library) {
        let provenance = &library.provenance;
        self.is_volatile |= provenance.is_volatile;
        self.inputs.push(Input::Library { key: provenance.key.clone(), glue: provenance.glue });
    }

    pub fn note_glue(&mut self, name: &[String], glue: &Foreign) {
        self.note_foreign(Input::Glue { name: name.to_vec(), digest: digest(glue.names.bytes()) }, glue);
    }

    pub fn note_header(&mut self, request: &HeaderRequest, header: &Foreign) {
        let earlier = request.earlier.iter().filter_map(|id| Some(self.linked.get(id)?.0 as u32)).collect();
        let request = HeaderRequest { earlier, ..request.clone() };
        self.note_foreign(Input::Header { request, digest: digest(header.names.bytes()) }, header);
    }

    fn note_foreign(&mut self, input: Input, foreign: &Foreign) {
        self.linked.insert(foreign.id, (self.inputs.len(), foreign.clone()));
        self.inputs.push(input);
    }

    /// What was asked for to get the header with this id.
    pub fn request(&self, id: u32) -> Option<&HeaderRequest> {
        if let Input::Header { request, .. } = &self.inputs[self.linked.get(&id)?.0] {
            Some(request)
        } else {
            None
        }
    }

    /// Writes the part of a library that has just been defined by the form at `span`.
    pub fn add_library(
        &mut self,
        world: &mut World,
        host: &mut dyn Host,
        library: &Library,
        span: Option<&Span>,
    ) {
        self.libraries.push(library.provenance.key.clone());
        let Some(writer) = &mut self.writer else { return };
        let id = library.environment;
        writer.numbering.own.insert(id);
        writer.numbering.places.push(Place::Environment(id));
        writer.described += 1;
        let defined = world.environment(id).changes.take().unwrap_or_default();
        let survey = Survey { world, own: &writer.numbering.own };
        let part = survey.part(id, 0, defined).and_then(|part| survey.library(part, library));
        if let Some(listing) = &mut self.listing {
            listing.add(format!("Library {}", library.provenance.key.written()), id, &library.body.code);
        }
        self.write(world, host, part, true, span);
    }

    pub(super) fn write(
        &mut self,
        world: &World,
        host: &mut dyn Host,
        part: Option<Part>,
        is_library: bool,
        span: Option<&Span>,
    ) {
        let Some(writer) = self.writer.as_mut().filter(|writer| writer.failure.is_none()) else { return };
        let attempt = || {
            let start = writer.pieces.len();
            writer.pieces = writer.numbering.encode(&part?, mem::take(&mut writer.pieces))?;
            let places = &writer.numbering.places;
            let needs = places[mem::replace(&mut writer.described, places.len())..].iter();
            let needs = needs.map(|&place| need(place, &self.linked, world, host)).collect::<Option<_>>()?;
            writer.parts.push(PartHead { is_library, needs, piece: start..writer.pieces.len() });
            Some(())
        };
        if { attempt }().is_none() {
            let message = "this cannot be compiled ahead of time: a macro has put a value into it that has no written form";
            writer.failure = Some(Error::new(ErrorKind::Syntax, message, span.cloned()));
        }
    }

    /// The unit, which carries nothing.
    pub fn finish(&mut self, world: &World, original: Original, is_program: bool) -> Result<Unit> {
        let Writer { parts, pieces, failure, .. } = self.writer.take().expect("this recorder writes");
        failure.map_or(Ok(()), Err)?;
        let (inputs, libraries, exports) =
            (self.inputs.clone(), self.libraries.clone(), self.exports.clone());
        let head = Head {
            original,
            identity: digest(&pieces),
            is_program,
            inputs,
            libraries,
            exports,
            parts,
            attachments: Vec::new(),
        };
        Unit::new(head, &pieces, world.image.digest())
            .map_err(|_| Error::new(ErrorKind::Import, "the path of a compiled file must be UTF-8", None))
    }

    /// Whether the library is one of those that were defined while this was recording.
    pub fn has_defined(&self, key: &LibraryKey) -> bool {
        self.libraries.contains(key)
    }
}

/// How another interpreter can come by what `place` is in this one.
fn need(
    place: Place,
    linked: &FxHashMap<u32, (usize, Foreign)>,
    world: &World,
    host: &mut dyn Host,
) -> Option<Need> {
    let id = match place {
        Place::Environment(id) => {
            let (_, library) = world.libraries.search(|library| library.environment == id)?;
            return Some(Need::Library(library.provenance.key.clone()));
        }
        Place::Foreign(id) => id,
    };
    if let Some(&(position, _)) = linked.get(&id) {
        return Some(Need::Input(position));
    } else if host.libc().is_some_and(|libc| libc.id == id) {
        return Some(Need::Libc);
    }
    world.libraries.iter().find_map(|library| {
        let mut imports = world.environments[library.environment.0 as usize].imports.iter();
        let position = imports
            .position(|import| matches!(&import.origin, Origin::Foreign(foreign) if foreign.id == id))?;
        Some(Need::ImportOf(library.provenance.key.clone(), position))
    })
}
