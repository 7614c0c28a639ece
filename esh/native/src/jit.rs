//! Compiles into this process's memory.

use cranelift_codegen::{CodegenError, Context};
use cranelift_frontend::FunctionBuilderContext;
use cranelift_jit::{ArenaMemoryProvider, JITBuilder, JITModule};
use cranelift_module::{Module, ModuleError, default_libcall_names};
use esh_runtime::Thread;
use esh_runtime::code::Site;
use esh_runtime::engine::{Code, Compiler, Entry, Job, Start};

use crate::callback::adapter_signature;
use crate::emit::scheme_signature;
use crate::translate::{Memory, Needs, translate};

/// Address space for one interpreter's code, of which each procedure takes at least a page.
const ARENA_BYTES: usize = 1 << 30;
/// A longer procedure is interpreted: register allocation would take longer than it could win back.
const MAX_INSTRUCTIONS: usize = 20_000;

/// The just-in-time compiler of one interpreter. It costs nothing until the first procedure gets hot.
#[derive(Default)]
pub struct Jit {
    module: Option<JITModule>,
    /// Kept for its memory.
    context: Option<Context>,
}

impl Compiler for Jit {
    fn compile(&mut self, thread: &mut Thread, job: Job<'_>) -> Option<Code> {
        if job.template.procedure.code.len() > MAX_INSTRUCTIONS {
            return None;
        }
        let module = match &mut self.module {
            Some(module) => module,
            none => none.insert(new_module()?),
        };
        let signature = match job.start {
            Start::Callback(function) => adapter_signature(function)?,
            Start::Call | Start::Loop(_) => scheme_signature(),
        };
        let id = module.declare_anonymous_function(&signature).ok()?;
        let (context, mut memory) = (self.context.get_or_insert_with(Context::new), Memory::default());
        let mut scratch = FunctionBuilderContext::new();
        // What a loop brings back to its head is known only after it has been translated.
        let Needs { retained, exits } = loop {
            context.clear();
            context.func.signature = signature.clone();
            let own = module.declare_func_in_func(id, &mut context.func);
            let builder = cranelift_frontend::FunctionBuilder::new(&mut context.func, &mut scratch);
            if let Some(needs) = translate(thread, job, builder, own, module.target_config(), &mut memory) {
                break needs;
            }
        };
        let defined = module.define_function(id, context);
        match if defined.is_ok() { module.finalize_definitions() } else { defined } {
            Ok(()) => {}
            Err(
                ModuleError::Allocation { .. }
                | ModuleError::Compilation(CodegenError::ImplLimitExceeded | CodegenError::CodeTooLarge),
            ) => return None,
            Err(error) => panic!("the native back end made bad code: {error:?}"),
        }
        let ranges = context
            .compiled_code()?
            .buffer
            .get_srclocs_sorted()
            .iter()
            .filter(|range| !range.loc.is_default());
        let sites = ranges.map(|range| (range.start..range.end, Site(range.loc.bits()))).collect();
        let bytes = context.compiled_code()?.code_buffer().len();
        Some(Code { entry: Entry(module.get_finalized_function(id) as usize), bytes, sites, retained, exits })
    }
}

impl Drop for Jit {
    fn drop(&mut self) {
        if let Some(module) = self.module.take() {
            // SAFETY: a compiler is dropped with its runtime, when none of its code can run any more.
            unsafe { module.free_memory() };
        }
    }
}

fn new_module() -> Option<JITModule> {
    let verify = if cfg!(debug_assertions) { "true" } else { "false" };
    let flags = [
        ("opt_level", "speed"),
        ("enable_pinned_reg", "true"),
        ("preserve_frame_pointers", "true"),
        ("unwind_info", "false"),
        ("enable_verifier", verify),
    ];
    let mut builder =
        JITBuilder::with_flags(&flags, default_libcall_names()).expect("these are Cranelift's settings");
    builder.memory_provider(Box::new(ArenaMemoryProvider::new_with_size(ARENA_BYTES).ok()?));
    Some(JITModule::new(builder))
}
