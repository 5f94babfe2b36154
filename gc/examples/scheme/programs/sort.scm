; Merge sort that relinks the pairs of a list of n shuffled numbers. It prints
; how many end up in their right place, which is n unless 7919 divides it.

(define (merge! a b)
  (let ((head (cons #f '())))
    (let link ((last head) (a a) (b b))
      (cond ((null? a) (set-cdr! last b))
            ((null? b) (set-cdr! last a))
            ((< (car b) (car a)) (set-cdr! last b) (link b a (cdr b)))
            (else (set-cdr! last a) (link a (cdr a) b))))
    (cdr head)))

(define (merge-neighbours runs merged)
  (cond ((null? runs) merged)
        ((null? (cdr runs)) (cons (car runs) merged))
        (else (merge-neighbours (cddr runs) (cons (merge! (car runs) (cadr runs)) merged)))))

(define (sort numbers)
  (do ((runs (map list numbers) (merge-neighbours runs '())))
      ((null? (cdr runs)) (car runs))))

(define (main n)
  (print (fold (lambda (number place) (if (= number place) (+ place 1) place))
               0
               (sort (map (lambda (i) (remainder (* i 7919) n)) (iota n))))))
