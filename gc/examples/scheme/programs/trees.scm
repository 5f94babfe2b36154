; Binary trees of vectors, built from the top down and from the bottom up beside
; one of depth n that stays. It prints the nodes counted.

(define (bottom-up depth)
  (if (zero? depth)
      (vector #f #f)
      (vector (bottom-up (- depth 1)) (bottom-up (- depth 1)))))

(define (top-down depth)
  (let ((node (vector #f #f)))
    (unless (zero? depth)
      (vector-set! node 0 (top-down (- depth 1)))
      (vector-set! node 1 (top-down (- depth 1))))
    node))

(define (count node)
  (if node (+ 1 (count (vector-ref node 0)) (count (vector-ref node 1))) 0))

(define (main n)
  (let ((kept (top-down n)))
    (do ((depth 0 (+ depth 1))
         (total 0 (+ total (count (top-down depth)) (count (bottom-up depth)))))
        ((> depth n) (print (+ total (count kept)))))))
