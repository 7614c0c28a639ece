//! What to import, and the command-line options that say so in both `ix` and `esh`.

use std::path::PathBuf;

use lexopt::{Arg, Parser, ValueExt};

/// Headers to import, with what `cc` would be told in order to compile and link against them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Request {
    pub headers: Vec<String>,
    /// Headers included above in the same scope. They are read first, and yield no names or libraries
    /// unless `headers` include them too.
    pub earlier: Vec<String>,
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
}

impl RequestOption {
    /// Lines that describe the options in a program's help.
    pub const HELP: &str = concat!(
        "  -l LIBRARY       Link a library, by name or by path\n",
        "  -L FOLDER        Look for libraries in FOLDER\n",
        "  -I FOLDER        Look for headers in FOLDER\n",
        "  -D NAME[=VALUE]  Define a macro\n",
        "  --pkg NAME       Take flags and libraries from a pkg-config package\n",
    );

    /// The option that `argument` is, if it is one of these.
    pub fn recognize(argument: &Arg) -> Option<RequestOption> {
        match argument {
            Arg::Short('l') => Some(RequestOption::Link),
            Arg::Short('L') => Some(RequestOption::LibraryFolder),
            Arg::Short('I') => Some(RequestOption::IncludeFolder),
            Arg::Short('D') => Some(RequestOption::Define),
            Arg::Long("pkg") => Some(RequestOption::Package),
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
            RequestOption::Package => self.packages.push(value.string()?),
        }
        Ok(())
    }
}
