//! What to import, and the command-line options that say so in both `ix` and `esh`.

use std::path::PathBuf;

use esh_glue::Source;
use lexopt::{Arg, Parser, ValueExt};

/// Headers to import, with what `cc` would be told in order to compile and link against them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Request {
    pub headers: Vec<String>,
    /// C to read after the headers, as `c-inline` gives it.
    pub text: Option<String>,
    /// What was included above in the same scope. It is read first, and yields no names or libraries
    /// unless `headers` include it too.
    pub earlier: Vec<Source>,
    /// The packages and compiler flags that it was read with.
    pub earlier_packages: Vec<String>,
    pub earlier_flags: Vec<String>,
    /// Macros to compile, each written with the types of its arguments: `NAME(int, char *)`.
    pub instances: Vec<String>,
    /// The folder where relative paths start. Empty means the current one.
    pub base: PathBuf,
    /// Libraries, each a name as for `-l` or a path.
    pub links: Vec<String>,
    pub library_folders: Vec<PathBuf>,
    /// Packages of pkg-config.
    pub packages: Vec<String>,
    /// Compiler flags.
    pub flags: Vec<String>,
}

/// A command-line option that adds to a [`Request`].
///
/// ```
/// use esh_ix::{Request, RequestOption};
///
/// let mut parser = lexopt::Parser::from_args(["-lz", "-D", "LEVEL=2"]);
/// let mut request = Request::default();
/// while let Some(argument) = parser.next()? {
///     match RequestOption::recognize(&argument) {
///         Some(option) => request.take(option, &mut parser)?,
///         None => return Err(argument.unexpected()),
///     }
/// }
/// assert_eq!(request.links, ["z"]);
/// assert_eq!(request.flags, ["-D", "LEVEL=2"]);
/// # Ok::<(), lexopt::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestOption {
    Link,
    LibraryFolder,
    IncludeFolder,
    Define,
    Package,
    Instance,
}

impl RequestOption {
    /// Lines that describe the options in a program's help.
    pub const HELP: &str = concat!(
        "  -l LIBRARY       Link a library, by name or by path\n",
        "  -L FOLDER        Look for libraries in FOLDER\n",
        "  -I FOLDER        Look for headers in FOLDER\n",
        "  -D NAME[=VALUE]  Define a macro\n",
        "  --pkg NAME       Take flags and libraries from a pkg-config package\n",
        "  --instantiate 'MACRO(TYPE, ...)'\n",
        "                   Compile a macro that needs it, for arguments of these types\n",
    );

    /// The option that `argument` is, if it is one of these.
    pub fn recognize(argument: &Arg) -> Option<RequestOption> {
        match argument {
            Arg::Short('l') => Some(RequestOption::Link),
            Arg::Short('L') => Some(RequestOption::LibraryFolder),
            Arg::Short('I') => Some(RequestOption::IncludeFolder),
            Arg::Short('D') => Some(RequestOption::Define),
            Arg::Long("pkg") => Some(RequestOption::Package),
            Arg::Long("instantiate") => Some(RequestOption::Instance),
            _ => None,
        }
    }
}

impl Request {
    /// Takes the value of an option that `parser` has just read.
    pub fn take(&mut self, option: RequestOption, parser: &mut Parser) -> Result<(), lexopt::Error> {
        let value = parser.value()?;
        match option {
            RequestOption::Link => self.links.push(value.string()?),
            RequestOption::LibraryFolder => self.library_folders.push(value.into()),
            RequestOption::IncludeFolder => self.flags.extend(["-I".into(), value.string()?]),
            RequestOption::Define => self.flags.extend(["-D".into(), value.string()?]),
            RequestOption::Instance => self.instances.push(value.string()?),
            RequestOption::Package => self.packages.push(value.string()?),
        }
        Ok(())
    }
}
