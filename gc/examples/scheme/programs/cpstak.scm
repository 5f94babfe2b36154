; Takeuchi's function in continuation-passing style: every call is a tail call,
; and the stack becomes a chain of closures.

(define (tak x y z return)
  (if (< y x)
      (tak (- x 1) y z
           (lambda (a)
             (tak (- y 1) z x
                  (lambda (b)
                    (tak (- z 1) x y (lambda (c) (tak a b c return)))))))
      (return z)))

(define (main n)
  (tak (* 3 n) (* 2 n) n print))
