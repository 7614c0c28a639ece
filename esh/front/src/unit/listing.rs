//! The listing of a compiled file: what it defines, uses and has integrated, and then its bytecode.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::sync::Arc;

use super::{Input, Unit, written};
use crate::bytecode::{GlobalName, Home, Instruction, Procedure};
use crate::world::{Binding, World};
use crate::{EnvironmentId, Host, Symbol};

const LINE_WIDTH: usize = 100;

/// The code of each top level of a file.
#[derive(Default)]
pub(crate) struct Listing {
    sections: Vec<Section>,
    /// The names whose uses a declaration has replaced with their values.
    pub integrated: Vec<(EnvironmentId, Symbol)>,
}

struct Section {
    title: String,
    environment: EnvironmentId,
    code: Vec<Arc<Procedure>>,
}

/// Names, under the headings that they are listed by.
type Groups = BTreeMap<String, BTreeSet<String>>;

impl Listing {
    pub fn add(&mut self, title: String, environment: EnvironmentId, code: &Arc<Procedure>) {
        match self.sections.iter_mut().find(|section| section.environment == environment) {
            Some(section) => section.code.push(code.clone()),
            None => self.sections.push(Section { title, environment, code: vec![code.clone()] }),
        }
    }

    pub(super) fn print(self, unit: &Unit, world: &mut World, host: &mut dyn Host) -> String {
        let mut text = format!("Listing of {}\n", unit.original().name);
        if let Some(reason) = unit.deferral() {
            let _ = writeln!(text, "  Carried as source, since {reason}");
        }
        let mut groups = Groups::new();
        for input in &unit.head.inputs {
            let (heading, name) = match input {
                Input::File { path, .. } => ("Includes", path.display().to_string()),
                Input::Library { key, .. } => ("Imports", key.written()),
                Input::Glue { name, .. } => ("Imports", written(name)),
                Input::Header { request, .. } if !request.is_text => ("Includes", request.header.clone()),
                Input::Header { .. } | Input::Presence { .. } | Input::Outside { .. } => continue,
            };
            groups.entry(heading.to_owned()).or_default().insert(name);
        }
        for export in unit.exports() {
            groups.entry("Gives to C".to_owned()).or_default().insert(format!("{};", export.declaration));
        }
        print_groups(&mut text, &groups);
        if unit.head.deferral.is_some() {
            return text;
        }
        for section in &self.sections {
            let _ = writeln!(text, "\n{}", section.title);
            let mut groups = section.survey(world, host);
            for (_, name) in self.integrated.iter().filter(|(id, _)| *id == section.environment) {
                groups.entry("Integrated".to_owned()).or_default().insert(name.to_string());
            }
            print_groups(&mut text, &groups);
        }
        text += "\nBytecode\n";
        for code in self.sections.iter().flat_map(|section| &section.code) {
            let _ = write!(text, "\n{code}");
        }
        text
    }
}

impl Section {
    fn survey(&self, world: &mut World, host: &mut dyn Host) -> Groups {
        let (id, mut groups) = (self.environment, Groups::new());
        let mut add = |heading: &str, name: &str| {
            _ = groups.entry(heading.to_owned()).or_default().insert(name.to_owned())
        };
        let mut own = Vec::new();
        for (identifier, binding) in &world.environment(id).definitions {
            let heading = match (binding, &identifier.mark) {
                (Binding::Defined(_), None) => "Defines",
                (Binding::Defined(_), Some(_)) => "Defines privately",
                _ => "Defines as syntax",
            };
            add(heading, identifier.name.as_str());
            own.extend(binding.global().cloned());
        }
        if let Some((_, library)) = world.libraries.search(|library| library.environment == id) {
            library.exports.keys().for_each(|name| add("Exports", name.as_str()));
        }
        let (own, mut unseen): (rustc_hash::FxHashSet<_>, Vec<_>) =
            (own.into_iter().collect(), self.code.iter().collect());
        while let Some(procedure) = unseen.pop() {
            unseen.extend(&procedure.procedures);
            for instruction in &procedure.code {
                match instruction {
                    Instruction::Unary { operation, .. } => add("Integrated", operation.name()),
                    Instruction::Binary { operation, .. } => add("Integrated", operation.name()),
                    Instruction::Ternary { operation, .. } => add("Integrated", operation.name()),
                    Instruction::Global { index, .. } | Instruction::SetGlobal { index, .. }
                        if let global = &procedure.globals[*index as usize]
                            && !own.contains(global) =>
                    {
                        add(&heading_of(global, world, host), global.name.as_str())
                    }
                    _ => {}
                }
            }
        }
        groups
    }
}

/// Says where a variable that is used comes from.
fn heading_of(global: &GlobalName, world: &mut World, host: &mut dyn Host) -> String {
    let Home::Environment(number) = global.home else {
        return match global.home {
            Home::Foreign(_) => "Uses from C",
            Home::Accessor => "Uses as fields",
            _ => "Uses from esh",
        }
        .to_owned();
    };
    let id = EnvironmentId(number);
    let is_defined = world
        .environment(id)
        .definitions
        .values()
        .any(|binding| matches!(binding, Binding::Defined(own) if own == global));
    match world.libraries.search(|library| library.environment == id).filter(|_| is_defined) {
        Some((_, library)) => format!("Uses from {}", library.provenance.key.written()),
        None => match world.inherited(id, global.name.as_str(), host) {
            Some(inherited) => heading_of(&inherited.global, world, host),
            None => "Uses, and nothing defines".to_owned(),
        },
    }
}

fn print_groups(text: &mut String, groups: &Groups) {
    for (heading, names) in groups {
        let mut line = format!("  {heading}:");
        // Names that start with % are those that built-in macros expand into.
        for name in names.iter().filter(|name| !name.starts_with('%')) {
            if line.len() + name.len() >= LINE_WIDTH {
                let _ = writeln!(text, "{line}");
                line = "   ".to_owned();
            }
            line = line + " " + name;
        }
        if line != format!("  {heading}:") {
            let _ = writeln!(text, "{line}");
        }
    }
}
