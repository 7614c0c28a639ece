//! The front end names primitives without seeing them, so only a test can tell that they all exist.

use esh_front::bytecode::{Binary, Ternary, Unary};
use esh_runtime::Primitive;
use esh_runtime::engine::Integrated;

#[test]
fn the_built_in_libraries_use_only_primitives_that_exist() {
    let missing: Vec<_> = esh_library::PRIMITIVES_USED
        .iter()
        .filter(|name| Primitive::constant_named(name).is_none())
        .collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn every_operation_has_a_primitive_of_its_arity() {
    assert!(Unary::ALL.iter().all(|operation| operation.primitive().arity.accepts(1)));
    assert!(Binary::ALL.iter().all(|operation| operation.primitive().arity.accepts(2)));
    assert!(Ternary::ALL.iter().all(|operation| operation.primitive().arity.accepts(3)));
}

#[test]
fn every_primitive_has_its_own_name_a_doc_and_a_setter_that_exists() {
    for &primitive in Primitive::all() {
        assert!(
            std::ptr::eq(Primitive::named(primitive.name).unwrap(), primitive),
            "{} is declared twice",
            primitive.name
        );
        assert!(primitive.documentation.lines().count() > 1, "{} has no doc", primitive.name);
        assert!(
            primitive.setter.is_none_or(|setter| Primitive::named(setter).is_some()),
            "{}",
            primitive.name
        );
    }
}

#[test]
fn what_every_primitive_needs_is_declared() {
    let undeclared = Primitive::all().iter().filter(|primitive| primitive.declared_need().is_none());
    let paths: Vec<&str> = undeclared.map(|primitive| primitive.path).collect();
    assert!(paths.is_empty(), "add these or their modules to NEEDS in embedding/grants.rs: {paths:?}");
}
