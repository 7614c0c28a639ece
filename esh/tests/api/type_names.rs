//! No text makes the reader of C type names panic, and what it accepts it can read again from its own spelling.

use esh::Interpreter;
use fastrand::Rng;

const VALID: &[&str] = &[
    "unsigned long long int",
    "const char * const [ 4 ]",
    "struct stat * ( * ) ( int fds [ 2 ] , ... )",
    "void ( * ( * [ 2 ] ) ( int , void ( * ) ( int ) ) ) ( void )",
    "long double _Complex [ 2 * ( PATH_MAX + 1 ) ] [ 0x10 ]",
    "union sigval ( size_t , jmp_buf , FILE * restrict )",
];
const STRAY: &[&str] = &[
    "(",
    ")",
    "[",
    "]",
    "*",
    ",",
    "...",
    "..",
    "-",
    "/",
    "0",
    "08",
    "0x",
    "9223372036854775807",
    "170141183460469231731687303715884105727",
    "struct",
    "enum",
    "void",
    "const",
    "short",
    "errno",
    "printf",
    "é",
    "\0",
    "\"",
    "",
];

/// A valid name with a few of its tokens removed, repeated or replaced.
fn damaged_name(random: &mut Rng) -> String {
    let mut tokens: Vec<&str> = VALID[random.usize(..VALID.len())].split(' ').collect();
    for _ in 0..random.usize(..4) {
        let start = random.usize(..=tokens.len());
        let range = start..tokens.len().min(start + random.usize(..4));
        let replacement = match random.u8(..8) {
            0 => tokens[range.clone()].repeat(random.usize(..600)),
            1 | 2 => tokens[range.clone()].repeat(2),
            3 | 4 => Vec::new(),
            _ => vec![STRAY[random.usize(..STRAY.len())]],
        };
        tokens.splice(range, replacement);
    }
    tokens.join(if random.u8(..10) == 0 { "" } else { " " })
}

#[test]
fn damaged_type_names_are_read_or_refused() {
    let mut esh = Interpreter::builder().allow(esh::Capability::C).build();
    let spelling = |esh: &mut Interpreter, name: &str| {
        esh.define("name", name).unwrap();
        let ty = esh.eval("(c-type name)").map_err(|error| error.to_string())?;
        let written = esh.write(&ty).unwrap();
        Ok::<_, String>(written["#<c-type ".len()..written.len() - 1].to_owned())
    };
    for seed in 0..std::env::var("ESH_TEST_SEEDS").map_or(4, |count| count.parse().unwrap()) {
        let (mut random, mut accepted) = (Rng::with_seed(seed), 0);
        for _ in 0..2000 {
            let name = damaged_name(&mut random);
            match spelling(&mut esh, &name) {
                // Spelled out in full, a long name may pass the limit on tokens.
                Ok(spelled) if spelled.len() < 1000 => {
                    assert_eq!(spelling(&mut esh, &spelled), Ok(spelled), "seed {seed}: {name}");
                    accepted += 1;
                }
                Ok(_) => {}
                Err(message) => assert!(message.contains("in the type"), "seed {seed}: {name}: {message}"),
            }
        }
        assert!(accepted > 400, "seed {seed}: only {accepted} names were accepted");
    }
}
