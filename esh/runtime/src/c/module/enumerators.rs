//! Tells the expander which names may stand for enumerators of C++, or give them.

use esh_front::bytecode::{GlobalName, Home};
use esh_glue::{Entity, Type, TypeIndex, cxx};
use rustc_hash::FxHashSet;

use super::Module;
use crate::Runtime;

impl Runtime {
    /// Whether `name` is or holds an enumerator in this import of C++, or only the compiler can tell.
    pub(crate) fn may_be_enumerator(&self, id: u32, name: &str) -> bool {
        let module = self.module(id);
        module.is_cxx()
            && match module.entity(name) {
                Ok(Entity::Constant { ty, .. } | Entity::Cxx(cxx::Entity::Variable { ty, .. })) => {
                    module.ty(ty).is_ok_and(|ty| ty.enumeration().is_some())
                }
                Ok(entity) => entity == Entity::Cxx(cxx::Entity::OnDemand),
                Err(_) => !name.ends_with('>') && !name.starts_with(esh_front::TYPE_NAME_MARK),
            }
    }

    /// Whether a function of C++ that `callee` names, or a member that it reaches, is declared to give an enumeration.
    pub(crate) fn may_give_enumerator(&self, callee: &GlobalName) -> bool {
        let name = callee.name.as_str();
        match callee.home {
            Home::Foreign(id) => self.is_cxx_module(id) && self.module(id).gives_enumerator(name),
            Home::Accessor => self.cxx_imports().any(|module| {
                module.enumerated_members.get_or_init(|| module.find_enumerated_members()).contains(name)
            }),
            _ => false,
        }
    }
}

impl Module {
    fn is_enumeration(&self, ty: TypeIndex) -> bool {
        matches!(self.glue().underlying(ty), Ok(Type::Enum { .. }))
    }

    fn gives_enumerator(&self, name: &str) -> bool {
        matches!(self.cxx_entity(name), Ok(Some(cxx::Entity::Functions(functions)))
            if functions.overloads.iter().any(|own| self.is_enumeration(own.prototype.result.ty)))
    }

    fn find_enumerated_members(&self) -> FxHashSet<String> {
        let glue = self.glue();
        let functions = glue.names().filter(|name| self.gives_enumerator(name));
        let methods = functions.filter_map(|name| Some(name.rsplit_once("::")?.1.to_owned()));
        let layouts = (0..glue.type_count() as u32).filter_map(|index| match glue.ty(TypeIndex(index)) {
            Ok(Type::Record(record)) => record.layout,
            _ => None,
        });
        let fields = layouts.flat_map(|layout| layout.fields).filter(|field| self.is_enumeration(field.ty));
        methods.chain(fields.filter_map(|field| field.name)).collect()
    }
}
