//! The C compiler as the judge: a program that it compiles must agree with every size, offset, bitfield
//! and integer constant of the glue, and it must see no function that the glue lacks.

use std::fmt::Write;
use std::mem::discriminant;

use esh_glue::{Entity, Glue, Layout, Literal, Type, TypeIndex};
use esh_ix::Error;

use crate::support::{Project, entity, stdout};

const JUDGE: &str = include_str!("judge.c");

/// Constants that describe the compiler, and so differ between `cc` and clang.
const ABOUT_THE_COMPILER: [&str; 4] = ["GNUC", "HAVE", "HAS_", "CLANG"];

fn layout(glue: &Glue, ty: TypeIndex) -> Option<Layout> {
    match glue.ty(ty).unwrap() {
        Type::Typedef { target: inner, alignment: None, .. } | Type::Const(inner) => layout(glue, inner),
        Type::Record(record) => record.layout,
        _ => None,
    }
}

fn claim_fields(glue: &Glue, record: &str, within: &Layout, start_bits: u64, claims: &mut String) {
    for field in &within.fields {
        let offset = start_bits + field.offset_bits;
        match (&field.name, field.width_bits) {
            // A macro may hide a field, and each compiler has its own names inside `max_align_t`.
            (Some(name), _) if glue.contains(name) || name.starts_with("__clang") => {}
            (Some(name), Some(width)) => {
                writeln!(claims, "BITS({record}, {name}, {offset}, {width});").unwrap()
            }
            (Some(name), None) => writeln!(claims, "OFFSET({record}, {name}, {offset});").unwrap(),
            (None, Some(_)) => {}
            (None, None) => claim_fields(glue, record, &layout(glue, field.ty).unwrap(), offset, claims),
        }
    }
}

fn claims(glue: &Glue) -> String {
    let mut claims = String::new();
    for name in glue.names().filter(|name| !name.starts_with('_') && !name.contains(" _")) {
        match glue.declaration(name).unwrap().unwrap().entity {
            Entity::Constant { value: Literal::Integer(value), .. }
                if !ABOUT_THE_COMPILER.iter().any(|word| name.contains(word)) =>
            {
                writeln!(claims, "VALUE({name}, {}UL, {});", value as u64, u8::from(value < 0)).unwrap();
            }
            Entity::Type(ty) => {
                if let Some(layout) = layout(glue, ty) {
                    writeln!(claims, "LAYOUT({name}, {}, {});", layout.size, layout.alignment).unwrap();
                    claim_fields(glue, name, &layout, 0, &mut claims);
                }
            }
            _ => {}
        }
    }
    claims
}

fn judge(project: &Project, header: &str, package: Option<&str>) {
    let glue = project.import(&project.request(header)).unwrap();
    let flags =
        package.map(|name| stdout(project.command("pkg-config").args(["--cflags", name]).output().unwrap()));
    project.write("claims.c", claims(&glue));
    project.write("judge.c", JUDGE);
    let mut compile = project.command("cc");
    compile.args(["-w", "-include", header, "judge.c", "-o", "judge", "-aux-info", "prototypes"]);
    stdout(compile.args(flags.iter().flat_map(|flags| flags.split_whitespace())).output().unwrap());
    assert_eq!(stdout(project.command(project.path("judge")).output().unwrap()), "");

    // Each line is like `/* /usr/include/zlib.h:220:NC */ extern const char *zlibVersion (void);`.
    for line in std::fs::read_to_string(project.path("prototypes")).unwrap().lines() {
        let Some((head, _)) = line.split_once(":NC */ extern ").and_then(|(_, rest)| rest.split_once(" ("))
        else {
            continue;
        };
        let name = head.rsplit([' ', '*']).next().unwrap();
        let is_for_gcc_alone = line.contains("_Float128") || line.contains("/gcc/") || name == "alloca";
        if !is_for_gcc_alone && !name.starts_with('_') && !line.contains(&format!("{head} (*")) {
            assert!(matches!(entity(&glue, name), Entity::Function { .. }), "{line}");
        }
    }
}

#[test]
fn awkward_declarations() {
    let project = Project::new();
    project.write("awkward.h", include_str!("awkward.h"));
    judge(&project, "awkward.h", None);
}

#[test]
fn libc() {
    let project = Project::new();
    let headers =
        ["stdio.h", "stdint.h", "sys/stat.h", "signal.h", "pthread.h", "netinet/ip.h", "sys/epoll.h"];
    project.write("several.h", headers.map(|header| format!("#include <{header}>\n")).concat());
    judge(&project, "several.h", None);
}

#[test]
fn zlib() {
    judge(&Project::new(), "zlib.h", None);
}

#[test]
fn sqlite() {
    judge(&Project::new(), "sqlite3.h", None);
}

#[test]
fn xlib() {
    judge(&Project::new(), "X11/Xlib.h", None);
}

#[test]
fn glib() {
    judge(&Project::new(), "glib.h", Some("glib-2.0"));
}

#[test]
fn a_header_that_tests_for_the_compiler() {
    let project = Project::new();
    project.write("it's a/asking.h", include_bytes!("asking.h"));
    project.write("it's a/for-gcc.h", "#pragma once\nenum { MINOR = __GNUC_MINOR__ };\n");
    judge(&project, "it's a/asking.h", None);
    for language in ["-xc", "-xc++"] {
        let mut request = project.request("it's a/asking.h");
        request.flags.push(language.into());
        let glue = project.import(&request).unwrap();
        assert!(glue.contains("MINOR") && !glue.names().any(|name| name.starts_with("_X")));
        let name = entity(&glue, "NAME");
        assert!(matches!(name, Entity::Constant { value: Literal::String(text), .. } if text == b"__GNUC__"));
    }
}

/// A header that says one thing to clang, and to GCC another and more than clang can read.
fn two_faced(to_clang: &str, to_gcc: &str) -> String {
    format!("#ifdef __clang__\n{to_clang}\n#else\nextern _Decimal64 price;\n{to_gcc}\n#endif\n")
}

#[test]
fn what_cc_confirms_of_a_header_that_sees_clang_is_imported() {
    let project = Project::new();
    project.write("awkward.h", include_str!("awkward.h"));
    let constants = "#define TENTH 0.1L\n#define TEXT (\"a\" \"b\")\n#define NONE ((void *)-1)\n\
                     static const int ZERO = 0;\nstatic const float THIRD = 1.f / 3;\n";
    let plain = format!(
        "#include <stdarg.h>\n#include \"awkward.h\"\n{constants}int log_all(int n[2], va_list, ...);\n"
    );
    project.write("plain.h", &plain);
    project.write("test.h", plain + &two_faced("typedef int only_for_clang;", ""));
    let [plain, glue] = ["plain.h", "test.h"].map(|name| project.import(&project.request(name)).unwrap());
    for name in plain.names() {
        assert_eq!(discriminant(&entity(&glue, name)), discriminant(&entity(&plain, name)), "{name}");
    }
}

#[test]
fn a_name_that_cc_disputes_is_left_out() {
    let lines = |word, number| {
        format!("static const int LIMIT = {number};\n{word} twice({word});\nextern {word} total;")
    };
    let header = two_faced(&(lines("int", 1) + "\nenum { ALONE };"), &lines("long", 2));
    let glue = Project::imported(&(header + "#define LAST (0, LIMIT)\n#define ONE (ALONE + 1)")).glue();
    for name in ["LIMIT", "twice", "total", "LAST", "ONE"] {
        let found = entity(&glue, name);
        assert!(
            matches!(found, Entity::Skipped { reason, .. } if reason.contains("tests for the")),
            "{name}"
        );
    }
}

#[test]
fn a_macro_has_the_definition_that_cc_gives_it() {
    let header = two_faced(
        "#define LIMIT 1\n#define ALONE 1\n#define CALL(x) (x)",
        "#define LIMIT 2\nint hidden(int);\n#define CALL(x) hidden(x)",
    );
    let users = "#define SCALED(x) ((x) * LIMIT)\n#define IS_RECENT (__GNUC__ > 4)";
    let glue = Project::imported(&(header + users)).glue();
    assert!(matches!(entity(&glue, "LIMIT"), Entity::Constant { value: Literal::Integer(2), .. }));
    assert!(matches!(entity(&glue, "IS_RECENT"), Entity::Constant { value: Literal::Integer(1), .. }));
    assert!(matches!(entity(&glue, "SCALED"), Entity::Macro(scaled) if !scaled.needs_compiler()));
    assert!(matches!(entity(&glue, "CALL"), Entity::Macro(call) if call.needs_compiler()));
    assert!(!glue.contains("ALONE"));
}

#[test]
fn a_type_that_cc_disputes_fails_the_import() {
    let asking =
        "#if __has_builtin(__builtin_bitreverse8)\ntypedef int it;\n#else\ntypedef unsigned it;\n#endif"
            .to_owned();
    let headers = [
        ("typedef struct { int a; } it;", "typedef struct { long a; } it;"),
        ("typedef struct { int a, b; } it;", "typedef struct { int b, a; } it;"),
        ("typedef struct { int a : 3, b : 4; } it;", "typedef struct { int a : 4, b : 3; } it;"),
        (
            "typedef struct { struct { double a; } in[2]; } it;",
            "typedef struct { struct { long a; } in[2]; } it;",
        ),
        ("typedef long double it;", "typedef _Float128 it;"),
        ("enum { it = 1 };", "enum { it = 2 };"),
    ];
    for header in headers.map(|(to_clang, to_gcc)| two_faced(to_clang, to_gcc)).into_iter().chain([asking]) {
        let project = Project::new();
        project.write("test.h", &header);
        assert_eq!(
            project.import(&project.request("test.h")).err(),
            Some(Error::Disputed("it".into())),
            "{header}"
        );
    }
}

#[test]
fn a_macro_that_tests_for_the_compiler_is_shown_as_written() {
    let project = Project::imported("#define AT_LEAST(major) (__GNUC__ >= major)");
    project.assert_shows(&["#define AT_LEAST(major) (__GNUC__ >= major)"]);
}
