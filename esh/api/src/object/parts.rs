//! Fields that are themselves objects, which Scheme sees as views into their whole, as it does a C struct's.

use std::ptr;

use esh_runtime::Value as Raw;
use esh_runtime::embedding::{Access, Step};
use esh_runtime::primitives::host_function::SharedBody;

use super::{Instance, Object, type_of};

/// The type of a field that holds objects: an [`Object`], or an `Option`, `Vec` or array of one.
pub trait Parts: 'static {
    /// That object's type.
    type Part: Object;
    /// Whether Scheme sees a list of them, and not one or `#f`.
    const IS_LIST: bool;

    /// The objects.
    fn parts(&self) -> &[Self::Part];
    /// The same, to change.
    fn parts_mut(&mut self) -> &mut [Self::Part];
}

macro_rules! parts {
    ($([$($generics:tt)*] $field:ty, $is_list:literal, $get:expr, $get_mut:expr;)*) => {$(
        impl<T: Object, $($generics)*> Parts for $field {
            type Part = T;
            const IS_LIST: bool = $is_list;

            fn parts(&self) -> &[T] {
                $get(self)
            }

            fn parts_mut(&mut self) -> &mut [T] {
                $get_mut(self)
            }
        }
    )*};
}

parts! {
    [] T, false, std::slice::from_ref, std::slice::from_mut;
    [] Option<T>, false, Option::as_slice, Option::as_mut_slice;
    [] Vec<T>, true, Vec::as_slice, Vec::as_mut_slice;
    [const N: usize] [T; N], true, Self::as_slice, Self::as_mut_slice;
}

struct Field<T, P> {
    get: fn(&T) -> &P,
    get_mut: Option<fn(&mut T) -> &mut P>,
}

impl<T, P: Parts> Step for Field<T, P> {
    unsafe fn follow(&self, whole: *mut (), index: usize, access: Access) -> Result<*mut (), &'static str> {
        // SAFETY: the caller's promise.
        let part = unsafe {
            match access {
                Access::Shared => {
                    (self.get)(&*whole.cast()).parts().get(index).map(|part| ptr::from_ref(part).cast_mut())
                }
                Access::Exclusive => {
                    self.get_mut.ok_or("is part of a field that can only be read")?(&mut *whole.cast())
                        .parts_mut()
                        .get_mut(index)
                        .map(ptr::from_mut)
                }
            }
        };
        part.map(<*mut _>::cast).ok_or("is no longer in what it was a part of")
    }
}

/// The code of `.name` for such a field. It must be kept in the type's metaobject.
pub(super) fn getter<T: Object, P: Parts>(
    get: fn(&T) -> &P,
    get_mut: Option<fn(&mut T) -> &mut P>,
) -> SharedBody {
    let field = Field { get, get_mut };
    Box::new(move |thread, arguments| {
        let (whole, id) = (arguments[0], type_of::<P::Part>(thread));
        let count = get(Instance::of(thread, whole)?.get(thread)?).parts().len();
        // SAFETY: the whole is a `T`, and a metaobject, with this closure, lives as long as the runtime.
        let views = (0..count).map(|index| unsafe { thread.host_part(id, whole, &raw const field, index) });
        let views: Vec<Raw> = views.collect::<esh_runtime::Result<_>>()?;
        Ok(if P::IS_LIST { thread.list(&views) } else { views.first().copied().unwrap_or(Raw::FALSE) })
    })
}
