//! Glue survives a round trip, stays readable across releases, and is refused when it is damaged.

use std::fs;
use std::path::Path;

use esh_glue::*;

const VERSION_1: &[u8] = include_bytes!("version-1.glue");

fn record(fields: Vec<Field>) -> Type {
    let layout = Layout { size: 16, alignment: 8, fingerprint: 0x0123_4567_89ab_cdef, fields };
    Type::Record(Record { is_union: false, spelling: "struct node".into(), layout: Some(layout) })
}

fn field(name: &str, ty: u32, offset_bits: u64, width_bits: Option<u32>) -> Field {
    Field { name: Some(name.into()), ty: TypeIndex(ty), offset_bits, width_bits }
}

/// What `version-1.glue` holds: one of each kind of type and entity.
fn sample() -> Contents {
    let parameter = Parameter { name: Some("pair".into()), ty: TypeIndex(3), bound: Some(2), nonnull: true };
    let types = vec![
        Type::Void,
        Type::Scalar(Scalar::Int),
        record(vec![field("next", 3, 0, None), field("mark", 1, 64, Some(3))]),
        Type::Pointer(TypeIndex(2)),
        Type::Const(TypeIndex(1)),
        Type::Array { element: TypeIndex(4), length: Some(3) },
        Type::Function(Signature { result: TypeIndex(0), parameters: vec![parameter], variadic: true }),
        Type::Enum { tag: None, representation: Scalar::Long, enumerators: vec![("LOW".into(), -1 << 40)] },
        Type::Typedef { name: "wide".into(), target: TypeIndex(1), alignment: Some(16) },
        Type::Opaque { spelling: "__m128".into(), size: 16, alignment: 16 },
        Type::Scalar(Scalar::ComplexLongDouble),
        Type::Scalar(Scalar::Double),
    ];
    let constant = |ty, value| Entity::Constant { ty: TypeIndex(ty), value };
    let format = Some(Format { scans: false, position: 0 });
    let wrapper = Wrapper {
        locator: "locate".into(),
        ty: TypeIndex(6),
        format,
        needs: vec!["depth".into()],
        library_symbol: None,
    };
    let kind = MacroKind::Function {
        parameters: vec![MacroParameter { name: "x".into(), is_place: false }],
        variadic: false,
    };
    let nodes = vec![Node::Parameter(0), Node::Integer(Scalar::Int, 2), Node::Binary(Binary::Multiply, 0, 1)];
    let readings = vec![Reading { types: vec![0], kind: kind.clone(), nodes: vec![Node::Parameter(0)] }];
    let entities = [
        (
            "DOUBLE",
            Entity::Macro(Macro {
                kind,
                text: "x * 2".into(),
                nodes,
                instances: vec![wrapper.clone()],
                readings,
            }),
        ),
        ("HALF", constant(11, Literal::Real(0.5))),
        ("LOW", constant(7, Literal::Integer(-1 << 40))),
        ("MAX", Entity::Skipped { reason: "it jumps".into(), callable: true }),
        ("NAME", constant(5, Literal::String(b"a\0".to_vec()))),
        ("depth", Entity::Variable { symbol: "depth".into(), ty: TypeIndex(8), thread_local: true }),
        ("struct node", Entity::Type(TypeIndex(2))),
        ("visit", Entity::Function { symbol: "visit_v2".into(), ty: TypeIndex(6), format }),
        ("walk", Entity::Compiled(wrapper)),
    ];
    let declarations = (1..).zip(entities).map(|(line, (name, entity))| Declaration {
        name: name.into(),
        entity,
        origin: Some((0, line)),
        documentation: (name == "visit").then(|| "Visits a pair of nodes.".into()),
    });
    Contents {
        libraries: vec!["libnode.so.1".into()],
        files: vec!["node.h".into()],
        recipe: Recipe {
            sources: vec!["node.h".into(), Source::Text("int x;".into())],
            flags: vec!["-DX".into()],
        },
        shares: vec![Share { key: 7, tenure: esh_glue::Tenure::Borrowed }],
        code: Code { exports: true, library: b"\x7fELF".to_vec() },
        statics: Statics {
            macros: vec!["DOUBLE".into()],
            reload: Reload::Library(b"\x7fELF again".to_vec()),
        },
        types,
        declarations: declarations.collect(),
    }
}

fn read_whole(glue: &Glue) -> Result<Contents, Error> {
    let declarations = glue.names().filter_map(|name| glue.declaration(name).transpose());
    Ok(Contents {
        libraries: glue.libraries().to_vec(),
        files: glue.files()?,
        recipe: glue.recipe()?,
        shares: glue.shares()?,
        code: glue.code().map(|code| Code { exports: code.exports, library: code.library.to_vec() })?,
        statics: glue.statics().map(|own| Statics {
            macros: own.macros,
            reload: match own.reload {
                Reload::Impossible => Reload::Impossible,
                Reload::Library(bytes) => Reload::Library(bytes.to_vec()),
                Reload::Code => Reload::Code,
            },
        })?,
        types: (0..glue.type_count() as u32)
            .map(|index| glue.ty(TypeIndex(index)))
            .collect::<Result<_, _>>()?,
        declarations: declarations.collect::<Result<_, _>>()?,
    })
}

#[test]
fn version_1_opens_whole() {
    assert_eq!(read_whole(&Glue::from_static(VERSION_1).unwrap()).unwrap(), sample());
}

#[test]
fn contents_survive_a_round_trip_in_any_order() {
    let mut contents = sample();
    contents.declarations.reverse();
    let glue = Glue::from_bytes(contents.into_bytes()).unwrap();
    assert_eq!(read_whole(&glue).unwrap(), sample());
    assert!(glue.contains("struct node") && !glue.contains("node") && !glue.contains(""));
    assert_eq!(glue.declaration("zebra").unwrap(), None);
}

#[test]
fn every_truncation_and_every_flipped_bit_is_refused() {
    for length in 0..VERSION_1.len() {
        assert!(Glue::from_static(&VERSION_1[..length]).is_err(), "cut to {length} bytes");
    }
    for bit in 0..VERSION_1.len() * 8 {
        let mut bytes = VERSION_1.to_vec();
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert!(Glue::from_bytes(bytes).is_err(), "bit {bit} flipped");
    }
}

#[test]
fn damage_that_no_checksum_guards_gives_errors_rather_than_panics() {
    let mut refusals = 0;
    for position in 0..VERSION_1.len() {
        for byte in [0, 1, 0x7f, 0xff] {
            let bytes = VERSION_1.to_vec().leak();
            bytes[position] = byte;
            refusals += usize::from(Glue::from_static(bytes).and_then(|glue| read_whole(&glue)).is_err());
        }
    }
    assert!(refusals > VERSION_1.len());
}

#[test]
fn random_damage_gives_errors_rather_than_panics() {
    let mut refusals = 0;
    for seed in 0..std::env::var("ESH_TEST_SEEDS").map_or(5, |seeds| seeds.parse().unwrap()) {
        let mut random = fastrand::Rng::with_seed(seed);
        for _ in 0..2000 {
            let mut bytes = VERSION_1.to_vec();
            for _ in 0..random.usize(1..6) {
                let (start, length) = (random.usize(16..bytes.len()), random.usize(1..10));
                let filler = random.choice([None, None, Some(0xff), Some(0)]).unwrap();
                bytes
                    .iter_mut()
                    .skip(start)
                    .take(length)
                    .for_each(|byte| *byte = filler.unwrap_or(random.u8(..)));
            }
            let checksum = crc32fast::hash(&bytes[16..]);
            bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
            refusals += usize::from(Glue::from_bytes(bytes).and_then(|glue| read_whole(&glue)).is_err());
        }
    }
    assert!(refusals > 1000);
}

#[test]
fn an_endless_tree_is_refused() {
    let mut contents = sample();
    let Entity::Macro(definition) = &mut contents.declarations[0].entity else {
        panic!("DOUBLE is no macro")
    };
    definition.nodes.push(Node::Unary(Unary::Not, 3));
    let error = Glue::from_bytes(contents.into_bytes()).unwrap().declaration("DOUBLE").unwrap_err();
    assert!(matches!(error.problem, Problem::Damaged(_)));
}

#[test]
fn errors_name_the_file_and_the_cure() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("node.glue");
    let message = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        Glue::open(&path).unwrap_err().to_string()
    };
    assert!(message(b"").ends_with("node.glue is not a glue file"));
    assert!(message(&VERSION_1[..40]).contains("node.glue is damaged"));
    assert!(message(b"\x7feshglue\x63\0\0\0").contains("format version 99"));
    assert!(Glue::open(folder.path()).unwrap_err().to_string().contains("is a directory"));
}

#[test]
fn endless_types_are_refused() {
    let array = Type::Array { element: TypeIndex(0), length: Some(1) };
    for types in [
        vec![Type::Pointer(TypeIndex(0))],
        vec![Type::Const(TypeIndex(1)), Type::Void],
        vec![record(vec![field("inner", 0, 0, None)])],
        vec![record(vec![field("inner", 1, 0, None)]), array],
        vec![record(vec![field("absent", 1, 0, None)])],
    ] {
        let glue = Glue::from_bytes(Contents { types, ..Contents::default() }.into_bytes()).unwrap();
        assert!(matches!(glue.ty(TypeIndex(0)).unwrap_err().problem, Problem::Damaged(_)));
    }
}

#[test]
fn a_library_can_move_with_its_glue() {
    let folder = tempfile::tempdir().unwrap();
    let libraries = ["/gone/libmoved.so", "/gone/liblost.so", "libmoved.so"].map(String::from).to_vec();
    let path = folder.path().join("node.glue");
    fs::write(&path, Contents { libraries, ..Contents::default() }.into_bytes()).unwrap();
    fs::write(folder.path().join("libmoved.so"), "").unwrap();
    let glue = Glue::open(&path).unwrap();
    assert_eq!(Path::new(&glue.libraries()[0]), folder.path().join("libmoved.so"));
    assert_eq!(glue.libraries()[1..], ["/gone/liblost.so", "libmoved.so"]);
}
