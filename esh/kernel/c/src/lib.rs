//! The functions of `esh_kernel.h`, which says what each does and asks of its caller.

#![allow(clippy::missing_safety_doc, reason = "the header is the contract")]

use std::collections::HashMap;
use std::ffi::{CStr, CString, c_char, c_uint, c_void};
use std::sync::{Mutex, PoisonError};
use std::{ptr, slice};

use esh_kernel::{Bound, Cache, Metaobject, Request, TypeIndex};

const NO_TYPE: u32 = u32::MAX;

/// A method is kept as its address.
type Selector = esh_kernel::Selector<usize>;

/// A kernel, and its selectors at addresses that last.
pub struct Kernel {
    kernel: esh_kernel::Kernel,
    selectors: Mutex<HashMap<Selector, Box<Selector>>>,
}

/// An `esh_kernel_metaobject`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Hooks {
    resolve: Option<extern "C" fn(usize, *const c_char) -> usize>,
    release: Option<extern "C" fn(usize)>,
    data: usize,
}

struct Adopted(Hooks);

impl Metaobject for Adopted {
    fn resolve(&self, request: &mut Request<'_>) {
        let ask = |name: &str| Some(self.0.resolve?(self.0.data, CString::new(name).ok()?.as_ptr()));
        request.offer_named(|name| ask(name).filter(|&method| method != 0));
    }
}

impl Drop for Adopted {
    fn drop(&mut self) {
        self.0.release.inspect(|release| release(self.0.data));
    }
}

thread_local! {
    static CACHE: Cache = const { Cache::new() };
}

/// Sets `errno` if the arguments have come to nothing.
fn checked<T>(outcome: Option<T>) -> Option<T> {
    if outcome.is_none() {
        // SAFETY: that is the calling thread's own `errno`.
        unsafe { libc::__errno_location().write(libc::EINVAL) };
    }
    outcome
}

impl Kernel {
    fn index(&self, number: u32) -> Option<TypeIndex> {
        checked(Some(TypeIndex(number)).filter(|&index| self.kernel.has_type(index)))
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn esh_kernel_new() -> Box<Kernel> {
    Box::new(Kernel { kernel: esh_kernel::Kernel::new(""), selectors: Mutex::default() })
}

#[unsafe(no_mangle)]
pub extern "C" fn esh_kernel_free(_: Option<Box<Kernel>>) {}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn esh_kernel_make_type(
    this: &Kernel,
    parents: *const u32,
    count: usize,
    metaobject: Option<&Hooks>,
) -> u32 {
    // SAFETY: the caller gives so many parents.
    let parents = if count == 0 { &[] } else { unsafe { slice::from_raw_parts(parents, count) } };
    let parents: Option<Vec<_>> = parents.iter().map(|&parent| this.index(parent)).collect();
    checked(parents.and_then(|parents| this.kernel.linearize(&parents))).map_or(NO_TYPE, |ancestors| {
        let metaobject = metaobject.map(|&hooks| Box::new(Adopted(hooks)) as Box<dyn Metaobject>);
        this.kernel.make_type_with_ancestors("", &ancestors, metaobject).0
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn esh_kernel_is_a(this: &Kernel, ty: u32, ancestor: u32) -> bool {
    this.index(ty).and_then(|index| this.kernel.distance(index, TypeIndex(ancestor))).is_some()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn esh_kernel_intern(this: &Kernel, name: *const c_char) -> *const Selector {
    // SAFETY: the caller gives a C string or NULL.
    let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) });
    checked(name.and_then(|name| name.to_str().ok())).map_or(ptr::null(), |name| {
        let selector = this.kernel.named_selector(name);
        let mut selectors = this.selectors.lock().unwrap_or_else(PoisonError::into_inner);
        &raw const **selectors.entry(selector).or_insert_with(|| Box::new(selector))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn esh_kernel_define(
    this: &Kernel,
    ty: u32,
    selector: Option<&Selector>,
    method: usize,
) -> bool {
    let Some((index, &selector)) = this.index(ty).zip(checked(selector)) else { return false };
    match method {
        0 => _ = this.kernel.undefine(index, selector),
        _ => this.kernel.define(index, selector, method),
    }
    true
}

#[unsafe(no_mangle)]
pub extern "C" fn esh_kernel_forget(this: &Kernel, ty: u32) -> bool {
    this.index(ty).map(|index| this.kernel.forget(index)).is_some()
}

#[unsafe(no_mangle)]
pub extern "C" fn esh_kernel_lookup(this: &Kernel, ty: u32, selector: Option<&Selector>) -> usize {
    let find = |cache: &Cache| cache.method(&this.kernel, this.index(ty)?, *checked(selector)?).copied();
    CACHE.with(find).unwrap_or(0)
}

#[unsafe(no_mangle)]
pub extern "C" fn esh_kernel_lookup_next(
    this: &Kernel,
    ty: u32,
    owner: u32,
    selector: Option<&Selector>,
) -> usize {
    let find = || this.kernel.next_method(this.index(ty)?, this.index(owner)?, *checked(selector)?).copied();
    find().unwrap_or(0)
}

#[unsafe(no_mangle)]
pub extern "C" fn esh_closure_new(
    function: *const c_void,
    data: *mut c_void,
    integers: c_uint,
) -> Option<Box<Bound>> {
    checked((!function.is_null() && integers as usize <= Bound::MAX_INTEGERS).then_some(()))?;
    Bound::new(function, data).ok().map(Box::new)
}

#[unsafe(no_mangle)]
pub extern "C" fn esh_closure_function(closure: Option<&Bound>) -> *const c_void {
    closure.map_or(ptr::null(), Bound::address)
}

#[unsafe(no_mangle)]
pub extern "C" fn esh_closure_free(_: Option<Box<Bound>>) {}
