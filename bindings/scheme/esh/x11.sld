;;; X11: all of Xlib, and windows whose attributes are accessors and whose handlers are closures.

(define-library (esh x11)
  (import (scheme base) (scheme time) (esh) (esh c) (only (esh libc headers) poll POLLIN))
  (export (all-from (esh x11 headers) (esh x11 drawing)
                    (only (esh x11 window) close-window make-window window? x-display))
          after event-key event-loop on)
  (import (esh x11 window))
  (begin
    ;; Each kind of event has its name, its type and its member of an XEvent.
    (define kinds
      `((expose ,Expose ,.xexpose)
        (button-press ,ButtonPress ,.xbutton)
        (button-release ,ButtonRelease ,.xbutton)
        (motion ,MotionNotify ,.xmotion)
        (key-press ,KeyPress ,.xkey)
        (key-release ,KeyRelease ,.xkey)
        (enter ,EnterNotify ,.xcrossing)
        (leave ,LeaveNotify ,.xcrossing)
        (focus-in ,FocusIn ,.xfocus)
        (focus-out ,FocusOut ,.xfocus)
        (configure ,ConfigureNotify ,.xconfigure)
        (close ,ClientMessage ,.xclient)))

    (define (on window name handler)
      (assert (procedure? handler) "on: expected a procedure, got" handler)
      (match (assq name kinds)
        (#f (error (format "on: expected one of ~{~a~^, ~}, got" (map car kinds)) name))
        ((_ type view)
         (set! (.handlers window) (append (.handlers window) (list (list type view handler)))))))

    ;; The name of a key, such as "a", "A" or "Escape".
    (define (event-key event)
      (let-values (((count symbol) (XLookupString event #f 0 &out #f)))
        (c-string (XKeysymToString symbol))))

    (define (dispatch event)
      (let ((window (window-of (.xany.window event))) (type (.type event)))
        (cond ((= type MappingNotify) (XRefreshKeyboardMapping (.xmapping event)))
              ((not window))
              ((and (= type ClientMessage) (not (asks-to-close? event))))
              ((and (= type ClientMessage) (not (assv type (.handlers window)))) (close-window window))
              (else (for-each (match-lambda
                                ((wanted view handler) (when (= wanted type) (handler (view event)))))
                              (.handlers window))))))

    ;; Pairs of a time and a thunk, the earliest first.
    (define timers '())

    (define (now)
      (/ (current-jiffy) (inexact (jiffies-per-second))))

    (define (after seconds thunk)
      (assert (procedure? thunk) "after: expected a procedure, got" thunk)
      (let ((due (+ (now) seconds)))
        (set! timers (let insert ((rest timers))
                       (if (and (pair? rest) (<= (caar rest) due))
                           (cons (car rest) (insert (cdr rest)))
                           (cons (cons due thunk) rest))))))

    (define (await-input)
      (poll (c-new "struct pollfd" (XConnectionNumber (x-display)) POLLIN) 1
            (if (null? timers) -1 (exact (ceiling (* 1000 (max 0 (min 60 (- (caar timers) (now))))))))))

    ;; Timers and events take turns, so that neither can starve the other.
    (define (event-loop)
      (when (has-windows?)
        (if (positive? (XPending (x-display)))
            (let-values (((result event) (XNextEvent (x-display) &out)))
              (dispatch event))
            (await-input))
        (when (and (pair? timers) (<= (caar timers) (now)))
          (let ((thunk (cdar timers)))
            (set! timers (cdr timers))
            (thunk)))
        (event-loop)))))
