//! The forms that are written in Rust: the one list of their names and shapes.

use crate::error::Result;
use crate::{Error, Syntax};

macro_rules! specials {
    ($($variant:ident = $name:literal $(, $operands:literal)?;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(crate) enum Special {
            $($variant,)*
        }

        impl Special {
            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// How its operands are written, for messages. A keyword inside other forms has none.
            fn operands(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!($($operands)?),)*
                }
            }
        }
    };
}

specials! {
    Quote = "quote", "DATUM";
    QuoteWord = "%quote-word", "DATUM";
    Quasiquote = "quasiquote", "TEMPLATE";
    Set = "set!", "PLACE EXPRESSION";
    Begin = "begin", "FORM ...";
    If = "if", "TEST CONSEQUENT [ALTERNATIVE]";
    And = "and", "TEST ...";
    Or = "or", "TEST ...";
    Cond = "cond", "(TEST EXPRESSION ...) ...";
    Case = "case", "KEY ((DATUM ...) EXPRESSION ...) ...";
    Lambda = "lambda", "PARAMETERS BODY ...";
    LambdaStar = "lambda*", "(NAME ... [#:optional NAME ...] [#:key NAME ... [#:allow-other-keys]] [#:rest NAME]) BODY ...";
    CaseLambda = "case-lambda", "(PARAMETERS BODY ...) ...";
    Let = "let", "[NAME] ((VARIABLE VALUE) ...) BODY ...";
    LetStar = "let*", "((VARIABLE VALUE) ...) BODY ...";
    Letrec = "letrec", "((VARIABLE VALUE) ...) BODY ...";
    LetrecStar = "letrec*", "((VARIABLE VALUE) ...) BODY ...";
    LetValues = "let-values", "((PARAMETERS VALUES) ...) BODY ...";
    LetStarValues = "let*-values", "((PARAMETERS VALUES) ...) BODY ...";
    Define = "define", "NAME VALUE) or (define (NAME PARAMETER ...) BODY ...";
    DefineStar = "define*", "(NAME PARAMETER ...) BODY ...";
    DefineValues = "define-values", "PARAMETERS VALUES";
    DefineRecordType = "define-record-type",
        "NAME (CONSTRUCTOR FIELD ...) PREDICATE (FIELD ACCESSOR [MODIFIER]) ...";
    DefineClass = "define-class", "NAME (PARENT ...) (SLOT #:OPTION VALUE ...) ... [#:metaobject OBJECT]";
    DefineGeneric = "define-generic", "NAME";
    DefineAccessor = "define-accessor", "NAME";
    DefineMethod = "define-method", "(NAME (PARAMETER TYPE) ...) BODY ...";
    Method = "method", "((PARAMETER TYPE) ...) BODY ...";
    DefineSyntax = "define-syntax", "NAME TRANSFORMER";
    LetSyntax = "let-syntax", "((NAME TRANSFORMER) ...) BODY ...";
    LetrecSyntax = "letrec-syntax", "((NAME TRANSFORMER) ...) BODY ...";
    SyntaxRules = "syntax-rules", "[ELLIPSIS] (LITERAL ...) (PATTERN TEMPLATE) ...";
    SyntaxCase = "syntax-case", "SYNTAX (LITERAL ...) (PATTERN [TEST] EXPRESSION) ...";
    Syntax = "syntax", "TEMPLATE";
    Quasisyntax = "quasisyntax", "TEMPLATE";
    SyntaxError = "syntax-error", "\"MESSAGE\" FORM ...";
    Include = "include", "\"FILE\" ...";
    IncludeCi = "include-ci", "\"FILE\" ...";
    CondExpand = "cond-expand", "(REQUIREMENT FORM ...) ...";
    DefineLibrary = "define-library", "(NAME ...) DECLARATION ...";
    Import = "import", "(NAME ...) ...";
    CInclude = "c-include", "\"HEADER\" [#:link LIBRARY] [#:pkg PACKAGE] [#:flags (FLAG ...)]";
    CInline = "c-inline", "\"C SOURCE\" [#:link LIBRARY] [#:pkg PACKAGE] [#:flags (FLAG ...)]";
    CCheck = "c-check", "CALL";
    Else = "else";
    Arrow = "=>";
    Ellipsis = "...";
    Underscore = "_";
    Unquote = "unquote";
    UnquoteSplicing = "unquote-splicing";
    Unsyntax = "unsyntax";
    UnsyntaxSplicing = "unsyntax-splicing";
}

impl Special {
    /// The error for a use of this form that goes wrong at `culprit`.
    pub fn malformed(self, culprit: &Syntax) -> Error {
        match (self.name(), self.operands()) {
            (name, "") => culprit.error(format!("`{name}` has no meaning here")),
            (name, operands) => culprit.error(format!("malformed `{name}`: expected ({name} {operands})")),
        }
    }
}

/// A list that starts with the name of a special form.
#[derive(Clone, Copy)]
pub(super) struct Use<'a> {
    pub special: Special,
    pub form: &'a Syntax,
    pub operands: &'a [Syntax],
}

impl<'a> Use<'a> {
    pub fn new(special: Special, form: &'a Syntax) -> Result<Self> {
        match form.as_list() {
            Some([_, operands @ ..]) => Ok(Self { special, form, operands }),
            _ => Err(special.malformed(form)),
        }
    }

    pub fn malformed(self) -> Error {
        self.special.malformed(self.form)
    }

    /// Its operands, of which it must have `COUNT`.
    pub fn exactly<const COUNT: usize>(self) -> Result<&'a [Syntax; COUNT]> {
        self.operands.try_into().map_err(|_| self.malformed())
    }

    /// Its first operand, and the others, of which it must have some.
    pub fn first_and_rest(self) -> Result<(&'a Syntax, &'a [Syntax])> {
        self.operands.split_first().filter(|(_, rest)| !rest.is_empty()).ok_or_else(|| self.malformed())
    }

    /// The elements of `part`, which must be a list.
    pub fn list(self, part: &'a Syntax) -> Result<&'a [Syntax]> {
        part.as_list().ok_or_else(|| self.special.malformed(part))
    }

    /// The first and other elements of `part`, which must be a list with a first element.
    pub fn clause(self, part: &'a Syntax) -> Result<(&'a Syntax, &'a [Syntax])> {
        self.list(part)?.split_first().ok_or_else(|| self.special.malformed(part))
    }

    /// The elements of `part`, which must be a list of lists of two.
    pub fn pairs(self, part: &'a Syntax) -> Result<Vec<(&'a Syntax, &'a Syntax)>> {
        let pair = |element: &'a Syntax| match element.as_list() {
            Some([first, second]) => Ok((first, second)),
            _ => Err(self.special.malformed(element)),
        };
        self.list(part)?.iter().map(pair).collect()
    }
}
