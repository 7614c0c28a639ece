//! The primitives that have instructions of their own.
//!
//! An operation means exactly a call of the primitive that it names. An engine handles the common
//! operands itself and calls that primitive for all others, so errors and rare cases have one home.

use serde::{Deserialize, Serialize};

macro_rules! operations {
    ($(#[$doc:meta])* $family:ident { $($variant:ident = $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum $family {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl $family {
            /// Every operation of this family, in the order of their discriminants.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The name of the primitive that this operation stands for.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// The operation that stands for the primitive called `name`.
            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

operations! {
    /// Integrated primitives of one argument.
    Unary {
        Not = "not",
        IsNull = "null?",
        IsPair = "pair?",
        IsSymbol = "symbol?",
        IsString = "string?",
        IsVector = "vector?",
        IsChar = "char?",
        IsExactInteger = "exact-integer?",
        IsZero = "zero?",
        Car = "car",
        Cdr = "cdr",
        VectorLength = "vector-length",
        Inexact = "inexact",
    }
}

operations! {
    /// Integrated primitives of two arguments.
    Binary {
        Add = "+",
        Subtract = "-",
        Multiply = "*",
        Divide = "/",
        Quotient = "quotient",
        Remainder = "remainder",
        Modulo = "modulo",
        BitwiseAnd = "bitwise-and",
        BitwiseIor = "bitwise-ior",
        BitwiseXor = "bitwise-xor",
        Equal = "=",
        Less = "<",
        Greater = ">",
        LessOrEqual = "<=",
        GreaterOrEqual = ">=",
        Eq = "eq?",
        Eqv = "eqv?",
        Cons = "cons",
        SetCar = "set-car!",
        SetCdr = "set-cdr!",
        VectorRef = "vector-ref",
        BytevectorRef = "bytevector-u8-ref",
        IsRecord = "%record?",
    }
}

operations! {
    /// Integrated primitives of three arguments.
    Ternary {
        VectorSet = "vector-set!",
        BytevectorSet = "bytevector-u8-set!",
        RecordRef = "%record-ref",
    }
}
