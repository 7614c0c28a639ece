//! A scratch folder with headers, libraries and a cache of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use esh_glue::{Entity, Glue};
use esh_ix::{Error, Importer, Request};
use tempfile::TempDir;

pub const IX: &str = env!("CARGO_BIN_EXE_esh-ix");

pub struct Project(TempDir);

impl Project {
    pub fn new() -> Project {
        Project(tempfile::tempdir().unwrap())
    }

    /// A project whose `test.h` holds `header`, already imported into `test.glue`.
    pub fn imported(header: &str) -> Project {
        let project = Project::new();
        project.write("test.h", header);
        stdout(project.ix(&["test.h"]));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// Compiles a shared library.
    pub fn library(&self, name: &str, source: &str) {
        self.write("library.c", source);
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        stdout(self.command("cc").args(["-shared", "-fPIC", "library.c", "-o", name]).output().unwrap());
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.0);
        command
    }

    pub fn ix(&self, arguments: &[&str]) -> Output {
        self.command(IX).args(arguments).output().unwrap()
    }

    pub fn request(&self, header: &str) -> Request {
        Request { headers: vec![header.into()], base: self.0.path().into(), ..Request::default() }
    }

    pub fn import(&self, request: &Request) -> Result<Glue, Error> {
        Importer::new(IX.into(), Vec::new()).with_cache(self.path("cache")).import(request)
    }

    pub fn glue(&self) -> Glue {
        Glue::open(&self.path("test.glue")).unwrap()
    }

    /// Asserts that `ix --show` prints each of these lines for `test.glue`.
    pub fn assert_shows(&self, expected: &[&str]) {
        let shown = stdout(self.ix(&["test.glue", "--show"]));
        for line in expected {
            assert!(shown.lines().any(|shown| shown.trim() == *line), "no line is {line:?} in:\n{shown}");
        }
    }
}

/// What a program that must succeed has printed.
pub fn stdout(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub fn entity(glue: &Glue, name: &str) -> Entity {
    glue.declaration(name).unwrap().unwrap_or_else(|| panic!("{name} is missing")).entity
}
