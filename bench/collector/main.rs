//! Throughput, pauses and memory of the collector beside libgc, with equal heap sizes and marker counts.
//!
//! Both run the same code, each in a process of its own, and their results must agree. Both may fill the
//! heap before they collect, and neither may pass it. The best of three runs counts.

mod esh;
mod libgc;
mod workloads;

use std::process::Command;
use std::time::Instant;
use std::{env, mem};

use self::esh::Esh;
use self::libgc::Libgc;
use self::workloads::{Subject, WORKLOADS, Workload};

/// "conservative" does what libgc does. "generational" has tagged objects and a barrier, as Scheme does.
const SUBJECTS: [&str; 3] = ["libgc", "conservative", "generational"];
const MARKER_COUNTS: [usize; 2] = [1, 2];
const RUN_COUNT: usize = 3;

/// What a child prints, in this order. Times are in seconds.
struct Figures {
    elapsed: f64,
    processor: f64,
    peak_megabytes: f64,
    collections: f64,
    mean_pause: f64,
    longest_pause: f64,
    result: f64,
}

fn run_child(workload: Workload, subject: &impl Subject) {
    let started = Instant::now();
    let (result, timed) = workload.run(subject);
    let elapsed = timed.unwrap_or(started.elapsed());
    // SAFETY: Zeros are a valid `rusage`, which the call fills in.
    let usage = unsafe {
        let mut usage = mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let pauses = subject.pauses();
    let mean_pause = pauses.total / pauses.count.max(1);
    print!("{} {} ", elapsed.as_secs_f64(), seconds(usage.ru_utime) + seconds(usage.ru_stime));
    print!("{} {} ", usage.ru_maxrss / 1024, pauses.count);
    println!("{} {} {result}", mean_pause.as_secs_f64(), pauses.longest.as_secs_f64());
}

fn measure(workload: Workload, subject: &str, marker_count: usize) -> Figures {
    let run = |_| {
        let arguments = ["--child", workload.name(), subject, &marker_count.to_string()];
        let output = Command::new(env::current_exe().unwrap()).args(arguments).output().unwrap();
        assert!(output.status.success(), "{subject} failed: {}", String::from_utf8_lossy(&output.stderr));
        let text = String::from_utf8_lossy(&output.stdout);
        let numbers: Vec<f64> = text.split_whitespace().map(|word| word.parse().unwrap()).collect();
        let [elapsed, processor, peak_megabytes, collections, mean_pause, longest_pause, result] =
            numbers.try_into().unwrap();
        Figures { elapsed, processor, peak_megabytes, collections, mean_pause, longest_pause, result }
    };
    // Marking takes its own best of several collections, which saves building the heap again.
    let run_count = if workload == Workload::Marking { 1 } else { RUN_COUNT };
    (0..run_count).map(run).min_by(|one, other| one.elapsed.total_cmp(&other.elapsed)).unwrap()
}

fn compare(workload: Workload) {
    println!(
        "\n{}: {}, in a heap of {} MB",
        workload.name(),
        workload.summary(),
        workload.heap_bytes() >> 20
    );
    println!(
        "               markers  time ms   CPU ms  peak MB   pauses  mean ms   max ms  x libgc  x one marker"
    );
    let table = MARKER_COUNTS.map(|count| SUBJECTS.map(|subject| measure(workload, subject, count)));
    for (count, rows) in MARKER_COUNTS.iter().zip(&table) {
        for ((subject, row), alone) in SUBJECTS.iter().zip(rows).zip(&table[0]) {
            assert_eq!(row.result, rows[0].result, "{subject} and libgc disagree");
            print!("  {subject:<13}{count:>7}{:>9.0}{:>9.0}", row.elapsed * 1e3, row.processor * 1e3);
            print!("{:>9}{:>9}", row.peak_megabytes, row.collections);
            print!("{:>9.2}{:>9.2}", row.mean_pause * 1e3, row.longest_pause * 1e3);
            println!("{:>9.2}{:>14.2}", rows[0].elapsed / row.elapsed, alone.elapsed / row.elapsed);
        }
    }
}

fn named(name: &str) -> Workload {
    let workload = WORKLOADS.into_iter().find(|workload| workload.name() == name);
    workload.unwrap_or_else(|| panic!("the workloads are {:?}", WORKLOADS.map(Workload::name)))
}

fn main() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match &arguments[..] {
        [flag, workload, subject, count] if flag == "--child" => {
            let (workload, count) = (named(workload), count.parse().unwrap());
            let heap_bytes = workload.heap_bytes();
            match subject.as_str() {
                "libgc" => run_child(workload, &Libgc::new(heap_bytes, count)),
                "conservative" => run_child(workload, &Esh::<false>::new(heap_bytes, count)),
                _ => run_child(workload, &Esh::<true>::new(heap_bytes, count)),
            }
        }
        [] => WORKLOADS.into_iter().for_each(compare),
        names => names.iter().map(|name| named(name)).for_each(compare),
    }
}
