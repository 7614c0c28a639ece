//! The cache of imports, as whole runs of `esh` meet it.

use std::time::Duration;
use std::{fs, thread};

use crate::{ESH, Folder, run};

const CHECKSUM: [&str; 4] = ["-i", "zlib.h", "-p", "(crc32 0 \"hello\" 5)"];

#[test]
fn killed_runs_do_not_disturb_concurrent_or_later_ones() {
    let folder = Folder::new();
    thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| assert_eq!(folder.esh(&CHECKSUM).succeeds(), "907060870\n"));
        }
        for delay in [0, 20, 100, 300] {
            let mut child = folder.command(ESH, &CHECKSUM).spawn().unwrap();
            thread::sleep(Duration::from_millis(delay));
            child.kill().unwrap();
            // This also waits for the importer, which holds the same pipe.
            assert_eq!(child.wait_with_output().unwrap().stderr, b"");
        }
    });
    assert_eq!(folder.esh(&CHECKSUM).succeeds(), "907060870\n");
}

#[test]
fn the_cache_is_in_the_users_folder_and_a_run_needs_none() {
    let folder = Folder::new();
    folder.write("read-only", "a file where the home should be");
    for home in ["home", "read-only"] {
        let mut esh = folder.command(ESH, &CHECKSUM);
        esh.env_remove("ESH_CACHE").env_remove("XDG_CACHE_HOME").env("HOME", folder.0.path().join(home));
        assert_eq!(run(&mut esh, "").succeeds(), "907060870\n");
    }
    assert_eq!(fs::read_dir(folder.0.path().join("home/.cache/esh/glue")).unwrap().count(), 1);
}

#[test]
fn a_changed_library_package_or_variable_is_noticed() {
    let folder = Folder::new();
    for (name, place) in [("one", 1), ("two", 2)] {
        folder.write(
            &format!("{name}/test.h"),
            format!("int answer(void); enum {{ PLACE = {place}, SETTING = LEVEL }};"),
        );
    }
    let build =
        |answer: u8| folder.library("libtest.so", &format!("int answer(void) {{ return {answer}; }}"), &[]);
    let describe = |level: u8| {
        let text = format!(
            "Name: t\nDescription: t\nVersion: 1\nCflags: -DLEVEL={level}\nLibs: ${{pcfiledir}}/../libtest.so\n"
        );
        folder.write("packages/test.pc", text);
    };
    let observe = |place: &str| {
        // Files that have only just been written are not cached.
        thread::sleep(Duration::from_millis(30));
        let mut esh =
            folder.command(ESH, &["-i", "test.h", "--pkg", "test", "-p", "(list (answer) PLACE SETTING)"]);
        run(esh.env("CPATH", place).env("PKG_CONFIG_PATH", folder.0.path().join("packages")), "").succeeds()
    };
    build(1);
    describe(1);
    assert_eq!(observe("one"), "(1 1 1)\n");
    build(2);
    assert_eq!(observe("one"), "(2 1 1)\n");
    describe(2);
    assert_eq!(observe("one"), "(2 1 2)\n");
    assert_eq!(observe("two"), "(2 2 2)\n");
}

#[test]
fn an_import_without_a_compiler_is_not_kept_for_a_run_that_has_one() {
    let folder = Folder::new();
    folder.write("test.h", "static inline int one(void) { return 1; }");
    thread::sleep(Duration::from_millis(30));
    let arguments = ["-i", "test.h", "-p", "(one)"];
    let without_compiler = || run(folder.command(ESH, &arguments).env("PATH", "/nonexistent"), "");
    without_compiler().fails(70, "needs a C compiler");
    assert_eq!(folder.esh(&arguments).succeeds(), "1\n");
    assert_eq!(without_compiler().succeeds(), "1\n");
}
