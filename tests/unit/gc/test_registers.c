/* The only reference to an object, in each register in turn. */
#include "tests/unit/gc/fixture.h"

/*
 * Each routine reveals `hidden` into one register and nowhere else. A spinner then
 * sets `spinning` and loops until that is cleared; a caller calls `fn`.
 */
struct routine {
	const char *name;
	void (*run)(uintptr_t hidden, void (*fn)(void));
};

extern const struct routine spinners[], wide_spinners[], callers[];
extern int spinning;
int spinning;

/* clang-format off */
__asm__(".macro routine table, name\n"
	".pushsection .rodata\n 8: .asciz \"\\name\"\n .popsection\n"
	".pushsection .data.\\table, \"aw\"\n .quad 8b, 9f\n .popsection\n"
	"9:\n"
	".endm\n"
	".irp table, spinners, wide_spinners, callers\n"
	".pushsection .data.\\table, \"aw\"\n .balign 8\n \\table:\n .popsection\n"
	".endr\n"
	".pushsection .text\n"
#ifdef __x86_64__
	".macro spin\n"
	"	movl $1, spinning(%rip)\n"
	"1:	pause\n cmpl $0, spinning(%rip)\n jne 1b\n"
	".endm\n"
	".irp reg, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15\n"
	"routine spinners, \\reg\n"
	"	push %\\reg\n mov %rdi, %\\reg\n not %\\reg\n spin\n pop %\\reg\n ret\n"
	".endr\n"
	".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
	"routine spinners, xmm\\n\n"
	"	not %rdi\n movq %rdi, %xmm\\n\n xor %edi, %edi\n spin\n ret\n"
	"routine spinners, xmm\\n\\()_high\n"
	"	not %rdi\n movq %rdi, %xmm\\n\n pslldq $8, %xmm\\n\n xor %edi, %edi\n spin\n ret\n"
	"routine wide_spinners, ymm\\n\\()_high\n"
	"	not %rdi\n vmovq %rdi, %xmm\\n\n vperm2f128 $8, %ymm\\n, %ymm\\n, %ymm\\n\n"
	"	xor %edi, %edi\n spin\n vzeroupper\n ret\n"
	".endr\n"
	".irp depth, 8, 64, 128\n"
	"routine spinners, red_zone_\\depth\n"
	"	not %rdi\n mov %rdi, -\\depth(%rsp)\n xor %edi, %edi\n spin\n ret\n"
	".endr\n"
	".irp reg, rbx, rbp, r12, r13, r14, r15\n"
	"routine callers, \\reg\n"
	"	push %\\reg\n mov %rdi, %\\reg\n not %\\reg\n call *%rsi\n pop %\\reg\n ret\n"
	".endr\n"
#else
	".macro spin address, value\n"
	"	adrp x\\address, spinning\n mov w\\value, #1\n"
	"	str w\\value, [x\\address, :lo12:spinning]\n"
	"1:	ldr w\\value, [x\\address, :lo12:spinning]\n cbnz w\\value, 1b\n"
	".endm\n"
	".irp n, 0, 1\n"
	"routine spinners, x\\n\n"
	"	mvn x\\n, x0\n spin 2, 3\n ret\n"
	".endr\n"
	".irp n, 2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
	"routine spinners, x\\n\n"
	"	str x\\n, [sp, #-16]!\n mvn x\\n, x0\n spin 0, 1\n ldr x\\n, [sp], #16\n ret\n"
	".endr\n"
	".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
	".irp half, 0, 1\n"
	"routine spinners, v\\n\\()_\\half\n"
	"	str q\\n, [sp, #-16]!\n mvn x0, x0\n mov v\\n\\().d[\\half], x0\n spin 0, 1\n"
	"	ldr q\\n, [sp], #16\n ret\n"
	".endr\n"
	".endr\n"
	".irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28\n"
	"routine callers, x\\n\n"
	"	stp x\\n, x30, [sp, #-16]!\n mvn x\\n, x0\n blr x1\n ldp x\\n, x30, [sp], #16\n ret\n"
	".endr\n"
	".irp n, 8, 9, 10, 11, 12, 13, 14, 15\n"
	"routine callers, d\\n\n"
	"	str d\\n, [sp, #-16]!\n str x30, [sp, #8]\n mvn x0, x0\n fmov d\\n, x0\n mov x0, #0\n"
	"	blr x1\n ldr x30, [sp, #8]\n ldr d\\n, [sp], #16\n ret\n"
	".endr\n"
#endif
	".popsection\n"
	".irp table, spinners, wide_spinners, callers\n"
	".pushsection .data.\\table, \"aw\"\n .quad 0, 0\n .popsection\n"
	".endr\n");
/* clang-format on */

struct trial {
	const struct routine *routine;
	uintptr_t hidden;
	void (*fn)(void);
};

static void *run_trial(void *arg)
{
	const struct trial *trial = arg;

	trial->routine->run(trial->hidden, trial->fn);
	return NULL;
}

/* Collects on this thread once the other is `spinning`, unless that one collects itself. */
static void try_each(const struct routine *routine, void (*fn)(void), bool waits)
{
	assert_non_null(routine->name);
	for (; routine->name; routine++) {
		struct tn_handle *weak = exchange(TN_HANDLE_WEAK, hold_new(&node_type, 0));
		struct trial trial = { routine, hidden_address(weak), fn };
		pthread_t thread = start_thread(run_trial, &trial);

		if (waits) {
			await(LOAD(spinning));
			collect_now(0);
			STORE(spinning, 0);
		}
		join_thread(thread);
		if (hidden_address(weak) != trial.hidden)
			fail_msg("the object held in %s died or moved", routine->name);
		collect_now(1);
		assert_false(is_alive(weak));
	}
}

static void any_register_of_an_interrupted_thread_is_a_root(void)
{
	try_each(spinners, NULL, true);
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx"))
		try_each(wide_spinners, NULL, true);
#endif
}

static void collect_gen0(void)
{
	tn_collect(0);
}

static void poll_until_released(void)
{
	STORE(spinning, 1);
	while (LOAD(spinning))
		tn_safepoint();
}

static void *sleep_until_released(void *unused)
{
	STORE(spinning, 1);
	await(!LOAD(spinning));
	return unused;
}

static void call_native(void)
{
	tn_call_native(sleep_until_released, NULL);
}

static void saved_registers_are_roots_in_a_collecting_thread(void)
{
	try_each(callers, collect_gen0, false);
}

static void saved_registers_are_roots_at_a_safepoint(void)
{
	try_each(callers, poll_until_released, true);
}

static void saved_registers_are_roots_during_a_native_call(void)
{
	try_each(callers, call_native, true);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		gc_test(any_register_of_an_interrupted_thread_is_a_root),
		gc_test(saved_registers_are_roots_in_a_collecting_thread),
		gc_test(saved_registers_are_roots_at_a_safepoint),
		gc_test(saved_registers_are_roots_during_a_native_call),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
