//! What the x86-64 System V ABI says about each arithmetic type.

use crate::Scalar;

#[derive(Clone, Copy)]
enum Class {
    Boolean,
    Signed,
    Unsigned,
    Real,
    Complex,
}

struct Facts {
    spelling: &'static str,
    size: u64,
    class: Class,
}

impl Scalar {
    /// The words that C itself has for `void` and the arithmetic types.
    pub const KEYWORDS: [&str; 14] = [
        "void",
        "_Bool",
        "char",
        "short",
        "int",
        "long",
        "signed",
        "unsigned",
        "float",
        "double",
        "_Complex",
        "__int128",
        "__int128_t",
        "__uint128_t",
    ];

    const fn facts(self) -> Facts {
        let (spelling, size, class) = match self {
            Scalar::Bool => ("bool", 1, Class::Boolean),
            Scalar::Char => ("char", 1, Class::Signed),
            Scalar::SignedChar => ("signed char", 1, Class::Signed),
            Scalar::UnsignedChar => ("unsigned char", 1, Class::Unsigned),
            Scalar::Short => ("short", 2, Class::Signed),
            Scalar::UnsignedShort => ("unsigned short", 2, Class::Unsigned),
            Scalar::Int => ("int", 4, Class::Signed),
            Scalar::UnsignedInt => ("unsigned int", 4, Class::Unsigned),
            Scalar::Long => ("long", 8, Class::Signed),
            Scalar::UnsignedLong => ("unsigned long", 8, Class::Unsigned),
            Scalar::LongLong => ("long long", 8, Class::Signed),
            Scalar::UnsignedLongLong => ("unsigned long long", 8, Class::Unsigned),
            Scalar::Int128 => ("__int128", 16, Class::Signed),
            Scalar::UnsignedInt128 => ("unsigned __int128", 16, Class::Unsigned),
            Scalar::Float => ("float", 4, Class::Real),
            Scalar::Double => ("double", 8, Class::Real),
            Scalar::LongDouble => ("long double", 16, Class::Real),
            Scalar::ComplexFloat => ("float _Complex", 8, Class::Complex),
            Scalar::ComplexDouble => ("double _Complex", 16, Class::Complex),
            Scalar::ComplexLongDouble => ("long double _Complex", 32, Class::Complex),
        };
        Facts { spelling, size, class }
    }

    /// The type that keywords such as `unsigned long` make, in any order.
    pub fn from_keywords(words: &[&str]) -> Option<Scalar> {
        let mut words = words.to_vec();
        words.sort_unstable();
        Some(match &*words.join(" ") {
            "_Bool" | "bool" => Scalar::Bool,
            "char" => Scalar::Char,
            "char signed" => Scalar::SignedChar,
            "char unsigned" => Scalar::UnsignedChar,
            "short" | "int short" | "short signed" | "int short signed" => Scalar::Short,
            "short unsigned" | "int short unsigned" => Scalar::UnsignedShort,
            "int" | "signed" | "int signed" => Scalar::Int,
            "unsigned" | "int unsigned" => Scalar::UnsignedInt,
            "long" | "int long" | "long signed" | "int long signed" => Scalar::Long,
            "long unsigned" | "int long unsigned" => Scalar::UnsignedLong,
            "long long" | "int long long" | "long long signed" | "int long long signed" => Scalar::LongLong,
            "long long unsigned" | "int long long unsigned" => Scalar::UnsignedLongLong,
            "__int128" | "__int128 signed" | "__int128_t" => Scalar::Int128,
            "__int128 unsigned" | "__uint128_t" => Scalar::UnsignedInt128,
            "float" => Scalar::Float,
            "double" => Scalar::Double,
            "double long" => Scalar::LongDouble,
            "_Complex float" | "complex float" => Scalar::ComplexFloat,
            "_Complex double" | "complex double" => Scalar::ComplexDouble,
            "_Complex double long" | "complex double long" => Scalar::ComplexLongDouble,
            _ => return None,
        })
    }

    /// The size in bytes.
    pub const fn size(self) -> u64 {
        self.facts().size
    }

    /// The alignment in bytes. A complex number is aligned as its parts are.
    pub const fn alignment(self) -> u64 {
        if self.is_complex() { self.size() / 2 } else { self.size() }
    }

    /// How C writes the type.
    pub const fn spelling(self) -> &'static str {
        self.facts().spelling
    }

    /// Whether this is a signed integer type. Plain `char` is one.
    pub const fn is_signed(self) -> bool {
        matches!(self.facts().class, Class::Signed)
    }

    /// Whether this is an integer type other than `bool`.
    pub const fn is_integer(self) -> bool {
        matches!(self.facts().class, Class::Signed | Class::Unsigned)
    }

    /// Whether this is a complex type.
    pub const fn is_complex(self) -> bool {
        matches!(self.facts().class, Class::Complex)
    }
}
