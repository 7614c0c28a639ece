//! Seeded random tests of the language, each with a judge outside it. `ESH_TEST_SEEDS` sets how many seeds.

mod arithmetic;
mod round_trips;

use fastrand::Rng;

fn seeds() -> impl Iterator<Item = (u64, Rng)> {
    (0..std::env::var("ESH_TEST_SEEDS").map_or(3, |count| count.parse().unwrap()))
        .map(|seed| (seed, Rng::with_seed(seed)))
}
