//! The numbers of types, and the fixed range of them that is the same in every runtime.

use esh_kernel::TypeIndex;

use super::collectable::{token_of, type_of_token};
use crate::Value;

/// The position of a type in its runtime's table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeId(pub(super) u32);

macro_rules! built_in_types {
    ($($constant:ident = $name:literal,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Position { $($constant,)* }

        impl TypeId {
            $(#[doc = concat!("The type `", $name, "`.")] pub const $constant: Self = Self(Position::$constant as u32);)*

            /// The names of the built-in types, in order.
            pub(super) const BUILT_IN: &[&str] = &[$($name,)*];
        }
    };
}

built_in_types! {
    TOP = "top",
    FIXNUM = "fixnum",
    BOOLEAN = "boolean",
    NULL = "null",
    EOF = "eof",
    UNSPECIFIED = "unspecified",
    MARKER = "marker",
    CHAR = "char",
    SYMBOL = "symbol",
    KEYWORD = "keyword",
    PAIR = "pair",
    VECTOR = "vector",
    BYTEVECTOR = "bytevector",
    STRING = "string",
    CLOSURE = "procedure",
    PRIMITIVE = "primitive",
    BOX = "box",
    VALUES = "values",
    TEMPLATE = "template",
    CONTINUATION = "continuation",
    PARAMETER = "parameter",
    CONDITION = "condition",
    PORT = "port",
    REGEXP = "regexp",
    ENVIRONMENT = "environment",
    PROGRAM = "program",
    SYNTAX = "syntax",
    EPHEMERON = "ephemeron",
    THREAD = "thread",
    MUTEX = "mutex",
    CONDITION_VARIABLE = "condition-variable",
    TIME = "time",
    OWNER = "owner",
    TYPE = "type",
    TYPE_TOKEN = "type-token",
    GENERIC = "generic",
    METHOD = "method",
    UNBOUND_SLOT = "unbound",
    OBJECT = "object",
    NUMBER = "number",
    ANY_COMPLEX = "complex",
    REAL = "real",
    INTEGER = "integer",
    LIST = "list",
    PROCEDURE = "procedure",
    C_POINTER = "c-pointer",
    ACCESSOR = "accessor",
    SETTABLE = "settable",
    HOST_FUNCTION = "host-function",
    OUT = "&out",
    C_TYPE = "c-type",
    C_MACRO = "c-macro",
    C_INITIALIZER = "c-initializer",
    C_BY_VALUE = "c-by-value",
    CXX_FUNCTION = "c++-function",
    CXX_CLASS = "c++-subclass",
    CXX_MOVED = "c++-move",
    CXX_TARGET = "c++-target",
    FLONUM = "flonum",
    BIGNUM = "bignum",
    RATIO = "ratio",
    COMPLEX = "complex",
    C_FUNCTION = "c-function",
    WIDE = "wide",
}

impl TypeId {
    /// For the types before this one, `eqv?` is identity, and an engine need not ask.
    pub const FIRST_WITH_OWN_EQV: Self = Self::FLONUM;

    /// The type word of this type's values. It exceeds 16 bits, and so matches no value, for a wide type.
    #[inline]
    pub const fn word(self) -> u32 {
        self.0 << 2 | Value::TYPED_TAG as u32
    }

    #[inline]
    pub(crate) const fn from_word(word: u32) -> Self {
        Self(word >> 2)
    }

    /// Whether a type word can name this type.
    #[inline]
    pub const fn fits_word(self) -> bool {
        self.word() <= u16::MAX as u32
    }

    /// The type as a value. Its payload is [`TypeId::word`], so testing against it takes one compare; but that of a
    /// type that can be collected is its token.
    #[inline]
    pub fn value(self) -> Value {
        let is_lasting = self.0 < TypeIndex::FIRST_REMOVABLE.0;
        Value::typed(Self::TYPE, if is_lasting { self.word() as usize } else { token_of(self) })
    }

    #[inline]
    pub(crate) fn from_value_unchecked(value: Value) -> Self {
        // A token is aligned, so it lacks the tag that a word has.
        let is_lasting = value.payload() as u64 & Value::TAG_MASK == Value::TYPED_TAG;
        if is_lasting { Self::from_word(value.payload() as u32) } else { type_of_token(value.payload()) }
    }
}

impl From<TypeIndex> for TypeId {
    #[inline]
    fn from(index: TypeIndex) -> Self {
        Self(index.0)
    }
}

impl From<TypeId> for TypeIndex {
    #[inline]
    fn from(id: TypeId) -> Self {
        Self(id.0)
    }
}
