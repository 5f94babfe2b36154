; Counts strings in a hash table that doubles as it fills. The words spell the
; squares modulo n, so for an odd prime it prints (n + 1) / 2 different ones.

(define table (make-vector 1 '()))
(define words 0)

(define (bucket-of word)
  (do ((i 0 (+ i 1))
       (hash 0 (remainder (+ (* hash 131) (char->integer (string-ref word i))) 1000000007)))
      ((= i (string-length word)) (remainder hash (vector-length table)))))

(define (file! entry)
  (let ((bucket (bucket-of (car entry))))
    (vector-set! table bucket (cons entry (vector-ref table bucket)))))

(define (grow!)
  (let ((old table))
    (set! table (make-vector (* 2 words) '()))
    (do ((i 0 (+ i 1))) ((= i (vector-length old)))
      (for-each file! (vector-ref old i)))))

(define (count! word)
  (let search ((entries (vector-ref table (bucket-of word))))
    (cond ((null? entries)
           (file! (cons word 1))
           (set! words (+ words 1))
           (when (> words (vector-length table)) (grow!)))
          ((string=? (car (car entries)) word)
           (set-cdr! (car entries) (+ (cdr (car entries)) 1)))
          (else (search (cdr entries))))))

(define (main n)
  (do ((i 0 (+ i 1))) ((= i n) (print words))
    (count! (string-append "w" (number->string (remainder (* i i) n))))))
