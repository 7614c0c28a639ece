//! What libclang says about the cursors and types that only C++ has.

use std::ptr;

use clang_sys::*;

use super::{ClangType, Cursor, queries, take_string, tokenize};

impl<'unit> Cursor<'unit> {
    queries! {
        /// The namespace or class that it is a member of, wherever it is written.
        fn scope -> Cursor<'unit> = clang_getCursorSemanticParent, Cursor::new;
        fn is_written_in_class -> bool =
            clang_getCursorLexicalParent, |parent: CXCursor| matches!(parent.kind, CXCursor_StructDecl | CXCursor_ClassDecl);
        /// It is also true of what is no member.
        fn is_public -> bool =
            clang_getCXXAccessSpecifier, |access| access != CX_CXXPrivate && access != CX_CXXProtected;
        fn is_private -> bool = clang_getCXXAccessSpecifier, |access| access == CX_CXXPrivate;
        fn is_deleted -> bool = clang_getCursorAvailability, |kind| kind == CXAvailability_NotAvailable;
        fn is_invalid -> bool = clang_isInvalidDeclaration, |answer| answer != 0;
        fn is_definition -> bool = clang_isCursorDefinition, |answer| answer != 0;
        fn is_static_method -> bool = clang_CXXMethod_isStatic, |answer| answer != 0;
        fn is_const_method -> bool = clang_CXXMethod_isConst, |answer| answer != 0;
        fn is_virtual -> bool = clang_CXXMethod_isVirtual, |answer| answer != 0;
        fn is_pure -> bool = clang_CXXMethod_isPureVirtual, |answer| answer != 0;
        fn is_defaulted -> bool = clang_CXXMethod_isDefaulted, |answer| answer != 0;
        fn is_converting -> bool = clang_CXXConstructor_isConvertingConstructor, |answer| answer != 0;
        fn is_copy_constructor -> bool = clang_CXXConstructor_isCopyConstructor, |answer| answer != 0;
        fn is_move_constructor -> bool = clang_CXXConstructor_isMoveConstructor, |answer| answer != 0;
        fn is_virtual_base -> bool = clang_isVirtualBase, |answer| answer != 0;
        fn is_inline_namespace -> bool = clang_Cursor_isInlineNamespace, |answer| answer != 0;
        /// Whether it is a union whose members are those of the scope around it.
        fn is_anonymous_record -> bool = clang_Cursor_isAnonymousRecordDecl, |answer| answer != 0;
        fn is_scoped_enum -> bool = clang_EnumDecl_isScoped, |answer| answer != 0;
        fn is_marked_static -> bool = clang_Cursor_getStorageClass, |class| class == CX_SC_Static;
        /// The kind of declaration that a template gives.
        fn templated_kind -> CXCursorKind = clang_getTemplateCursorKind, std::convert::identity;
        /// The template, or the member of one, that it was made from.
        fn pattern -> Option<Cursor<'unit>> =
            clang_getSpecializedCursorTemplate, |raw| (clang_Cursor_isNull(raw) == 0).then(|| Cursor::new(raw));
        fn symbol -> String = clang_Cursor_getMangling, take_string;
        /// A name that no other entity has.
        fn identity -> String = clang_getCursorUSR, take_string;
    }

    /// What a using-declaration brings in.
    pub fn used(self) -> Vec<Cursor<'unit>> {
        let set = self.referenced().raw;
        // SAFETY: The unit is live. The count is 0 for other kinds of cursor.
        unsafe {
            (0..clang_getNumOverloadedDecls(set))
                .map(|index| Cursor::new(clang_getOverloadedDecl(set, index)))
                .collect()
        }
    }

    /// How far into their file it starts, its name does, and it ends.
    pub fn offsets(self) -> [usize; 3] {
        // SAFETY: The unit is live.
        unsafe {
            let extent = clang_getCursorExtent(self.raw);
            [clang_getRangeStart(extent), clang_getCursorLocation(self.raw), clang_getRangeEnd(extent)]
                .map(|location| place(location).1)
        }
    }

    /// The tokens of its file from where it starts to the one at the offset `last`, with their offsets. Macros are not
    /// expanded, and comments are left out.
    pub fn tokens_until(self, last: usize) -> Vec<(usize, String)> {
        // SAFETY: The unit is live, and the file, the range and the tokens are its own.
        unsafe {
            let unit = clang_Cursor_getTranslationUnit(self.raw);
            let (file, first) = place(clang_getRangeStart(clang_getCursorExtent(self.raw)));
            let [start, end] =
                [first, last + 1].map(|offset| clang_getLocationForOffset(unit, file, offset as _));
            tokenize(unit, clang_getRange(start, end), |token| {
                let (_, offset) = place(clang_getTokenLocation(unit, token));
                let is_code = clang_getTokenKind(token) != CXToken_Comment && offset <= last;
                is_code.then(|| (offset, take_string(clang_getTokenSpelling(unit, token))))
            })
        }
    }
}

/// The file and the offset of `location`, or of the use of the macro that it comes from.
///
/// # Safety
///
/// `location` must be null or belong to a live unit.
unsafe fn place(location: CXSourceLocation) -> (CXFile, usize) {
    let (mut file, mut offset) = (ptr::null_mut(), 0);
    // SAFETY: The caller vouches for `location`, and libclang skips the results whose pointers are null.
    unsafe { clang_getExpansionLocation(location, &mut file, ptr::null_mut(), ptr::null_mut(), &mut offset) };
    (file, offset as usize)
}

impl<'unit> ClangType<'unit> {
    queries! {
        fn is_plain_data -> bool = clang_isPODType, |answer| answer != 0;
        fn ref_qualifier -> CXRefQualifierKind = clang_Type_getCXXRefQualifier, std::convert::identity;
    }

    pub fn is_record(self) -> bool {
        self.kind() == CXType_Record
    }

    pub fn is_reference(self) -> bool {
        matches!(self.kind(), CXType_LValueReference | CXType_RValueReference)
    }

    /// The canonical type, or the one that it refers to.
    pub fn referent(self) -> ClangType<'unit> {
        if self.canonical().is_reference() { self.canonical().pointee() } else { self.canonical() }
    }

    /// The arguments of a template's instance. One that is no type is invalid.
    pub fn template_arguments(self) -> Vec<ClangType<'unit>> {
        // SAFETY: The unit is live. The count is negative for other kinds of type.
        unsafe {
            let count = clang_Type_getNumTemplateArguments(self.raw);
            (0..count)
                .map(|index| ClangType::new(clang_Type_getTemplateArgumentAsType(self.raw, index as _)))
                .collect()
        }
    }
}
