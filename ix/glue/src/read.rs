//! Reads glue in place. No bytes, however they were made, lead to a panic or to an endless chain of types:
//! the checksum catches accidents, and each entry is checked again as it is decoded.

use std::cmp::Ordering;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use memmap2::Mmap;
use serde::Deserialize;

use crate::format::{self, Directory, Meaning};
use crate::{
    Code, Declaration, Entity, Error, Problem, Recipe, Share, Statics, Type, TypeIndex, archive_name, cxx,
    is_archive, write,
};

const CUT_SHORT: Problem = Problem::Damaged("it is cut short");
const MALFORMED: Problem = Problem::Damaged("an entry is malformed");
const NO_SUCH_TYPE: Problem = Problem::Damaged("it refers to a type that it does not hold");
const CIRCULAR: Problem = Problem::Damaged("a type is defined in terms of itself or of a later one");

/// An open glue file.
pub struct Glue {
    storage: Box<dyn AsRef<[u8]> + Send + Sync>,
    path: Option<PathBuf>,
    directory: Directory,
    libraries: Vec<String>,
}

impl Glue {
    /// Maps a glue file and verifies its checksum. A library that is no longer at its recorded path is
    /// looked for beside the file, so that the two can be moved together.
    pub fn open(path: &Path) -> Result<Glue, Error> {
        let blame = |problem| Error { path: Some(path.to_owned()), problem };
        let mapping = map(path).map_err(|error| blame(Problem::Unreadable(error)))?;
        Ok(Glue::from_bytes(mapping).map_err(|error| blame(error.problem))?.kept_in(path))
    }

    /// The same glue, as a part of the file at `path`.
    pub fn kept_in(mut self, path: &Path) -> Glue {
        for library in self.libraries.iter_mut().filter(|library| !is_archive(library)) {
            if let Some(moved) = moved_library(Path::new(library), path) {
                *library = moved;
            }
        }
        self.path = Some(path.to_owned());
        self
    }

    /// Reads glue from memory that it then owns, and verifies its checksum.
    pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Glue, Error> {
        let glue = Glue::new(Box::new(bytes)).and_then(Glue::verified);
        glue.map_err(|problem| Error { path: None, problem })
    }

    /// Reads glue that is part of the program. Its checksum is taken on trust, so that its pages stay
    /// untouched until a name is used.
    pub fn from_static(bytes: &'static [u8]) -> Result<Glue, Error> {
        Glue::new(Box::new(bytes)).map_err(|problem| Error { path: None, problem })
    }

    /// Whether the glue gives `name` a meaning.
    pub fn contains(&self, name: &str) -> bool {
        matches!(self.position(name), Ok(Some(_)))
    }

    /// What `name` means.
    pub fn declaration(&self, name: &str) -> Result<Option<Declaration>, Error> {
        let Some(position) = self.blame(self.position(name))? else { return Ok(None) };
        let (entity, origin, documentation): Meaning =
            self.blame(self.decode(self.directory.meaning(position)))?;
        if matches!(&entity, Entity::Macro(definition) if !definition.is_ordered()) {
            return self.blame(Err(MALFORMED));
        }
        Ok(Some(Declaration { name: name.to_owned(), entity, origin, documentation }))
    }

    /// An entry of the type table. It refers only to earlier entries, except through a record's fields,
    /// and no record holds itself by value.
    pub fn ty(&self, index: TypeIndex) -> Result<Type, Error> {
        self.blame(self.decode_type(index).and_then(|ty| {
            self.check_fields(index, &ty)?;
            Ok(ty)
        }))
    }

    /// That entry, or what it stands for if it is a typedef or a `const`.
    pub fn underlying(&self, index: TypeIndex) -> Result<Type, Error> {
        match self.ty(index)? {
            Type::Typedef { target: inner, .. } | Type::Const(inner) => self.underlying(inner),
            ty => Ok(ty),
        }
    }

    /// The length of the type table.
    pub fn type_count(&self) -> usize {
        self.directory.type_count
    }

    /// Every name, in byte order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        (0..self.directory.name_count)
            .filter_map(|position| str::from_utf8(self.entry(self.directory.name(position)).ok()?).ok())
    }

    /// What to load, in order: sonames and absolute paths. The C library is left out.
    pub fn libraries(&self) -> &[String] {
        &self.libraries
    }

    /// The shared library that stands for one of those, if it is static.
    pub fn archive(&self, library: &str) -> Result<Option<Vec<u8>>, Error> {
        if !is_archive(library) {
            return Ok(None);
        }
        Ok(match self.declaration(&archive_name(library))?.map(|declaration| declaration.entity) {
            Some(Entity::Archive(image)) => Some(image),
            _ => None,
        })
    }

    /// The headers that [`Declaration::origin`] refers to.
    pub fn files(&self) -> Result<Vec<String>, Error> {
        self.blame(self.decode(Directory::FILES))
    }

    /// How the header was read.
    pub fn recipe(&self) -> Result<Recipe, Error> {
        self.blame(self.decode(Directory::RECIPE))
    }

    /// The files whose definitions its code holds.
    pub fn shares(&self) -> Result<Vec<Share>, Error> {
        self.blame(self.decode(Directory::SHARES))
    }

    /// What was compiled from the header.
    pub fn code(&self) -> Result<Code<&[u8]>, Error> {
        self.blame(self.decode(Directory::CODE))
    }

    /// The macros that have variables of their own.
    pub fn statics(&self) -> Result<Statics<&[u8]>, Error> {
        self.blame(self.decode(Directory::STATICS))
    }

    /// The bytes of the same glue, for a program that has its libraries linked in.
    pub fn without_libraries(&self) -> Result<Vec<u8>, Error> {
        let entries = (0..self.directory.entry_count()).map(|entry| self.entry(entry).map(<[u8]>::to_vec));
        let mut entries: Vec<_> = self.blame(entries.collect())?;
        entries[Directory::LIBRARIES] = write::encode(&Vec::<String>::new());
        Ok(write::file(self.directory, &entries))
    }

    /// The thunks of C++ that cannot simply be called, in order.
    pub fn faults(&self) -> Result<Vec<(cxx::Thunk, cxx::Fault)>, Error> {
        Ok(match self.declaration(cxx::FAULTS)?.map(|declaration| declaration.entity) {
            Some(Entity::Cxx(cxx::Entity::Faults(faults))) => faults,
            _ => Vec::new(),
        })
    }

    /// The whole file.
    pub fn as_bytes(&self) -> &[u8] {
        (*self.storage).as_ref()
    }

    fn new(storage: Box<dyn AsRef<[u8]> + Send + Sync>) -> Result<Glue, Problem> {
        let bytes = (*storage).as_ref();
        if !bytes.starts_with(format::MAGIC) {
            return Err(Problem::NotGlue);
        }
        match word(bytes, format::VERSION_AT)? {
            0 => return Err(Problem::Damaged("it has no format version")),
            version if version > format::VERSION => return Err(Problem::Newer(version)),
            _ => {}
        }
        let directory = Directory {
            type_count: word(bytes, format::TYPE_COUNT_AT)? as usize,
            name_count: word(bytes, format::NAME_COUNT_AT)? as usize,
        };
        if word(bytes, format::offset_at(directory.entry_count()))? as usize != bytes.len() {
            return Err(Problem::Damaged("it is not as long as it says"));
        }
        let mut glue = Glue { storage, path: None, directory, libraries: Vec::new() };
        glue.libraries = glue.decode(Directory::LIBRARIES)?;
        Ok(glue)
    }

    fn verified(self) -> Result<Glue, Problem> {
        if word(self.as_bytes(), format::CHECKSUM_AT)? != format::checksum(self.as_bytes()) {
            return Err(Problem::Damaged("its checksum does not match"));
        }
        Ok(self)
    }

    fn blame<T>(&self, result: Result<T, Problem>) -> Result<T, Error> {
        result.map_err(|problem| Error { path: self.path.clone(), problem })
    }

    fn entry(&self, entry: usize) -> Result<&[u8], Problem> {
        let bytes = self.as_bytes();
        let start = word(bytes, format::offset_at(entry))? as usize;
        let end = word(bytes, format::offset_at(entry + 1))? as usize;
        bytes.get(start..end).ok_or(MALFORMED)
    }

    fn decode<'a, T: Deserialize<'a>>(&'a self, entry: usize) -> Result<T, Problem> {
        postcard::from_bytes(self.entry(entry)?).map_err(|_| MALFORMED)
    }

    fn position(&self, name: &str) -> Result<Option<usize>, Problem> {
        let (mut low, mut high) = (0, self.directory.name_count);
        while low < high {
            let middle = low.midpoint(high);
            match self.entry(self.directory.name(middle))?.cmp(name.as_bytes()) {
                Ordering::Less => low = middle + 1,
                Ordering::Equal => return Ok(Some(middle)),
                Ordering::Greater => high = middle,
            }
        }
        Ok(None)
    }

    /// Decodes a type, and checks all of its references but those in fields.
    fn decode_type(&self, index: TypeIndex) -> Result<Type, Problem> {
        if index.0 as usize >= self.directory.type_count {
            return Err(NO_SUCH_TYPE);
        }
        let ty = self.decode(self.directory.ty(index.0 as usize))?;
        let is_earlier = |other: &TypeIndex| other.0 < index.0;
        let is_ordered = match &ty {
            Type::Void | Type::Scalar(_) | Type::Record(_) | Type::Enum { .. } | Type::Opaque { .. } => true,
            Type::Pointer(inner)
            | Type::Const(inner)
            | Type::Array { element: inner, .. }
            | Type::Typedef { target: inner, .. } => is_earlier(inner),
            Type::Function(signature) => {
                is_earlier(&signature.result)
                    && signature.parameters.iter().all(|parameter| is_earlier(&parameter.ty))
            }
        };
        if is_ordered { Ok(ty) } else { Err(CIRCULAR) }
    }

    /// Checks that whatever record a record holds by value comes before it.
    fn check_fields(&self, index: TypeIndex, ty: &Type) -> Result<(), Problem> {
        let Type::Record(record) = ty else { return Ok(()) };
        for field in record.layout.iter().flat_map(|layout| &layout.fields) {
            let mut held = field.ty;
            while held.0 >= index.0 {
                held = match self.decode_type(held)? {
                    Type::Const(inner)
                    | Type::Array { element: inner, .. }
                    | Type::Typedef { target: inner, .. } => inner,
                    Type::Record(_) => return Err(CIRCULAR),
                    _ => break,
                };
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Glue {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        (formatter.debug_struct("Glue"))
            .field("path", &self.path)
            .field("directory", &self.directory)
            .field("libraries", &self.libraries)
            .finish_non_exhaustive()
    }
}

fn word(bytes: &[u8], offset: usize) -> Result<u32, Problem> {
    let word = bytes.get(offset..).and_then(<[u8]>::first_chunk).ok_or(CUT_SHORT)?;
    Ok(u32::from_le_bytes(*word))
}

fn map(path: &Path) -> io::Result<Mmap> {
    let file = File::open(path)?;
    if file.metadata()?.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    // SAFETY: Glue files are replaced by renaming and never rewritten, so the mapped bytes do not change.
    unsafe { Mmap::map(&file) }
}

/// The file beside `glue` that stands in for `library`, if that is a path with nothing at it.
fn moved_library(library: &Path, glue: &Path) -> Option<String> {
    if !library.is_absolute() || library.exists() {
        return None;
    }
    let beside = std::path::absolute(glue).ok()?.with_file_name(library.file_name()?);
    beside.is_file().then(|| beside.into_os_string().into_string().ok())?
}
