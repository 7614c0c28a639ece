//! The bindings that `ix --rust` prints, with rustc as the judge.

use crate::support::{Project, stdout};

/// Builds `main`, with the bindings as the module `shared`, and gives what it prints.
fn run_host(project: &Project, bindings: &str, main: &str) -> String {
    project.write("shared.rs", bindings);
    project.write("host.rs", main);
    let mut rustc = project.command(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    stdout(rustc.args(["--edition=2024", "-Dwarnings", "-L.", "host.rs"]).output().unwrap());
    stdout(project.command(project.path("host")).env("LD_LIBRARY_PATH", project.path("")).output().unwrap())
}

#[test]
fn a_host_shares_types_constants_and_functions() {
    let project = Project::new();
    project.write("shared.h", include_str!("shared.h"));
    let source =
        "#include \"shared.h\"\nint moves; point moved(point p, double by) { moves++; p.y += by; return p; }";
    project.library("libshared.so", source);
    let bindings = stdout(project.ix(&["shared.h", "-l", "./libshared.so", "--rust"]));
    assert_eq!(
        run_host(&project, &bindings, include_str!("host.rs.in")),
        "2 1 1 33\n\"caf\\xe9 \\\"au lait\" 18446744073709551615 0.5 0xffffffffffffffff -3 5 18446744073709551615\n"
    );
    for name in ["private_moves", "halved", "chooser"] {
        let mentions: Vec<_> = bindings.lines().filter(|line| line.contains(name)).collect();
        assert!(matches!(mentions[..], [only] if only.starts_with("// Left out")), "{mentions:?}");
    }
    assert!(!project.path("shared.glue").exists());
}

#[test]
fn a_system_header_needs_no_options() {
    let project = Project::new();
    let main = "mod shared; fn main() { print!(\"{}\", unsafe { shared::g_ascii_digit_value(55) }) }";
    assert_eq!(run_host(&project, &stdout(project.ix(&["glib.h", "--rust"])), main), "7");
}

#[test]
fn awkward_names_and_types_compile() {
    let project = Project::new();
    project.write(
        "test.h",
        "enum { K = 1 };
         #define K 2
         #define gen 3
         #define val 4
         struct bits { int field : 3; };
         static const long double HALF = 0.5L, NONE = 0;
         extern int (*pointer)(long double);
         struct table { int size; long double (*precise)(long double); union { int (*many[2])(long double); }; };",
    );
    let bindings = stdout(project.ix(&["test.h", "--rust"]));
    let main = r#"mod shared; use shared::*; fn main() { print!("{K} {gen_} {val} {HALF} {}", size_of::<table>()) }"#;
    assert_eq!(run_host(&project, &bindings, main), "2 3 4 0.5 32");
    let bindings = bindings.replace(' ', "");
    assert!(bindings.contains("pubsize") && !bindings.contains("mutpointer"), "{bindings}");
    assert!(!bindings.contains("pubprecise") && !bindings.contains("pubmany"), "{bindings}");
}

#[test]
fn names_that_bindgen_uses_itself_compile() {
    let project = Project::new();
    project.write(
        "test.h",
        "enum { val = 4, this, mask, field, N };
         extern int byte, bit_offset, storage, len;
         static const int i = 9;
         typedef struct { int id; } core, AsRef, Default, Storage;
         struct bits { int field : 3; unsigned len : 2; char rest[]; };",
    );
    let main = r#"mod shared;
        fn main() {
            let mut bits: shared::bits = unsafe { std::mem::zeroed() };
            bits.set_field(shared::val as i32 - 1);
            print!("{} {} {}", bits.field(), shared::field, shared::i)
        }"#;
    assert_eq!(run_host(&project, &stdout(project.ix(&["test.h", "--rust"])), main), "3 7 9");
}

#[test]
fn a_signed_bitfield_keeps_its_sign() {
    let project = Project::new();
    project.write(
        "test.h",
        "typedef _Bool flag;
         enum way { BACK = -1, FORTH };
         struct bits { int small : 3; unsigned whole : 3; flag on : 1; enum way way : 2; long wide : 64; };",
    );
    let main = r#"mod shared; use shared::*;
        fn main() {
            let mut it: bits = unsafe { std::mem::zeroed() };
            it.set_small(-2); it.set_whole(6); it.set_on(true); it.set_way(BACK); it.set_wide(-5);
            let raw = unsafe { bits::small_raw(&it) };
            print!("{} {raw} {} {} {} {}", it.small(), it.whole(), it.on(), it.way(), it.wide())
        }"#;
    assert_eq!(run_host(&project, &stdout(project.ix(&["test.h", "--rust"])), main), "-2 -2 6 true -1 -5");
}
