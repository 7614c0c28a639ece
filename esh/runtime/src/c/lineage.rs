//! The places of C types among the kernel's, so that methods can be specialized on them.
//!
//! A pointee has a kernel type for each of its typedef names, qualifiers and forms of pointer. All those inherit from
//! one type that has no values of its own, and that in turn from whatever such a pointer converts to.

use std::ptr;

use esh_glue::Scalar;
use esh_kernel::{Kernel, TypeIndex};

use super::{Interned, Kind, Record, Type};
use crate::{Thread, TypeId};

/// The type that all pointers to `pointee` are of.
pub(super) fn of_pointers_to(kernel: &Kernel, pointee: Type) -> TypeIndex {
    let make = |key: &str, name: &str, parents: &dyn Fn() -> Vec<TypeIndex>| {
        kernel.intern_type(key, || kernel.make_subtype(name, &parents(), None))
    };
    let any = TypeId::C_POINTER.into();
    match pointee.kind {
        Kind::Void => any,
        Kind::Record(record) => {
            // A header that only declares a record may have methods for it too.
            let (spelling, is_complete) = record.identity();
            let declared = make(spelling, spelling, &|| vec![any]);
            let parents = || {
                std::iter::once(declared)
                    .chain(bases(record).into_iter().map(|base| of_pointers_to(kernel, base)))
                    .collect()
            };
            if is_complete { make(&key(pointee), spelling, &parents) } else { declared }
        }
        Kind::Function(_) => {
            make(&key(pointee), &pointee.declare("*"), &|| vec![any, TypeId::PROCEDURE.into()])
        }
        _ => make(&key(pointee), &pointee.declare("*"), &|| vec![any]),
    }
}

/// The records that a pointer to `record` also points to. In C that is a struct's first member.
fn bases(record: Interned<Record>) -> Vec<Type> {
    if let Some(class) = record.class() {
        return class.bases().collect();
    }
    let first = record.fields().unwrap_or_default().first().filter(|_| !record.is_union());
    Vec::from_iter(first.map(|field| field.ty).filter(|ty| matches!(ty.kind, Kind::Record(_))))
}

/// Text that is the same for types that differ only in their names and qualifiers.
fn key(ty: Type) -> String {
    match ty.kind {
        Kind::Scalar(scalar) => scalar.spelling().to_owned(),
        Kind::Pointer(pointee) => format!("*{}", key(pointee)),
        Kind::Array(element, length) => format!("[{length:?}]{}", key(element)),
        Kind::Record(record) => format!("record {:p}", ptr::from_ref(record.get())),
        Kind::Function(function) => {
            let parameters = Vec::from_iter(function.parameters.iter().map(|parameter| key(parameter.ty)));
            format!("({parameters:?} {}){}", function.variadic, key(function.result))
        }
        Kind::Void => "void".to_owned(),
        Kind::Opaque(_) => format!("opaque {ty}"),
    }
}

impl Thread {
    /// The type of the values that C gives for `ty`.
    pub(crate) fn class_of_c_type(&self, ty: Type) -> TypeId {
        match ty.kind {
            Kind::Scalar(Scalar::Bool) => TypeId::BOOLEAN,
            Kind::Scalar(scalar) if scalar.is_integer() => TypeId::INTEGER,
            Kind::Scalar(scalar) if scalar.is_complex() => TypeId::ANY_COMPLEX,
            Kind::Scalar(_) => TypeId::REAL,
            Kind::Void => TypeId::UNSPECIFIED,
            Kind::Pointer(pointee) | Kind::Array(pointee, _) => {
                of_pointers_to(&self.runtime().kernel, pointee).into()
            }
            Kind::Record(_) | Kind::Function(_) | Kind::Opaque(_) => {
                of_pointers_to(&self.runtime().kernel, ty).into()
            }
        }
    }

    /// The C type that the values of a kernel type have. A record stands for the pointers to it.
    pub(crate) fn c_type_of(&self, id: TypeId) -> Option<Type> {
        let (types, pointee) = (&self.runtime().c_types, self.pointer_metaobject(id)?.pointee);
        Some(if matches!(pointee.kind, Kind::Record(_)) {
            types.unqualified(pointee)
        } else {
            types.plain(Kind::Pointer(pointee))
        })
    }
}
