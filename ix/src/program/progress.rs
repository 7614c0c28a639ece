//! Shows that a long import is under way, on standard error if that is a terminal.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

/// A shorter wait needs no explanation, and a line that came and went in it would only flicker.
const PATIENCE: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(100);

/// Does `work`, and leaves the terminal as it was.
pub fn during<T>(headers: &[String], work: impl FnOnce() -> T) -> T {
    let style =
        ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}").expect("the template is valid");
    let message =
        format!("Importing {}", if headers.is_empty() { "C source".into() } else { headers.join(", ") });
    let (running, finished) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let (spinner, started) = (ProgressBar::new_spinner().with_style(style), Instant::now());
            while finished.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                if started.elapsed() >= PATIENCE {
                    spinner.set_message(message.clone());
                    spinner.tick();
                }
            }
            spinner.finish_and_clear();
        });
        let _running = running;
        work()
    })
}
