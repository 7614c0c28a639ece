//! Runs each script in the folders here under every engine, under collector stress and compiled, and compares what it
//! does with what its comments expect:
//!
//! ```text
//! ;> TEXT      the next line of standard output
//! ;! TEXT      standard error contains this
//! ;status N    the exit status, if not 0
//! ;stress N    how many allocations to allow between collections, if 100 would take too long
//! ;compiled: WHY   it cannot be compiled ahead of time, or runs differently so
//! ```
//!
//! A script runs in a scratch copy of its folder, where each NAME.c has been built as libNAME.so.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use libtest_mimic::{Arguments, Failed, Trial};

/// How a script is run.
#[derive(Clone, Copy)]
enum Way {
    Source(&'static str),
    Bytecode,
    Program,
}

const MODES: [(&str, Way, bool); 7] = [
    ("auto", Way::Source("--engine=auto"), false),
    ("interp", Way::Source("--engine=interp"), false),
    ("native", Way::Source("--engine=native"), false),
    ("interp-stress", Way::Source("--engine=interp"), true),
    ("native-stress", Way::Source("--engine=native"), true),
    ("bytecode", Way::Bytecode, false),
    ("program", Way::Program, false),
];

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own == extension)
}

/// Copies a script's folder into `scratch`, and builds the libraries that the script names.
fn prepare(folder: &Path, source: &str, scratch: &Path) -> Result<PathBuf, Failed> {
    let copy = scratch.join("with spaces");
    fs::create_dir(&copy)?;
    fs::copy(folder.join("../report.inc"), scratch.join("report.inc"))?;
    for file in entries(folder) {
        fs::copy(&file, copy.join(file.file_name().unwrap()))?;
        let library = format!("lib{}.so", file.file_stem().unwrap().display());
        if has_extension(&file, "c") && source.contains(&library) {
            let mut compiler = Command::new("cc");
            compiler
                .args(["-O1", "-shared", "-fPIC", "-pthread", "-Wno-psabi", "-o"])
                .args([copy.join(library), file]);
            assert!(compiler.status()?.success());
        }
    }
    Ok(copy)
}

fn run(script: &Path, way: Way, is_stressed: bool) -> Result<(), Failed> {
    let source = fs::read_to_string(script)?;
    let expected = |mark: &str| -> Vec<&str> {
        let lines = source.lines().filter_map(|line| line.strip_prefix(mark));
        lines.map(|text| text.strip_prefix(' ').unwrap_or(text)).collect()
    };
    assert!(!expected(";>").is_empty() || !expected(";!").is_empty(), "the script expects nothing");
    let scratch = tempfile::tempdir()?;
    let folder = prepare(script.parent().unwrap(), &source, scratch.path())?;

    let display: &[&str] = if ["\"X11/", "(esh x11)", "(esh motif)"].iter().any(|sign| source.contains(sign))
    {
        &["xvfb-run", "-a", "-s", "-screen 0 640x480x24"]
    } else {
        &[]
    };
    let (esh, name) = (env!("CARGO_BIN_EXE_esh"), script.file_name().unwrap().to_str().unwrap());
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache");
    let (flags, command): (&[&str], &[&str]) = match way {
        Way::Source(engine) => (&[], &[esh, engine, name]),
        Way::Bytecode => (&["--bytecode", "-o", "compiled.eshb"], &[esh, "compiled.eshb"]),
        Way::Program => (&["-o", "compiled"], &["./compiled"]),
    };
    if !flags.is_empty() {
        let mut compiler = Command::new(env!("CARGO_BIN_EXE_eshc"));
        let output = compiler.args(flags).arg(name).current_dir(&folder).env("ESH_CACHE", &cache).output()?;
        // An error in the script's syntax shows before any of it has run.
        let (complaints, wanted) = (String::from_utf8(output.stderr)?, expected(";!"));
        if !output.status.success() {
            let is_expected = !wanted.is_empty() && wanted.iter().all(|text| complaints.contains(text));
            return if is_expected { Ok(()) } else { Err(complaints.into()) };
        }
    }
    let output = Command::new("timeout")
        .args(["-k1", "300"])
        .args(display)
        .args(command)
        .current_dir(folder)
        .env("ESH_CACHE", cache)
        .env("ESH_GC_STRESS", if is_stressed { expected(";stress").pop().unwrap_or("100") } else { "" })
        .env("ESH_GC_VERIFY", if is_stressed { "1" } else { "" })
        .stdin(Stdio::null())
        .output()?;
    let (printed, complaints) = (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);

    let mut faults = Vec::new();
    if output.status.code() != Some(expected(";status").first().map_or(Ok(0), |status| status.parse())?) {
        faults.push(output.status.to_string());
    }
    let (printed, wanted): (Vec<_>, _) = (printed.lines().collect(), expected(";>"));
    for line in (0..printed.len().max(wanted.len())).filter(|&line| printed.get(line) != wanted.get(line)) {
        faults.push(format!("expected {:?}\n printed {:?}", wanted.get(line), printed.get(line)));
    }
    faults.extend(
        expected(";!")
            .iter()
            .filter(|text| !complaints.contains(**text))
            .map(|text| format!("standard error lacks {text:?}")),
    );
    if faults.is_empty() { Ok(()) } else { Err(format!("{}\n{complaints}", faults.join("\n")).into()) }
}

fn main() -> ExitCode {
    let mut trials = Vec::new();
    for folder in entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scheme"))
        .iter()
        .filter(|path| path.is_dir())
    {
        for script in entries(folder).into_iter().filter(|path| has_extension(path, "scm")) {
            let is_compiled = !fs::read_to_string(&script).unwrap().contains("\n;compiled: ");
            for (mode, way, is_stressed) in
                MODES.into_iter().filter(|(_, way, _)| is_compiled || matches!(way, Way::Source(_)))
            {
                let name = format!(
                    "{}/{} {mode}",
                    folder.file_name().unwrap().display(),
                    script.file_stem().unwrap().display()
                );
                let script = script.clone();
                trials.push(Trial::test(name, move || run(&script, way, is_stressed)));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
