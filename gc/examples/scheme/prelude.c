#include "gc/examples/scheme/scheme.h"

const char prelude[] =
	"(define (cadr x) (car (cdr x)))"
	"(define (cddr x) (cdr (cdr x)))"
	"(define (caddr x) (car (cddr x)))"
	"(define (zero? n) (= n 0))"
	"(define (fold f seed xs) (if (null? xs) seed (fold f (f (car xs) seed) (cdr xs))))"
	"(define (map f xs) (reverse (fold (lambda (x done) (cons (f x) done)) '() xs)))"
	"(define (for-each f xs) (unless (null? xs) (f (car xs)) (for-each f (cdr xs))))"
	"(define (filter keep? xs)"
	"  (reverse (fold (lambda (x kept) (if (keep? x) (cons x kept) kept)) '() xs)))"
	"(define (append xs ys) (fold cons ys (reverse xs)))"
	"(define (iota n) (do ((i (- n 1) (- i 1)) (xs '() (cons i xs))) ((< i 0) xs)))"
	"(define (print . items) (for-each display items) (newline))";
