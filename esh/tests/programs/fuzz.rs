//! The bytecode loader, given files that have been changed at random and then given the right checksum.

use std::fs;

use esh::Interpreter;
use esh_front::unit::Unit;
use esh_runtime::Thread;
use esh_runtime::code::open_unit;

use super::bytecode::project;

const FILES_PER_SEED: usize = 1000;
/// The bytes up to here are checked before the checksum is.
const CHECKED_BYTES: usize = 40;

/// Imports the library and uses its macros. It runs none of its code, which could do anything that C can.
const USER: &str = "(define-library (user) (export) (import (scheme base) (shapes))
                      (begin (define-counter next!) (define a (next!)) (swap! a a) (provided a (pick 1 2) (pick otherwise))))";

fn mutate(bytes: &mut [u8], random: &mut fastrand::Rng) {
    let place = random.usize(CHECKED_BYTES..bytes.len());
    let other = random.usize(CHECKED_BYTES..bytes.len());
    let length = random.usize(..=(bytes.len() - place.max(other)).min(40));
    match random.u8(..8) {
        0..3 => bytes[place] = random.u8(..),
        3 => bytes[place] ^= 1 << random.u8(..8),
        4 => bytes[place] = random.u8(..8),
        5 => bytes[place] = bytes[place].wrapping_add(1),
        6 => bytes[place..][..length].fill(*random.choice(&[0, 1, 0xff]).unwrap()),
        _ => bytes.copy_within(other..other + length, place),
    }
}

#[test]
fn changed_bytecode_is_refused_or_loaded() {
    let folder = project();
    // Without the library of SRFI 1, which would take most of the time.
    let source = include_str!("compiled/shapes.sld").replace("(srfi 1)", "(only (base) first)");
    folder.write("shapes.sld", source);
    folder.write("base.sld", "(define-library (base) (export (rename car first)) (import (scheme base)))");
    folder.eshc(&["--bytecode", "shapes.sld"]).succeeds();
    folder.remove(&["shapes.sld"]);
    let good = fs::read(folder.path("shapes.eshb")).unwrap();

    let seeds = std::env::var("ESH_TEST_SEEDS").map_or(1, |count| count.parse().unwrap());
    let (mut loaded, mut refused) = (0, 0);
    for seed in 1..=seeds {
        let mut random = fastrand::Rng::with_seed(seed);
        for number in 0..FILES_PER_SEED {
            let mut bytes = good.clone();
            (0..random.u8(1..4)).for_each(|_| mutate(&mut bytes, &mut random));
            Unit::seal(&mut bytes);
            folder.write("shapes.eshb", &bytes);
            let mut scheme = Interpreter::builder().allow_all().library_folder(folder.path("")).build();
            let unit = open_unit(bytes.into(), &folder.path("shapes.eshb"));
            let link =
                |thread: &mut Thread| unit.iter().try_for_each(|unit| thread.link_unit(unit).map(drop));
            match scheme.eval::<()>(USER).and_then(|()| scheme.with_thread(link)) {
                Ok(_) => loaded += 1,
                Err(error) if error.message().contains("panic") => {
                    panic!("seed {seed}, file {number}: {error}")
                }
                Err(_) => refused += 1,
            }
        }
    }
    assert!(
        loaded > FILES_PER_SEED / 20 && refused > FILES_PER_SEED / 20,
        "{loaded} loaded, {refused} refused"
    );
}
