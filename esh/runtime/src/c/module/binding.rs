//! The values and variables that a module's names stand for.

use esh_glue::{Entity, Literal, Scalar, cxx};

use super::Module;
use super::code::Locator;
use crate::c::cxx::Callee;
use crate::c::macros::{Definition, Meaning};
use crate::c::place::Place;
use crate::c::{Address, Interned, Kind, Type};
use crate::{Error, ErrorKind, IntoValue, Result, Runtime, Thread, Value};

/// What a C name stands for.
pub(crate) enum Binding {
    Value(Value),
    Variable(Variable),
}

/// What a name in a macro stands for, with its type if it is a constant. A value is pinned.
pub(in crate::c) struct Global {
    pub binding: Binding,
    pub ty: Option<Type>,
    /// The bits of a `long double` constant that the binding has rounded.
    pub exact: Option<u128>,
}

/// A C variable, or a macro that is evaluated at each use.
pub struct Variable(Storage);

enum Storage {
    At(Place),
    /// `errno`, which each thread keeps apart from what the runtime's own calls do to it.
    Errno,
    /// Its symbol has another address on each thread.
    ThreadLocal(&'static Module, String, Type),
    /// In the glue's own code, where it may be thread-local too.
    Compiled(Locator, Type),
    Macro(&'static Definition),
    /// An expression of C++ that is no place, as a function without parameters.
    Expression(&'static Callee),
}

fn unusable(reason: String) -> Error {
    Error::new(ErrorKind::Import, reason)
}

impl Variable {
    pub(in crate::c) fn place(&self, thread: &mut Thread) -> Result<Place> {
        Ok(match &self.0 {
            Storage::At(place) => *place,
            Storage::Errno => thread.errno_place(),
            Storage::ThreadLocal(module, symbol, ty) => {
                Place::foreign(module.address_of(symbol).map_err(unusable)?, *ty)
            }
            Storage::Compiled(locate, ty) => Place::foreign(locate(), *ty),
            Storage::Macro(definition) => definition.place(thread)?,
            Storage::Expression(_) => {
                return Err(Error::new(ErrorKind::Type, "it is an expression that C++ could not assign to"));
            }
        })
    }

    pub(in crate::c) fn definition(&self) -> Option<&'static Definition> {
        if let Storage::Macro(definition) = self.0 { Some(definition) } else { None }
    }

    pub(crate) fn get(&self, thread: &mut Thread) -> Result<Value> {
        match self.0 {
            Storage::Macro(definition) => definition.apply(thread, &[]),
            Storage::Expression(callee) => callee.call(thread, &[]),
            _ => self.place(thread)?.load(thread),
        }
    }

    pub(crate) fn set(&self, thread: &mut Thread, value: Value) -> Result<()> {
        self.place(thread)?.assign(thread, value)
    }
}

impl Module {
    /// What a name in one of its macros stands for. A macro may use what its header does not declare, and
    /// count on the program to include that.
    pub(in crate::c) fn global(&'static self, thread: &mut Thread, name: &str) -> Result<&'static Global> {
        if let Some(&global) = self.globals_by_name.lock().get(name) {
            return Ok(global);
        }
        let mut modules = [self].into_iter().chain(thread.runtime().modules_by_precedence());
        let module = modules.find(|module| module.glue().contains(name));
        let module =
            module.ok_or_else(|| unusable(format!("it uses {name}, which no imported header declares")))?;
        let entity = module.entity(name)?;
        let ty = if let Entity::Constant { ty, .. } = entity { Some(module.ty(ty)?) } else { None };
        let exact = match entity {
            Entity::Constant { value: Literal::LongDouble(_, bits), .. } => Some(bits),
            _ => None,
        };
        let binding = module.bind(thread, name, entity, module.has_statics(name))?;
        if let Binding::Value(value) = binding {
            thread.runtime().pin(value);
        }
        let global = Interned::keep(&self.globals, Global { binding, ty, exact }).get();
        Ok(*self.globals_by_name.lock().entry(name.into()).or_insert(global))
    }

    pub(super) fn entity(&self, name: &str) -> Result<Entity> {
        Ok(self.glue().declaration(name)?.ok_or_else(|| unusable("the glue lacks it".into()))?.entity)
    }

    /// With `is_use` the binding is one [use of a macro](super::uses).
    fn bind(&'static self, thread: &mut Thread, name: &str, entity: Entity, is_use: bool) -> Result<Binding> {
        let variable = |storage| Ok(Binding::Variable(Variable(storage)));
        let unusable = |reason| unusable(reason).within(name);
        Ok(Binding::Value(match entity {
            _ if name == "errno" => return variable(Storage::Errno),
            Entity::Function { symbol, ty, format } => {
                let ty = self.ty(ty)?;
                thread.c_function(name, self.address_of(&symbol).map(|address| (address, ty)), format)
            }
            Entity::Variable { symbol, ty, thread_local } => {
                let place = Place::foreign(self.address_of(&symbol).map_err(unusable)?, self.ty(ty)?);
                return variable(if thread_local {
                    Storage::ThreadLocal(self, symbol, place.ty)
                } else {
                    Storage::At(place)
                });
            }
            Entity::Compiled(wrapper) => match self.ty(wrapper.ty)? {
                ty if matches!(ty.kind, Kind::Function(_)) => {
                    self.compiled_function(thread, name, &wrapper, false)?
                }
                ty => {
                    return variable(Storage::Compiled(self.locator(&wrapper, false).map_err(unusable)?, ty));
                }
            },
            Entity::Macro(description) => match Definition::bind(thread, self, name, description)? {
                Meaning::Value(value) => value,
                Meaning::Expression(definition) => return variable(Storage::Macro(definition)),
            },
            Entity::Cxx(cxx::Entity::Variable { thunk, ty }) => {
                let address = thread.thunk_for(self, thunk, is_use).map_err(|error| error.within(name))?;
                // SAFETY: the thunk of a variable has this signature.
                return variable(Storage::Compiled(
                    unsafe { std::mem::transmute::<Address, Locator>(address) },
                    self.ty(ty)?,
                ));
            }
            Entity::Cxx(cxx::Entity::Expression(overload)) => {
                return variable(Storage::Expression(Callee::of_expression(self, name, overload, is_use)?));
            }
            Entity::Cxx(cxx::Entity::Functions(functions)) => {
                Callee::named(self, name, functions, is_use).map_err(|error| error.within(name))?.value()
            }
            Entity::Cxx(_) => return Err(unusable("it is not a value".to_owned())),
            Entity::Constant { ty, value } => thread.constant(self.ty(ty)?, value)?,
            Entity::Type(ty) => self.ty(ty)?.into_value(thread)?,
            Entity::Archive(_) => return Err(unusable("it is a library, and not a value".to_owned())),
            Entity::Skipped { reason, callable: true } => {
                thread.c_function(name, Err(format!("not imported: {reason}")), None)
            }
            Entity::Skipped { reason, .. } => return Err(unusable(format!("not imported: {reason}"))),
        }))
    }
}

impl Runtime {
    /// Whether `name` stands for a type in a module, or for a constant that points nowhere.
    pub(crate) fn is_c_constant(&self, module: u32, name: &str) -> bool {
        let module = self.module(module);
        name.starts_with(esh_front::TYPE_NAME_MARK)
            || match module.entity(name.strip_prefix(esh_front::ENUMERATOR_MARK).unwrap_or(name)) {
                Ok(Entity::Constant { ty, value: Literal::Integer(_) }) => {
                    module.ty(ty).is_ok_and(|ty| !matches!(ty.kind, Kind::Pointer(_)))
                }
                entity => matches!(entity, Ok(Entity::Constant { .. } | Entity::Type(_))),
            }
    }
}

impl Thread {
    /// What `name` stands for in a module that has it.
    pub(crate) fn foreign_binding(&mut self, module: u32, name: &str) -> Result<Binding> {
        if let Some(text) = name.strip_prefix(esh_front::TYPE_NAME_MARK) {
            return self.runtime().type_in_scope(module, text).map(|ty| Binding::Value(ty.value()));
        }
        let enumerator = name.strip_prefix(esh_front::ENUMERATOR_MARK);
        let name = enumerator.unwrap_or(name);
        let is_use = self.runtime().has_statics(module, name);
        let module = self.runtime().module(module).definer_of(name).map_err(|error| error.within(name))?;
        let entity = match module.entity(name) {
            Ok(Entity::Constant { ty, value: Literal::Integer(integer) }) if enumerator.is_some() => {
                let integer = integer.into_value(self)?;
                return self.typed_enumerator(module.ty(ty)?, integer).map(Binding::Value);
            }
            Ok(Entity::Cxx(cxx::Entity::Variable { ty, .. })) if enumerator.is_some() => {
                let ty = Some(module.ty(ty)?).filter(|ty| ty.enumeration().is_some());
                return Ok(Binding::Value(ty.map_or(Value::FALSE, Type::value)));
            }
            _ if enumerator.is_some() => return Ok(Binding::Value(Value::FALSE)),
            // It is a function template with some of its arguments.
            Err(_) if module.is_cxx() => Entity::Cxx(cxx::Entity::Functions(cxx::Functions::unknown(name))),
            entity => entity.map_err(|error| error.within(name))?,
        };
        module.bind(self, name, entity, is_use)
    }

    pub(in crate::c) fn errno_place(&mut self) -> Place {
        Place::foreign(
            &raw mut self.boundary.errno as Address,
            self.runtime().c_types.plain(Kind::Scalar(Scalar::Int)),
        )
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
            (Literal::Real(real) | Literal::LongDouble(real, _), _) => real.into_value(self),
            // A literal that is not text, such as a file's magic number, is still bytes.
            (Literal::String(bytes), _) => match str::from_utf8(&bytes) {
                Ok(text) => text.into_value(self),
                Err(_) => self.bytevector(&bytes)?.into_value(self),
            },
        }
    }
}
