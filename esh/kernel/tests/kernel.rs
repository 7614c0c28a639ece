//! The kernel and the closures, with no interpreter.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::Barrier;
use std::sync::atomic::{AtomicU32, Ordering};

use esh_kernel::{Cache, Closure, Kernel, Metaobject, Request, Selector, TypeIndex};

fn ancestry(kernel: &Kernel, index: TypeIndex) -> String {
    Vec::from_iter(kernel.ancestors(index).iter().map(|&ancestor| kernel.descriptor(ancestor).name()))
        .join(" ")
}

#[test]
fn ancestors_keep_the_order_of_every_parent() {
    let kernel = Kernel::new("O");
    let [a, b, c, d, e] = ["A", "B", "C", "D", "E"].map(|name| kernel.make_type(name, None));
    let parents = [("K1", &[a, b, c][..]), ("K2", &[d, b, e]), ("K3", &[d, a])];
    let parents = parents.map(|(name, parents)| kernel.make_subtype(name, parents, None));
    assert_eq!(ancestry(&kernel, kernel.make_subtype("Z", &parents, None)), "K1 K2 K3 D A B C E O");

    let opposed = [kernel.make_subtype("AB", &[a, b], None), kernel.make_subtype("BA", &[b, a], None)];
    assert_eq!(kernel.linearize(&opposed), None);
    assert_eq!(ancestry(&kernel, kernel.make_subtype("both", &opposed, None)), "AB BA B A O");
}

#[test]
fn a_type_asks_itself_then_its_metaobject_then_its_ancestors() {
    struct Lengths(AtomicU32, TypeIndex);
    impl Metaobject for Lengths {
        fn resolve(&self, request: &mut Request<'_>) {
            let asked = self.0.fetch_add(1, Ordering::Relaxed);
            request.offer_named(|name| name.starts_with('m').then_some(name.len() as u32 + 100 * asked));
        }
        fn parents(&self, _: &Kernel) -> Vec<TypeIndex> {
            vec![self.1]
        }
    }
    let (kernel, cache) = (Kernel::new("root"), Cache::new());
    let parent = kernel.make_type("parent", None);
    let child = kernel.make_type("child", Some(Box::new(Lengths(AtomicU32::new(0), parent))));
    let [mine, theirs] = ["mine", "theirs"].map(|name| kernel.named_selector::<u32>(name));
    let find = |selector| cache.method(&kernel, child, selector).copied();
    kernel.define(parent, mine, 1);
    assert_eq!((find(mine), find(theirs)), (Some(4), None));
    kernel.define(parent, theirs, 2);
    assert_eq!((find(mine), find(theirs)), (Some(4), Some(2)));
    kernel.forget(child);
    assert_eq!(find(mine), Some(204));
    kernel.define(child, mine, 3);
    assert_eq!((find(mine), kernel.next_method(child, child, mine)), (Some(3), Some(&1)));
    assert!(kernel.undefine(child, mine));
    assert_eq!(find(mine), Some(204));
    assert_eq!(cache.method(&kernel, child, kernel.named_selector::<u8>("mine")), None);
}

#[test]
fn a_change_reaches_the_cache_of_another_thread() {
    let (kernel, selector, turn) = (Kernel::new("root"), Selector::<u32>::new(), Barrier::new(2));
    let child = kernel.make_type("child", None);
    std::thread::scope(|scope| {
        let reader = scope.spawn(|| {
            let cache = Cache::new();
            Vec::from_iter((0..50).map(|_| {
                turn.wait();
                let found = cache.method(&kernel, child, selector).copied();
                turn.wait();
                found
            }))
        });
        for round in 0..50 {
            kernel.define(TypeIndex::ROOT, selector, round);
            turn.wait();
            turn.wait();
        }
        assert_eq!(reader.join().unwrap(), Vec::from_iter((0..50).map(Some)));
    });
}

#[test]
fn one_cache_tells_kernels_apart() {
    let (kernels, selector, cache) =
        ([Kernel::new("a"), Kernel::new("b")], Selector::<u32>::new(), Cache::new());
    kernels[0].define(TypeIndex::ROOT, selector, 7);
    assert_eq!(
        kernels.each_ref().map(|kernel| cache.method(kernel, TypeIndex::ROOT, selector)),
        [Some(&7), None]
    );
}

#[test]
fn a_key_stands_for_one_type() {
    let kernel = Kernel::new("root");
    let list_of = |element: &str| kernel.intern_type(element, || kernel.make_type("list", None));
    assert_eq!(list_of("int"), list_of("int"));
    assert_ne!(list_of("int"), list_of("char"));
}

#[test]
fn c_calls_a_closure_that_borrows() {
    let calls = Cell::new(0);
    let descending = |left: *const c_void, right: *const c_void| {
        calls.set(calls.get() + 1);
        // SAFETY: `qsort` passes pointers to two of the elements.
        unsafe { *right.cast::<c_int>() - *left.cast::<c_int>() }
    };
    let closure: Closure<unsafe extern "C" fn(_, _) -> _> = Closure::new(descending).unwrap();
    let mut numbers: [c_int; 3] = [1, 3, 2];
    // SAFETY: the sizes are those of the array, and the closure outlives the call.
    unsafe { libc::qsort(numbers.as_mut_ptr().cast(), 3, size_of::<c_int>(), Some(closure.pointer())) };
    assert_eq!((numbers, calls.get() > 1), ([3, 2, 1], true));
}

#[test]
fn many_closures_keep_their_data_and_all_their_arguments() {
    type Pointer = unsafe extern "C" fn(i64, i64, i64, i64, i64) -> i64;
    let make =
        |start: i64| move |a, b, c, d, e| [a, b, c, d, e].iter().fold(start, |sum, digit| sum * 10 + digit);
    let closures = Vec::from_iter((0..1000).map(|start| Closure::<Pointer>::new(make(start)).unwrap()));
    for (start, closure) in (0..).zip(&closures) {
        // SAFETY: the closure is alive.
        assert_eq!(unsafe { closure.pointer()(1, 2, 3, 4, 5) }, start * 100_000 + 12345);
    }
}
