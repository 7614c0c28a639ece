//! What is written reads back as the same data, and no text makes the reader do worse than refuse it.

use esh::{ErrorKind, Interpreter, LocalMut, Value};

use crate::seeds;

fn with_helpers(seed: u64) -> Interpreter {
    let (mut scheme, mut random) = (Interpreter::new(), fastrand::Rng::with_seed(seed));
    let mut bits = random.fork();
    scheme.define_function("below", LocalMut(move |limit: u64| random.u64(..limit)));
    scheme.define_function("any-real", LocalMut(move || f64::from_bits(bits.u64(..))));
    scheme.eval::<()>(include_str!("round_trips.scm")).unwrap();
    scheme
}

#[test]
fn written_data_reads_back() {
    for (seed, _) in seeds() {
        let mut scheme = with_helpers(seed);
        let attempt: Value = scheme.get("failed-round-trip").unwrap();
        for _ in 0..1000 {
            assert_eq!(scheme.call::<Option<String>>(&attempt, ()).unwrap(), None, "seed {seed}");
        }
    }
}

#[test]
fn any_text_is_read_or_refused() {
    let pieces: Vec<_> = r#"( ( ) ) [ ] . ' ` , ,@ #; #( #u8( #0= #1= #0# #1# #\ " | \ # #| |# #' #: a 1 -1.5e + i @ / #e #x λ"#.split(' ').collect();
    for (seed, mut random) in seeds() {
        let mut scheme = with_helpers(seed);
        let attempt: Value = scheme.get("rereads?").unwrap();
        for _ in 0..5000 {
            let text: String = (0..random.usize(1..12))
                .flat_map(|_| [pieces[random.usize(..pieces.len())], ["", " "][random.usize(..2)]])
                .collect();
            let outcome = scheme.call::<bool>(&attempt, (text.as_str(),));
            assert!(
                outcome.clone().unwrap_or_else(|error| error.kind() == ErrorKind::Read),
                "seed {seed}: {text}: {outcome:?}"
            );
        }
    }
}
