//! Tells the expander which names may stand for enumerators of C++, or give them.

use esh_front::EnumeratorSource;
use esh_glue::{Entity, Type, TypeIndex, cxx};
use rustc_hash::FxHashSet;

use super::Module;
use crate::Runtime;

impl Runtime {
    /// Whether `name` leads to an enumerator in this way in an import of C++, or only the compiler can tell.
    pub(crate) fn may_give_enumerator(&self, id: u32, name: &str, way: EnumeratorSource) -> bool {
        use EnumeratorSource::*;
        if !self.is_cxx_module(id) {
            return false;
        }
        let module = self.module(id);
        match way {
            Function => module.gives_enumerator(name),
            Member => {
                module.enumerated_members.get_or_init(|| module.find_enumerated_members()).contains(name)
            }
            Constant | Variable => match (module.entity(name), way) {
                (Ok(Entity::Constant { ty, .. }), Constant)
                | (Ok(Entity::Cxx(cxx::Entity::Variable { ty, .. })), Variable) => module.is_enumeration(ty),
                (Ok(entity), Constant) => entity == Entity::Cxx(cxx::Entity::OnDemand),
                (Err(_), Constant) => !name.ends_with('>') && !name.starts_with(esh_front::TYPE_NAME_MARK),
                _ => false,
            },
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
