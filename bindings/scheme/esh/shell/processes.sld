;;; Single processes: their surroundings, starting them and reaping them.

(define-library (esh shell processes)
  (import (scheme base) (only (srfi 18) make-mutex mutex-lock! mutex-unlock!) (esh) (esh c) (esh libc errors)
          (esh libc files) (esh libc headers) (esh regexp))
  (export call-in-directory call-with-environment find-program locate-program
          process-kill process-pid process-running? process-status process-words spawn)
  (begin
    (define (keep wanted? items)
      (cond ((null? items) '())
            ((wanted? (car items)) (cons (car items) (keep wanted? (cdr items))))
            (else (keep wanted? (cdr items)))))

    ;;; Surroundings.

    ;; Each move first gives this thread a current directory of its own, where the system allows that.
    (define (call-in-directory path thunk)
      (define (hold path)
        (checked 'file 'with-directory (open path (bitwise-ior O_PATH O_DIRECTORY O_CLOEXEC)) path))
      (define (move-to directory)
        (unshare CLONE_FS)
        (let ((failure (and (negative? (fchdir directory)) errno)))
          (close directory)
          (when failure
            (raise-errno 'file 'with-directory failure path))))
      (define outside #f)
      (dynamic-wind (lambda ()
                      (let ((inside (hold path)))
                        (set! outside (hold "."))
                        (move-to inside)))
                    thunk
                    (lambda () (move-to outside))))

    ;; Pairs of a name and a value or #f, the innermost first. The process's own environment is left alone,
    ;; because changing it is not safe beside other threads.
    (define overrides (make-parameter '()))

    (define (call-with-environment bindings thunk)
      (for-each (match-lambda
                  ((name . value)
                   (assert (and (string? name) (regexp-match "^[^=]+$" name))
                           "with-environment: expected a variable's name, got" name)
                   (assert (or (string? value) (not value))
                           "with-environment: expected a string or #f, got" value)))
                bindings)
      (parameterize ((overrides (append (reverse bindings) (overrides))))
        (thunk)))

    ;; The entries that a new process gets. Inherited ones stay pointers, as they need not be UTF-8.
    (define (environment-entries)
      (define (overridden? entry)
        (let next ((rest (overrides)))
          (and (pair? rest)
               (let ((prefix (string-append (caar rest) "=")))
                 (or (zero? (strncmp entry prefix (strlen prefix))) (next (cdr rest)))))))
      (define inherited
        (let next ((index 0))
          (let ((entry (and environ (c-ref environ index))))
            (if entry (cons entry (next (+ index 1))) '()))))
      (define (in-force? binding)
        (and (cdr binding) (eq? binding (assoc (car binding) (overrides)))))
      (append (keep (lambda (entry) (not (overridden? entry))) inherited)
              (map (lambda (binding) (string-append (car binding) "=" (cdr binding)))
                   (keep in-force? (overrides)))))

    (define (find-program name)
      (define (runnable path)
        (and (zero? (access path X_OK)) (file-regular? path) path))
      (define search-path
        (cond ((assoc "PATH" (overrides)) => cdr)
              (else (c-string (getenv "PATH")))))
      (if (strchr name #\/)
          (runnable name)
          (let next ((folders (regexp-split ":" (or search-path _PATH_DEFPATH))))
            (and (pair? folders)
                 (or (runnable (path-join (car folders) name)) (next (cdr folders)))))))

    (define (locate-program name)
      (or (find-program name)
          (cannot-run (if (and (strchr name #\/) (zero? (access name F_OK))) EACCES ENOENT) name)))

    (define (cannot-run number name)
      (raise-errno 'system "cannot run a program" number name))

    ;;; Starting.

    ;; The status is an exit code, or 128 and a signal's number, or #f until the process has been reaped.
    (define-record-type <process>
      (make-process pid words status)
      process?
      (pid process-pid)
      (words process-words)
      (status known-status set-known-status!))

    ;; Those that have not been reaped. The lock also keeps a pid that is free again from being signalled.
    (define unreaped '())
    (define lock (make-mutex))

    (define (locked thunk)
      (dynamic-wind (lambda () (mutex-lock! lock)) thunk (lambda () (mutex-unlock! lock))))

    ;; DESCRIPTORS pairs each of the child's with one of ours, or with #f to close it.
    (define (spawn path words descriptors)
      (let ((actions (c-new posix_spawn_file_actions_t))
            (attributes (c-new posix_spawnattr_t))
            (signals (c-new sigset_t))
            (pid (c-new pid_t)))
        (posix_spawn_file_actions_init actions)
        (posix_spawnattr_init attributes)
        (posix_spawnattr_setflags attributes (bitwise-ior POSIX_SPAWN_SETSIGMASK POSIX_SPAWN_SETSIGDEF))
        (posix_spawnattr_setsigmask attributes signals)
        (sigaddset signals SIGPIPE)
        (posix_spawnattr_setsigdefault attributes signals)
        (arrange-descriptors actions descriptors)
        (let ((failure (posix_spawn pid path actions attributes words (environment-entries))))
          (posix_spawn_file_actions_destroy actions)
          (posix_spawnattr_destroy attributes)
          (unless (zero? failure)
            (cannot-run failure (car words)))
          (let ((process (make-process (c-ref pid) words #f)))
            (locked (lambda ()
                      (set! unreaped (cons process (keep (lambda (other) (not (reap other))) unreaped)))))
            process))))

    ;; One's source may be another's target, so each goes by way of a number that is neither.
    (define (arrange-descriptors actions descriptors)
      (let ((taken (append (map car descriptors) (map cdr descriptors))))
        (let next ((rest descriptors) (spare 3))
          (match rest
            (() #t)
            (((target . #f) . others)
             (next others spare)
             (posix_spawn_file_actions_addclose actions target))
            (((target . source) . others)
             (cond ((or (memv spare taken) (eqv? (fcntl spare F_GETFD) 0)) (next rest (+ spare 1)))
                   (else (posix_spawn_file_actions_adddup2 actions source spare)
                         (next others (+ spare 1))
                         (posix_spawn_file_actions_adddup2 actions spare target)
                         (posix_spawn_file_actions_addclose actions spare))))))))

    ;;; Reaping.

    ;; The status if the process has ended, or `lost` if something else has waited for it. The lock is held.
    (define (reap process)
      (unless (known-status process)
        (let-values (((result status) (waitpid (process-pid process) &out WNOHANG)))
          (set-known-status! process
                             (cond ((zero? result) #f)
                                   ((negative? result) 'lost)
                                   ((c-true? (WIFSIGNALED status)) (+ 128 (WTERMSIG status)))
                                   (else (WEXITSTATUS status))))))
      (known-status process))

    (define (process-running? process)
      (not (locked (lambda () (reap process)))))

    ;; Waits for the process to end.
    (define (process-status process)
      (cond ((process-running? process)
             (waitid P_PID (process-pid process) (c-new siginfo_t) (bitwise-ior WEXITED WNOWAIT))
             (process-status process))
            ((eq? (known-status process) 'lost)
             (raise-errno 'system "cannot learn a program's status" ECHILD (car (process-words process))))
            (else (known-status process))))

    (define (process-kill process signal)
      (locked (lambda ()
                (unless (reap process)
                  (checked 'system 'job-kill (kill (process-pid process) signal) signal)))))))
