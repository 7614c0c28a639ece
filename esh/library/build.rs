//! Compiles the libraries in `scheme/` into the image that the crate embeds.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::{env, fs, io};

use esh_front::{Error, ErrorKind, Foreign, FoundLibrary, HeaderRequest, Host, Source, build_image};

const FOLDER: &str = "scheme";
const CORE: &str = "scheme/core.sld";

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed={FOLDER}");
    match build() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn build() -> Result<(), Box<dyn std::error::Error>> {
    let mut paths = Vec::new();
    find_files(Path::new(FOLDER), &mut paths)?;
    // The core's files come first, since it has the names that every script sees.
    paths.sort_by_key(|path| (path.components().count(), path.clone()));
    let is_public =
        |path: &&PathBuf| path.extension().is_some_and(|own| own == "sld") && *path != Path::new(CORE);
    let libraries =
        paths.iter().filter(is_public).map(|path| Files.read_source(path)).collect::<Result<Vec<_>, _>>()?;
    let image = build_image(Files.read_source(Path::new(CORE))?, &libraries, &mut Files)?;

    let output = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(output.join("image"), image.bytes)?;
    fs::write(output.join("primitives.rs"), format!("{:?}", Vec::from_iter(image.primitives)))?;
    let sources = paths.iter().map(|path| Ok(Files.read_source(path)?.text().to_owned()));
    fs::write(output.join("sources"), sources.collect::<Result<Vec<_>, Error>>()?.join("\n"))?;
    Ok(())
}

fn find_files(folder: &Path, found: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            find_files(&path, found)?;
        } else if path.extension().is_some_and(|extension| extension == "sld" || extension == "scm") {
            found.push(path);
        }
    }
    Ok(())
}

/// A host that has files, and neither a library path nor C.
struct Files;

impl Host for Files {
    fn find_library(&mut self, _: &[String]) -> Result<Option<FoundLibrary>, Error> {
        Ok(None)
    }

    fn read_source(&mut self, path: &Path) -> Result<Arc<Source>, Error> {
        let name = path.display().to_string();
        let unreadable = |error| Error::new(ErrorKind::Import, format!("cannot read {name}: {error}"), None);
        Source::from_bytes(&name, Some(path.to_owned()), fs::read(path).map_err(unreadable)?)
    }

    fn import_header(&mut self, _: &HeaderRequest) -> Result<Foreign, Error> {
        Err(Error::new(ErrorKind::Import, "a built-in library cannot include a header", None))
    }

    fn libc(&mut self) -> Option<Foreign> {
        None
    }
}
