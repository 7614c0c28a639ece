//! Tells whether a unit is still what its source would give, by asking again about each of its inputs.

use std::path::Path;

use super::premises::miss_methods;
use super::{Input, Original, Replay, digest};
use crate::error::Result;
use crate::expand::{Expansion, Found};
use crate::world::{CORE, World};
use crate::{Foreign, HeaderRequest, Host};

impl Replay {
    /// Whether expanding `original` now would give this unit. What that would load is loaded on the way, and an
    /// error that it would meet there is given.
    pub(crate) fn is_fresh(
        &mut self,
        original: &Original,
        world: &mut World,
        host: &mut dyn Host,
    ) -> Result<bool> {
        let unit = self.unit.clone();
        if unit.original().digest != original.digest || unit.head.deferral.is_some() {
            return Ok(false);
        }
        let folder =
            |original: &Original| original.path.as_deref().and_then(Path::parent).map(Path::to_owned);
        self.tables.moved = folder(unit.original()).zip(folder(original));
        let mut is_fresh = true;
        for (position, input) in unit.head.inputs.iter().enumerate() {
            match self.holds(position, input, world, host) {
                Ok(true) => {}
                Err(error) if error.span.is_some() => return Err(error),
                // An error that has no place is met again in the source, where it gets one.
                Ok(false) | Err(_) => {
                    is_fresh = false;
                    break;
                }
            }
        }
        // Loading what it imports may have run code that defines methods.
        is_fresh = is_fresh && !miss_methods(&unit.head.parts, host);
        if !is_fresh {
            let spare = self.linked.iter().filter_map(|(&position, foreign)| self.spare(position, foreign));
            world.spare_headers.extend(spare);
        }
        Ok(is_fresh)
    }

    /// A header that was imported in vain, for the source to take up: its C code must not be loaded twice.
    fn spare(&self, position: usize, foreign: &Foreign) -> Option<(HeaderRequest, Foreign)> {
        let Input::Header { request, .. } = &self.unit.head.inputs[position] else { return None };
        Some((self.request(request), foreign.clone()))
    }

    fn holds(
        &mut self,
        position: usize,
        input: &Input,
        world: &mut World,
        host: &mut dyn Host,
    ) -> Result<bool> {
        let (foreign, expected) = match input {
            Input::File { path, digest: expected } => {
                return Ok(digest(host.read_source(&self.tables.relocated(path))?.text()) == *expected);
            }
            // The cache keeps no such unit, and a bytecode file is meant to hold what its macros found.
            Input::Outside { .. } => return Ok(true),
            Input::Library { key, .. } if self.unit.head.libraries.contains(key) => return Ok(true),
            Input::Library { key, glue } => {
                let Found::Library(id) = Expansion::new(world, host, CORE).library_named(&key.name)? else {
                    return Ok(false);
                };
                let now = &world.libraries[id].provenance;
                return Ok(now.key == *key && now.glue == *glue && now.deferral.is_none());
            }
            Input::Presence { name, exists } => {
                let is_own = self.unit.head.libraries.iter().any(|key| key.name == *name);
                return Ok(is_own || Expansion::new(world, host, CORE).has_library(name)? == *exists);
            }
            Input::Glue { name, digest } => match Expansion::new(world, host, CORE).library_named(name)? {
                Found::Glue(glue) => (glue, digest),
                _ => return Ok(false),
            },
            Input::Header { request, digest } => (world.import_header(&self.request(request), host)?, digest),
        };
        let holds = digest(foreign.names.bytes()) == *expected;
        self.linked.insert(position, foreign);
        Ok(holds)
    }
}

impl World {
    /// Imports a header, unless that has just been done to check a unit.
    pub(crate) fn import_header(&mut self, request: &HeaderRequest, host: &mut dyn Host) -> Result<Foreign> {
        match self.spare_headers.iter().position(|(spare, _)| spare == request) {
            Some(position) => Ok(self.spare_headers.remove(position).1),
            None => host.import_header(request),
        }
    }
}
