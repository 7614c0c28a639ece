//! The forms that are written in Rust: the one list of their names, shapes and documentation.

use crate::error::Result;
use crate::{Error, Syntax};

macro_rules! specials {
    ($($(#[doc = $doc:literal])* $variant:ident = $name:literal $(, $operands:literal)?;)*) => {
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

            pub fn documentation(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!($($doc, "\n"),*),)*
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
    /// Gives the datum itself.
    Quote = "quote", "DATUM";
    QuoteWord = "%quote-word", "DATUM";
    /// Gives the template, with the values of what `,` and `,@` mark.
    Quasiquote = "quasiquote", "TEMPLATE";
    /// Assigns a variable, or a place such as `(car p)` or `(.field p)`.
    Set = "set!", "PLACE EXPRESSION";
    /// Evaluates the forms in order, for the value of the last.
    Begin = "begin", "FORM ...";
    /// Evaluates one of two expressions. Only `#f` is false, so C's 0 is true.
    If = "if", "TEST CONSEQUENT [ALTERNATIVE]";
    /// Gives the first value that is `#f`, or else the last.
    And = "and", "TEST ...";
    /// Gives the first value that is not `#f`.
    Or = "or", "TEST ...";
    /// Evaluates the first clause whose test is true.
    Cond = "cond", "(TEST EXPRESSION ...) ...";
    /// Evaluates the clause that lists the key. For C's constants there is `c-case`.
    Case = "case", "KEY ((DATUM ...) EXPRESSION ...) ...";
    /// Makes a procedure.
    Lambda = "lambda", "PARAMETERS BODY ...";
    /// Makes a procedure with optional and keyword parameters.
    LambdaStar = "lambda*", "(NAME ... [#:optional NAME ...] [#:key NAME ... [#:allow-other-keys]] [#:rest NAME]) BODY ...";
    /// Makes a procedure that takes the first clause to fit its arguments.
    CaseLambda = "case-lambda", "(PARAMETERS BODY ...) ...";
    /// Binds variables. With a name, the body can call itself again.
    Let = "let", "[NAME] ((VARIABLE VALUE) ...) BODY ...";
    /// Binds variables one after another.
    LetStar = "let*", "((VARIABLE VALUE) ...) BODY ...";
    /// Binds variables whose values see them all.
    Letrec = "letrec", "((VARIABLE VALUE) ...) BODY ...";
    /// Binds variables whose values see them all, in order.
    LetrecStar = "letrec*", "((VARIABLE VALUE) ...) BODY ...";
    /// Binds variables to multiple values.
    LetValues = "let-values", "((PARAMETERS VALUES) ...) BODY ...";
    /// Binds variables to multiple values, one group after another.
    LetStarValues = "let*-values", "((PARAMETERS VALUES) ...) BODY ...";
    /// Defines a variable or a procedure.
    Define = "define", "NAME VALUE) or (define (NAME PARAMETER ...) BODY ...";
    /// Defines a procedure with optional and keyword parameters.
    DefineStar = "define*", "(NAME PARAMETER ...) BODY ...";
    /// Defines a variable for each of multiple values.
    DefineValues = "define-values", "PARAMETERS VALUES";
    /// Defines a type of records, and its procedures.
    DefineRecordType = "define-record-type",
        "NAME (CONSTRUCTOR FIELD ...) PREDICATE (FIELD ACCESSOR [MODIFIER]) ...";
    /// Defines a class.
    DefineClass = "define-class", "NAME (PARENT ...) (SLOT #:OPTION VALUE ...) ... [#:metaobject OBJECT]";
    /// Defines a generic function that has no methods yet.
    DefineGeneric = "define-generic", "NAME";
    /// Defines a generic function whose setter is generic too.
    DefineAccessor = "define-accessor", "NAME";
    /// Adds a method to a generic function, which it defines if need be.
    DefineMethod = "define-method", "(NAME (PARAMETER TYPE) ...) BODY ...";
    /// Makes a method, for `add-method!`.
    Method = "method", "((PARAMETER TYPE) ...) BODY ...";
    /// Defines a macro.
    DefineSyntax = "define-syntax", "NAME TRANSFORMER";
    /// Binds macros.
    LetSyntax = "let-syntax", "((NAME TRANSFORMER) ...) BODY ...";
    /// Binds macros that see each other.
    LetrecSyntax = "letrec-syntax", "((NAME TRANSFORMER) ...) BODY ...";
    /// Makes a macro that rewrites a form by the first pattern to match.
    SyntaxRules = "syntax-rules", "[ELLIPSIS] (LITERAL ...) (PATTERN TEMPLATE) ...";
    /// Takes a syntax object apart by patterns.
    SyntaxCase = "syntax-case", "SYNTAX (LITERAL ...) (PATTERN [TEST] EXPRESSION) ...";
    /// Makes a syntax object, with the pattern variables filled in.
    Syntax = "syntax", "TEMPLATE";
    /// Makes a syntax object, with the values of what `#,` and `#,@` mark.
    Quasisyntax = "quasisyntax", "TEMPLATE";
    /// Stops the expansion with an error.
    SyntaxError = "syntax-error", "\"MESSAGE\" FORM ...";
    /// Stands for the forms in the files.
    Include = "include", "\"FILE\" ...";
    /// Stands for the forms in the files, with their names in lower case.
    IncludeCi = "include-ci", "\"FILE\" ...";
    /// Stands for the forms of the first clause whose features or libraries there are.
    CondExpand = "cond-expand", "(REQUIREMENT FORM ...) ...";
    /// Defines a library.
    DefineLibrary = "define-library", "(NAME ...) DECLARATION ...";
    /// Imports Scheme libraries or glue files.
    Import = "import", "(NAME ...) ...";
    /// Imports a C header and all that it includes, and links its libraries.
    CInclude = "c-include", "\"HEADER\" [#:link LIBRARY] [#:pkg PACKAGE] [#:flags (FLAG ...)]";
    /// Imports C declarations, and compiles any definitions among them.
    CInline = "c-inline", "\"C SOURCE\" [#:link LIBRARY] [#:pkg PACKAGE] [#:flags (FLAG ...)]";
    /// Makes a procedure a function that C calls by name.
    DefineCExport = "define-c-export", "\"DECLARATION\" PROCEDURE [#:on-error VALUE]";
    /// Tells the compiler what it may integrate in the rest of the file, and what is private to that.
    Declare = "declare", "(usual-integrations NAME ...) or (integrate NAME ...) or (block EXPORT ...) ...";
    /// Imports a C++ header and all that it includes, and links its libraries.
    CxxInclude = "c++-include", "\"HEADER\" [#:link LIBRARY] [#:pkg PACKAGE] [#:flags (FLAG ...)]";
    /// Imports C++ declarations, and compiles any definitions among them.
    CxxInline = "c++-inline", "\"C++ SOURCE\" [#:link LIBRARY] [#:pkg PACKAGE] [#:flags (FLAG ...)]";
    /// Gives the call's values, or raises an error with `errno` if the first says that it failed.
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
    /// How it is written.
    pub fn usage(self) -> String {
        match (self.name(), self.operands()) {
            (name, "") => name.to_owned(),
            (name, operands) => format!("({name} {operands})"),
        }
    }

    /// The error for a use of this form that goes wrong at `culprit`.
    pub fn malformed(self, culprit: &Syntax) -> Error {
        match (self.name(), self.operands()) {
            (name, "") => culprit.error(format!("`{name}` has no meaning here")),
            (name, _) => culprit.error(format!("malformed `{name}`: expected {}", self.usage())),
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
