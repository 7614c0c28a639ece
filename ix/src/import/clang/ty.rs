//! Types as libclang sees them.

use std::marker::PhantomData;

use clang_sys::*;

use super::{Cursor, Unit, queries, take_string};

/// A type, with the typedefs and qualifiers that it was written with.
#[derive(Clone, Copy)]
pub struct ClangType<'unit> {
    pub(super) raw: CXType,
    unit: PhantomData<&'unit Unit>,
}

impl<'unit> ClangType<'unit> {
    /// # Safety
    ///
    /// `raw` must be invalid or belong to a unit that lives for `'unit`.
    pub(super) unsafe fn new(raw: CXType) -> ClangType<'unit> {
        ClangType { raw, unit: PhantomData }
    }

    queries! {
        fn spelling -> String = clang_getTypeSpelling, take_string;
        /// The type with every typedef replaced.
        fn canonical -> ClangType<'unit> = clang_getCanonicalType, ClangType::new;
        fn declaration -> Cursor<'unit> = clang_getTypeDeclaration, Cursor::new;
        /// Whether `const` is written here, rather than inside a typedef.
        fn is_const -> bool = clang_isConstQualifiedType, |answer| answer != 0;
        fn size -> Option<u64> = clang_Type_getSizeOf, |bytes| u64::try_from(bytes).ok();
        fn alignment -> Option<u64> = clang_Type_getAlignOf, |bytes| u64::try_from(bytes).ok();
        /// What an elaborated type such as `struct stat` names.
        fn named -> ClangType<'unit> = clang_Type_getNamedType, ClangType::new;
        fn pointee -> ClangType<'unit> = clang_getPointeeType, ClangType::new;
        /// The element of an array, or the part of a complex number.
        fn element -> ClangType<'unit> = clang_getElementType, ClangType::new;
        fn length -> Option<u64> = clang_getArraySize, |length| u64::try_from(length).ok();
        fn atomic_value -> ClangType<'unit> = clang_Type_getValueType, ClangType::new;
        fn result -> ClangType<'unit> = clang_getResultType, ClangType::new;
        /// Whether a function type ends in `...` or has no prototype.
        fn is_variadic -> bool = clang_isFunctionTypeVariadic, |answer| answer != 0;
        fn has_c_convention -> bool = clang_getFunctionTypeCallingConv, |kind| kind == CXCallingConv_C;
    }

    pub fn kind(self) -> CXTypeKind {
        self.raw.kind
    }

    /// The parameter types of a function type, as written: arrays have not decayed.
    pub fn parameters(self) -> Vec<ClangType<'unit>> {
        // SAFETY: The unit is live. The count is negative for other kinds of type.
        unsafe {
            let count = clang_getNumArgTypes(self.raw);
            (0..count).map(|index| ClangType::new(clang_getArgType(self.raw, index as _))).collect()
        }
    }

    /// The fields of a record, including the unnamed ones that hold its anonymous members.
    pub fn fields(self) -> Vec<Cursor<'unit>> {
        extern "C" fn push(field: CXCursor, list: CXClientData) -> CXVisitorResult {
            // SAFETY: `list` is the vector below, and a field belongs to its record's unit.
            unsafe { (*list.cast::<Vec<Cursor>>()).push(Cursor::new(field)) };
            CXVisit_Continue
        }
        let mut fields = Vec::new();
        // SAFETY: The unit is live, and `push` uses the vector only during this call.
        unsafe { clang_Type_visitFields(self.raw, push, (&raw mut fields).cast()) };
        fields
    }
}
