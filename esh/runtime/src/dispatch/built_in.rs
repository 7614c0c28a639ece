//! The built-in types as programs see them: their names, their ancestry, and the primitives that ask about types.
//!
//! How a number or procedure is stored is no business of a program's, so those types show as their parents.

use esh_macros::primitive;

use crate::{Error, Result, Thread, TypeId, Value};

const NAMES: [(&str, TypeId); 25] = [
    ("<boolean>", TypeId::BOOLEAN),
    ("<bytevector>", TypeId::BYTEVECTOR),
    ("<c-pointer>", TypeId::C_POINTER),
    ("<c-type>", TypeId::C_TYPE),
    ("<char>", TypeId::CHAR),
    ("<class>", TypeId::TYPE),
    ("<complex>", TypeId::ANY_COMPLEX),
    ("<condition>", TypeId::CONDITION),
    ("<fraction>", TypeId::RATIO),
    ("<generic>", TypeId::GENERIC),
    ("<integer>", TypeId::INTEGER),
    ("<keyword>", TypeId::KEYWORD),
    ("<list>", TypeId::LIST),
    ("<method>", TypeId::METHOD),
    ("<null>", TypeId::NULL),
    ("<number>", TypeId::NUMBER),
    ("<object>", TypeId::OBJECT),
    ("<pair>", TypeId::PAIR),
    ("<port>", TypeId::PORT),
    ("<procedure>", TypeId::PROCEDURE),
    ("<real>", TypeId::REAL),
    ("<string>", TypeId::STRING),
    ("<symbol>", TypeId::SYMBOL),
    ("<top>", TypeId::TOP),
    ("<vector>", TypeId::VECTOR),
];

impl TypeId {
    /// The built-in class that a variable of this name holds.
    pub(crate) fn named(name: &str) -> Option<Self> {
        NAMES.iter().find(|(own, _)| *own == name).map(|&(_, id)| id)
    }

    /// The parent of a built-in type, unless that is `<top>`.
    pub(super) fn built_in_parent(self) -> Option<Self> {
        Some(match self {
            Self::FIXNUM | Self::BIGNUM => Self::INTEGER,
            Self::INTEGER | Self::RATIO | Self::FLONUM => Self::REAL,
            Self::REAL | Self::COMPLEX => Self::ANY_COMPLEX,
            Self::ANY_COMPLEX => Self::NUMBER,
            Self::PAIR | Self::NULL => Self::LIST,
            Self::CLOSURE
            | Self::PRIMITIVE
            | Self::GENERIC
            | Self::CONTINUATION
            | Self::PARAMETER
            | Self::ACCESSOR
            | Self::SETTABLE
            | Self::HOST_FUNCTION
            | Self::C_FUNCTION
            | Self::CXX_FUNCTION
            | Self::C_MACRO => Self::PROCEDURE,
            _ => return None,
        })
    }

    /// Whether this is a built-in type that only its subtypes give values to, and so has no layout.
    pub(super) fn is_abstract(self) -> bool {
        self == Self::TOP || (Self::OBJECT..=Self::PROCEDURE).contains(&self)
    }

    /// The type that programs take this for.
    pub(super) fn shown(self) -> Self {
        let is_hidden = matches!(
            self,
            Self::FIXNUM | Self::BIGNUM | Self::FLONUM | Self::COMPLEX | Self::CLOSURE | Self::PRIMITIVE
        );
        self.built_in_parent().filter(|_| is_hidden).unwrap_or(self)
    }
}

impl Thread {
    /// The kernel's type for a class, a record type, a C type or the name of one.
    pub fn specializer(&mut self, ty: Value) -> Result<TypeId> {
        match ty.to() {
            Some(id) => Ok(id),
            None if ty.is(TypeId::C_TYPE) || ty.is(TypeId::STRING) => {
                self.c_type(ty).map(|ty| self.class_of_c_type(ty))
            }
            None => Err(Error::wrong_type("a class or type", ty)),
        }
    }
}

/// The class or record type of `object`, or the C type of a pointer. A struct stands for the pointers to it.
#[primitive("type-of")]
fn type_of(thread: &Thread, object: Value) -> Value {
    thread.c_type_of(object.type_id()).map_or(object.type_id().shown().value(), |ty| ty.value())
}

/// Whether `object` is of the type, or of one that inherits from it.
#[primitive("is-a?")]
fn is_a(thread: &mut Thread, object: Value, ty: Value) -> Result<bool> {
    is_subtype(thread, object.type_id().value(), ty)
}

/// Whether `child` is `ancestor` or inherits from it.
#[primitive("subtype?")]
fn is_subtype(thread: &mut Thread, child: Value, ancestor: Value) -> Result<bool> {
    Ok(thread.runtime().kernel.distance(thread.specializer(child)?, thread.specializer(ancestor)?).is_some())
}

/// The class and all that it inherits from, in the order that their methods are tried.
#[primitive("class-precedence-list")]
fn class_precedence_list(thread: &mut Thread, class: Value) -> Result<Value> {
    let ancestors = thread.runtime().kernel.ancestors(thread.specializer(class)?);
    let ancestors = thread.list(&Vec::from_iter(ancestors.iter().map(|&index| TypeId::from(index).value())));
    Ok(thread.cons(class, ancestors))
}

/// The name of a type that is no class of a program's.
#[primitive("%type-name")]
fn type_name(thread: &mut Thread, ty: Value) -> Result<Value> {
    let name = match (ty.to::<crate::c::Type>(), thread.specializer(ty)?) {
        (Some(ty), _) => ty.to_string(),
        (_, id) if let Some((name, _)) = NAMES.iter().find(|(_, own)| *own == id) => (*name).to_owned(),
        (_, id) => format!("<{}>", thread.runtime().kernel.descriptor(id).name()),
    };
    Ok(thread.intern(&name)?.value())
}
