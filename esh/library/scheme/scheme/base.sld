;;; The base library of R7RS.

(define-library (scheme base)
  (import (esh core))
  (export
   ;; Syntax
   ... => _ and begin case cond cond-expand define define-record-type define-syntax define-values do
   else guard if include include-ci lambda let let* let*-values let-syntax let-values letrec letrec*
   letrec-syntax or parameterize quasiquote quote set! syntax-error syntax-rules unless unquote
   unquote-splicing when
   ;; Equivalence, booleans and symbols
   eq? equal? eqv? boolean=? boolean? not string->symbol symbol->string symbol=? symbol?
   ;; Numbers
   * + - / < <= = > >= abs ceiling complex? denominator even? exact exact-integer-sqrt
   exact-integer? exact? expt floor floor-quotient floor-remainder floor/ gcd inexact inexact?
   integer? lcm max min modulo negative? number->string number? numerator odd? positive? quotient
   rational? rationalize real? remainder round square string->number truncate truncate-quotient
   truncate-remainder truncate/ zero?
   ;; Pairs and lists
   append assoc assq assv caar cadr car cdar cddr cdr cons length list list-copy list-ref list-set!
   list-tail list? make-list member memq memv null? pair? reverse set-car! set-cdr!
   ;; Characters
   char->integer char<=? char<? char=? char>=? char>? char? integer->char
   ;; Strings
   list->string make-string string string->list string-append string-copy string-copy! string-fill!
   string-length string-ref string-set! string<=? string<? string=? string>=? string>? string?
   substring
   ;; Vectors
   list->vector make-vector string->vector vector vector->list vector->string vector-append
   vector-copy vector-copy! vector-fill! vector-length vector-ref vector-set! vector?
   ;; Bytevectors
   bytevector bytevector-append bytevector-copy bytevector-copy! bytevector-length bytevector-u8-ref
   bytevector-u8-set! bytevector? make-bytevector string->utf8 utf8->string
   ;; Control
   apply call-with-current-continuation call-with-values call/cc dynamic-wind features for-each
   make-parameter map procedure? string-for-each string-map values vector-for-each vector-map
   ;; Exceptions
   error error-object-irritants error-object-message error-object? file-error? raise
   raise-continuable read-error? with-exception-handler
   ;; Ports
   binary-port? call-with-port close-input-port close-output-port close-port current-error-port
   current-input-port current-output-port get-output-bytevector get-output-string input-port-open?
   input-port? open-input-bytevector open-input-string open-output-bytevector open-output-string
   output-port-open? output-port? port? textual-port?
   ;; Input and output
   char-ready? eof-object eof-object? flush-output-port newline peek-char peek-u8 read-bytevector
   read-bytevector! read-char read-line read-string read-u8 u8-ready? write-bytevector write-char
   write-string write-u8))
