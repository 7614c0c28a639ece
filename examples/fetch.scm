;;; Fetches each of its arguments with libcurl, and prints the status and the body.

(c-include "curl/curl.h")

(define curl (c-own (curl_easy_init) curl_easy_cleanup))

(define (fetch url)
  (define body (open-output-bytevector))
  (define status (c-new "long"))
  (curl_easy_setopt curl CURLOPT_URL url)
  ;; An argument in `...` has no declared type, so a procedure is given one.
  (curl_easy_setopt curl CURLOPT_WRITEFUNCTION
                    (c-callback curl_write_callback
                                (lambda (bytes size count data)
                                  (write-bytevector (c-bytes bytes count) body)
                                  count)))
  (let ((outcome (curl_easy_perform curl)))
    (assert (= outcome CURLE_OK) (c-string (curl_easy_strerror outcome)) url))
  (curl_easy_getinfo curl CURLINFO_RESPONSE_CODE status)
  (format #t "~a ~a" (c-ref status) (utf8->string (get-output-bytevector body))))

(for-each fetch (cdr (command-line)))
