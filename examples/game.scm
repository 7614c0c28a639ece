;;; The rules of game.rs. Change them while it runs.

(define (move! ball world seconds)
  (let ((x (+ (.x ball) (* (.speed ball) seconds))))
    (cond ((<= 0 x (.width world))
           (set! (.x ball) x))
          (else
           (set! (.speed ball) (- (.speed ball)))
           (set! (.bounces world) (+ (.bounces world) 1))))))

(define (update world seconds)
  (let ((count (length (.balls world))))
    (when (< count 3)
      (.spawn world 0 (* 20 (+ count 1)))))
  (for-each (lambda (ball) (move! ball world seconds)) (.balls world)))
