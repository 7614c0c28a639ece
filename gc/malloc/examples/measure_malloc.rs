//! Times `malloc` and `free` beside glibc's: `cargo run --release -p esh-malloc --example measure_malloc`.

use std::ffi::c_void;
use std::hint::black_box;
use std::time::Instant;
use std::{ptr, thread};

use esh_malloc as _;

unsafe extern "C" {
    fn __libc_malloc(bytes: usize) -> *mut c_void;
    fn __libc_free(block: *mut c_void);
}

#[derive(Clone, Copy)]
struct Functions {
    malloc: unsafe extern "C" fn(usize) -> *mut c_void,
    free: unsafe extern "C" fn(*mut c_void),
}

const ESH: Functions = Functions { malloc: libc::malloc, free: libc::free };
const GLIBC: Functions = Functions { malloc: __libc_malloc, free: __libc_free };
const STEPS: usize = 4_000_000;

/// Keeps `live_count` blocks, and replaces a random one at each step.
fn churn(functions: Functions, live_count: usize, most_bytes: usize) {
    let Functions { malloc, free } = black_box(functions);
    let mut random = fastrand::Rng::with_seed(1);
    let mut blocks = vec![ptr::null_mut(); live_count];
    for _ in 0..STEPS {
        let block = &mut blocks[random.usize(..live_count)];
        // SAFETY: The old block is null or live, and the new one has at least one byte.
        unsafe {
            free(*block);
            *block = malloc(random.usize(1..=most_bytes));
            block.cast::<u8>().as_mut().into_iter().for_each(|first| *first = 1);
        }
    }
    // SAFETY: Each block is null or live.
    blocks.into_iter().for_each(|block| unsafe { free(block) });
}

fn main() {
    println!("threads    live  most bytes   esh ns  glibc ns");
    for (thread_count, live_count, most_bytes) in [
        (1, 1, 64),
        (1, 1000, 512),
        (1, 200_000, 512),
        (1, 1000, 100_000),
        (2, 1000, 512),
        (2, 1000, 100_000),
    ] {
        let [esh, glibc] = [ESH, GLIBC].map(|functions| {
            let started = Instant::now();
            thread::scope(|scope| {
                for _ in 0..thread_count {
                    scope.spawn(|| churn(functions, live_count, most_bytes));
                }
            });
            started.elapsed().as_secs_f64() * 1e9 / STEPS as f64
        });
        println!("{thread_count:>7} {live_count:>7} {most_bytes:>11} {esh:>8.1} {glibc:>9.1}");
    }
}
