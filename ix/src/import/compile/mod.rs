//! Compiles what no library has: static and inline functions, definitions, and macros that no tree can say.
//!
//! All of it goes into one shared library, so that functions share their static variables as in one file of C.
//! Each thing is reached through a *locator*, a function that gives its address.

pub mod cc;
pub mod definitions;
pub mod instance;
pub mod linkage;
mod outline;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use clang_sys::*;
use esh_glue::{Contents, Entity, Reload, Share, TypeIndex, Wrapper};

pub use self::cc::Compiler;
use self::cc::Failure;
use self::definitions::Definitions;
use super::attributes;
use super::clang::{ClangType, Cursor};
use super::template::fill;
use super::watch::Watch;
use crate::Error;
use crate::importer::COMPILER;

const LOCATOR: &str = include_str!("locator.c");
const FORWARDER: &str = include_str!("forwarder.c");
const LOCATOR_PREFIX: &str = "__ix_locate_";
const ANY_POINTER: &str = "void *";

/// How often to run `cc`, each time without the wrappers that it last complained of.
const ATTEMPTS: usize = 4;

/// The wrappers that a glue needs.
pub struct Wrappers<'unit> {
    /// The C of each, by whether it undefines a macro and then by number, which is the order to compile in.
    texts: BTreeMap<(bool, usize), String>,
    /// What each body refers to.
    references: HashMap<Cursor<'unit>, Vec<Cursor<'unit>>>,
    definitions: Definitions,
    /// The functions and variables that they name.
    uses: HashSet<String>,
}

impl<'unit> Wrappers<'unit> {
    pub fn new(definitions: Definitions) -> Self {
        Wrappers { texts: BTreeMap::new(), references: HashMap::new(), definitions, uses: HashSet::new() }
    }

    /// A wrapper for the function or variable that `definition` defines.
    pub fn locate(&mut self, definition: Cursor<'unit>, ty: TypeIndex) -> Wrapper {
        self.add(LOCATOR, &[("name", &definition.name())], definition, ty)
    }

    /// A wrapper that evaluates `call`, which clang has parsed as `body`.
    pub fn forward(
        &mut self,
        call: &str,
        parameters: &[String],
        result: ClangType,
        body: Cursor<'unit>,
        ty: TypeIndex,
    ) -> Wrapper {
        let result = if result.canonical().kind() == CXType_Pointer {
            ANY_POINTER.to_owned()
        } else {
            spelling(result)
        };
        let parameters = instance::parameters(parameters);
        self.add(FORWARDER, &[("call", call), ("parameters", &parameters), ("result", &result)], body, ty)
    }

    fn add(
        &mut self,
        template: &str,
        values: &[(&str, &str)],
        body: Cursor<'unit>,
        ty: TypeIndex,
    ) -> Wrapper {
        let number = self.texts.len();
        let text = fill(template, &[values, &[("number", &number.to_string())]].concat());
        self.texts.insert((template == LOCATOR, number), text);
        let locator = format!("{LOCATOR_PREFIX}{number}");
        let uses = definitions::uses(&if template == LOCATOR { vec![body] } else { body.descendants() });
        let mut needs = self.needs(body);
        needs.extend(self.definitions.needed_shares(&uses).into_iter().map(Share::need));
        self.uses.extend(uses);
        Wrapper { locator, ty, format: None, needs, library_symbol: None }
    }

    /// The external symbols that `body` uses, itself or through the definitions that it uses.
    fn needs(&mut self, body: Cursor<'unit>) -> Vec<String> {
        let (mut pending, mut seen, mut symbols) = (vec![body], HashSet::new(), BTreeSet::new());
        while let Some(body) = pending.pop() {
            let referenced = self.references.entry(body).or_insert_with(|| {
                (body.descendants().into_iter().filter(|inner| inner.kind() == CXCursor_DeclRefExpr))
                    .map(Cursor::referenced)
                    .filter(|declaration| {
                        [CXCursor_FunctionDecl, CXCursor_VarDecl].contains(&declaration.kind())
                    })
                    .collect()
            });
            for &declaration in referenced.iter().filter(|declaration| seen.insert(**declaration)) {
                pending.extend(declaration.definition());
                if declaration.linkage() == CXLinkage_External {
                    symbols.insert(attributes::asm_label(declaration).unwrap_or_else(|| declaration.name()));
                }
            }
        }
        symbols.into_iter().collect()
    }

    /// Gives `contents` its code. What does not compile is skipped, with the compiler's words as the reason,
    /// unless it is an instance of one of the `requested` macros.
    pub fn build(
        &mut self,
        compiler: &Compiler,
        contents: &mut Contents,
        requested: &[&str],
        watch: &mut Watch,
    ) -> Result<(), Error> {
        let (mut failures, mut undefined) = (HashMap::new(), HashSet::new());
        self.definitions.keep_only(&self.uses);
        for attempt in 1..=ATTEMPTS {
            if self.texts.is_empty() {
                break;
            }
            let text: String = self.texts.values().map(String::as_str).collect();
            let failure = match compiler.compile(&text, &self.definitions) {
                Ok(library) => {
                    (contents.code.library, undefined) = (library.bytes, library.undefined);
                    contents.code.exports = self.definitions.has_exports();
                    contents.shares = library.shares;
                    break;
                }
                Err(failure) => failure,
            };
            failure.note(COMPILER, watch);
            let is_blamed = |number: usize| failure.mentions(&format!("<wrapper {number}>"));
            let is_hopeless = attempt == ATTEMPTS || !self.texts.keys().any(|&(_, number)| is_blamed(number));
            // What the user wrote must compile.
            if is_hopeless && self.definitions.has_text() {
                return Err(failure.into());
            }
            for ((_, number), _) in
                self.texts.extract_if(.., |&(_, number), _| is_hopeless || is_blamed(number))
            {
                failures.insert(
                    format!("{LOCATOR_PREFIX}{number}"),
                    failure.reason(&format!("<wrapper {number}>")),
                );
            }
        }
        let settle = |wrapper: &mut Wrapper| {
            wrapper.needs.retain(|need| undefined.contains(need) || Share::needed(need).is_some());
            failures.get(&wrapper.locator)
        };
        for declaration in &mut contents.declarations {
            match &mut declaration.entity {
                Entity::Macro(definition) => {
                    let failure = definition.instances.iter_mut().filter_map(settle).last();
                    if let Some(reason) = failure.filter(|_| requested.contains(&declaration.name.as_str())) {
                        return Err(Error::Instance {
                            call: declaration.name.clone(),
                            reason: reason.clone(),
                        });
                    }
                    definition.instances.retain(|instance| !failures.contains_key(&instance.locator));
                }
                Entity::Compiled(wrapper) => {
                    let Some(reason) = settle(wrapper) else { continue };
                    let callable = contents.types[wrapper.ty.0 as usize].is_function();
                    declaration.entity = match wrapper.library_symbol.take() {
                        Some(symbol) => Entity::Function { symbol, ty: wrapper.ty, format: wrapper.format },
                        None => Entity::Skipped { reason: reason.clone(), callable },
                    };
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Compiles the instances of macros with `static` variables once more, as a later text would be, so that each use
    /// can load a copy that has nothing else of its own.
    pub fn build_statics(mut self, compiler: &Compiler, contents: &mut Contents, watch: &mut Watch) {
        let stateful = contents.declarations.iter().filter(|own| contents.statics.macros.contains(&own.name));
        let instances = stateful.flat_map(|own| match &own.entity {
            Entity::Macro(definition) => &definition.instances[..],
            _ => &[],
        });
        let locators: HashSet<_> = instances.map(|instance| &instance.locator).collect();
        self.texts.retain(|(_, number), _| locators.contains(&format!("{LOCATOR_PREFIX}{number}")));
        if !self.texts.is_empty() {
            self.definitions.borrow_all();
            let text: String = self.texts.into_values().collect();
            let library = compiler.compile_shared(&text, &self.definitions);
            let library = library.inspect_err(|failure| failure.note(COMPILER, watch));
            contents.statics.reload =
                library.map_or(Reload::Impossible, |library| Reload::Library(library.bytes));
        }
    }
}

/// How a wrapper names `ty`: without typedefs, which a macro may hide, unless it then has no name.
pub fn spelling(ty: ClangType) -> String {
    let canonical = ty.canonical().spelling();
    if ["(unnamed", "(anonymous"].iter().any(|mark| canonical.contains(mark)) {
        ty.spelling()
    } else {
        canonical
    }
}

/// The type of a parameter that is only passed on. A pointer's own may mention another parameter, as `int a[n]` does.
pub fn passed_spelling(ty: ClangType) -> String {
    let pointers = [CXType_Pointer, CXType_ConstantArray, CXType_IncompleteArray, CXType_VariableArray];
    if pointers.contains(&ty.canonical().kind()) { ANY_POINTER.to_owned() } else { spelling(ty) }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Error {
        match failure {
            Failure::CannotRun(error) => Error::MissingCompiler(error.to_string()),
            Failure::Refused(messages) => Error::DoesNotCompile(messages),
        }
    }
}
