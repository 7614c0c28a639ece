//! Imports `libc.h`, so that no run of esh has to.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use esh_ix::Request;

fn main() {
    if let Err(error) = import_libc() {
        for line in format!("cannot import the C library: {error}").lines() {
            println!("cargo::error={line}");
        }
    }
}

fn import_libc() -> Result<(), Box<dyn Error>> {
    // As text, it leaves no path of the build in the glue, and macros can be compiled against it anywhere.
    let request =
        Request { text: Some(include_str!("libc.h").into()), links: vec!["m".into()], ..Request::default() };
    let import = esh_ix::import_in_process(&request)?;
    // The loader's cache is read too, but changes with every package that is installed.
    for header in
        import.paths_read().filter(|path| path.extension().is_some_and(|extension| extension == "h"))
    {
        println!("cargo::rerun-if-changed={}", header.display());
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("libc.glue"), import.bytes())?)
}
