//! Asks pkg-config for a package's flags, and finds the package that provides a header.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::watch::Watch;
use crate::Error;
use crate::job::is_library_file_name;

/// The compiler and linker flags of a package.
pub fn flags(package: &str, watch: &mut Watch) -> Result<Vec<String>, Error> {
    descriptions(watch);
    let missing = |reason| Error::MissingPackage { name: package.to_owned(), reason };
    let output = pkg_config(&["--cflags", "--libs", "--short-errors", "--", package]).map_err(missing)?;
    let flags = shlex::split(&output).ok_or_else(|| missing("its flags have unbalanced quotes".into()))?;
    // A package may name a library by its bare path, which only a linker would know for one.
    let is_library = |flag: &str| flag.starts_with('/') && is_library_file_name(flag);
    Ok(flags.into_iter().map(|flag| if is_library(&flag) { format!("-l{flag}") } else { flag }).collect())
}

/// The package that adds a folder holding `header` to the include path. Packages often share a folder with
/// their extensions, so a name like the header's wins, then the shortest, then the latest version.
pub fn providing(header: &str, watch: &mut Watch) -> Option<String> {
    let holds_header = |description: &PathBuf| {
        include_folders(description).iter().any(|folder| Path::new(folder).join(header).is_file())
    };
    let stem = header.split(['/', '.']).next().unwrap_or(header).to_lowercase();
    (descriptions(watch).into_iter().filter(holds_header))
        .filter_map(|description| Some(description.file_stem()?.to_str()?.to_owned()))
        .min_by_key(|name| (!name.to_lowercase().contains(&stem), name.len(), Reverse(name.clone())))
}

/// Every `.pc` file. All are watched, since one may require any other.
fn descriptions(watch: &mut Watch) -> Vec<PathBuf> {
    let standard = env::var_os("PKG_CONFIG_LIBDIR")
        .or_else(|| Some(pkg_config(&["--variable=pc_path", "pkg-config"]).ok()?.trim().into()));
    let lists: Vec<_> = env::var_os("PKG_CONFIG_PATH").into_iter().chain(standard).collect();
    let mut descriptions = Vec::new();
    for folder in lists.iter().flat_map(env::split_paths) {
        watch.add(&folder);
        let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        descriptions.extend(paths.filter(|path| path.extension().is_some_and(|extension| extension == "pc")));
    }
    descriptions.iter().for_each(|description| watch.add(description));
    descriptions
}

/// The `-I` folders that a `.pc` file itself names. pkg-config would add those of the packages that it
/// requires, and would take a process for each of hundreds of files.
fn include_folders(description: &Path) -> Vec<String> {
    let folder = description.parent().unwrap_or(description).display().to_string();
    let mut variables = vec![("${pcfiledir}".to_owned(), folder)];
    for line in fs::read_to_string(description).unwrap_or_default().lines() {
        let Some((key, value)) = line.split_once([':', '=']) else { continue };
        let value =
            variables.iter().fold(value.trim().to_owned(), |text, (name, value)| text.replace(name, value));
        if key.eq_ignore_ascii_case("cflags") {
            let flags = shlex::split(&value).unwrap_or_default();
            return flags.iter().filter_map(|flag| flag.strip_prefix("-I")).map(String::from).collect();
        }
        variables.push((format!("${{{}}}", key.trim()), value));
    }
    Vec::new()
}

fn pkg_config(arguments: &[&str]) -> Result<String, String> {
    let output = (Command::new("pkg-config").args(arguments).output())
        .map_err(|error| format!("it cannot be run ({error}); install pkg-config"))?;
    if output.status.success() {
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).trim().to_owned())
    }
}
