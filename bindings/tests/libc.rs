//! The embedded glue is whole, and holds what scripts expect of the C library.

use esh_glue::{Entity, Glue, Literal, Type, TypeIndex};

fn entity(name: &str) -> Entity {
    esh_bindings::libc().declaration(name).unwrap().unwrap_or_else(|| panic!("{name} is missing")).entity
}

#[test]
fn every_entry_decodes() {
    let glue = Glue::from_bytes(esh_bindings::libc().as_bytes().to_vec()).unwrap();
    assert!(glue.names().all(|name| glue.declaration(name).unwrap().is_some()));
    assert!((0..glue.type_count() as u32).all(|index| glue.ty(TypeIndex(index)).is_ok()));
    assert_eq!(glue.libraries(), ["libm.so.6"]);
}

#[test]
fn functions_of_each_standard_are_there() {
    for name in ["printf", "toupper", "cabs", "getpid", "dirname", "epoll_wait", "memmem", "atexit"] {
        assert!(matches!(entity(name), Entity::Function { .. }), "{name}");
    }
    assert!(matches!(entity("stdout"), Entity::Variable { .. }));
}

#[test]
fn scanf_is_linked_by_its_label() {
    assert!(matches!(entity("sscanf"), Entity::Function { symbol, .. } if symbol.starts_with("__isoc")));
}

#[test]
fn constants_have_their_values() {
    let all_bits = i128::from(u64::MAX);
    let constants = [
        ("ENOENT", 2),
        ("EOF", -1),
        ("NULL", 0),
        ("SIG_IGN", 1),
        ("MAP_FAILED", all_bits),
        ("SIZE_MAX", all_bits),
    ];
    for (name, expected) in constants {
        let found = entity(name);
        assert!(
            matches!(found, Entity::Constant { value: Literal::Integer(n), .. } if n == expected),
            "{name}"
        );
    }
}

#[test]
fn a_socket_address_is_a_pointer_rather_than_a_union() {
    let glue = esh_bindings::libc();
    let Entity::Function { ty, .. } = entity("bind") else { panic!("bind is no function") };
    let Type::Function(signature) = glue.ty(ty).unwrap() else { panic!("bind has no signature") };
    assert!(matches!(glue.ty(signature.parameters[1].ty).unwrap(), Type::Pointer(_)));
}
