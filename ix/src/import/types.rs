//! Lowers clang's types into the glue's type table.
//!
//! A type is added after those that it refers to. Records break the cycles: one gets its place when it is
//! first met, after the records that it holds by value, and its fields are lowered at the end.

#![allow(non_upper_case_globals, reason = "libclang's constants keep their C names")]

use std::collections::HashMap;

use clang_sys::*;
use esh_glue::{Field, Layout, Parameter, Record, Scalar, Signature, Type, TypeIndex};

use super::clang::{ClangType, Cursor};
use super::cxx::names;
use super::{attributes, fingerprint};

#[derive(Default)]
pub struct Types<'unit> {
    table: Vec<Type>,
    interned: HashMap<Type, TypeIndex>,
    /// Typedefs, records and enumerations, by their first declaration.
    declared: HashMap<Cursor<'unit>, TypeIndex>,
    records_without_fields: Vec<(TypeIndex, ClangType<'unit>)>,
    is_cxx: bool,
}

impl<'unit> Types<'unit> {
    pub fn for_cxx() -> Self {
        Types { is_cxx: true, ..Types::default() }
    }

    pub fn lower(&mut self, ty: ClangType<'unit>) -> TypeIndex {
        let index = self.lower_unqualified(ty);
        if ty.is_const() { self.add_const(index) } else { index }
    }

    /// Lowers a type without the qualifiers written directly on it.
    pub fn lower_unqualified(&mut self, ty: ClangType<'unit>) -> TypeIndex {
        let lowered = match ty.kind() {
            CXType_Void => Type::Void,
            CXType_Elaborated => return self.lower(ty.named()),
            // A name such as `value_type` means nothing outside its class.
            CXType_Typedef if self.is_cxx && !names::is_global(ty.declaration()) => {
                return self.lower(ty.canonical());
            }
            CXType_LValueReference | CXType_RValueReference => Type::Pointer(self.lower(ty.pointee())),
            CXType_NullPtr => Type::Pointer(self.intern(Type::Void)),
            kind @ (CXType_WChar | CXType_Char16 | CXType_Char32) => {
                let (name, scalar) = match kind {
                    CXType_WChar => ("wchar_t", Scalar::Int),
                    CXType_Char16 => ("char16_t", Scalar::UnsignedShort),
                    _ => ("char32_t", Scalar::UnsignedInt),
                };
                Type::Typedef {
                    name: name.into(),
                    target: self.intern(Type::Scalar(scalar)),
                    alignment: None,
                }
            }
            CXType_Typedef | CXType_Record | CXType_Enum => return self.lower_declared(ty.declaration()),
            CXType_Pointer if ty.size() == Some(size_of::<usize>() as u64) => {
                Type::Pointer(self.lower(ty.pointee()))
            }
            CXType_ConstantArray | CXType_IncompleteArray | CXType_VariableArray => {
                Type::Array { element: self.lower(ty.element()), length: ty.length() }
            }
            CXType_FunctionProto | CXType_FunctionNoProto if ty.has_c_convention() => {
                let parameters = ty.parameters().into_iter().map(|ty| self.parameter(ty)).collect();
                return self.function(ty, parameters);
            }
            // An atomic record may be larger or more aligned than the plain one.
            CXType_Atomic if has_same_layout(ty, ty.atomic_value()) => return self.lower(ty.atomic_value()),
            kind if kind != ty.canonical().kind() => return self.lower(ty.canonical()),
            _ => scalar(ty).map_or_else(|| opaque(ty), Type::Scalar),
        };
        self.intern(lowered)
    }

    /// The function type `ty`, with parameters that the caller has lowered.
    pub fn function(&mut self, ty: ClangType<'unit>, parameters: Vec<Parameter>) -> TypeIndex {
        let result = self.lower_unqualified(ty.result());
        self.intern(Type::Function(Signature { result, parameters, variadic: ty.is_variadic() }))
    }

    /// An unnamed parameter that is declared with the type `written`, adjusted as C does.
    pub fn parameter(&mut self, written: ClangType<'unit>) -> Parameter {
        let written = transparent_member(written).unwrap_or(written);
        let declared = self.lower(written);
        let (underlying, is_const) = self.underlying(declared);
        let (ty, bound) = match *underlying {
            Type::Array { element, length } => {
                let element = if is_const { self.add_const(element) } else { element };
                (self.intern(Type::Pointer(element)), length.or(Some(0)))
            }
            Type::Function(_) => (self.intern(Type::Pointer(declared)), None),
            _ => (self.lower_unqualified(written), None),
        };
        Parameter { name: None, ty, bound, nonnull: false }
    }

    /// What lies under a type's typedefs and qualifiers, and whether one of those is `const`.
    pub fn underlying(&self, index: TypeIndex) -> (&Type, bool) {
        match &self.table[index.0 as usize] {
            Type::Typedef { target, .. } => self.underlying(*target),
            Type::Const(inner) => (self.underlying(*inner).0, true),
            ty => (ty, false),
        }
    }

    /// Completes the records, and returns the table.
    pub fn finish(mut self) -> Vec<Type> {
        while self.complete_next(|_| 0).is_some() {}
        fingerprint::assign(&mut self.table);
        self.table
    }

    /// Gives a record its fields, and a fingerprint to start from, and returns it.
    pub fn complete_next(&mut self, seed: impl FnOnce(ClangType) -> u64) -> Option<ClangType<'unit>> {
        let (index, ty) = self.records_without_fields.pop()?;
        let layout = self.layout(ty).map(|layout| Layout { fingerprint: seed(ty), ..layout });
        if let Type::Record(record) = &mut self.table[index.0 as usize] {
            record.layout = layout;
        }
        Some(ty)
    }

    fn lower_declared(&mut self, declaration: Cursor<'unit>) -> TypeIndex {
        let first = declaration.first_declaration();
        if let Some(&index) = self.declared.get(&first) {
            return index;
        }
        let index = match declaration.kind() {
            CXCursor_TypedefDecl | CXCursor_TypeAliasDecl => self.typedef(declaration),
            CXCursor_EnumDecl => self.intern(enumeration(declaration, self.is_cxx)),
            _ => self.place_record(declaration),
        };
        self.declared.insert(first, index);
        index
    }

    fn typedef(&mut self, declaration: Cursor<'unit>) -> TypeIndex {
        // A later declaration may be written in terms of the name itself: `typedef T T;`.
        let written = declaration.first_declaration().typedef_target();
        let alignment = declaration.ty().alignment().filter(|&own| Some(own) != written.alignment());
        let target = self.lower(written);
        self.intern(Type::Typedef { name: declaration.name(), target, alignment })
    }

    fn place_record(&mut self, declaration: Cursor<'unit>) -> TypeIndex {
        let ty = declaration.ty();
        for field in ty.fields().into_iter().filter(|field| field.is_public()) {
            let mut held = field.ty().canonical();
            loop {
                held = match held.kind() {
                    CXType_ConstantArray | CXType_IncompleteArray => held.element(),
                    CXType_Atomic => held.atomic_value(),
                    _ => break,
                };
            }
            if held.kind() == CXType_Record {
                self.lower_declared(held.declaration());
            }
        }
        let is_union = declaration.kind() == CXCursor_UnionDecl;
        let spelling = match (declaration.is_unnamed(), is_union) {
            (true, true) => "union (unnamed)".to_owned(),
            (true, false) => "struct (unnamed)".to_owned(),
            (false, _) if self.is_cxx => names::record(ty),
            (false, _) => ty.spelling(),
        };
        let index = self.push(Type::Record(Record { is_union, spelling, layout: None }));
        self.records_without_fields.push((index, ty));
        index
    }

    fn layout(&mut self, record: ClangType<'unit>) -> Option<Layout> {
        let (size, alignment) = (record.size()?, record.alignment()?);
        let fields = record.fields().into_iter().filter(|field| field.is_public()).map(|field| {
            Some(Field {
                // Some versions of libclang name an anonymous member "(anonymous struct at ...)".
                name: Some(field.name()).filter(|name| !name.is_empty() && !name.contains('(')),
                ty: self.lower(field.ty()),
                offset_bits: field.offset_bits()?,
                width_bits: field.width_bits(),
            })
        });
        Some(Layout { size, alignment, fingerprint: 0, fields: fields.collect::<Option<_>>()? })
    }

    /// As in C, qualifying an array qualifies its elements.
    fn add_const(&mut self, index: TypeIndex) -> TypeIndex {
        match self.table[index.0 as usize] {
            Type::Const(_) => index,
            Type::Array { element, length } => {
                let element = self.add_const(element);
                self.intern(Type::Array { element, length })
            }
            _ => self.intern(Type::Const(index)),
        }
    }

    pub fn intern(&mut self, ty: Type) -> TypeIndex {
        if let Some(&index) = self.interned.get(&ty) {
            return index;
        }
        let index = self.push(ty.clone());
        self.interned.insert(ty, index);
        index
    }

    fn push(&mut self, ty: Type) -> TypeIndex {
        self.table.push(ty);
        TypeIndex(self.table.len() as u32 - 1)
    }
}

/// The name of a record or an enumeration that has a tag, such as `struct stat`.
pub fn tagged_name(declaration: Cursor) -> Option<String> {
    Some(declaration.ty().spelling()).filter(|spelling| spelling.contains(' ') && !declaration.is_unnamed())
}

/// The integer type of an enumerator.
pub fn enumerator_scalar(enumerator: Cursor) -> Option<Scalar> {
    let ty = enumerator.ty().canonical();
    scalar(if ty.kind() == CXType_Enum { ty.declaration().enum_representation() } else { ty })
}

/// The value of an enumerator.
pub fn enumerator_value(enumerator: Cursor) -> i128 {
    if enumerator_scalar(enumerator).is_some_and(Scalar::is_signed) {
        enumerator.signed_enumerator()
    } else {
        enumerator.unsigned_enumerator()
    }
}

fn enumeration(declaration: Cursor, is_cxx: bool) -> Type {
    let Some(representation) = scalar(declaration.enum_representation()) else {
        return opaque(declaration.ty());
    };
    let enumerators = (declaration.children().into_iter())
        .filter(|child| child.kind() == CXCursor_EnumConstantDecl)
        .map(|enumerator| (enumerator.name(), enumerator_value(enumerator)));
    let tag = match is_cxx {
        true => (!declaration.is_unnamed()).then(|| names::spelling(declaration.ty())),
        false => tagged_name(declaration).map(|_| declaration.name()),
    };
    Type::Enum { tag, representation, enumerators: enumerators.collect() }
}

/// A transparent union is passed as its first member is. The socket functions take their addresses so.
fn transparent_member(ty: ClangType) -> Option<ClangType> {
    let ty = ty.canonical();
    if ty.kind() != CXType_Record || !attributes::is_transparent_union(ty.declaration()) {
        return None;
    }
    Some(ty.fields().first()?.ty())
}

fn has_same_layout(one: ClangType, other: ClangType) -> bool {
    one.size() == other.size() && one.alignment() == other.alignment()
}

fn opaque(ty: ClangType) -> Type {
    let spelling = ty.spelling().trim_start_matches("const ").to_owned();
    Type::Opaque { spelling, size: ty.size().unwrap_or(0), alignment: ty.alignment().unwrap_or(1) }
}

/// The arithmetic type that `ty` is, unless a flag such as `-mlong-double-64` has changed its size.
pub fn scalar(ty: ClangType) -> Option<Scalar> {
    let ty = ty.canonical();
    let scalar = match ty.kind() {
        CXType_Bool => Scalar::Bool,
        CXType_Char_S => Scalar::Char,
        CXType_SChar => Scalar::SignedChar,
        CXType_Char_U | CXType_UChar => Scalar::UnsignedChar,
        CXType_Short => Scalar::Short,
        CXType_UShort => Scalar::UnsignedShort,
        CXType_Int => Scalar::Int,
        CXType_UInt => Scalar::UnsignedInt,
        CXType_Long => Scalar::Long,
        CXType_ULong => Scalar::UnsignedLong,
        CXType_LongLong => Scalar::LongLong,
        CXType_ULongLong => Scalar::UnsignedLongLong,
        CXType_Int128 => Scalar::Int128,
        CXType_UInt128 => Scalar::UnsignedInt128,
        CXType_Float => Scalar::Float,
        CXType_Double => Scalar::Double,
        CXType_LongDouble => Scalar::LongDouble,
        CXType_Complex => match ty.element().kind() {
            CXType_Float => Scalar::ComplexFloat,
            CXType_Double => Scalar::ComplexDouble,
            CXType_LongDouble => Scalar::ComplexLongDouble,
            _ => return None,
        },
        _ => return None,
    };
    (ty.size() == Some(scalar.size())).then_some(scalar)
}
