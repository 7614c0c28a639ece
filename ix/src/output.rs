//! Writes the files that the programs make.

use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// Writes a new file and renames it to `path`, since a running program may have the old one mapped.
pub fn replace_file(path: &Path, bytes: &[u8], is_executable: bool) -> io::Result<()> {
    if path.metadata().is_ok_and(|status| !status.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mode = if is_executable { 0o777 } else { 0o666 };
    let folder = path.parent().unwrap_or(path);
    let file = tempfile::Builder::new().permissions(Permissions::from_mode(mode)).tempfile_in(folder);
    // The library's own message would name the temporary file.
    let mut file = file.map_err(|error| io::Error::from(error.kind()))?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
