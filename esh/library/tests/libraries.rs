//! The libraries that are stored as source: each must expand, and use only variables that exist.

mod support;

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use esh_front::bytecode::{GlobalName, Home, Instruction, Procedure};
use esh_front::{Expander, Reader, Source};
use esh_library::IMAGE;
use esh_runtime::Primitive;
use support::NoHost;

/// The names of the libraries under `folder`, whose own name is `prefix`.
fn library_names(folder: &Path, prefix: &str) -> Vec<String> {
    let names = fs::read_dir(folder).unwrap().flat_map(|entry| {
        let path = entry.unwrap().path();
        let name = format!("{prefix} {}", path.file_stem().unwrap().display());
        match path.extension() {
            None => library_names(&path, &name),
            Some(extension) if extension == "sld" && name != " core" => vec![format!("({})", name.trim())],
            Some(_) => Vec::new(),
        }
    });
    names.collect()
}

#[derive(Default)]
struct Variables {
    used: HashSet<GlobalName>,
    defined: HashSet<GlobalName>,
}

impl Variables {
    fn survey(&mut self, procedure: &Procedure) {
        self.used.extend(procedure.globals.iter().cloned());
        for instruction in &procedure.code {
            if let Instruction::DefineGlobal { index, .. } = instruction {
                self.defined.insert(procedure.globals[*index as usize].clone());
            }
        }
        procedure.procedures.iter().for_each(|inner| self.survey(inner));
    }
}

#[test]
fn each_library_expands_and_uses_no_unbound_variable() {
    let names = library_names(&Path::new(env!("CARGO_MANIFEST_DIR")).join("scheme"), "");
    assert!(names.contains(&"(srfi 1)".to_owned()));
    for name in names {
        let form = Reader::new(Source::new("test", None, &format!("(import {name})"))).next_form().unwrap();
        let mut expander = Expander::new(IMAGE);
        let environment = expander.closed_environment();
        let procedures = expander.compile(environment, &form.unwrap(), &mut NoHost);
        let mut variables = Variables::default();
        for procedure in procedures.unwrap_or_else(|error| panic!("{name}: {error}")) {
            procedure.verify().unwrap();
            variables.survey(&procedure);
        }
        for global in variables.used.difference(&variables.defined) {
            let is_bound = match global.home {
                Home::Environment(_) => expander.inherited(global, &mut NoHost).is_some(),
                Home::Primitive => Primitive::constant_named(global.name.as_str()).is_some(),
                _ => true,
            };
            assert!(is_bound, "{name} uses `{}`, which is unbound", global.name);
        }
    }
}
