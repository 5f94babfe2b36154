#include "tests/e2e/harness.h"

#define SCHEME BUILD_DIR "/scheme"
#define PROGRAMS SOURCE_DIR "/gc/examples/scheme/programs/"

struct program {
	const char *name;
	int size;
	const char *answer;
};

static void assert_answers(const char *settings, const struct program *program)
{
	for (; program->name; program++)
		assert_string_equal(run_ok("%s " SCHEME " " PROGRAMS "%s.scm -e '(main %d)'",
					   settings, program->name, program->size),
				    text_of("%s\n", program->answer));
}

static const struct program small[] = {
	{ "queens", 5, "10" }, { "cpstak", 3, "6" },  { "derive", 3, "6" },  { "primes", 20, "71" },
	{ "sort", 50, "50" },  { "trees", 4, "145" }, { "words", 53, "27" }, { NULL, 0, NULL },
};

static const struct program medium[] = {
	{ "queens", 8, "92" },	    { "cpstak", 6, "7" },     { "derive", 5, "120" },
	{ "primes", 300, "1987" },  { "sort", 5000, "5000" }, { "trees", 12, "40929" },
	{ "words", 10007, "5004" }, { NULL, 0, NULL },
};

static void programs_are_right_with_a_collection_at_every_allocation(void **state)
{
	(void)state;
	assert_answers("TENURE_STRESS=1", small);
}

static void programs_keep_the_heap_sound_under_stress(void **state)
{
	(void)state;
	assert_answers("TENURE_STRESS=1999 TENURE_VERIFY=1", medium);
}

static void programs_are_right_with_default_settings(void **state)
{
	(void)state;
	assert_answers("", medium);
}

/* The text goes in double quotes, so that it can hold single ones. */
static struct outcome scheme(const char *before, const char *text)
{
	return run("%s " SCHEME " -e \"%s\"", before, text);
}

static void assert_prints(const char *before, const char *text, const char *output)
{
	struct outcome outcome = scheme(before, text);

	assert_string_equal(outcome.err, "");
	assert_string_equal(outcome.out, output);
	assert_int_equal(outcome.status, 0);
}

static void forms_and_data_mean_what_they_do_in_scheme(void **state)
{
	(void)state;
	assert_prints("TENURE_STRESS=7",
		      "(define (counter) (let ((n 0)) (lambda () (set! n (+ n 1)) n)))"
		      "(define next (counter))"
		      "(write (list (next) (next) (let* ((a 1) (a (+ a 1))) a) (cond (#f 1) (7))"
		      " (and) (or) (apply (lambda (x . more) more) '(1 2 3)) '(a . -4)"
		      " (vector (substring (symbol->string 'tenure) 1 3) #t)))",
		      "(1 2 2 7 #t #f (2 3) (a . -4) #(\"en\" #t))");
}

static void tail_calls_use_no_stack_and_no_heap_for_good(void **state)
{
	(void)state;
	assert_prints("TENURE_HEAP_LIMIT=64M",
		      "(define (even? n) (or (= n 0) (odd? (- n 1))))"
		      "(define (odd? n) (and (> n 0) (even? (- n 1))))"
		      "(display (even? 4000000))",
		      "#t");
}

/* A stale stack word may keep a few dead keys. */
static void weak_entries_go_with_their_keys_though_values_refer_to_them(void **state)
{
	(void)state;
	assert_prints(
		"TENURE_STRESS=499 TENURE_VERIFY=1",
		"(define table (make-weak-table))"
		"(define keys (map list (iota 1000)))"
		"(for-each (lambda (key) (weak-table-set! table key (cons 'of key))) keys)"
		"(display (weak-table-count table))"
		"(define kept (filter (lambda (key) (< (car key) 100)) keys))"
		"(do ((rest keys (cdr rest))) ((null? rest)) (set-car! rest #f))"
		"(collect-garbage)"
		"(display (< (weak-table-count table) 150))"
		"(display (fold + 0 (map (lambda (key) (cadr (weak-table-ref table key #f))) kept)))",
		"1000#t4950");
}

static void finalizers_close_forgotten_ports(void **state)
{
	(void)state;
	assert_prints("ulimit -n 64;",
		      "(define name (symbol->string 'data))"
		      "(let ((port (open-output-file name))) (write '(2 x) port) (close-port port))"
		      "(do ((i 0 (+ i 1)) (sum 0 (+ sum (car (read (open-input-file name))))))"
		      "    ((= i 500) (display sum)))",
		      "1000");
}

static void file_saved_on_windows_reads_the_same(void **state)
{
	(void)state;
	run_ok("printf '\\357\\273\\277; note\\r\\n(display 7)\\r\\n' >a.scm; : >empty.scm");
	assert_string_equal(run_ok(SCHEME " empty.scm a.scm"), "7");
}

static void mistakes_get_one_line(void **state)
{
	(void)state;
	assert_refused(scheme("", "(car 5)"), "not a pair: 5");
	assert_refused(scheme("", "(print nothing)"), "unbound variable: nothing");
	assert_refused(scheme("", "(set! nothing 1)"), "unbound variable: nothing");
	assert_refused(scheme("", "(vector-ref (vector 1) 1)"), "index out of range");
	assert_refused(scheme("", "((lambda (x) x))"), "wrong number of arguments");
	assert_refused(scheme("", "(map car)"), "wrong number of arguments: map");
	assert_refused(scheme("", "(* 1000000000000 1000000000000)"), "integer overflow");
	assert_refused(scheme("", "(print 1"), "ends in the middle");
	assert_refused(scheme("", "(define (f) (+ 1 (f))) (f)"), "recursion too deep");
	assert_refused(
		scheme("TENURE_HEAP_LIMIT=32M", "(do ((x '() (cons (make-vector 99) x))) (#f))"),
		"out of memory");
	assert_refused(run(SCHEME " absent.scm"), "No such file or directory: absent.scm");
}

static void strings_and_characters_are_written_as_they_are_read(void **state)
{
	(void)state;
	assert_string_equal(run_ok(SCHEME " -e '(write (quote %s))'",
				   "(\"a\\\"b\\\\c\" #\\space #\\newline #\\a)"),
			    "(\"a\\\"b\\\\c\" #\\space #\\newline #\\a)");
}

static void an_escape_in_a_string_is_understood_or_refused(void **state)
{
	(void)state;
	assert_string_equal(run_ok(SCHEME " -e '(display \"a\\tb\\rc\\nd\")'"), "a\tb\rc\nd");
	assert_refused(run(SCHEME " -e '\"\\x41;\"'"), "unknown escape");
}

static void a_failed_read_or_write_is_an_error(void **state)
{
	(void)state;
	assert_refused(run(SCHEME " -e '(read (open-input-file \".\"))'"), "Is a directory");
	assert_refused(run(SCHEME " -e '(display 1 (open-input-file \"/dev/null\"))'"),
		       "Bad file descriptor");
	assert_refused(
		run(SCHEME
		    " -e '(define port (open-output-file \"/dev/full\"))"
		    "(for-each (lambda (i) (display 1 port)) (iota 4097)) (close-port port)'"),
		"No space left");
}

static void a_define_in_a_procedure_never_changes_an_outer_variable(void **state)
{
	(void)state;
	assert_prints("",
		      "(define y 5) (define (f) (begin (define y 1)) y) (display (f)) (display y)",
		      "15");
	assert_refused(scheme("", "(define y 5) (define (f) (when #t (define y 1)))"),
		       "misplaced define: y");
}

static void a_malformed_form_is_shown(void **state)
{
	static const char *const forms[] = { "(let)",	 "(define x)", "(define x 1 2)",
					     "(set! x)", "(quote)",    "(lambda (x))",
					     "(if 1)" };

	(void)state;
	for (size_t i = 0; i < sizeof(forms) / sizeof(*forms); i++)
		assert_refused(scheme("", forms[i]), text_of("malformed form: %s", forms[i]));
	assert_refused(scheme("", "(let (x 1) x)"), "malformed form: x");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		e2e_test(programs_are_right_with_default_settings),
		e2e_test(programs_are_right_with_a_collection_at_every_allocation),
		e2e_test(programs_keep_the_heap_sound_under_stress),
		e2e_test(forms_and_data_mean_what_they_do_in_scheme),
		e2e_test(tail_calls_use_no_stack_and_no_heap_for_good),
		e2e_test(weak_entries_go_with_their_keys_though_values_refer_to_them),
		e2e_test(finalizers_close_forgotten_ports),
		e2e_test(file_saved_on_windows_reads_the_same),
		e2e_test(mistakes_get_one_line),
		e2e_test(strings_and_characters_are_written_as_they_are_read),
		e2e_test(an_escape_in_a_string_is_understood_or_refused),
		e2e_test(a_failed_read_or_write_is_an_error),
		e2e_test(a_define_in_a_procedure_never_changes_an_outer_variable),
		e2e_test(a_malformed_form_is_shown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
