//! Calls of generic functions. One that has always gone to the same method checks the types, and calls that.

use cranelift_codegen::ir::condcodes::IntCC;
use esh_runtime::TypeId;
use esh_runtime::dispatch::{Generic, Guess};

use crate::operand::Operand;
use crate::translate::Translator;

impl Translator<'_> {
    /// The procedure that the call comes to, for as long as its types and the methods stay as they have been.
    pub fn expect_method(&mut self, callee: Operand, arguments: &[Operand]) -> Option<Operand> {
        let generic: Generic = callee.constant().filter(|_| self.may_exit())?.to()?;
        let Guess { stamp, types, procedure } =
            generic.guess(arguments.len(), self.point.feedback().receiver_type())?;
        let typed = || arguments.iter().copied().zip(types.iter().copied());
        typed().all(|(argument, id)| argument.known_type().is_none_or(|known| known == id)).then_some(())?;
        // The number of a class that was collected could go to another.
        self.retained.extend(types.iter().map(|id| id.value()));
        self.guess(|this| {
            let generic = this.constant(generic.value());
            let current = this.slot(generic, Generic::STAMP);
            let is_unchanged = this.compare(IntCC::Equal, current, stamp);
            this.require(is_unchanged);
            for (argument, id) in typed().filter(|(argument, _)| argument.known_type().is_none()) {
                _ = if id == TypeId::FLONUM { this.as_real(argument) } else { this.as_typed(argument, id) };
            }
        });
        Some(Operand::Constant(procedure))
    }
}
