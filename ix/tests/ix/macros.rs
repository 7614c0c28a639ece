//! Macros become constants of their C type, what they name, or trees, or are skipped with a reason.

use crate::support::{Project, stdout};

#[test]
fn constants_keep_their_types() {
    let project = Project::imported(
        r#"typedef void (*destructor)(void *);
           #define SHIFT(n) (1UL << (n))
           #define TOP SHIFT(63)
           #define SMALL ((short)-2)
           #define LETTER 'a'
           #define YES ((_Bool)7)
           #define THIRD (1.0f / 4)
           #define TRANSIENT ((destructor)-1)
           #define TEXT ("a\0b" "\"\\\n" "é" "1")
           #define SPLIT (1 + \
2 \
)
           static const unsigned long MASK = 1UL << 40;"#,
    );
    project.assert_shows(&[
        "constexpr unsigned long TOP = 9223372036854775808;",
        "constexpr short SMALL = -2;",
        "constexpr int LETTER = 97;",
        "constexpr bool YES = 1;",
        "constexpr float THIRD = 0.25;",
        "constexpr destructor TRANSIENT = 18446744073709551615;",
        r#"constexpr char TEXT[10] = "a\x00b\"\\\n\xc3\xa91";"#,
        "constexpr int SPLIT = 3;",
        "constexpr unsigned long MASK = 1099511627776;",
    ]);
}

#[test]
fn a_macro_that_names_something_is_that() {
    let project = Project::imported(
        "int open_v2(int flags);
         extern int depth;
         int both(void);
         enum { SELF = 4, SHADOWED = 1 };
         #define PASTE(a, b) a##b
         #define open PASTE(open, _v2)
         #define level (depth)
         #define depth depth
         #define both() 0
         #define SELF SELF
         #define SHADOWED 2
         #define Text const char *",
    );
    project.assert_shows(&[
        r#"int open(int flags) __asm__("open_v2");"#,
        r#"extern int level __asm__("depth");"#,
        "extern int depth;",
        "int both(void);",
        "constexpr int SELF = 4;",
        "constexpr int SHADOWED = 2;",
        "typedef const char *Text;",
    ]);
}

#[test]
fn what_means_nothing_is_skipped_and_spoils_no_other() {
    let fragments = [
        "{",
        "}",
        "(",
        ")",
        "CALL(",
        "OPEN 1",
        "1, 2",
        "1; 2",
        "if (1)",
        "const",
        "__attribute__((unused))",
        "don't",
        "1) + (2",
        "unknown",
        "#",
        "1 +",
    ];
    let groups: [(&[&str], &str); 3] = [
        (&fragments, "it is a macro that is neither a value nor a type"),
        (&["1e4000L"], "it is a constant of a type that glue cannot hold"),
        (&["__LINE__", "(HERE + 1)", "__func__"], "its value depends on where or when it is compiled"),
    ];
    let mut header =
        "int run(void); extern int depth;\n#define CALL(x) x\n#define OPEN (\n#define HERE __LINE__\n"
            .to_owned();
    let mut expected = Vec::new();
    let cases = groups.iter().flat_map(|(bodies, reason)| bodies.iter().map(move |body| (body, reason)));
    for (number, (body, reason)) in cases.enumerate() {
        header += &format!("#define M{number}_BAD {body}\n#define M{number}_GOOD {number}\n");
        expected.push(format!("// M{number}_BAD is not imported: {reason}"));
        expected.push(format!("constexpr int M{number}_GOOD = {number};"));
    }
    Project::imported(&header).assert_shows(&expected.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn the_last_word_on_a_macro_counts() {
    let project =
        Project::imported("#define GONE 1\n#undef GONE\n#define AGAIN(x) 1\n#undef AGAIN\n#define AGAIN 2");
    assert!(!project.glue().contains("GONE") && !project.glue().contains("unix"));
    project.assert_shows(&["constexpr int AGAIN = 2;"]);
}

#[test]
fn other_macros_are_shown_as_they_were_defined() {
    let project = Project::imported(
        "struct pair { struct { int low; } inner; };
         extern int depth;
         int report(int level, const char *format, ...) __attribute__((format(printf, 2, 3)));
         #define DEEPER (depth+1)
         #define START {1,2}
         #define low_part inner.low
         #define WARN(format, rest...) report(1, format, rest)
         #define LOAD(pointer) __atomic_load_n(pointer, 0)
         #define BAIL(code) if (code) return
         #define EACH(i) for (i = 0; i < 3; i++)",
    );
    project.assert_shows(&[
        "[[gnu::format(printf, 2)]] int report(int level, const char *format, ...);",
        "#define DEEPER (depth + 1)",
        "#define START { 1, 2 }",
        "#define low_part inner.low",
        "#define WARN(format, ...) report(1, format, rest)",
        "#define LOAD(pointer) __atomic_load_n(pointer, 0) // needs a compiler, or --instantiate",
        "// BAIL is not imported: it is a macro that jumps out of the C function around it",
        "// EACH is not imported: it is a macro that is not a whole expression or statement",
    ]);
}

#[test]
fn a_macro_keeps_its_doc_comment() {
    let project = Project::imported(
        "/**\r\n * Doubles.\r\n * Exactly.\r\n */\r\n#define TWICE(x) (2 * (x))\r
         /// Nothing.
         #define ZERO 0.0L /**< Not the next one's. */
         #define BARE 1",
    );
    let shown = |name| stdout(project.ix(&["test.glue", "--show", name]));
    assert!(shown("TWICE").ends_with("/// Doubles.\n/// Exactly.\n#define TWICE(x) (2 * (x))\n"));
    assert!(shown("ZERO").ends_with("/// Nothing.\n#define ZERO 0.0L\n"));
    assert!(!shown("BARE").contains("///"));
}
