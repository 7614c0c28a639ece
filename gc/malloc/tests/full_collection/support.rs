//! A collector whose objects are handed over, and the C libraries that the tests hand them to.

use std::ffi::{CString, c_void};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;
use std::{mem, thread};

use esh_gc::{Allocator, Collector, Config, Depth, Format, Marker};

pub struct Heap {
    pub collector: Arc<Collector>,
    allocator: Allocator,
}

impl Heap {
    pub fn new() -> Self {
        let collector = Collector::new(Config::default());
        Self { allocator: Allocator::new(collector.clone()), collector }
    }

    pub fn handed_over(&mut self, bytes: usize) -> usize {
        let object = self.allocator.allocate(Format::Conservative, bytes).unwrap().as_ptr() as usize;
        self.collector.hand_over(object);
        object
    }

    pub fn collect(&mut self, depth: Depth, client: impl FnOnce(&mut Marker)) {
        // SAFETY: This is the only allocator, and the tests never read an object.
        unsafe { self.collector.collect(&mut [&mut self.allocator], depth, client) }
    }

    /// Collects, and runs `meanwhile` while the other threads are stopped.
    pub fn stop_world(&mut self, meanwhile: impl FnOnce()) {
        self.handed_over(16);
        self.collect(Depth::Full, |_| meanwhile());
    }

    pub fn survives(&mut self, object: usize, depth: Depth) -> bool {
        self.collect(depth, |marker| assert_eq!(marker.depth(), depth));
        self.collector.extent(object).is_some()
    }
}

pub struct Library(*mut c_void);

impl Library {
    /// Builds and loads a file of this folder.
    pub fn new(name: &str, tls_model: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("library.so");
        let source = format!("{}/tests/full_collection/{name}", env!("CARGO_MANIFEST_DIR"));
        let flags =
            ["-O1", "-shared", "-fPIC", "-fexceptions", &format!("-ftls-model={tls_model}"), &source, "-o"];
        assert!(Command::new("cc").args(flags).arg(&path).status().unwrap().success());

        let path = CString::new(path.into_os_string().into_encoded_bytes()).unwrap();
        // SAFETY: The library has no initializers.
        let library = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW) };
        assert!(!library.is_null());
        Self(library)
    }

    pub fn function<F>(&self, name: &str) -> F {
        // SAFETY: The tests ask for the type that the function has, and the library stays loaded.
        unsafe {
            let address = libc::dlsym(self.0, CString::new(name).unwrap().as_ptr());
            assert!(!address.is_null(), "{name}");
            mem::transmute_copy(&address)
        }
    }
}

/// Runs `work` on another thread, and stops the world again and again until it is done.
pub fn amid_collections<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| {
        let worker = scope.spawn(work);
        let mut heap = Heap::new();
        while !worker.is_finished() {
            heap.stop_world(|| {});
            thread::sleep(Duration::from_micros(200));
        }
        assert!(heap.collector.statistics().full_collections > 0);
        worker.join().unwrap()
    })
}
