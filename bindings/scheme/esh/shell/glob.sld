;;; Patterns of file names: libc's `glob`, with `**` for any depth of directories.

(define-library (esh shell glob)
  (import (scheme base) (esh) (esh c) (esh libc errors) (esh libc files) (esh libc headers) (esh regexp))
  (export glob glob-quote)
  (begin
    (define (glob-quote text)
      (regexp-replace "[*?\\[\\]{}~,\\\\]" text (lambda (special) (string-append "\\" special))))

    ;; In this locale `?` matches a character rather than a byte.
    (define unicode (newlocale LC_CTYPE_MASK "C.UTF-8" #f))

    (define (matches pattern)
      (let* ((found (c-new glob_t))
             (outer (uselocale unicode))
             (outcome (c:glob pattern (bitwise-ior GLOB_BRACE GLOB_NOSORT GLOB_TILDE_CHECK) #f found)))
        (uselocale outer)
        (when (= outcome GLOB_NOSPACE)
          (raise-errno 'system 'glob ENOMEM pattern))
        (let ((paths (if (zero? outcome) (map c-bytes (c-array->list (.gl_pathv found) (.gl_pathc found))) '())))
          (globfree found)
          paths)))

    ;; `.*` must not lead to the parent, as whoever deletes the matches would find out.
    (define (expand pattern)
      (define (wanted? path)
        (or (not (member (c-bytes (c:basename (bytevector-copy path))) '(#u8(46) #u8(46 46))))
            (regexp-match "(^|/)\\.\\.?/*$" pattern)))
      (match (regexp-match "(?s)^((?:[^/]*/)*?)\\*\\*(?:/+(.*))?$" pattern)
        (#f (let next ((paths (matches pattern)) (kept '()))
              (if (null? paths) kept (next (cdr paths) (if (wanted? (car paths)) (cons (car paths) kept) kept)))))
        ((_ above below)
         (let deeper ((directories (if (equal? above "") '("") (map bytes->path (matches above)))) (found '()))
           (match directories
             (() found)
             ((directory . others)
              (deeper (append (subdirectories directory) others)
                      (append (expand (string-append (glob-quote directory) (or below "*"))) found))))))))

    ;; Those that are neither hidden nor links, each ending in a slash.
    (define (subdirectories directory)
      (let next ((paths (matches (string-append (glob-quote directory) "*/"))) (kept '()))
        (match paths
          (() kept)
          ((path . others)
           (next others
                 (if (file-symlink? (bytevector-copy path 0 (- (bytevector-length path) 1)))
                     kept
                     (cons (utf8->string path) kept)))))))

    (define (glob . patterns)
      (let next ((paths (sort-paths (apply append (map expand patterns)))) (distinct '()))
        (cond ((null? paths) (reverse distinct))
              ((and (pair? distinct) (equal? (car paths) (car distinct))) (next (cdr paths) distinct))
              (else (next (cdr paths) (cons (car paths) distinct))))))))
