//! What glue says about a header. These types are the stored format: add variants only at the end of an
//! enum, and change anything else only together with the format version and a migration.

use serde::{Deserialize, Serialize};

/// The position of a type in its glue's table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TypeIndex(pub u32);

/// A C type. Only a record can be part of a cycle.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    /// `void`.
    Void,
    /// An arithmetic type.
    Scalar(Scalar),
    /// A pointer to the type.
    Pointer(TypeIndex),
    /// The type, qualified by `const`. Other qualifiers are dropped.
    Const(TypeIndex),
    /// An array; `length` is absent for `[]`.
    Array { element: TypeIndex, length: Option<u64> },
    /// A function, as opposed to a pointer to one.
    Function(Signature),
    /// A struct or union.
    Record(Record),
    /// An enumeration. Its enumerators are also constants of the glue.
    Enum { tag: Option<String>, representation: Scalar, enumerators: Vec<(String, i128)> },
    /// Another name for a type; `alignment` is present if an attribute changes it.
    Typedef { name: String, target: TypeIndex, alignment: Option<u64> },
    /// A type whose values cannot be read or passed, such as a vector.
    Opaque { spelling: String, size: u64, alignment: u64 },
}

/// The arithmetic types of C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Scalar {
    Bool,
    Char,
    SignedChar,
    UnsignedChar,
    Short,
    UnsignedShort,
    Int,
    UnsignedInt,
    Long,
    UnsignedLong,
    LongLong,
    UnsignedLongLong,
    Int128,
    UnsignedInt128,
    Float,
    Double,
    LongDouble,
    ComplexFloat,
    ComplexDouble,
    ComplexLongDouble,
}

/// The type of a function.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Signature {
    pub result: TypeIndex,
    pub parameters: Vec<Parameter>,
    /// Whether `...` follows the parameters. An unprototyped function has no parameters and is variadic.
    pub variadic: bool,
}

/// A parameter of a function.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Parameter {
    pub name: Option<String>,
    /// The type after adjustment: never an array or a function.
    pub ty: TypeIndex,
    /// The length that it was declared with, as in `int fds[2]`.
    pub bound: Option<u64>,
    /// Whether an attribute forbids NULL.
    pub nonnull: bool,
}

/// A struct or union.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Record {
    pub is_union: bool,
    /// How C names it: `struct stat`, the first typedef of an untagged one, or `struct (unnamed)`.
    pub spelling: String,
    /// Absent while the type is incomplete.
    pub layout: Option<Layout>,
}

/// The definition of a record.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Layout {
    pub size: u64,
    pub alignment: u64,
    /// A hash of the definition that is the same in every glue that holds this type. Records reached
    /// through a pointer count by their spelling alone.
    pub fingerprint: u64,
    pub fields: Vec<Field>,
}

/// A member of a record.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    /// Absent for an anonymous struct or union, and for a bitfield that only pads.
    pub name: Option<String>,
    pub ty: TypeIndex,
    pub offset_bits: u64,
    /// Present for a bitfield.
    pub width_bits: Option<u32>,
}

/// What a name means. Tags are names too, spelled `struct stat`, `union sigval` and `enum color`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Declaration {
    pub name: String,
    pub entity: Entity,
    /// The header that declares it, as an index into the glue's files, and the line there.
    pub origin: Option<(u32, u32)>,
    /// The doc comment.
    pub documentation: Option<String>,
}

/// The kinds of thing that a name can mean.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Entity {
    /// A function of type `ty`, linked by `symbol`.
    Function { symbol: String, ty: TypeIndex },
    /// A variable, linked by `symbol`.
    Variable { symbol: String, ty: TypeIndex, thread_local: bool },
    /// An enumerator or a constant macro.
    Constant { ty: TypeIndex, value: Literal },
    /// A typedef name or a tag.
    Type(TypeIndex),
    /// Something that could not be imported. It is `callable` if C code would call it.
    Skipped { reason: String, callable: bool },
}

/// The value of a constant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Literal {
    /// An integer, or the address that a pointer constant holds.
    Integer(i128),
    Real(f64),
    /// A string literal, without its final NUL.
    String(Vec<u8>),
}
