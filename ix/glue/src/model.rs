//! What glue says about a header. These types are the stored format: add variants only at the end of an
//! enum, and change anything else only together with the format version and a migration.

use serde::{Deserialize, Serialize};

use crate::Macro;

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

impl Type {
    /// Whether it is a function, and no typedef of one. This tells a compiled function from a compiled variable.
    pub fn is_function(&self) -> bool {
        matches!(self, Type::Function(_))
    }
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
    /// The length that it was declared with, as in `int fds[2]`. It is 0 for an array of unknown length.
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
    Function { symbol: String, ty: TypeIndex, format: Option<Format> },
    /// A variable, linked by `symbol`.
    Variable { symbol: String, ty: TypeIndex, thread_local: bool },
    /// An enumerator or a constant macro.
    Constant { ty: TypeIndex, value: Literal },
    /// A typedef name or a tag.
    Type(TypeIndex),
    /// Something that could not be imported. It is `callable` if C code would call it.
    Skipped { reason: String, callable: bool },
    /// A macro that is neither a constant nor another name for something.
    Macro(Macro),
    /// A function or variable that the glue's own code holds.
    Compiled(Wrapper),
    /// Something of C++.
    Cxx(crate::cxx::Entity),
    /// The shared library that was linked from a static one. It is declared under [`archive_name`].
    Archive(Vec<u8>),
}

/// Whether one of a glue's libraries is static, so that the glue holds what to load for it.
pub fn is_archive(library: &str) -> bool {
    library.ends_with(".a")
}

/// The name that such a library is declared under.
pub fn archive_name(library: &str) -> String {
    format!("(archive {library})")
}

/// The way to a function or variable in the glue's [`Code`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wrapper {
    /// The symbol of a function without parameters that gives its address.
    pub locator: String,
    pub ty: TypeIndex,
    pub format: Option<Format>,
    /// The symbols that it takes from libraries. It must not be used unless all are defined. With them are the
    /// [shares that it needs](crate::Share::need).
    pub needs: Vec<String>,
    /// For an extern inline function, the symbol of the definition that a library may have.
    pub library_symbol: Option<String>,
}

/// What a `format` attribute says of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Format {
    /// Whether it is like `scanf`, as opposed to `printf`.
    pub scans: bool,
    /// The position of the format among the parameters, from zero.
    pub position: u32,
}

/// A shared library that was compiled from the header.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Code<Bytes> {
    /// Whether it defines names that other code may link to, so that it must be loaded with the glue.
    pub exports: bool,
    /// Empty if there was nothing to compile.
    pub library: Bytes,
}

/// The macros that declare a `static` variable which can change. Each use of one needs its code loaded anew.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Statics<Bytes> {
    /// Their names.
    pub macros: Vec<String>,
    pub reload: Reload<Bytes>,
}

/// What to load for a further use of a macro. It takes all other state from the [`Code`] that is loaded already.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reload<Bytes> {
    /// Nothing can, since that state cannot be shared.
    #[default]
    Impossible,
    /// A library that has the instances of those macros.
    Library(Bytes),
    /// The code itself.
    Code,
}

/// How the header was read, so that more of it can be compiled later.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recipe {
    pub sources: Vec<Source>,
    pub flags: Vec<String>,
}

impl Recipe {
    /// Whether it is C++.
    pub fn is_cxx(&self) -> bool {
        self.flags.iter().any(|flag| flag == crate::cxx::LANGUAGE_FLAG)
    }
}

/// A piece of C to read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    /// A header, as it would stand in `#include`.
    Header(String),
    /// The text itself.
    Text(String),
}

impl From<&str> for Source {
    fn from(header: &str) -> Source {
        Source::Header(header.to_owned())
    }
}

/// The value of a constant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Literal {
    /// An integer, or the address that a pointer constant holds.
    Integer(i128),
    Real(f64),
    /// A string literal, without its final NUL.
    String(Vec<u8>),
    /// A `long double` that no `double` equals: the nearest one, and its own bits.
    LongDouble(f64, u128),
}
