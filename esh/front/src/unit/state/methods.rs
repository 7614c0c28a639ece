//! What shows, when code runs, that the methods of built-in procedures may change what it computes.
//!
//! A *chance* is a point at which such a procedure looks for a method. It counts whether or not there is one, since another
//! run may have it.

/// How many chances some code has come to.
#[derive(Clone, Copy, Debug, Default)]
pub struct MethodChances {
    /// Those at which a value of a built-in type is printed, or asked whether it is a procedure. Ordinary macros do that,
    /// and hardly a program has such a method. So their code is compiled on the premise that there is none.
    pub ordinary: u64,
    /// All others. A macro that comes to one is taken to have state.
    pub unusual: u64,
}

impl MethodChances {
    /// Those that have been added since the counts were `earlier`.
    pub fn since(self, earlier: Self) -> Self {
        Self { ordinary: self.ordinary - earlier.ordinary, unusual: self.unusual - earlier.unusual }
    }
}
