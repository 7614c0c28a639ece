//! What compiling a function takes, whether it is for this process or for another.

use std::ops::Range;

use cranelift_codegen::ir::{FuncRef, Function, GlobalValue, Signature};
use cranelift_codegen::isa::TargetFrontendConfig;
use cranelift_codegen::{CompiledCode, Context};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use esh_runtime::Thread;
use esh_runtime::code::Site;
use esh_runtime::engine::Job;

use crate::translate::{Memory, Needs, translate};

/// A longer procedure is interpreted: register allocation would take longer than it could win back.
pub const MAX_INSTRUCTIONS: usize = 20_000;

/// Cranelift's settings.
pub const SETTINGS: [(&str, &str); 5] = [
    ("opt_level", "speed"),
    ("enable_pinned_reg", "true"),
    ("preserve_frame_pointers", "true"),
    ("unwind_info", "false"),
    ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
];

/// What a function names outside itself.
pub struct Symbols {
    pub own: FuncRef,
    /// The start of its [table](crate::table), if it is for another process.
    pub table: Option<GlobalValue>,
}

/// Leaves the function for `job` in `context`.
pub fn build(
    thread: &mut Thread,
    job: Job<'_>,
    context: &mut Context,
    signature: &Signature,
    target: TargetFrontendConfig,
    mut declare: impl FnMut(&mut Function) -> Symbols,
) -> Needs {
    let (mut memory, mut scratch) = (Memory::default(), FunctionBuilderContext::new());
    // What a loop brings back to its head is known only after it has been translated.
    loop {
        context.clear();
        context.func.signature = signature.clone();
        let symbols = declare(&mut context.func);
        let builder = FunctionBuilder::new(&mut context.func, &mut scratch);
        if let Some(needs) = translate(thread, job, builder, symbols, target, &mut memory) {
            return needs;
        }
    }
}

/// The site of each range of the code that has one, in order.
pub fn sites(code: &CompiledCode) -> impl Iterator<Item = (Range<u32>, Site)> {
    let ranges = code.buffer.get_srclocs_sorted().iter().filter(|range| !range.loc.is_default());
    ranges.map(|range| (range.start..range.end, Site(range.loc.bits())))
}
