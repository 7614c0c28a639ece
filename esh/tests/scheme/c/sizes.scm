(include "../report.inc")

(define address (c-new "struct sockaddr_in" AF_INET))
(show (c-sizeof address) (c-sizeof (c-array "int" 5)) (c-sizeof (.sin_zero address)) (c-sizeof (make-bytevector 3))
      (= (c-sizeof (getpwuid 0)) (c-sizeof "struct passwd")))
;> 16 20 8 3 #t
(show (guard (problem (#t (error-object-message problem))) (c-sizeof (strerror 0))))
;> "c-sizeof: expected a type, a record, or an array of known length, got"

;; Any family's address is a generic one, but not another family's.
(define descriptor (socket AF_UNIX SOCK_STREAM 0))
(define own (c-new "struct sockaddr_storage"))
(show (getsockname descriptor own (c-new socklen_t (c-sizeof own))) (= (.ss_family own) AF_UNIX))
;> 0 #t
(show (guard (problem (#t (.kind problem))) (c-new "struct sockaddr_in6 *" address)))
;> wrong-type
