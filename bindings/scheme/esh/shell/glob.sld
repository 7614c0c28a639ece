;;; Patterns of file names: libc's `glob`, with `**` for any depth of directories.

(define-library (esh shell glob)
  (import (scheme base) (esh) (esh c) (esh libc errors) (esh libc files) (esh libc headers) (esh regexp))
  (export glob glob-quote)
  (begin
    (define (quote-bytes bytes)
      (let ((quoted (open-output-bytevector)))
        (for-each (lambda (byte)
                    (when (memv (integer->char byte) '(#\* #\? #\[ #\] #\{ #\} #\~ #\, #\\))
                      (write-u8 (char->integer #\\) quoted))
                    (write-u8 byte quoted))
                  (c-array->list bytes))
        (get-output-bytevector quoted)))

    (define (glob-quote text)
      (utf8->string (quote-bytes (string->utf8 text))))

    ;; In this locale `?` matches a character rather than a byte.
    (define unicode (newlocale LC_CTYPE_MASK "C.UTF-8" #f))

    ;; The paths that match PATTERN in DIRECTORY, which is empty or ends in a slash. Paths here are bytevectors.
    (define (matches directory pattern)
      (let* ((whole (bytevector-append (quote-bytes directory) (string->utf8 pattern)))
             (found (c-new glob_t))
             (outer (uselocale unicode))
             (outcome (c:glob whole (bitwise-ior GLOB_BRACE GLOB_NOSORT GLOB_TILDE_CHECK) #f found)))
        (uselocale outer)
        (when (= outcome GLOB_NOSPACE)
          (raise-errno 'system 'glob ENOMEM pattern))
        (unwind-protect (if (zero? outcome) (map c-bytes (c-array->list (.gl_pathv found) (.gl_pathc found))) '())
          (globfree found))))

    (define (without unwanted? paths)
      (do ((rest paths (cdr rest))
           (kept '() (if (unwanted? (car rest)) kept (cons (car rest) kept))))
          ((null? rest) kept)))

    (define (expand directory pattern)
      ;; `.*` must not lead to the parent, as whoever deletes the matches would find out.
      (define (stray-dots? path)
        (and (member (c-bytes (c:basename (bytevector-copy path))) '(#u8(46) #u8(46 46)))
             (not (regexp-match "(^|/)\\.\\.?/*$" pattern))))
      (match (regexp-match "(?s)^((?:[^/]*/)*?)\\*\\*(?:/+(.*))?$" pattern)
        (#f (without stray-dots? (matches directory pattern)))
        ((_ above below)
         (let deeper ((directories (if (equal? above "") (list directory) (expand directory above))) (found '()))
           (match directories
             (() found)
             ((first . others)
              (deeper (append (subdirectories first) others) (append (expand first (or below "*")) found))))))))

    ;; Those that are neither hidden nor links, each ending in a slash.
    (define (subdirectories directory)
      (without (lambda (path) (file-symlink? (bytevector-copy path 0 (- (bytevector-length path) 1))))
               (matches directory "*/")))

    (define (glob . patterns)
      (define (expand-here pattern)
        (assert (and (string? pattern) (not (regexp-match "\\x00" pattern)))
                "glob: expected a pattern, got" pattern)
        (expand (bytevector) pattern))
      (let next ((paths (sort-paths (apply append (map expand-here patterns)))) (distinct '()))
        (cond ((null? paths) (reverse distinct))
              ((and (pair? distinct) (equal? (car paths) (car distinct))) (next (cdr paths) distinct))
              (else (next (cdr paths) (cons (car paths) distinct))))))))
