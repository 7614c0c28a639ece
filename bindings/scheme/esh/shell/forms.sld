;;; Reads a process form into a plan, so that a mistake in it is found before anything has run or been emptied.
;;;
;;; Only a symbol at the head of a list has a meaning, so text never turns into a pipe or a redirection.
;;; A plan is (command (WORD ...) (REDIRECTION ...)) or (pipe (PLAN ...) (REDIRECTION ...)). A word is
;;; a string or a bytevector, and a redirection is (OPERATOR DESCRIPTOR OPERAND).

(define-library (esh shell forms)
  (import (scheme base) (esh) (esh regexp))
  (export parse-job quote-words)
  (begin
    (define (malformed expected form)
      (raise (make-condition (format "expected ~a, got" expected) (list form) #:kind 'wrong-type)))

    ;; FORM is a process, and then redirections.
    (define (parse-job form)
      (match-let (((kind parts own) (parse-process (car form))))
        (list kind parts (append (map parse-redirection (cdr form)) own))))

    (define (parse-process form)
      (define (plan kind parse forms)
        (let next ((forms forms) (parts '()) (redirections '()))
          (match forms
            ((((or '< '> '>> '<< '= '-) . _) . rest)
             (next rest parts (cons (parse-redirection (car forms)) redirections)))
            ((first . rest) (next rest (cons (parse first) parts) redirections))
            (_ (when (or (null? parts) (not (null? forms)))
                 (malformed "(PROGRAM WORD ...) or (pipe PROCESS ...)" form))
               (list kind (reverse parts) (reverse redirections))))))
      (match form
        (('pipe . stages) (plan 'pipe parse-process stages))
        (_ (plan 'command parse-word form))))

    (define (parse-word word)
      (cond ((symbol? word) (parse-word (symbol->string word)))
            ((number? word) (number->string word))
            ((and (string? word) (not (regexp-match "\\x00" word))) word)
            ((and (bytevector? word) (not (has-nul? word))) word)
            (else (malformed "a word of a command: a string with no NUL, a symbol or a number" word))))

    (define (has-nul? bytes)
      (let next ((index 0))
        (and (< index (bytevector-length bytes))
             (or (zero? (bytevector-u8-ref bytes index)) (next (+ index 1))))))

    (define (parse-descriptor word)
      (let ((number (if (string? word) (string->number word) word)))
        (if (and (exact-integer? number) (<= 0 number 255))
            number
            (malformed "a descriptor from 0 to 255" word))))

    (define (parse-redirection form)
      (define (place operand suitable?)
        (if (suitable? operand) operand (parse-word operand)))
      (match form
        (((and operator (or '< '<<)) operand) (parse-redirection (list operator 0 operand)))
        (((and operator (or '> '>>)) operand) (parse-redirection (list operator 1 operand)))
        (('< descriptor operand) (list '< (parse-descriptor descriptor) (place operand input-port?)))
        (((and operator (or '> '>>)) descriptor operand)
         (list operator (parse-descriptor descriptor) (place operand output-port?)))
        (('<< descriptor (and data (or (? string?) (? bytevector?))))
         (list '<< (parse-descriptor descriptor) data))
        (('<< descriptor word) (list '<< (parse-descriptor descriptor) (parse-word word)))
        (('= descriptor other) (list '= (parse-descriptor descriptor) (parse-descriptor other)))
        (('- descriptor) (list '- (parse-descriptor descriptor) #f))
        (_ (malformed "a redirection: <, >, >>, <<, = or -" form))))

    ;; A command, for a message.
    (define (quote-words words)
      (format "~{~a~^ ~}"
              (map (lambda (word)
                     (if (and (string? word) (regexp-match "^[\\w./=:,+@%-]+$" word)) word (format "~s" word)))
                   words)))))
