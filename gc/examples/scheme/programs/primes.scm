; The nth prime, by a sieve of lazy streams. Forcing a stream stores a new cell
; in an older one, which is the write barrier's work.

(define (tail stream)
  (when (procedure? (cdr stream))
    (set-cdr! stream ((cdr stream))))
  (cdr stream))

(define (from n)
  (cons n (lambda () (from (+ n 1)))))

(define (without-multiples p stream)
  (if (zero? (remainder (car stream) p))
      (without-multiples p (tail stream))
      (cons (car stream) (lambda () (without-multiples p (tail stream))))))

(define (main n)
  (do ((i 1 (+ i 1))
       (stream (from 2) (without-multiples (car stream) (tail stream))))
      ((= i n) (print (car stream)))))
