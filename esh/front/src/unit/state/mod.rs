//! Decides whether a macro that is a procedure may have state.
//!
//! Run from source, macros and code take turns in one process. A unit is expanded in another, before any of its code runs.
//! That comes to the same only for a macro that is *self-contained*: all that it can reach is built-in procedures without
//! state, variables that keep their first values, and data that nothing can change. Whatever cannot be shown to be so is
//! taken to have state, since that costs only the time to expand the file when it runs.
//!
//! A script's variables are judged by the code above the use. A library's are judged by what any importer could do.

mod built_in;
mod survey;

use std::mem;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::built_in::{EVALUATING, EXTENDING, is_stateless, may_change, takes_methods};
pub(crate) use self::survey::Surveyor;
use self::survey::{Definition, Mentions, Value};
use crate::bytecode::{GlobalName, Home, Instruction, Procedure};
use crate::syntax::Shape;
use crate::world::{Binding, Library};
use crate::{EnvironmentId, Symbol, Syntax};

/// Why a macro may have state, as the rest of a sentence about it.
pub(crate) type Doubt = String;

/// What a script would have done, if it were being run.
pub(crate) enum Event {
    Form(Arc<Procedure>),
    Import,
}

/// What is known of the variables that macros may reach. Code is only read once a macro is to be judged.
#[derive(Default)]
pub(crate) struct Knowledge {
    /// What the script has done since it was last read.
    pub events: Vec<Event>,
    /// Whether any code may yet be evaluated at the script's top level.
    pub is_open_to_all: bool,
    /// The top levels of the libraries that have been read, and whether each is built in.
    libraries: FxHashMap<Home, bool>,
    definitions: FxHashMap<GlobalName, Definition>,
    /// The variables that top-level code has defined or read, so that a definition would change them.
    met: FxHashSet<GlobalName>,
    /// Those that may have more values than one.
    unsteady: FxHashSet<GlobalName>,
    /// Those that code which has run can reach.
    touched: FxHashSet<GlobalName>,
    /// Those that the importers of a library can reach.
    offered: FxHashSet<GlobalName>,
}

/// A library as far as it is read.
pub(crate) struct Outline {
    environment: EnvironmentId,
    name: String,
    code: Arc<Procedure>,
    exports: Vec<GlobalName>,
}

impl From<&Library> for Outline {
    fn from(library: &Library) -> Self {
        Self {
            environment: library.environment,
            name: library.provenance.key.written(),
            code: library.body.code.clone(),
            exports: library.exports.values().filter_map(Binding::global).cloned().collect(),
        }
    }
}

impl Knowledge {
    /// Reads the libraries that have been loaded and the forms that have been compiled since this was last done.
    fn catch_up(&mut self, surveyor: &mut Surveyor) {
        let is_new =
            |library: &&Library| !self.libraries.contains_key(&Home::Environment(library.environment.0));
        let libraries: Vec<Outline> =
            surveyor.world.libraries.iter().filter(is_new).map(Outline::from).collect();
        libraries.into_iter().for_each(|library| self.learn_library(library, surveyor));
        for event in mem::take(&mut self.events) {
            match event {
                Event::Form(code) => self.learn_run(&code, surveyor),
                // The names that were evaluated above may mean something else from here on.
                Event::Import => {
                    let evaluated = self.definitions.iter().filter(|(global, definition)| {
                        matches!(definition.value, Value::Alias | Value::Computed)
                            && !self.libraries.contains_key(&global.home)
                    });
                    self.unsteady.extend(evaluated.map(|(global, _)| global.clone()));
                    let again = Vec::from_iter(self.touched.drain());
                    self.touch(again, surveyor);
                }
            }
        }
    }

    /// Learns that `code` has run.
    fn learn_run(&mut self, code: &Procedure, surveyor: &mut Surveyor) {
        let (definitions, Mentions { variables: mut roots, .. }) = surveyor.top_level(code);
        for instruction in &code.code {
            match *instruction {
                Instruction::Global { index, .. } => {
                    _ = self.met.insert(code.globals[index as usize].clone())
                }
                Instruction::DefineGlobal { index, .. } => {
                    let global = &code.globals[index as usize];
                    let is_touched = self.touched.remove(global);
                    roots.extend(is_touched.then(|| global.clone()));
                    if !self.met.insert(global.clone()) || is_touched {
                        self.unsteady.insert(global.clone());
                    }
                }
                _ => {}
            }
        }
        for (global, definition) in definitions {
            // An alias may still hold the earlier value.
            let earlier = self.definitions.get(&global).filter(|_| self.unsteady.contains(&global));
            roots.extend(earlier.iter().flat_map(|earlier| earlier.mentions.variables.clone()));
            self.definitions.insert(global, definition);
        }
        self.unsteady.extend(surveyor.assigned.drain(..));
        self.touch(roots, surveyor);
    }

    /// Learns of a library, and of what its macros could be made to do to its variables.
    pub fn learn_library(&mut self, library: Outline, surveyor: &mut Surveyor) {
        let Outline { environment, name, code, mut exports } = library;
        let is_built_in = surveyor.world.image.has_source(&name);
        self.libraries.insert(Home::Environment(environment.0), is_built_in);
        surveyor.spelled.clear();
        self.learn_run(&code, surveyor);

        let bindings = Vec::from_iter(surveyor.world.environment(environment).definitions.values().cloned());
        let mut transformers = Vec::new();
        for binding in &bindings {
            match binding {
                Binding::Macro(rules) => add_names(&rules.specification, &mut surveyor.spelled),
                Binding::Transformer(transformer) => {
                    transformers.push(surveyor.transformer(&transformer.code))
                }
                _ => {}
            }
        }
        self.unsteady.extend(surveyor.assigned.drain(..));
        // A name in a template may end up in a `set!` of an importer's, though those of the built-in libraries do not.
        for global in bindings.iter().filter_map(Binding::global) {
            if surveyor.spelled.contains(global.name.written()) {
                exports.push(global.clone());
                self.unsteady.extend((!is_built_in).then(|| global.clone()));
            }
        }
        let offered = self.reach(exports, &self.offered, surveyor);
        self.offered.extend(offered);
        for transformer in transformers {
            if self.judge_definition(&transformer, surveyor).is_err() {
                self.touch(transformer.mentions.variables.clone(), surveyor);
            }
        }
    }

    fn touch(&mut self, roots: Vec<GlobalName>, surveyor: &mut Surveyor) {
        let touched = self.reach(roots, &self.touched, surveyor);
        self.touched.extend(touched);
    }

    /// The variables that `roots` lead to, themselves first, without going through any of `known`.
    fn reach(
        &self,
        mut roots: Vec<GlobalName>,
        known: &FxHashSet<GlobalName>,
        surveyor: &mut Surveyor,
    ) -> Vec<GlobalName> {
        let (mut seen, mut reached, mut next) = (FxHashSet::default(), Vec::new(), 0);
        while let Some(global) = roots.get(next).cloned() {
            next += 1;
            if !known.contains(&global) && seen.insert(global.clone()) {
                match self.definitions.get(&global) {
                    Some(definition) => roots.extend_from_slice(&definition.mentions.variables),
                    None => roots.extend(surveyor.inherited(&global)),
                }
                reached.push(global);
            }
        }
        reached
    }

    /// Whether code that has run can reach the built-in procedure `name`.
    fn has_touched(&self, name: &str) -> bool {
        let homes = [Home::Primitive, Home::BuiltIn];
        homes.into_iter().any(|home| self.touched.contains(&GlobalName { home, name: name.into() }))
    }

    /// Learns the definitions that `code` makes ahead of their turn for a macro, and judges what it computes.
    pub fn judge_early(&mut self, code: &Procedure, surveyor: &mut Surveyor) -> Result<(), Doubt> {
        self.catch_up(surveyor);
        let (definitions, _) = surveyor.top_level(code);
        let computed =
            definitions.iter().find(|(_, definition)| definition.value == Value::Computed).cloned();
        self.definitions.extend(definitions);
        self.unsteady.extend(surveyor.assigned.drain(..));
        computed.map_or(Ok(()), |(_, definition)| self.judge_definition(&definition, surveyor))
    }

    /// Judges the macro whose procedure `code` gives.
    pub fn judge(&mut self, code: &Procedure, surveyor: &mut Surveyor) -> Result<(), Doubt> {
        self.catch_up(surveyor);
        let definition = surveyor.transformer(code);
        self.unsteady.extend(surveyor.assigned.drain(..));
        self.judge_definition(&definition, surveyor)
    }

    fn judge_definition(&self, root: &Definition, surveyor: &mut Surveyor) -> Result<(), Doubt> {
        let evaluates = self.is_open_to_all || EVALUATING.iter().any(|name| self.has_touched(name));
        let mut hazards = Hazards::default();
        hazards.add(root, false);
        for global in self.reach(root.mentions.variables.clone(), &FxHashSet::default(), surveyor) {
            let name = global.name.written();
            let doubt = |reason| Err(format!("depends on `{name}`, {reason}"));
            let number = match global.home {
                Home::Environment(number) => number,
                Home::Primitive | Home::BuiltIn if is_stateless(name, surveyor.world.image) => {
                    if takes_methods(name) && self.has_touched(EXTENDING) {
                        return doubt("which may have been given methods");
                    }
                    hazards.changes_objects |= may_change(name);
                    continue;
                }
                _ => return doubt("which may have state"),
            };
            if self.unsteady.contains(&global) {
                return doubt("which may be assigned");
            } else if evaluates && surveyor.world.environment(EnvironmentId(number)).is_open {
                return doubt("which `eval` or `load` may assign");
            }
            let Some(definition) = self.definitions.get(&global) else {
                match surveyor.inherited(&global) {
                    Some(_) => continue,
                    None => return doubt("which is not defined"),
                }
            };
            let is_built_in = self.libraries.get(&global.home) == Some(&true);
            let (is_touched, is_offered) = (self.touched.contains(&global), self.offered.contains(&global));
            let is_exposed = match definition.value {
                Value::Literal | Value::Computed => is_touched || is_offered,
                // To change a literal of a procedure is an error, so only code that is in sight is suspected of that.
                Value::Fixed | Value::Alias => {
                    definition.mentions.has_literal && !is_built_in && (is_touched || is_offered && evaluates)
                }
            };
            if is_exposed {
                return doubt("which holds data that other code can reach");
            }
            hazards.add(definition, is_built_in);
        }
        if hazards.has_objects && hazards.changes_objects || hazards.has_literals && hazards.changes_literals
        {
            return Err("may change data that outlasts its use".to_owned());
        }
        Ok(())
    }
}

/// Whether the procedure that `code` gives depends on when that runs.
pub(crate) fn is_computed(code: &Procedure, surveyor: &mut Surveyor) -> bool {
    surveyor.transformer(code).value == Value::Computed
}

/// What a macro can reach that outlasts its use, and whether it has the means to change that.
#[derive(Default)]
struct Hazards {
    has_objects: bool,
    changes_objects: bool,
    has_literals: bool,
    changes_literals: bool,
}

impl Hazards {
    /// A built-in library changes no literal of its own, and one that it is given only if its name says so.
    fn add(&mut self, Definition { value, mentions }: &Definition, is_built_in: bool) {
        self.has_objects |= *value == Value::Computed;
        self.changes_objects |= mentions.sets_locals;
        if !is_built_in {
            self.has_literals |= mentions.has_literal;
            self.changes_literals |=
                mentions.variables.iter().any(|global| global.name.written().ends_with('!'));
        }
    }
}

fn add_names(form: &Syntax, names: &mut FxHashSet<Symbol>) {
    match form.shape() {
        Shape::Identifier(identifier) => _ = names.insert(identifier.name.clone()),
        Shape::Atom(_) => {}
        Shape::List(items) | Shape::Vector(items) => items.iter().for_each(|item| add_names(item, names)),
        Shape::Dotted(items, tail) => items.iter().chain([tail]).for_each(|item| add_names(item, names)),
    }
}
