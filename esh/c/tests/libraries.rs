//! C programs built against the libraries, as they are laid out once installed.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;
use std::{env, fs};

use tempfile::TempDir;

const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The folder of the libraries. Cargo builds none for a test unless Rust can link it.
static LIBRARIES: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = env::current_exe().unwrap().ancestors().nth(2).unwrap().to_owned();
    let profile = if folder.ends_with("release") { "release" } else { "dev" };
    // Naming a test gives the dependencies the features that they have just been built with.
    let targets = ["--workspace", "--lib", "--test", "libraries"];
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(PACKAGE).args(["build", "--offline", "--profile", profile]).args(targets);
    // What cargo tells a test of its package would look to build scripts like a changed environment.
    env::vars()
        .filter(|(name, _)| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
        .for_each(|(name, _)| _ = cargo.env_remove(name));
    output(cargo.arg("--target-dir").arg(folder.parent().unwrap()));
    folder
});

fn output(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{command:?} ended with {status}:\n{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

/// A prefix that has the headers, the pkg-config file and just this library.
fn prefix(library: &str) -> TempDir {
    let (prefix, package) = (tempfile::tempdir().unwrap(), Path::new(PACKAGE));
    ["include", "lib"].iter().for_each(|folder| fs::create_dir(prefix.path().join(folder)).unwrap());
    symlink(package.join("include/esh.h"), prefix.path().join("include/esh.h")).unwrap();
    symlink(package.join("../kernel/c/include/esh_kernel.h"), prefix.path().join("include/esh_kernel.h"))
        .unwrap();
    symlink(LIBRARIES.join(library), prefix.path().join("lib").join(library)).unwrap();
    let description = include_str!("../esh.pc.in").replace("@PREFIX@", prefix.path().to_str().unwrap());
    fs::write(prefix.path().join("esh.pc"), description.replace("@VERSION@", VERSION)).unwrap();
    prefix
}

/// What the program prints that the shell command `build` makes, given a prefix with this library.
fn run(library: &str, build: &str) -> String {
    inspect(library, build, r#"timeout 120 "$PREFIX/program""#)
}

fn inspect(library: &str, build: &str, command: &str) -> String {
    let prefix = prefix(library);
    let mut shell = Command::new("sh");
    shell.arg("-ec").arg(format!(r#"{build} -Wall -Werror -o "$PREFIX/program"; {command}"#));
    shell.current_dir(Path::new(PACKAGE).join("tests")).env("LD_LIBRARY_PATH", prefix.path().join("lib"));
    output(shell.env("PREFIX", prefix.path()).env("PKG_CONFIG_PATH", prefix.path()))
}

#[test]
fn the_shared_library_does_all_that_its_header_says() {
    assert_eq!(run("libesh.so", "cc api.c $(pkg-config --cflags --libs esh)").trim(), VERSION);
}

#[test]
fn the_static_library_does_the_same() {
    assert_eq!(run("libesh.a", "cc api.c $(pkg-config --static --cflags --libs esh)").trim(), VERSION);
}

/// Nothing refers to a primitive by name, so a linker takes one from an archive only along with its neighbours.
#[test]
fn a_static_link_keeps_every_primitive() {
    let list = |file: &str| format!("size -A {file} | awk '/linkme_PRIMITIVES/ {{ print $2 }}'");
    let build = r#"echo 'int main(void) { esh_free(esh_new(NULL)); }' | cc -xc -include esh.h - $(pkg-config --static --cflags --libs esh)"#;
    let shared = output(Command::new("sh").args(["-c", &list("libesh.so")]).current_dir(&*LIBRARIES));
    assert!(!shared.is_empty());
    assert_eq!(inspect("libesh.a", build, &list(r#""$PREFIX/program""#)), shared);
}

#[test]
fn the_example_host_is_strict_c_and_runs() {
    let printed =
        run("libesh.so", "cc -std=c11 -pedantic ../../../examples/host.c $(pkg-config --cflags --libs esh)");
    let expected = "total: 27.00\n[log] sorting by size, then name\nfig kiwi pear banana\n<eval>:1:1: total: no applicable method for (string): \"soup\"\n";
    assert_eq!(printed, expected);
}

#[test]
fn the_headers_are_cxx_too() {
    let build = "echo 'int main() { esh_context *esh = esh_new(nullptr); return esh_eval(esh, \"(* 6 7)\").integer != 42; }' \
        | c++ -xc++ -include esh.h -include esh_kernel.h -Wextra - $(pkg-config --cflags --libs esh)";
    assert_eq!(run("libesh.so", build), "");
}

#[test]
fn the_kernel_and_closures_need_no_interpreter() {
    for library in ["libesh_kernel.so", "libesh_kernel.a"] {
        assert_eq!(run(library, r#"cc kernel.c -I"$PREFIX/include" -L"$PREFIX/lib" -lesh_kernel"#), "ok\n");
    }
}
