//! The figures that `time` reports.

use std::time::Duration;
use std::{fmt, mem};

use esh_front::bytecode::{GlobalName, Home};
use esh_macros::primitive;

use crate::{Error, IntoValue, Result, Thread, Value};

/// The time by one of the system's clocks.
pub(super) fn clock(id: libc::clockid_t) -> Duration {
    // SAFETY: zero is a valid time, and `clock_gettime` only writes another.
    let now = unsafe {
        let mut now: libc::timespec = mem::zeroed();
        libc::clock_gettime(id, &mut now);
        now
    };
    Duration::new(now.tv_sec as u64, now.tv_nsec as u32)
}

/// Real and processor time, bytes allocated, collections, and their pauses. Times are in nanoseconds.
fn readings(thread: &Thread) -> [u64; 5] {
    let statistics = thread.runtime().collector.statistics();
    let nanoseconds = |time: Duration| time.as_nanos() as u64;
    [
        nanoseconds(clock(libc::CLOCK_MONOTONIC)),
        nanoseconds(clock(libc::CLOCK_PROCESS_CPUTIME_ID)),
        statistics.allocated_bytes,
        statistics.collections,
        nanoseconds(statistics.pause),
    ]
}

struct Size(u64);

impl fmt::Display for Size {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (self.0.max(1).ilog10() / 3).min(3) {
            0 => write!(out, "{} bytes", self.0),
            power => write!(
                out,
                "{:.1} {}",
                self.0 as f64 / 1000f64.powi(power as i32),
                ["kB", "MB", "GB"][power as usize - 1]
            ),
        }
    }
}

/// The readings now, for `%timing-report`.
#[primitive("%start-timing")]
fn start_timing(thread: &mut Thread) -> Result<Value> {
    let readings = readings(thread).map(|reading| reading.into_value(thread));
    let readings: Vec<Value> = readings.into_iter().collect::<Result<_>>()?;
    Ok(thread.list(&readings))
}

/// A line about what has been used since `start`.
#[primitive("%timing-report")]
fn timing_report(thread: &Thread, start: Value) -> Result<String> {
    let mut used = readings(thread);
    for (reading, before) in used.iter_mut().zip(start.pairs()) {
        *reading = reading.saturating_sub(before.car().expect::<i64>()? as u64);
    }
    let [real, processor, bytes, collections, pause] = used;
    let [real, processor, pause] = [real, processor, pause].map(Duration::from_nanos);
    let (bytes, plural) = (Size(bytes), if collections == 1 { "" } else { "s" });
    Ok(format!(
        "; {real:.1?} real, {processor:.1?} CPU, {bytes} allocated, {collections} collection{plural} in {pause:.1?}\n"
    ))
}

/// libc's `time`, which the macro hides.
#[primitive("%c-time")]
fn c_time(thread: &mut Thread, argument: Value) -> Result<Value> {
    let libc = thread
        .runtime()
        .libc()
        .ok_or_else(|| Error::wrong_type("a call to time", argument).within("time"))?;
    let name = GlobalName { home: Home::Foreign(libc.id), name: "time".into() };
    let function = thread.value_named(&name)?;
    thread.tail_call(function, &[argument])
}
