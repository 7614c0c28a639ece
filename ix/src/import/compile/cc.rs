//! Runs `cc` to make a shared library that loads even if some of its symbols are defined nowhere.

use std::collections::HashSet;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{fs, io, mem};

use esh_glue::{Share, Tenure};
use object::elf::{STB_WEAK, Sym64};
use object::{Endianness, Object, ObjectSection, ObjectSymbol};

use super::definitions::Definitions;
use super::linkage::{self, Extent};
use crate::import::source::{Sources, scratch_folder};
use crate::import::watch::Watch;
use crate::importer::COMPILER;

/// What a compiler says when the fault is with the machine, rather than with what it was given.
const MISHAPS: [&str; 9] = [
    "No space left on device",
    "Disk quota exceeded",
    "Cannot create temporary file",
    "Cannot allocate memory",
    "out of memory",
    "memory exhausted",
    "signal terminated program",
    "terminated with signal",
    "cannot execute",
];

/// Unwind tables stay, for exceptions and backtraces that pass through. The rest keeps the library small.
pub const LINKING: [&str; 5] =
    ["-shared", "-s", "-Wl,-Bsymbolic,-z,lazy,-z,noseparate-code", "-Wl,--as-needed", "-lm"];

pub struct Compiler<'a> {
    pub sources: &'a Sources,
    pub includes: &'a str,
    pub flags: &'a [String],
}

pub struct Library {
    pub bytes: Vec<u8>,
    /// The symbols that it takes from others.
    pub undefined: HashSet<String>,
    pub shares: Vec<Share>,
}

pub enum Failure {
    CannotRun(io::Error),
    /// Holds the compiler's messages.
    Refused(String),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        Failure::CannotRun(error)
    }
}

impl Failure {
    /// Has the import done again with another compiler, and with this one if it may do better another time. Code that
    /// did compile is as good as any other compiler's.
    pub fn note(&self, compiler: &str, watch: &mut Watch) {
        watch.add_compiler(compiler);
        if let Failure::CannotRun(_) = self {
            watch.note_mishap(compiler);
        }
    }

    pub fn mentions(&self, file: &str) -> bool {
        matches!(self, Failure::Refused(messages) if messages.contains(file))
    }

    /// Why what is in `file` was not compiled, in words that can follow "because".
    pub fn reason(&self, file: &str) -> String {
        let messages = match self {
            Failure::CannotRun(error) => {
                return format!("it needs a C compiler, and {COMPILER} cannot run: {error}");
            }
            Failure::Refused(messages) => messages,
        };
        let relevant = &messages[messages.find(file).unwrap_or(0)..];
        let first =
            [relevant, messages].into_iter().find_map(|text| text.split_once("error: ")?.1.lines().next());
        format!("{COMPILER} cannot compile it: {}", first.unwrap_or(messages))
    }
}

/// Runs a compiler, and gives what it printed.
pub fn run(command: &mut Command) -> Result<Vec<u8>, Failure> {
    let outcome = command.env("LC_ALL", "C").stdin(Stdio::null()).output()?;
    let messages = String::from_utf8_lossy(&outcome.stderr);
    // A line that quotes the source is indented.
    let mut lines = messages.lines().filter(|line| !line.starts_with(' '));
    match (outcome.status.code(), lines.find(|line| MISHAPS.iter().any(|words| line.contains(words)))) {
        (Some(0), _) => Ok(outcome.stdout),
        (_, Some(mishap)) => Err(io::Error::other(mishap).into()),
        (None, None) => Err(io::Error::other(outcome.status.to_string()).into()),
        (Some(_), None) => Err(Failure::Refused(messages.trim_end().to_owned())),
    }
}

/// What `cc` prints when it is given these arguments.
fn ask(arguments: &[&str], watch: &mut Watch) -> Option<String> {
    watch.add_compiler(COMPILER);
    let output =
        run(Command::new(COMPILER).args(arguments)).inspect_err(|failure| failure.note(COMPILER, watch));
    String::from_utf8(output.ok()?).ok()
}

/// A `#define` line for each macro that `cc` starts with.
pub fn predefined_macros(watch: &mut Watch) -> Option<String> {
    ask(&["-dM", "-E", "-xc", "-"], watch)
}

/// The flags with which clang reads `header`, if it is one that comes with `cc`, as `omp.h` does.
pub fn flags_for(header: &str, watch: &mut Watch) -> Option<[String; 3]> {
    let folder = ask(&["-print-file-name=include"], watch)?.trim_end().to_owned();
    // GCC's attribute may name the function that frees, which clang refuses.
    let plain_malloc = "-D__malloc__(...)=__malloc__".to_owned();
    let path = Path::new(&folder).join(header);
    (path.is_absolute() && path.is_file()).then(|| ["-idirafter".to_owned(), folder, plain_malloc])
}

impl Compiler<'_> {
    /// Compiles `text` after the headers. If rewriting them breaks them, as it does when assembly or an alias names
    /// something `static`, only their constructors and destructors are shared. Failing that they are compiled as
    /// written, unless an earlier import's would then run again.
    pub fn compile(&self, text: &str, definitions: &Definitions) -> Result<Library, Failure> {
        match self.compile_shared(text, definitions) {
            Err(Failure::Refused(_)) if definitions.needs_rewriting() => {}
            outcome => return outcome,
        }
        if definitions.hooks().next().is_some() {
            match self.compile_as(text, definitions, Some(Extent::Hooks)) {
                Err(Failure::Refused(_)) if definitions.hooks().all(|hook| !hook.is_borrowed) => {}
                outcome => return outcome,
            }
        }
        self.compile_as(text, definitions, None)
    }

    /// The same, but only so that all is shared.
    pub fn compile_shared(&self, text: &str, definitions: &Definitions) -> Result<Library, Failure> {
        self.compile_as(text, definitions, definitions.needs_rewriting().then_some(Extent::Whole))
    }

    fn compile_as(
        &self,
        text: &str,
        definitions: &Definitions,
        extent: Option<Extent>,
    ) -> Result<Library, Failure> {
        let folder = scratch_folder()?;
        let [source, script, output] =
            ["wrappers.c", "versions", "wrappers.so"].map(|name| folder.path().join(name));
        fs::write(&source, format!("{}{text}", self.includes))?;
        // A header's inline functions are many and small; the user's own code is worth more time.
        let level = if definitions.external().next().is_none() { "-O1" } else { "-O2" };
        let (mut command, mut opened) = (self.command(level), HashSet::new());
        if let Some(extent) = extent {
            let rewritten;
            (rewritten, opened) =
                linkage::rewrite(&self.run(self.command(level).arg("-E").arg(&source))?, definitions, extent);
            fs::write(&source, rewritten)?;
            // Without `static`, a function named `abs` would be taken for the standard one.
            command.args(["-x", "cpp-output"]).args(opened.iter().map(|name| format!("-fno-builtin-{name}")));
        }
        command.arg(&source).arg("-o").arg(&output).args(LINKING);
        let shares = definitions.shares(&opened);
        bind_definitions(&mut command, &shares, &definitions.tentative, &script)?;
        let shares: Vec<_> = shares.into_iter().map(|(share, _)| share).collect();
        let library = self.build(&mut command, &output, shares)?;
        if let Some(name) = opened.iter().find(|&&name| library.undefined.contains(name)) {
            return Err(Failure::Refused(format!("assembly names {name}, which has another symbol now")));
        }
        // The compiler leaves atomic operations on large objects to a library that not every system has.
        if library.undefined.iter().any(|symbol| symbol.starts_with("__atomic_")) {
            return self.build(command.arg("-latomic"), &output, library.shares);
        }
        Ok(library)
    }

    /// A `#define` line for each macro that `cc` has after the headers, if it can read them.
    pub fn macros(&self, watch: &mut Watch) -> Option<String> {
        watch.add_compiler(COMPILER);
        let lines = self.translate("", &["-dM", "-E"]).inspect_err(|failure| failure.note(COMPILER, watch));
        Some(String::from_utf8_lossy(&lines.ok()?).into_owned())
    }

    /// What `cc` writes with these `options` for `text`, after the headers and without optimizing, as clang reads them.
    pub fn translate(&self, text: &str, options: &[&str]) -> Result<Vec<u8>, Failure> {
        let folder = scratch_folder()?;
        let [source, output] = ["text.c", "output"].map(|name| folder.path().join(name));
        fs::write(&source, format!("{}{text}", self.includes))?;
        self.run(self.command("-O0").args(options).arg(&source).arg("-o").arg(&output))?;
        Ok(fs::read(output)?)
    }

    /// `cc` with the job's flags.
    fn command(&self, level: &str) -> Command {
        let mut command = Command::new(COMPILER);
        command.args([level, "-fPIC", "-w", "-pipe"]).args(self.flags);
        command
    }

    fn run(&self, command: &mut Command) -> Result<Vec<u8>, Failure> {
        run(command).map_err(|failure| match failure {
            Failure::Refused(messages) => Failure::Refused(self.sources.tidy(&messages)),
            failure => failure,
        })
    }

    fn build(&self, command: &mut Command, output: &Path, shares: Vec<Share>) -> Result<Library, Failure> {
        self.run(command)?;
        let mut bytes = fs::read(output)?;
        let undefined =
            weaken(&mut bytes).ok_or_else(|| io::Error::other("its output is no shared library"))?;
        Ok(Library { bytes, undefined, shares })
    }
}

/// An earlier file is compiled again here, but its functions and variables must stay the ones that are loaded
/// already. So those are left for the loader to bind, under a version that only their file has. It also binds a
/// `tentative` variable, to a library's if there is one.
fn bind_definitions(
    command: &mut Command,
    shares: &[(Share, Vec<&str>)],
    tentative: &[String],
    script: &Path,
) -> io::Result<()> {
    let borrowed =
        shares.iter().filter(|(share, _)| share.tenure == Tenure::Borrowed).flat_map(|(_, symbols)| symbols);
    let unbound: Vec<_> = borrowed.copied().chain(tentative.iter().map(String::as_str)).collect();
    for symbol in &unbound {
        command.args(["-Xlinker", &format!("--export-dynamic-symbol={symbol}")]);
    }
    command.arg(if unbound.is_empty() { "-fno-semantic-interposition" } else { "-fsemantic-interposition" });
    let nodes: String = (shares.iter().filter(|(_, symbols)| !symbols.is_empty()))
        .map(|(share, symbols)| format!("{} {{ \"{}\"; }};\n", share.version(0), symbols.join("\"; \"")))
        .collect();
    if !nodes.is_empty() {
        fs::write(script, nodes)?;
        command.args(["-Xlinker", "--version-script", "-Xlinker"]).arg(script);
    }
    Ok(())
}

/// Makes each undefined symbol weak, so that one which no library has spoils only the code that uses it.
pub fn weaken(bytes: &mut [u8]) -> Option<HashSet<String>> {
    let file = object::File::parse(&*bytes).ok()?;
    let (table, _) = file.section_by_name(".dynsym")?.file_range()?;
    let undefined = file.dynamic_symbols().filter(ObjectSymbol::is_undefined);
    let undefined: Vec<_> =
        undefined.filter_map(|symbol| Some((symbol.index().0, symbol.name().ok()?.to_owned()))).collect();
    for (index, _) in &undefined {
        let entry = table as usize + index * size_of::<Sym64<Endianness>>();
        let information = bytes.get_mut(entry + mem::offset_of!(Sym64<Endianness>, st_info))?;
        *information = STB_WEAK.0 << 4 | *information & 0xf;
    }
    Some(undefined.into_iter().map(|(_, name)| name).collect())
}
