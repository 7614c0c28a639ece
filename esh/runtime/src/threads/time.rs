//! The times of SRFI 18.

use esh_macros::primitive;

use crate::object::{slots, view};
use crate::primitives::process::current_second;
use crate::{Thread, TypeId, Value};

view!(
    /// A point in time, as seconds since the start of 1970.
    Time, TIME, "a time"
);
slots!(Time {
    0 SECONDS: seconds;
});

/// The time now.
#[primitive("current-time")]
fn current_time(thread: &mut Thread) -> Value {
    seconds_to_time(thread, current_second())
}

/// Whether `object` is a time.
#[primitive("time?")]
fn is_time(object: Value) -> bool {
    object.is(TypeId::TIME)
}

/// The seconds from the start of 1970 to a time.
#[primitive("time->seconds")]
fn time_to_seconds(time: Time) -> Value {
    time.seconds()
}

/// The time that is so many seconds after the start of 1970.
#[primitive("seconds->time")]
fn seconds_to_time(thread: &mut Thread, seconds: f64) -> Value {
    let seconds = thread.real(seconds);
    thread.object(TypeId::TIME, [seconds])
}
