//! C programs built against the libraries, and other programs run under `LD_PRELOAD`.

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use tempfile::TempDir;

const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");

/// The folder of the libraries. Cargo builds none for a test unless Rust can link it.
static LIBRARIES: LazyLock<PathBuf> = LazyLock::new(|| {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("libraries");
    let arguments = ["build", "--release", "--offline", "-p", "esh-gc-c", "-p", "esh-malloc-preload"];
    succeed(
        Command::new(env!("CARGO")).current_dir(PACKAGE).args(arguments).arg("--target-dir").arg(&target),
    );
    target.join("release")
});

fn succeed(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{command:?}: {status}\n{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

struct Program(TempDir);

impl Program {
    fn build(name: &str, libraries: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut compiler = Command::new("cc");
        compiler.current_dir(PACKAGE).args(["-O2", "-Wall", "-Iinclude", &format!("tests/{name}.c"), "-L"]);
        succeed(compiler.arg(&*LIBRARIES).args(libraries).arg("-o").arg(folder.path().join("program")));
        Self(folder)
    }

    fn command(&self) -> Command {
        let mut command = Command::new(self.0.path().join("program"));
        command.env("LD_LIBRARY_PATH", &*LIBRARIES);
        command
    }

    fn peak_megabytes(&self, prepare: impl FnOnce(&mut Command) -> &mut Command) -> usize {
        succeed(prepare(&mut self.command())).trim().strip_prefix("peak ").unwrap().parse().unwrap()
    }
}

fn preloaded(command: &mut Command) -> &mut Command {
    command.env("LD_PRELOAD", LIBRARIES.join("libesh_malloc.so"))
}

fn collecting(command: &mut Command) -> &mut Command {
    command.env("ESH_COLLECT_MALLOC", "1")
}

#[test]
fn the_static_library_collects_by_itself() {
    assert_eq!(succeed(&mut Program::build("objects", &["-l:libesh_gc.a"]).command()), "ok\n");
}

#[test]
fn the_shared_library_collects_by_itself_with_or_without_the_preloaded_one() {
    let program = Program::build("objects", &["-lesh_gc"]);
    assert_eq!(succeed(&mut program.command()), "ok\n");
    assert_eq!(succeed(collecting(preloaded(&mut program.command()))), "ok\n");
}

#[test]
fn leaks_are_collected_only_on_request() {
    let program = Program::build("leaks", &[]);
    assert!(program.peak_megabytes(|command| preloaded(command).args(["400", "1"])) > 200);
    for arguments in [["10240", "1"], ["2000", "4"]] {
        let megabytes = program.peak_megabytes(|command| collecting(preloaded(command)).args(arguments));
        assert!(megabytes < 100, "{arguments:?}: {megabytes} MB");
    }
}

#[test]
fn the_static_library_collects_leaks_too() {
    let program = Program::build("leaks", &["-Wl,--undefined=esh_gc_collect", "-l:libesh_gc.a"]);
    assert!(program.peak_megabytes(|command| collecting(command).args(["1000", "2"])) < 100);
}

#[test]
fn a_bad_free_stops_with_a_message_and_exhaustion_does_not() {
    let program = Program::build("misuse", &[]);
    for (misuse, expected) in [("twice", "double free"), ("inside", "invalid pointer")] {
        let Output { status, stderr, .. } = preloaded(&mut program.command()).arg(misuse).output().unwrap();
        let message = String::from_utf8(stderr).unwrap();
        assert!(status.signal() == Some(libc::SIGABRT) && message.contains(expected), "{status}: {message}");
    }
    succeed(preloaded(&mut program.command()).arg("greed"));
    succeed(collecting(preloaded(&mut program.command())).arg("greed"));
}

#[test]
fn other_programs_give_the_same_results() {
    for script in [
        "python3 tests/interpreter.py",
        "seq 500000 | sort --parallel=2 --reverse | cksum",
        "cc -O2 -S -Iinclude -o - tests/objects.c",
    ] {
        let shell = || {
            let mut shell = Command::new("sh");
            shell.current_dir(PACKAGE).args(["-c", script]);
            shell
        };
        let expected = succeed(&mut shell());
        assert_eq!(succeed(preloaded(&mut shell())), expected, "{script}");
        assert_eq!(succeed(collecting(preloaded(&mut shell()))), expected, "{script}");
    }
}
