//! Makes programs, shared libraries and object files of a unit.
//!
//! A program is a copy of `eshc` itself with the unit added, so making one takes no library and no linker.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use esh::compiled::{BINDER, Header, LOADER};
use esh_front::unit::{Unit, digest};
use esh_ix::COMPILER;
use esh_link::{Image, Kind, Section, Target};

/// The section of [`DISTANCE_TO_PROGRAM`].
const ANCHOR: &str = ".esh.anchor";
const RUNTIME: &str = "libesh.so";

/// Zero in `eshc`. In a copy that has been made a program, how far its header is from here.
#[unsafe(link_section = ".esh.anchor")]
#[used]
static DISTANCE_TO_PROGRAM: isize = 0;

/// The address of the header of the program that this process is, unless it is `eshc`.
pub fn own_program() -> Option<usize> {
    let anchor = &raw const DISTANCE_TO_PROGRAM;
    // SAFETY: this reads a static, in a way that the compiler cannot answer by itself.
    let distance = unsafe { anchor.read_volatile() };
    (distance != 0).then(|| anchor.addr().wrapping_add_signed(distance))
}

/// The image of `unit`, and the place of its header.
fn image(unit: &Unit) -> (Image, Target) {
    let mut image = Image::default();
    image.append(Section::Zeros, &vec![0; unit.exports().len() * size_of::<usize>()], 8);
    image.append(Section::Code, &[0xcc], 1);
    let header = image.append(Section::Constants, &Header::before(unit.bytes()), 16);
    image.relocate(
        Section::Constants,
        header + Header::CODE_AT,
        Kind::Relative,
        Target::at(Section::Code, 0),
    );
    image.relocate(
        Section::Constants,
        header + Header::TABLE_AT,
        Kind::Relative,
        Target::at(Section::Zeros, 0),
    );
    (image, Target::at(Section::Constants, header))
}

pub fn program(unit: &Unit) -> io::Result<Vec<u8>> {
    let (image, header) = image(unit);
    image.into_program(&fs::read("/proc/self/exe")?, ANCHOR, header, digest(unit.bytes()))
}

pub fn object(unit: &Unit) -> io::Result<Vec<u8>> {
    let (mut image, header) = image(unit);
    image.add_constructor(LOADER, header.clone(), None);
    for (number, export) in unit.exports().iter().enumerate() {
        let cell = Target::at(Section::Zeros, number * size_of::<usize>());
        image.add_forwarder(&export.name, cell, BINDER, header.clone(), number as u32);
    }
    image.into_object()
}

/// A shared library of `unit` and `c_inputs`, which finds the runtime where `eshc` does.
pub fn shared(unit: &Unit, c_inputs: &[OsString]) -> io::Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let own = folder.path().join("scheme.o");
    fs::write(&own, object(unit)?)?;
    let mut inputs = [c_inputs, &[own.into()]].concat();
    match runtime_folder() {
        Some(runtime) => {
            inputs.extend(["-L".into(), runtime.clone().into(), "-lesh".into()]);
            inputs.extend(["-Xlinker".into(), "-rpath".into(), "-Xlinker".into(), runtime.into()]);
        }
        None => eprintln!(
            "eshc: {RUNTIME} is not installed, so only esh and programs that are linked with it can load this library"
        ),
    }
    library_of(&inputs)
}

/// The folder of the runtime's shared library: that of `eshc`, or the `lib` beside it.
fn runtime_folder() -> Option<PathBuf> {
    let program = env::current_exe().ok()?;
    let candidates =
        [program.with_file_name(""), program.parent().map(Path::to_owned)?.with_file_name("lib")];
    candidates.into_iter().find(|folder| folder.join(RUNTIME).is_file())
}

/// What `cc` makes of `inputs` as a shared library.
pub fn library_of(inputs: &[OsString]) -> io::Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let output = folder.path().join("library.so");
    let mut command = Command::new(COMPILER);
    command
        .args(["-shared", "-fPIC", "-O2", "-Wl,-Bsymbolic,-z,lazy", "-o"])
        .arg(&output)
        .args(inputs)
        .stdin(Stdio::null());
    let status =
        command.status().map_err(|error| io::Error::other(format!("cannot run {COMPILER}: {error}")))?;
    if status.success() { fs::read(output) } else { Err(io::Error::other(format!("{COMPILER} failed"))) }
}
