; Lists every way to place n queens, and prints how many there are.

(define (safe? row placed)
  (let check ((rest placed) (distance 1))
    (or (null? rest)
        (and (not (= (car rest) row))
             (not (= (car rest) (+ row distance)))
             (not (= (car rest) (- row distance)))
             (check (cdr rest) (+ distance 1))))))

(define (extend boards rows)
  (fold (lambda (board longer)
          (append (map (lambda (row) (cons row board))
                       (filter (lambda (row) (safe? row board)) rows))
                  longer))
        '() boards))

(define (main n)
  (print (length (fold (lambda (column boards) (extend boards (iota n))) '(()) (iota n)))))
