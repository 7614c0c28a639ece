//! The adapter of a C signature: code that takes a callback's arguments as C passed them, calls the procedure,
//! and converts its result.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, AbiParam, InstBuilder, Signature};
use cranelift_codegen::isa::CallConv;
use esh_runtime::Value;
use esh_runtime::c::{CONVERTED, Function, Kind};
use esh_runtime::engine::layout;

use crate::c_data::machine_type;
use crate::operand::Operand;
use crate::translate::Translator;

/// The signature of the adapter of `function`, if it can have one: all that it passes must go in single registers.
pub fn adapter_signature(function: &Function) -> Option<Signature> {
    let plan = function.plan().ok()?;
    let gives_scalar = function.result.kind == Kind::Void || machine_type(function.result).is_some();
    (gives_scalar && plan.usage.stack_words == 0 && plan.va_lists.is_empty()).then_some(())?;
    let params = function.parameters.iter().map(|parameter| machine_type(parameter.ty).map(AbiParam::new));
    Some(Signature {
        params: params.collect::<Option<_>>()?,
        returns: vec![AbiParam::new(I64)],
        call_conv: CallConv::Tail,
    })
}

impl Translator<'_> {
    /// The procedure comes in the boundary's word, and C's result goes there. If that takes more than the usual
    /// conversion, the adapter gives the procedure's result and not [`CONVERTED`].
    pub fn adapt_callback(&mut self, function: &Function, parameters: &[ir::Value]) {
        let procedure = Operand::Word(self.load_thread(I64, layout::thread::C_WORD), None);
        let arguments: Vec<Operand> = function
            .parameters
            .iter()
            .zip(parameters)
            .map(|(parameter, &raw)| self.operand_of_c(parameter.ty, raw))
            .collect();
        let result = self.call_entry(procedure, &arguments);
        let converted = |this: &mut Self, otherwise: ir::Block| {
            let raw = match function.result.kind {
                Kind::Scalar(scalar) => this.number_for_c(scalar, Operand::Word(result, None), otherwise),
                Kind::Pointer(_) => {
                    let is_null = this.compare(IntCC::Equal, result, Value::FALSE);
                    this.unless(is_null, otherwise);
                    this.integer(0)
                }
                _ => this.integer(0),
            };
            this.store_thread(raw, layout::thread::C_WORD);
            this.constant(CONVERTED)
        };
        let outcome = self.mostly(converted, |_| result);
        self.builder.ins().return_(&[outcome]);
    }
}
