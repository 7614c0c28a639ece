//! Loaded glue: its libraries, and the values that its names stand for.

use std::cell::OnceCell;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::Arc;

use esh_front::{Foreign, ForeignNames, HeaderRequest};
use esh_glue::{Declaration, Entity, Glue, Literal, Scalar, TypeIndex};
use libloading::os::unix::Library;
use once_cell::sync::Lazy;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::place::Place;
use super::{Address, CTypes, Kind, Parameter, Type};
use crate::{Error, ErrorKind, IntoValue, Result, Runtime, Thread, Value};

/// One glue file.
pub(super) struct Module {
    glue: Arc<Names>,
    /// Never closed: C may still hold their addresses, in an exit handler or a thread.
    libraries: Vec<ManuallyDrop<Library>>,
    request: Option<HeaderRequest>,
    loaded_types: Mutex<FxHashMap<TypeIndex, Type>>,
    /// The runtime's, which outlives its modules.
    types: *const CTypes,
}

struct Names(Glue);

impl ForeignNames for Names {
    fn contains(&self, name: &str) -> bool {
        self.0.contains(name)
    }
}

/// The modules of a runtime, in the order that they were loaded.
#[derive(Default)]
pub(crate) struct Modules {
    all: boxcar::Vec<Module>,
    libc: OnceCell<Option<Foreign>>,
    /// The types that strings have named since the last import.
    pub(super) type_names: Mutex<FxHashMap<Box<str>, Type>>,
}

impl Runtime {
    /// Loads the libraries of `glue`, as linking with them would, and numbers it.
    pub(crate) fn add_module(
        &self,
        glue: Glue,
        request: Option<HeaderRequest>,
    ) -> std::result::Result<Foreign, String> {
        let libraries = super::libraries::load(glue.libraries())?;
        let glue = Arc::new(Names(glue));
        let module = Module {
            glue: glue.clone(),
            libraries,
            request,
            loaded_types: Mutex::default(),
            types: &raw const self.c_types,
        };
        self.modules.type_names.lock().clear();
        Ok(Foreign { id: self.modules.all.push(module) as u32, names: glue })
    }

    /// The C library, which is loaded when it is first asked for.
    pub(crate) fn libc(&self) -> Option<Foreign> {
        self.modules.libc.get_or_init(|| self.add_module(self.host.libc()?, None).ok()).clone()
    }

    /// What `c-include` was asked, if it made this module.
    pub(crate) fn module_request(&self, id: u32) -> Option<HeaderRequest> {
        self.module(id).request.clone()
    }

    /// The imports, the latest first, and then libc.
    fn modules_by_precedence(&self) -> impl Iterator<Item = &'static Module> {
        let libc = self.libc().map(|libc| libc.id);
        let imports = (0..self.modules.all.count() as u32).rev().filter(move |&id| Some(id) != libc);
        imports.chain(libc).map(|id| self.module(id))
    }

    /// The value of an enumerator or an integer macro in the first module that has one of this name.
    pub(super) fn integer_named(&self, name: &str) -> Result<Option<i128>> {
        for module in self.modules_by_precedence() {
            let entity = module.glue.0.declaration(name)?.map(|declaration| declaration.entity);
            if let Some(Entity::Constant { value: Literal::Integer(integer), .. }) = entity {
                return Ok(Some(integer));
            }
        }
        Ok(None)
    }

    /// The type that a typedef name or a tag has in the latest import that knows it, or else in libc. An
    /// import that only mentions a tag gives way to one that defines it.
    pub(super) fn type_named(&self, name: &str) -> Result<Option<Type>> {
        let mut incomplete = None;
        for module in self.modules_by_precedence() {
            if let Some(Declaration { entity: Entity::Type(index), .. }) = module.glue.0.declaration(name)? {
                let ty = module.ty(index)?;
                if ty.size().is_some() || !matches!(ty.kind, Kind::Record(_)) {
                    return Ok(Some(ty));
                }
                incomplete = incomplete.or(Some(ty));
            }
        }
        Ok(incomplete)
    }

    fn module(&self, id: u32) -> &'static Module {
        // SAFETY: modules never move, and nothing that refers to one outlives the runtime.
        unsafe { &*ptr::from_ref(&self.modules.all[id as usize]) }
    }
}

impl Module {
    pub(super) fn types(&self) -> &CTypes {
        // SAFETY: the runtime that holds this module holds those too, and does not move.
        unsafe { &*self.types }
    }

    pub(super) fn ty(&'static self, index: TypeIndex) -> Result<Type> {
        if let Some(&ty) = self.loaded_types.lock().get(&index) {
            return Ok(ty);
        }
        let (types, size) = (self.types(), |size: u64| size as usize);
        let ty = match self.glue.0.ty(index)? {
            esh_glue::Type::Void => types.plain(Kind::Void),
            esh_glue::Type::Scalar(scalar) => types.plain(Kind::Scalar(scalar)),
            esh_glue::Type::Pointer(pointee) => types.plain(Kind::Pointer(self.ty(pointee)?)),
            esh_glue::Type::Const(inner) => types.constant(self.ty(inner)?),
            esh_glue::Type::Array { element, length } => {
                types.plain(Kind::Array(self.ty(element)?, length.map(size)))
            }
            esh_glue::Type::Function(signature) => {
                let parameters = signature.parameters.into_iter().map(|parameter| {
                    let esh_glue::Parameter { name, ty, bound, nonnull } = parameter;
                    Ok(Parameter { name, ty: self.ty(ty)?, bound: bound.map(size), nonnull })
                });
                types.function(
                    self.ty(signature.result)?,
                    parameters.collect::<Result<_>>()?,
                    signature.variadic,
                )
            }
            esh_glue::Type::Record(record) => types.record(record, self),
            esh_glue::Type::Enum { tag, representation, .. } => {
                let ty = types.plain(Kind::Scalar(representation));
                tag.map_or(ty, |tag| types.named(ty, &format!("enum {tag}"), None))
            }
            esh_glue::Type::Typedef { name, target, alignment } => {
                types.named(self.ty(target)?, &name, alignment.map(size))
            }
            esh_glue::Type::Opaque { spelling, size: bytes, alignment } => {
                types.named(types.plain(Kind::Opaque(size(bytes))), &spelling, Some(size(alignment)))
            }
        };
        self.loaded_types.lock().insert(index, ty);
        Ok(ty)
    }

    /// The address that the linker would give `symbol`: this module's libraries come before all others.
    fn address_of(&self, symbol: &str) -> std::result::Result<Address, String> {
        static PROGRAM: Lazy<Library> = Lazy::new(Library::this);
        // SAFETY: libc is already loaded, so no initializer runs.
        static LIBC: Lazy<Option<Library>> = Lazy::new(|| unsafe { Library::new("libc.so.6") }.ok());
        let find = |library: &Library| {
            // SAFETY: the symbol is only taken as an address.
            unsafe { library.get::<*mut c_void>(symbol) }.ok().map(|found| found.into_raw() as Address)
        };
        // A library's handle also finds libc's own `malloc` and `stdout`, which the program may replace.
        let own = self
            .libraries
            .iter()
            .find_map(|library| find(library))
            .filter(|&found| LIBC.as_ref().and_then(find) != Some(found));
        own.or_else(|| find(&PROGRAM)).or_else(|| static_libc_symbol(symbol)).ok_or_else(|| {
            format!("no loaded library defines {symbol}; name the one that does with #:link or -l")
        })
    }
}

/// The functions that glibc has only in `libc_nonshared.a`, and so only a linked program has.
fn static_libc_symbol(symbol: &str) -> Option<Address> {
    unsafe extern "C" {
        fn at_quick_exit(function: extern "C" fn()) -> libc::c_int;
    }
    match symbol {
        "atexit" => Some(libc::atexit as *const () as Address),
        "at_quick_exit" => Some(at_quick_exit as *const () as Address),
        "pthread_atfork" => Some(libc::pthread_atfork as *const () as Address),
        _ => None,
    }
}

/// What a C name stands for.
pub(crate) enum Binding {
    Value(Value),
    Variable(Variable),
}

/// A C variable.
pub struct Variable(Storage);

enum Storage {
    At(Place),
    /// `errno`, which each thread keeps apart from what the runtime's own calls do to it.
    Errno(Type),
}

impl Variable {
    fn place(&self, thread: &mut Thread) -> Place {
        match self.0 {
            Storage::At(place) => place,
            Storage::Errno(ty) => Place::foreign(&raw mut thread.boundary.errno as Address, ty),
        }
    }

    pub(crate) fn get(&self, thread: &mut Thread) -> Result<Value> {
        self.place(thread).load(thread)
    }

    pub(crate) fn set(&self, thread: &mut Thread, value: Value) -> Result<()> {
        self.place(thread).assign(thread, value)
    }
}

impl Thread {
    /// What `name` stands for in a module that has it.
    pub(crate) fn foreign_binding(&mut self, module: u32, name: &str) -> Result<Binding> {
        let runtime = self.runtime();
        let module = runtime.module(module);
        let unusable = |reason: String| Error::new(ErrorKind::Import, reason).within(name);
        if name == "errno" {
            return Ok(Binding::Variable(Variable(Storage::Errno(
                runtime.c_types.plain(Kind::Scalar(Scalar::Int)),
            ))));
        }
        let declaration =
            module.glue.0.declaration(name)?.ok_or_else(|| unusable("the glue lacks it".into()))?;
        Ok(Binding::Value(match declaration.entity {
            Entity::Function { symbol, ty } => {
                let ty = module.ty(ty)?;
                self.c_function(name, module.address_of(&symbol).map(|address| (address, ty)))
            }
            Entity::Variable { symbol, ty, .. } => {
                let place = Place::foreign(module.address_of(&symbol).map_err(unusable)?, module.ty(ty)?);
                return Ok(Binding::Variable(Variable(Storage::At(place))));
            }
            Entity::Constant { ty, value } => self.constant(module.ty(ty)?, value)?,
            Entity::Type(ty) => module.ty(ty)?.into_value(self)?,
            Entity::Skipped { reason, callable: true } => {
                self.c_function(name, Err(format!("not imported: {reason}")))
            }
            Entity::Skipped { reason, .. } => return Err(unusable(format!("not imported: {reason}"))),
        }))
    }

    fn constant(&mut self, ty: Type, literal: Literal) -> Result<Value> {
        match (literal, ty.kind) {
            (Literal::Integer(address), Kind::Pointer(pointee)) => {
                self.foreign_pointer(address as Address, pointee)
            }
            (Literal::Integer(truth), Kind::Scalar(Scalar::Bool)) => Ok(Value::boolean(truth != 0)),
            (Literal::Integer(integer), Kind::Scalar(Scalar::UnsignedInt128)) => {
                (integer as u128).into_value(self)
            }
            (Literal::Integer(integer), _) => integer.into_value(self),
            (Literal::Real(real), _) => real.into_value(self),
            // A literal that is not text, such as a file's magic number, is still bytes.
            (Literal::String(bytes), _) => match str::from_utf8(&bytes) {
                Ok(text) => text.into_value(self),
                Err(_) => self.bytevector(&bytes)?.into_value(self),
            },
        }
    }
}
