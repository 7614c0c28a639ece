//! Full collections. They see the whole process, so these tests run one at a time, on the main thread.

mod namespaces;
mod places;
mod support;
mod terminals;
mod threads;
mod waits;

use libtest_mimic::{Arguments, Trial};

#[global_allocator]
static ALLOCATOR: esh_malloc::Unscanned = esh_malloc::Unscanned;

macro_rules! trials {
    ($($test:path),* $(,)?) => {
        vec![$(Trial::test(stringify!($test), || {
            $test();
            Ok(())
        })),*]
    };
}

fn main() {
    let mut trials = trials![
        places::an_object_lives_exactly_as_long_as_c_keeps_it,
        places::watched_addresses_are_found_wherever_c_keeps_them,
        places::rust_allocations_are_not_roots,
        places::handed_over_garbage_stays_bounded_beside_a_large_c_heap,
        threads::an_object_lives_as_long_as_a_thread_holds_it,
        threads::a_result_lives_until_its_thread_is_joined,
        threads::a_broken_list_of_threads_makes_the_collection_ordinary,
        threads::a_registered_stack_is_scanned_from_its_stack_pointer,
        threads::a_deaf_thread_makes_the_collection_ordinary,
        threads::nobody_is_stopped_when_there_is_nothing_to_look_for,
        threads::threads_may_start_end_and_allocate_meanwhile,
        threads::cancellation_and_setuid_still_work,
        threads::a_child_collects_though_forked_during_collections,
        threads::a_process_collects_after_its_main_thread_has_ended,
        threads::a_pending_stop_does_not_kill_the_next_program,
        waits::constant_collections_neither_end_nor_prolong_a_wait,
        waits::one_late_collection_does_not_restart_a_timeout,
        waits::short_waits_never_fail,
        waits::the_programs_own_signal_still_interrupts,
        waits::transfers_are_not_cut_short,
        waits::random_bytes_and_zeros_are_not_cut_short,
        waits::a_terminal_read_restarts_if_the_handler_asks,
        terminals::a_read_goes_on_until_it_has_its_least_count,
        terminals::a_read_wants_no_more_than_fits,
        terminals::a_pause_a_hangup_or_a_handler_still_ends_a_read,
    ];
    let in_namespaces = trials![namespaces::a_foreign_proc_makes_the_collection_ordinary];
    trials.extend(in_namespaces.into_iter().map(|trial| trial.with_ignored_flag(!namespaces::are_allowed())));
    libtest_mimic::run(&Arguments { test_threads: Some(1), ..Arguments::from_args() }, trials).exit();
}
