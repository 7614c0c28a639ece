//! The Cranelift back end of esh.
#[derive(Default)] pub struct Jit;
impl esh_runtime::engine::Compiler for Jit { fn compile(&mut self, _: &mut esh_runtime::Thread, _: esh_runtime::engine::Job) -> Option<esh_runtime::engine::Code> { None } }
