//! The front end as its host sees it: forms go in, and procedures to run come out.

use std::sync::Arc;

use crate::bytecode::{GlobalName, Home, Procedure};
use crate::error::Result;
use crate::expand::{Expansion, MacroStep, declare_definitions};
use crate::passes::Observer;
use crate::tree::Expression;
use crate::world::{Binding, EnvironmentId, Inherited, World};
use crate::{Foreign, Host, Symbol, Syntax};

/// Whether a file that starts with `first_form` is an R7RS program: it imports a `(scheme ...)` library.
pub fn is_program(first_form: &Syntax) -> bool {
    fn is_standard(set: &Syntax) -> bool {
        match set.as_list() {
            Some([_, inner, ..]) if inner.as_list().is_some() => is_standard(inner),
            Some([first, ..]) => first.as_word() == Some("scheme"),
            _ => false,
        }
    }
    let Some([head, sets @ ..]) = first_form.as_list() else { return false };
    head.as_word() == Some("import") && sets.iter().any(is_standard)
}

/// The top levels and libraries of one interpreter, and the compiler of their forms.
///
/// A free variable usually compiles to a global of its own top level, whether or not that defines it.
/// A runtime that finds such a global unbound asks for [what it inherits](Expander::inherited). So a
/// definition shadows a built-in or C name even for code that was compiled before it.
///
/// Expansion recurses over forms. Those nested [`MAX_NESTING`](crate::MAX_NESTING) deep need up to
/// 256 MB of stack in a build without optimization.
pub struct Expander {
    pub(crate) world: World,
    /// The use of a macro whose transformer is running, or an empty one if none is.
    pub(crate) step: MacroStep,
}

impl Expander {
    /// An expander with the built-in libraries of `image`, which [`build_image`](crate::build_image) made.
    pub fn new(image: &'static [u8]) -> Self {
        Self { world: World::new(image), step: MacroStep::idle() }
    }

    /// A new top level that sees all built-in libraries, and libc.
    pub fn open_environment(&mut self) -> EnvironmentId {
        self.world.add_environment(true)
    }

    /// A new top level that sees `import`, and what it imports.
    pub fn closed_environment(&mut self) -> EnvironmentId {
        self.world.add_environment(false)
    }

    /// Whether a top level may be in use although no code refers to its variables.
    pub fn is_lasting(&mut self, id: EnvironmentId) -> bool {
        self.world.environment(id).is_referred_to
    }

    /// Makes a top level that is out of use as empty as a new one.
    pub fn clear_environment(&mut self, id: EnvironmentId) {
        self.world.environment(id).clear();
    }

    /// Notes the names that a file's top-level `forms` define, before any of them is compiled,
    /// so that no code takes those for the built-in primitives or macros of the same names.
    pub fn declare(&mut self, environment: EnvironmentId, forms: &[Syntax]) {
        let environment = self.world.environment(environment);
        forms.iter().for_each(|form| declare_definitions(environment, form));
    }

    /// Does the same for a whole file, and gives the forms to compile, as its declarations arrange them.
    pub fn open_file(&mut self, environment: EnvironmentId, forms: Vec<Syntax>) -> Result<Vec<Syntax>> {
        self.world.open_file(environment, forms)
    }

    /// Compiles a top-level form to procedures of no arguments, which the caller must run in order. The
    /// last gives the form's value, and the others instantiate libraries.
    pub fn compile(
        &mut self,
        environment: EnvironmentId,
        form: &Syntax,
        host: &mut dyn Host,
    ) -> Result<Vec<Arc<Procedure>>> {
        self.compile_observed(environment, form, host, &mut |_, _| {})
    }

    /// Like [`Expander::compile`], and shows `observe` the form after each step.
    pub fn compile_observed(
        &mut self,
        environment: EnvironmentId,
        form: &Syntax,
        host: &mut dyn Host,
        observe: &mut Observer,
    ) -> Result<Vec<Arc<Procedure>>> {
        self.world.environment(environment).is_referred_to |=
            self.world.is_debugging && form.span().is_some();
        let steps =
            Expansion::new(&mut self.world, host, environment).top_level(std::slice::from_ref(form))?;
        let procedure =
            self.world.compile(Expression::sequence(steps).at(form.span()), environment, observe)?;
        self.world.note_code(environment, &procedure);
        let mut procedures = self.world.take_prerequisites(environment);
        procedures.push(Arc::new(procedure));
        Ok(procedures)
    }

    /// The code of a [`Home::BuiltIn`] procedure, which no body defines. It has no captures.
    pub fn built_in_procedure(&mut self, global: &GlobalName) -> Option<Arc<Procedure>> {
        let Home::BuiltIn = global.home else { return None };
        self.world.image.procedure(global.name.as_str()).map(Arc::new)
    }

    /// The code that defines all other [`Home::BuiltIn`] variables, for when one is first needed.
    pub fn built_in_body(&self) -> Option<Arc<Procedure>> {
        self.world.image.body().map(Arc::new)
    }

    /// What an unbound [`Home::Environment`] global stands for. The answer holds until that global is
    /// defined or [`Expander::import_generation`] changes.
    pub fn inherited(&mut self, global: &GlobalName, host: &mut dyn Host) -> Option<Inherited> {
        let Home::Environment(number) = global.home else { return None };
        self.world.inherited(EnvironmentId(number), global.name.as_str(), host)
    }

    /// A number that changes with each `import` and `c-include`.
    pub fn import_generation(&self) -> u64 {
        self.world.import_generation
    }

    /// Whether an import may have taken the place of a built-in name since this was last asked.
    pub fn take_new_names(&mut self) -> bool {
        std::mem::take(&mut self.world.has_new_names)
    }

    /// Does what `c-include` does, with a header that the host has imported.
    pub fn add_foreign(&mut self, environment: EnvironmentId, foreign: Foreign) {
        self.world.add_header(environment, foreign);
    }

    /// The global that code at this top level would use for `name`, if it is a variable there. Like any
    /// other it may be unbound, and stand for what it inherits.
    pub fn lookup(
        &mut self,
        environment: EnvironmentId,
        name: &str,
        host: &mut dyn Host,
    ) -> Option<GlobalName> {
        match self.world.resolve(environment, &name.into()) {
            Binding::Late { own, .. } => self.inherited(&own, host).map(|_| own),
            binding => binding.global().cloned(),
        }
    }

    /// Makes `name` a variable of this top level, for the host to give a value.
    pub fn define(&mut self, environment: EnvironmentId, name: &str) -> GlobalName {
        self.world.environment(environment).define(&Symbol::from(name).into())
    }
}
