//! Pure callbacks: a procedure as an ordinary function of C's, which runs while its thread is still away.
//!
//! It is translated like any other, and then judged by what came out. A rare path that would touch the thread, store or
//! call becomes a jump to the general way. If a common path would, there is no such code.
//!
//! Another thread may be collecting meanwhile. That frees nothing which the closure holds for good, but it may free what
//! was read from a slot that can change. So no such value is followed.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, AbiParam, Block, BlockArg, Inst, InstBuilder, Opcode, Signature};
use cranelift_codegen::isa::CallConv;
use esh_glue::Scalar;
use esh_runtime::c::{Function, Kind, PURE_INTEGER_PARAMETERS, restart_of_pure_callback};
use esh_runtime::engine::Job;
use rustc_hash::FxHashSet;

use crate::c_data::machine_type;
use crate::callback::adapter_signature;
use crate::inline::clause_for;
use crate::operand::Operand;
use crate::translate::Translator;

/// A longer procedure is seldom pure, and gains little if it is.
const MAX_INSTRUCTIONS: usize = 200;

/// What the translation of a pure callback keeps.
#[derive(Clone, Copy)]
pub struct Pure {
    result: Scalar,
    /// The block that starts over in the general way.
    restart: Block,
    /// The address of the closure.
    captures: ir::Value,
}

/// The signature of a pure callback, if `job` can be one of type `function`. The closure and the trampoline come last.
pub fn pure_signature(job: Job<'_>, function: &Function) -> Option<Signature> {
    let procedure = &job.template.procedure;
    let is_plain = !function.variadic
        && matches!(function.result.kind, Kind::Scalar(_))
        && procedure.code.len() <= MAX_INSTRUCTIONS;
    clause_for(procedure, function.parameters.len()).filter(|clause| is_plain && !clause.rest)?;
    let mut signature = adapter_signature(function)?;
    let spare = PURE_INTEGER_PARAMETERS.checked_sub(function.plan().ok()?.usage.integers)?;
    signature.params.extend(vec![AbiParam::new(I64); spare + 2]);
    signature.returns =
        vec![AbiParam::new(machine_type(function.result).filter(|ty| ty.is_float()).unwrap_or(I64))];
    Some(signature)
}

impl Translator<'_> {
    pub fn enter_purely(&mut self, function: &Function, parameters: &[ir::Value]) {
        let clause = clause_for(&self.job.template.procedure, function.parameters.len());
        let (Kind::Scalar(result), Some(clause), &[.., closure, _]) =
            (function.result.kind, clause, parameters)
        else {
            unreachable!("it has a pure signature")
        };
        let (restart, body, captures) = (self.cold_block(), self.next_block(), self.payload(closure));
        self.builder.ins().jump(body, &[]);
        self.builder.switch_to_block(restart);
        let signature = Signature { call_conv: CallConv::Tail, ..self.builder.func.signature.clone() };
        let (signature, entry) =
            (self.builder.import_signature(signature), self.entry_address(restart_of_pure_callback()));
        self.builder.ins().return_call_indirect(signature, entry, parameters);

        self.builder.switch_to_block(body);
        self.note_payload(closure, captures);
        self.pure = Some(Pure { result, restart, captures });
        let lease = self.job.lease.expect("a pure callback has a lease");
        let is_broken = self.is_broken(lease);
        self.when(is_broken, restart);
        let typed = function.parameters.iter().zip(parameters);
        let arguments = Vec::from_iter(typed.map(|(parameter, &raw)| self.operand_of_c(parameter.ty, raw)));
        self.start(closure, &arguments, clause.start);
    }

    /// What the function returns for the procedure's result.
    pub fn result_word(&mut self, result: Operand) -> ir::Value {
        match self.pure {
            Some(Pure { result: scalar, restart, .. }) => self.number_for_c(scalar, result, restart),
            None => self.word(result),
        }
    }
}

impl Pure {
    /// Cuts the rare paths off that are not pure, and says whether the common ones are.
    pub fn purify(self, function: &mut ir::Function) -> bool {
        let (mut unsteady, mut reached) =
            (FxHashSet::default(), Vec::from_iter(function.layout.entry_block()));
        let mut next = 0;
        while let Some(&block) = reached.get(next) {
            let known = unsteady.len();
            let instructions = Vec::from_iter(function.layout.block_insts(block));
            if block != self.restart
                && !instructions.iter().all(|&instruction| self.is_pure(function, instruction, &mut unsteady))
            {
                if !function.layout.is_cold(block) {
                    return false;
                }
                let rest = function.dfg.make_block();
                function.layout.split_block(rest, instructions[0]);
                FuncCursor::new(function).at_bottom(block).ins().jump(self.restart, &[]);
            }
            for successor in function.block_successors(block) {
                if !reached.contains(&successor) {
                    reached.push(successor);
                }
            }
            // What has just been found unsteady may flow into a block that has been looked at.
            next = if unsteady.len() > known { 0 } else { next + 1 };
        }
        true
    }

    /// Also adds the values that depend on a slot that can change to `unsteady`.
    fn is_pure(
        self,
        function: &ir::Function,
        instruction: Inst,
        unsteady: &mut FxHashSet<ir::Value>,
    ) -> bool {
        let (graph, data) = (&function.dfg, &function.dfg.insts[instruction]);
        for call in data.branch_destination(&graph.jump_tables, &graph.exception_tables) {
            let passed =
                call.args(&graph.value_lists).zip(graph.block_params(call.block(&graph.value_lists)));
            let spoiled = passed.filter(
                |(argument, _)| matches!(argument, BlockArg::Value(value) if unsteady.contains(value)),
            );
            unsteady.extend(Vec::from_iter(spoiled.map(|(_, &parameter)| parameter)));
        }
        let (opcode, arguments) = (data.opcode(), graph.inst_args(instruction));
        let is_spoiled = arguments.iter().any(|argument| unsteady.contains(argument));
        let reads_heap = data.memflags_data(graph).is_some_and(|flags| flags.notrap() && !flags.readonly());
        if is_spoiled || reads_heap && arguments.first() != Some(&self.captures) {
            unsteady.extend(graph.inst_results(instruction));
        }
        let has_effect = opcode.is_call()
            || opcode.can_store() && opcode != Opcode::AtomicLoad
            || opcode == Opcode::GetPinnedReg;
        !(has_effect || opcode.can_load() && is_spoiled)
    }
}
