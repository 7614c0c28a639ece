//! Compiles for another process: code that guesses nothing, holds no address and runs on any x86-64 processor.

use std::ops::Range;

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{ExtFuncData, ExternalName, Function, GlobalValueData, UserExternalName};
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, FinalizedRelocTarget};
use esh_front::Span;
use esh_front::bytecode::{Instruction, Procedure};
use esh_runtime::Thread;
use esh_runtime::code::Template;
use esh_runtime::engine::precompiled::{Catalog, Link, Routine, family};
use esh_runtime::engine::{Engine, Job, Start};
use esh_runtime::object::Owned;
use rustc_hash::FxHashMap;

use crate::emit::{WORD, scheme_signature};
use crate::function::{MAX_INSTRUCTIONS, SETTINGS, Symbols, build, sites};

/// The numbers of the two symbols that a function may name.
const OWN: u32 = 0;
const TABLE: u32 = 1;
const FUNCTION_ALIGNMENT: usize = 16;

/// The native code for a file.
#[derive(Default)]
pub struct Precompiled {
    /// The instructions.
    pub code: Vec<u8>,
    /// How many bytes of zeros its tables need.
    pub table_bytes: usize,
    /// Where in the code 4 bytes are to hold the distance from their end to a byte of the tables, and which.
    pub table_references: Vec<(usize, usize)>,
    /// What the runtime needs to know.
    pub catalog: Catalog,
    /// What debuggers need to know.
    pub procedures: Vec<Described>,
}

/// Where the code of a procedure is, and where it came from.
pub struct Described {
    /// Its name.
    pub name: String,
    /// Its place in the code.
    pub range: Range<usize>,
    /// The source of its bytes from each offset on.
    pub spans: Vec<(usize, Span)>,
}

/// Compiles these top-level forms and the procedures in them. Any that is past a limit is left to the interpreter.
pub fn compile_ahead(thread: &mut Thread, forms: &[Owned<Template>]) -> Precompiled {
    let mut flags = settings::builder();
    SETTINGS.iter().for_each(|(name, value)| flags.set(name, value).expect("these are Cranelift's settings"));
    let isa = isa::lookup_by_name("x86_64").expect("Cranelift is built for its host");
    let isa = isa.finish(settings::Flags::new(flags)).expect("the settings agree");
    let common = forms.first().map_or_else(FxHashMap::default, |&any| by_word(Link::common(), thread, any));
    let mut compiler = Compiler { isa, common, context: Context::new(), output: Precompiled::default() };
    for (key, &form) in forms.iter().filter_map(|form| Some((form.procedure.key?, form))) {
        let worthy = family(form).enumerate().skip(only_defines(&form.procedure).into());
        let routines =
            worthy.filter_map(|(position, template)| compiler.compile(thread, template, position)).collect();
        compiler.output.catalog.parts.push((key, routines));
    }
    compiler.output
}

fn only_defines(form: &Procedure) -> bool {
    !form.code.iter().any(|step| matches!(step, Instruction::Call { .. } | Instruction::Loop))
}

fn by_word(
    links: impl Iterator<Item = Link>,
    thread: &Thread,
    template: Owned<Template>,
) -> FxHashMap<u64, Link> {
    links.filter_map(|link| Some((link.word(thread, template)?, link))).collect()
}

fn declare_symbols(function: &mut Function) -> Symbols {
    let [own, table] = [OWN, TABLE].map(|index| {
        ExternalName::user(function.declare_imported_user_function(UserExternalName::new(0, index)))
    });
    let signature = function.import_signature(scheme_signature());
    let table = GlobalValueData::Symbol { name: table, offset: 0.into(), colocated: true, tls: false };
    Symbols {
        own: function.import_function(ExtFuncData {
            name: own,
            signature,
            colocated: true,
            patchable: false,
        }),
        table: Some(function.create_global_value(table)),
    }
}

struct Compiler {
    isa: OwnedTargetIsa,
    common: FxHashMap<u64, Link>,
    context: Context,
    output: Precompiled,
}

impl Compiler {
    fn compile(
        &mut self,
        thread: &mut Thread,
        template: Owned<Template>,
        position: usize,
    ) -> Option<Routine> {
        let (procedure, context) = (&template.procedure, &mut self.context);
        (procedure.code.len() <= MAX_INSTRUCTIONS).then_some(())?;
        let job = Job { template, start: Start::Call, lease: None, prunes: false, engine: Engine::Native };
        let needs =
            build(thread, job, context, &scheme_signature(), self.isa.frontend_config(), declare_symbols);
        let own = by_word(Link::own(&template), thread, template);
        let links = needs.links.iter().map(|word| own.get(word).or(self.common.get(word)).cloned());
        let links: Option<Vec<Link>> = links.collect();
        debug_assert!(links.is_some(), "the code of {:?} holds an address that has no link", procedure.name);
        let links = links?;
        context.compile(&*self.isa, &mut ControlPlane::default()).ok()?;

        let (compiled, output) = (context.compiled_code()?, &mut self.output);
        let (start, table) = (output.code.len().next_multiple_of(FUNCTION_ALIGNMENT), output.table_bytes);
        let (mut code, mut references) = (compiled.code_buffer().to_vec(), Vec::new());
        for relocation in compiled.buffer.relocs() {
            let (
                Reloc::X86PCRel4 | Reloc::X86CallPCRel4,
                FinalizedRelocTarget::ExternalName(ExternalName::User(name)),
            ) = (relocation.kind, &relocation.target)
            else {
                return None;
            };
            let offset = relocation.offset as usize;
            if context.func.params.user_named_funcs()[*name].index == TABLE {
                references.push((start + offset, table));
            } else {
                code[offset..][..4]
                    .copy_from_slice(&((relocation.addend - offset as i64) as i32).to_le_bytes());
            }
        }
        let labels =
            Vec::from_iter(sites(compiled).map(|(range, site)| (range, site.0 - template.site(0).0)));
        let spans = labels.iter().filter_map(|(range, label)| {
            Some((range.start as usize, procedure.spans.get(*label as usize)?.clone()?))
        });
        let head = procedure.source.clone().or_else(|| procedure.spans.first()?.clone());
        let name = procedure
            .name
            .as_ref()
            .map_or(if position == 0 { "top-level" } else { "lambda" }, |name| name.as_str());
        let range = start..start + code.len();
        output.procedures.push(Described {
            name: name.to_owned(),
            range: range.clone(),
            spans: head.map(|span| (0, span)).into_iter().chain(spans).collect(),
        });
        output.code.resize(start, 0);
        output.code.extend(code);
        output.table_references.extend(references);
        output.table_bytes += (1 + links.len()) * WORD;
        Some(Routine { position, code: range, table: table / WORD, links, labels })
    }
}
