//! Who is running the body of which library, so that nobody imports one that is half initialized.
//!
//! Another thread that needs the library waits. If the body does not come to its end, the next to need it runs it again.

use std::ptr;
use std::sync::Arc;

use esh_front::bytecode::Procedure;
use esh_macros::primitive;
use parking_lot::Mutex;

use crate::object::Closure;
use crate::threads::{Queue, Timeout};
use crate::{Result, Thread};

/// The bodies that are running.
#[derive(Default)]
pub(crate) struct Claims {
    /// Each with the address of its thread.
    running: Mutex<Vec<(Arc<Procedure>, usize)>>,
    waiting: Queue,
}

impl Claims {
    fn release(&self, is_over: impl Fn(&Arc<Procedure>, usize) -> bool) {
        self.running.lock().retain(|(body, thread)| !is_over(body, *thread));
        self.waiting.call(usize::MAX);
    }
}

impl Thread {
    /// Whether this step of a program is to run now, which a body that has led back to its own library is not. One that
    /// is must be [released](Thread::release_step). This is a safe point.
    pub(crate) fn claim_step(&mut self, step: &Arc<Procedure>) -> Result<bool> {
        let (claims, own) = (&self.runtime().claims, ptr::from_ref(self).addr());
        while step.has_run.is_some() {
            let mut running = claims.running.lock();
            match running.iter().find(|(body, _)| Arc::ptr_eq(body, step)) {
                _ if step.is_finished() => return Ok(false),
                Some(&(_, thread)) if thread == own => return Ok(false),
                Some(_) => {
                    let ticket = claims.waiting.join(self);
                    drop(running);
                    self.wait(Timeout::default(), || ticket.is_called())?;
                }
                None => {
                    running.push((step.clone(), own));
                    self.has_claimed = true;
                    break;
                }
            }
        }
        Ok(true)
    }

    /// Notes that control has left a step, by its end if `is_finished`.
    pub(crate) fn release_step(&self, step: &Arc<Procedure>, is_finished: bool) {
        if is_finished {
            step.finish();
        }
        let own = ptr::from_ref(self).addr();
        self.runtime().claims.release(|body, thread| thread == own && Arc::ptr_eq(body, step));
    }

    /// Gives up all that it is running, for a thread that may have been stopped with no chance to.
    #[cold]
    pub(crate) fn release_claims(&mut self) {
        let own = ptr::from_ref(self).addr();
        self.has_claimed = false;
        self.runtime().claims.release(|_, thread| thread == own);
    }
}

/// Whether a step of a program is the body of a library.
#[primitive("%library-body?")]
fn is_library_body(step: Closure) -> bool {
    step.template().procedure.has_run.is_some()
}

/// Notes that control has left the body of a library, by its end if `is-finished`.
#[primitive("%release-body")]
fn release_body(thread: &Thread, body: Closure, is_finished: bool) {
    thread.release_step(&body.template().procedure, is_finished);
}
