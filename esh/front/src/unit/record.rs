//! Makes a unit while a file is expanded. None of the file's code runs, but what its macros need.

use std::mem;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::codec::{Numbering, Place};
use super::file::{Attachment, Head, PartHead};
use super::listing::Listing;
use super::part::{Part, Survey};
use super::{CExport, Input, LibraryKey, Need, Original, Unit, digest};
use crate::bytecode::{GlobalName, Procedure};
use crate::error::Result;
use crate::expand::{Expansion, Special, declare_assignments};
use crate::tree::Expression;
use crate::world::{CORE, Library, Origin, World};
use crate::{
    EnvironmentId, Error, ErrorKind, Expander, Foreign, HeaderRequest, Host, Reader, Source, Span, Symbol,
    Syntax,
};

/// How much of what a file uses goes into its unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// The glue of its headers. Libraries are sought on the library path when it is loaded.
    Headers,
    /// All libraries and glue. The expander must have loaded nothing else, since that would go in too.
    Everything,
}

/// What [`Expander::compile_file`] makes.
pub struct Compiled {
    /// The bytecode.
    pub unit: Unit,
    /// What it defines, uses and has integrated, for people to read; empty unless it was asked for.
    pub listing: String,
}

/// Notes what an expansion takes from outside, and may write its parts.
#[derive(Default)]
pub(crate) struct Recorder {
    pub inputs: Vec<Input>,
    /// The header or glue that each input gave, by its id.
    linked: FxHashMap<u32, (usize, Foreign)>,
    /// Whether a library that was imported is volatile.
    pub is_volatile: bool,
    pub exports: Vec<CExport>,
    /// The values of the definitions that would have run by now, if the file were being run.
    pub unrun: FxHashMap<GlobalName, Syntax>,
    /// The variables that the code of macros mentions.
    pub wanted: FxHashSet<GlobalName>,
    pub listing: Option<Listing>,
    libraries: Vec<LibraryKey>,
    writer: Option<Writer>,
}

struct Writer {
    numbering: Numbering,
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
        let environment = world.environment(id);
        let (defined, assigned) =
            (environment.changes.take().unwrap_or_default(), environment.assigned.iter().cloned().collect());
        let survey = Survey { world, own: &writer.numbering.own };
        let part = survey.part(id, 0, defined, assigned).and_then(|part| survey.library(part, library));
        if let (Some(listing), Some((body, _))) = (&mut self.listing, &library.pending) {
            listing.add(format!("Library {}", library.provenance.key.written()), id, body);
        }
        self.write(world, host, part, true, span);
    }

    fn write(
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

/// A file's top level while it is compiled, and how much of it the parts so far hold.
struct Script<'a> {
    world: &'a mut World,
    host: &'a mut dyn Host,
    recorder: Recorder,
    id: EnvironmentId,
    import_count: usize,
    assigned: FxHashSet<Symbol>,
    /// The files that are being read for their macros, the outermost first.
    visiting: Vec<Arc<Source>>,
}

impl Script<'_> {
    fn expand(&mut self, form: &Syntax) -> Result<Vec<Expression>> {
        declare_assignments(self.world.environment(self.id), form);
        Expansion::new(self.world, self.host, self.id)
            .recorded_by(&mut self.recorder)
            .top_level(std::slice::from_ref(form))
    }

    fn compile(&mut self, form: &Syntax) -> Result<()> {
        let steps = self.expand(form)?;
        let code = Arc::new(self.world.compile(
            Expression::sequence(steps).at(form.span()),
            self.id,
            &mut |_, _| {},
        )?);
        if let Some(listing) = &mut self.recorder.listing {
            listing.add("Top level".to_owned(), self.id, &code);
        }
        self.write(Some(code), form.span());
        self.visit(form)
    }

    /// Writes what has changed since the last part.
    fn write(&mut self, code: Option<Arc<Procedure>>, span: Option<&Span>) {
        let environment = self.world.environment(self.id);
        let defined = environment.changes.replace(Vec::new()).unwrap_or_default();
        let has_grown = environment.assigned.len() != self.assigned.len();
        let candidates = has_grown.then(|| environment.assigned.iter().cloned()).into_iter().flatten();
        let assigned = candidates.filter(|name| self.assigned.insert(name.clone())).collect();
        let first_import = mem::replace(&mut self.import_count, environment.imports.len());
        let survey = Survey {
            world: self.world,
            own: &self.recorder.writer.as_ref().expect("it writes").numbering.own,
        };
        let part = survey.part(self.id, first_import, defined, assigned).map(|mut part| {
            part.code = code;
            part
        });
        self.recorder.write(self.world, self.host, part, false, span);
    }

    /// If `form` is `(load "FILE")`, learns the macros and imports that the file will bring when it runs.
    fn visit(&mut self, form: &Syntax) -> Result<()> {
        let Some([head, file]) = form.as_list() else { return Ok(()) };
        let is_load = head.as_word() == Some("load")
            && !self.world.environment(self.id).definitions.contains_key(&Symbol::from("load").into());
        // A file that is not there yet may be by the time that the program runs.
        let source =
            file.as_string().filter(|_| is_load).and_then(|path| self.host.read_source(path.as_ref()).ok());
        let Some(source) = source.filter(|new| self.visiting.iter().all(|old| old.text() != new.text()))
        else {
            return Ok(());
        };
        let forms = self.world.open_file(self.id, Reader::new(source.clone()).remaining_forms()?)?;
        let (writer, exports) = (self.recorder.writer.take(), self.recorder.exports.len());
        self.visiting.push(source);
        let outcome = forms.iter().try_for_each(|form| self.expand(form).and_then(|_| self.visit(form)));
        self.visiting.pop();
        self.recorder.writer = writer;
        self.recorder.exports.truncate(exports);
        let environment = self.world.environment(self.id);
        (environment.changes, self.import_count) = (Some(Vec::new()), environment.imports.len());
        outcome
    }
}

impl Expander {
    /// Compiles a script, a program or a file of libraries, in a top level of its own.
    pub fn compile_file(
        &mut self,
        source: Arc<Source>,
        packing: Packing,
        is_listed: bool,
        host: &mut dyn Host,
    ) -> Result<Compiled> {
        let forms = Reader::new(source.clone()).remaining_forms()?;
        let is_program = forms.first().is_some_and(crate::is_program);
        let id = self.world.add_environment(!is_program);
        self.world.environment(id).changes = Some(Vec::new());
        self.world.is_packing = packing == Packing::Everything;
        let is_library = |form: &Syntax| form.head_word() == Some(Special::DefineLibrary.name());
        let is_library_file = !forms.is_empty() && forms.iter().all(is_library);
        let forms = if is_library_file { forms } else { self.world.open_file(id, forms)? };

        let names = self.world.libraries.names();
        let recorder = Recorder { listing: is_listed.then(Listing::default), ..Recorder::writing(id) };
        let (world, assigned) = (&mut self.world, FxHashSet::default());
        let mut script =
            Script { world, host, recorder, id, import_count: 0, assigned, visiting: Vec::new() };
        let outcome = if is_library_file {
            forms.iter().try_for_each(|form| {
                Expansion::new(script.world, script.host, id)
                    .recorded_by(&mut script.recorder)
                    .define_library(form, false)
            })
        } else {
            script.write(None, None);
            forms.iter().try_for_each(|form| script.compile(form))
        };
        let Script { world, host, mut recorder, .. } = script;
        // Compiling a library does not define it.
        recorder.libraries.iter().for_each(|key| world.libraries.restore_name(&key.written(), &names));
        outcome?;

        let unit = recorder.finish(world, source.original(), is_program)?;
        let listing =
            recorder.listing.take().map(|listing| listing.print(&unit, world, host)).unwrap_or_default();
        Ok(Compiled { unit: pack(&unit, packing, &recorder, world, host), listing })
    }
}

fn pack(unit: &Unit, packing: Packing, recorder: &Recorder, world: &World, host: &mut dyn Host) -> Unit {
    let mut libraries = Vec::new();
    let mut glue: Vec<&Foreign> = Vec::new();
    if packing == Packing::Everything {
        let carried = world.libraries.iter().map(|library| &library.provenance);
        libraries.extend(carried.filter_map(|provenance| Some((&provenance.key, provenance.unit.as_ref()?))));
        let imports = world.environments.iter().flat_map(|environment| &environment.imports);
        glue.extend(imports.filter_map(|import| {
            if let Origin::Foreign(foreign) = &import.origin { Some(foreign) } else { None }
        }));
        let libc = host.libc().map(|libc| libc.id);
        glue.retain(|foreign| Some(foreign.id) != libc);
    } else {
        let headers = recorder.linked.values().filter(|(_, foreign)| recorder.request(foreign.id).is_some());
        glue.extend(headers.map(|(_, foreign)| foreign));
    }
    glue.sort_by_key(|foreign| foreign.id);
    glue.dedup_by_key(|foreign| foreign.id);
    let libraries =
        libraries.into_iter().map(|(key, unit)| (Attachment::Library(key.clone()), &unit.bytes()[..]));
    let glue = glue
        .into_iter()
        .map(|foreign| foreign.names.bytes())
        .map(|bytes| (Attachment::Glue(digest(bytes)), bytes));
    unit.attaching(libraries.chain(glue))
}
