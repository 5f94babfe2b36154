; Symbolic differentiation with no simplifying. The nth derivative of a product
; of n x's is a huge expression whose value is n factorial.

(define (derive e)
  (cond ((number? e) 0)
        ((symbol? e) 1)
        ((eq? (car e) '+) (cons '+ (map derive (cdr e))))
        (else (list '+
                    (list '* (derive (cadr e)) (caddr e))
                    (list '* (cadr e) (derive (caddr e)))))))

(define (value-at x e)
  (cond ((number? e) e)
        ((symbol? e) x)
        (else ((if (eq? (car e) '+) + *) (value-at x (cadr e)) (value-at x (caddr e))))))

(define (repeat n f e)
  (if (zero? n) e (repeat (- n 1) f (f e))))

(define (main n)
  (print (value-at 3 (repeat n derive (repeat (- n 1) (lambda (e) (list '* 'x e)) 'x)))))
