//! Cursors: the nodes of a parsed translation unit.

use std::collections::HashSet;
use std::convert::identity;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ptr;

use clang_sys::*;

use super::{ClangType, Unit, queries, take_string, tokenize};

/// A declaration, an expression, an attribute or a directive.
#[derive(Clone, Copy)]
pub struct Cursor<'unit> {
    pub(super) raw: CXCursor,
    unit: PhantomData<&'unit Unit>,
}

/// A place in a file. What comes from a macro is placed where the macro is used.
#[derive(Clone, Debug)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

/// The value of a constant expression.
pub enum Number {
    Bits(u64),
    Real(f64),
}

impl<'unit> Cursor<'unit> {
    /// # Safety
    ///
    /// `raw` must be null or belong to a unit that lives for `'unit`.
    pub(super) unsafe fn new(raw: CXCursor) -> Cursor<'unit> {
        Cursor { raw, unit: PhantomData }
    }

    queries! {
        fn name -> String = clang_getCursorSpelling, take_string;
        fn ty -> ClangType<'unit> = clang_getCursorType, ClangType::new;
        fn location -> Option<Location> = clang_getCursorLocation, Location::new;
        /// The first of the declarations of the same entity.
        fn first_declaration -> Cursor<'unit> = clang_getCanonicalCursor, Cursor::new;
        /// The declaration that an expression names.
        fn referenced -> Cursor<'unit> = clang_getCursorReferenced, Cursor::new;
        fn definition -> Option<Cursor<'unit>> =
            clang_getCursorDefinition, |raw| (clang_Cursor_isNull(raw) == 0).then(|| Cursor::new(raw));
        fn is_inline -> bool = clang_Cursor_isFunctionInlined, |answer| answer != 0;
        fn is_marked_extern -> bool = clang_Cursor_getStorageClass, |class| class == CX_SC_Extern;
        /// The first paragraph of the doc comment.
        fn brief_comment -> String = clang_Cursor_getBriefCommentText, take_string;
        fn linkage -> CXLinkageKind = clang_getCursorLinkage, identity;
        fn is_thread_local -> bool = clang_getCursorTLSKind, |kind| kind != CXTLS_None;
        fn has_attributes -> bool = clang_Cursor_hasAttrs, |answer| answer != 0;
        /// Whether a record or an enumeration has neither a tag nor a typedef name.
        fn is_unnamed -> bool = clang_Cursor_isAnonymous, |answer| answer != 0;
        fn is_function_like_macro -> bool = clang_Cursor_isMacroFunctionLike, |answer| answer != 0;
        fn typedef_target -> ClangType<'unit> = clang_getTypedefDeclUnderlyingType, ClangType::new;
        fn enum_representation -> ClangType<'unit> = clang_getEnumDeclIntegerType, ClangType::new;
        fn signed_enumerator -> i128 = clang_getEnumConstantDeclValue, i128::from;
        fn unsigned_enumerator -> i128 = clang_getEnumConstantDeclUnsignedValue, i128::from;
        fn offset_bits -> Option<u64> = clang_Cursor_getOffsetOfField, |bits| u64::try_from(bits).ok();
        fn width_bits -> Option<u32> = clang_getFieldDeclBitWidth, |bits| u32::try_from(bits).ok();
        /// The path that an inclusion resolved to, or nothing.
        fn included_file -> String = clang_getIncludedFile, |file| take_string(clang_getFileName(file));
    }

    pub fn kind(self) -> CXCursorKind {
        self.raw.kind
    }

    pub fn is_in(self, files: &HashSet<String>) -> bool {
        self.location().is_some_and(|location| files.contains(&location.file))
    }

    pub fn children(self) -> Vec<Cursor<'unit>> {
        self.visit::<CXChildVisit_Continue>()
    }

    /// The children, and theirs, in source order.
    pub fn descendants(self) -> Vec<Cursor<'unit>> {
        self.visit::<CXChildVisit_Recurse>()
    }

    fn visit<const NEXT: CXChildVisitResult>(self) -> Vec<Cursor<'unit>> {
        extern "C" fn push<const NEXT: CXChildVisitResult>(
            child: CXCursor,
            _parent: CXCursor,
            list: CXClientData,
        ) -> CXChildVisitResult {
            // SAFETY: `list` is the vector below, and a child belongs to its parent's unit.
            unsafe { (*list.cast::<Vec<Cursor>>()).push(Cursor::new(child)) };
            NEXT
        }
        let mut children = Vec::new();
        // SAFETY: The unit is live, and `push` uses the vector only during this call.
        unsafe { clang_visitChildren(self.raw, push::<NEXT>, (&raw mut children).cast()) };
        children
    }

    /// The parameters of a function.
    pub fn parameters(self) -> Vec<Cursor<'unit>> {
        // SAFETY: The unit is live. The count is negative for other kinds of cursor.
        unsafe {
            let count = clang_Cursor_getNumArguments(self.raw);
            (0..count).map(|index| Cursor::new(clang_Cursor_getArgument(self.raw, index as _))).collect()
        }
    }

    /// Whether a macro was defined by a flag.
    pub fn is_from_command_line(self) -> bool {
        self.presumed_file() == "<command line>"
    }

    /// The file that it is in according to `#line`.
    pub fn presumed_file(self) -> String {
        let mut file = CXString::default();
        // SAFETY: The unit is live, and libclang skips the results whose pointers are null.
        unsafe {
            let location = clang_getCursorLocation(self.raw);
            clang_getPresumedLocation(location, &mut file, ptr::null_mut(), ptr::null_mut());
            take_string(file)
        }
    }

    /// The source tokens, without comments.
    pub fn tokens(self) -> Vec<String> {
        // SAFETY: The unit is live, and the range and the tokens are its own.
        unsafe {
            let unit = clang_Cursor_getTranslationUnit(self.raw);
            tokenize(unit, clang_getCursorExtent(self.raw), |token| {
                let is_code = clang_getTokenKind(token) != CXToken_Comment;
                is_code.then(|| take_string(clang_getTokenSpelling(unit, token)))
            })
        }
    }

    /// A declaration as clang prints it, without its body. Macros are expanded and attributes have their
    /// standard spelling, which makes this the way to read those that libclang has no cursor for.
    pub fn printed(self) -> String {
        self.print(true)
    }

    /// The same with its body.
    pub fn printed_whole(self) -> String {
        self.print(false)
    }

    fn print(self, is_terse: bool) -> String {
        // SAFETY: The unit is live, and the policy is disposed of after its only use.
        unsafe {
            let policy = clang_getCursorPrintingPolicy(self.raw);
            clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_TerseOutput, is_terse.into());
            let text = take_string(clang_getCursorPrettyPrinted(self.raw, policy));
            clang_PrintingPolicy_dispose(policy);
            text
        }
    }

    /// The value of the initializer of a variable, which must be no wider than 64 bits if it is an integer.
    pub fn evaluate(self) -> Option<Number> {
        // SAFETY: The unit is live. A result is read as the kind that it has, and then disposed of.
        unsafe {
            let result = ptr::NonNull::new(clang_Cursor_Evaluate(self.raw))?.as_ptr();
            let number = match clang_EvalResult_getKind(result) {
                CXEval_Int => Some(Number::Bits(clang_EvalResult_getAsUnsigned(result))),
                CXEval_Float => Some(Number::Real(clang_EvalResult_getAsDouble(result))),
                _ => None,
            };
            clang_EvalResult_dispose(result);
            number
        }
    }
}

impl PartialEq for Cursor<'_> {
    fn eq(&self, other: &Self) -> bool {
        // SAFETY: Both units are live.
        unsafe { clang_equalCursors(self.raw, other.raw) != 0 }
    }
}

impl Eq for Cursor<'_> {}

impl Hash for Cursor<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        // SAFETY: The unit is live.
        unsafe { clang_hashCursor(self.raw) }.hash(hasher);
    }
}

impl Location {
    /// # Safety
    ///
    /// `raw` must be null or belong to a live unit.
    pub(super) unsafe fn new(raw: CXSourceLocation) -> Option<Location> {
        let (mut file, mut line, mut column) = (ptr::null_mut(), 0, 0);
        // SAFETY: The caller vouches for `raw`, and libclang skips the result whose pointer is null.
        unsafe {
            clang_getExpansionLocation(raw, &mut file, &mut line, &mut column, ptr::null_mut());
            (!file.is_null()).then(|| Location { file: take_string(clang_getFileName(file)), line, column })
        }
    }
}
