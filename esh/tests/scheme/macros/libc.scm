(include "../report.inc")

(define descriptors (c-new fd_set))
(FD_SET 70 descriptors)
(show (FD_ISSET 70 descriptors) (FD_ISSET 71 descriptors) (begin (FD_ZERO descriptors) (FD_ISSET 70 descriptors)))
;> 1 0 0
(fails (FD_SET 5000 descriptors))
;> FD_SET: the __fd_mask that it would reach is out of bounds
(define processors (c-new cpu_set_t))
(CPU_ZERO processors)
(CPU_SET 3 processors)
(show (CPU_ISSET 3 processors) (CPU_COUNT processors))
;> 1 1

(define sum (c-new "struct timeval"))
(timeradd (c-new "struct timeval" 1 600000) (c-new "struct timeval" 2 700000) sum)
(show (.tv_sec sum) (.tv_usec sum) (WEXITSTATUS #x300) (S_ISDIR S_IFDIR) (htobe32 1) (UINT64_C 5) (signbit -0.0))
;> 4 300000 3 1 16777216 5 1
(show (timercmp sum (c-new "struct timeval" 4 1) >) (timercmp sum sum '!=))
;> 1 0
(show (= (fpclassify 1e-310) FP_SUBNORMAL) (offsetof "struct timeval" 'tv_usec) (CMSG_SPACE 4))
;> #t 8 24

(define mutex (c-new pthread_mutex_t PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP))
(show (pthread_mutex_lock mutex) (pthread_mutex_trylock mutex))
;> 0 0
(define action (c-new "struct sigaction" #:sa_handler SIG_IGN))
(set! c:h_errno 3)
(show (eqv? (.sa_handler action) SIG_IGN) h_errno (c-string (.h_addr (c-new "struct hostent" #:h_addr_list '("ab")))))
;> #t 3 "ab"
