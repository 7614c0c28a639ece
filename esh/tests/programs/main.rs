//! The `esh`, `eshc` and `ix` programs, run as a user runs them.

mod bytecode;
mod cache;
mod deferral;
mod eshc;
mod fuzz;
mod linking;
mod macros;
mod memory;
mod premises;
mod rehearsal;

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::{TempDir, tempdir};

const ESH: &str = env!("CARGO_BIN_EXE_esh");
const ESHC: &str = env!("CARGO_BIN_EXE_eshc");
const IX: &str = env!("CARGO_BIN_EXE_ix");

struct Folder(TempDir);

struct Outcome {
    status: Option<i32>,
    output: String,
    errors: String,
}

impl Folder {
    fn new() -> Self {
        Self(tempdir().unwrap())
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments)
            .current_dir(&self.0)
            .env("ESH_CACHE", self.0.path().join("cache"))
            .env("ESH", ESH);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Builds `name` from the C in `source`.
    fn library(&self, name: &str, source: &str, flags: &[&str]) {
        self.write("library.c", source);
        run(self.command("cc", &["-shared", "-fPIC", "library.c", "-o", name]).args(flags), "").succeeds();
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    fn remove(&self, names: &[&str]) {
        names.iter().for_each(|name| fs::remove_file(self.path(name)).unwrap());
    }

    fn eshc(&self, arguments: &[&str]) -> Outcome {
        run(&mut self.command(ESHC, arguments), "")
    }

    fn esh(&self, arguments: &[&str]) -> Outcome {
        run(&mut self.command(ESH, arguments), "")
    }
}

fn run(command: &mut Command, input: &str) -> Outcome {
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome { status: output.status.code(), output: text(output.stdout), errors: text(output.stderr) }
}

impl Outcome {
    #[track_caller]
    fn succeeds(self) -> String {
        assert_eq!(self.status, Some(0), "{}{}", self.output, self.errors);
        self.output
    }

    #[track_caller]
    fn fails(self, status: i32, complaint: &str) {
        assert!(
            self.status == Some(status) && self.errors.contains(complaint),
            "{:?}: {}",
            self.status,
            self.errors
        );
    }
}

#[test]
fn one_liners_print_each_value() {
    let folder = Folder::new();
    assert_eq!(folder.esh(&["-p", "(frexp 8.0 &out)"]).succeeds(), "0.5\n4\n");
    assert_eq!(
        folder.esh(&["-e", "(define x 2)", "-p", "(set! x 3)", "-p", "1 (strerror x)"]).succeeds(),
        "No such process\n"
    );
    assert_eq!(folder.esh(&["-i", "zlib.h", "-p", "(crc32 0 \"hello\" 5)"]).succeeds(), "907060870\n");
    assert_eq!(folder.esh(&["-p", "(command-line)", "a", "-b"]).succeeds(), "(esh a -b)\n");
    folder.esh(&["-p", "(car 1)"]).fails(70, "<command line>:1:1");
}

#[test]
fn a_command_reads_on_where_the_script_has_got_to() {
    let forms =
        "(import (esh shell)) (list (read-line) (job-status (& (cat))) (run/string (cat)) (read-line))";
    let folder = Folder::new();
    let printed = run(&mut folder.command(ESH, &["-p", forms]), "a\nb\nc\n").succeeds();
    assert_eq!(printed, "(a 0 b\nc\n #<eof>)\n");
}

#[test]
fn a_stored_macro_keeps_the_spelling_of_its_words() {
    let folder = Folder::new();
    folder.write(
        "modes.sld",
        "(define-library (modes) (export say) (import (scheme base) (esh shell))
           (begin (define-syntax say (syntax-rules () ((_ 1) (run (echo 0644 1.10 -I 5)))))))",
    );
    folder.eshc(&["--bytecode", "modes.sld"]).succeeds();
    folder.remove(&["modes.sld"]);
    assert_eq!(folder.esh(&["-e", "(import (modes)) (say 1)"]).succeeds(), "0644 1.10 -I 5\n");
}

#[test]
fn scripts_get_their_arguments_however_they_were_saved() {
    let folder = Folder::new();
    folder.write("my script.scm", "\u{feff}(write (command-line))\r\n(write \"a\r\nb\")\r\n(exit 3)");
    let outcome = folder.esh(&["my script.scm", "-e", "two words"]);
    assert_eq!((outcome.status, &*outcome.output), (Some(3), r#"("my script.scm" "-e" "two words")"a\nb""#));

    folder.write("direct", format!("#!{ESH}\n(display 'direct)"));
    fs::set_permissions(folder.0.path().join("direct"), fs::Permissions::from_mode(0o755)).unwrap();
    assert_eq!(run(&mut folder.command("sh", &["-c", "./direct"]), "").succeeds(), "direct");
    assert_eq!(
        run(&mut folder.command(ESH, &["-", "x"]), "(write (command-line))").succeeds(),
        r#"("-" "x")"#
    );

    folder.write("latin.scm", b"(display 1)\n(display \"caf\xe9\")");
    folder.esh(&["latin.scm"]).fails(70, "latin.scm:2:14");
    folder.esh(&["absent.scm"]).fails(70, "cannot read absent.scm");
}

#[test]
fn a_wrong_command_line_exits_with_2() {
    let folder = Folder::new();
    for (arguments, complaint) in [
        (&["--wrong"][..], "--wrong"),
        (&["-e"], "-e"),
        (&["--engine=fast"], "interp"),
        (&["-lz"], "-i HEADER"),
    ] {
        folder.esh(arguments).fails(2, complaint);
    }
    run(folder.command(ESH, &["-e", "1"]).env("ESH_GC_STRESS", "often"), "").fails(2, "ESH_GC_STRESS");
    assert!(folder.esh(&["--help"]).succeeds().contains("--pkg NAME"));
    assert_eq!(folder.esh(&["--version"]).succeeds(), format!("esh {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn the_prompt_goes_on_after_an_error() {
    let outcome = run(&mut Folder::new().command(ESH, &[]), "(define x\n  \"two\")\n(car x)\n(values x 1)\n");
    assert!(outcome.errors.contains("car: expected a pair"), "{}", outcome.errors);
    assert_eq!(outcome.succeeds(), "\"two\"\n1\n");
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let folder = Folder::new();
    let mut child = folder.command(ESH, &["-e", "(let loop () (display \"yes\") (loop))"]).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 3]).unwrap();
    assert_eq!(child.wait_with_output().unwrap().stderr, b"");
}

#[test]
fn libraries_are_found_along_the_path_in_order() {
    let folder = Folder::new();
    let library = |name: &str, place: &str| {
        format!(
            "(define-library (my {name}) (import (scheme base)) (export {name}) (begin (define {name} '{place})))"
        )
    };
    for (place, names) in [("home", "a"), ("option", "ab"), ("variable", "abc")] {
        for name in names.chars() {
            folder.write(&format!("{place}/my/{name}.sld"), library(&name.to_string(), place));
        }
    }
    folder.write("home/main.scm", "(chdir \"/\") (import (my a) (my b) (my c)) (display (list a b c))");
    let outcome =
        run(folder.command(ESH, &["-A", "option", "home/main.scm"]).env("ESH_PATH", "variable"), "");
    assert_eq!(outcome.succeeds(), "(home option variable)");
}

#[test]
fn glue_is_imported_without_its_header_or_libclang() {
    let folder = Folder::new();
    folder.write("mylib.h", "#define ANSWER 42\nint mylib_greet(const char *name);\n");
    let source =
        "#include <stdio.h>\nint mylib_greet(const char *name) { return printf(\"hello, %s\", name); }\n";
    folder.library("libmylib.so", source, &[]);
    run(&mut folder.command(IX, &["mylib.h", "-l", "./libmylib.so"]), "").succeeds();
    fs::remove_file(folder.0.path().join("mylib.h")).unwrap();
    let without_libclang =
        |forms: &[&str]| run(folder.command(ESH, forms).env("LIBCLANG_PATH", "/nonexistent"), "");
    let program = "(import (prefix (mylib) my:)) (my:mylib_greet \"you\") (display my:ANSWER)";
    assert_eq!(without_libclang(&["-e", program]).succeeds(), "hello, you42");
    without_libclang(&["-e", "(c-include \"zlib.h\")"]).fails(70, "install libclang-dev");

    fs::remove_file(folder.0.path().join("libmylib.so")).unwrap();
    folder.esh(&["-e", "(import (mylib))"]).fails(70, "libmylib.so");
    folder.write("mylib.glue", "not glue");
    folder.esh(&["-e", "(import (mylib))"]).fails(70, "mylib.glue");
}

#[test]
fn a_system_header_needs_no_options() {
    let folder = Folder::new();
    run(&mut folder.command(IX, &["zlib.h"]), "").succeeds();
    assert_eq!(
        folder
            .esh(&["-e", "(import (zlib)) (display (equal? (c-string (zlibVersion)) ZLIB_VERSION))"])
            .succeeds(),
        "#t"
    );
}

#[test]
fn malloc_is_the_collectors() {
    let program = "(define (used) (cdr (assq 'malloc-bytes (gc-stats))))
                   (define before (used))
                   (strdup (make-string 5000000 #\\x))
                   (>= (- (used) before) 5000000)";
    assert_eq!(Folder::new().esh(&["-p", program]).succeeds(), "#t\n");
}

#[test]
fn the_demo_runs() {
    let demo = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/demo.scm");
    let output = Folder::new().esh(&[demo.to_str().unwrap()]).succeeds();
    assert!(output.contains("sqlite: 6 * 7 = 42\nnative: 26000000 letters"), "{output}");
}

/// Random signatures, called and calling back, with the C compiler as the judge.
#[test]
fn calls_follow_the_abi() {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs/abi.py");
    let seeds = std::env::var("ESH_TEST_SEEDS").map_or(2, |count| count.parse().unwrap());
    for seed in 1..=seeds {
        let output = run(
            &mut Folder::new().command("python3", &[script.to_str().unwrap(), &format!("--seed={seed}")]),
            "",
        )
        .succeeds();
        assert_eq!(output, "abi: 1000 passed, 0 failed\n");
    }
}

#[test]
fn the_example_host_runs() {
    let host = Path::new(ESH).with_file_name("examples/host");
    assert_eq!(
        run(&mut Folder::new().command(host.to_str().unwrap(), &[]), "").succeeds(),
        "3 cost 7.5\n40 cost 90\npricing.scm:4:31: cannot sell a negative quantity: -1\nnotes: bulk discount\n"
    );
}
