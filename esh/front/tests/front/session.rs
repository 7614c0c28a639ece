//! An expander over a small image, with a host whose files and headers are in memory.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use esh_front::bytecode::{GlobalName, Home, Procedure};
use esh_front::*;

pub const LIBC: u32 = 100;
pub const GLUE: u32 = 200;

pub static IMAGE: LazyLock<BuiltImage> = LazyLock::new(|| {
    let core = Source::new("core.sld", None, include_str!("scheme/core.sld"));
    let base = Source::new("base.sld", None, include_str!("scheme/base.sld"));
    build_image(core, &[base], &mut MemoryHost::default()).unwrap()
});

/// Its headers define the names that they are called by: `"a b"` defines `a` and `b`.
#[derive(Default)]
pub struct MemoryHost {
    pub files: HashMap<&'static str, &'static str>,
    pub requests: Vec<HeaderRequest>,
}

struct Words(String);

impl ForeignNames for Words {
    fn contains(&self, name: &str) -> bool {
        self.0.split(' ').any(|word| word == name)
    }
}

pub fn foreign(id: u32, names: &str) -> Foreign {
    Foreign { id, names: Arc::new(Words(names.into())) }
}

impl Host for MemoryHost {
    fn find_library(&mut self, name: &[String]) -> Result<Option<FoundLibrary>, Error> {
        if name == ["zlib"] {
            return Ok(Some(FoundLibrary::Foreign(foreign(GLUE, "crc32 adler32"))));
        }
        Ok(self.read_source(Path::new(&(name.join("/") + ".sld"))).ok().map(FoundLibrary::Source))
    }

    fn read_source(&mut self, path: &Path) -> Result<Arc<Source>, Error> {
        let name = path.to_str().unwrap();
        let text =
            self.files.get(name).ok_or_else(|| Error::new(ErrorKind::Import, format!("no {name}"), None))?;
        Ok(Source::new(name, Some(path.into()), text))
    }

    fn import_header(&mut self, request: &HeaderRequest) -> Result<Foreign, Error> {
        if request.header == "missing.h" {
            return Err(Error::new(ErrorKind::Import, "no such header", None));
        }
        self.requests.push(request.clone());
        Ok(foreign(self.requests.len() as u32, &request.header))
    }

    fn libc(&mut self) -> Option<Foreign> {
        Some(foreign(LIBC, "errno optind strlen write"))
    }
}

pub struct Session {
    pub expander: Expander,
    pub environment: EnvironmentId,
    pub host: MemoryHost,
    /// All that the expander has handed out to run.
    pub procedures: Vec<Arc<Procedure>>,
}

pub fn read(text: &str) -> Result<Vec<Syntax>, Error> {
    Reader::new(Source::new("test", Some("app/test.scm".into()), text)).remaining_forms()
}

impl Session {
    pub fn open() -> Self {
        let mut expander = Expander::new(&IMAGE.bytes);
        let environment = expander.open_environment();
        Self { expander, environment, host: MemoryHost::default(), procedures: Vec::new() }
    }

    pub fn closed() -> Self {
        let mut session = Self::open();
        session.environment = session.expander.closed_environment();
        session
    }

    pub fn with_files(mut self, files: &[(&'static str, &'static str)]) -> Self {
        self.host.files.extend(files.iter().copied());
        self
    }

    /// Compiles `text` as a file, verifies all output, and gives the last form as printed after `step`.
    pub fn after(&mut self, step: &str, text: &str) -> Result<String, Error> {
        let forms = read(text)?;
        self.expander.declare(self.environment, &forms);
        let mut printed = String::new();
        for form in &forms {
            let procedures = self.expander.compile_observed(
                self.environment,
                form,
                &mut self.host,
                &mut |name, tree| {
                    if name == step {
                        printed = tree.to_string();
                    }
                },
            )?;
            procedures.iter().for_each(|procedure| procedure.verify().unwrap());
            self.procedures
                .extend(procedures.into_iter().filter(|procedure| procedure.finish(Default::default())));
        }
        Ok(printed)
    }

    #[track_caller]
    pub fn expand(&mut self, text: &str) -> String {
        self.after("expand", text).unwrap()
    }

    #[track_caller]
    pub fn refusal(&mut self, text: &str) -> String {
        self.after("expand", text).unwrap_err().to_string()
    }

    pub fn inherited(&mut self, name: &str) -> Option<Inherited> {
        self.expander.inherited(&global(Home::Environment(self.environment.0), name), &mut self.host)
    }

    pub fn inherited_global(&mut self, name: &str) -> Option<GlobalName> {
        self.inherited(name).map(|inherited| inherited.global)
    }
}

pub fn global(home: Home, name: &str) -> GlobalName {
    GlobalName { home, name: name.into() }
}

/// Checks that each text, in a session of its own, prints as given after `step`.
#[track_caller]
pub fn check_after(step: &str, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(Session::open().after(step, text).unwrap(), *expected, "{text}");
    }
}

#[track_caller]
pub fn check_expansions(cases: &[(&str, &str)]) {
    check_after("expand", cases);
}

/// Checks that each text is refused with a message that starts as given, from the line number on.
#[track_caller]
pub fn check_refusals(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let message = Session::open().refusal(text);
        assert!(message.starts_with(&format!("test:{expected}")), "{text}\n{message}");
    }
}
