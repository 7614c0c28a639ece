//! The choices that are made before an interpreter is.

use std::num::NonZeroU64;
use std::path::PathBuf;

use esh_runtime::engine::Compiler;
use esh_runtime::{HeapOptions, Options, Thread};

use crate::host::Host;
use crate::{Engine, Importer, Interpreter, process};

/// Makes an [`Interpreter`].
///
/// ```
/// let mut scheme = esh::Interpreter::builder().engine(esh::Engine::Interpreter).build();
/// assert_eq!(scheme.eval::<i64>("(* 6 7)")?, 42);
/// # Ok::<(), esh::Error>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct Builder {
    host: Host,
    engine: Engine,
    heap: HeapOptions,
    command_line: Vec<String>,
}

impl Builder {
    /// Chooses when code becomes native. Without the `native` feature it never does.
    pub fn engine(self, engine: Engine) -> Self {
        Self { engine, ..self }
    }

    /// Adds a folder to the end of the path where `import` looks for `.sld` and `.glue` files.
    pub fn library_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.host.library_path.push(folder.into());
        self
    }

    /// Lets scripts use libc, glue files and `c-include`, and so do anything that a C program can.
    pub fn allow_c(mut self) -> Self {
        self.host.allows_c = true;
        self
    }

    /// Sets what imports headers for `c-include`. By default that is the `ix` program on `PATH`.
    pub fn importer(mut self, importer: Importer) -> Self {
        self.host.importer = Some(importer);
        self
    }

    /// Sets what `(command-line)` gives.
    pub fn command_line(self, command_line: Vec<String>) -> Self {
        Self { command_line, ..self }
    }

    /// Collects garbage after every `allocations` allocations, to shake out lifetime faults.
    pub fn collector_stress(mut self, allocations: NonZeroU64) -> Self {
        self.heap.stress = Some(allocations);
        self
    }

    /// Checks the whole heap at every collection, and aborts with a message at the first fault.
    pub fn verify_heap(mut self) -> Self {
        self.heap.verifies = true;
        self
    }

    /// Makes it an error for the collected heap to outgrow `bytes`. The default is three quarters of the
    /// machine's memory.
    pub fn heap_limit(mut self, bytes: usize) -> Self {
        self.heap.limit_bytes = Some(bytes);
        self
    }

    /// Frees the `malloc` blocks that nothing reaches, if the interpreter [is the program](Self::own_process).
    /// C must keep a plain pointer to each block that it will use again.
    pub fn collect_malloc(mut self) -> Self {
        self.heap.collects_malloc = true;
        self
    }

    /// Makes the interpreter the program, as it is in `esh`: `exit` or an unhandled error in a callback ends
    /// the process, a fault in C is reported with a backtrace, and what C was given lives as long as C's
    /// memory refers to it. Freeing it after that takes the `esh-malloc` crate.
    pub fn own_process(mut self) -> Self {
        self.host.owns_process = true;
        self
    }

    /// Makes the interpreter.
    pub fn build(self) -> Interpreter {
        let Self { host, engine, heap, command_line } = self;
        let owns_process = host.owns_process;
        let options = Options {
            host: Box::new(host),
            report: process::report,
            engine,
            compiler: compiler(),
            scans_c_memory: owns_process,
            heap: HeapOptions { collects_malloc: heap.collects_malloc && owns_process, ..heap },
            command_line,
        };
        if owns_process {
            process::report_faults();
        }
        Interpreter { thread: Thread::new(options) }
    }
}

#[cfg(feature = "native")]
fn compiler() -> Option<Box<dyn Compiler>> {
    Some(Box::new(esh_native::Jit::default()))
}

#[cfg(not(feature = "native"))]
fn compiler() -> Option<Box<dyn Compiler>> {
    None
}
